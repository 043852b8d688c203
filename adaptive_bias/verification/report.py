"""What a verification found."""

import enum
from collections.abc import Sequence
from typing import ClassVar

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.report.document import Bullets, Document, Part, Table
from adaptive_bias.report.result import Result, arms_text
from adaptive_bias.rules import Design, Monotonicity, Rule
from adaptive_bias.verification.counterexample import Counterexample


class Status(enum.Enum):
    """The outcome of a check."""

    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"
    """Nothing was declared, or nothing that was tried put the claim to the test."""
    PASSED = "passed"
    """No counterexample was found, which is not a proof."""


@attrs.frozen(eq=False)
class Check:
    """One check of one rule, or of the whole strategy."""

    subject: str
    name: str
    status: Status
    detail: str = ""
    perturbations: int = 0
    changed: int = 0
    """The perturbations that changed what was decided."""
    counterexample: Counterexample | None = None
    surviving: Sequence[Sequence[Monotonicity]] | None = None
    """If something was undeclared: for each arm, the declarations that were not refuted."""


def survivors_text(surviving: Sequence[Sequence[Monotonicity]]) -> str:
    """Which declarations survive for which arms."""
    alike: dict[str, list[int]] = {}
    for arm, claims in enumerate(surviving):
        alike.setdefault(", ".join(claim.value for claim in claims) or "none", []).append(arm)
    return "; ".join(f"{arms_text(arms)}: {claims}" for claims, arms in alike.items())


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Verification(Result):
    """The checks that were made of a rule or an experiment."""

    kind: ClassVar[str] = "verification"

    subject: Rule | Design
    n_arms: int
    arms: Sequence[Arm] | None
    seed: int
    budget: int | None
    checks: Sequence[Check]
    status: Status = attrs.field(init=False)
    """The worst of the checks' statuses."""
    counterexample: Counterexample | None = attrs.field(init=False)
    """A table that breaks a claim. A refutation of another kind is in its check's ``detail``."""

    @status.default
    def _worst(self) -> Status:
        return min((check.status for check in self.checks), key=list(Status).index)

    @counterexample.default
    def _first(self) -> Counterexample | None:
        return next((c.counterexample for c in self.checks if c.counterexample), None)

    @property
    def perturbations(self) -> int:
        """How many single-entry raises were tried."""
        return sum(check.perturbations for check in self.checks)

    @property
    def changed(self) -> int:
        """How many of them changed what was decided."""
        return sum(check.changed for check in self.checks)

    @property
    def surviving(self) -> Sequence[Sequence[Monotonicity]] | None:
        """For each arm of an undeclared subject, the declarations that were not refuted."""
        return next((c.surviving for c in reversed(self.checks) if c.surviving), None)

    @property
    def summary(self) -> str:
        """The verdict, in a sentence or two."""
        if self.status is Status.PASSED:
            return (
                f"No counterexample was found in {self.perturbations:,} perturbations, of which "
                f"{self.changed:,} changed the run. A search is not a proof."
            )
        check = next(check for check in self.checks if check.status is self.status)
        return f"{self.status.value.capitalize()}: {check.subject}, {check.name}. {check.detail}"

    def _next_step(self) -> list[str]:
        if self.status is not Status.INCONCLUSIVE or self.surviving is None:
            return []
        if not any(self.surviving):
            return ["To see why a declaration fails, test it, as with claim='optimistic'."]
        return [
            "To get a predicted sign, return a declaration that was not refuted from the rule's "
            "monotonicity(arm, n_arms). To see a counterexample to another, give it as claim."
        ]

    def document(self) -> Document:
        several = len({check.subject for check in self.checks}) > 1
        rows = [
            (
                f"{check.subject}: {check.name}" if several else check.name,
                check.status.value,
                *(
                    f"{n:,}" if check.perturbations else ""
                    for n in (check.perturbations, check.changed)
                ),
            )
            for check in self.checks
        ]
        details = [
            f"{check.subject}, {check.name}: {check.detail}"
            for check in self.checks
            if check.detail and check.detail not in self.summary
        ]
        parts: list[Part] = [
            self.summary,
            *self._next_step(),
            Table("", ["check", "status", "perturbations", "changed"], rows, labels=2),
            Bullets("Details", details),
            *(self.counterexample.parts() if self.counterexample else ()),
        ]
        count = f"{self.n_arms} arm{'s' * (self.n_arms > 1)}"
        return Document(f"Verification of {self.subject} with {count} (seed {self.seed})", parts)


@attrs.frozen(repr=False, eq=False)
class Verifications(Result):
    """A report for each number of arms, and the worst of their statuses."""

    kind: ClassVar[str] = "verifications"

    status: Status
    reports: Sequence[Verification]

    def document(self) -> Document:
        first, *others = (report.document() for report in self.reports)
        if not others:
            return first
        parts: list[Part] = [part for other in others for part in (other.title, *other.parts)]
        rows = [(str(report.n_arms), report.status.value) for report in self.reports]
        summary = Table(f"In all: {self.status.value}", ["arms", "status"], rows, labels=2)
        return Document(first.title, [*first.parts, *parts, summary])
