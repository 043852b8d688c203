"""From the words on a command line to the rule or the experiment that they name."""

import os
import re
import reprlib
import tomllib
from collections.abc import Sequence
from pathlib import Path

import attrs

from adaptive_bias import registry
from adaptive_bias.arms import Arm
from adaptive_bias.errors import InputError
from adaptive_bias.experiment_files import read_experiment
from adaptive_bias.experiment_files.parts import construct
from adaptive_bias.rules import Design, Rule


@attrs.frozen
class Target:
    """A rule, or an experiment with what else its file gives."""

    subject: Rule | Design
    n_arms: int | None = None
    arms: Sequence[Arm] | None = None
    seed: int | None = None


def is_file(target: str) -> bool:
    """Whether the target is meant as a path, even if nothing is there."""
    return target.lower().endswith(".toml") or os.sep in target or os.path.isfile(target)


def find_target(target: str, settings: Sequence[str]) -> Target:
    """What a name, ``module:name`` or path stands for, given ``KEY=VALUE`` parameters."""
    path, _, name = target.partition(":")
    if path.endswith(".py"):
        raise InputError(
            f"{path!r} is a Python file. Name its module and class, from its own folder: "
            f"{Path(path).stem}:{name or 'MyRule'}"
        )
    if is_file(target):
        _refuse_settings(settings, f"{target} is an experiment file")
        file = read_experiment(target)
        if isinstance(file.arms, int):
            return Target(file.experiment, file.arms, None, file.seed)
        return Target(file.experiment, len(file.arms), file.arms, file.seed)
    found = registry.resolve(target).value
    if isinstance(found, Rule):
        _refuse_settings(settings, f"{target} is a rule that is already built")
        return Target(found)
    return Target(construct(found, assignments(settings), in_file=False))


def _refuse_settings(settings: Sequence[str], reason: str) -> None:
    if settings:
        raise InputError(f"--set cannot be used, since {reason}. Change its parameters there.")


def assignments(
    settings: Sequence[str], option: str = "--set", example: str = "delta=0.1"
) -> dict[str, object]:
    """The values of a repeated option ``KEY=VALUE``, each read as TOML."""
    given: dict[str, object] = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not (key and equals):
            raise InputError(
                f"{option} is {setting!r}. Write KEY=VALUE, such as {option} {example}"
            )
        if key in given:
            raise InputError(f"{option} gives {key} twice. Give it once.")
        given[key] = _value(f"{option} {key}", text)
    return given


def _value(place: str, text: str) -> object:
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        if re.fullmatch(r"[^\W\d][\w-]*", text):  # The shell has eaten the quotes of a word.
            return text
        raise InputError(
            f"{place} is {reprlib.repr(text)}, which is not a TOML value. Write it like "
            '0.1, true, [1, 2] or "some text".'
        ) from None
    return value
