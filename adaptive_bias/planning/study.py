"""What sweeps, comparisons and calibrations share: scenarios, as one tidy table."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from adaptive_bias.experiment.checkpoint import IDLE_OPTIONS
from adaptive_bias.parameters import check_list
from adaptive_bias.planning.scenarios import Key, Scenario, heading, is_own_lift
from adaptive_bias.report.document import Bullets, Table
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.report.result import Result, plain, written
from adaptive_bias.report.spreadsheet import csv_text

_HEADLINES = (
    "bias",
    "lift_bias",
    "pulls",
    "coverage",
    "lift_coverage",
    "given.bias",
    "given.lift_bias",
    "rejection_rate",
    "chosen_bias",
    "chosen_lift_bias",
    "chosen_coverage",
    "chosen_lift_coverage",
    "chance_best",
    "stopping_time",
    "regret",
    "given.chance",
    "given.chosen_lift_bias",
)
_FIGURES_IN_A_TABLE = 3
_FIGURES_IN_A_LONE_TABLE = 4
"""So many share one table, by arm or not. The predicted sign of the bias counts as one."""


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Study(Result):
    """Several simulations."""

    seed: int
    options: Mapping[str, Any]
    """What else was passed to `Experiment.simulate`."""
    scenarios: Sequence[Scenario]
    shown: Sequence[str]
    """The quantities that are printed and plotted. `rows` has them all."""

    @property
    def rows(self) -> list[dict[str, Any]]:
        """One plain dict for each figure, ready for ``pandas.DataFrame``."""
        return [row for scenario in self.scenarios for row in scenario.rows()]

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "rows": plain(self.rows)}

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """`rows` as CSV text, which is also written to ``path`` if one is given."""
        return written(csv_text(self.rows), path)

    def _settings_text(self) -> str:
        least, most = min(s.runs for s in self.scenarios), max(s.runs for s in self.scenarios)
        runs = f"{least:,}" + f" to {most:,}" * (most > least)
        options = "".join(f", {name}={value}" for name, value in self.options.items())
        return f"{runs} runs each, seed {self.seed}{options}. Figures are ± one standard error."

    def _notes(self, *own: str) -> Bullets:
        where: dict[str, list[str]] = {}
        for scenario in self.scenarios:
            for note in scenario.notes:
                where.setdefault(note, []).append(scenario.label)
        notes = list(own)
        for note, labels in where.items():
            others = f" and {len(labels) - 1} more" * (len(labels) > 1)
            is_general = len(labels) == len(self.scenarios)
            notes.append(note if is_general else f"{labels[0]}{others}: {note}")
        return Bullets("Notes", notes)


def recorded(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that bear on the figures."""
    kept = {k: v for k, v in options.items() if k not in IDLE_OPTIONS and v is not None}
    return {k: getattr(v, "__name__", v) for k, v in kept.items()}  # An event may be a function.


def quantities(scenarios: Sequence[Scenario], wanted: Iterable[str] | str | None) -> list[str]:
    """The quantities asked for, once checked, or else the main ones that there are."""
    found = {name for scenario in scenarios for name, _ in scenario.figures}
    if wanted is None:
        return [name for name in _HEADLINES if name in found]
    names = [wanted] if isinstance(wanted, str) else check_list("show", wanted)
    for name in names:
        if name not in found:
            scenarios[0].check_quantity(name)
    return names


def tables(
    title: str,
    headings: Sequence[str],
    lines: Sequence[tuple[Sequence[str], Mapping[Key, Estimate], Mapping[Key, str]]],
    shown: Sequence[str],
    *,
    signed: bool = False,
    control: int | None = None,
) -> list[Table]:
    """Tables of the figures by arm, then of the others. A line has labels, figures and signs."""
    by_arm = {name for _, found, _ in lines for name, arm in found if arm is not None}
    known = {name for _, found, _ in lines for name, _ in found}
    kinds = [
        [name for name in shown if name in by_arm],
        [name for name in shown if name in known - by_arm],
    ]
    parts = [
        names[start : start + _FIGURES_IN_A_TABLE]
        for names in kinds
        for start in range(0, len(names), _FIGURES_IN_A_TABLE)
    ]
    if 0 < sum(map(len, kinds)) <= _FIGURES_IN_A_LONE_TABLE - ("bias" in shown):
        parts = [[name for name in shown if name in known]]
    made: list[Table] = []
    for part in parts:
        has_arm = not by_arm.isdisjoint(part)
        has_sign = "bias" in part and any(signs for _, _, signs in lines)
        rows = []
        for labels, found, signs in lines:
            keys = [key for key in found if key[0] in part and not is_own_lift(key, control)]
            for arm in sorted({arm for _, arm in keys}, key=lambda k: -1 if k is None else k):
                cells = [
                    found[name, arm].text(signed=signed or name.endswith("bias"))
                    if (name, arm) in keys
                    else ""
                    for name in part
                ]
                sign = [signs.get(("bias", arm), "")] * has_sign
                who = ["whole run" if arm is None else str(arm)] * has_arm
                rows.append([*labels, *who, *sign, *cells])
        left = [*headings, *["arm"] * has_arm, *["predicted bias"] * has_sign]
        made.append(Table("" if made else title, [*left, *map(heading, part)], rows, len(left)))
    return made
