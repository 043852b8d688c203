"""Allocation rules from clinical trials and field experiments."""

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Domain
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import MAX_PULLS, checked, real, whole
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.optimism import optimistic_with_two_arms
from adaptive_bias.rules.samplers.posterior import ThompsonSampler
from adaptive_bias.rules.sharing import count_active
from adaptive_bias.rules.shortcuts import WeightedSampler


def check_model(name: str, value: object) -> object:
    """A Thompson sampler, used for its prior and its kind of reward."""
    if not isinstance(value, ThompsonSampler) or not value.has_probabilities():
        raise InputError(
            f"{name} is {value!r}. Give a Thompson sampler, such as BetaThompson(), for its prior."
        )
    return value


@attrs.frozen
class _ByPosterior(WeightedSampler):
    model: ThompsonSampler = attrs.field(validator=checked(check_model))

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return self.model.domain


@attrs.frozen
class ProbabilityOfBest(_ByPosterior):
    """Pulls each arm in proportion to its posterior chance of being best, to a ``power``.

    ``model`` is a Thompson sampler that gives the prior. With ``ramp``, the power grows evenly from
    0 over that many pulls: Thall and Wathen (2007) use ``power=0.5`` and the trial's size. A chance
    below 1e-8 counts as 1e-8.
    """

    power: float = attrs.field(default=0.5, validator=real(above=0, most=100))
    ramp: int = attrs.field(default=0, validator=whole())

    optimistic_when_lagged = True

    def weigh(self, history: History, weights: NDArray[np.float64]) -> None:
        self.model.chances_of_top(history, weights)
        power = self.power * history.t / self.ramp if history.t < self.ramp else self.power
        largest = 1e-300
        for arm in range(history.n_arms):
            largest = max(largest, weights[arm])
        for arm in range(history.n_arms):
            # A small power would blow up the integration's noise in chances that are all but 0.
            weights[arm] = (max(weights[arm], 1e-8) / largest) ** power

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return optimistic_with_two_arms(n_arms)


@attrs.frozen
class ExplorationSampling(_ByPosterior):
    """Pulls each arm in proportion to ``p (1 - p)``, where p is its chance of being best.

    ``model`` is a Thompson sampler that gives the prior (Kasy and Sautmann 2021).
    """

    def weigh(self, history: History, weights: NDArray[np.float64]) -> None:
        if history.n_arms <= 2:  # p (1 - p) is then the same for each.
            for arm in range(history.n_arms):
                weights[arm] = 1.0
            return
        self.model.chances_of_top(history, weights)
        total = 0.0
        for arm in range(history.n_arms):
            weights[arm] = max(weights[arm], 1e-12)
            total += weights[arm]
        for arm in range(history.n_arms):
            weights[arm] *= max(total - weights[arm], 0.0)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE if n_arms <= 2 else Monotonicity.UNKNOWN


@attrs.frozen
class PlayTheWinner(WeightedSampler):
    """The randomised play-the-winner urn, for rewards of 0 and 1 (Wei and Durham 1978).

    Each arm starts with ``balls``. A success adds ``added`` for its arm, and a failure shares
    that many among the others.
    """

    balls: float = attrs.field(default=1.0, validator=real(least=1e-50))
    added: float = attrs.field(default=1.0, validator=real(above=0))
    initial_pulls: int = attrs.field(default=0, kw_only=True, validator=whole())

    domain = Domain.BINARY

    def weigh(self, history: History, weights: NDArray[np.float64]) -> None:
        failures, others = 0.0, max(count_active(history) - 1, 1)
        for arm in range(history.n_arms):
            if history.is_active(arm):
                failures += history.pulls(arm) - history.total(arm)
        for arm in range(history.n_arms):
            elsewhere = max(failures - (history.pulls(arm) - history.total(arm)), 0.0)
            earned = history.total(arm) + elsewhere / others
            weights[arm] = self.balls + self.added * earned

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return optimistic_with_two_arms(n_arms)


@attrs.frozen
class PermutedBlocks(WeightedSampler):
    """Pulls in shuffled blocks, each of which holds every arm ``repeats`` times."""

    repeats: int = attrs.field(default=2, validator=whole(least=1))
    initial_pulls: int = attrs.field(default=0, kw_only=True, validator=whole())

    seeks_high_rewards = False

    def weigh(self, history: History, weights: NDArray[np.float64]) -> None:
        fewest = MAX_PULLS
        for arm in range(history.n_arms):
            if history.is_active(arm):
                fewest = min(fewest, history.pulls(arm))
        quota = (fewest // self.repeats + 1) * self.repeats
        for arm in range(history.n_arms):
            weights[arm] = max(quota - history.pulls(arm), 0)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # The counts that it reads are its own doing.
        return Monotonicity.NONADAPTIVE

    def least_pulls(self, t: int, arm: int, n_arms: int) -> int:
        return max(t // (self.repeats * n_arms) * self.repeats, super().least_pulls(t, arm, n_arms))

    def balanced_every(self, n_arms: int) -> int | None:
        return self.repeats * n_arms
