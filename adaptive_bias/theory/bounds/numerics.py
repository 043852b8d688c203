"""A zeta function that does not underflow, and a search for the best value of an exponent."""

from collections.abc import Callable
from typing import Any

import numpy as np

from adaptive_bias.engine.moments import Floats

_TERMS = 12


def scaled_zeta(s: Any, a: Any) -> Any:
    """``Σ (1 + j/a) ** -s`` over j from 0, which is Hurwitz's ``ζ(s, a)`` times ``a ** s``.

    The sharper bound needs s and a in the hundreds, where ζ itself is below the least float.
    """
    head = 1 + sum((1 + j / a) ** -s for j in range(1, _TERMS))
    # The rest by Euler-Maclaurin.
    x = a + _TERMS
    third, fifth = (s + 1) * (s + 2) / x**2, (s + 3) * (s + 4) / x**2
    rest = x / (s - 1) + 0.5 + s / (12 * x) * (1 - third / 60 * (1 - fifth / 42))
    return head + (x / a) ** -s * rest


def minimise(
    function: Callable[[Floats], Floats], low: Any, high: Any, points: int = 32, zooms: int = 2
) -> tuple[Floats, Floats]:
    """The least value found strictly between the limits, and where, by ever finer grids.

    The limits may be arrays; ``function`` gets one more axis, the last. Every point gives a valid
    bound, so a search that stops short costs only tightness.
    """
    shares = np.arange(1, points + 1) / (points + 1)
    start, width = np.asarray(low, float)[..., None], np.asarray(high - low, float)[..., None]
    for _ in range(zooms):
        values = function(start + width * shares)
        step = width / (points + 1)
        start, width = start + step * values.argmin(axis=-1, keepdims=True), 2 * step
    return values.min(axis=-1), (start + step)[..., 0]
