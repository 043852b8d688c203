"""A simulation as a page: the answer, the evidence, and a methods paragraph."""

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from adaptive_bias.report.document import Bullets
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.report.page import Facts, Page, Plot, Plots, Quote
from adaptive_bias.report.plots import plot_error_panel
from adaptive_bias.report.result import arms_text
from adaptive_bias.rules.wording import arms_in_words, design_in_words
from adaptive_bias.theory.wording import signs_and_reasons, signs_for_methods, signs_in_words

if TYPE_CHECKING:
    from adaptive_bias.experiment.simulation import Simulation

_CLEAR = 4
"""The least standard errors by which a bias must miss zero to be called high or low."""
_LEAST_RUNS = 30


def simulation_page(result: "Simulation") -> Page:
    """Everything but the seed and the versions, which every page has."""
    words = {"Arms": arms_in_words(result.arms), **design_in_words(result.design)}
    plots = [
        Plot(
            functools.partial(plot_error_panel, panel),
            f"A histogram of errors, with a bias of {panel.bias.text(signed=True)}.",
            panel.title,
        )
        for panel in result._panels()
    ]
    caption = (
        "How far the sample mean fell from the true mean, run by run. The histograms use the "
        "first runs and leave out the far tails; each bias is from all the runs."
    )
    scale = (
        f"Bias is the sample mean less the true mean, on average over {result.runs:,} simulated "
        "runs. Figures are ± one standard error."
    ) + " Read them with the notes under the tables." * bool(result.notes)
    return Page(
        "Bias of the sample means, by simulation",
        str(result.design),
        [*_measured(result), signs_in_words(result.prediction.grouped(conditional=False)), scale],
        {
            "The design": [Facts(words)],
            "The predicted sign, and why": signs_and_reasons(result.prediction),
            "Figures": [*result._figures(), Bullets("Notes", result.notes)],
            "Plots": [Plots(plots, caption)],
            "Assumptions": [Bullets("", result.prediction.assumptions)],
            "Methods": [Quote(" ".join([*words.values(), *_methods(result)]))],
        },
    )


def _direction(bias: Estimate, runs: Any) -> Any:
    """1 or -1 where the bias is clearly above or below zero, and otherwise 0."""
    # Errors are skewed, so the fewer the runs, the less a standard error can be trusted.
    margin = _CLEAR * (1 + 10 / np.sqrt(np.maximum(runs, 1))) * bias.se
    # Rounding alone can leave a tiny bias with no error at all.
    is_clear = (np.abs(bias.value) > np.maximum(margin, 1e-12)) & (runs >= _LEAST_RUNS)
    return np.where(is_clear, np.sign(bias.value), 0)


def _one(what: str, bias: Estimate, runs: int) -> str:
    if math.isnan(bias.value):
        return f"No run gave {what}."
    verdict = {1: "is too high on average", -1: "is too low on average", 0: "shows no clear bias"}
    figure, direction = bias.text(signed=True), int(_direction(bias, runs))
    return f"{what[0].upper()}{what[1:]} {verdict[direction]}: its bias is {figure}."


def _measured(result: "Simulation") -> list[str]:
    said, runs = [], result.runs
    if result.chosen_bias:
        said.append(_one("the chosen arm's sample mean", result.chosen_bias, runs))
    if result.chosen_lift_bias:
        what = f"the chosen arm's lift over arm {result.prediction.control}"
        said.append(_one(what, result.chosen_lift_bias, runs))
    if len(result.arms) == 1:
        return said or [_one("the sample mean", result.bias[0], runs)]
    # An arm that few runs pulled has too rough an error to judge by.
    directions = _direction(result.bias, np.rint(runs * (1 - result.never_pulled.value)))
    clauses = [
        f"too {word} for {arms_text(np.flatnonzero(directions == side).tolist())}".replace(
            ", ...", " and others"
        )
        for side, word in ((-1, "low"), (1, "high"))
        if (directions == side).any()
    ]
    start = "taking each arm whether chosen or not, " if result.chosen_bias else ""
    if clauses:
        arm = int(np.argmax(np.where(directions, np.abs(result.bias.value), 0)))
        largest = f"The largest clear bias is {result.bias[arm].text(signed=True)}, for arm {arm}."
        text = f"{start}the sample mean is on average {', and '.join(clauses)}. {largest}"
    elif runs < _LEAST_RUNS:
        text = "there are too few runs to tell which way any arm's sample mean is biased."
    else:
        text = f"{start}no arm's own sample mean shows a clear bias."
    return [*said, text[0].upper() + text[1:]]


def _methods(result: "Simulation") -> list[str]:
    signs = result.prediction
    said = [
        f"We simulated {result.runs:,} independent run{'s' * (result.runs > 1)} of this design "
        f"with adaptive-bias {result.versions['adaptive_bias']} (seed {result.seed})."
    ]
    if result.by_batch:
        said.append(
            "Whole batches were drawn at once, which gives the same distribution as drawing each "
            "reward."
        )
    said.append(
        "An arm's bias was estimated as the average of its reported sample mean less its true "
        "mean, over the runs that pulled it."
    )
    if result.variance_ratio is not None and (result.variance_ratio != 1).any():
        said.append(
            "Control variates from Wald's identity, with weights fitted on separate runs, were "
            "applied to those averages where they could be fitted."
        )
    if result.chosen_bias:
        said.append(
            "The chosen arm's bias is the average error of whichever arm each run chose, and an "
            "arm's bias when chosen is over the runs that chose it."
        )
    if signs.control is not None:
        said.append(f"Lifts are differences from arm {signs.control}, the control.")
    if result.given:
        said.append(f"Biases were also estimated given the event {result.given.event!r}.")
    return [
        *said,
        "Figures are given with one Monte Carlo standard error.",
        signs_for_methods(signs),
    ]
