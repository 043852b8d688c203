"""The contract of an arm."""

import abc
import enum
import inspect
import math
from typing import TYPE_CHECKING, Any

from adaptive_bias.arms.tails import FiniteMoments, SubGaussian, Tail
from adaptive_bias.parameterised import Parameterised
from adaptive_bias.parameters import check_real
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

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Other rewards have other tails, and a bound from the parent's would be false.
        if "draw" in vars(cls):
            for name in {"tail", "higher_norm"} - set(vars(cls)):
                owner = next(base for base in cls.__mro__ if name in vars(base))
                if issubclass(owner, Arm) and not inspect.isabstract(owner):
                    setattr(cls, name, vars(Arm)[name])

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

    @property
    def tail(self) -> Tail | None:
        """The tail class, or None if it is not known. Bounded rewards are sub-Gaussian."""
        low, high = self.support
        if math.isfinite(high - low):
            return SubGaussian((high - low) / 2)
        return FiniteMoments(self.tail_index) if 1 < self.tail_index < math.inf else None

    def higher_norm(self, order: float) -> float:
        """Override this to give `central_norm` between order 2 and the tail index."""
        return math.nan

    def central_norm(self, order: float) -> float:
        """``(E|X - mean| ** order) ** (1 / order)``, for an order of 2 or more.

        It is infinite unless known to be finite, and NaN if it is finite but not known.
        """
        order = check_real("order", order, least=2)
        if order == 2:
            return math.sqrt(self.variance)
        return self.higher_norm(order) if order < self.tail_index else math.inf

    def central_moment(self, order: float) -> float:
        """``E|X - mean| ** order``, from `central_norm`."""
        try:
            return float(self.central_norm(order) ** order)
        except OverflowError:
            return math.inf
