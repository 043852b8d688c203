"""Raw figures against adjusted ones, with intervals."""

from collections.abc import Sequence

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from adaptive_bias.report.plots import FILL, MARK, REFERENCE, lone_panel, panels_figure, plain_label


@attrs.frozen(eq=False)
class IntervalPanel:
    """One quantity for each row. A row whose raw figure is NaN is left empty."""

    title: str
    raw: NDArray[np.float64]
    adjusted: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    zero: bool = attrs.field(default=False, kw_only=True)


def plot_intervals(
    title: str, names: Sequence[str], panels: Sequence[IntervalPanel], interval: str
) -> Figure:
    """A row for each name, and a panel for each quantity."""
    figure, all_axes = panels_figure(title, len(panels))
    figure.set_size_inches(3.5 + 3.5 * len(panels), 1.7 + 0.42 * len(names))
    for number, (axes, panel) in enumerate(zip(all_axes, panels, strict=True)):
        _draw(
            axes, panel, [plain_label(name, 32) if number == 0 else "" for name in names], interval
        )
    return _with_legend(figure)


def plot_interval_panel(names: Sequence[str], panel: IntervalPanel, interval: str) -> Figure:
    """One quantity with no title, for a page."""
    figure, axes = lone_panel(5.1, 1.1 + 0.42 * len(names))
    _draw(axes, panel, [plain_label(name, 18) for name in names], interval)
    return _with_legend(figure)


def _with_legend(figure: Figure) -> Figure:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw(axes: Axes, panel: IntervalPanel, labels: Sequence[str], interval: str) -> None:
    rows = np.arange(len(labels))
    points = np.concatenate([panel.raw, panel.adjusted, [0.0] * panel.zero])
    points = np.append(points[np.isfinite(points)], [] if np.isfinite(points).any() else 0.0)
    widths = (panel.high - panel.low)[np.isfinite(panel.high - panel.low)]
    # One vast interval must not squeeze the rest: it runs off the edge.
    reach = 2 * np.median(widths) if len(widths) else 0.0
    margin = max(reach, 0.1 * np.ptp(points)) or 1.0
    left, right = points.min() - margin, points.max() + margin
    ends = np.nan_to_num([panel.low, panel.high], nan=points[0], neginf=left, posinf=right)
    gap = 0.04 * (right - left)
    left = max(left, min(ends.min(), points.min()) - gap)
    right = min(right, max(ends.max(), points.max()) + gap)
    low, high = (np.clip(limit, left, right) for limit in (panel.low, panel.high))
    axes.hlines(rows, low, high, color=FILL, linewidth=5, label=interval)
    axes.plot(panel.raw, rows, "o", color=REFERENCE, fillstyle="none", label="raw")
    axes.plot(panel.adjusted, rows, "D", color=MARK, markersize=4.5, label="adjusted")
    if panel.zero:
        axes.axvline(0, color=REFERENCE, linewidth=1, linestyle="--")
    axes.set_yticks(rows, labels, fontsize=8.5)
    axes.set(xlim=(left, right), ylim=(len(rows) - 0.5, -0.5), xlabel=panel.title)
