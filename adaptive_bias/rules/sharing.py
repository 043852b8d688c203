"""Sharing pulls among the arms that are still active."""

import numpy as np
from numpy.typing import NDArray

from adaptive_bias.compilable import reject
from adaptive_bias.randomness import Random
from adaptive_bias.rules.history import History


def count_active(history: History) -> int:
    """How many arms have not been dropped."""
    count = 0
    for arm in range(history.n_arms):
        count += history.is_active(arm)
    return count


def pull_any(history: History, random: Random) -> int:
    """One of the active arms, uniformly."""
    left, chosen = random.integer(count_active(history)), 0
    for arm in range(history.n_arms):
        left -= history.is_active(arm)
        chosen += left >= 0
    return chosen


def spread_evenly(history: History, out: NDArray[np.float64]) -> None:
    """The probabilities of `pull_any`."""
    share = 1 / count_active(history)
    for arm in range(history.n_arms):
        out[arm] = share * history.is_active(arm)


def rescale(history: History, out: NDArray[np.float64]) -> None:
    """Turn weights into probabilities over the active arms; equal ones if none has any weight."""
    total = 0.0
    for arm in range(history.n_arms):
        if not 0 <= out[arm] < np.inf:
            reject("it gave arm {} a weight of {}. Use finite weights from 0 up.", arm, out[arm])
        out[arm] *= history.is_active(arm)
        total += out[arm]
    for arm in range(history.n_arms):
        out[arm] /= total if total > 0 else 1.0
    if total == 0:
        spread_evenly(history, out)


def pulls_in_turn(t: int, arm: int, n_arms: int) -> int:
    """An arm's pulls after ``t`` rounds of taking the arms in turn."""
    return (t - arm + n_arms - 1) // n_arms
