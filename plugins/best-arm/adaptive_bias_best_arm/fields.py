"""The checked parameters that the rules share."""

import numbers
from collections.abc import Callable
from typing import Any, Self

import attrs

import adaptive_bias as ab


def _between(low: float, high: float) -> Callable[[Any, Any, Any], None]:
    def validate(rule: Any, field: Any, value: Any) -> None:
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not (is_number and low < value < high):
            raise ab.InputError(
                f"{type(rule).__name__}'s {field.name} is {value!r}. "
                f"Give a number above {low:g} and below {high:g}."
            )

    return validate


chance = _between(0, 1)
spread = _between(1e-50, 1e50)


def flag(rule: Any, field: Any, value: Any) -> None:
    """Refuse anything but True and False, since the text "false" would count as true."""
    if not isinstance(value, bool):
        raise ab.InputError(
            f"{type(rule).__name__}'s {field.name} is {value!r}. Give True or False."
        )


@attrs.frozen
class AtConfidence:
    """The allowed chance of choosing a wrong arm, and the rewards' known standard deviation."""

    delta: float = attrs.field(validator=chance)
    sd: float = attrs.field(default=1.0, validator=spread)

    @classmethod
    def example(cls) -> Self:
        """The instance whose declarations ``adaptive-bias plugins`` lists."""
        return cls(delta=0.1)
