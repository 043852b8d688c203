"""A distribution of errors, small enough to save."""

import attrs
import numpy as np
from numpy.typing import NDArray

_BINS = 50
_NARROWEST = 1e-280
"""A narrower range cannot be split into bins, or drawn."""


@attrs.frozen(eq=False)
class Histogram:
    """Counts in equal bins from ``low`` to ``high``. A few of the ``runs`` fall outside them."""

    low: float
    high: float
    runs: int
    counts: NDArray[np.int64]

    def __attrs_post_init__(self) -> None:
        if not 0 <= self.high - self.low < np.inf:
            raise ValueError(f"{self.low} to {self.high} is not a finite range")

    @classmethod
    def of(cls, errors: NDArray[np.float64], bias: float) -> "Histogram":
        """Over a range that holds zero and the bias. An error is NaN where a run has none."""
        errors = errors[~np.isnan(errors)]
        if not len(errors):
            return cls(0.0, 0.0, 0, np.zeros(0, dtype=np.int64))
        # The far tails would squeeze the bulk into one bar. The bias still counts them.
        low, high = np.quantile(errors, [0.002, 0.998])
        low, high = min(low, 0, bias), max(high, 0, bias)
        if high - low < _NARROWEST:
            low, high = -0.5, 0.5
        counts, edges = np.histogram(errors, _BINS, (low, high))
        return cls(float(edges[0]), float(edges[-1]), len(errors), counts)
