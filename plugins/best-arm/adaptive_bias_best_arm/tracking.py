"""The sampler of Track-and-Stop, for Gaussian arms with one variance."""

import math

import attrs
import numpy as np
from numpy.typing import NDArray

import adaptive_bias as ab
from adaptive_bias_best_arm.explorer import Explorer
from adaptive_bias_best_arm.standings import least_pulled

_MAX_STEPS = 100


def to_optimal_shares(values: NDArray[np.float64]) -> None:
    """Replace the arms' means by the shares of pulls that identify the best arm soonest.

    If several arms tie for the best, they share equally and the rest get nothing.
    """
    best, nearest, tied = values.max(), math.inf, 0
    for mean in values:
        tied += mean == best
        if mean < best:
            nearest = min(nearest, best - mean)
    if tied > 1 or len(values) == 1:
        for arm in range(len(values)):
            values[arm] = 1 / tied if values[arm] == best else 0.0
        return
    for arm in range(len(values)):
        # Capped so that the square stays finite. Such an arm's share rounds to nothing anyway.
        values[arm] = (min(best - values[arm], 1e100 * nearest) / nearest) ** 2
    # At the optimum every rival is equally hard to rule out. So its pulls, for each pull of the
    # best arm, are x = 1 / (u * value - 1) for one u, and the squares of the x sum to 1. That sum
    # is convex and falls with u, so Newton's steps rise to the root from u = 2.
    u = 2.0
    for _ in range(_MAX_STEPS):
        squares = slope = 0.0
        for value in values:
            if value > 0:
                x = 1 / (u * value - 1)
                squares += x * x
                slope += 2 * value * x * x * x
        step = (squares - 1) / slope
        u += step
        if step < 1e-7:  # The next would be lost in rounding.
            break
    total = 0.0
    for arm in range(len(values)):
        values[arm] = 1 / (u * values[arm] - 1) if values[arm] > 0 else 1.0
        total += values[arm]
    for arm in range(len(values)):
        values[arm] /= total


@attrs.frozen
class DTracking(Explorer):
    """Pulls the arm that is furthest behind its optimal share, given the sample means.

    An arm with fewer than ``sqrt(t) - K / 2`` pulls, among K arms, comes first.
    """

    def scratch_size(self, n_arms: int) -> int:
        return n_arms

    def select(self, history: ab.History, random: ab.Random) -> int:
        starved = least_pulled(history)
        if history.pulls(starved) < math.sqrt(history.t) - history.n_arms / 2:
            return starved
        shares = history.scratch
        for arm in range(history.n_arms):
            shares[arm] = history.mean(arm)
        to_optimal_shares(shares)
        chosen, largest = 0, -math.inf
        for arm in range(history.n_arms):
            shortfall = history.t * shares[arm] - history.pulls(arm)
            if shortfall > largest:
                chosen, largest = arm, shortfall
        return chosen

    def monotonicity(self, arm: int, n_arms: int) -> ab.Monotonicity:
        # Two arms get exactly half each, whatever their means, so they take turns.
        return ab.Monotonicity.NONADAPTIVE if n_arms <= 2 else ab.Monotonicity.UNKNOWN
