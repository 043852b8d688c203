"""A design in sentences, made from each rule's docstring and its parameters."""

import itertools
import re
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

from adaptive_bias.arms import Arm
from adaptive_bias.parameterised import Parameterised
from adaptive_bias.rules.base import Rule
from adaptive_bias.rules.design import Design

_MOST_ARMS = 6
_WRAPPED = ("sampler", "rule")
_LOWER = (
    "Lower rewards are better, so a rule that seeks the best arm sees the rewards reversed, with "
    "the lowest as the highest. Figures are on the original scale."
)
_TIES = {"uniform": "Ties are broken at random.", "first": "Ties go to the lowest-numbered arm."}
# Where a value reads well in place of its name, as in "after ``n`` pulls" and "arm ``k``".
_IN_PLACE = re.compile(
    r"(?:(?<=arm )|(?<=level )|(?<=With probability )|(?<=the chance ))``(\w+)``"
    r"|``(\w+)``(?= (?:pulls|times|rounds|arms)\b)"
)
_SHORT = reprlib.Repr()
_SHORT.maxtuple = _SHORT.maxlist = 12


def _name(part: Parameterised) -> str:
    return str(part._described()["name"])


def _value(value: Any) -> str:
    if type(value) is float:
        return f"{value:.10g}"
    if type(value) is int:
        return f"{value:,}"
    # Text has no quotes, so a function reads the same once a saved result holds it as text.
    return str(value) if isinstance(value, Parameterised | str) else _SHORT.repr(value)


def _parameters(part: Parameterised) -> dict[str, Any]:
    return {k: v for k, v in part._described().items() if k != "name" and v is not None}


def _stated(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {_value(value)}" for key, value in values.items())


def _sentences(rule: Parameterised, subject: str) -> list[str]:
    """What a rule does, then its other parameters, then any rule that it wraps."""
    left = _parameters(rule)
    inner = {k: left.pop(k) for k in _WRAPPED if isinstance(left.get(k), Parameterised)}

    def in_place(found: re.Match[str]) -> str:
        key = found[1] or found[2]
        return _value(left.pop(key)) if type(left.get(key)) in (int, float) else found[0]

    summary = _IN_PLACE.sub(in_place, rule._doc_sentence())
    for key, held in inner.items():
        summary = summary.replace(f"``{key}``", _name(held))
    summary = re.sub(r"(?<= 1) (pull|time|round|arm)s\b", r" \1", summary.replace("`", ""))
    said = [_introduced(subject, summary.rstrip("."))]
    opening = left.pop("initial_pulls") if type(left.get("initial_pulls")) is int else 0
    ties = _TIES[left.pop("ties")] if left.get("ties") in tuple(_TIES) else None
    if left:
        said.append(f"Here {_stated(left)}.")
    if opening:
        times = "once" if opening == 1 else f"{opening:,} times"
        said.append(f"It starts by pulling each arm {times}, in turn.")
    said += [ties] if ties else []
    return said + [line for held in inner.values() for line in _sentences(held, _name(held))]


def _introduced(subject: str, summary: str) -> str:
    """One sentence, whether the docstring opens with a verb, a clause or a noun."""
    summary = re.sub(r"^The index\b", "Pulls the arm with the largest index", summary)
    lowered = summary[:1].lower() + summary[1:]
    if found := re.match(r"((?:At|After|For|With) [^,:]*?)(?:[,:]|(?<=\d)) ([a-z]+s .*)", summary):
        return f"{found[1]}, {subject.replace('The ', 'the ', 1)} {found[2]}."
    if re.match(r"(?!This |Bayes )[A-Z][a-z]+s |Always ", summary):
        return f"{subject} {lowered}."
    if re.match(r"(A|An|The) ", summary):
        return f"{subject} is {lowered}."
    if re.match(r"Thompson |\w+'s ", summary):
        return f"{subject} is {summary}."
    return f"{subject} is described as: “{summary}”." if summary else f"{subject} is used."


def design_in_words(design: Design) -> dict[str, str]:
    """A few sentences under each of some headings, which also read as one paragraph."""

    def told(rule: Rule) -> str:
        is_mirrored = design.lower_is_better and rule.seeks_high_rewards
        subject = f"The {rule.kind} {_name(rule)}" + ", on the reversed rewards," * is_mirrored
        return " ".join(_sentences(rule, subject))

    stops = [told(rule) for rule in design.stopping.written]
    if len(stops) > 1:
        stops.insert(0, f"The run ends as soon as one of {len(stops)} rules stops it.")
    words = {
        "Direction": _LOWER if design.lower_is_better else "Higher rewards are better.",
        "Sampling": told(design.sampler),
        "Stopping": " ".join(stops),
        "Arm reported": "No arm is singled out: every arm's sample mean is reported.",
        "Time reported": "Means are taken when the run stops.",
    }
    if design.chooser:
        words["Arm reported"] = told(design.chooser)
    if design.rewinder:
        words["Time reported"] = told(design.rewinder)
    return words


def _in_full(arm: Arm) -> str:
    """With its defaults, which the reader of a paper does not know. scipy documents its own."""
    parameters = _parameters(arm)
    return str(arm) if "args" in parameters else f"{_name(arm)}({_stated(parameters)})"


def arms_in_words(arms: Sequence[Arm]) -> str:
    """How many arms there are, and the distributions of the first few."""
    said, start = [], 0
    for text, alike in itertools.islice(itertools.groupby(map(_in_full, arms)), _MOST_ARMS):
        end = start + len(list(alike))
        who = f"arm {start}" if end == start + 1 else f"arms {start} to {end - 1}"
        said.append(f"{text} for {who}")
        start = end
    if start < len(arms):
        said.append(f"and further distributions for the other {len(arms) - start:,}")
    count = "There is one arm" if len(arms) == 1 else f"There are {len(arms):,} arms"
    return f"{count}, with rewards drawn from {', '.join(said)}."
