"""From one table, a name and its parameters, to a rule or an arm."""

import inspect
import reprlib
from collections.abc import Mapping
from typing import Any

from adaptive_bias import registry
from adaptive_bias.arms import Arm
from adaptive_bias.errors import InputError
from adaptive_bias.experiment_files.places import check_keys, located
from adaptive_bias.experiment_files.scipy_arms import SCIPY_PREFIX, scipy_arm
from adaptive_bias.registry.catalogue import Bases, kind_of
from adaptive_bias.rules import Rule


def build(table: object, bases: Bases) -> Any:
    """The rule or arm of this kind that a table describes."""
    if not isinstance(table, dict):
        raise InputError(
            f"{reprlib.repr(table)} is not a table. Give one table, which holds "
            f'name = "..." and the parameters of the {kind_of(bases)}.'
        )
    given = dict(table)
    name = given.pop("name", None)
    if not isinstance(name, str):
        problem = "The key 'name' is missing" if name is None else f"name is {reprlib.repr(name)}"
        raise InputError(f'{problem}. Write name = "...", with the name of a {kind_of(bases)}.')
    if ":" in name:
        raise InputError(
            f"{name!r} names a module, and a file is not allowed to import code. Install the "
            "class as a plugin, and give its name alone."
        )
    if name.lower().startswith(SCIPY_PREFIX) and issubclass(Arm, bases):
        return scipy_arm(name, given)
    return construct(registry.installed().find(name, bases).cls, given)


def construct(cls: type, given: Mapping[str, object], *, in_file: bool = True) -> Any:
    """Call a class with parameters that are plain data. Tables among them become rules or arms.

    ``in_file`` is False for parameters from the command line, where errors have other fixes.
    """
    everything = inspect.signature(cls).parameters.values()
    named = {p.name: p for p in everything if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    if not any(p.kind is p.VAR_KEYWORD for p in everything):
        check_keys(cls.__name__, given, named, in_file=in_file)
    if missing := [key for key, p in named.items() if p.default is p.empty and key not in given]:
        fix = f"a line such as {missing[0]} = ..." if in_file else f"--set {missing[0]}=..."
        raise InputError(f"{cls.__name__} needs {' and '.join(missing)}. Add {fix}")
    arguments = {}
    for key, value in given.items():
        # TOML has no null.
        is_none = value == "none" and key in named and _allows_none(named[key])
        arguments[key] = None if is_none else argument(key, value)
    try:
        return cls(**arguments)
    except InputError:
        raise
    except Exception as error:  # A plugin's class may refuse a value in any way.
        raise InputError(
            f"{cls.__name__} refused {reprlib.repr(given)}: {type(error).__name__}: {error}. "
            "Check its parameters."
        ) from error


def _allows_none(parameter: inspect.Parameter) -> bool:
    annotation = str(parameter.annotation)
    return parameter.default is None or "None" in annotation or "Optional" in annotation


def argument(place: str, value: object) -> object:
    """A plain value, with its lists as tuples and its named tables as rules or arms."""
    if isinstance(value, list):
        return tuple(argument(f"{place}[{i}]", item) for i, item in enumerate(value))
    if isinstance(value, dict) and "name" in value:
        with located(place):
            return build(value, (Rule, Arm))
    return value
