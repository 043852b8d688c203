"""Drawing one of a fixed list of outcomes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_MOST_COUNTED = 32
"""Counting so few outcomes beats a search, whose branches cannot be foreseen."""


def cumulative(weights: Sequence[float] | NDArray[np.float64]) -> NDArray[np.float64]:
    """Running shares of the weights. The last is exactly 1."""
    sums = np.cumsum(weights, dtype=np.float64)
    return np.asarray(sums / sums[-1])


def locate(shares: NDArray[np.float64], u: float) -> int:
    """The first outcome whose running share exceeds ``u``."""
    low, high = 0, len(shares) - 1
    while high - low > _MOST_COUNTED:
        middle = (low + high) // 2
        low, high = (low, middle) if shares[middle] > u else (middle + 1, high)
    rest, passed = shares[low:high], 0
    for outcome in range(len(rest)):
        passed += rest[outcome] <= u
    return low + int(passed)


def pick(weights: NDArray[np.float64], u: float) -> int:
    """An outcome with a chance in proportion to its weight. One of weight 0 is never picked."""
    total, chosen = 0.0, 0
    for outcome in range(len(weights)):
        total += weights[outcome]
    left = u * total
    for outcome in range(len(weights)):
        chosen = outcome if (weights[outcome] > 0) & (left >= 0) else chosen
        left -= weights[outcome]
    return chosen
