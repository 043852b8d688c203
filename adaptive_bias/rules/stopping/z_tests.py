"""Z-tests that are repeated at looks, with or without a boundary that allows for it."""

import functools
import math
import reprlib
import statistics
from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from adaptive_bias.arms import Domain
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_arm, check_choice, checked, real, whole
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.stopping import crossing
from adaptive_bias.rules.stopping.boundaries import check_threshold
from adaptive_bias.rules.stopping.evidence import (
    NO_ARM,
    ZStatistic,
    against,
    check_rivals,
    check_sd,
    domain_of,
    number_of,
)
from adaptive_bias.rules.stopping.looks import GIVE_UP, GO_ON, REJECT, SequentialTest, check_times


@attrs.frozen
class _ZTest(SequentialTest):
    sides: int = attrs.field(default=1, kw_only=True, validator=whole(least=1, most=2))
    sd: float | str = attrs.field(default="estimated", kw_only=True, validator=checked(check_sd))
    control: int | None = attrs.field(default=0, kw_only=True, validator=whole(optional=True))
    arm: int | None = attrs.field(default=None, kw_only=True, validator=whole(optional=True))
    null: float = attrs.field(default=0.0, kw_only=True, validator=real())

    def __attrs_post_init__(self) -> None:
        name = type(self).__name__
        if self.arm is not None and self.arm == self.control:
            raise InputError(
                f"{name}'s arm and control are both {self.arm}. Name another control, or give "
                'control=None ("none" in a file) to test the arm against null.'
            )
        least = 0 if self.control is None else -1
        if self.sd == "binary" and not least < self.null < 1:
            raise InputError(
                f"{name}'s null is {self.null}, which rewards of 0 and 1 cannot be tested "
                f"against. Give a null above {least} and below 1."
            )

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return domain_of(self.sd)

    @functools.cached_property
    def _statistic(self) -> ZStatistic:
        return ZStatistic(number_of(self.control), self.null, self.sd)

    @property
    def _only(self) -> int:
        return number_of(self.arm)

    def _is_tested(self, arm: int) -> bool:
        return arm != self._statistic.control and self._only in (NO_ARM, arm)

    def _compare(self, history: History, critical: float, futility: float) -> int:
        is_futile = futility > -math.inf
        for arm in range(history.n_arms):
            if self._is_tested(arm) and history.is_active(arm):
                z = self._statistic.z_of(history, arm)
                z = abs(z) if self.sides == 2 else z
                if z >= critical:
                    return REJECT
                is_futile = is_futile and z <= futility
        return GIVE_UP if is_futile else GO_ON

    def _rejecting(self, arm: int) -> Monotonicity:
        if arm != self.control and not self._is_tested(arm):
            return Monotonicity.COUNTS_ONLY
        # A higher reward can raise an estimated variance by enough to lower z.
        if self.sides == 2 or not self._statistic._known_variance:
            return Monotonicity.UNKNOWN
        return against(self.control, arm)

    def reflected(self) -> Self:
        is_rate = self.sd == "binary" and self.control is None
        return attrs.evolve(self, null=is_rate - self.null)

    def check(self, n_arms: int) -> None:
        check_arm(self, self._only, n_arms)
        if self.control is not None:
            check_rivals(self, self.control, n_arms)


