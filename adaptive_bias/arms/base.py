"""The contract of an arm."""

import abc
import enum
import math
from typing import TYPE_CHECKING

from adaptive_bias.parameterised import Parameterised
from adaptive_bias.randomness import Random


class Domain(enum.Enum):
    """A set of rewards that a rule can be limited to."""

    REAL = "any number"
    NONNEGATIVE = "numbers from 0 up"
    COUNT = "whole numbers from 0 up"
    UNIT = "numbers from 0 to 1"
    BINARY = "0 and 1"

    def covers(self, low: float, high: float, whole: bool) -> bool:
        """Whether it holds all rewards from ``low`` to ``high`` (or all whole ones)."""
        return (
            (low >= 0 or self is Domain.REAL)
            and (high <= 1 or self not in (Domain.UNIT, Domain.BINARY))
            and (whole or self not in (Domain.COUNT, Domain.BINARY))
        )


class Arm(Parameterised, abc.ABC):
    """A reward distribution: frozen parameters, a ``mean`` and a `draw` method.

    ``mean`` may be a field or a property. The other properties default to "not known".
    """

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def mean(self) -> float:
            """The true mean."""

    @abc.abstractmethod
    def draw(self, random: Random) -> float:
        """One reward. The engine compiles this method as it does a rule's."""

    def draw_at(self, t: int, random: Random) -> float:
        """The reward in round ``t``. Only an arm that drifts overrides this."""
        return self.draw(random)

    def draw_total(self, n: int, random: Random) -> tuple[float, float]:
        """Optional: the sum of ``n`` rewards and of their squared deviations, drawn at once."""
        raise NotImplementedError

    def has_totals(self) -> bool:
        """Whether `draw_total` describes this arm."""
        is_given = type(self).draw_total is not Arm.draw_total
        return is_given and self._is_as_recent("draw_total", "draw", "draw_at")

    @property
    def drifts(self) -> bool:
        """Whether the rewards' law changes with time, so that no theorem covers the arm."""
        return type(self).draw_at is not Arm.draw_at

    @property
    def variance(self) -> float:
        """The variance: ``inf`` if there is none, NaN if it is not known."""
        return math.nan

    @property
    def support(self) -> tuple[float, float]:
        """The least and the greatest reward."""
        return -math.inf, math.inf

    @property
    def whole_valued(self) -> bool:
        """Whether every reward is a whole number."""
        return False

    @property
    def tail_index(self) -> float:
        """Every absolute moment of a lower order than this is known to be finite."""
        if all(map(math.isfinite, self.support)):
            return math.inf
        return 2.0 if math.isfinite(self.variance) else 1.0
