"""Checks for arguments and for the fields of rules and arms.

Each ``check_*`` function returns the value in its plain Python form. ``real``, ``whole``,
``reals`` and ``one_of`` wrap them as attrs validators that store that form.
"""

import math
import numbers
import reprlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from adaptive_bias.errors import InputError, suggestion

MAX_PULLS = 2_000_000_000
"""The longest run: counts are 32-bit integers."""

MAX_MAGNITUDE = 1e50
"""The largest parameter or reward: sums of their fourth powers must not overflow."""

LEAST_BASE = 1e-50
"""A control's mean nearer to zero counts as 0: squares of relative lifts must not overflow."""

Validator = Callable[[Any, Any, Any], None]


def check_real(
    name: str,
    value: object,
    *,
    above: float | None = None,
    least: float | None = None,
    below: float | None = None,
    most: float | None = None,
) -> float:
    """A finite number within the given limits."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputError(f"{name} is {reprlib.repr(value)}, which is not a number. Give a number.")
    value = value.item() if isinstance(value, np.generic) else value
    if not abs(cast(float, value)) <= MAX_MAGNITUDE:
        raise InputError(
            f"{name} is {reprlib.repr(value)}. Give a finite number, "
            f"at most {MAX_MAGNITUDE:g} in size."
        )
    number = float(value)
    if (
        (above is not None and number <= above)
        or (least is not None and number < least)
        or (below is not None and number >= below)
        or (most is not None and number > most)
    ):
        limits = {"above": above, "at least": least, "below": below, "at most": most}
        wanted = " and ".join(f"{word} {at:g}" for word, at in limits.items() if at is not None)
        raise InputError(f"{name} is {value}, which is out of range. Give a number {wanted}.")
    return number


def check_whole(name: str, value: object, *, least: int = 0, most: int = MAX_PULLS) -> int:
    """A whole number from ``least`` to ``most``. A float such as ``1e6`` counts as one."""
    whole_float = isinstance(value, float | np.floating) and float(value).is_integer()
    if isinstance(value, bool) or not (isinstance(value, numbers.Integral) or whole_float):
        raise InputError(f"{name} is {reprlib.repr(value)}. Give a whole number.")
    number = int(value)  # type: ignore[call-overload]
    if not least <= number <= most:
        raise InputError(
            f"{name} is {reprlib.repr(number)}, which is out of range. "
            f"Give a whole number from {least:,} to {most:,}."
        )
    return int(number)


def check_list(name: str, values: Any) -> list[Any]:
    """A flat collection with at least one item."""
    try:
        items = [] if isinstance(values, str | bytes | Mapping) else list(values)
    except TypeError:
        items = []
    if not items:
        raise InputError(f"{name} is {reprlib.repr(values)}. Give a list of one or more items.")
    return items


def check_reals(name: str, values: object, **limits: float) -> tuple[float, ...]:
    """One or more finite numbers, each within the limits of `check_real`."""
    items = check_list(name, values)
    return tuple(check_real(f"{name}[{i}]", item, **limits) for i, item in enumerate(items))


def check_probabilities(name: str, values: object) -> tuple[float, ...]:
    """Probabilities that sum to 1, up to rounding."""
    shares = check_reals(name, values, least=0)
    total = math.fsum(shares)
    if abs(total - 1) > 1e-6:
        raise InputError(f"{name} sum to {total:g}. Give probabilities that sum to 1.")
    return shares


def check_choice(name: str, value: object, choices: Sequence[str]) -> str:
    """One of a few words."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} is {reprlib.repr(value)}. {suggestion(str(value), choices)}")
    return value


def check_flag(name: str, value: object) -> bool:
    """True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {reprlib.repr(value)}. Give true or false.")
    return bool(value)


def check_arm(owner: object, arm: int, n_arms: int) -> None:
    """Refuse a rule that names an arm which the experiment does not have."""
    if arm >= n_arms:
        raise InputError(
            f"{owner!r} names arm {arm}, but there are only {n_arms} arms. "
            f"Arms are numbered from 0: use 0 to {n_arms - 1}."
        )


def checked(check: Callable[[str, Any], object], *, optional: bool = False) -> Validator:
    """An attrs validator that stores what ``check(name, value)`` returns."""

    def validate(instance: Any, attribute: Any, value: Any) -> None:
        if value is not None or not optional:
            name = f"{type(instance).__name__}'s {attribute.alias}"
            object.__setattr__(instance, attribute.name, check(name, value))

    return validate


def real(*, optional: bool = False, **limits: Any) -> Validator:
    """A field that holds a finite number: ``above``, ``least``, ``below``, ``most``."""
    return checked(partial(check_real, **limits), optional=optional)


def whole(*, optional: bool = False, **limits: Any) -> Validator:
    """A field that holds a whole number: ``least`` (0 by default), ``most``."""
    return checked(partial(check_whole, **limits), optional=optional)


def reals(*, optional: bool = False, **limits: Any) -> Validator:
    """A field that holds one or more finite numbers."""
    return checked(partial(check_reals, **limits), optional=optional)


def one_of(*choices: str) -> Validator:
    """A field that holds one of a few words."""
    return checked(partial(check_choice, choices=choices))
