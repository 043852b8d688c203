"""Points in a simulation from which it can carry on, with the bits of an unbroken one."""

import math
from collections.abc import Iterable
from typing import Any

import attrs

_MOST_MARKS = 8


@attrs.frozen(eq=False)
class Mark:
    """The total of a simulation's first runs."""

    runs: int = 0
    total: Any = None
    error: float = math.inf
    """The standard error that ``se`` is compared with."""
    least_earlier_error: float = math.inf
    """The least after any earlier chunk. A simulation to that ``se`` would not have come here."""


def furthest(marks: Iterable[Mark], runs: int, chunk_size: int, se: float | None) -> Mark:
    """The last mark that an unbroken simulation would pass, or else the start."""
    passed = (
        mark
        for mark in marks
        # Part of a chunk cannot be added to: its sums would be rounded at another place.
        if (mark.runs == runs or (mark.runs < runs and mark.runs % chunk_size == 0))
        and (se is None or mark.least_earlier_error > se)
    )
    return max(passed, key=lambda mark: mark.runs, default=Mark())


def with_mark(marks: Iterable[Mark], new: Mark, replaced: Mark | None) -> tuple[Mark, ...]:
    """The marks worth keeping: the new one, and the furthest few of the others."""
    others = (mark for mark in marks if mark is not replaced and mark.runs != new.runs)
    return (*sorted(others, key=lambda mark: mark.runs)[1 - _MOST_MARKS :], new)
