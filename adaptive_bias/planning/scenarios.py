"""One simulation among several, reduced to its figures, and those as rows of a tidy table."""

import inspect
import numbers
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from adaptive_bias.arms import Arm
from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.experiment import Experiment, Simulation
from adaptive_bias.experiment.reporting import Given
from adaptive_bias.parameterised import Parameterised
from adaptive_bias.report.estimate import Estimate

if TYPE_CHECKING:
    from adaptive_bias.analysis.coverage import IntervalScorer

Key = tuple[str, int | None]
"""A quantity, and its arm if it has one."""

COLUMNS = ("scenario", "quantity", "arm", "value", "se", "predicted")

_SIGNS = {
    "bias": "arms",
    "conditional_bias": "conditional",
    "chosen_bias": "chosen",
    "lift_bias": "lift",
    "chosen_lift_bias": "chosen_lift",
}


def _loadable(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The values, with the text of any that JSON could not bring back."""

    def kept(value: Any) -> Any:
        value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        if isinstance(value, list | tuple):
            return [kept(item) for item in value]
        is_data = isinstance(value, Parameterised | int | float | str | None)
        return value if is_data else text_of(value)

    return {name: kept(value) for name, value in parameters.items()}


@attrs.frozen(eq=False)
class Scenario:
    """An experiment and arms, with what a simulation of them found."""

    label: str
    parameters: Mapping[str, Any] = attrs.field(metadata={"as": _loadable})
    design: Experiment
    arms: Sequence[Arm]
    runs: int
    notes: Sequence[str]
    figures: Mapping[Key, Estimate] = attrs.field(repr=False)
    signs: Mapping[Key, str] = attrs.field(repr=False)

    @classmethod
    def simulated(
        cls,
        label: str,
        parameters: Mapping[str, Any],
        design: Experiment,
        arms: Sequence[Arm],
        scorer: "IntervalScorer | None" = None,
        **options: Any,
    ) -> "Scenario":
        """Simulate, and let go of the runs, so that many scenarios take little memory."""
        result = design.simulate(arms, **options)
        figures, signs = dict(figures_of(result)), dict(_signs_of(result))
        scores, notes = scorer.score(result, options.get("compiled", True)) if scorer else ({}, [])
        notes = [*result.notes, *notes]
        return cls(
            label, parameters, design, arms, result.runs, tuple(notes), figures | scores, signs
        )

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row for each figure."""
        labels = {name: cell(value) for name, value in self.parameters.items()}
        for (quantity, arm), figure in self.figures.items():
            yield {
                "scenario": self.label,
                **labels,
                "quantity": quantity,
                "arm": arm,
                "value": figure.value,
                "se": figure.se,
                "predicted": self.signs.get((quantity, arm)),
            }

    def check_quantity(self, quantity: str) -> list[int | None]:
        """The arms that a quantity has figures for: ``[None]`` if it has only one."""
        if arms := [arm for name, arm in self.figures if name == quantity]:
            return arms
        known = list(dict.fromkeys(name for name, _ in self.figures))
        fix = suggestion(str(quantity), known)
        if quantity in attrs.fields_dict(Simulation):
            fix = (
                "Add the chooser, the test or the control that it needs, or use one of: "
                f"{', '.join(known)}."
            )
        elif str(quantity).endswith(("coverage", "width")) and "coverage" not in known:
            fix = "Name the interval that you will report, as in sweep(..., interval='Raw')."
        elif quantity == "power":
            fix = "It is called 'rejection_rate', and needs a test as a stopping rule."
        raise InputError(f"{self.design} has no figure {reprlib.repr(quantity)}. {fix}")


def figures_of(result: Simulation | Given, prefix: str = "") -> Iterator[tuple[Key, Estimate]]:
    """Every single figure of a simulation, whatever fields it has."""
    for field in attrs.fields_dict(type(result)):
        name, figure = prefix + field, getattr(result, field)
        if isinstance(figure, Given):
            yield from figures_of(figure, f"{name}.")
        if not isinstance(figure, Estimate):
            continue
        if not np.ndim(figure.value):
            yield (name, None), Estimate(float(figure.value), float(figure.se))
            continue
        for i in range(len(figure.value)):
            # This one is by stopping rule. All others are by arm.
            yield ((f"{name}.{i}", None) if name == "stopped_by" else (name, i)), figure[i]


def _signs_of(result: Simulation) -> Iterator[tuple[Key, str]]:
    for quantity, field in _SIGNS.items():
        signs = getattr(result.prediction, field)
        if isinstance(signs, Sequence):
            yield from (((quantity, arm), sign.label) for arm, sign in enumerate(signs))
        elif signs is not None:
            yield (quantity, None), signs.label


def is_own_lift(key: Key, control: int | None) -> bool:
    """Whether a figure is of the control's lift over itself, which says nothing."""
    return "lift" in key[0] and control is not None and key[1] == control


def heading(quantity: str) -> str:
    """A quantity's name in a table or a plot."""
    words = quantity.replace("_", " ")
    if quantity == "given.chance":
        return "chance of the event"
    return words.removeprefix("given.") + " given the event" * quantity.startswith("given.")


def cell(value: Any) -> Any:
    """A parameter's value as a number or as text."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return value if isinstance(value, int | float) else text_of(value)


def text_of(value: Any) -> str:
    """A parameter's value in a label."""
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(text_of, value))}]"
    is_fraction = isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral)
    return f"{value:.10g}" if is_fraction else str(value)


def check_options(options: Mapping[str, Any]) -> None:
    """Refuse what `Experiment.simulate` does not take, or what would be thrown away."""
    parameters = inspect.signature(Experiment.simulate).parameters.values()
    known = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY and p.name != "keep_runs"]
    for name in options:
        if name not in known:
            raise InputError(f"There is no option {name!r} here. {suggestion(name, known)}")
