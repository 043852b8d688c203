"""How estimators fare on a design: their bias, error, coverage and width, on simulated logs."""

import collections
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from adaptive_bias.analysis import lookup
from adaptive_bias.analysis.recommendation import RECOMMENDED, recommend
from adaptive_bias.analysis.result import reported
from adaptive_bias.analysis.simulated import simulated_studies, with_chances
from adaptive_bias.arms import Arm, as_arms
from adaptive_bias.engine.moments import Moments
from adaptive_bias.engine.replay import Run
from adaptive_bias.engine.seeds import Seedlike, seed_from
from adaptive_bias.errors import InputError
from adaptive_bias.experiment.settings import Settings
from adaptive_bias.logs.estimator import Estimator, Figures, Study, over_control
from adaptive_bias.logs.log import Floats
from adaptive_bias.parameters import check_real, check_whole
from adaptive_bias.report.document import Bullets, Document, Part, Table
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.report.result import Result
from adaptive_bias.rules import Design

MAX_RUNS = 1_000_000
AS_REPORTED = "as the design reports"

_MAX_ARMS_LISTED = 20


@attrs.frozen(eq=False)
class Performance:
    """One method on one target, over the runs in which it applied."""

    method: str
    target: str
    runs: int
    bias: Estimate | None
    rmse: Estimate | None
    coverage: Estimate | None
    width: Estimate | None
    """Over the runs in which the interval was finite."""
    unbounded: int
    """The runs in which it was not."""


@attrs.frozen(repr=False, eq=False, kw_only=True)
class EstimatorComparison(Result):
    """Every method's performance on each target: the chosen arm, or else each arm."""

    kind: ClassVar[str] = "estimator_comparison"

    design: Design
    arms: Sequence[Arm]
    runs: int
    seed: int
    level: float
    rows: Sequence[Performance]
    skipped: Sequence[str]
    """The methods that never applied, and why."""

    def find(self, method: str, target: str | None = None) -> Performance:
        """A method's row for a target, by default the first."""
        for row in self.rows:
            if row.method == method and target in (None, row.target):
                return row
        known = ", ".join(f"{row.method!r} on {row.target!r}" for row in self.rows)
        raise InputError(f"There is no row for {method!r} on {target!r}. There are: {known}.")

    def document(self) -> Document:
        parts: list[Part] = [
            f"{self.runs:,} logs, seed {self.seed}. Figures are ± one standard error."
        ]
        for target in dict.fromkeys(row.target for row in self.rows):
            rows = [
                [
                    row.method,
                    row.bias.text(signed=True) if row.bias else "",
                    *(one.text() if one else "" for one in (row.rmse, row.coverage, row.width)),
                    f"{row.runs:,}" + f" ({row.unbounded:,} unbounded)" * bool(row.unbounded),
                ]
                for row in self.rows
                if row.target == target
            ]
            heads = ["method", "bias", "RMSE", f"{100 * self.level:g}% coverage", "width", "logs"]
            parts.append(Table(target.capitalize(), heads, rows))
        return Document(
            f"Estimators under {self.design}", [*parts, Bullets("Left out", self.skipped)]
        )


