"""From JSON data to the fields of a result, by their types. It undoes `plain`."""

import functools
import math
import re
import reprlib
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import cattrs
import numpy as np
from cattrs.cols import homogenous_tuple_structure_factory
from cattrs.gen import make_dict_structure_fn
from numpy.typing import NDArray

from adaptive_bias.parameterised import Parameterised
from adaptive_bias.planning.scenarios import Key
from adaptive_bias.registry.listing import Declaration
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.report.result import Result
from adaptive_bias.rules import Design, Monotonicity, Rule
from adaptive_bias.saved_results import parts
from adaptive_bias.verification.report import Verification

_Hook = Callable[[Any, Any], Any]
_WORDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list"}


def _exactly(value: Any, kind: type) -> Any:
    # cattrs would convert instead, and so read "false" as true and 2.5 runs as 2.
    if type(value) is not kind:
        raise ValueError(f"{reprlib.repr(value)} is not {_WORDS.get(kind, 'a table')}")
    return value


def _number(value: Any, _: object = None) -> Any:
    if type(value) in (int, float):
        return value
    if value is None or value in tuple(parts.INFINITIES):
        return parts.INFINITIES.get(value, math.nan)
    raise ValueError(f"{reprlib.repr(value)} is not a number")


def _array(value: Any, dtype: Any) -> Any:
    is_whole = np.issubdtype(dtype, np.integer)

    def items(row: Any) -> Any:
        if isinstance(row, list):
            return [items(item) for item in row]
        return _exactly(row, int) if is_whole else _number(row)

    return np.array(items(_exactly(value, list)), dtype=dtype)


def _array_hook(kind: Any) -> _Hook:
    # By its version, numpy spells the type as NDArray[float64] or ndarray[Any, dtype[float64]].
    scalar = typing.get_args(kind)[-1]
    return lambda value, _: _array(value, (*typing.get_args(scalar), scalar)[0])


def _estimate(table: Any, _: object) -> Estimate:
    value, se = (
        _array(item, np.float64) if isinstance(item, list) else _number(item)
        for item in (table["value"], table["se"])
    )
    if np.shape(value) != np.shape(se):
        raise ValueError("value and se differ in length")
    if np.any(se < 0):
        raise ValueError(f"the standard error {np.nanmin(se):g} is negative")
    return Estimate(value, se)


def _key(text: str, kind: Any) -> Any:
    if kind != Key:
        return kind(text)
    found = re.fullmatch(r"(.*)\[(\d+)\]", text)
    return (found[1], int(found[2])) if found else (text, None)


def _mapping_hook(kind: Any, converter: cattrs.Converter) -> _Hook:
    keys, values = typing.get_args(kind)
    hook = converter.get_structure_hook(values)
    return lambda table, _: {
        _key(key, keys): hook(item, values) for key, item in _exactly(table, dict).items()
    }


def _sequence_hook(kind: Any, converter: cattrs.Converter) -> _Hook:
    hook = homogenous_tuple_structure_factory(kind, converter)
    return lambda value, _: hook(_exactly(value, list), kind)


def _class_hook(cls: Any, converter: cattrs.Converter) -> _Hook:
    unsaved: dict[str, Any] = {
        field.name: cattrs.override(omit=True)
        for field in attrs.fields(cls)
        if not field.metadata.get("saved", True)
    }
    hook = make_dict_structure_fn(cls, converter, _cattrs_use_alias=True, **unsaved)

    def load(table: Any, _: object) -> Any:
        _exactly(table, dict)
        # Left to its default, it would claim to have been made by this installation.
        if issubclass(cls, Result) and "adaptive_bias" not in table.get("versions", ()):
            raise ValueError("the key 'versions' is missing, or lacks this library's")
        return hook(table, cls)

    return load


def _subclass_of(base: type) -> Callable[[Any], bool]:
    return lambda kind: isinstance(kind, type) and issubclass(kind, base)


def _generic(*origins: object) -> Callable[[Any], bool]:
    return lambda kind: typing.get_origin(kind) in origins


@functools.cache
def converter() -> cattrs.Converter:
    """Its ``structure(data, cls)`` loads a result. Of two hooks that fit, the later is used."""
    made = cattrs.Converter()
    made.register_structure_hook_factory(attrs.has, _class_hook)
    made.register_structure_hook_factory(_generic(np.ndarray, NDArray), _array_hook)
    made.register_structure_hook_factory(_generic(Mapping), _mapping_hook)
    made.register_structure_hook_factory(_generic(Sequence), _sequence_hook)
    made.register_structure_hook_func(_subclass_of(Parameterised), parts.part)
    made.register_structure_hook_func(_subclass_of(Design), lambda table, _: parts.design(table))
    hooks: dict[Any, _Hook] = {
        **dict.fromkeys((str, int, bool), _exactly),
        float: _number,
        Estimate: _estimate,
        Rule | Design: lambda v, _: parts.part(v) if "name" in v else parts.design(v),
        Declaration: lambda v, _: v if isinstance(v, str) else tuple(map(Monotonicity, v)),
        # A prediction's verification, whose class is a layer above it.
        Result | None: lambda v, _: None if v is None else made.structure(v, Verification),
    }
    for kind, hook in hooks.items():
        made.register_structure_hook(kind, hook)
    made.register_structure_hook_func(lambda kind: kind is Any, lambda v, _: parts.loose(v))
    return made
