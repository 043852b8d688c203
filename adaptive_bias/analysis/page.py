"""An analysis as a page: the figure to report, the evidence, and a methods paragraph."""

import functools
from typing import TYPE_CHECKING

import attrs

from adaptive_bias.report.document import Bullets, clipped
from adaptive_bias.report.interval_plots import plot_interval_panel
from adaptive_bias.report.page import Block, Facts, Page, Plot, Plots, Quote
from adaptive_bias.report.result import listed, numbered
from adaptive_bias.rules.wording import design_in_words
from adaptive_bias.theory.wording import signs_and_reasons, signs_for_methods

if TYPE_CHECKING:
    from adaptive_bias.analysis.result import Analysis, Method

_LONGEST_LABEL, _LONGEST_NOTE, _MOST_NAMED = 80, 600, 8


def analysis_page(result: "Analysis") -> Page:
    """Everything but the seed and the versions, which every page has."""
    labels = [clipped(label, _LONGEST_LABEL) for label in result.labels]
    notes = [clipped(note, _LONGEST_NOTE) for note in result.notes]
    if labels != list(result.labels):
        notes.append("Long labels are shortened here. The JSON result has them whole.")
    result = attrs.evolve(result, labels=labels)
    names, interval = [result._name(arm) for arm in result._shown()], result._interval_name
    plots = [
        Plot(
            functools.partial(plot_interval_panel, names, panel, interval),
            f"Each arm's raw and adjusted {panel.title}, with its {interval}.",
            panel.title.capitalize(),
        )
        for panel in result._panels()
    ]
    design, signs = _design(result), result.prediction
    return Page(
        f"Analysis of {result.pulls.sum():,} pulls",
        str(result.design or ""),
        [result.headline, result.explanation],
        {
            "Figures": result._tables(),
            "Plots": [Plots(plots, "An interval that reaches the edge may go on beyond it.")],
            "The design": [Facts(design)],
            "The predicted sign, and why": signs_and_reasons(signs) if signs else _no_sign(result),
            "Assumptions": [
                *result._assumptions(),
                Bullets("Signs are predicted assuming", signs.assumptions if signs else ()),
            ],
            "Checks and notes": [Bullets("", [*result._checks(), *notes])],
            "Methods": [Quote(" ".join([*design.values(), *_methods(result)]))],
        },
    )


def _is_contradicted(result: "Analysis") -> bool:
    return bool(result.design_check and result.design_check.contradicted)


def _no_sign(result: "Analysis") -> list[Block]:
    cause = "the log contradicts the design" if result.design else "no design is declared"
    return [f"No sign is predicted, since {cause}. The raw means may be biased either way."]


def _design(result: "Analysis") -> dict[str, str]:
    count = len(result.labels)
    names = [repr(label) for label in result.labels[:_MOST_NAMED]]
    names += [f"{count - _MOST_NAMED:,} more"] * (count > _MOST_NAMED)
    arms = f"The log has {result.pulls.sum():,} pulls of {count:,} arm{'s' * (count > 1)}"
    arms += f", numbered from 0: {listed(names)}." if result.design else f": {listed(names)}."
    if result.control is not None:
        arms += f" The control is {result.labels[result.control]!r}."
    if result.chosen is not None:
        arms += f" The arm reported as the winner is {result.labels[result.chosen]!r}."
    if result.design is None:
        return {
            "Arms": arms,
            "Direction": f"{'Lower' if result.lower_is_better else 'Higher'} rewards are better.",
            "Design": "How the arms were sampled, and why the experiment stopped, is not declared.",
        }
    status = "The following design was declared."
    if _is_contradicted(result):
        status = "This design was declared, but the log contradicts it, so it was not used."
    return {"Arms": arms, "Design": status, **design_in_words(result.design)}


def _by(method: "Method") -> str:
    """The end of a sentence that names a method, and then what it assumes."""
    summary = method.summary.replace("`", "").rstrip(".")
    text = f"the {method.validity.value} method {method.name}" + f" (“{summary}”)" * bool(summary)
    return f"{text}. {numbered('It rests on the following', method.assumptions)}".rstrip()


def _methods(result: "Analysis") -> list[str]:
    point, limits = result.method, result.interval_method
    said = [
        f"We analysed the log with adaptive-bias {result.versions['adaptive_bias']} "
        f"(seed {result.seed})."
    ]
    if result.design and not _is_contradicted(result):
        said.append("The checks that the log allows did not contradict the design.")
    if result.design and result.design.rewinder:
        said.append("Although the design rewinds, all figures use every pull.")
    if result.drift:
        found = "found" if result.drift.drifts else "did not find"
        said.append(f"A test {found} drift in the arms' means (p = {result.drift.p_value:.2g}).")
    said.append(f"Means were estimated by {_by(point)}")
    if limits is None:
        said.append("No intervals are given, since the log does not show the rewards' spread.")
    elif limits == point:
        said.append(f"The {result._interval_name}s come from the same method.")
    else:
        said.append(f"The {result._interval_name}s come from {_by(limits)}")
    said.append(
        "An arm for which the method gives no estimate keeps its raw mean"
        + (", and every estimate is kept within its interval." if limits else ".")
    )
    if result.prediction:
        said.append(signs_for_methods(result.prediction))
    return said
