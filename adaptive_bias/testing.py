"""Verification as one line of a test."""

from collections.abc import Iterable
from typing import Any

from adaptive_bias.engine.seeds import Seedlike
from adaptive_bias.rules import Design, Rule
from adaptive_bias.verification.report import Status
from adaptive_bias.verification.verify import verify

__all__ = ["assert_verified"]


def assert_verified(
    subject: Rule | Design,
    n_arms: int | Iterable[int] | None = None,
    *,
    rng: Seedlike = 0,
    **options: Any,
) -> None:
    """Fail, with the report as the message, unless every check of `verify` passes.

    Parameters
    ----------
    subject
        A rule or an experiment. One that declares nothing fails, since nothing was verified.
    n_arms
        One number of arms, or several to try in turn.
    rng
        The seed; fixed by default, so that a test does not flicker.
    options
        As for `verify`: ``arms``, ``claim``, ``budget``, ``horizon``.
    """
    __tracebackhide__ = True
    for count in n_arms if isinstance(n_arms, Iterable) else [n_arms]:
        report = verify(subject, count, rng=rng, **options)
        if report.status is not Status.PASSED:
            raise AssertionError(str(report))
