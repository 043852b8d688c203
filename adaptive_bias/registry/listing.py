"""Everything that is installed, with what it declares."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.errors import InputError
from adaptive_bias.logs.estimator import Estimator
from adaptive_bias.registry.catalogue import BrokenPlugin, Catalogue, Entry, kind_of
from adaptive_bias.registry.examples import example_of
from adaptive_bias.report.document import Bullets, Document, Part, Table
from adaptive_bias.report.result import Result, arms_text
from adaptive_bias.rules import (
    Chooser,
    Monotonicity,
    Rewinder,
    Sampler,
    StoppingRule,
    Strategy,
)
from adaptive_bias.rules.joined import declared

_ARM_COUNTS = (2, 3)
_KINDS = [
    kind_of(base) for base in (Sampler, StoppingRule, Chooser, Rewinder, Strategy, Arm, Estimator)
]

Declaration = Sequence[Monotonicity] | str
"""A claim for each arm, or why there is none to show."""


@attrs.frozen
class Listed:
    """One rule, arm or strategy."""

    name: str
    kind: str
    origin: str
    reference: str
    parameters: Sequence[str]
    example: str | None
    """The rule or the design that the declarations were read from."""
    declarations: Mapping[int, Declaration]

    @classmethod
    def of(cls, entry: Entry) -> "Listed":
        """Describe an entry. A fault in a plugin's code spoils only its own row."""
        try:
            example, declarations = _read(entry)
        except Exception as error:
            fault = f"failed with {type(error).__name__}: {error}"
            example, declarations = None, dict.fromkeys(_ARM_COUNTS, fault)
        reference = f"{entry.cls.__module__}:{entry.cls.__qualname__}"
        parameters = list(inspect.signature(entry.cls).parameters)
        return cls(
            entry.name, entry.kind, entry.origin, reference, parameters, example, declarations
        )

    @property
    def row(self) -> list[str]:
        """Its line in a table."""
        if not self.declarations:
            return [self.name, ", ".join(self.parameters)]
        label = self.example or self.name
        if self.example and self.kind == kind_of(Strategy):
            label = f"{self.name}, on {self.example}"
        return [label, *map(_in_words, self.declarations.values())]


def _read(entry: Entry) -> tuple[str | None, Mapping[int, Declaration]]:
    if issubclass(entry.cls, Arm | Estimator):
        return None, {}
    example = example_of(entry)
    if example is None:
        unknown = "the design" if isinstance(entry.value, Strategy) else "its parameters"
        return None, dict.fromkeys(_ARM_COUNTS, f"depends on {unknown}")
    return str(example), {count: _declaration(entry, example, count) for count in _ARM_COUNTS}


def _declaration(entry: Entry, example: Any, n_arms: int) -> Declaration:
    try:
        example.check(n_arms)
    except InputError:
        return f"not for {n_arms} arms"
    if isinstance(entry.value, Strategy):
        return [Monotonicity(entry.value.monotonicity(example, k, n_arms)) for k in range(n_arms)]
    return declared(example, n_arms)


def _in_words(declaration: Declaration) -> str:
    if isinstance(declaration, str):
        return declaration
    alike: dict[str, list[int]] = {}
    for arm, claim in enumerate(declaration):
        alike.setdefault(claim.value, []).append(arm)
    if len(alike) == 1:
        return declaration[0].value
    return "; ".join(f"{arms_text(arms)}: {claim}" for claim, arms in alike.items())


@attrs.frozen(repr=False, eq=False)
class Listing(Result):
    """What the built-ins and the plugins offer, and what is wrong with any."""

    kind: ClassVar[str] = "plugins"

    entries: Sequence[Listed]
    broken: Sequence[BrokenPlugin]
    clashes: Sequence[str]

    @classmethod
    def of(cls, catalogue: Catalogue) -> "Listing":
        """Describe a catalogue."""
        entries = [Listed.of(entry) for entry in catalogue.entries]
        return cls(entries, catalogue.broken, [str(clash) for clash in catalogue.clashes])

    def document(self) -> Document:
        parts: list[Part] = [
            "Declarations hold for the parameters shown, and are their authors' word. "
            "Test one with: adaptive-bias verify NAME"
        ]
        for origin in dict.fromkeys(entry.origin for entry in self.entries):
            title = f"From {origin}"
            for kind in _KINDS:
                if alike := [e for e in self.entries if (e.origin, e.kind) == (origin, kind)]:
                    headings = [f"at {n} arms" for n in alike[0].declarations] or ["parameters"]
                    columns, rows = [kind, *headings], [entry.row for entry in alike]
                    parts.append(Table(title, columns, rows, labels=len(columns)))
                    title = ""
        parts.append(Bullets("Disabled plugins", [str(plugin) for plugin in self.broken]))
        parts.append(Bullets("Name clashes", self.clashes))
        return Document("Installed rules, arms, strategies and estimators", parts)
