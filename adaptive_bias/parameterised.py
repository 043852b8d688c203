"""How rules and arms describe themselves."""

import reprlib
from typing import Any

import attrs


def _fields(instance: object) -> tuple[Any, ...]:
    cls: type = type(instance)
    return tuple(attrs.fields(cls)) if attrs.has(cls) else ()


class Parameterised:
    """Something that is known by its class and its parameters."""

    __slots__ = ()

    def _parameters(self) -> dict[str, Any]:
        if not attrs.has(type(self)):
            state = getattr(self, "__dict__", {})
            return {name: value for name, value in state.items() if not name.startswith("_")}
        fields = sorted(_fields(self), key=lambda field: field.kw_only)
        return {str(field.alias): getattr(self, field.name) for field in fields if field.init}

    def _described(self) -> dict[str, Any]:
        """As in an experiment file: the name, then every parameter."""
        return {"name": type(self).__name__, **self._parameters()}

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
