"""The outcome of running the cases, as tables and as a plot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import attrs

from adaptive_bias.report.document import Bullets, Document, Table
from adaptive_bias.report.result import Result
from adaptive_bias.reproduction.cases import TOLERANCE, Comparison
from adaptive_bias.reproduction.simulator import Simulated

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = ("", "predicted", "measured", "reference", "agrees")
_MARKERS = {"=": ("reference", "D"), "≤": ("upper bound", "<"), "≥": ("lower bound", ">")}


@attrs.frozen(eq=False)
class CaseResult:
    """The figures of one case."""

    name: str
    description: str
    comparisons: Sequence[Comparison]
    simulations: Sequence[Simulated]


@attrs.frozen(repr=False, eq=False)
class Reproduction(Result):
    """Predictions, measurements and reference values, side by side."""

    kind: ClassVar[str] = "reproduction"

    runs: int
    seed: int
    cases: Sequence[CaseResult]
    agrees: bool = attrs.field(init=False)

    @agrees.default
    def _all_agree(self) -> bool:
        return not any(row.disagreements for case in self.cases for row in case.comparisons)

    def document(self) -> Document:
        rows = [(case.name, row) for case in self.cases for row in case.comparisons]
        faults = [
            f"{name}, {row.quantity}: {'; '.join(row.disagreements)}."
            for name, row in rows
            if row.disagreements
        ]
        return Document(
            "The examples and experiments of Shin, Ramdas and Rinaldo",
            [
                f"{self.runs:,} runs of each design, seed {self.seed}. Figures are biases unless "
                "named otherwise, ± one standard error.",
                *map(_table, self.cases),
                "A figure agrees if the predicted sign is the published one, and the measurement "
                f"is within {TOLERANCE} standard errors of that sign and of the reference, whose "
                "own error counts too. After ≤ or ≥ the reference is a bound, and only its wrong "
                "side disagrees. A share of 0 ± 0 means that no run showed it: it is below "
                f"{3 / self.runs:.1g}, with 95% confidence. A separate simulation was made with "
                "other code: those numbers are not from a paper.",
                Bullets("Disagreements", faults),
                f"{len(rows) - len(faults)} of {len(rows)} figures agree.",
            ],
        )

    def plot(self) -> "Figure":
        """A panel for each case, with each measurement above its reference."""
        from adaptive_bias.report.plots import MARK, REFERENCE, panels_figure

        title = f"Measured and reference values, with bars of {TOLERANCE} standard errors"
        figure, panels = panels_figure(title, len(self.cases))
        legend: dict[str, Any] = {}
        for axes, case in zip(panels, self.cases, strict=True):
            for height, row in enumerate(case.comparisons):
                marks = [("measured", row.measured.value, row.measured.se, -0.15, "o", MARK)]
                if known := row.reference:
                    name, marker = _MARKERS[known.relation]
                    marks.append((name, known.value, known.se, 0.15, marker, REFERENCE))
                for label, value, se, shift, shape, colour in marks:
                    legend[label] = axes.errorbar(
                        value, height + shift, xerr=TOLERANCE * se, fmt=shape, ms=3.5, color=colour
                    )
            labels = [r.quantity + " (disagrees)" * bool(r.disagreements) for r in case.comparisons]
            axes.set_yticks(range(len(labels)), labels, fontsize=8)
            axes.set_ylim(len(labels) - 0.4, -0.6)
            axes.axvline(0, color=REFERENCE, linewidth=1, linestyle="--")
            axes.locator_params(axis="x", nbins=5)
            axes.set_title(case.name, fontsize=9.5)
            axes.set_xlabel("bias, unless named otherwise", fontsize=8)
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, frameon=False)
        return figure


def _table(case: CaseResult) -> Table:
    title = f"{case.name}: {case.description}"
    if sources := sorted({row.reference.source for row in case.comparisons if row.reference}):
        title += f" Reference: {', '.join(sources)}."
    return Table(title, _COLUMNS, [*map(_cells, case.comparisons)], labels=2)


def _cells(row: Comparison) -> tuple[str, ...]:
    return (
        row.quantity,
        row.predicted.label if row.predicted else "",
        row.measured.text(signed=True),
        str(row.reference or "sign only"),
        "NO" if row.disagreements else "yes",
    )
