"""One design across true means and parameters."""

import itertools
import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import attrs

from adaptive_bias.engine.seeds import Seedlike
from adaptive_bias.errors import InputError, LimitError
from adaptive_bias.parameters import check_choice, check_list
from adaptive_bias.planning.scenarios import COLUMNS, check_options, text_of
from adaptive_bias.planning.simulating import Plan, simulator
from adaptive_bias.planning.study import Study, quantities, recorded, tables
from adaptive_bias.planning.varying import ArmSets, Experiments, varied
from adaptive_bias.report.document import Document

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from adaptive_bias.analysis.coverage import IntervalScorer
    from adaptive_bias.logs.estimator import Estimator

MAX_SCENARIOS = 100_000
_LONGEST_TITLE = 140


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Sweep(Study):
    """Every figure of a simulation, for each combination of some values."""

    kind: ClassVar[str] = "sweep"

    over: Sequence[str]
    """The names that vary. The last varies fastest."""

    def __attrs_post_init__(self) -> None:
        if any(sorted(self.over) != sorted(scenario.parameters) for scenario in self.scenarios):
            raise ValueError("over does not list the scenarios' parameters")

    @property
    def _subject(self) -> str:
        return f"Sweep over {', '.join(self.over)}"

    @property
    def _title(self) -> str:
        designs = list(dict.fromkeys(str(scenario.design) for scenario in self.scenarios))
        start = "for" if len(designs) == 1 else "starting from"
        return f"{self._subject}, {start} {designs[0]}"

    def document(self) -> Document:
        lines = [
            ([text_of(value) for value in s.parameters.values()], s.figures, s.signs)
            for s in self.scenarios
        ]
        parts = tables("", self.over, lines, self.shown, control=self.options.get("control"))
        return Document(self._title, [self._settings_text(), *parts, self._notes()])

    def plot(self, show: Iterable[str] | None = None, *, along: str | None = None) -> "Figure":
        """A panel for each quantity, with a line for each of the first 9 arms.

        Parameters
        ----------
        show
            The quantities. By default, those that are printed.
        along
            The name on the horizontal axis. By default, the first.
        """
        from adaptive_bias.planning.charts import plot_scenarios

        along = self.over[0] if along is None else check_choice("along", along, self.over)
        shown = quantities(self.scenarios, show or self.shown)
        # A long design would be cut off, or crowd the panels.
        title = self._title if len(self._title) <= _LONGEST_TITLE else self._subject
        control, level = self.options.get("control"), self.options.get("level")
        return plot_scenarios(title, self.scenarios, shown, along, control, level)[0]


def sweep(
    experiment: Experiments,
    arms: ArmSets,
    over: Mapping[str, Iterable[Any]],
    runs: int | None = None,
    *,
    rng: Seedlike = None,
    show: Iterable[str] | None = None,
    interval: "Estimator | str | None" = None,
    level: float = 0.95,
    **options: Any,
) -> Sweep:
    """Simulate every combination of some values, all with the same seed.

    Parameters
    ----------
    experiment, arms
        What to start from. Either may be a function, which is given the values that it names.
    over
        Values by name: ``"means"``, ``"arms"`` (whole sets), ``"arms.1.mean"``, ``"arms.sd"``
        (of every arm), or a rule's parameter such as ``"sampler.delta"``. That reaches into
        wrappers and the parts of ``a | b``; if several fit, add the class or the position, as in
        ``"stopping.FixedHorizon.n"``.
    show
        The quantities to print and plot, named as in `Simulation`. The rows hold them all.
    interval, level
        The interval that will be reported, to measure its coverage and width: an `Estimator`, its
        name, such as ``"Raw"`` for the usual normal interval, or ``"recommended"`` for the one
        that `analyze` gives.
    runs, rng, **options
        As for `Experiment.simulate`.

    Examples
    --------
    >>> import adaptive_bias as ab
    >>> in_turn = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(50))
    >>> result = ab.sweep(in_turn, [ab.Gaussian(0)] * 2, {"stopping.n": [10, 30]}, 100, rng=0)
    >>> [row["value"] for row in result.rows if row["quantity"] == "pulls"]
    [5.0, 5.0, 15.0, 15.0]
    """
    check_options(options)
    grid = _check_grid(over)
    scorer = _scorer(interval, level)
    if isinstance(arms, Iterable):
        arms = check_list("arms", arms)
    # All are built first, so that a bad value stops the sweep before any long work.
    plans: list[Plan] = []
    for values in itertools.product(*grid.values()):
        parameters = dict(zip(grid, values, strict=True))
        label = ", ".join(f"{name}={text_of(value)}" for name, value in parameters.items())
        try:
            plans.append((label, parameters, *varied(experiment, arms, parameters)))
        except InputError as error:
            raise InputError(f"With {label}: {error}") from error.__cause__
    with simulator("sweep", plans, rng, options) as simulate:
        scenarios = simulate.scenarios(plans, runs, scorer)
    return Sweep(
        seed=simulate.seed,
        options=recorded(options) | ({"interval": scorer.name, "level": level} if scorer else {}),
        scenarios=scenarios,
        shown=quantities(scenarios, show),
        over=tuple(grid),
    )


def _scorer(interval: "Estimator | str | None", level: float) -> "IntervalScorer | None":
    if interval is None:
        if level != 0.95:
            raise InputError(f"level is {level!r}, but no interval is named. Add interval='Raw'.")
        return None
    from adaptive_bias.analysis.coverage import IntervalScorer

    return IntervalScorer.of(interval, level)


def check_name(name: object) -> str:
    """The name of something to vary, which becomes a column of the table."""
    if not isinstance(name, str):
        raise InputError(f"{reprlib.repr(name)} is not a name. Give one such as 'sampler.delta'.")
    if name in COLUMNS:
        raise InputError(
            f"{name!r} is already a column of the table. Give its longer name, such as "
            f"'stopping.{name}', or rename the function's parameter."
        )
    return name


def _check_grid(over: object) -> dict[str, list[Any]]:
    if not isinstance(over, Mapping) or not over:
        raise InputError(
            f"over is {reprlib.repr(over)}. Give values by name, such as "
            "{'arms.1.mean': [0, 0.5, 1]}."
        )
    grid = {check_name(name): check_list(name, values) for name, values in over.items()}
    if (count := math.prod(map(len, grid.values()))) > MAX_SCENARIOS:
        raise LimitError(
            f"The sweep has {count:,} scenarios; the limit is {MAX_SCENARIOS:,}. Use fewer values."
        )
    return grid
