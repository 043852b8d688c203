"""A lift that compares arms only within batches."""

import attrs
import numpy as np

from adaptive_bias.analysis.estimators.wald import wald
from adaptive_bias.analysis.steps import MAX_TABLE, by_step, count_steps, is_by_round
from adaptive_bias.logs.estimator import Estimates, Estimator, Figures, Study, Validity
from adaptive_bias.logs.log import Floats


def _weights(counts: Floats, control: int | None) -> Floats:
    """The precision of each batch's difference from the control, at unit variance."""
    base = counts[:, control][:, None]
    return np.asarray(counts * base / np.maximum(counts + base, 1))


@attrs.frozen
class BatchStratified(Estimator):
    """The precision-weighted average of each batch's lift. A drift that all arms share cancels."""

    validity = Validity.ASYMPTOTIC

    def obstacle(self, study: Study) -> str | None:
        log = study.log
        if study.control is None:
            return "it needs a control"
        if count_steps(log) < 2 or is_by_round(log):
            return "it needs a log of two or more batches"
        if count_steps(log) * log.n_arms > MAX_TABLE:
            return f"the log has over {MAX_TABLE:,} batches times arms"
        if _weights(by_step(log, log.count), study.control).any(axis=0).sum() < 2:
            return "no arm shares a batch with the control"
        return None

    def estimate(self, study: Study) -> Estimates:
        log, control = study.log, study.control
        counts = by_step(log, log.count)
        some, weights = np.maximum(counts, 1), _weights(counts, control)
        known = weights.any(axis=0)
        weights /= np.where(known, weights.sum(axis=0), 1)
        means = by_step(log, log.total) / some
        noise = (0.0 if log.variances is None else log.variances) / some
        value = (weights * (means - means[:, control][:, None])).sum(axis=0)
        variance = (weights**2 * (noise + noise[:, control][:, None])).sum(axis=0)
        return Estimates(
            Figures(),
            wald(study, value, variance, np.asarray(known), lifts=True),
            assumptions=(
                "The allocation is fixed within each batch, and the lift is the same in all.",
                "The number of batches did not depend on the rewards.",
                "It does not allow for choosing a winner.",
            ),
        )
