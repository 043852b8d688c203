"""The value of one parameter at which a figure meets a target."""

import math
import reprlib
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from adaptive_bias.engine.seeds import Seedlike, seed_from
from adaptive_bias.errors import InputError
from adaptive_bias.experiment import Experiment
from adaptive_bias.parameters import check_list, check_real, check_reals, check_whole
from adaptive_bias.planning.scenarios import Key, Scenario, check_options, heading, text_of
from adaptive_bias.planning.simulating import Plan, simulator
from adaptive_bias.planning.study import Study, recorded
from adaptive_bias.planning.sweeps import check_name
from adaptive_bias.planning.varying import ArmSets, Experiments, is_whole, varied
from adaptive_bias.report.document import Document, Table
from adaptive_bias.report.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HALVINGS = 32
_CLOSE = 0.1  # In standard errors. To search closer would only fit the noise.
_AGREES = 4.0


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Calibration(Study):
    """A calibrated value. ``scenarios`` holds each step of the search, then the confirmation."""

    kind: ClassVar[str] = "calibration"

    parameter: str
    quantity: str
    arm: int | None
    target: float
    value: float
    design: Experiment
    """With the parameter at ``value``."""
    confirmed: Estimate
    """The figure at ``value`` on a fresh seed, which the search has not seen. Report this one."""
    confirmation_seed: int
    agrees: bool
    """Whether it is within 4 standard errors of the target, counting the search's error too."""

    @property
    def _title(self) -> str:
        figure = _name((self.quantity, self.arm))
        return f"Calibration of {self.parameter} to {figure} = {self.target:g}"

    def document(self) -> Document:
        key, steps = (self.quantity, self.arm), self.scenarios[:-1]
        rows = [(text_of(s.parameters[self.parameter]), s.figures[key].text()) for s in steps]
        missed = (
            f"The confirmation misses the target by over {_AGREES:g} standard errors. The figure "
            "probably jumps at this value, as it does with whole numbers or discrete rewards."
        )
        return Document(
            self._title,
            [
                f"{self.parameter} = {text_of(self.value)} gives {self.confirmed} on the fresh "
                f"seed {self.confirmation_seed}, for {self.design}.",
                self._settings_text(),
                Table("The search", [self.parameter, _name(key)], rows),
                self._notes(*[missed] * (not self.agrees)),
            ],
        )

    def plot(self) -> "Figure":
        """The figure at each value that was tried, with the target and the confirmation."""
        from adaptive_bias.planning.charts import plot_scenarios
        from adaptive_bias.report.plots import MARK

        key = self.quantity, self.arm
        steps = [attrs.evolve(s, figures={key: s.figures[key]}) for s in self.scenarios[:-1]]
        figure, (axes,) = plot_scenarios(self._title, steps, [self.quantity], self.parameter)
        target = axes.axhline(self.target, color=MARK, linewidth=1, linestyle="--", label="target")
        found, label = self.confirmed, f"confirmed at {self.value:.6g}: {self.confirmed}"
        mark = axes.errorbar(
            self.value, found.value, 2 * found.se, fmt="D", color=MARK, label=label, zorder=3
        )
        axes.legend(handles=[target, mark], frameon=False, fontsize=8)
        return figure


