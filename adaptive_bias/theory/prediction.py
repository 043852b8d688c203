"""A predicted sign, and all of an experiment's predicted signs."""

import enum
from collections.abc import Iterator, Sequence
from typing import ClassVar

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.report.document import Bullets, Document, Part, Table
from adaptive_bias.report.result import Result, arms_text
from adaptive_bias.rules import Design

HOW_TO_READ = "Negative means at most zero, and positive at least zero."


class Sign(enum.Enum):
    """The sign of a bias. Negative means at most zero, and positive at least zero."""

    NEGATIVE = "negative"
    POSITIVE = "positive"
    ZERO = "zero"
    UNDETERMINED = "undetermined"


class Basis(enum.Enum):
    """What a sign rests on, from the firmest to the weakest."""

    PROVED = "proved"
    """A theorem, and properties that are proved for the built-in rules."""
    DECLARED = "declared"
    """A theorem, and a third party's word about its own rule."""
    EXPECTED = "expected"
    """A property that holds only on average, or a condition that these arms may not meet."""
    NONE = "none"


@attrs.frozen
class SignPrediction:
    """The predicted sign of one bias, and why."""

    sign: Sign
    basis: Basis
    reason: str
    guaranteed: bool = attrs.field(init=False)
    """Whether the sign follows by a theorem from what the rules declare."""

    @guaranteed.default
    def _follows(self) -> bool:
        return self.basis in (Basis.PROVED, Basis.DECLARED)

    @property
    def label(self) -> str:
        """The sign and its basis, in a few words."""
        has_basis = self.basis is not Basis.NONE
        return f"{self.sign.value} ({self.basis.value})" if has_basis else self.sign.value


@attrs.frozen(repr=False, eq=False)
class Prediction(Result):
    """The signs that the theory gives an experiment's biases."""

    kind: ClassVar[str] = "prediction"

    design: Design
    distributions: Sequence[Arm] | None
    """The arms, if more than their number was given."""
    arms: Sequence[SignPrediction]
    """For each arm, whatever is chosen."""
    conditional: Sequence[SignPrediction] | None
    """For each arm, given that it was chosen. None without a chooser."""
    chosen: SignPrediction | None
    """For the chosen arm. None without a chooser."""
    assumptions: Sequence[str]
    verification: Result | None = None
    """The search for counterexamples to third parties' declarations, if one was asked for."""
    control: int | None = None
    lift: Sequence[SignPrediction] | None = None
    """For each arm's mean less the control's. None without a control."""
    chosen_lift: SignPrediction | None = None

    @property
    def conditions(self) -> list[str]:
        """The assumptions, less the one that only says how to read a sign."""
        return [line for line in self.assumptions if line != HOW_TO_READ]

    def grouped(self, *, conditional: bool = True) -> Iterator[tuple[str, SignPrediction]]:
        """Each distinct sign, and whose it is. ``conditional`` is for arms given their choice."""
        less = f", less arm {self.control}"
        for signs, suffix, chosen in (
            (self.arms, "", None),
            (
                self.conditional if conditional else (),
                ", if chosen",
                ("the chosen arm", self.chosen),
            ),
            (self.lift, less, (f"the chosen arm{less}", self.chosen_lift)),
        ):
            alike: dict[SignPrediction, list[int]] = {}
            for arm, sign in enumerate(signs or ()):
                if suffix != less or arm != self.control:
                    alike.setdefault(sign, []).append(arm)
            yield from ((arms_text(arms) + suffix, sign) for sign, arms in alike.items())
            if chosen and chosen[1]:
                yield chosen[0], chosen[1]

    def explanation(self) -> list[Part]:
        """The reasons and the assumptions."""
        reasons = [f"{who.capitalize()}: {sign.reason}" for who, sign in self.grouped()]
        return [Bullets("Why", reasons), Bullets("Assumptions", self.assumptions)]

    def document(self) -> Document:
        rows = [(who, sign.label) for who, sign in self.grouped()]
        count = f"{len(self.arms)} arm{'s' * (len(self.arms) > 1)}"
        return Document(
            f"Predicted bias of {self.design}, with {count}",
            [Table("", ["sample mean of", "bias"], rows, labels=2), *self.explanation()],
        )
