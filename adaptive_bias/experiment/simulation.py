"""The measured bias of an experiment."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from adaptive_bias.arms import Arm
from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.errors_by_arm import CENTRED_TOTAL, ERROR, PULLS, SQUARED_ERROR
from adaptive_bias.engine.moments import Floats, Moments
from adaptive_bias.engine.replay import Run, replay_run
from adaptive_bias.errors import InputError, LimitError
from adaptive_bias.experiment.bias_tables import bias_tables
from adaptive_bias.experiment.control_variates import PILOT_RUNS, ControlVariates
from adaptive_bias.experiment.events import Event, rejecting_bits
from adaptive_bias.experiment.lifts import LiftTally, split
from adaptive_bias.experiment.per_run import PerRun
from adaptive_bias.experiment.precision import Target, error_reached
from adaptive_bias.experiment.reporting import Given, Lifts
from adaptive_bias.experiment.settings import Settings
from adaptive_bias.experiment.tally import Questions, Tally, sample_size
from adaptive_bias.parameters import check_whole
from adaptive_bias.report.document import Bullets, Document, Part
from adaptive_bias.report.estimate import Estimate, share
from adaptive_bias.report.histogram import Histogram
from adaptive_bias.report.page import Page
from adaptive_bias.report.result import UNSAVED, Result, arms_text
from adaptive_bias.rules import Design
from adaptive_bias.theory.prediction import Prediction
from adaptive_bias.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from adaptive_bias.report.plots import ErrorPanel

MAX_KEPT_CELLS = 200_000_000
"""The most runs times arms that ``keep_runs`` holds."""

_FEW_RUNS = 30
_PLOTTED_ARMS = 11
_CHOSEN = "chosen"
_BY_BATCH = (
    "Whole batches were drawn at once. That gives the same distribution as pull by pull, but not "
    "the same rewards as another design with this seed."
)


@attrs.frozen(eq=False)
class Identity:
    """Both sides of an identity for each arm, and their gap, which should be zero."""

    left: Estimate
    right: Estimate
    gap: Estimate


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Simulation(Result, Lifts):
    """Simulated figures, each an `Estimate` with ``value`` and ``se``.

    Those about the chosen arm are None without a chooser.
    """

    kind: ClassVar[str] = "simulation"

    design: Design
    arms: Sequence[Arm]
    runs: int
    seed: int
    prediction: Prediction
    bias: Estimate
    """By arm: its reported mean less its true mean, over the runs that pulled it."""
    mse: Estimate
    pulls: Estimate
    """By arm, at the stopping time, over all runs."""
    never_pulled: Estimate
    stopping_time: Estimate
    stopped_by: Estimate
    """For each stopping rule, the share of runs in which it fired. Several can fire at once."""
    chance_chosen: Estimate | None
    conditional_bias: Estimate | None
    """By arm, over the runs that chose it."""
    chosen_bias: Estimate | None
    chosen_mse: Estimate | None
    regret: Estimate
    """The sum, over a run's pulls, of how far the arm's true mean falls short of the best."""
    chance_best: Estimate | None
    """The chance of choosing an arm whose true mean is the best."""
    rejection_rate: Estimate | None
    """The type I error or the power. None unless a stopping rule is a test."""
    given: Given | None
    """The biases given an event, if one was asked for."""
    variance_ratio: Floats | None
    """By arm: how many times smaller ``reduce_variance`` made the variance of ``bias``."""
    covariance_identity: Identity
    """Proposition 5, at the stopping time: the bias is ``-Cov(mean, pulls) / E pulls``."""
    wald_identity: Identity
    """Lemma 6, at the stopping time: ``E total`` is the true mean times ``E pulls``."""
    fallbacks: Mapping[str, str]
    """Each rule or arm that ran as Python because it did not compile, and why."""
    notes: Sequence[str]
    per_run: PerRun | None
    """Every run's outcome, if ``keep_runs`` asked for it."""
    by_batch: bool
    """Whether whole batches were drawn at once."""
    max_pulls: int | None
    """The limit on the length of a run, if one was given."""
    _settings: Settings | None = attrs.field(default=None, metadata=UNSAVED)
    _first_chunks: Sequence[Outcomes] = attrs.field(default=(), metadata=UNSAVED)
    _histograms: Mapping[str, Histogram] = attrs.Factory(dict)

    @property
    def histograms(self) -> Mapping[str, Histogram]:
        """The errors that `plot` shows by default, by the arm's number or ``"chosen"``."""
        if not self._first_chunks:
            return self._histograms
        arms = map(str, range(min(len(self.arms), _PLOTTED_ARMS)))
        return self._histograms_of([*arms, *[_CHOSEN] * bool(self.chosen_bias)])

    def _histograms_of(self, names: Sequence[str]) -> dict[str, Histogram]:
        if not self._first_chunks:
            if missing := [name for name in names if name not in self._histograms]:
                raise InputError(
                    f"A saved simulation holds the errors of its first {_PLOTTED_ARMS} arms only, "
                    f"and not of arm {missing[0]}. Simulate it again, with rng={self.seed}."
                )
            return {name: self._histograms[name] for name in names}
        sample, found = PerRun.of(self._first_chunks), {}
        means = np.array([arm.mean for arm in self.arms])
        for name in names:
            arm: Any = sample.chosen if name == _CHOSEN else int(name)
            errors = sample.reported_means[np.arange(len(sample.reasons)), arm] - means[arm]
            found[name] = Histogram.of(errors, self._marked(name)[1].value)
        return found

    def _marked(self, name: str) -> tuple[str, Estimate, str]:
        """The title, the bias and the predicted sign of one of the `histograms`."""
        if name == _CHOSEN and self.chosen_bias and self.prediction.chosen:
            return "The chosen arm", self.chosen_bias, self.prediction.chosen.label
        k = int(name)
        return f"Arm {k}: {self.arms[k]}", self.bias[k], self.prediction.arms[k].label

    def replay(self, run: int) -> Run:
        """One of these runs, numbered from 0, played again alone to show its path.

        A loaded result needs its rules and arms installed, and the release that made it.
        """
        number = check_whole("run", run, most=self.runs - 1)
        if (made_by := self.versions["adaptive_bias"]) != __version__:
            raise InputError(
                f"This result was made by adaptive-bias {made_by}, and {__version__} may draw "
                "other rewards from its seed. Install that release, or simulate it again."
            )
        self.design.check(self.arms)
        settings = self._settings or Settings(self.runs, self.seed, by_batch=self.by_batch)
        program = settings.program(self.design, self.arms, keeps_path=True)
        return replay_run(program, self.seed, number, self.max_pulls)

    def plot(self, arms: Sequence[int] | None = None) -> "Figure":
        """Each arm's distribution of errors, with its bias marked.

        Parameters
        ----------
        arms
            The arms to show. By default, the first 11 and the chosen arm.
        """
        from adaptive_bias.report.plots import plot_errors

        return plot_errors(str(self.design), self._panels(arms))

    def _panels(self, arms: Sequence[int] | None = None) -> list["ErrorPanel"]:
        from adaptive_bias.report.plots import ErrorPanel

        if arms is None:
            found = self.histograms
            names = list(found)
        else:
            names = [str(check_whole("arm", arm, most=len(self.arms) - 1)) for arm in arms]
            found = self._histograms_of(names)
        return [ErrorPanel(found[name], *self._marked(name)) for name in names]

    def _figures(self) -> list[Part]:
        parts: list[Part] = [*bias_tables(self, Estimate.text), *self._lift_tables(self.prediction)]
        if self.given:
            parts.append(self.given.table())
        stops = f"Mean stopping time: {self.stopping_time}."
        if len(rules := self.design.stopping.parts) > 1:
            shares = (f"{rule}: {self.stopped_by[i]}" for i, rule in enumerate(rules))
            stops += f" Share stopped by {'; by '.join(shares)}."
        rates = {
            "Regret": self.regret,
            "Chance of choosing a best arm": self.chance_best,
            "Rejection rate": self.rejection_rate,
        }
        summary = " ".join(f"{name}: {figure}." for name, figure in rates.items() if figure)
        return [*parts, stops, summary]

    def page(self) -> Page:
        from adaptive_bias.experiment.simulation_page import simulation_page

        return simulation_page(self)

    def document(self) -> Document:
        return Document(
            f"Simulated bias of {self.design}",
            [
                f"{self.runs:,} runs, seed {self.seed}. Figures are ± one standard error.",
                *self._figures(),
                *self.prediction.explanation(),
                Bullets("Notes", self.notes),
            ],
        )


