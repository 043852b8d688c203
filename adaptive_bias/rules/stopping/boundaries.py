"""Stopping when a mean or a sum reaches a boundary."""

import abc
import functools
import math
import numbers
import reprlib
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.parameters import (
    check_arm,
    check_list,
    check_real,
    checked,
    one_of,
    real,
    whole,
)
from adaptive_bias.randomness import Random
from adaptive_bias.rules.base import StoppingRule
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity


def check_threshold(name: str, value: object) -> float | tuple[float, ...]:
    """A finite number, or a list of numbers that may be infinite."""
    if isinstance(value, numbers.Real | str):
        return check_real(name, value)
    return tuple(
        float(item)
        if isinstance(item, float) and math.isinf(item)
        else check_real(f"{name}[{i}]", item)
        for i, item in enumerate(check_list(name, value))
    )


@attrs.frozen
class Boundary(StoppingRule):
    """Stops when a statistic of one arm reaches ``threshold + slope * t``.

    Parameters
    ----------
    arm
        The arm to watch, or None for all rewards pooled.
    threshold
        A number, or a sequence with a value for t = 1, 2, ... whose last value then holds. In a
        sequence, ``inf`` (``-inf`` for a lower boundary) means that there is no look at that time.
    side
        ``"upper"`` stops at or above the boundary, ``"lower"`` at or below it.
    min_pulls
        The pulls that the arm needs before it can reach the boundary.
    """

    arm: int | None = attrs.field(validator=whole(optional=True))
    threshold: float | Sequence[float] = attrs.field(
        validator=checked(check_threshold), repr=reprlib.repr
    )
    slope: float = attrs.field(default=0.0, kw_only=True, validator=real())
    side: str = attrs.field(default="upper", kw_only=True, validator=one_of("upper", "lower"))
    min_pulls: int = attrs.field(default=1, kw_only=True, validator=whole(least=1))

    def __attrs_post_init__(self) -> None:
        if -self._direction * math.inf in self._thresholds:
            raise InputError(
                f"{self!r} has a threshold of {-self._direction * math.inf}, which every run "
                f"reaches. For a time with no look, use {self._direction * math.inf}."
            )

    @property
    def _direction(self) -> int:
        return 1 if self.side == "upper" else -1

    @property
    def _watched(self) -> int:
        return -1 if self.arm is None else self.arm

    @functools.cached_property
    def _thresholds(self) -> NDArray[np.float64]:
        return np.atleast_1d(np.array(self.threshold, dtype=np.float64))

    @abc.abstractmethod
    def statistic(self, total: float, pulls: int) -> float:
        """What is compared with the boundary. It must not fall as ``total`` rises."""

    def should_stop(self, history: History, random: Random) -> bool:
        level = self._thresholds[min(history.t, len(self._thresholds)) - 1] + self.slope * history.t
        if self._watched >= 0:
            total, pulls = history.total(self._watched), history.pulls(self._watched)
        else:
            total, pulls = 0.0, history.t
            for arm in range(history.n_arms):
                total += history.total(arm)
        value = self.statistic(total, max(pulls, 1))
        return bool(pulls >= self.min_pulls and self._direction * value >= self._direction * level)

    def earliest(self, n_arms: int) -> int:
        return max(self.min_pulls, int(np.isfinite(self._thresholds).argmax()) + 1)

    def check(self, n_arms: int) -> None:
        check_arm(self, self._watched, n_arms)

    def _declare(self, arm: int) -> Monotonicity:
        if self.arm in (None, arm):
            return Monotonicity.towards(self._direction)
        return Monotonicity.COUNTS_ONLY


@attrs.frozen
class MeanBoundary(Boundary):
    """Stops when an arm's sample mean reaches ``threshold + slope * t``."""

    def statistic(self, total: float, pulls: int) -> float:
        return total / pulls

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return self._declare(arm)


@attrs.frozen
class SumBoundary(Boundary):
    """Stops when the sum of an arm's rewards reaches ``threshold + slope * t``."""

    def statistic(self, total: float, pulls: int) -> float:
        return total

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return self._declare(arm)
