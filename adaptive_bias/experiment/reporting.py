"""Biases of lifts and biases given an event, as results hold and print them."""

from collections.abc import Sequence

import attrs

from adaptive_bias.report.document import Table
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.theory.prediction import Prediction


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Lifts:
    """The biases of lifts over a control. All are None without one."""

    lift_bias: Estimate | None = None
    """By arm: the bias of its mean less the control's, over the runs that pulled both."""
    relative_lift_bias: Estimate | None = None
    """The same for that lift over the size of the control's mean. None if that is near 0."""
    chosen_lift_bias: Estimate | None = None
    """For whichever arm was chosen. A run that chose the control counts as no error."""
    chosen_relative_lift_bias: Estimate | None = None

    def _lift_columns(self) -> dict[str, list[str]]:
        pairs = {
            "lift bias": (self.lift_bias, self.chosen_lift_bias),
            "relative lift bias": (self.relative_lift_bias, self.chosen_relative_lift_bias),
        }
        return {name: cells(by_arm, chosen) for name, (by_arm, chosen) in pairs.items() if by_arm}

    def _lift_tables(self, signs: Prediction) -> list[Table]:
        if not signs.lift:
            return []
        predicted = [sign.label for sign in (*signs.lift, signs.chosen_lift) if sign]
        columns = {"predicted": predicted, **self._lift_columns()}
        return [by_arm_table(f"Lift over arm {signs.control}", len(signs.lift), columns, labels=2)]


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Given(Lifts):
    """Biases over the runs in which an event happened."""

    event: str
    chance: Estimate
    bias: Estimate
    chosen_bias: Estimate | None

    def __repr__(self) -> str:
        return f"Given {self.event} (chance {self.chance}): bias {self.bias}"

    def table(self) -> Table:
        """The figures, ready to print."""
        columns = {"bias": cells(self.bias, self.chosen_bias), **self._lift_columns()}
        title = f"Given {self.event}, which has chance {self.chance}"
        return by_arm_table(title, len(self.bias.value), columns)


def cells(by_arm: Estimate, chosen: Estimate | None) -> list[str]:
    """A bias for each arm and then for the chosen arm, as text."""
    figures = [*(by_arm[arm] for arm in range(len(by_arm.value))), chosen]
    return [figure.text(signed=True) for figure in figures if figure]


def by_arm_table(title: str, n_arms: int, columns: dict[str, list[str]], labels: int = 1) -> Table:
    """A table of columns like those of `cells`."""
    names: Sequence[str] = [*map(str, range(n_arms)), "chosen"]
    return Table(
        title, ["arm", *columns], list(zip(names, *columns.values(), strict=False)), labels
    )
