"""What the algorithms read from a run: who leads, who lags, and how sure each mean is."""

import math

import adaptive_bias as ab


def least_pulled(history: ab.History) -> int:
    """The first of the arms with the fewest pulls."""
    found = 0
    for arm in range(1, history.n_arms):
        if history.pulls(arm) < history.pulls(found):
            found = arm
    return found


def best_mean(history: ab.History) -> int:
    """The first of the arms with the best sample mean, once all have been pulled."""
    found = 0
    for arm in range(1, history.n_arms):
        if history.mean(arm) > history.mean(found):
            found = arm
    return found


def radius(history: ab.History, arm: int, delta: float, sd: float) -> float:
    """The half-width of intervals that hold for all arms at all times, with chance 1 - delta.

    A sub-Gaussian mean of n rewards misses by this with a chance of at most delta / (2 K n²),
    which sums to less than delta over the K arms and all n.
    """
    pulls = float(history.pulls(arm))
    return sd * math.sqrt(2 * math.log(4 * history.n_arms * pulls * pulls / delta) / pulls)