@attrs.frozen
class RepeatedZTest(_ZTest):
    """Peeking: a z-test at level ``alpha`` at every look, with no allowance for the others.

    Parameters
    ----------
    looks
        The pulls between looks, or a list of times that ends the run at its last.
    sides
        1 rejects if an arm is better, 2 if it differs.
    sd
        The rewards' known standard deviation, ``"estimated"`` for each arm's sample variance, or
        ``"binary"`` for the test of proportions.
    control
        The arm that the others are compared with, or None to compare means with ``null``.
    arm
        The one arm to test. By default any arm but the control can reject, each at level ``alpha``.
    null
        An arm's mean less the control's, or with no control its mean, under the null hypothesis.
    """

    alpha: float = attrs.field(default=0.05, validator=real(least=1e-300, below=1))

    @functools.cached_property
    def critical_value(self) -> float:
        """The z that rejects."""
        return -statistics.NormalDist().inv_cdf(self.alpha / self.sides)

    def _verdict(self, history: History, look: int) -> int:
        return self._compare(history, self.critical_value, -math.inf)

    def _can_give_up(self) -> bool:
        return False

    monotonicity, horizon = SequentialTest._declare, SequentialTest._horizon
    next_look, earliest = SequentialTest._next_look, SequentialTest._first_look


def _check_boundary(name: str, value: object) -> str | float | tuple[float, ...]:
    if isinstance(value, str):
        return check_choice(name, value, crossing.SHAPES)
    return check_threshold(name, value)


@attrs.frozen
class GroupSequential(_ZTest):
    """A z-test at each of ``looks``, against a boundary that keeps the type I error at ``alpha``.

    Parameters
    ----------
    looks
        The pulls so far, over all arms, at each look. The last ends the run.
    boundary
        ``"obrien-fleming"``, ``"pocock"``, either with ``"-spending"`` for Lan and DeMets's
        version, or the critical z values themselves, which leave ``alpha`` unused.
    futility
        A z, or one for each look but the last: the run stops if every tested arm is at or below it.
        It is non-binding, so it does not lower the critical values.
    sides, sd, control, arm, null
        As for `RepeatedZTest`.
    """

    looks: Sequence[int] = attrs.field(validator=checked(check_times), repr=reprlib.repr)
    alpha: float = attrs.field(default=0.025, validator=real(least=1e-12, most=0.5))
    boundary: str | float | Sequence[float] = attrs.field(
        default="obrien-fleming", validator=checked(_check_boundary)
    )
    futility: float | Sequence[float] | None = attrs.field(
        default=None, validator=checked(check_threshold, optional=True)
    )

    def __attrs_post_init__(self) -> None:
        _ZTest.__attrs_post_init__(self)
        if isinstance(self.boundary, str):
            crossing.check_information("GroupSequential's looks", self.looks)
        for t, low, high in zip(
            self.looks, self.futility_values, self.critical_values, strict=True
        ):
            if low >= high or (self.sides == 2 and high <= 0):
                raise InputError(
                    f"GroupSequential's critical value at t = {t} is {high:g} and its futility "
                    f"bound {low:g}, so no run goes on. Lower futility or raise the boundary."
                )

    def _each(self, name: str, values: float | Sequence[float], count: int) -> tuple[float, ...]:
        if not isinstance(values, Sequence):
            return (values,) * count
        if len(values) != count:
            raise InputError(
                f"GroupSequential's {name} has {len(values)} values, for {len(self.looks)} looks. "
                f"Give {count}, or a single number for all."
            )
        return tuple(values)

    @functools.cached_property
    def critical_values(self) -> tuple[float, ...]:
        """The z that rejects at each look."""
        if isinstance(self.boundary, str):
            return crossing.critical_values(self.looks, self.alpha, self.boundary, self.sides)
        return self._each("boundary", self.boundary, len(self.looks))

    @functools.cached_property
    def futility_values(self) -> tuple[float, ...]:
        """The z that gives up at each look: ``-inf`` at the last, and wherever there is none."""
        given = -math.inf if self.futility is None else self.futility
        return (*self._each("futility", given, len(self.looks) - 1), -math.inf)

    def _verdict(self, history: History, look: int) -> int:
        return self._compare(history, self.critical_values[look], self.futility_values[look])

    def _can_give_up(self) -> bool:
        return bool(np.isfinite(self.futility_values).any())

    monotonicity, horizon = SequentialTest._declare, SequentialTest._horizon
    next_look, earliest = SequentialTest._next_look, SequentialTest._first_look
