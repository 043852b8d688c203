"""Whether the arms' means changed while the experiment ran.

The log is cut into periods. A mixture likelihood with a mean for each period is set against the
best single mean. That ratio is below a martingale whatever the sampling and stopping were, so one
over it is a p-value. Comparing early and late means with a z-test is not valid: a bandit goes on
pulling an arm because it started well.
"""

import math

import attrs
import numpy as np

from adaptive_bias.analysis.steps import by_step, count_steps, squares_about
from adaptive_bias.logs.log import Floats, Log

FALSE_ALARM_RATE = 0.001

_LENGTHS = 32
"""A period is 2**j steps for j below this. Each has a stake, as the log's length may be random."""
_MOST_PERIODS = 16
_PRIOR_PULLS = 10.0


@attrs.frozen
class DriftCheck:
    """The verdict. Steady arms fail with a chance of at most 0.001, exactly so if binary."""

    drifts: bool
    p_value: float
    finding: str


def check_drift(log: Log) -> DriftCheck | None:
    """Test that every arm kept one mean. None if the log has no order or no variances."""
    steps = count_steps(log)
    if steps < 2 or (log.squares is None and not log.is_binary):
        return None
    length = 1 << ((steps - 1) // _MOST_PERIODS).bit_length()
    cells = [log.count, log.total]
    cells += [] if log.is_binary else [squares_about(log, log.means[log.arm])]
    tables, cuts = np.array([by_step(log, values, length) for values in cells]), []
    if (tables[0] > 0).sum(axis=0).max() < 2:
        return None
    while tables.shape[1] > 1:
        cuts.append(tables)
        tables = np.add.reduceat(tables, np.arange(0, tables.shape[1], 2), axis=1)
    ratios = np.array([_binary(*cut) if log.is_binary else _normal(*cut) for cut in cuts])
    # Half the stake is on all arms moving, and half on any one of them.
    stakes = np.append(ratios.sum(axis=1), ratios - math.log(log.n_arms))
    p_value = math.exp(-max(np.logaddexp.reduce(stakes) - math.log(2 * _LENGTHS), 0.0))
    if p_value > FALSE_ALARM_RATE:
        finding = f"No drift was found (p = {p_value:.2g}), though a small one could be missed."
        return DriftCheck(False, p_value, finding)
    cut, arm = np.unravel_index(np.where(log.pulls > 0, ratios, -np.inf).argmax(), ratios.shape)
    counts, totals = cuts[cut][:2, :, arm]
    errors = (totals - counts * log.means[arm]) / np.sqrt(np.maximum(counts, 1))
    extremes = np.flatnonzero(counts)[np.argsort(errors[counts > 0])[[0, -1]]]
    before, after = (totals[period] / counts[period] for period in sorted(extremes))
    finding = (
        f"The means drift (p ≤ {max(p_value, 1e-300):.1g}): that of {log.labels[int(arm)]} "
        f"went from {before:.4g} to {after:.4g}. Compare arms within batches, not overall."
    )
    return DriftCheck(True, p_value, finding)


def _binary(counts: Floats, totals: Floats) -> Floats:
    """By arm, the log ratio under Jeffreys' prior for each period."""
    from scipy.special import betaln, xlogy

    mixed = (betaln(totals + 0.5, counts - totals + 0.5) - betaln(0.5, 0.5)).sum(axis=0)
    pulls, wins = counts.sum(axis=0), totals.sum(axis=0)
    rate = wins / np.maximum(pulls, 1)
    return np.asarray(mixed - xlogy(wins, rate) - xlogy(pulls - wins, 1 - rate))


def _normal(counts: Floats, totals: Floats, squares: Floats) -> Floats:
    """By arm, the log ratio under a normal prior. ``squares`` are about the arm's overall mean."""
    some = np.maximum(counts, 1)
    # A period's own spread counts if it is larger, so that an outlier is not taken for drift.
    variances = np.maximum(squares / some, squares.sum(axis=0) / np.maximum(counts.sum(axis=0), 1))
    weights = counts**2 / (counts + _PRIOR_PULLS) / np.where(variances > 0, variances, np.inf)
    means, in_all = totals / some, weights.sum(axis=0)
    centre = (weights * means).sum(axis=0) / np.where(in_all > 0, in_all, 1)
    # Equal rewards differ by rounding, which their variance of almost 0 would magnify.
    gaps = np.where(np.isclose(means, centre, rtol=1e-9, atol=0), 0, means - centre)
    return np.asarray((weights * gaps**2 - np.log1p(counts / _PRIOR_PULLS)).sum(axis=0) / 2)