def simulate(
    design: Design,
    arms: Sequence[Arm],
    settings: Settings,
    prediction: Prediction,
    keep_runs: bool,
    *,
    event: Event | None = None,
    se: float | None = None,
    reduce_variance: bool = False,
) -> Simulation:
    """Play the runs and work out the figures."""
    runs = settings.runs
    if keep_runs and runs * len(arms) > MAX_KEPT_CELLS:
        raise LimitError(
            f"keep_runs would hold {runs:,} runs of {len(arms):,} arms; the limit is "
            f"{MAX_KEPT_CELLS:,} values. Use fewer runs, or replay single runs from the result."
        )
    program = settings.program(design, arms, early_totals=reduce_variance)
    means, control = np.array([arm.mean for arm in arms], float), prediction.control
    gaps = means - means.min() if design.lower_is_better else means.max() - means
    variates = ControlVariates.fit(program, arms, settings) if reduce_variance else None
    n_stoppers, tests = len(design.stopping.parts), rejecting_bits(design)
    kept = runs if keep_runs else sample_size(len(arms)) * settings.keeps_sample
    asked = Questions(means, gaps, n_stoppers, tests, kept, control, event, variates)
    target = None if se is None else Target(se, variates)
    if variates:  # Totals under other weights cannot be added to.
        settings = attrs.evolve(settings, key=f"{settings.key} {min(runs, PILOT_RUNS)}")
    summarise = functools.partial(Tally.of, program, settings.max_pulls, asked)
    tally = settings.total_of_batches(
        program, summarise, lambda total: error_reached(total, variates), se
    )
    runs, bias, picks = tally.runs, tally.bias(variates), tally.times_chosen
    return Simulation(
        design=design,
        arms=arms,
        runs=runs,
        seed=settings.seed,
        prediction=prediction,
        bias=bias,
        mse=tally.reported.estimate(SQUARED_ERROR),
        pulls=tally.at_stop.with_zeros(runs).estimate(PULLS),
        never_pulled=share(runs - tally.at_stop.count, runs),
        stopping_time=tally.stop_time.estimate()[0],
        stopped_by=share(tally.stopped_by, runs),
        chance_chosen=None if picks is None else share(picks, runs),
        conditional_bias=tally.conditional.estimate() if tally.conditional else None,
        chosen_bias=tally.chosen.estimate(ERROR)[0] if tally.chosen else None,
        chosen_mse=tally.chosen.estimate(SQUARED_ERROR)[0] if tally.chosen else None,
        regret=tally.regret.estimate()[0],
        chance_best=None if picks is None else share([picks[gaps == 0].sum()], runs)[0],
        rejection_rate=share([tally.rejections], runs)[0] if tests else None,
        **_lift_figures(tally.lifts, arms, control),
        given=_given(tally, event, arms, control) if event else None,
        variance_ratio=_variance_ratio(tally.bias(None), bias) if variates else None,
        covariance_identity=_covariance_identity(tally.at_stop),
        wald_identity=_wald_identity(tally.at_stop, means),
        fallbacks=program.fallbacks,
        notes=(
            *notes_on(program.fallbacks, arms),
            *_notes_on_tally(tally, arms, control),
            *(variates.notes() if variates else ()),
            *(target.notes(tally) if target else ()),
            *[_BY_BATCH] * bool(program.leap_times),
        ),
        per_run=PerRun.of(tally.outcomes) if keep_runs else None,
        settings=settings.detached(),
        by_batch=bool(program.leap_times),
        max_pulls=settings.max_pulls,
        first_chunks=tally.outcomes,
    )


