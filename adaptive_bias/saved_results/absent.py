"""Stand-ins for saved rules, arms and tails whose classes are not installed."""

from collections.abc import Mapping
from typing import Any, NoReturn

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.arms.tails import Tail
from adaptive_bias.errors import InputError
from adaptive_bias.parameterised import ABOUT, Parameterised
from adaptive_bias.rules import Chooser, Rewinder, Sampler, StoppingRule


@attrs.frozen(repr=False, slots=False, eq=False)
class Absent(Parameterised):
    """It prints and saves as the original did, and refuses to run."""

    name: str
    parameters: Mapping[str, Any]
    about: Mapping[str, Any] | None
    """None for what the library that saved it took to be its own."""

    def __str__(self) -> str:
        given = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        return str(self.about["text"]) if self.about else f"{self.name}({given})"

    __repr__ = __str__

    @property
    def seeks_high_rewards(self) -> bool:
        return bool(self.about and self.about["seeks_high_rewards"])

    def _parameters(self) -> dict[str, Any]:
        return dict(self.parameters)

    def _described(self) -> dict[str, Any]:
        return {"name": self.name, **self.parameters}

    def _doc_sentence(self) -> str:
        return str(self.about["summary"]) if self.about else ""

    def _as_saved(self) -> dict[str, Any]:
        return self._described() | ({ABOUT: self.about} if self.about else {})

    def _check_present(self, *_: object) -> NoReturn:
        raise InputError(
            f"{self} is only a description, from a saved result: nothing that is installed here "
            "matches it. Install its plugin and read the result again, or build the experiment "
            "from your own class."
        )

    # The abstract methods of every kind.
    select = should_stop = choose = rewind = draw = _psi = _conjugate = _check_present


class AbsentSampler(Absent, Sampler):  # type: ignore[override]
    """A sampler that is not installed."""


class AbsentChooser(Absent, Chooser):  # type: ignore[override]
    """A chooser that is not installed."""


class AbsentRewinder(Absent, Rewinder):  # type: ignore[override]
    """A rewinder that is not installed."""


class AbsentStoppingRule(Absent, StoppingRule):  # type: ignore[override]
    """A stopping rule that is not installed."""

    @property
    def parts(self) -> tuple[StoppingRule, ...]:
        endings = enumerate(self.about["parts"] if self.about else ())
        return tuple(_AbsentEnding(text, {}, None, self, i) for i, text in endings) or (self,)


@attrs.frozen(repr=False, slots=False, eq=False)
class _AbsentEnding(Absent, StoppingRule):  # type: ignore[override]
    test: StoppingRule
    number: int

    def __str__(self) -> str:
        return self.name

    @property
    def written(self) -> tuple[StoppingRule, ...]:
        return () if self.number else (self.test,)


class AbsentArm(Absent, Arm):
    """An arm that is not installed."""

    @property
    def mean(self) -> float:
        self._check_present()


class AbsentTail(Absent, Tail):
    """A tail class that is not installed."""


STAND_INS: dict[type, type[Absent]] = {
    Sampler: AbsentSampler,
    StoppingRule: AbsentStoppingRule,
    Chooser: AbsentChooser,
    Rewinder: AbsentRewinder,
    Arm: AbsentArm,
    Tail: AbsentTail,
}
