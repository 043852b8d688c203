"""Errors and pulls along growing horizons: whether the sample means look like converging."""

import itertools
import reprlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Arm, as_arms
from adaptive_bias.engine.moments import Moments
from adaptive_bias.engine.seeds import Seedlike, seed_from
from adaptive_bias.errors import InputError, LimitError
from adaptive_bias.experiment import Experiment
from adaptive_bias.experiment.per_run import PerRun
from adaptive_bias.experiment.settings import MAX_RUNS
from adaptive_bias.experiment.simulation import notes_on
from adaptive_bias.parameters import check_list, check_real, check_whole
from adaptive_bias.report.document import Bullets, Document, Table
from adaptive_bias.report.estimate import Estimate, share
from adaptive_bias.report.result import Result, listed
from adaptive_bias.rules import AfterPulls, Design, FixedHorizon, StoppingRule
from adaptive_bias.rules.joined import FirstOf

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_CELLS = 20_000_000
"""The most runs times arms. Each run is held, to be compared with itself at the next horizon."""

_PLOTTED_ARMS = 9  # With the chosen arm, one for each colour.


@attrs.frozen(eq=False)
class Trend:
    """One sample mean's figures at its reported time, each with a value for every horizon."""

    bias: Estimate
    """Over the runs that pulled the arm, like ``mae`` and ``mse``."""
    mae: Estimate
    """The mean absolute error."""
    mse: Estimate
    far: Estimate
    """The share of runs whose error is above the tolerance, or that have no mean at all."""
    pulls: Estimate
    few: Estimate
    """The share of runs in which the arm has fewer than ``few_pulls`` pulls."""
    stalled: Estimate
    """The share in which it has no more pulls than at the horizon before: at the first, none."""


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Consistency(Result):
    """How each sample mean behaves as the horizon grows. Evidence, and never a proof."""

    kind: ClassVar[str] = "consistency"

    design: Design
    """As it was run at the last horizon."""
    distributions: Sequence[Arm]
    horizons: Sequence[int]
    runs: int
    seed: int
    tolerance: float
    few_pulls: int
    arms: Sequence[Trend]
    chosen: Trend | None
    """Of whichever arm each run chose at each horizon. None without a chooser."""
    stopped_early: Estimate
    """By horizon, the share of runs that another stopping rule ended before it."""
    notes: Sequence[str]

    def __attrs_post_init__(self) -> None:
        lengths = [len(trend.bias.value) for trend in self.arms]
        if lengths != [len(self.horizons)] * len(self.distributions):
            raise ValueError("arms does not hold a figure for each arm and horizon")

    def _trends(self, arms: Sequence[int] | None) -> dict[str, Trend]:
        """By label: these arms, or else the first few and the chosen arm."""
        wanted = range(min(len(self.distributions), _PLOTTED_ARMS)) if arms is None else arms
        shown = [
            check_whole("arm", k, most=len(self.distributions) - 1)
            for k in check_list("arms", wanted)
        ]
        trends = {f"Arm {k}: {self.distributions[k]}": self.arms[k] for k in shown}
        return trends | ({"The chosen arm": self.chosen} if self.chosen and arms is None else {})

    def _headings(self) -> dict[str, str]:
        return {
            "bias": "bias",
            "mae": "mean absolute error",
            "far": f"share off by over {self.tolerance:g}",
            "pulls": "pulls",
            "few": f"share under {self.few_pulls} pulls",
            "stalled": "share stalled",
        }

    def _table(self, title: str, names: Sequence[str]) -> Table:
        trends = {str(k): trend for k, trend in enumerate(self.arms)}
        trends |= {"chosen": self.chosen} if self.chosen else {}
        rows = [
            (
                arm,
                f"{n:,}",
                *(getattr(trend, name)[i].text(signed=name == "bias") for name in names),
            )
            for arm, trend in trends.items()
            for i, n in enumerate(self.horizons)
        ]
        return Table(title, ["arm", "horizon", *map(self._headings().__getitem__, names)], rows)

    def document(self) -> Document:
        return Document(
            f"Growing horizons, up to {self.design}",
            [
                f"{self.runs:,} runs, seed {self.seed}, with the same rewards at every horizon. "
                "Figures are at the reported time, ± one standard error. An arm has stalled in a "
                "run if it has no more pulls than at the horizon before.",
                self._table("Errors", ["bias", "mae", "far"]),
                self._table("Pulls", ["pulls", "few", "stalled"]),
                "A sample mean converges if its pulls grow without bound. A share of runs with "
                "few pulls that levels off above 0 suggests that they do not. No simulation "
                "proves either.",
                Bullets("Notes", self.notes),
            ],
        )

    def plot(
        self, arms: Sequence[int] | None = None, *, beside: "Consistency | None" = None
    ) -> "Figure":
        """Each figure against the horizon, with a line for each arm.

        Parameters
        ----------
        arms
            The arms to show. By default, the first 9 and the chosen arm.
        beside
            Another result, with the same ``tolerance`` and ``few_pulls``, to draw dashed.
        """
        from adaptive_bias.report.plots import error_bar_legend, panels_figure, plain_label

        headings, title = self._headings(), str(self.design)
        lines = [(self.horizons, self._trends(arms), "o-")]
        if beside is not None:
            if not isinstance(beside, Consistency) or beside._headings() != headings:
                raise InputError(
                    f"beside is not a result of consistency with tolerance={self.tolerance:g} and "
                    f"few_pulls={self.few_pulls}, so it cannot share these axes. Give one that is."
                )
            lines.append((beside.horizons, beside._trends(arms), "s--"))
            title = f"Solid: {title}. Dashed: {beside.design}."
        figure, panels = panels_figure(title, len(headings))
        labels = list(dict.fromkeys(label for _, trends, _ in lines for label in trends))
        legend: dict[str, Any] = {}
        for axes, (name, heading) in zip(panels, headings.items(), strict=True):
            for horizons, trends, style in lines:
                for label, trend in trends.items():
                    found, colour = getattr(trend, name), f"C{labels.index(label)}"
                    bars = axes.errorbar(
                        horizons, found.value, 2 * found.se, fmt=style, ms=3, lw=1.2, color=colour
                    )
                    legend.setdefault(plain_label(label, 40), bars)
            axes.set_title(heading, fontsize=9.5)
            axes.set(xscale="log", xlabel="horizon")
            if heading.startswith("share"):
                axes.set_ylim(-0.03, 1.03)
            elif name != "bias" and axes.dataLim.ymin > 0:
                axes.set_yscale("log")
        error_bar_legend(figure, legend, 4)
        return figure


