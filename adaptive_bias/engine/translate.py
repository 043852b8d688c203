"""Turning plain Python functions, with their helpers, into numba functions.

A function is copied, never changed: in the copy's globals each helper is replaced by its own
translation. So a rule needs no decorator, and each compile sees today's constants.
"""

import builtins
import functools
import types
from typing import Any

import attrs
import numba
from numba.extending import overload_attribute, overload_method, register_jitable

from adaptive_bias.engine import intrinsics, structs
from adaptive_bias.engine.fingerprint import (
    Fingerprinter,
    Kind,
    closure_of,
    globals_of,
    kind_of,
    members_of,
    methods_of,
    names_in,
    unwrapped,
)
from adaptive_bias.engine.inlining import HelperCompiler
from adaptive_bias.engine.records import Field, Layout

_OPTIONS = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": HelperCompiler,
}


class Uncompilable:
    """Stands in for a value that has no fingerprint, so that code which uses it cannot compile."""


def _is_library(function: types.FunctionType, *packages: str) -> bool:
    module = str(function.__globals__.get("__name__"))
    return module.startswith(tuple(f"adaptive_bias.{package}" for package in packages or [""]))


def _options(function: types.FunctionType) -> dict[str, Any]:
    # Inlining lets a lane loop vectorise. Only the engine's own indices are trusted.
    trusted = _is_library(function, "engine", "randomness", "rules.views")
    return {**_OPTIONS, "forceinline": True, "boundscheck": not trusted}


class Translator:
    """Translates functions, each once."""

    def __init__(self) -> None:
        self._done: dict[tuple[Any, ...], Any] = {}

    def dispatcher(self, function: types.FunctionType) -> Any:
        """The numba function for a Python one."""
        if function in intrinsics.TWINS:
            return intrinsics.TWINS[function]
        if self is not LIBRARY and _is_library(function):
            return LIBRARY.dispatcher(function)
        if (function,) not in self._done:
            copy = _blank_copy(function)
            # njit allows recursion, but compiles again for each literal argument.
            decorate = register_jitable if self is LIBRARY else numba.njit
            # Recorded before it is filled in, in case it calls itself.
            self._done[function,] = decorate(**_options(function))(copy)
            self._fill(copy, function)
        return self._done[function,]

    def copy(self, function: types.FunctionType) -> types.FunctionType:
        """A Python function that numba can compile as it stands."""
        copy = _blank_copy(function)
        self._fill(copy, function)
        return copy

    def _fill(self, copy: types.FunctionType, function: types.FunctionType) -> None:
        names = names_in(function.__code__)
        copy.__globals__.update(
            (name, self._value(value, names)) for name, value in globals_of(function)
        )
        for cell, value in zip(copy.__closure__ or (), closure_of(function), strict=True):
            cell.cell_contents = self._value(value, names)
        if function.__defaults__:
            copy.__defaults__ = tuple(self._value(value, names) for value in function.__defaults__)

    def _value(self, value: Any, names: tuple[str, ...]) -> Any:
        value = unwrapped(value)
        match kind_of(value):
            case Kind.CONSTANT | Kind.KNOWN:
                return value
            case Kind.FUNCTION:
                return self.dispatcher(value)
            case Kind.STRUCT:
                return _struct_constructor(value)
            case Kind.NAMESPACE:
                if (value, names) not in self._done:
                    stand_in = self._done[value, names] = types.ModuleType(value.__name__)
                    for name, member in members_of(value, names):
                        setattr(stand_in, name, self._value(member, names))
                return self._done[value, names]
            case _:
                return Uncompilable()


LIBRARY = Translator()


def _blank_copy(function: types.FunctionType) -> types.FunctionType:
    cells = tuple(types.CellType() for _ in function.__closure__ or ())
    scope = {"__name__": __name__, "__builtins__": builtins}
    copy = types.FunctionType(function.__code__, scope, None, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    # Cached kernels share one symbol table, where two functions of the same name would collide.
    copy.__qualname__ = f"{function.__name__}_{Fingerprinter().of(function)}"
    return copy


def _add_member(
    cls: Any, name: str, function: types.FunctionType, translator: Translator, is_property: bool
) -> None:
    copy = functools.cache(lambda: translator.copy(function))

    @functools.wraps(function)
    def implementation(*arguments: Any, **keywords: Any) -> Any:
        return copy()

    register = overload_attribute if is_property else overload_method
    register(cls, name, jit_options=_options(function), strict=False)(implementation)


@functools.cache
def _struct_constructor(struct: type) -> Any:
    fields = [field.name for field in attrs.fields(struct)]
    cls = structs.new_struct_class(struct.__name__, fields)
    for name, function, is_property in methods_of(struct):
        _add_member(cls, name, function, LIBRARY, is_property)
    return structs.constructor(cls)


def _returning(value: object) -> Any:
    return lambda self: value


def _without_self(function: types.FunctionType) -> Any:
    return lambda self, *arguments: function(*arguments)


@functools.cache
def struct_type(layout: Layout) -> structs.StructType:
    """The numba type of the objects that have this layout."""
    cls = structs.new_struct_class(f"Record_{layout.digest}", list(layout.fields))
    translator = Translator()
    for name, method in layout.methods.items():
        _add_member(cls, name, method, translator, False)
    for name, function in layout.functions.items():
        _add_member(cls, name, _without_self(function), translator, False)
    for name, value in layout.constants.items():
        _add_member(cls, name, _returning(value), translator, True)
    members = tuple(
        structs.field_type(field) if isinstance(field, Field) else struct_type(field)
        for field in layout.fields.values()
    )
    return cls(members, tuple(layout.fields.values()))  # type: ignore[no-any-return]
