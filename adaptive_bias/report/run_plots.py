"""Plots of single runs. Importing this module imports matplotlib."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from adaptive_bias.report.plots import FILL, MARK, panels_figure

# The first is broad, so that it shows under the second for as long as they agree.
_STYLES: tuple[dict[str, Any], ...] = (
    {"color": FILL, "linewidth": 4, "markersize": 9},
    {"color": MARK, "linewidth": 1.5, "markersize": 4},
)


def plot_runs(
    title: str, arm: int, runs: Mapping[str, tuple[NDArray[Any], NDArray[Any]]]
) -> Figure:
    """One arm's pulls and mean in one or two runs, each given as its arms and its rewards."""
    figure, panels = panels_figure(title, 2)
    for (name, (path, rewards)), style in zip(runs.items(), _STYLES[-len(runs) :], strict=True):
        pulls, times = np.cumsum(path == arm), np.arange(1, len(path) + 1)
        means = np.cumsum(rewards * (path == arm)) / np.where(pulls > 0, pulls, np.nan)
        for axes, values in zip(panels, (pulls, means), strict=True):
            axes.plot(times, values, marker="o" if len(path) <= 40 else "", label=name, **style)
    for axes, what in zip(panels, ("pulls", "sample mean"), strict=True):
        axes.set(xlabel="t", ylabel=f"{what} of arm {arm}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    panels[0].yaxis.set_major_locator(MaxNLocator(integer=True))
    lines, names = panels[0].get_legend_handles_labels()
    figure.legend(lines, names, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return figure
