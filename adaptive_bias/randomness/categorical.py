"""Drawing one of a fixed list of outcomes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def cumulative(weights: Sequence[float] | NDArray[np.float64]) -> NDArray[np.float64]:
    """Running shares of the weights. The last is exactly 1."""
    sums = np.cumsum(weights, dtype=np.float64)
    return np.asarray(sums / sums[-1])


def locate(shares: NDArray[np.float64], u: float) -> int:
    """The first outcome whose running share exceeds ``u``."""
    low, high = 0, len(shares) - 1
    while low < high:
        middle = (low + high) // 2
        if shares[middle] > u:
            high = middle
        else:
            low = middle + 1
    return low


def pick(weights: NDArray[np.float64], u: float) -> int:
    """An outcome with a chance in proportion to its weight. One of weight 0 is never picked."""
    total, chosen = 0.0, 0
    for outcome in range(len(weights)):
        total += weights[outcome]
    left = u * total
    for outcome in range(len(weights)):
        if weights[outcome] > 0 and left >= 0:
            chosen, left = outcome, left - weights[outcome]
    return chosen
