"""Figures whose interval is the estimate plus or minus so many standard errors."""

import statistics

import numpy as np
from numpy.typing import NDArray

from adaptive_bias.logs.estimator import Figures, Study
from adaptive_bias.logs.log import Floats


def wald(
    study: Study, value: Floats, variance: Floats, known: NDArray[np.bool_], *, lifts: bool = False
) -> Figures:
    """The figures of the ``known`` arms. A lift of the control over itself is exactly 0."""
    log, value = study.log, np.where(known, value, np.nan)
    if log.variances is None:
        return Figures(value)
    se = np.where(known, np.sqrt(np.maximum(variance, 0)), np.nan)
    # Rewards that are all the same say nothing of their spread.
    has_spread = log.variances > (1e-12 * np.nan_to_num(log.means)) ** 2
    if lifts:
        has_spread = (has_spread | has_spread[study.control]) & (log.pulls > 1)
        has_spread &= log.pulls[study.control] > 1
    half = np.where(has_spread, statistics.NormalDist().inv_cdf(0.5 + study.level / 2) * se, np.inf)
    if lifts and known[study.control]:
        se[study.control] = half[study.control] = 0.0
    return Figures(value, se, value - half, value + half)
