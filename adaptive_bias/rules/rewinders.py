"""The built-in rewinders. None keeps a path, and none leaves an arm fewer than ``min_pulls``."""

import functools
import math
import numbers
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_real, check_reals, checked, one_of, real, whole
from adaptive_bias.rules.history import ArmStats
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.shortcuts import ScoreRewinder


@attrs.frozen
class Peak(ScoreRewinder):
    """Reports an arm's largest running mean, among those of at least ``min_pulls`` pulls.

    An arm with fewer pulls than that is not rewound.
    """

    min_pulls: int = attrs.field(default=1, validator=whole(least=1))

    def score(self, stats: ArmStats, t: int) -> float:
        return stats.mean if stats.pulls >= self.min_pulls else -math.inf

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.OPTIMISTIC

    def dominates_mean_at(self) -> int | None:
        return self.min_pulls

    def least_kept(self) -> int:
        return self.min_pulls


@attrs.frozen
class Trough(ScoreRewinder):
    """Reports an arm's smallest running mean: the mirror image of `Peak`."""

    min_pulls: int = attrs.field(default=1, validator=whole(least=1))

    def score(self, stats: ArmStats, t: int) -> float:
        return -stats.mean if stats.pulls >= self.min_pulls else -math.inf

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.PESSIMISTIC

    def dominates_mean_at(self) -> int | None:
        return self.min_pulls

    def least_kept(self) -> int:
        return self.min_pulls


@attrs.frozen
class FixedTime(ScoreRewinder):
    """Reports each arm as of t = ``time``, or as of its first ``min_pulls`` pulls if later."""

    time: int = attrs.field(validator=whole(least=1))
    min_pulls: int = attrs.field(default=1, validator=whole(least=1))

    def score(self, stats: ArmStats, t: int) -> float:
        return 0.0 if t <= self.time or stats.pulls <= self.min_pulls else -math.inf

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.COUNTS_ONLY

    def least_kept(self) -> int:
        return self.min_pulls


@attrs.frozen
class LastCrossing(ScoreRewinder):
    """Reports an arm as of the last time that its running mean was at or above ``threshold``.

    With ``side="lower"``, at or below it. An arm that ends there, or was never there with at least
    ``min_pulls`` pulls, is not rewound.
    """

    threshold: float = attrs.field(validator=real())
    min_pulls: int = attrs.field(default=1, validator=whole(least=1))
    side: str = attrs.field(default="upper", kw_only=True, validator=one_of("upper", "lower"))

    @property
    def _direction(self) -> int:
        return 1 if self.side == "upper" else -1

    def score(self, stats: ArmStats, t: int) -> float:
        is_beyond = self._direction * stats.mean >= self._direction * self.threshold
        return 0.0 if is_beyond and stats.pulls >= self.min_pulls else -math.inf

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.towards(self._direction)

    def least_kept(self) -> int:
        return self.min_pulls


def _check_centre(name: str, value: object) -> float | tuple[float, ...]:
    is_single = isinstance(value, numbers.Real | str)
    return check_real(name, value) if is_single else check_reals(name, value)


@attrs.frozen
class LargestDeviation(ScoreRewinder):
    """Reports an arm when ``sqrt(pulls) * abs(mean - centre)`` was largest.

    ``centre`` is one number, or one for each arm. Give the true means for the worst case.
    """

    centre: float | Sequence[float] = attrs.field(validator=checked(_check_centre))
    min_pulls: int = attrs.field(default=1, validator=whole(least=1))

    @functools.cached_property
    def _centres(self) -> NDArray[np.float64]:
        return np.atleast_1d(np.array(self.centre))

    def score(self, stats: ArmStats, t: int) -> float:
        gap = stats.mean - float(self._centres[min(stats.arm, len(self._centres) - 1)])
        return stats.pulls * gap * gap if stats.pulls >= self.min_pulls else -math.inf

    def least_kept(self) -> int:
        return self.min_pulls

    def check(self, n_arms: int) -> None:
        if isinstance(self.centre, tuple) and len(self.centre) != n_arms:
            raise InputError(
                f"LargestDeviation has {len(self.centre)} centres, but there are {n_arms} arms. "
                "Give one number, or one for each arm."
            )
