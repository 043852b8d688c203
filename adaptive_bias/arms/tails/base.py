"""The contract of a tail class."""

import abc
import math
import reprlib
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.parameterised import Parameterised
from adaptive_bias.parameters import check_real

Floats = NDArray[np.float64]

_SIZES = np.concatenate([[0], 4.0 ** np.arange(-166, 167)])
_SHARES, _ZOOMS = np.linspace(0, 1, 257), 7


def as_numbers(name: str, values: ArrayLike) -> Floats:
    """A number or an array of them, with no NaN."""
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        numbers = np.array(math.nan)
    if np.isnan(numbers).any():
        raise InputError(f"{name} is {reprlib.repr(values)}. Give numbers, with no NaN.")
    return numbers


def extended(function: Callable[[Floats], Floats], values: Floats) -> Any:
    """A convex function's values, which are infinite wherever its formula breaks down."""
    with np.errstate(all="ignore"):
        result = np.fmin(function(np.atleast_1d(values)), math.inf)
    return result if values.ndim else float(result[0])


class Tail(Parameterised, abc.ABC):
    """A function ψ with ``log E exp(λ (X - μ)) <= ψ(λ)``. Its methods take numbers or arrays."""

    __slots__ = ()

    is_sub_psi: ClassVar[bool] = True
    """Whether ψ is finite near 0, as every bound on the Bregman loss needs."""
    is_kl: ClassVar[bool] = False
    """Whether the Bregman loss is the KL divergence of an exponential family."""

    @abc.abstractmethod
    def _psi(self, rate: Floats) -> Floats: ...

    @abc.abstractmethod
    def _conjugate(self, deviation: Floats) -> Floats: ...

    @property
    def sub_gaussian_sd(self) -> float:
        """A σ for which ``conjugate(x) >= x² / (2σ²)``, or infinity if none is known."""
        return math.inf

    @property
    def reach(self) -> tuple[float, float]:
        """The deviations beyond which the conjugate is known to be infinite."""
        return -math.inf, math.inf

    def psi(self, rate: ArrayLike) -> Any:
        """``ψ(λ)``."""
        return extended(self._psi, as_numbers("rate", rate))

    def conjugate(self, deviation: ArrayLike) -> Any:
        """``ψ*(x)``, the supremum of ``λx - ψ(λ)``."""
        return extended(self._conjugate, as_numbers("deviation", deviation))

    def loss(self, estimate: ArrayLike, mean: float) -> Any:
        """The Bregman loss ``D = ψ*(estimate - mean)``."""
        return self.conjugate(as_numbers("estimate", estimate) - check_real("mean", mean))

    def inverse(self, level: float) -> tuple[float, float]:
        """The least and the greatest deviation whose conjugate is at most ``level``."""
        level = check_real("level", level, least=0)
        if level == 0 and self.is_sub_psi:
            return 0.0, 0.0
        return self._inverse(level)

    def _inverse(self, level: float) -> tuple[float, float]:
        low, high = self.reach
        return self._branch(level, -1, -low), self._branch(level, 1, high)

    def _branch(self, level: float, side: int, edge: float) -> float:
        sizes = np.append(_SIZES[: np.searchsorted(_SIZES, edge)], edge)
        for _ in range(_ZOOMS + 1):
            beyond = self.conjugate(side * sizes) > level
            if not beyond.any():
                return side * float(sizes[-1])
            first = beyond.argmax()
            inside, outside = sizes[first - 1], sizes[first]
            if outside == math.inf:
                return side * math.inf
            sizes = np.append(inside + (outside - inside) * _SHARES[:-1], outside)
        return side * float(inside)
