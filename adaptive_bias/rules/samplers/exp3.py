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

# What each arm keeps in the scratch array. One more number ends it: the exponent of a share of 1.
_EXPONENT, _CREDITED, _CHANCE, _SHARE, _WIDTH = range(5)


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
        return _WIDTH * n_arms + 1

    def weigh(self, history: History, weights: NDArray[np.float64]) -> None:
        n_arms, state = history.n_arms, history.scratch
        floor, base, total = self.gamma / n_arms, _WIDTH * n_arms, 0.0
        for arm in range(n_arms):
            at = _WIDTH * arm
            # The growth of the total is the latest reward, and needs no stored path.
            gain = history.total(arm) - state[at + _CREDITED]
            if gain > 0 or state[at + _CHANCE] == 0:
                state[at + _EXPONENT] += floor * gain / (state[at + _CHANCE] or 1 / n_arms)
                state[at + _CREDITED] = history.total(arm)
                state[at + _SHARE] = math.exp(min(state[at + _EXPONENT] - state[base], 600.0))
            total += state[at + _SHARE]
        if total > 1e100:  # Rarely, every share is worked out afresh, so that none overflows.
            total = 0.0
            for at in range(0, base, _WIDTH):
                state[base] = max(state[base], state[at + _EXPONENT])
            for at in range(0, base, _WIDTH):
                state[at + _SHARE] = math.exp(state[at + _EXPONENT] - state[base])
                total += state[at + _SHARE]
        scale = (1 - self.gamma) / total
        for arm in range(n_arms):
            at = _WIDTH * arm
            weights[arm] = state[at + _CHANCE] = scale * state[at + _SHARE] + floor

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        if self.gamma == 1:
            return Monotonicity.NONADAPTIVE
        # Not path by path, even with two arms: a raise makes the arm likelier, so its later
        # rewards count for less and its rivals' for more.
        return Monotonicity.OPTIMISTIC_ON_AVERAGE
