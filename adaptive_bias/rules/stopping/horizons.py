"""Stopping rules that read no data."""

import functools
import reprlib
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.parameters import (
    check_list,
    check_probabilities,
    check_whole,
    checked,
    real,
    whole,
)
from adaptive_bias.randomness import Random
from adaptive_bias.randomness.categorical import cumulative, locate
from adaptive_bias.rules.base import StoppingRule
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity


@attrs.frozen
class FixedHorizon(StoppingRule):
    """Stops after ``n`` pulls in all, the initial ones included."""

    n: int = attrs.field(validator=whole(least=1))

    def should_stop(self, history: History, random: Random) -> bool:
        return history.t >= self.n

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE

    def horizon(self) -> int | None:
        return self.n

    def earliest(self, n_arms: int) -> int:
        return self.n

    def next_look(self, t: int) -> int:
        return self.n


def _check_times(name: str, values: object) -> tuple[int, ...]:
    items = check_list(name, values)
    return tuple(check_whole(f"{name}[{i}]", item, least=1) for i, item in enumerate(items))


@attrs.frozen
class RandomHorizon(StoppingRule):
    """Stops at one of ``times``, drawn once a run, uniformly unless given ``probabilities``."""

    times: Sequence[int] = attrs.field(validator=checked(_check_times), repr=reprlib.repr)
    probabilities: Sequence[float] | None = attrs.field(
        default=None, validator=checked(check_probabilities, optional=True), repr=reprlib.repr
    )

    def __attrs_post_init__(self) -> None:
        if self.probabilities is not None and len(self.probabilities) != len(self.times):
            raise InputError(
                f"RandomHorizon has {len(self.times)} times but {len(self.probabilities)} "
                "probabilities. Give one probability for each time."
            )

    @functools.cached_property
    def _cumulative(self) -> NDArray[np.float64]:
        return cumulative(self.probabilities or np.ones(len(self.times)))

    def should_stop(self, history: History, random: Random) -> bool:
        return history.t >= self.times[locate(self._cumulative, random.uniform_at(0))]

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE

    def horizon(self) -> int | None:
        return max(self.times)

    def earliest(self, n_arms: int) -> int:
        return min(self.times)

    def next_look(self, t: int) -> int:
        return min((time for time in self.times if time > t), default=t + 1)


@attrs.frozen
class GeometricHorizon(StoppingRule):
    """Stops with this ``probability`` after each pull."""

    probability: float = attrs.field(validator=real(above=0, most=1))

    def should_stop(self, history: History, random: Random) -> bool:
        return random.bernoulli(self.probability)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE
