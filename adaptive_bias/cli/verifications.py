"""One target, verified at several numbers of arms."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs

from adaptive_bias.cli.targets import Target
from adaptive_bias.engine.seeds import seed_from
from adaptive_bias.report.document import Document, Part, Table
from adaptive_bias.report.result import Result
from adaptive_bias.verification.report import Status, Verification
from adaptive_bias.verification.verify import verify


@attrs.frozen(repr=False, eq=False)
class Verifications(Result):
    """A report for each number of arms, and the worst of their statuses."""

    kind: ClassVar[str] = "verifications"

    status: Status
    reports: Sequence[Verification]

    def to_dict(self) -> dict[str, Any]:
        # Each report is saved whole, so that it can be read as if it had been saved alone.
        return {**super().to_dict(), "reports": [report.to_dict() for report in self.reports]}

    def document(self) -> Document:
        first, *others = (report.document() for report in self.reports)
        if not others:
            return first
        parts: list[Part] = [part for other in others for part in (other.title, *other.parts)]
        rows = [(str(report.n_arms), report.status.value) for report in self.reports]
        summary = Table(f"In all: {self.status.value}", ["arms", "status"], rows, labels=2)
        return Document(first.title, [*first.parts, *parts, summary])


def verify_at(
    target: Target, arm_counts: Sequence[int], seed: int | None, **options: Any
) -> Verifications:
    """Verify at each number of arms, or else the target's own. One seed repeats them all."""
    rng = seed_from(target.seed if seed is None else seed)
    counts: Sequence[int | None] = list(dict.fromkeys(arm_counts)) or [target.n_arms]
    reports = []
    for count in counts:
        arms = target.arms if count == target.n_arms else None
        reports.append(verify(target.subject, count, arms=arms, rng=rng, **options))
    return Verifications(min((r.status for r in reports), key=list(Status).index), reports)
