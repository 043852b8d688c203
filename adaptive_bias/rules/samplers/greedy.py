"""Samplers that follow the best sample mean."""

import math

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.elementary import exp
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import real, whole
from adaptive_bias.randomness import Random
from adaptive_bias.rules.base import Rule
from adaptive_bias.rules.history import ArmStats, History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.optimism import optimistic_with_two_arms
from adaptive_bias.rules.shortcuts import IndexSampler, WeightedSampler


@attrs.frozen
class Greedy(IndexSampler):
    """Pulls the arm with the best sample mean."""

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        return stats.mean

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.OPTIMISTIC


@attrs.frozen
class EpsilonGreedy(Greedy):
    """With probability ``epsilon`` pulls uniformly among all arms, and otherwise greedily."""

    epsilon: float = attrs.field(validator=real(least=0, most=1))

    @property
    def exploration(self) -> float:
        return self.epsilon

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        if self.epsilon == 1:
            return Monotonicity.NONADAPTIVE
        return optimistic_with_two_arms(n_arms) if self.epsilon else Monotonicity.OPTIMISTIC


@attrs.frozen
class ExploreThenCommit(IndexSampler):
    """Pulls each arm ``initial_pulls`` times, then only the one whose mean was best."""

    initial_pulls: int = attrs.field(validator=whole(least=1))

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        # Only the arm that was committed to can have further pulls.
        return math.inf if stats.pulls > self.initial_pulls else stats.mean

    def check_wrapped(self, wrapper: Rule, n_arms: int) -> None:
        raise InputError(
            f"{self} knows its arm by that arm's extra pulls, and {type(wrapper).__name__} would "
            "give other arms extra pulls too. Use it unwrapped, or wrap Greedy(initial_pulls=n)."
        )

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.OPTIMISTIC


@attrs.frozen
class Softmax(WeightedSampler):
    """Pulls an arm with a chance in proportion to ``exp(mean / temperature)``."""

    temperature: float = attrs.field(validator=real(above=0))
    initial_pulls: int = attrs.field(default=1, kw_only=True, validator=whole(least=1))

    def weigh(self, history: History, weights: NDArray[np.float64]) -> None:
        best = -math.inf
        for arm in range(history.n_arms):
            weights[arm] = history.mean(arm) if history.is_active(arm) else -math.inf
            best = max(best, weights[arm])
        for arm in range(history.n_arms):
            weights[arm] = exp((weights[arm] - best) / self.temperature)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # A subclass can drop the check on the field and still inherit this.
        return Monotonicity.OPTIMISTIC if self.temperature > 0 else Monotonicity.UNKNOWN
