"""How rules and arms describe themselves."""

import dis
import functools
import inspect
import re
import reprlib
import types
from typing import Any

import attrs

ABOUT = "_about"
"""The key under which a saved rule or arm holds `Parameterised._about_itself`."""


@functools.lru_cache(maxsize=4096)
def _reads_arguments(code: types.CodeType, positions: tuple[int, ...]) -> bool:
    """Whether the code may read any of these positional arguments."""
    if code.co_argcount <= max(positions) or {"locals", "vars", "eval"} & set(code.co_names):
        return True
    used = set(code.co_cellvars)
    for instruction in dis.get_instructions(code):
        if "FAST" in instruction.opname:
            value = instruction.argval
            used.update(value if isinstance(value, tuple) else (value,))
    return any(code.co_varnames[position] in used for position in positions)


def _fields(instance: object) -> tuple[Any, ...]:
    cls: type = type(instance)
    return tuple(attrs.fields(cls)) if attrs.has(cls) else ()


def _is_portable(value: object) -> bool:
    """Whether any installation can make this again from its name and its saved parameters."""
    if isinstance(value, Parameterised):
        is_own = type(value).__module__.partition(".")[0] == __package__
        return is_own and all(map(_is_portable, value._described().values()))
    if isinstance(value, list | tuple):
        return all(map(_is_portable, value))
    return isinstance(value, int | float | str | None)


class Parameterised:
    """Something that is known by its class and its parameters."""

    __slots__ = ()

    def _method_reads(self, name: str, *positions: int) -> bool:
        """Whether a method may read any of these arguments, where ``self`` is number 0."""
        code = getattr(getattr(getattr(self, name, None), "__func__", None), "__code__", None)
        return code is None or _reads_arguments(code, positions)

    def _is_as_recent(self, name: str, *others: str) -> bool:
        """Whether no subclass has overridden any of the other methods without this one."""
        for base in type(self).__mro__:
            if name in vars(base):
                return True
            if any(other in vars(base) for other in others):
                return False
        return False

    def _parameters(self) -> dict[str, Any]:
        if not attrs.has(type(self)):
            state = getattr(self, "__dict__", {})
            return {name: value for name, value in state.items() if not name.startswith("_")}
        fields = sorted(_fields(self), key=lambda field: field.kw_only)
        return {str(field.alias): getattr(self, field.name) for field in fields if field.init}

    def _described(self) -> dict[str, Any]:
        """As in an experiment file: the name, then every parameter."""
        return {"name": type(self).__name__, **self._parameters()}

    def _doc_sentence(self) -> str:
        """The first sentence of the class's own docstring, if it has one."""
        opening = inspect.cleandoc(type(self).__doc__ or "").partition("\n\n")[0]
        return re.split(r"(?<=\.) (?=[A-Z])", " ".join(opening.split()))[0]

    def _about_itself(self) -> dict[str, Any]:
        """What it takes to tell this from a namesake, and to show it where it is not installed."""
        parts = getattr(self, "parts", ()) if getattr(self, "kind", "") == "stopping rule" else ()
        return {
            "package": type(self).__module__.partition(".")[0],
            "text": str(self),
            "summary": self._doc_sentence(),
            "seeks_high_rewards": getattr(self, "seeks_high_rewards", False),
            "parts": [str(part) for part in parts] if len(parts) > 1 else [],
        }

    def _as_saved(self) -> dict[str, Any]:
        """As in a saved result."""
        return self._described() | ({} if _is_portable(self) else {ABOUT: self._about_itself()})

    def _check_present(self) -> None:
        """Raise `InputError` if this only stands in for a class that is not installed."""

    def _given(self) -> dict[str, Any]:
        """The parameters that do not have their default values."""
        defaults = {field.alias: repr(field.default) for field in _fields(self)}
        parameters = self._parameters().items()
        return {
            name: value for name, value in parameters if defaults.get(name) != reprlib.repr(value)
        }

    def __str__(self) -> str:
        given = (
            f"{name}={value if isinstance(value, Parameterised) else reprlib.repr(value)}"
            for name, value in self._given().items()
        )
        return f"{type(self).__name__}({', '.join(given)})"
