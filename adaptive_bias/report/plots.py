"""Figures. Importing this module imports matplotlib."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adaptive_bias.errors import InputError
from adaptive_bias.report.document import clipped, printable
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.report.histogram import Histogram

FILL, MARK, REFERENCE = "#9db8d2", "#c2410c", "#333333"
MAX_PANELS = 36


def plain_label(text: str, width: int) -> str:
    """Text wrapped to a width, with nothing in it read as mathematics."""
    return textwrap.fill(clipped(printable(text), 5 * width // 2), width).replace("$", r"\$")


def panels_figure(title: str, count: int) -> tuple[Figure, list[Axes]]:
    """A titled figure with up to three panels to a row."""
    if not 1 <= count <= MAX_PANELS:
        raise InputError(f"The plot would have {count} panels. Ask for 1 to {MAX_PANELS}.")
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    size = (max(3.7 * columns, 5.5), 2.9 * rows + 0.6)
    figure, grid = plt.subplots(rows, columns, figsize=size, layout="constrained", squeeze=False)
    figure.suptitle(plain_label(title, int(10 * size[0])), fontsize=11)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    for spare in grid.flat[count:]:
        spare.remove()
    return figure, list(grid.flat[:count])


def error_bar_legend(figure: Figure, lines: Mapping[str, Any], columns: int) -> None:
    """Name the lines below the panels, and say what their bars are."""
    figure.legend(
        lines.values(),
        lines,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=8,
        title="Bars are ± 2 standard errors.",
        title_fontsize=8,
    )


def lone_panel(width: float, height: float) -> tuple[Figure, Axes]:
    """A figure of one panel. A page sets several side by side, or on a phone in a column."""
    figure, axes = plt.subplots(figsize=(width, height), layout="constrained")
    axes.spines[["top", "right"]].set_visible(False)
    axes.locator_params(nbins=5)
    return figure, axes


@attrs.frozen(eq=False)
class ErrorPanel:
    """The errors of one sample mean."""

    histogram: Histogram
    title: str
    bias: Estimate
    predicted: str


def plot_errors(title: str, panels: Sequence[ErrorPanel]) -> Figure:
    """A histogram of each panel's errors, with zero and the bias marked."""
    figure, all_axes = panels_figure(title, len(panels))
    for axes, panel in zip(all_axes, panels, strict=True):
        heading = f"{plain_label(panel.title, 40)}\npredicted {panel.predicted}"
        axes.set_title(heading, fontsize=9.5, pad=20)  # Room for the legend.
        _draw_errors(axes, panel)
    return figure


def plot_error_panel(panel: ErrorPanel) -> Figure:
    """One histogram with no title, for a page."""
    figure, axes = lone_panel(3.3, 2.6)
    axes.set_title(f"predicted {panel.predicted}", fontsize=9.5, pad=20)
    _draw_errors(axes, panel)
    return figure


def _draw_errors(axes: Axes, panel: ErrorPanel) -> None:
    axes.set_xlabel("sample mean − true mean")
    found = panel.histogram
    if not found.runs:
        axes.text(0.5, 0.5, "no runs", ha="center", transform=axes.transAxes)
        return
    edges = np.linspace(found.low, found.high, len(found.counts) + 1)
    axes.bar(edges[:-1], found.counts / found.runs, np.diff(edges), align="edge", color=FILL)
    axes.axvline(0, color=REFERENCE, linewidth=1, linestyle="--", label="no bias")
    label = f"bias {panel.bias.text(signed=True)}"
    axes.axvline(panel.bias.value, color=MARK, linewidth=1.8, label=label)
    axes.set_ylabel("share of runs")
    # Above the panel, since the lines can fall anywhere within it.
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
        fontsize=8,
        frameon=False,
        borderaxespad=0.1,
        columnspacing=1,
        handlelength=1.5,
    )
