"""Several designs on the same rewards, and how they differ."""

import functools
import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from adaptive_bias.arms import as_arms
from adaptive_bias.engine.seeds import Seedlike, seed_from
from adaptive_bias.errors import InputError
from adaptive_bias.experiment import Experiment
from adaptive_bias.parameters import check_choice
from adaptive_bias.planning.scenarios import Key, Scenario, check_options, figures_of
from adaptive_bias.planning.simulating import Plan, Simulator, simulator
from adaptive_bias.planning.study import Study, quantities, recorded, tables
from adaptive_bias.planning.varying import check_experiment
from adaptive_bias.report.document import Bullets, Document
from adaptive_bias.report.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REPLICATES = 100
_LEAST_REPLICATES = 30
_LEAST_RUNS = 100


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Comparison(Study):
    """Each design's figures, and their differences from the baseline's."""

    kind: ClassVar[str] = "comparison"

    baseline: str
    differences: Mapping[str, Mapping[Key, Estimate]]
    """By design, then by quantity and arm: its figure less the baseline's, with a paired error."""

    @property
    def rows(self) -> list[dict[str, Any]]:
        """As in a sweep, with ``difference`` and ``difference_se``: None for the baseline."""
        rows = super().rows
        for row in rows:
            gap = self.differences.get(row["scenario"], {}).get((row["quantity"], row["arm"]))
            row.update(difference=gap.value if gap else None, difference_se=gap.se if gap else None)
        return rows

    @property
    def _title(self) -> str:
        return f"{len(self.scenarios)} designs on {', '.join(map(str, self.scenarios[0].arms))}"

    def document(self) -> Document:
        own = [([s.label], s.figures, s.signs) for s in self.scenarios]
        less = f"Less {self.baseline}, with paired standard errors"
        return Document(
            self._title,
            [
                Bullets("", [f"{s.label}: {s.design}" for s in self.scenarios]),
                self._settings_text(),
                *tables("", ["design"], own, self.shown),
                *tables(
                    less,
                    ["design"],
                    [([name], gaps, {}) for name, gaps in self.differences.items()],
                    self.shown,
                    signed=True,
                ),
                self._notes(),
            ],
        )

    def plot(self, show: Iterable[str] | None = None) -> "Figure":
        """A panel for each quantity in ``show``: by default, those that are printed."""
        from adaptive_bias.planning.charts import plot_scenarios

        shown = quantities(self.scenarios, show or self.shown)
        return plot_scenarios(self._title, self.scenarios, shown, None)[0]


def compare(
    designs: Mapping[str, Experiment],
    arms: Iterable[Any],
    runs: int | None = None,
    *,
    rng: Seedlike = None,
    baseline: str | None = None,
    show: Iterable[str] | None = None,
    **options: Any,
) -> Comparison:
    """Simulate designs on the same rewards, and give their differences with paired errors.

    Each design's figures are those of `Experiment.simulate` with this seed. How two designs'
    figures move together is measured on 100 further small simulations, at least doubling the work.

    Parameters
    ----------
    designs
        Two or more experiments, by name.
    baseline
        The name of the design that is subtracted from the others. By default, the first.
    show
        The quantities to print and plot, named as in `Simulation`. The rows hold them all.
    arms, runs, rng, **options
        As for `Experiment.simulate`.

    Examples
    --------
    >>> import adaptive_bias as ab
    >>> designs = {str(n): ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(n)) for n in (10, 30)}
    >>> ab.compare(designs, [ab.Gaussian(0)] * 2, 100, rng=0).differences["30"]["pulls", 0]
    10 ± 0
    """
    check_options(options)
    is_named = isinstance(designs, Mapping) and all(isinstance(name, str) for name in designs)
    if not is_named or len(designs) < 2:
        raise InputError(
            f"designs is {reprlib.repr(designs)}. Give two or more by name, such as "
            "{'fixed': one_experiment, 'adaptive': another}."
        )
    known, names = as_arms(arms), list(designs)
    baseline = names[0] if baseline is None else check_choice("baseline", baseline, names)
    for name, design in designs.items():
        check_experiment(f"designs[{name!r}]", design).check(known)
    plans: list[Plan] = [(name, {}, design, known) for name, design in designs.items()]
    with simulator("comparison", plans, rng, options) as simulate:
        scenarios = simulate.scenarios(plans, runs)
        shown, base = quantities(scenarios, show), scenarios[names.index(baseline)]
        size = max(min(s.runs for s in scenarios) // _REPLICATES, _LEAST_RUNS)
        of_base = _replicates(base, size, simulate)
        differences = {
            s.label: _differences(s, _replicates(s, size, simulate), base, of_base)
            for s in scenarios
            if s is not base
        }
    return Comparison(
        seed=simulate.seed,
        options=recorded(options),
        scenarios=scenarios,
        shown=shown,
        baseline=baseline,
        differences=differences,
    )


def _replicates(scenario: Scenario, runs: int, simulate: Simulator) -> dict[Key, list[float]]:
    """Each figure in small simulations. That pairs any figure, with no formula for each."""

    def replicate(seed: int, **options: Any) -> dict[Key, Estimate]:
        options.update(progress=False, se=None)
        return dict(figures_of(scenario.design.simulate(scenario.arms, runs, rng=seed, **options)))

    generator = np.random.default_rng(simulate.seed)
    seeds = [seed_from(generator) for _ in range(_REPLICATES)]
    found = simulate.each(functools.partial(replicate, seed) for seed in seeds)
    return {
        key: [f[key].value if key in f else math.nan for f in found] for key in scenario.figures
    }


def _differences(
    one: Scenario,
    of_one: Mapping[Key, Sequence[float]],
    base: Scenario,
    of_base: Mapping[Key, Sequence[float]],
) -> dict[Key, Estimate]:
    # With se=, one design may have had more runs. Only those that both had are paired.
    overlap = math.sqrt(min(one.runs, base.runs) / max(one.runs, base.runs))
    gaps = {}
    for key, a in one.figures.items():
        # The designs' stopping rules need not correspond.
        if (b := base.figures.get(key)) and not key[0].startswith("stopped_by"):
            apart = 1 - overlap * _correlation(of_one[key], of_base[key])
            se = math.sqrt((a.se - b.se) ** 2 + 2 * apart * a.se * b.se)
            gaps[key] = Estimate(a.value - b.value, se)
    return gaps


def _correlation(first: Sequence[float], second: Sequence[float]) -> float:
    """Where it cannot be measured, -1, which gives the largest error that there can be."""
    pairs = np.array([first, second])
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    if pairs.shape[1] < _LEAST_REPLICATES or not np.ptp(pairs, axis=1).all():
        return -1.0
    return 1.0 if np.array_equal(*pairs) else float(np.corrcoef(pairs)[0, 1])
