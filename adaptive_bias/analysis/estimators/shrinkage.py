"""Shrinkage towards the other arms, by a normal prior that is learnt from them all.

The prior is fitted by likelihood, which adaptive sampling leaves as it is. The plain average and
spread of the arms' means would not do: a bandit abandons arms at their low points.
"""

from typing import ClassVar

import attrs
import numpy as np

from adaptive_bias.analysis.estimators.raw import (
    NO_NOISE,
    control_of,
    limits_of,
    noise_of,
    wald,
    without,
)
from adaptive_bias.logs.estimator import Estimates, Estimator, Figures, Study, Validity
from adaptive_bias.logs.log import Floats

_FEWEST_ARMS = 5
"""With fewer, the spread of the true means has no posterior variance."""
_NODES, _REFINEMENTS, _NEGLIGIBLE = 64, 3, 1e-9


@attrs.frozen(eq=False)
class Priors:
    """Normal priors, one for each row, weighted by how well they explain the arms."""

    weights: Floats
    spreads: Floats
    """Each prior's variance."""
    centres: Floats
    doubts: Floats
    """The variance of each centre."""


def fit_priors(means: Floats, noise: Floats) -> Priors:
    """Flat priors on the centre and the sd. Averaging keeps the sd from collapsing to 0."""
    finest = np.sqrt(noise.min())
    low, high = np.log(finest * 1e-5), np.log((np.ptp(means) + np.sqrt(noise.max())) * 1e3)
    # Thousands of arms fix the sd to a percent or so: each pass closes in on it.
    for _ in range(_REFINEMENTS):
        log_sds, step = np.linspace(low, high, _NODES, retstep=True)
        spreads = np.exp(2 * log_sds)[:, None]
        precisions = 1 / (spreads + noise)
        doubts = 1 / precisions.sum(axis=1, keepdims=True)
        centres = (precisions @ means)[:, None] * doubts
        fits = (np.log(precisions) - precisions * (means - centres) ** 2).sum(axis=1)
        scores = (fits + np.log(doubts[:, 0])) / 2 + log_sds
        weights = np.exp(scores - scores.max())
        kept = log_sds[weights > _NEGLIGIBLE]
        low, high = kept[0] - step, kept[-1] + step
    return Priors(weights / weights.sum(), spreads, centres, doubts)


@attrs.frozen
class Shrinkage(Estimator):
    """Posterior means and intervals when the arms' true means are draws from one normal law."""

    validity: ClassVar[Validity] = Validity.MODEL_BASED

    def obstacle(self, study: Study) -> str | None:
        if np.count_nonzero(study.log.pulls) < _FEWEST_ARMS:
            return f"fewer than {_FEWEST_ARMS} arms have pulls"
        return NO_NOISE if noise_of(study) is None else None

    def estimate(self, study: Study) -> Estimates:
        log, noise, control = study.log, noise_of(study), control_of(study)
        assert noise is not None
        priors = fit_priors(log.means[log.pulls > 0], noise[log.pulls > 0])
        pull = noise / (noise + priors.spreads)
        shrunk, own = log.means + pull * (priors.centres - log.means), pull * priors.spreads

        def averaged(values: Floats, variances: Floats, least: float, most: float) -> Figures:
            value = priors.weights @ values
            se = np.sqrt(priors.weights @ (variances + (values - value) ** 2))
            figures = wald(value, se, study.level)
            low, high = np.clip(np.array([figures.low, figures.high]), least, most)
            return attrs.evolve(figures, low=low, high=high)

        (least, most), lifts = limits_of(log), None
        if control is not None:
            # The arms share the centre, so its error cancels as far as they lean on it alike.
            shared = (pull - pull[:, [control]]) ** 2 * priors.doubts
            gaps = (shrunk - shrunk[:, [control]]) * without(control, np.ones(log.n_arms))
            lifts = averaged(gaps, own + own[:, [control]] + shared, least - most, most - least)
        return Estimates(
            averaged(shrunk, own + pull**2 * priors.doubts, least, most),
            lifts,
            assumptions=(
                "The arms' true means are like draws from one normal distribution.",
                "The intervals cover on average over such arms, not for each one.",
            ),
        )
