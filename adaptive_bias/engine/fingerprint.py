"""Everything that a function's compiled code depends on, as a digest.

The digest covers the bytecode, the helpers that it calls and the constants that they read.
Whatever cannot be digested is never compiled either, so a cached kernel cannot go stale.
"""

import dis
import enum
import functools
import hashlib
import types
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from adaptive_bias import compilable

_KNOWN_TO_NUMBA = {"builtins", "math", "cmath", "operator", "_operator", "numpy", "numba"}
_SCALARS = (type(None), bool, int, float, complex, str, bytes, np.number, np.bool_)


class Kind(enum.Enum):
    """How compiled code can use a Python object that it names."""

    CONSTANT = enum.auto()
    KNOWN = enum.auto()
    FUNCTION = enum.auto()
    STRUCT = enum.auto()
    NAMESPACE = enum.auto()
    OPAQUE = enum.auto()


def unwrapped(value: Any) -> Any:
    """The Python function behind a numba dispatcher, or else the value itself."""
    return value.py_func if type(value).__name__ == "CPUDispatcher" else value


def _package(value: Any) -> str:
    if isinstance(value, np.ufunc):
        return "numpy" if getattr(np, value.__name__, None) is value else ""
    if isinstance(value, types.ModuleType):
        return value.__name__.partition(".")[0]
    if isinstance(value, types.FunctionType):
        # Not __module__, which functools.wraps copies from whatever was wrapped.
        return str(value.__globals__.get("__name__")).partition(".")[0]
    is_routine = type(value).__name__ in ("builtin_function_or_method", "_ArrayFunctionDispatcher")
    return str(value.__module__).partition(".")[0] if is_routine or type(value) is type else ""


def kind_of(value: Any) -> Kind:
    """Classify a global, a closure variable or an attribute of a module."""
    if isinstance(value, _SCALARS):
        return Kind.CONSTANT
    if isinstance(value, enum.Enum):
        return kind_of(value.value) if isinstance(value.value, _SCALARS) else Kind.OPAQUE
    if type(value) is np.ndarray:
        return Kind.CONSTANT if value.dtype.kind in "biuf" else Kind.OPAQUE
    if isinstance(value, tuple):
        plain = all(kind_of(item) is Kind.CONSTANT for item in value)
        return Kind.CONSTANT if plain else Kind.OPAQUE
    if _package(value) in _KNOWN_TO_NUMBA:
        return Kind.KNOWN
    if isinstance(value, types.FunctionType):
        return Kind.FUNCTION
    if isinstance(value, type) and value in compilable.STRUCTS:
        return Kind.STRUCT
    return Kind.NAMESPACE if isinstance(value, types.ModuleType | type) else Kind.OPAQUE


def constant_text(value: Any) -> str:
    """Text that differs between any two constants."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, tuple):
        return f"{getattr(value, '_fields', '')}({','.join(map(constant_text, value))})"
    if isinstance(value, frozenset):
        return f"{{{','.join(sorted(map(constant_text, value)))}}}"
    if isinstance(value, types.CodeType):
        return _code_text(value)
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}={constant_text(value.value)}"
    if isinstance(value, np.generic):
        return f"{value.dtype}:{value.tobytes().hex()}"
    return f"{type(value).__name__}:{value!r}"


@functools.lru_cache(maxsize=4096)
def _code_text(code: types.CodeType) -> str:
    shape = (code.co_argcount, code.co_kwonlyargcount, code.co_varnames, code.co_freevars)
    body = (code.co_code, code.co_exceptiontable, code.co_names, constant_text(code.co_consts))
    return digest(repr((shape, body)))


def digest(text: str) -> str:
    """A short, collision-free name for some text."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


