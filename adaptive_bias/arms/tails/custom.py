"""A tail class from a user's own ψ, whose conjugate is found numerically."""

import math
import reprlib
from collections.abc import Callable

import attrs
import numpy as np

from adaptive_bias.arms.tails.base import Floats, Tail, extended
from adaptive_bias.errors import InputError

_RATES = np.concatenate([[0], 2.0 ** np.arange(-400, 401)])
_GOLDEN, _GOLDEN_STEPS = (math.sqrt(5) - 1) / 2, 60
_ROUNDING = 1e-12


@attrs.frozen
class CustomTail(Tail):
    """Your own ψ: a convex ``function`` of a NumPy array of λ, with ``ψ(0) = ψ'(0) = 0``.

    Outside its domain it must give infinity or NaN.

    Examples
    --------
    >>> laplace = CustomTail(lambda rate: -np.log1p(-(rate**2)))
    >>> round(laplace.conjugate(1.0), 6)
    0.225987
    """

    function: Callable[[Floats], Floats]

    def __attrs_post_init__(self) -> None:
        rates = np.concatenate([-_RATES[:0:-1], _RATES])
        try:
            values = self.psi(rates).reshape(rates.shape)
        except (TypeError, ValueError, ArithmeticError) as error:
            raise InputError(
                f"ψ is {reprlib.repr(self.function)}, which failed on an array: {error}. "
                "Give a function of λ written with NumPy, such as lambda rate: rate**2 / 2."
            ) from error
        zero = len(_RATES) - 1
        if not (np.abs(values[zero - 1 : zero + 2]) < _ROUNDING).all():
            raise InputError(
                f"ψ is {values[zero - 1]:g}, {values[zero]:g} and {values[zero + 1]:g} just "
                "below, at and just above 0. Give a function that is 0 there."
            )
        if values.min() < -1e-9:
            raise InputError(
                f"ψ({rates[values.argmin()]:g}) is {values.min():g}, but a centred ψ is never "
                "negative. Subtract λ times the mean, and give infinity outside its domain."
            )

    def _psi(self, rate: Floats) -> Floats:
        return np.asarray(self.function(rate), dtype=np.float64)

    def _conjugate(self, deviation: Floats) -> Floats:
        result = np.zeros_like(deviation)
        for side in (-1, 1):
            if (here := side * deviation > 0).any():
                result[here] = self._one_side(side * deviation[here], side)
        return result

    def _one_side(self, sizes: Floats, side: int) -> Floats:
        def gain(rate: Floats) -> Floats:
            return rate * sizes - extended(self._psi, side * rate)  # type: ignore[no-any-return]

        # The best rate is where ψ's slope passes the deviation. At the edge of a bounded arm the
        # slope only tends to it, so stop once it is there to rounding.
        slopes = np.fmin(np.diff(self.psi(side * _RATES)) / np.diff(_RATES), math.inf)
        # Rounding can make a slope near 0 too steep, and a convex function's never fall.
        slopes = np.minimum.accumulate(slopes[::-1])[::-1]
        passed = np.searchsorted(slopes, sizes * (1 - _ROUNDING))
        low = _RATES[np.maximum(passed - 1, 0)]
        high = _RATES[np.minimum(passed + 1, len(slopes))]
        for _ in range(_GOLDEN_STEPS):
            step = _GOLDEN * (high - low)
            rises = gain(low + step) > gain(high - step)
            low, high = np.where(rises, high - step, low), np.where(rises, high, low + step)
        return np.where(passed < len(slopes), np.maximum(gain(low), 0), math.inf)
