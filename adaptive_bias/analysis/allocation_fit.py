"""Whether the pulls of a log fit the chances that a sampler gave them.

Each alternative to those chances has a likelihood ratio that is a supermartingale if the sampler
is the true one. So has their average, and by Ville's inequality one over its peak is a p-value:
at any sample size, under any stopping, and however small the expected counts.
"""

import math

import numpy as np

from adaptive_bias.logs.log import Floats

_ACCURACY = 1e-6
"""Of integrated chances. Raising smaller ones to it only lowers the ratios."""
_UNIFORM_SHARES = (0.01, 0.05, 0.1, 0.2)
_POWERS = (0.0, 0.5, 0.8, 1.25, 2.0)
_TILTS = tuple(sign * size for sign in (-1, 1) for size in (0.01, 0.04, 0.15, 0.5, 1.5))


def _average(logs: Floats) -> Floats:
    """The log of the mean of the rows, which are logs."""
    return np.asarray(np.logaddexp.reduce(logs, axis=0) - math.log(len(logs)))


def allocation_p_value(counts: Floats, chances: Floats) -> float:
    """From the pulls and the chances, both with a row for each step and a column for each arm."""
    steps, n_arms = counts.shape
    sizes, logs = counts.sum(axis=1), np.log(np.maximum(chances, _ACCURACY))

    def log_ratios(weights: Floats) -> Floats:
        other = np.maximum(weights / weights.sum(axis=1, keepdims=True), 1e-300)
        return np.asarray((counts * (np.log(other) - logs)).sum(axis=1))

    # Some traffic was held back for all arms, or the chances were flatter or sharper.
    mixed = [log_ratios((1 - share) * chances + share / n_arms) for share in _UNIFORM_SHARES]
    bent = [log_ratios(chances**power) for power in _POWERS]
    held_back, reshaped = (_average(np.cumsum(ratios, axis=1)) for ratios in (mixed, bent))

    # One step is out of line. Step s has the stake 1 / (s (s + 1)), and these sum to 1.
    place = np.arange(1.0, steps + 1)
    staked = _average(np.array(mixed + bent)) - np.log(place * (place + 1))
    one_step = np.logaddexp.accumulate(staked)

    # One arm is favoured or starved throughout.
    one_arm = np.full(steps, -np.inf)
    for tilt in _TILTS:
        gains = (tilt * counts - sizes[:, None] * np.log1p(chances * math.expm1(tilt))).cumsum(0)
        top = gains.max(axis=1)
        average = top + np.log(np.exp(gains - top[:, None]).mean(axis=1) / len(_TILTS))
        one_arm = np.logaddexp(one_arm, average)

    # An undeclared floor gets half the stake: it moves few pulls, yet it ruins inverse weights.
    others = _average(np.array([reshaped, one_step, one_arm]))
    peak = _average(np.array([held_back, others])).max()
    return math.exp(-max(float(peak), 0.0))


def worst_misfit(counts: Floats, chances: Floats) -> tuple[int, bool, int, float]:
    """The arm that fits worst, whether only at low chances, its pulls and those expected."""
    expected = chances * counts.sum(axis=1, keepdims=True)
    masks = np.array([np.ones_like(chances), chances < 0.1 / counts.shape[1]])
    seen, due = (masks * counts).sum(axis=1), (masks * expected).sum(axis=1)
    deviance = seen * np.log(np.maximum(seen, 1) / np.maximum(due, _ACCURACY)) - seen + due
    rare, arm = np.unravel_index(deviance.argmax(), deviance.shape)
    return int(arm), bool(rare), int(seen[rare, arm]), float(due[rare, arm])