def _lift_figures(
    lifts: LiftTally | None, arms: Sequence[Arm], control: int | None
) -> dict[str, Any]:
    return lifts.figures(arms, control) if lifts and control is not None else {}


def _given(tally: Tally, event: Event, arms: Sequence[Arm], control: int | None) -> Given:
    assert tally.given
    bias, chosen = split(tally.given.estimate(), len(arms))
    chance = share([tally.events], tally.runs)[0]
    lifts = _lift_figures(tally.given_lifts, arms, control)
    return Given(event=event.name, chance=chance, bias=bias, chosen_bias=chosen, **lifts)


def _variance_ratio(plain: Estimate, reduced: Estimate) -> Floats:
    ratio = np.divide(plain.se, reduced.se, out=np.ones_like(plain.se), where=reduced.se > 0)
    return np.asarray(ratio**2)


def _covariance_identity(moments: Moments) -> Identity:
    error, _, pulls, centred = moments.mean
    pulls = np.maximum(pulls, 1)
    # -Cov(mean, pulls) / E pulls is E error less this ratio.
    gap, slopes = centred / pulls, {CENTRED_TOTAL: 1 / pulls, PULLS: -centred / pulls**2}
    right = moments.function(error - gap, {ERROR: 1.0} | {i: -s for i, s in slopes.items()})
    return Identity(moments.estimate(ERROR), right, moments.function(gap, slopes))


