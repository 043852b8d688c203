"""From a log, and whatever else is known, to an `Analysis`."""

import reprlib
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from adaptive_bias.analysis import estimators, lookup
from adaptive_bias.analysis.design_check import check_design
from adaptive_bias.analysis.drift import check_drift
from adaptive_bias.analysis.recommendation import Recommendation, predicted, recommend
from adaptive_bias.analysis.result import Analysis, Method, reported
from adaptive_bias.engine.seeds import Seedlike, seed_from
from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.logs.estimator import Estimator, Study
from adaptive_bias.logs.log import Log
from adaptive_bias.parameters import check_flag, check_real
from adaptive_bias.randomness.stream import random_at
from adaptive_bias.rules import BestMean, Design
from adaptive_bias.rules.mirrors import mirrored
from adaptive_bias.rules.views import TotalsHistory
from adaptive_bias.theory.prediction import Prediction, Sign

_WEIGHTED = (
    estimators.IPW,
    estimators.AIPW,
    estimators.AdaptivelyWeighted,
    estimators.BatchStratified,
)
_CONTROL_NAMES = {"control", "ctrl", "baseline", "placebo", "holdout", "original"}


def analyze(
    log: Log,
    experiment: Design | None = None,
    *,
    control: str | None = None,
    chosen: str | None = None,
    order: Sequence[str] | None = None,
    lower_is_better: bool = False,
    level: float = 0.95,
    sd: float | None = None,
    estimator: Estimator | str | None = None,
    rng: Seedlike = 0,
) -> Analysis:
    """What to report in place of a log's raw means.

    Parameters
    ----------
    log
        From `read_log`.
    experiment
        The design that the log came from, if it is known. It is tested against the log first, and
        is not used if the log contradicts it.
    control
        The label of the arm that lifts are measured from. One named like "control" is the default.
    chosen
        The label of the winner. By default the design's choice, or with no design the best mean.
    order
        The labels in the order of the design's arm numbers, if that is not the log's order.
    lower_is_better
        Whether the best mean is the lowest. A design can say so too.
    level
        The intervals' confidence level.
    sd
        A known bound on the rewards' standard deviation, as a sub-Gaussian scale.
    estimator
        An `Estimator`, or the name of one, to use in place of the recommended one.
    rng
        The seed of any resimulation. It is fixed by default, so that a report can be repeated.

    Examples
    --------
    >>> import adaptive_bias as ab
    >>> log = ab.Log.of_pulls([0, 1] * 50, [0, 1, 1, 1, 0] * 20, n_arms=2, is_binary=True)
    >>> ab.analyze(log).raw
    array([0.6, 0.6])
    """
    if not isinstance(log, Log):
        raise InputError(f"log is {reprlib.repr(log)}. Give what read_log returns.")
    if experiment is not None and not isinstance(experiment, Design):
        raise InputError(f"experiment is {reprlib.repr(experiment)}. Give an Experiment, or None.")
    log = log if order is None else _reordered(log, order)
    lower = check_flag("lower_is_better", lower_is_better)
    if experiment:
        experiment = attrs.evolve(experiment, lower_is_better=lower or experiment.lower_is_better)
        experiment.check(log.n_arms)
        _check_rewards(log, experiment)
    study = Study(
        log=log,
        control=_guessed_control(log) if control is None else _arm(log, "control", control),
        lower_is_better=experiment.lower_is_better if experiment else lower,
        level=check_real("level", level, least=0.5, most=0.9999),
        sd=None if sd is None else check_real("sd", sd, above=0),
        seed=seed_from(rng),
    )
    named = None if chosen is None else _arm(log, "chosen", chosen)
    check = check_design(log, experiment, named) if experiment else None
    if check and not check.contradicted:
        study = attrs.evolve(study, design=experiment, chances=check.chances)
    study = attrs.evolve(study, chosen=_winner(study) if named is None else named)
    if named is not None and study.design and not study.design.chooser:
        raise InputError(
            f"chosen is {chosen!r}, but the design has no chooser to say how it was picked. "
            "Add one, such as BestMean(), or FixedArm(k) for an arm that was named in advance."
        )
    drift = check_drift(log)
    given = lookup.find(estimator) if estimator is not None else None
    picked = recommend(study, drifts=bool(drift and drift.drifts), estimator=given)
    means, lifts, relative_lifts = reported(study, picked)
    prediction, intervals = predicted(study), picked.intervals
    return Analysis(
        labels=log.labels,
        pulls=log.pulls,
        raw=means.raw,
        adjusted=means.adjusted,
        interval=means.interval,
        level=study.level,
        chosen=study.chosen,
        control=study.control,
        lift=lifts,
        relative_lift=relative_lifts,
        explanation=_explanation(study, prediction, picked.estimator, experiment is not None),
        method=Method.of(picked.estimator, _point_assumptions(picked)),
        interval_method=Method.of(picked.interval_estimator, intervals.assumptions)
        if picked.interval_estimator and intervals
        else None,
        design=experiment,
        design_check=check and attrs.evolve(check, chances=None),
        prediction=prediction,
        drift=drift,
        lower_is_better=study.lower_is_better,
        missing=log.missing,
        columns=log.columns,
        notes=(*log.notes, *_notes(study, control is None, intervals is None)),
        seed=study.seed,
    )


def _point_assumptions(picked: Recommendation) -> list[str]:
    """Without what the method says of its own intervals, if those are not the ones shown."""
    is_shown = picked.estimator == picked.interval_estimator
    said = picked.estimates.assumptions
    return [line for line in said if is_shown or not line.startswith("The interval")]


