"""Samplers that read no data."""

import functools
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_probabilities, checked
from adaptive_bias.randomness import Random
from adaptive_bias.randomness.categorical import cumulative, locate
from adaptive_bias.rules.base import Sampler, pulls_in_turn
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity


@attrs.frozen
class RoundRobin(Sampler):
    """Pulls the arms in turn."""

    def select(self, history: History, random: Random) -> int:
        return history.t % history.n_arms

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE

    def least_pulls(self, t: int, arm: int, n_arms: int) -> int:
        return pulls_in_turn(t, arm, n_arms)

    def balanced_every(self, n_arms: int) -> int | None:
        return n_arms


@attrs.frozen
class UniformSampler(Sampler):
    """Pulls an arm uniformly at random."""

    def select(self, history: History, random: Random) -> int:
        return random.integer(history.n_arms)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE


@attrs.frozen
class FixedAllocation(Sampler):
    """Pulls each arm at random with its own fixed probability, given in ``shares``."""

    shares: Sequence[float] = attrs.field(validator=checked(check_probabilities))

    @functools.cached_property
    def _cumulative(self) -> NDArray[np.float64]:
        return cumulative(self.shares)

    def select(self, history: History, random: Random) -> int:
        return locate(self._cumulative, random.uniform())

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE

    def check(self, n_arms: int) -> None:
        if len(self.shares) != n_arms:
            raise InputError(
                f"FixedAllocation has {len(self.shares)} shares, but there are {n_arms} arms. "
                "Give one share for each arm."
            )
