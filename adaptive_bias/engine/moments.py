"""Running means and covariances that merge exactly, so memory does not grow with the runs."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.report.estimate import Estimate

Floats = NDArray[np.float64]


@attrs.frozen(eq=False)
class Moments:
    """The count, means and centred cross-products of a few variables, in each of some groups."""

    count: Floats
    """Shape (groups,)."""
    mean: Floats
    """Shape (variables, groups)."""
    products: Floats
    """Shape (variables, variables, groups)."""

    @classmethod
    def of(cls, variables: Sequence[Any], where: NDArray[np.bool_] | None = None) -> "Moments":
        """From arrays of shape (groups, runs) or (runs,), over the runs ``where`` is True.

        Values must be finite even where they are left out.
        """
        values = np.array([np.atleast_2d(variable) for variable in variables], dtype=np.float64)
        if where is not None and where.all():
            where = None
        if where is None:
            count = np.full(values.shape[1], float(values.shape[2]))
        else:
            count = np.atleast_2d(where).sum(axis=1, dtype=np.float64)
            values *= where
        mean = values.sum(axis=2) / np.maximum(count, 1)
        values -= mean[:, :, None]
        if where is not None:
            values *= where
        products = np.empty((len(values), len(values), len(count)))
        for i, one in enumerate(values):
            # Not BLAS, whose sums depend on its threads.
            products[i, : i + 1] = np.einsum("gr,vgr->vg", one, values[: i + 1])
            products[: i + 1, i] = products[i, : i + 1]
        return cls(count, mean, products)

    @classmethod
    def by_group(cls, values: Floats, groups: NDArray[np.int64], n_groups: int) -> "Moments":
        """From one variable, where each run belongs to one group."""
        count = np.bincount(groups, minlength=n_groups).astype(np.float64)
        mean = np.bincount(groups, values, n_groups) / np.maximum(count, 1)
        squares = np.bincount(groups, (values - mean[groups]) ** 2, n_groups)
        return cls(count, mean[None], squares[None, None].astype(np.float64))

    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        share, gap = other.count / np.maximum(count, 1), other.mean - self.mean
        between = gap[:, None] * gap[None] * (self.count * share)
        return Moments(count, self.mean + gap * share, self.products + other.products + between)

    def with_zeros(self, count: float) -> "Moments":
        """These moments once the runs that were left out, up to ``count``, are added as zeros."""
        return self + Moments(count - self.count, 0 * self.mean, 0 * self.products)

    def estimate(self, variable: int = 0) -> Estimate:
        """The mean of one variable."""
        return self.function(self.mean[variable], {variable: 1.0})

    def function(self, value: Floats, gradient: dict[int, Any]) -> Estimate:
        """A smooth function of the means, with its error by the delta method."""
        spread = sum(
            gradient[i] * gradient[j] * self.products[i, j] for i in gradient for j in gradient
        )
        pairs = self.count * (self.count - 1)
        se = np.sqrt(np.maximum(spread, 0) / np.where(pairs > 0, pairs, np.nan))
        return Estimate(np.where(self.count > 0, value, np.nan), se)
