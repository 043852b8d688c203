"""From names such as ``sampler.delta`` and their values, to an experiment and its arms."""

import difflib
import inspect
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from adaptive_bias.arms import Arm, Bernoulli, as_arms
from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.experiment import Experiment
from adaptive_bias.parameters import check_reals
from adaptive_bias.report.result import listed
from adaptive_bias.rules import Rule
from adaptive_bias.rules.joined import FirstOf

Experiments = Experiment | Callable[..., Experiment]
"""An experiment, or a function that makes one from named values."""

ArmSets = Iterable[Any] | Callable[..., Iterable[Any]] | None
"""Arms, or a function that makes them from named values."""

_Path = tuple[str, ...]


def _children(owner: Any) -> dict[str, Any]:
    if isinstance(owner, FirstOf):
        return {str(number): rule for number, rule in enumerate(owner.written)}
    cls: type = type(owner)
    if not isinstance(owner, Experiment | Rule | Arm) or not attrs.has(cls):
        return {}
    return {f.alias: getattr(owner, f.name) for f in attrs.fields(cls) if f.init}


def _places(owner: Any, path: _Path = (), words: _Path = ()) -> Iterator[tuple[_Path, _Path, Any]]:
    """Each parameter at any depth: its path, the words that may lead to it, and its value."""
    for key, value in _children(owner).items():
        yield (*path, key), (*words, key), value
        yield from _places(value, (*path, key), (*words, key, type(value).__name__))


def _find(owner: Any, name: str) -> tuple[_Path, Any]:
    """The one parameter that a name fits. Steps on the way to it may be left out."""
    asked, places, fitting = tuple(name.split(".")), list(_places(owner)), []
    for path, words, value in places:
        if path == asked:
            return path, value
        ahead = iter(words[:-1])
        if words[-1] == asked[-1] and all(word in ahead for word in asked[:-1]):
            fitting.append((path, value))
    if not fitting:
        # By the last word, since the steps before it are optional and would swamp the likeness.
        near = difflib.get_close_matches(asked[-1], [path[-1] for path, _, _ in places], n=1)
        known = [".".join(path) for path, _, _ in places if not near or path[-1] in near]
        raise InputError(f"{owner} has no parameter {name!r}. {suggestion(name, known)}")
    if len(fitting) > 1:
        names = listed(".".join(path) for path, _ in fitting)
        raise InputError(f"{name!r} fits {names} in {owner}. Give one of those names.")
    return fitting[0]


def _replaced(owner: Any, changes: Mapping[_Path, Any]) -> Any:
    """All at once, since a rule may check one parameter against another."""
    if () in changes:
        rest = {path: value for path, value in changes.items() if path}
        if rest:
            raise InputError(
                f"{'.'.join(next(iter(rest)))} is set, and so is the whole rule that holds it. "
                "Vary only one of them, or give a function that makes the experiment."
            )
        return changes[()]
    children = _children(owner)
    new = {
        key: _replaced(children[key], {p[1:]: v for p, v in changes.items() if p[0] == key})
        for key in {path[0] for path in changes}
    }
    if isinstance(owner, FirstOf):
        return FirstOf(tuple((children | new).values()))
    return attrs.evolve(owner, **new) if new else owner


def _with(owner: Any, values: Iterable[tuple[str, Any]]) -> Any:
    changes: dict[_Path, Any] = {}
    for name, value in values:
        path, _ = _find(owner, "p" if name == "mean" and isinstance(owner, Bernoulli) else name)
        if path in changes:
            raise InputError(f"{'.'.join(path)} of {owner} is set twice. Give it under one name.")
        changes[path] = value
    return _replaced(owner, changes)


def _arms_with(arms: Sequence[Arm], values: Mapping[str, Any]) -> tuple[Arm, ...]:
    changes: list[list[tuple[str, Any]]] = [[] for _ in arms]
    for name, value in values.items():
        rest = name.removeprefix("arms.")
        number, _, parameter = rest.partition(".")
        if name == "means":
            means = check_reals("means", value)
            if len(means) != len(arms):
                raise InputError(
                    f"means is {reprlib.repr(list(means))}, but there are {len(arms)} arms. "
                    "Give one mean for each."
                )
            for of_arm, mean in zip(changes, means, strict=True):
                of_arm.append(("mean", mean))
        elif not number.isdecimal():
            for of_arm in changes:
                of_arm.append((rest, value))
        elif int(number) < len(arms) and parameter:
            changes[int(number)].append((parameter, value))
        else:
            raise InputError(
                f"{name!r} is not a parameter of an arm. Write one such as 'arms.0.mean', with "
                f"an arm from 0 to {len(arms) - 1}."
            )
    return as_arms(_with(arm, of_arm) for arm, of_arm in zip(arms, changes, strict=True))


def _made(source: Any, values: Mapping[str, Any]) -> tuple[Any, set[str]]:
    """What a function makes of the values that it names, and those names."""
    if not callable(source):
        return source, set()
    signature = inspect.signature(source)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
    given = {
        name: value
        for name, value in values.items()
        if name in signature.parameters or (takes_any and name.isidentifier())
    }
    try:
        signature.bind(**given)
    except TypeError as error:
        raise InputError(
            f"The function {getattr(source, '__name__', source)} cannot be called with "
            f"{listed(values)}: {error}. Name its parameters as the values are named."
        ) from None
    return source(**given), set(given)


def check_experiment(name: str, value: object) -> Experiment:
    """An experiment, and nothing else."""
    if not isinstance(value, Experiment):
        raise InputError(f"{name} is {reprlib.repr(value)}. Give an Experiment.")
    return value


def varied(
    experiment: Experiments, arms: ArmSets, values: Mapping[str, Any]
) -> tuple[Experiment, tuple[Arm, ...]]:
    """The experiment and the arms with these values, checked against each other."""
    design, for_design = _made(experiment, values)
    arms, for_arms = _made(arms, values)
    left = {name: value for name, value in values.items() if name not in for_design | for_arms}
    known = as_arms(left.pop("arms", arms))
    of_arms = {n: left.pop(n) for n in list(left) if n == "means" or n.startswith("arms.")}
    design = _with(check_experiment("experiment", design), left.items())
    known = _arms_with(known, of_arms)
    design.check(known)
    return design, known


def is_whole(experiment: Experiments, name: str) -> bool:
    """Whether the name is that of a rule's parameter which now holds a whole number."""
    try:
        return type(_find(experiment, name)[1]) is int
    except InputError:  # It is an arm's or a function's, or else `varied` will explain.
        return False