def consistency(
    experiment: Experiment,
    arms: Iterable[Any],
    horizons: Iterable[int],
    runs: int = 10_000,
    *,
    rng: Seedlike = None,
    tolerance: float = 0.1,
    few_pulls: int = 10,
    workers: int | None = None,
    compiled: bool = True,
    progress: bool | None = None,
) -> Consistency:
    """Measure each arm's error and pulls at growing horizons, on the same rewards.

    Each horizon takes the place of the experiment's own `FixedHorizon`, or is added if it has
    none. Its other stopping rules stay, and may end a run sooner. The arm is chosen and rewound
    afresh at each horizon.

    Parameters
    ----------
    experiment, arms, runs, rng, workers, compiled, progress
        As for `Experiment.simulate`.
    horizons
        Two or more numbers of pulls in all, in increasing order.
    tolerance
        An error larger than this, in the units of the rewards, counts as ``far``.
    few_pulls
        An arm with fewer pulls than this counts as having ``few``.

    Examples
    --------
    >>> import adaptive_bias as ab
    >>> in_turn = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(50))
    >>> result = ab.consistency(in_turn, [ab.Gaussian(0)] * 2, [10, 100], 1000, rng=0)
    >>> result.arms[0].pulls
    [5 ± 0, 50 ± 0]
    """
    if not isinstance(experiment, Experiment):
        raise InputError(f"experiment is {reprlib.repr(experiment)}. Give an Experiment.")
    known, times, seed = as_arms(arms), _check_horizons(horizons), seed_from(rng)
    tolerance = check_real("tolerance", tolerance, above=0)
    few_pulls = check_whole("few_pulls", few_pulls, least=1)
    runs = check_whole("runs", runs, least=1, most=MAX_RUNS)
    if runs * len(known) > MAX_CELLS:
        raise LimitError(
            f"consistency would hold {runs:,} runs of {len(known):,} arms; the limit is "
            f"{MAX_CELLS:,} values. Use at most {MAX_CELLS // len(known):,} runs."
        )
    means = np.array([arm.mean for arm in known], float)
    before = np.zeros((runs, len(known)), np.int32)
    by_horizon, early = [], []
    for horizon in times:
        design = _with_horizon(experiment, horizon)
        result = design.simulate(
            known,
            runs,
            rng=seed,
            workers=workers,
            keep_runs=True,
            compiled=compiled,
            progress=progress,
        )
        assert result.per_run is not None
        by_horizon.append(_figures(result.per_run, before, means, tolerance, few_pulls))
        early.append(np.count_nonzero(result.per_run.stopping_time < horizon))
        before = result.per_run.reported_pulls
    # The arms, and then the chosen arm if there is one.
    trends = [_trend(figures) for figures in zip(*by_horizon, strict=True)]
    stopped_early = share(early, runs)
    return Consistency(
        design=design,
        distributions=known,
        horizons=times,
        runs=runs,
        seed=seed,
        tolerance=tolerance,
        few_pulls=few_pulls,
        arms=trends[: len(known)],
        chosen=trends[-1] if experiment.chooser else None,
        stopped_early=stopped_early,
        notes=(*_notes(experiment, stopped_early), *notes_on(result.fallbacks, known)),
    )