def calibrate(
    experiment: Experiments,
    arms: ArmSets,
    parameter: str,
    between: Sequence[float],
    target: float,
    runs: int | None = None,
    *,
    quantity: str = "rejection_rate",
    arm: int | None = None,
    whole: bool | None = None,
    rng: Seedlike = None,
    **options: Any,
) -> Calibration:
    """Find by bisection the value at which a figure is nearest a target, then confirm it.

    Every step has the same seed, so that only the parameter moves the figure.

    Parameters
    ----------
    experiment, arms, parameter
        As for `sweep`, with one name. For a type I error, give arms that do not differ.
    between
        The lowest and the highest value to try. The target must lie between their figures.
    target, quantity, arm
        The value wanted for a field of `Simulation`, and the arm if it has a figure for each.
    whole
        Whether to try only whole numbers. By default, if the rule's parameter now holds one.
    runs, rng, **options
        As for `Experiment.simulate`.

    Examples
    --------
    >>> import adaptive_bias as ab
    >>> in_turn, arms = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(50)), [ab.Gaussian(0)]
    >>> ab.calibrate(in_turn, arms, "n", (1, 30), 0.2, quantity="mse", arm=0, rng=0).value
    5
    """
    check_options(options)
    key = quantity, arm
    parameter, target = check_name(parameter), check_real("target", target)
    whole = is_whole(experiment, parameter) if whole is None else whole
    ends = _check_ends(between, whole)
    if isinstance(arms, Iterable):
        arms = check_list("arms", arms)
    scenarios: list[Scenario] = []

    def plan(value: float, label: str = "search") -> Plan:
        return label, {parameter: value}, *varied(experiment, arms, {parameter: value})

    def measure(step: Plan, seed: int) -> Estimate:
        scenarios.append(Scenario.simulated(*step, runs=runs, rng=seed, **simulate.options))
        return _figure(scenarios[-1], key)

    plans = [plan(end) for end in ends]  # A bad end stops the search before any long work.
    with simulator("calibration", plans, rng, options) as simulate:
        seed = simulate.seed
        low, high = tried = [(end, measure(p, seed)) for end, p in zip(ends, plans, strict=True)]
        if (low[1].value - target) * (high[1].value - target) > 0:
            raise InputError(
                f"The target {target:g} is not bracketed: {_name(key)} is {low[1]} at "
                f"{parameter} = {low[0]:g} and {high[1]} at {high[0]:g}. Give a range whose ends "
                "fall on either side of the target."
            )
        value, searched = _bisect(lambda value: measure(plan(value), seed), tried, target, whole)
        fresh = seed_from(np.random.default_rng(seed))
        confirmed = measure(plan(value, "confirmation"), fresh)
    allowed = _AGREES * math.hypot(confirmed.se, searched.se)
    return Calibration(
        seed=seed,
        options=recorded(options),
        scenarios=scenarios,
        shown=[quantity],
        parameter=parameter,
        quantity=quantity,
        arm=arm,
        target=target,
        value=value,
        design=scenarios[-1].design,
        confirmed=confirmed,
        confirmation_seed=fresh,
        agrees=abs(confirmed.value - target) <= allowed,
    )


def _bisect(
    measure: Callable[[float], Estimate],
    ends: Sequence[tuple[float, Estimate]],
    target: float,
    whole: bool,
) -> tuple[float, Estimate]:
    low, high = ends
    for _ in range(_HALVINGS):
        # Rounded, so that the value that is printed is the value that was simulated.
        middle = (low[0] + high[0]) // 2 if whole else float(f"{(low[0] + high[0]) / 2:.6g}")
        is_close = any(abs(f.value - target) <= _CLOSE * f.se for _, f in (low, high))
        if is_close or not low[0] < middle < high[0]:
            break
        step = middle, measure(middle)
        if (step[1].value < target) == (low[1].value < target):
            low = step
        else:
            high = step
    return min(low, high, key=lambda step: abs(step[1].value - target))


def _check_ends(between: object, whole: bool) -> Sequence[float]:
    ends = check_reals("between", between)
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError(f"between is {reprlib.repr(between)}. Give two numbers, the lower first.")
    return [check_whole(f"between[{i}]", end) for i, end in enumerate(ends)] if whole else ends


def _name(key: Key) -> str:
    return heading(key[0]) + ("" if key[1] is None else f" of arm {key[1]}")


def _figure(scenario: Scenario, key: Key) -> Estimate:
    quantity, arm = key
    arms = scenario.check_quantity(quantity)
    if arm not in arms:
        fix = "Leave it out" if arms == [None] else f"Give an arm from 0 to {len(arms) - 1}"
        raise InputError(f"arm is {arm!r}, for which there is no {quantity}. {fix}.")
    if math.isnan(scenario.figures[key].value):
        ((name, value),) = scenario.parameters.items()
        raise InputError(
            f"No run bears on the {_name(key)} at {name} = {value:g}. Use more runs, or a "
            "narrower range."
        )
    return scenario.figures[key]
