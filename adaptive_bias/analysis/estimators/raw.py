"""The plain mean with its usual interval, and the normal approximation that others start from."""

import statistics
from typing import ClassVar

import attrs
import numpy as np

from adaptive_bias.logs.estimator import Estimates, Estimator, Figures, Study, Validity
from adaptive_bias.logs.log import Floats, Log
from adaptive_bias.parameters import LEAST_BASE

_BORROWED_PULLS = 4
"""The weight of the pooled variance in each arm's own, so that no short run of ties gives 0."""
_ROUNDING = 1e-11


def counts_of(log: Log) -> Floats:
    """By arm, the pulls. NaN for none, which spreads to that arm's figures without a warning."""
    return np.where(log.pulls > 0, log.pulls, np.nan)


def squares_of(log: Log) -> Floats | None:
    """By arm, the sum of squared deviations from the mean, if the log tells."""
    if log.is_binary:
        return np.asarray(log.totals * (1 - log.means))
    if log.variances is None:
        return None
    # Equal rewards leave a trace of rounding, which must not pass for a tiny variance.
    is_constant = log.variances <= (_ROUNDING * log.means) ** 2
    return np.where(is_constant, 0.0, log.variances) * (counts_of(log) - 1)


def limits_of(log: Log) -> tuple[float, float]:
    """What no mean can be outside."""
    return (0.0, 1.0) if log.is_binary else log.bounds or (-np.inf, np.inf)


def control_of(study: Study) -> int | None:
    """The control, if there is one with pulls to compare with."""
    return None if study.control is None or not study.log.pulls[study.control] else study.control


def without(arm: int, values: Floats) -> Floats:
    """Blank one arm's entry: the control has no lift over itself."""
    return np.where(np.arange(len(values)) == arm, np.nan, values)


def noise_of(study: Study) -> Floats | None:
    """By arm, a positive variance for the mean, or None if the study gives no way to one."""
    log, counts = study.log, counts_of(study.log)
    if study.sd is not None and not log.is_binary:
        return study.sd**2 / counts
    squares = squares_of(log)
    if squares is None or not np.nansum(squares) > 0:
        return None
    pooled = np.nansum(squares) / max(np.nansum(counts - 1), 1)
    return np.asarray(
        (squares + _BORROWED_PULLS * pooled) / (counts - 1 + _BORROWED_PULLS) / counts
    )


NO_NOISE = "the log shows no spread of rewards within an arm, and no sd is given"


def wald(value: Floats, se: Floats, level: float) -> Figures:
    """Estimates with a normal interval around each."""
    reach = -statistics.NormalDist().inv_cdf((1 - level) / 2) * se
    return Figures(value, se, value - reach, value + reach)


def _plain_errors(study: Study) -> Floats | None:
    log, counts = study.log, counts_of(study.log)
    squares = squares_of(log)
    known = (np.inf if study.sd is None else study.sd) / np.sqrt(counts)
    if squares is None:
        return None if study.sd is None else known
    freedom = counts if log.is_binary else np.maximum(counts - 1, 1)
    return np.where(counts > 1, np.sqrt(squares / freedom / counts), known)


@attrs.frozen
class Raw(Estimator):
    """The sample mean and its Wald interval, which take no account of adaptivity."""

    validity: ClassVar[Validity] = Validity.ASYMPTOTIC

    def estimate(self, study: Study) -> Estimates:
        means, se, control = study.log.means, _plain_errors(study), control_of(study)
        lifts = relative = None

        def against(value: Floats, base: int, weight: Floats | float, unit: float) -> Figures:
            """By the delta method, where ``weight`` is that of the control's error."""
            if se is None:
                return Figures(without(base, value))
            theirs = se[base] * weight if np.isfinite(se[base]) else np.inf
            errors = np.where(np.isnan(value), np.nan, np.hypot(se, theirs) / unit)
            return wald(without(base, value), without(base, errors), study.level)

        if control is not None:
            lifts = against(means - means[control], control, 1.0, 1.0)
            if abs(means[control]) > LEAST_BASE:
                base, size = means[control], abs(means[control])
                relative = against((means - base) / size, control, means / base, size)
        return Estimates(
            Figures(means) if se is None else wald(means, se, study.level),
            lifts,
            relative,
            assumptions=("The sample sizes and the arm to report did not depend on the rewards.",),
        )
