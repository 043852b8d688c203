"""Samplers that read no data."""

import functools
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.parameters import MAX_PULLS, check_probabilities, checked
from adaptive_bias.randomness import Random
from adaptive_bias.randomness.categorical import cumulative, locate
from adaptive_bias.rules.base import Sampler
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.sharing import count_active, pulls_in_turn, rescale, spread_evenly


@attrs.frozen
class RoundRobin(Sampler):
    """Pulls the arms in turn."""

    seeks_high_rewards = False

    def select(self, history: History, random: Random) -> int:
        return history.t % history.n_arms

    def select_active(self, history: History, random: Random) -> int:
        return self._next(history)

    def _next(self, history: History) -> int:
        """Once an arm has been dropped, the active arm with the fewest pulls."""
        if count_active(history) == history.n_arms:
            return history.t % history.n_arms
        chosen = -1
        for arm in range(history.n_arms):
            if history.is_active(arm) and (
                chosen < 0 or history.pulls(arm) < history.pulls(chosen)
            ):
                chosen = arm
        return chosen

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        chosen = self._next(history)
        for arm in range(history.n_arms):
            out[arm] = arm == chosen

    def steady_until(self, t: int, n_arms: int) -> int:
        return MAX_PULLS

    def allocate(
        self, history: History, rounds: int, counts: NDArray[np.float64], random: Random
    ) -> None:
        t, n_arms = history.t, history.n_arms
        for arm in range(n_arms):
            counts[arm] = pulls_in_turn(t + rounds, arm, n_arms) - pulls_in_turn(t, arm, n_arms)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE

    def least_pulls(self, t: int, arm: int, n_arms: int) -> int:
        return pulls_in_turn(t, arm, n_arms)

    def balanced_every(self, n_arms: int) -> int | None:
        return n_arms


@attrs.frozen
class UniformSampler(Sampler):
    """Pulls an arm uniformly at random."""

    seeks_high_rewards = False

    def select(self, history: History, random: Random) -> int:
        return random.integer(history.n_arms)

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        spread_evenly(history, out)

    def steady_until(self, t: int, n_arms: int) -> int:
        return MAX_PULLS

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE


@attrs.frozen
class FixedAllocation(Sampler):
    """Pulls each arm at random with its own fixed probability, given in ``shares``."""

    shares: Sequence[float] = attrs.field(validator=checked(check_probabilities))

    seeks_high_rewards = False

    @functools.cached_property
    def _cumulative(self) -> NDArray[np.float64]:
        return cumulative(self.shares)

    def select(self, history: History, random: Random) -> int:
        return locate(self._cumulative, random.uniform())

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        for arm in range(history.n_arms):
            out[arm] = self.shares[arm]
        rescale(history, out)

    def steady_until(self, t: int, n_arms: int) -> int:
        return MAX_PULLS

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE

    def check(self, n_arms: int) -> None:
        if len(self.shares) != n_arms:
            raise InputError(
                f"FixedAllocation has {len(self.shares)} shares, but there are {n_arms} arms. "
                "Give one share for each arm."
            )
