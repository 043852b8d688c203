"""One target, verified at several numbers of arms."""

from collections.abc import Sequence
from typing import Any

from adaptive_bias.cli.targets import Target
from adaptive_bias.engine.seeds import seed_from
from adaptive_bias.verification.report import Status, Verifications
from adaptive_bias.verification.verify import verify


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