def _wald_identity(moments: Moments, means: Floats) -> Identity:
    expected = means * moments.mean[PULLS]
    total = expected + moments.mean[CENTRED_TOTAL]
    return Identity(
        moments.function(total, {PULLS: means, CENTRED_TOTAL: 1.0}),
        moments.function(expected, {PULLS: means}),
        moments.estimate(CENTRED_TOTAL),
    )


def notes_on(fallbacks: Mapping[str, str], arms: Sequence[Arm]) -> list[str]:
    """What a reader of any simulated figure should know about the rules and the arms."""
    notes = [
        f"{name} ran as Python, which is slower: {reason}." for name, reason in fallbacks.items()
    ]
    if wild := [k for k, arm in enumerate(arms) if arm.variance == math.inf]:
        notes.append(
            f"The variance is infinite for {arms_text(wild)}, so the true MSE is too, and "
            "standard errors understate the error of the figures."
        )
    return notes


def notes_on_rare(counts: Floats, verb: str) -> list[str]:
    """A warning about the arms for which only a few runs bear on a figure."""
    if not len(rare := np.flatnonzero((counts > 0) & (counts < _FEW_RUNS))):
        return []
    who = arms_text(rare.tolist())
    return [f"Fewer than {_FEW_RUNS} runs {verb} {who}, so those standard errors are rough."]


def _notes_on_tally(tally: Tally, arms: Sequence[Arm], control: int | None) -> list[str]:
    notes = notes_on_rare(tally.at_stop.count, "pulled")
    if tally.conditional:
        notes += notes_on_rare(tally.conditional.count, "chose")
    if tally.given:
        notes += notes_on_rare(tally.given.count[: len(arms)], "had the event and pulled")
    for lifts, where in ((tally.lifts, ""), (tally.given_lifts, " given the event")):
        if lifts and control is not None:
            notes += lifts.notes(arms[control], where)
    return list(dict.fromkeys(notes))