def _arm(log: Log, role: str, label: object) -> int:
    text = str(label)
    matches = [k for k, name in enumerate(log.labels) if name == text] or [
        k for k, name in enumerate(log.labels) if name.casefold() == text.casefold()
    ]
    if len(matches) != 1:
        fix = suggestion(text, log.labels) if log.n_arms < 30 else "Check its spelling."
        raise InputError(f"{role} is {label!r}, which is not the label of one arm. {fix}")
    if role != "order" and not log.pulls[matches[0]]:
        raise InputError(f"{role} is {label!r}, which has no rewards in the log. Name another arm.")
    return matches[0]


def _guessed_control(log: Log) -> int | None:
    arms = [k for k, name in enumerate(log.labels) if name.strip().casefold() in _CONTROL_NAMES]
    return arms[0] if len(arms) == 1 and log.pulls[arms[0]] else None


def _reordered(log: Log, order: Sequence[str]) -> Log:
    old = [_arm(log, "order", label) for label in order]
    if sorted(old) != list(range(log.n_arms)):
        raise InputError(f"order is {reprlib.repr(order)}. List each of the log's arms once.")
    return attrs.evolve(
        log,
        labels=tuple(log.labels[arm] for arm in old),
        arm=np.argsort(old)[log.arm],
        missing=None if log.missing is None else log.missing[old],
    )


def _check_rewards(log: Log, design: Design) -> None:
    means = log.total / log.count
    whole = log.is_binary or bool(np.all(log.total % 1 == 0))
    for rule in design.rules:
        if not rule.domain.covers(means.min(), means.max(), whole):
            raise InputError(
                f"{type(rule).__name__} is defined only for rewards that are {rule.domain.value}, "
                "but the log has others. Check the reward column, or leave the design out."
            )


def _winner(study: Study) -> int | None:
    log, best = study.log, mirrored(BestMean()) if study.lower_is_better else BestMean()
    chooser = study.design.acting.chooser if study.design else best
    if chooser is None:
        return None
    if study.design and study.design.stopping.drops_arms:
        raise InputError(
            f"{study.design.stopping} drops arms, so the best mean may not be the winner's. "
            "Name it with chosen."
        )
    variances = np.zeros(log.n_arms) if log.variances is None else log.variances
    scratch, pulls = np.zeros(chooser.scratch_size(log.n_arms)), log.pulls.astype(float)
    history: Any = TotalsHistory(int(pulls.sum()), pulls, log.totals, variances, scratch)
    try:
        choices = {chooser.choose(history, random_at(key, key, [0])) for key in range(64)}
    except AttributeError:
        choices = set()
    if not choices or len({log.means[arm] for arm in choices}) > 1 or not pulls[min(choices)]:
        raise InputError(f"The log does not show which arm {chooser} picked. Name it with chosen.")
    return int(min(choices))


def _explanation(
    study: Study, prediction: Prediction | None, method: Estimator, was_declared: bool
) -> str:
    is_weighted = isinstance(method, _WEIGHTED)
    if prediction and not is_weighted:
        signs = [prediction.chosen] if prediction.chosen else prediction.arms
        verdict = prediction.conditional[study.chosen or 0] if prediction.conditional else signs[0]
        if {one.sign for one in signs} == {Sign.ZERO}:
            if {one.sign for one in prediction.arms} != {Sign.ZERO}:
                return (
                    "Under this design the winner's raw mean is unbiased, but another arm's is not."
                )
            return "Under this design the raw means are unbiased."
        if len({one.sign for one in signs}) > 1:
            return (
                "Under this design the raw means are biased in different ways: see its prediction."
            )
        subject = "the winner's raw mean" if prediction.chosen else "each raw mean"
        return f"Under this design the bias of {subject} is {verdict.label}. {verdict.reason}"
    cause = "The log contradicts the declared design" if was_declared else "No design is declared"
    if is_weighted:
        return (
            "Traffic shifted between the arms over time, and a raw mean weights each period by its "
            "traffic. The adjustment is for that alone, not for picking the winner."
        )
    if isinstance(method, estimators.Raw):
        return f"{cause}, and nothing else here allows a correction. The intervals hold regardless."
    if isinstance(method, estimators.HybridWinner | estimators.Shrinkage):
        return (
            "The arm that looks best was partly lucky, so its raw mean overstates its lead. "
            f"{cause}, so the adjustment is for that alone, not for adaptive sampling or stopping."
        )
    return f"{cause}. The adjusted figures are those of {type(method).__name__}."


def _notes(study: Study, control_was_guessed: bool, has_no_interval: bool) -> Iterator[str]:
    log = study.log
    if control_was_guessed and study.control is not None:
        yield f"Took {log.labels[study.control]!r} as the control, from its name."
    elif study.control is None and log.n_arms > 1:
        yield "Name a control to get lifts."
    if study.design:
        numbers = ", ".join(f"{k} is {label!r}" for k, label in enumerate(log.labels[:6]))
        yield f"In the design, arm {numbers}{', and so on' * (log.n_arms > 6)}."
        if obstacle := estimators.Resimulation().obstacle(study):
            yield f"The design could not be resimulated to correct its bias: {obstacle}."
        if study.design.rewinder:
            yield "The design rewinds, but these figures use every pull, which is less biased."
        if study.chosen is None:
            yield "The design has no chooser. To report a winner, add one such as BestMean()."
    if has_no_interval:
        yield "The log does not show the rewards' spread. For intervals, give sd or bounds."
