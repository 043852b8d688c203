"""A digest of rules, arms or functions that is the same in any process, if they would act alike.

A kernel's fingerprint will not do: it leaves out parameters, and all that only Python can read.
"""

import functools
import site
import sys
import types
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from adaptive_bias.engine.fingerprint import (
    Kind,
    closure_of,
    constant_text,
    digest,
    globals_of,
    kind_of,
    members_of,
    names_in,
    unwrapped,
)
from adaptive_bias.parameterised import Parameterised

_SPECIAL_METHODS = ("__call__", "__getattr__", "__getitem__")


def identity_of(value: object) -> str:
    """The digest of a value's data, its code, and all that the code names."""
    return digest(_Walk().text(value))


def _package(module: object) -> str:
    return str(module).partition(".")[0]


@functools.cache
def _is_installed(package: str) -> bool:
    if package == "__main__":
        return False
    if package == "adaptive_bias" or package in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return file.startswith((*site.getsitepackages(), site.getusersitepackages()))


class _Walk:
    def __init__(self) -> None:
        # Each value is held, since an id is unique only while its object lives.
        self._seen: dict[tuple[int, tuple[str, ...]], tuple[object, str]] = {}
        self._plugins: set[str] = set()

    def text(self, value: Any, names: tuple[str, ...] = ()) -> str:
        """``names`` are those that the code which reached this value could look up in it."""
        value = unwrapped(value)
        if not isinstance(value, tuple) and kind_of(value) is Kind.CONSTANT:
            return constant_text(value)
        key = id(value), names if isinstance(value, types.ModuleType) else ()
        if key not in self._seen:
            self._seen[key] = value, "itself"
            self._seen[key] = value, digest(repr(self._parts(value, names)))
        return self._seen[key][1]

    def _library(self, module: object, name: str) -> str | None:
        """An installed library's code is known by its name and version."""
        package = _package(module)
        if package in self._plugins or not _is_installed(package):
            return None
        return f"{module}.{name} {getattr(sys.modules.get(package), '__version__', '')}"

    def _named(self, items: Iterable[tuple[Any, Any]], names: tuple[str, ...] = ()) -> list[Any]:
        return [(self.text(key), self.text(item, names)) for key, item in items]

    def _parts(self, value: Any, names: tuple[str, ...]) -> object:
        match value:
            case list() | tuple():
                return getattr(value, "_fields", ()), [self.text(item, names) for item in value]
            case set() | frozenset():
                return sorted(map(self.text, value))
            case dict() | types.MappingProxyType():
                return self._named(value.items(), names)
            case types.ModuleType():
                return self._library(value.__name__, "") or self._named(
                    members_of(value, names), names
                )
            case types.FunctionType():
                return self._function(value)
            case types.MethodType():
                return self.text(value.__func__), self.text(value.__self__)
            case property():
                return self.text(value.fget)
            case functools.cached_property():
                return self.text(value.func)
            case type():
                return self._class(value)
            case np.random.RandomState():  # scipy's distributions hold NumPy's global one.
                return None
            case _ if callable(value) and hasattr(value, "__wrapped__"):
                return self.text(value.__wrapped__)
            case classmethod():
                return self.text(value.__func__)
        return self._instance(value)

    def _function(self, function: types.FunctionType) -> object:
        code = function.__code__
        names = names_in(code)
        held = [*closure_of(function), function.__defaults__, function.__kwdefaults__]
        body = self._library(function.__globals__.get("__name__"), function.__qualname__) or (
            constant_text(code),
            self._named(globals_of(function), names),
        )
        return body, [self.text(item, names) for item in held]

    def _class(self, cls: type) -> object:
        if issubclass(cls, Parameterised) and _package(cls.__module__) != "adaptive_bias":
            self._plugins.add(_package(cls.__module__))  # Installed or not, a rule's code counts.
        if name := self._library(cls.__module__, cls.__qualname__):
            return name
        members = [
            (name, member)
            for name, member in sorted(vars(cls).items())
            if (name in _SPECIAL_METHODS or not name.startswith(("__", "_abc_")))
            and not isinstance(member, types.MemberDescriptorType)
        ]
        return cls.__name__, [self.text(base) for base in cls.__bases__], self._named(members)

    def _instance(self, value: Any) -> object:
        cls: type = type(value)
        if isinstance(value, Parameterised) or attrs.has(cls):
            return self.text(cls), self._named(sorted(_state_of(value).items()))
        try:
            recipe = value.__reduce_ex__(4)
        except Exception:  # Such as a lock or a file, which holds nothing to compare.
            return self.text(cls)
        if isinstance(recipe, str):
            return recipe
        # A recipe ends with iterators over the items of a list and of a dict.
        return self.text([*recipe[:3], *(list(items or ()) for items in recipe[3:5])])


def _state_of(value: Any) -> Mapping[str, Any]:
    """An object's attributes, less those that it only caches."""
    cls: type = type(value)
    if attrs.has(cls):
        state = {field.name: getattr(value, field.name, None) for field in attrs.fields(cls)}
    else:
        slots = object.__getstate__(value)
        state = dict(slots[1]) if isinstance(slots, tuple) else {}
    for name, item in getattr(value, "__dict__", {}).items():
        if not isinstance(getattr(cls, name, None), functools.cached_property):
            state[name] = item
    return state
