"""From saved tables to rules, arms, tails and designs, by name alone."""

import contextlib
import math
import reprlib
from typing import Any

from adaptive_bias import registry
from adaptive_bias.arms import Arm, tails
from adaptive_bias.errors import InputError
from adaptive_bias.experiment import Experiment
from adaptive_bias.experiment_files.parts import build, construct
from adaptive_bias.experiment_files.scipy_arms import SCIPY_PREFIX
from adaptive_bias.parameterised import ABOUT
from adaptive_bias.rules import Chooser, Rewinder, Rule, Sampler, StoppingRule
from adaptive_bias.rules.joined import FirstOf
from adaptive_bias.saved_results.absent import STAND_INS, Absent

INFINITIES = {"inf": math.inf, "-inf": -math.inf}


def loose(value: Any) -> Any:
    """A parameter of unknown type, with its lists as tuples and its named tables as parts."""
    if isinstance(value, list):
        return tuple(map(loose, value))
    if not isinstance(value, dict):
        return INFINITIES.get(value, value)
    if isinstance(value.get("name"), str):
        return part(value)
    return {key: loose(item) for key, item in value.items()}


def part(table: Any, base: Any = None) -> Any:
    """The installed rule, arm or tail that a table describes, or else a stand-in for it."""
    if not isinstance(table, dict) or not isinstance(table["name"], str):
        raise ValueError(f"{reprlib.repr(table)} is not a table whose name is text")
    name, about = table["name"], table.get(ABOUT)
    given = {key: loose(item) for key, item in table.items() if key not in ("name", ABOUT)}
    if name == FirstOf.__name__:
        return FirstOf(tuple(part(rule, StoppingRule) for rule in table["rules"]))
    if not any(isinstance(value, Absent) for value in given.values()):
        with contextlib.suppress(InputError):
            made = _installed(name, given, base or (Rule, Arm))
            # A notebook's class can share an installed one's name, and JSON holds no function.
            itself, said = made._about_itself(), about or {"package": "adaptive_bias"}
            if itself["package"] == said["package"] and said.get("text") in (None, itself["text"]):
                return made
    return STAND_INS.get(base, Absent)(name, given, about)


def _installed(name: str, given: dict[str, Any], bases: Any) -> Any:
    if bases is tails.Tail:
        if name not in tails.__all__:
            raise InputError(f"There is no tail class {name!r}.")
        return construct(getattr(tails, name), given)
    if name.startswith(SCIPY_PREFIX):
        return build({"name": name, **{k: _lists(v) for k, v in given.items()}}, bases)
    return construct(registry.installed().find(name, bases).cls, given)


def _lists(value: Any) -> Any:
    return [_lists(item) for item in value] if isinstance(value, tuple) else value


def design(table: Any) -> Experiment:
    """A saved design, ready to run again if its rules are installed."""
    stopping = [part(rule, StoppingRule) for rule in table["stopping"]]
    return Experiment(
        part(table["sampler"], Sampler),
        stopping[0] if len(stopping) == 1 else FirstOf(tuple(stopping)),
        table["chooser"] and part(table["chooser"], Chooser),
        table["rewinder"] and part(table["rewinder"], Rewinder),
        lower_is_better=table["lower_is_better"],
    )
