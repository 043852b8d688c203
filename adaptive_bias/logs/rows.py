"""What every layout needs of its rows: their arms, their order, and checks of their values."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.logs.columns import Layout, says_experiment
from adaptive_bias.logs.log import Floats
from adaptive_bias.logs.values import Flags, Kind, Table, natural

Integers = NDArray[np.int64]

_FEW_ARMS = 100
_NOT_WHOLE = "Correct it. For rewards other than 0 and 1, use mean= or total=."
_CONTROLS = ("control", "baseline", "placebo", "original")


@attrs.frozen
class Rows:
    """One experiment's rows, and what the user said of them."""

    table: Table
    layout: Layout
    bounds: tuple[float, float] | None
    cumulative: bool | None
    pool: bool
    notes: list[str]

    def arms(self, filled: Flags) -> tuple[tuple[str, ...], NDArray[np.int32]]:
        """The labels, and each row's arm number, which is -1 in a blank row."""
        column = self.layout.shared["arm"]
        found = self.table.labels(column)
        self.table.refuse(
            filled & (found.codes == 0),
            lambda i: f"{self.table.cell(column, i)}. Give the row's arm, or remove the row.",
        )
        labels = in_order([found.texts[code] for code in found.present() if code])
        self._check_spelling(labels)
        numbers = {label: k for k, label in enumerate(labels)}
        arm = np.array([numbers.get(text, -1) for text in found.texts], np.int32)[found.codes]
        self.check_one_experiment(arm)
        return labels, arm

    def _check_spelling(self, labels: Sequence[str]) -> None:
        """Among a few arms, two labels that are all but the same are likely one arm, mistyped."""
        first: dict[str, str] = {}
        for label in labels:
            plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            if (other := first.setdefault(plain, label)) == label:
                continue
            if len(labels) <= _FEW_ARMS:
                raise InputError(
                    f"The labels {other!r} and {label!r} may be one arm or two. Spell them alike, "
                    "or rename one."
                )
            self.notes.append(
                "Some labels differ only in case or a full stop. They are separate arms."
            )

    def check_one_experiment(self, arm: NDArray[np.int32] | None = None) -> None:
        """Refuse rows that differ in a column such as ``experiment_id``."""
        for column in self.suspects():
            found = self.table.labels(column)
            texts = [found.texts[code] for code in found.present() if code]
            if arm is not None and len(texts) == arm.max(initial=0) + 1:
                # One value for each arm is just another name for the arm.
                arm_of = np.zeros(len(found.texts), np.int32)
                arm_of[found.codes] = arm
                if (arm_of[found.codes] == arm).all():
                    continue
            if len(texts) > 1:
                raise InputError(self.several(column, texts))

    def suspects(self) -> list[int]:
        """The unused columns that are named as if they told experiments apart."""
        named = [i for i in self.unused() if says_experiment(self.table.names[i])]
        return [] if self.pool else named

    def unused(self) -> list[int]:
        """The columns that have no role."""
        used = {column for _, column in self.layout.used}
        return [i for i in range(len(self.table.names)) if i not in used]

    def several(self, column: int, texts: Sequence[str]) -> str:
        """How to read a file in which this column tells experiments apart."""
        name = self.table.names[column]
        return (
            f"{name!r} has {len(texts)} values, so the log seems to hold several experiments. "
            f"Choose one with where={{{name!r}: {min(texts, key=natural)!r}}}, read each with "
            f"read_logs(by={name!r}), or give pool=True if they are one."
        )

    def numbers(self, role: str, column: int) -> Floats:
        """A column of a summary."""
        kind = Kind.COUNT if role in ("count", "successes") else Kind.NUMBER
        return self.table.numbers(column, kind, self.notes, _NOT_WHOLE * (role == "successes"))

    def moments(self, role: str, needed: Flags) -> Floats | None:
        """A number for each row that rises with its ``time`` or ``batch``, if that is logged."""
        column = self.layout.shared.get(role)
        if column is None:
            return None
        fix = f"Correct it, or give {role}=False to ignore the column."
        if role == "batch" and not self.table.is_time(column):
            values = self._named_batches(column, needed)
        else:
            values = self.table.numbers(column, Kind.TIME, self.notes, fix)
        if "arm" in self.layout.shared and "count" in self.layout.columns:
            values = self._filled_down(column, values, needed)
        self.table.refuse(
            needed & np.isnan(values), lambda i: f"{self.table.cell(column, i)}. {fix}"
        )
        return values

    def _filled_down(self, column: int, values: Floats, needed: Flags) -> Floats:
        """Merged cells and pivot tables give each day once, beside its first arm."""
        given = ~np.isnan(values)
        is_each_once = len(np.unique(values[given])) == given.sum()
        if not (is_each_once and 1 < given.sum() <= (needed & ~given).sum()):
            return values
        self.notes.append(f"Took an empty {self.table.names[column]!r} to repeat the one above.")
        return values[np.maximum.accumulate(np.where(given, np.arange(len(values)), 0))]

    def _named_batches(self, column: int, needed: Flags) -> Floats:
        found = self.table.labels(column)
        codes = [code for code in found.present() if code]
        if len({re.sub(r"[0-9]+", "0", found.texts[code].casefold()) for code in codes}) == 1:
            codes.sort(key=lambda code: natural(found.texts[code]))
        else:
            time = self.moments("time", needed)
            first = np.full(len(found.texts), np.inf)
            np.fmin.at(first, found.codes, np.arange(len(needed)) if time is None else time)
            codes.sort(key=lambda code: first[code])
            if time is None:
                self.notes.append("Took the batches in the order in which they first appear.")
        ranks = np.full(len(found.texts), np.nan)
        ranks[codes] = np.arange(len(codes))
        return ranks[found.codes]

    def propensities(self, needed: Flags) -> Floats | None:
        """Each row's propensity, if that is logged."""
        column = self.layout.sides.get("", {}).get("propensity")
        if column is None:
            return None
        values = self.table.numbers(column, Kind.NUMBER, self.notes)
        self.table.refuse(
            needed & ~((values > 0) & (values <= 1)),
            lambda i: (
                f"{self.table.cell(column, i)}, but a pulled arm's chance is above 0 and at most "
                "1. Correct it, or give propensity=False to ignore the column."
            ),
        )
        return values

    def outside(self, means: Floats, slack: Any = 0) -> Flags:
        """Where a reward, or a mean of some, breaks the user's bounds."""
        low, high = self.bounds or (-np.inf, np.inf)
        return np.asarray((means < low - slack) | (means > high + slack))

    def known(self, is_binary: bool, missing: Integers) -> dict[str, Any]:
        """The fields of a log that do not depend on its layout."""
        if missing.any():
            self.notes.append(f"Left out {missing.sum():,} pull(s) whose reward is missing.")
        low, high = self.bounds or (0.0, 1.0)
        # On a wider scale, rewards that happen to be 0 or 1 are not binary.
        return {
            "is_binary": is_binary and (low, high) == (0, 1),
            "bounds": (low, high) if is_binary else self.bounds,
            "missing": missing,
            "columns": self.layout.columns,
            "notes": tuple(dict.fromkeys(self.notes)),
        }


def in_order(labels: Sequence[str]) -> tuple[str, ...]:
    """Labels in an order that the rows' order cannot change: a control, and then by name."""
    return tuple(sorted(labels, key=lambda text: (text.lower() not in _CONTROLS, natural(text))))


def ranks(ordered: NDArray[Any]) -> Integers:
    """Number the distinct values of a sorted array from 0."""
    steps = np.zeros(len(ordered), dtype=np.int64)
    steps[1:] = ordered[1:] != ordered[:-1]
    return np.cumsum(steps, out=steps)


def check_any(known: Flags) -> None:
    """Refuse a log with nothing in it."""
    if not known.any():
        raise InputError("The log has no pull with a known reward. Check the file and its columns.")
