"""Which one figure, and which interval, to report, given what is known about a study.

The order of preference follows the comparisons in docs/analysis.md.
"""

from collections.abc import Iterator

import attrs
import numpy as np

from adaptive_bias import registry
from adaptive_bias.analysis import estimators
from adaptive_bias.errors import InputError
from adaptive_bias.logs.estimator import Estimates, Estimator, Figures, Study
from adaptive_bias.logs.log import Log
from adaptive_bias.rules import BestMean, FixedArm, Monotonicity
from adaptive_bias.rules.joined import declared
from adaptive_bias.theory import signs
from adaptive_bias.theory.prediction import Prediction, Sign

MANY_ARMS = 10
RECOMMENDED = "recommended"
_ENOUGH_FOR_NORMAL = 30


@attrs.frozen(eq=False)
class Recommendation:
    """The methods that were picked, and what each gave."""

    estimator: Estimator
    estimates: Estimates
    interval_estimator: Estimator | None
    intervals: Estimates | None


def predicted(study: Study) -> Prediction | None:
    """The signs of the biases of the log's plain means, which are not rewound."""
    if study.design is None:
        return None
    design = attrs.evolve(study.design, rewinder=None)
    return signs.predict(design, study.log.n_arms, registry.strategies())


def _is_fixed_sample(study: Study) -> bool:
    """Whether sampling and stopping ignore the data, and every mean is close to normal."""
    design, n_arms = study.design, study.log.n_arms
    if design is None or not _is_large(study.log):
        return False
    claims = {*declared(design.acting.sampler, n_arms), *declared(design.stopping, n_arms)}
    return claims == {Monotonicity.NONADAPTIVE}


def _is_large(log: Log) -> bool:
    rarer = np.minimum(log.totals, log.pulls - log.totals) if log.is_binary else log.pulls
    return bool(rarer.min() >= _ENOUGH_FOR_NORMAL)


def _point_methods(study: Study, drifts: bool) -> Iterator[Estimator]:
    if drifts:  # Only these compare arms over the same stretch of time.
        yield from (estimators.AdaptivelyWeighted(), estimators.BatchStratified())
    if prediction := predicted(study):
        reported = [*prediction.arms, *filter(None, [prediction.chosen])]
        if all(one.sign is Sign.ZERO for one in reported):
            yield estimators.Raw()
        yield estimators.Resimulation()
    if study.log.n_arms >= MANY_ARMS:
        yield estimators.Shrinkage()
    if study.log.propensity is not None:
        yield estimators.AdaptivelyWeighted()
    yield from (estimators.HybridWinner(), estimators.Raw())


def _interval_methods(study: Study) -> Iterator[Estimator]:
    if _is_fixed_sample(study):
        assert study.design is not None
        chooser = study.design.chooser
        if chooser is None or type(chooser) is FixedArm:
            yield estimators.Raw()
        elif type(chooser) is BestMean:
            yield estimators.HybridWinner()
    if study.design and (study.chosen is None or study.log.n_arms == 1):
        yield estimators.MedianUnbiased()
    yield estimators.BinarySequence()
    yield estimators.SubGaussianSequence()
    yield estimators.BoundedSequence()
    yield estimators.UnknownVarianceSequence()


def _first_that_applies(methods: Iterator[Estimator], study: Study) -> Estimator | None:
    return next((method for method in methods if method.obstacle(study) is None), None)


def recommend(
    study: Study, *, drifts: bool = False, estimator: Estimator | None = None
) -> Recommendation:
    """The best methods that apply, or a given estimator with its own interval if it has one."""
    if estimator and (obstacle := estimator.obstacle(study)):
        raise InputError(
            f"{type(estimator).__name__} does not apply here: {obstacle}. "
            "Leave the estimator out, to get the recommended one."
        )
    point = estimator or _first_that_applies(_point_methods(study, drifts), study)
    point = point or estimators.Raw()
    estimates = point.estimate(study)
    if estimator and estimates.means.low is not None:
        return Recommendation(point, estimates, point, estimates)
    return Recommendation(point, estimates, *recommended_intervals(study))


def recommended_intervals(study: Study) -> tuple[Estimator | None, Estimates | None]:
    """The sharpest valid method, if there is one, and its intervals."""
    method = _first_that_applies(_interval_methods(study), study)
    intervals = method.estimate(study) if method else None
    if intervals and not intervals.simultaneous:
        intervals = _completed(intervals, study)
    return method, intervals


def _completed(intervals: Estimates, study: Study) -> Estimates:
    """Fill what a sharper method leaves out, such as the losing arms, from a sequence."""
    sequence = _first_that_applies(_interval_methods(attrs.evolve(study, design=None)), study)
    if sequence is None:
        return intervals
    spare = sequence.estimate(study)

    def filled(own: Figures | None, other: Figures | None) -> Figures | None:
        if own is None or own.low is None or own.high is None:
            return other
        if other is None or other.low is None or other.high is None:
            return own
        gaps = np.isnan(own.low)
        low, high = np.where(gaps, other.low, own.low), np.where(gaps, other.high, own.high)
        return attrs.evolve(own, low=low, high=high)

    note = f"Where it gives no interval, {type(sequence).__name__} does."
    return Estimates(
        filled(intervals.means, spare.means) or intervals.means,
        filled(intervals.lifts, spare.lifts),
        filled(intervals.relative_lifts, spare.relative_lifts),
        (*intervals.assumptions, note),
    )
