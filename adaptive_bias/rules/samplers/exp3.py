"""Exponential weights on importance-weighted rewards."""

import math

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Domain
from adaptive_bias.parameters import real, whole
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.shortcuts import WeightedSampler


@attrs.frozen
class EXP3(WeightedSampler):
    """For rewards from 0 to 1: pulls each of K arms with chance ``(1 - gamma) w + gamma / K``.

    The shares ``w`` are in proportion to ``exp(gamma G / K)``, where G sums the arm's rewards,
    each divided by the chance that its pull had (1 / K for an initial pull).
    """

    gamma: float = attrs.field(validator=real(above=0, most=1))
    initial_pulls: int = attrs.field(default=0, kw_only=True, validator=whole())

    domain = Domain.UNIT

    def scratch_size(self, n_arms: int) -> int:
        return 3 * n_arms

    def weigh(self, history: History, weights: NDArray[np.float64]) -> None:
        n_arms, state = history.n_arms, history.scratch
        floor, largest = self.gamma / n_arms, 0.0
        for arm in range(n_arms):
            exponent, credited, chance = 3 * arm, 3 * arm + 1, 3 * arm + 2
            # The growth of the total is the latest reward, and needs no stored path.
            gain = history.total(arm) - state[credited]
            if gain > 0:
                state[exponent] += floor * gain / (state[chance] or 1 / n_arms)
                state[credited] = history.total(arm)
            largest = max(largest, state[exponent])
        total = 0.0
        for arm in range(n_arms):
            weights[arm] = math.exp(state[3 * arm] - largest)
            total += weights[arm]
        for arm in range(n_arms):
            weights[arm] = state[3 * arm + 2] = (1 - self.gamma) * weights[arm] / total + floor

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        if self.gamma == 1:
            return Monotonicity.NONADAPTIVE
        # Not path by path, even with two arms: a raise makes the arm likelier, so its later
        # rewards count for less and its rivals' for more.
        return Monotonicity.OPTIMISTIC_ON_AVERAGE