def compare_estimators(
    experiment: Design,
    arms: Iterable[Any],
    runs: int = 500,
    *,
    estimators: Iterable[Estimator | str] | None = None,
    control: int | None = None,
    declared: bool = True,
    recommended: bool = True,
    level: float = 0.95,
    sd: float | None = None,
    rng: Seedlike = None,
) -> EstimatorComparison:
    """Simulate logs from a design, analyse each in several ways, and score the methods.

    Parameters
    ----------
    estimators
        Estimators, or their names; by default every one that is installed. The figure that the
        design itself reports is always included.
    control
        An arm's number, to score lifts over it too.
    declared
        False hides the design from the estimators, as when a log comes without one.
    recommended
        Whether to score what `analyze` recommends too, which resimulates for every log.
    level, sd
        As for `analyze`.
    """
    known = as_arms(arms)
    experiment.check(known)
    runs = check_whole("runs", runs, least=2, most=MAX_RUNS)
    if control is not None:
        control = check_whole("control", control, most=len(known) - 1)
    methods = lookup.every() if estimators is None else list(map(lookup.find, estimators))
    level, seed = check_real("level", level, least=0.5, most=0.9999), seed_from(rng)
    sd = None if sd is None else check_real("sd", sd, above=0)
    truth = np.array([arm.mean for arm in known], dtype=float)
    scores: dict[tuple[str, str], list[Any]] = collections.defaultdict(list)
    obstacles: dict[str, str] = {}
    settings = Settings(runs, seed, by_batch=False)
    for run, study in simulated_studies(experiment, known, settings, control, level, sd):
        if not declared:
            study = attrs.evolve(study, design=None)
        elif methods:
            study = with_chances(study)
        for name, means, lifts in _answers(study, run, methods, recommended, obstacles):
            for target, score in _scores(study, truth, means, lifts, bool(experiment.chooser)):
                scores[name, target].append(score)
    used = {name for name, _ in scores}
    return EstimatorComparison(
        design=experiment,
        arms=known,
        runs=runs,
        seed=seed,
        level=level,
        rows=[_performance(*key, np.array(rows).T) for key, rows in scores.items()],
        skipped=[f"{name}: {why}." for name, why in obstacles.items() if name not in used],
    )


def _answers(
    study: Study,
    run: Run,
    methods: Sequence[Estimator],
    recommended: bool,
    obstacles: dict[str, str],
) -> Iterator[tuple[str, Figures, Figures | None]]:
    """Each method's name, means and lifts."""
    lifts = None if study.control is None else over_control(run.reported_means, study.control)[0]
    yield AS_REPORTED, Figures(run.reported_means), Figures(lifts)
    if recommended:
        means, lift = (
            Figures(one.adjusted, None, one.interval.low, one.interval.high) if one else Figures()
            for one in reported(study, recommend(study))[:2]
        )
        yield RECOMMENDED, means, lift
    for method in methods:
        name = str(method).removesuffix("()")
        if obstacle := method.obstacle(study):
            obstacles[name] = obstacle
        else:
            estimates = method.estimate(study)
            yield name, estimates.means, estimates.lifts


def _scores(
    study: Study, truth: Floats, means: Figures, lifts: Figures | None, has_chooser: bool
) -> Iterator[tuple[str, tuple[float, ...]]]:
    """For each target: the error of the value, and those of the interval's two ends."""
    targets = {f"arm {arm}": arm for arm in range(min(len(truth), _MAX_ARMS_LISTED))}
    if has_chooser:
        targets = {} if study.chosen is None else {"the chosen arm": study.chosen}
    for name, arm in targets.items():
        quantities = {f"mean of {name}": (means, truth[arm])}
        if lifts and study.control not in (None, arm):
            quantities[f"lift of {name}"] = (lifts, truth[arm] - truth[study.control])
        for target, (figures, true) in quantities.items():
            parts = (figures.value, figures.low, figures.high)
            errors = tuple(np.nan if part is None else part[arm] - true for part in parts)
            if study.log.pulls[arm] and not np.isnan(errors).all():
                yield target, errors


def _mean(values: Any) -> Estimate | None:
    return Moments.of([values]).estimate()[0] if len(values) else None


def _performance(method: str, target: str, errors: Floats) -> Performance:
    error, (below, above) = errors[0][np.isfinite(errors[0])], errors[1:, ~np.isnan(errors[1])]
    mse, rmse, widths = _mean(error**2), None, above - below
    if mse:
        root = float(np.sqrt(mse.value))
        rmse = Estimate(root, mse.se / (2 * root) if root else 0.0)
    coverage, finite = _mean((below <= 0) & (above >= 0)), np.isfinite(widths)
    unbounded, width = int(np.sum(~finite)), _mean(widths[finite])
    return Performance(
        method, target, errors.shape[1], _mean(error), rmse, coverage, width, unbounded
    )