@functools.lru_cache(maxsize=4096)
def names_in(code: types.CodeType) -> tuple[str, ...]:
    """Every global or attribute that the code could name, through ``getattr`` too."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            names.update(names_in(constant))
        elif isinstance(constant, str) and constant.isidentifier():
            names.add(constant)
    return tuple(sorted(names))


@functools.lru_cache(maxsize=4096)
def _global_names(code: types.CodeType) -> tuple[str, ...]:
    names = {i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"}
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            names.update(_global_names(constant))
    return tuple(sorted(names))


def globals_of(function: types.FunctionType) -> Iterator[tuple[str, Any]]:
    """The globals that a function reads."""
    for name in _global_names(function.__code__):
        if name in function.__globals__:
            yield name, function.__globals__[name]


def closure_of(function: types.FunctionType) -> Iterator[Any]:
    """The values that a function closes over, with None for one that is not bound yet."""
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:
            yield None


def members_of(namespace: Any, names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """The attributes of a module or a class that have one of these names."""
    for name in names:
        if not name.startswith("__") and hasattr(namespace, name):
            yield name, getattr(namespace, name)


def methods_of(cls: type) -> Iterator[tuple[str, types.FunctionType, bool]]:
    """A struct's methods and properties: the name, the function, and whether it is a property."""
    members = {name: item for base in reversed(cls.__mro__) for name, item in vars(base).items()}
    for name, member in members.items():
        function = member.fget if isinstance(member, property) else member
        if isinstance(function, types.FunctionType) and not name.startswith("__"):
            yield name, function, isinstance(member, property)


class Fingerprinter:
    """Digests functions, and gathers every name that they and their helpers use."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self._seen: dict[tuple[int, tuple[str, ...]], int] = {}
        # An id is unique only while its object lives.
        self._alive: list[object] = []

    def of(self, function: types.FunctionType) -> str:
        """The digest of a function."""
        if _package(function) != "adaptive_bias":
            return self.walk(function)
        text, names = _of_library_function(function)
        self.names |= names
        return text

    def walk(self, function: types.FunctionType) -> str:
        """`of`, computed afresh."""
        if earlier := self._visit(function, ()):
            return earlier
        names = names_in(function.__code__)
        self.names.update(names)
        keywords = sorted((function.__kwdefaults__ or {}).items())
        values = [*closure_of(function), *(function.__defaults__ or ()), *keywords]
        parts = [f"{name}={self._text(value, names)}" for name, value in globals_of(function)]
        parts += [self._text(value, names) for value in values]
        return digest(";".join([_code_text(function.__code__), *parts]))

    def _visit(self, value: object, names: tuple[str, ...]) -> str:
        if (id(value), names) in self._seen:
            return f"seen {self._seen[id(value), names]}"
        self._seen[id(value), names] = len(self._seen)
        self._alive.append(value)
        return ""

    def _text(self, value: Any, names: tuple[str, ...]) -> str:
        value = unwrapped(value)
        match kind_of(value):
            case Kind.CONSTANT:
                return constant_text(value)
            case Kind.KNOWN:
                return f"{getattr(value, '__module__', '')}.{value.__name__}"
            case Kind.FUNCTION:
                return self.of(value)
            case Kind.STRUCT:
                # What a struct offers is not thereby used, so its names are not gathered.
                methods = [(name, Fingerprinter().of(f)) for name, f, _ in methods_of(value)]
                return repr((list(attrs.fields_dict(value)), methods))
            case Kind.NAMESPACE:
                return self._visit(value, names) or repr(
                    [(name, self._text(member, names)) for name, member in members_of(value, names)]
                )
            case _:
                return f"opaque {type(value).__name__}"


@functools.cache
def _of_library_function(function: types.FunctionType) -> tuple[str, frozenset[str]]:
    """The library's own code does not change while it runs, so each function is walked once."""
    if function.__module__ == compilable.__name__:  # Compiled code uses its twin.
        return function.__name__, frozenset()
    fingerprinter = Fingerprinter()
    return fingerprinter.walk(function), frozenset(fingerprinter.names)