def _check_horizons(horizons: object) -> tuple[int, ...]:
    items = check_list("horizons", horizons)
    times = tuple(check_whole(f"horizons[{i}]", item, least=1) for i, item in enumerate(items))
    if len(times) < 2 or any(a >= b for a, b in itertools.pairwise(times)):
        raise InputError(
            f"horizons is {reprlib.repr(list(times))}, which does not grow. "
            "Give two or more in increasing order, such as [100, 1000, 10_000]."
        )
    return times


def _is_fixed_horizon(rule: StoppingRule) -> bool:
    if isinstance(rule, AfterPulls):
        return _is_fixed_horizon(rule.rule)
    return type(rule) is FixedHorizon  # A subclass may stop for reasons of its own.


def _with_horizon(experiment: Experiment, horizon: int) -> Experiment:
    # In place, since a rule's randomness is keyed by its position.
    parts, new = experiment.stopping.parts, FixedHorizon(horizon)
    rules = [new if _is_fixed_horizon(rule) else rule for rule in parts]
    if not any(map(_is_fixed_horizon, parts)):
        rules.append(new)
    return attrs.evolve(experiment, stopping=FirstOf(tuple(rules)) if len(rules) > 1 else new)


def _figures(
    now: PerRun,
    before: NDArray[np.int32],
    means: NDArray[np.float64],
    tolerance: float,
    few_pulls: int,
) -> list[dict[str, Estimate]]:
    """The fields of a `Trend` at one horizon, for each arm and then for the chosen arm."""
    runs, n_arms = before.shape
    figures = []
    for arm in (*range(n_arms), *([] if now.chosen is None else [now.chosen])):
        cells = (np.arange(runs), arm)
        pulls = now.reported_pulls[cells]
        has_mean = pulls > 0
        error = np.where(has_mean, now.reported_means[cells] - means[arm], 0.0)
        errors = Moments.of([error, np.abs(error), error * error], has_mean)
        figures.append(
            {
                "bias": errors.estimate(0)[0],
                "mae": errors.estimate(1)[0],
                "mse": errors.estimate(2)[0],
                "far": share(np.count_nonzero(~has_mean | (np.abs(error) > tolerance)), runs),
                "pulls": Moments.of([pulls]).estimate()[0],
                "few": share(np.count_nonzero(pulls < few_pulls), runs),
                "stalled": share(np.count_nonzero(pulls <= before[cells]), runs),
            }
        )
    return figures


def _trend(by_horizon: Sequence[dict[str, Estimate]]) -> Trend:
    def joined(name: str) -> Estimate:
        figures = [at_one[name] for at_one in by_horizon]
        return Estimate(np.array([f.value for f in figures]), np.array([f.se for f in figures]))

    return Trend(**{name: joined(name) for name in by_horizon[0]})


def _notes(experiment: Experiment, stopped_early: Estimate) -> list[str]:
    notes, parts = [], experiment.stopping.parts
    if replaced := [str(rule) for rule in parts if _is_fixed_horizon(rule)]:
        notes.append(f"Each horizon took the place of {listed(replaced)}.")
    if kept := [str(rule) for rule in parts if not _is_fixed_horizon(rule)]:
        notes.append(
            f"{listed(kept)} stayed in force, and ended a share of {stopped_early[-1]} of the "
            "runs before the last horizon. A run that has ended gains no more pulls."
        )
    return notes
