"""What the plugins offer, and lookup by name. Nothing here imports anything that a name gives."""

import functools
import reprlib
from typing import Any

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.rules import Design, Monotonicity, Rule, Strategy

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
class Clash:
    """Entries that go by one name."""

    entries: tuple[Entry, ...]

    def __str__(self) -> str:
        origins = " and by ".join(entry.origin for entry in self.entries)
        return (
            f"The name {self.entries[0].name!r} is claimed by {origins}. Uninstall a plugin, or "
            f"rename its {self.entries[-1].kind}."
        )


@attrs.frozen
class _Contested(Strategy):
    """Stands in for strategies that share a name, so that only the designs they cover fail."""

    clash: Clash

    def monotonicity(self, design: Design, arm: int, n_arms: int) -> Monotonicity:
        for entry in self.clash.entries:
            if entry.value.monotonicity(design, arm, n_arms) is not Monotonicity.UNKNOWN:
                raise InputError(str(self.clash))
        return Monotonicity.UNKNOWN


@attrs.frozen
class Catalogue:
    """Everything that the working plugins offer, the built-ins first."""

    entries: tuple[Entry, ...]
    broken: tuple[BrokenPlugin, ...] = ()

    @functools.cached_property
    def _namesakes(self) -> list[tuple[Entry, ...]]:
        groups: dict[tuple[str, str], list[Entry]] = {}
        for entry in self.entries:
            groups.setdefault((entry.kind, entry.name.lower()), []).append(entry)
        return [tuple(group) for group in groups.values()]

    @property
    def clashes(self) -> tuple[Clash, ...]:
        """Every name that several entries of one kind share, in any letter case."""
        return tuple(Clash(group) for group in self._namesakes if len(group) > 1)

    @functools.cached_property
    def strategies(self) -> tuple[Strategy, ...]:
        """Every declaration about a whole strategy."""
        return tuple(
            group[0].value if len(group) == 1 else _Contested(Clash(group))
            for group in self._namesakes
            if isinstance(group[0].value, Strategy)
        )

    def find(self, name: str, bases: Bases = Rule) -> Entry:
        """The one entry of this kind that has this name, in any letter case."""
        namesakes = [entry for entry in self.entries if entry.name.lower() == name.lower()]
        matches = [entry for entry in namesakes if issubclass(entry.cls, bases)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(str(Clash(tuple(matches))))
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
