"""The moments that every simulation needs, in one compiled pass. NumPy would take thirty."""

import functools
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.compilable import call_kernel, few_reals, record
from adaptive_bias.engine.cache import compiled
from adaptive_bias.engine.moments import Floats, Moments
from adaptive_bias.engine.records import address_of, pack, record_of

ERROR, SQUARED_ERROR, PULLS, CENTRED_TOTAL = range(4)

# For each arm: the count, then each variable's origin, its sum, and the sums of products.
_ORIGINS, _SUMS, _PRODUCTS, _WIDTH = 1, 5, 9, 25


@attrs.frozen
class _Work:
    """In alphabetical order, as records are packed."""

    means: Any
    out: Any
    pulls: Any
    total: Any


def _accumulate(_: Any, works: Any, n_arms: int, n_runs: int, part: int) -> int:
    work, out = record(works, 0), few_reals()
    for arm in range(n_arms):
        for column in range(_WIDTH):
            out[column] = 0.0
        for cell in range(arm * n_runs, (arm + 1) * n_runs):
            pulls = float(work.pulls[cell])
            if pulls > 0:
                error = work.total[cell] / pulls - work.means[arm]
                values = (error, error * error, pulls, error * pulls)
                # Sums are taken about the first run, so that they do not cancel.
                if out[0] == 0:
                    for i in range(4):
                        out[_ORIGINS + i] = values[i]
                out[0] += 1
                gaps = (
                    values[0] - out[_ORIGINS],
                    values[1] - out[_ORIGINS + 1],
                    values[2] - out[_ORIGINS + 2],
                    values[3] - out[_ORIGINS + 3],
                )
                for i in range(4):
                    out[_SUMS + i] += gaps[i]
                    for j in range(4):
                        out[_PRODUCTS + 4 * i + j] += gaps[i] * gaps[j]
        for column in range(_WIDTH):
            work.out[arm * _WIDTH + column] = out[column]
    return 0


@functools.cache
def accumulator() -> int:
    """The address of the compiled pass, or 0. The first call compiles it."""
    reals, counts = np.zeros(1).data, np.zeros(1, dtype=np.int32).data
    example = record_of(_Work(reals, reals, counts, reals), attrs.fields_dict(_Work))
    return compiled(_accumulate, example.layout).address


def errors_by_arm(pulls: NDArray[np.int32], total: Floats, means: Floats) -> Moments:
    """Each arm's error, squared error, pulls and centred total, over the runs that pulled it."""
    n_arms, n_runs = pulls.shape
    out = np.zeros((n_arms, _WIDTH))
    work = _Work(*(array.ravel().data for array in (means, out, pulls, total)))
    if address := accumulator():
        words = pack(attrs.astuple(work, recurse=False))
        call_kernel(address, 0, address_of(words), n_arms, n_runs, 0)
    else:
        _accumulate(None, [work], n_arms, n_runs, 0)
    count, origins, sums = out[:, 0], out.T[_ORIGINS:_SUMS], out.T[_SUMS:_PRODUCTS]
    shifts = sums / np.maximum(count, 1)
    products = out.T[_PRODUCTS:].reshape(4, 4, n_arms) - sums[:, None] * shifts[None]
    return Moments(count, origins + shifts, products)
