"""The upper confidence bound that the Bernoulli divergence gives."""

import math

import attrs

from adaptive_bias.arms import Domain
from adaptive_bias.parameters import real
from adaptive_bias.randomness import Random
from adaptive_bias.rules.history import ArmStats
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.optimism import optimistic_with_two_arms
from adaptive_bias.rules.shortcuts import IndexSampler

_MAX_STEPS = 20


def largest_mean_within(mean: float, divergence: float) -> float:
    """The largest q in [0, 1] with ``KL(Bernoulli(mean), Bernoulli(q)) <= divergence``."""
    if mean >= 1 or divergence <= 0:
        return mean
    rest = 1 - mean
    entropy = -rest * math.log1p(-mean) - (mean * math.log(mean) if mean > 0 else 0.0)
    # In y = -log(1 - q) the divergence is convex and has no pole, so Newton's steps from above
    # never overshoot. They start from the best of four lower bounds on the divergence.
    y = (divergence + entropy) / rest
    reach = min(
        math.sqrt(divergence * min(0.5, 2 * rest)),
        divergence + math.sqrt(divergence * (divergence + 2 * mean)),
    )
    if mean + reach < 1:
        y = min(y, -math.log1p(-mean - reach))
    for _ in range(_MAX_STEPS):
        q = -math.expm1(-y)
        excess = rest * y - mean * math.log(q) - entropy - divergence
        if excess <= 0 or q <= mean:
            break
        step = excess * q / (q - mean)
        y -= step
        if step < 1e-7 * (q - mean):  # The next would be lost in rounding.
            break
    return max(mean, -math.expm1(-y))


@attrs.frozen
class KLUCB(IndexSampler):
    """For rewards from 0 to 1: the index is the largest q with ``pulls * KL(mean, q) <= log(t)``.

    KL is the Bernoulli divergence. Given ``delta``, the level is ``log(1 / delta)`` instead.
    """

    delta: float | None = attrs.field(default=None, validator=real(above=0, below=1, optional=True))

    domain = Domain.UNIT

    @property
    def _fixed_level(self) -> float:
        return 0.0 if self.delta is None else -math.log(self.delta)

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        level = self._fixed_level if self._fixed_level > 0 else math.log(t)
        return largest_mean_within(stats.mean, level / stats.pulls)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # KL(mean, q) falls as the mean rises towards q, so the index rises with the mean. At a
        # fixed level it reads only the arm's own data; log(t) reads the clock, as UCB1 does.
        return optimistic_with_two_arms(n_arms) if self.delta is None else Monotonicity.OPTIMISTIC
