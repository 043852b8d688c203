"""What the plugins offer, and lookup by name. Nothing here imports anything that a name gives."""

import functools
import reprlib
from typing import Any

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.rules import Rule, Strategy

Bases = type | tuple[type, ...]


def kind_of(bases: Bases) -> str:
    """What a class is, in words that follow "a"."""
    if isinstance(bases, tuple):
        return " or ".join(map(kind_of, bases))
    if issubclass(bases, Arm):
        return "reward distribution"
    return "strategy" if issubclass(bases, Strategy) else getattr(bases, "kind", "rule")


@attrs.frozen
class Entry:
    """A class of rule or arm, or a `Strategy`, with the plugin that offered it."""

    name: str
    value: Any
    origin: str

    @property
    def cls(self) -> type:
        """The class itself, or the strategy's."""
        return self.value if isinstance(self.value, type) else type(self.value)

    @property
    def kind(self) -> str:
        """What it is, in words."""
        return kind_of(self.cls)


@attrs.frozen
class BrokenPlugin:
    """A plugin that was left out whole, and why."""

    origin: str
    problem: str

    def __str__(self) -> str:
        return f"The plugin {self.origin} is disabled: {self.problem}. Fix or uninstall it."


@attrs.frozen
class Catalogue:
    """Everything that the working plugins offer, the built-ins first."""

    entries: tuple[Entry, ...]
    broken: tuple[BrokenPlugin, ...] = ()

    @functools.cached_property
    def strategies(self) -> tuple[Strategy, ...]:
        """Every declaration about a whole strategy."""
        return tuple(entry.value for entry in self.entries if isinstance(entry.value, Strategy))

    def find(self, name: str, bases: Bases = Rule) -> Entry:
        """The one entry of this kind that has this name, in any letter case."""
        namesakes = [entry for entry in self.entries if entry.name.lower() == name.lower()]
        matches = [entry for entry in namesakes if issubclass(entry.cls, bases)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            origins = " and by ".join(entry.origin for entry in matches)
            raise InputError(
                f"The name {name!r} is claimed by {origins}. Uninstall a plugin, or rename its "
                "class."
            )
        known = sorted({entry.name for entry in self.entries if issubclass(entry.cls, bases)})
        if namesakes:
            raise InputError(
                f"{namesakes[0].name} is a {namesakes[0].kind}, not a {kind_of(bases)}. "
                f"Use one of: {', '.join(known)}."
            )
        message = f"No {kind_of(bases)} is named {reprlib.repr(name)}. {suggestion(name, known)}"
        if self.broken:
            origins = ", ".join(plugin.origin for plugin in self.broken)
            message += f" It may belong to a disabled plugin: {origins}."
        raise InputError(message)
