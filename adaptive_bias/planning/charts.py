"""Plots of scenarios. Importing this module imports matplotlib."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adaptive_bias.planning.scenarios import Scenario, cell, heading, is_own_lift, text_of
from adaptive_bias.report.plots import REFERENCE, error_bar_legend, panels_figure, plain_label

_ARMS = 9
_STYLES = ("o-", "s--", "^:", "D-.")
_TICKS = 12


def plot_scenarios(
    title: str,
    scenarios: Sequence[Scenario],
    shown: Sequence[str],
    along: str | None,
    control: int | None = None,
    level: float | None = None,
) -> tuple[Figure, list[Axes]]:
    """A panel for each quantity, against one parameter or else the scenarios' labels."""
    figure, panels = panels_figure(title, len(shown))
    values = [s.label if along is None else cell(s.parameters[along]) for s in scenarios]
    is_numeric = all(type(value) in (int, float) and np.isfinite(value) for value in values)
    ticks = list(dict.fromkeys(values))
    xs: list[Any] = values if is_numeric else [ticks.index(value) for value in values]
    groups: dict[str, list[tuple[float, Scenario]]] = {}
    for x, scenario in sorted(zip(xs, scenarios, strict=True), key=lambda pair: pair[0]):
        others = (f"{k}={text_of(v)}" for k, v in scenario.parameters.items() if k != along)
        groups.setdefault(", ".join(others), []).append((x, scenario))
    legend: dict[str, Any] = {}
    for axes, quantity in zip(panels, shown, strict=True):
        legend |= _draw(axes, quantity, groups, is_numeric, control)
        axes.set_title(heading(quantity), fontsize=9.5)
        axes.set_xlabel(plain_label(along or "", 40))
        if quantity.endswith("bias"):
            axes.axhline(0, color=REFERENCE, linewidth=0.6, zorder=0)
        if quantity.endswith("coverage") and level:
            line = axes.axhline(level, color=REFERENCE, linewidth=0.8, linestyle="--", zorder=0)
            legend[f"nominal {100 * level:g}%"] = line
        if not is_numeric:
            at = range(0, len(ticks), -(-len(ticks) // _TICKS))
            labels = [plain_label(text_of(ticks[i]), 22) for i in at]
            axes.set_xticks(at, labels, rotation=25, ha="right", fontsize=8)
            axes.set_xlim(-0.5, len(ticks) - 0.5)
        elif min(xs) > 0 and max(xs) > 10 * np.median(xs) - 9 * min(xs):  # Crowded at the left.
            axes.set_xscale("log")
    error_bar_legend(figure, legend, 4 if len(legend) == 4 and max(map(len, legend)) < 15 else 3)
    return figure, panels


def _draw(
    axes: Axes,
    quantity: str,
    groups: Mapping[str, Sequence[tuple[float, Scenario]]],
    is_numeric: bool,
    control: int | None,
) -> dict[str, Any]:
    """A colour for each arm and a style for each group. Returns the lines by their labels."""
    drawn = {}
    for number, (group, points) in enumerate(groups.items()):
        arms = list(dict.fromkeys(k for _, s in points for q, k in s.figures if q == quantity))
        arms = [arm for arm in arms if not is_own_lift((quantity, arm), control)]
        arms, style = arms[:_ARMS], _STYLES[number % len(_STYLES)]
        for place, arm in enumerate(arms):
            key = quantity, arm
            x, value, se = np.transpose(
                [
                    (x, s.figures[key].value, s.figures[key].se)
                    for x, s in points
                    if key in s.figures
                ]
            )
            if not is_numeric:  # Side by side, and not joined.
                x += 0.5 * ((number * len(arms) + place + 0.5) / (len(groups) * len(arms)) - 0.5)
            bars = axes.errorbar(
                x,
                value,
                2 * se,
                fmt=style if is_numeric else style[0],
                ms=3.5,
                lw=1.2,
                color=REFERENCE if arm is None else f"C{arm}",
                alpha=0.6 ** (number // len(_STYLES)),
            )
            who = "whole run" if arm is None else f"arm {arm}"
            drawn[plain_label(f"{who}, {group}" if group else who, 45)] = bars
    return drawn
