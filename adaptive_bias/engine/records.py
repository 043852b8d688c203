"""An object as compiled code sees it: a record of 8-byte words, plus constants and methods.

Numbers and arrays are passed at run time, so new values compile nothing. Properties are read
once, in Python. Text and functions are part of the compiled code.
"""

import enum
import functools
import numbers
import struct
import types
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.engine.block import Block
from adaptive_bias.engine.fingerprint import (
    Fingerprinter,
    Kind,
    constant_text,
    digest,
    kind_of,
    unwrapped,
)

_MAX_DEPTH = 6


@attrs.frozen
class Field:
    """A number (``ndim`` 0), an array, or a bare pointer (``ndim`` None)."""

    dtype: str
    ndim: int | None = 0


_REAL = Field("float64")


@attrs.frozen
class Layout:
    """What compiled code needs to know of an object. Equal digests mean equal code."""

    digest: str
    fields: Mapping[str, "Field | Layout"] = attrs.field(eq=False)
    constants: Mapping[str, object] = attrs.field(eq=False, factory=dict)
    methods: Mapping[str, types.FunctionType] = attrs.field(eq=False, factory=dict)
    functions: Mapping[str, types.FunctionType] = attrs.field(eq=False, factory=dict)


@attrs.frozen(eq=False)
class Record:
    """An object's layout, the values of its fields, and the names that its code uses."""

    layout: Layout
    values: tuple[Any, ...]
    names: frozenset[str]


def record_of(instance: object, names: Iterable[str]) -> Record:
    """Describe the named members of a rule or an arm, and all that those reach."""
    fingerprinter = Fingerprinter()
    fingerprinter.names.update(names)
    outline = _Outline(instance, fingerprinter, 0)
    known = 0
    while known < len(fingerprinter.names):
        known = len(fingerprinter.names)
        outline.extend()
    return Record(outline.layout(), tuple(outline.values()), frozenset(fingerprinter.names))


def record_like(model: Record, instance: object) -> Record | None:
    """`record_of` with no search of the code, for an object known to share the model's.

    None if its numbers and arrays are of other types.
    """
    cls: type = type(instance)
    values, floats = [], _float_fields(cls)
    for name, field in model.layout.fields.items():
        data = _as_data(getattr(instance, name, None), name in floats)
        if data is None or data[0] != field:
            return None
        values.append(data[1])
    return Record(model.layout, tuple(values), model.names)


class _Outline:
    """The members of one object that go by any name seen so far."""

    def __init__(self, instance: object, fingerprinter: Fingerprinter, depth: int) -> None:
        self._instance, self._fingerprinter, self._depth = instance, fingerprinter, depth
        cls: type = type(instance)
        self._floats = _float_fields(cls)
        self._tried: set[str] = set()
        self._texts: dict[str, str] = {}
        self._data: dict[str, tuple[Field, Any] | _Outline] = {}
        self._constants: dict[str, object] = {}
        self._methods: dict[str, types.FunctionType] = {}
        self._functions: dict[str, types.FunctionType] = {}

    def extend(self) -> None:
        for name in sorted(self._fingerprinter.names - self._tried):
            self._tried.add(name)
            if not name.startswith("__"):
                try:
                    value = getattr(self._instance, name)
                except Exception:  # The name may be meant for another object altogether.
                    continue
                self._add(name, unwrapped(value))
        for item in self._data.values():
            if isinstance(item, _Outline):
                item.extend()

    def _add(self, name: str, value: Any) -> None:
        if isinstance(value, types.MethodType):
            function = unwrapped(value.__func__)
            if value.__self__ is self._instance and kind_of(function) is Kind.FUNCTION:
                self._methods[name] = function
                self._texts[name] = f"method {self._fingerprinter.of(function)}"
        elif kind_of(value) is Kind.FUNCTION:
            self._functions[name] = value
            self._texts[name] = f"function {self._fingerprinter.of(value)}"
        elif value is None or isinstance(value, str | enum.Enum):
            if kind_of(value) is Kind.CONSTANT:
                self._constants[name], self._texts[name] = value, constant_text(value)
        elif data := _as_data(value, name in self._floats):
            self._data[name] = data
        elif self._depth < _MAX_DEPTH and (attrs.has(type(value)) or is_dataclass(value)):
            self._data[name] = _Outline(value, self._fingerprinter, self._depth + 1)

    def layout(self) -> Layout:
        fields = {
            name: item.layout() if isinstance(item, _Outline) else item[0]
            for name, item in self._data.items()
        }
        shapes = [
            (name, field.digest if isinstance(field, Layout) else (field.dtype, field.ndim))
            for name, field in fields.items()
        ]
        text = digest(repr((shapes, self._texts)))
        return Layout(text, fields, self._constants, self._methods, self._functions)

    def values(self) -> Iterable[Any]:
        for item in self._data.values():
            yield from item.values() if isinstance(item, _Outline) else item[1:]


@functools.lru_cache(maxsize=1024)
def _float_fields(cls: type) -> frozenset[str]:
    """So that ``bonus=1`` and ``bonus=1.5`` share one kernel."""
    notes = [item for base in cls.__mro__ for item in vars(base).get("__annotations__", {}).items()]
    if attrs.has(cls):
        notes += [(field.name, field.type) for field in attrs.fields(cls)]
    return frozenset(name for name, note in notes if note in (float, "float"))


def _as_data(value: Any, wants_float: bool) -> tuple[Field, Any] | None:
    if type(value) is float:
        return _REAL, value
    if isinstance(value, memoryview) and isinstance(value.obj, np.ndarray):
        return Field(value.obj.dtype.name, None), value
    if isinstance(value, bool | np.bool_):
        return Field("bool"), bool(value)
    if isinstance(value, float | np.floating) or (wants_float and isinstance(value, numbers.Real)):
        return _REAL, float(value)
    if isinstance(value, numbers.Integral):
        return (Field("int64"), int(value)) if abs(int(value)) < 2**63 else None
    if isinstance(value, tuple | list | np.ndarray) and not hasattr(value, "_fields"):
        try:
            array = np.array(value, order="C")
        except ValueError:  # Ragged.
            return None
        if array.ndim and array.dtype.kind in "bif":
            array = array.astype({"b": "bool", "i": "int64", "f": "float64"}[array.dtype.kind])
            return Field(array.dtype.name, array.ndim), array
    return None


def pack(values: Sequence[Any]) -> NDArray[np.int64]:
    """The words that compiled code reads. The caller keeps the arrays among the values alive."""
    words: list[int] = []
    for value in values:
        if isinstance(value, float):
            words += struct.unpack("q", struct.pack("d", value))
        elif isinstance(value, np.ndarray):
            words += (address_of(value), *value.shape)
        elif isinstance(value, memoryview):
            words.append(address_of(value.obj))
        else:
            words.append(value)
    return np.array(words or [0], dtype=np.int64)


def address_of(array: Any) -> int:
    """Where an array's data starts."""
    return int(array.ctypes.data)


def _block_layout() -> Layout:
    scalars = {int: "int64", float: "float64", bool: "bool"}
    fields: dict[str, Field | Layout] = {}
    for name, note in typing.get_type_hints(Block, include_extras=True).items():
        if note in scalars:
            fields[name] = Field(scalars[note])
        elif hasattr(note, "__metadata__"):
            fields[name] = Field(note.__metadata__[0], None)
    return Layout(digest(repr(fields)), fields)


BLOCK_LAYOUT = _block_layout()
