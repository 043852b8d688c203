"""A table's columns as labels, numbers and times.

No name or value from the user or the file is ever part of the SQL: columns go by position.
"""

import enum
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.logs.log import Floats
from adaptive_bias.logs.sources import Source
from adaptive_bias.parameters import MAX_MAGNITUDE

Flags = NDArray[np.bool_]

# In a fetched column, NaN is a missing value and infinity is one that could not be read.
_MISSING = "'', 'na', 'n/a', '#n/a', '<na>', 'nat', 'null', 'none', '\\n', '.', '-'"
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|BOOLEAN|DECIMAL\([\d, ]+\)")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_NAMED_MONTHS = ("%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %m %d")


class Kind(enum.Enum):
    """What a column is read as."""

    LABEL = "a label"
    NUMBER = "a number"
    COUNT = "a whole number"
    TIME = "a number or a date"


@attrs.frozen
class Labels:
    """Text, as each row's place in a list of the distinct values. Place 0 is the blank."""

    codes: NDArray[np.int32]
    texts: Sequence[str]

    def present(self) -> list[int]:
        """The places that some row has."""
        seen = np.zeros(len(self.texts), dtype=bool)
        seen[self.codes] = True
        return [int(code) for code in np.flatnonzero(seen)]


def natural(text: str) -> tuple[Any, ...]:
    """A key that sorts "arm 2" before "arm 10"."""
    parts = re.split(r"([0-9]{1,100})", text.casefold())
    return ([int(part) if i % 2 else part for i, part in enumerate(parts)], text)


def _or_word(value: str, text: str, *, yes_no: bool = True) -> str:
    word = f"lower(trim({text}))"
    answers = f"WHEN {word} IN ('true', 'yes', 'y', 't') THEN 1 " + (
        f"WHEN {word} IN ('false', 'no', 'n', 'f') THEN 0 "
    )
    return (
        f"coalesce({value}, CASE WHEN {text} IS NULL THEN 'nan'::DOUBLE {answers if yes_no else ''}"
        f"WHEN {word} IN ({_MISSING}) THEN 'nan'::DOUBLE ELSE 'inf'::DOUBLE END)"
    )


def _iso_date(text: str) -> str:
    # The cast with a time zone is slow. Either would take 06/07/19 for a day in the year 6.
    return (
        f"CASE WHEN {text} LIKE '____-__-_____:__:__' OR {text} LIKE '____-__-__' "
        f"THEN epoch(try_cast({text} AS TIMESTAMP)) WHEN regexp_matches({text}, '^ *[0-9]{{4}}') "
        f"THEN epoch(try_cast({text} AS TIMESTAMPTZ)) END"
    )


def _written_date(text: str, order: str) -> str:
    days = (f"{order} %y", f"{order} %Y", *_NAMED_MONTHS)
    formats = [day + clock for day in days for clock in _CLOCKS]
    spaced = f"regexp_replace(trim({text}), '^(\\w+)[-/., ]+(\\w+)[-/., ]+(\\w+),?', '\\1 \\2 \\3')"
    value = f"coalesce({_iso_date(text)}, epoch(try_strptime({spaced}, {formats})))"
    return _or_word(value, text, yes_no=False)


def _written_number(text: str, decimal: str, kind: Kind) -> str:
    group = ("," if decimal == "." else ".") + " \u00a0\u202f’"
    whole = f"([0-9]*|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}})+)"
    bare = f"replace(trim({text}), '−', '-')"
    value = (
        f"CASE WHEN regexp_full_match({bare}, '[-+]?{whole}([{decimal}][0-9]*)?([eE][-+]?[0-9]+)?"
        f"( ?%)?') THEN try_cast(replace(translate({bare}, '{group}%', ''), ',', '.') AS DOUBLE) "
        f"/ if(suffix({bare}, '%'), 100, 1) WHEN lower({bare}) = 'nan' THEN 'nan'::DOUBLE END"
    )
    return _or_word(value, text, yes_no=kind is not Kind.TIME)


def _unreadable(values: Floats, kind: Kind) -> Flags:
    bad = (values > MAX_MAGNITUDE) | (values < -MAX_MAGNITUDE)
    if kind is Kind.COUNT:
        finite = np.where(bad, 0, values)
        bad |= np.abs(finite - np.rint(finite)) > 1e-6
    return bad


class Table:
    """The chosen rows of a source. Columns that are asked for together take one pass."""

    def __init__(self, source: Source, decimal: str | None, day_first: bool | None) -> None:
        self.source = source
        self.names = source.names
        self.rows: NDArray[Any] | None = None
        """The source's records that are in use, or None for all."""
        self._decimal = decimal
        self._day_first = day_first
        self._run = source.connection.execute
        self._types = [row[1] for row in self._run("DESCRIBE source").fetchall()]
        self._fetched: dict[str, NDArray[Any]] = {}
        self._levels: dict[int, list[str]] = {}

    def load(self, columns: Sequence[tuple[int, Kind]]) -> None:
        """Fetch these columns now, together."""
        self._find_levels([column for column, kind in columns if kind is Kind.LABEL])
        self._fetch([self._plain(column, kind) for column, kind in columns])

    @property
    def size(self) -> int:
        """The number of rows in use, once some column is loaded."""
        return len(next(iter(self._fetched.values())) if self.rows is None else self.rows)

    def keep(self, wanted: Flags) -> None:
        """Use only these of the rows now in use."""
        self.rows = np.flatnonzero(wanted) if self.rows is None else self.rows[wanted]

    def forget(self) -> None:
        """Free what was fetched."""
        self._fetched.clear()

    def labels(self, column: int) -> Labels:
        """A column as text, without the spaces around it."""
        self._find_levels([column])
        (codes,) = self._fetch([self._plain(column, Kind.LABEL)])
        places = {"": 0}
        stripped = (text.strip() for text in ("", *self._levels[column]))
        merged = np.array([places.setdefault(text, len(places)) for text in stripped], np.int32)
        return Labels(merged[codes], list(places))

    def numbers(self, column: int, kind: Kind, notes: list[str], fix: str = "") -> Floats:
        """A column as numbers, with NaN where one is missing. Dates become seconds."""
        (values,) = self._fetch([self._plain(column, kind)])
        is_text = not self._is_numeric(column)
        # As a count, 1.000 may well be a thousand.
        doubtful = is_text and (kind is Kind.COUNT or self._decimal == ",")
        if is_text and (doubtful or _unreadable(values, kind).any()):
            values = self._written(column, kind, notes)
        fix = fix or "Correct it, or leave it empty if it is missing."
        self.refuse(
            _unreadable(values, kind),
            lambda i: f"{self.cell(column, i)}, which is not {kind.value}. {fix}",
        )
        return np.rint(values) if kind is Kind.COUNT else values

    def is_time(self, column: int) -> bool:
        """Whether a column starts with a number or a date, as opposed to a name."""
        text = self._text(column)
        return self._starts_as(column, _written_date(text, "%d %m"), _written_date(text, "%m %d"))

    def cell(self, column: int, row: int) -> str:
        """A value as it was written, with its column's name."""
        query = f"SELECT {self._text(column)} FROM source LIMIT 1 OFFSET {self._record(row)}"
        text = self._run(query).fetchone()[0]
        return f"{self.names[column]!r} is {repr(text[:60]) if text else 'empty'}"

    def fail(self, row: int, problem: str) -> NoReturn:
        """Refuse the log because of this row."""
        raise InputError(f"{self.source.place(self._record(row))}: {problem}")

    def refuse(self, bad: Flags, problem: Callable[[int], str]) -> None:
        """Refuse the log at the first bad row, if there is one."""
        if bad.any():
            row = int(bad.argmax())
            self.fail(row, problem(row))

    def _record(self, row: int) -> int:
        return row if self.rows is None else int(self.rows[row])

    def _text(self, column: int) -> str:
        return f"c{column}::VARCHAR"

    def _is_numeric(self, column: int) -> bool:
        return bool(_NUMERIC.fullmatch(self._types[column]))

    def _starts_as(self, column: int, *dates: str) -> bool:
        """Whether the first value is a number, or else is read by one of these expressions."""
        text = self._text(column)
        readings = [*(_written_number(text, mark, Kind.TIME) for mark in ".,"), *dates]
        first = f"FROM source WHERE lower(trim({text})) NOT IN ({_MISSING}) LIMIT 1"
        row = self._run(f"SELECT isfinite(least({', '.join(readings)})) FROM ({first})").fetchone()
        return self._is_numeric(column) or row is None or bool(row[0])

    def _is_date(self, column: int, kind: Kind) -> bool:
        return kind is Kind.TIME and not self._starts_as(column)

    def _find_levels(self, columns: Sequence[int]) -> None:
        new = sorted(set(columns) - set(self._levels))
        if not new:
            return
        texts = ", ".join(f"{self._text(column)} AS v{column}" for column in new)
        self._run(f"CREATE OR REPLACE TABLE levels AS SELECT DISTINCT {texts} FROM source")
        for column in new:
            # The blank is added because an enum cannot be empty.
            values = f"SELECT v{column} FROM levels WHERE v{column} IS NOT NULL UNION SELECT ''"
            self._run(f"CREATE TYPE e{column} AS ENUM ({values})")
            self._levels[column] = self._run(f"SELECT enum_range(NULL::e{column})").fetchone()[0]

    def _plain(self, column: int, kind: Kind) -> str:
        """The quick reading, which serves for what programs write."""
        text = self._text(column)
        if kind is Kind.LABEL:
            return f"coalesce(enum_code({text}::e{column})::INTEGER + 1, 0)"
        if self._is_numeric(column):
            return f"coalesce(c{column}::DOUBLE, 'nan'::DOUBLE)"
        if self._types[column] in ("DATE", "TIMESTAMP", "TIMESTAMP_NS", "TIMESTAMP WITH TIME ZONE"):
            seconds = f"epoch(c{column})" if kind is Kind.TIME else "'inf'::DOUBLE"
            return f"coalesce({seconds}, 'nan'::DOUBLE)"
        value = _iso_date(text) if self._is_date(column, kind) else f"try_cast({text} AS DOUBLE)"
        return _or_word(value, text, yes_no=kind is not Kind.TIME)

    def _fetch(self, expressions: Sequence[str]) -> list[NDArray[Any]]:
        new = [each for each in dict.fromkeys(expressions) if each not in self._fetched]
        if new:
            selected = ", ".join(f"{each} AS v{i}" for i, each in enumerate(new))
            arrays = self._run(f"SELECT {selected} FROM source").fetchnumpy().values()
            self._fetched.update(zip(new, map(np.asarray, arrays), strict=True))
        whole = [self._fetched[each] for each in expressions]
        return whole if self.rows is None else [values[self.rows] for values in whole]

    def _written(self, column: int, kind: Kind, notes: list[str]) -> Floats:
        """Read what people write, by the one convention that fits the whole column."""
        text = self._text(column)
        readings: Mapping[Any, str]
        given: object
        if self._is_date(column, kind):
            option, given = "day_first", self._day_first
            readings = {False: _written_date(text, "%m %d"), True: _written_date(text, "%d %m")}
        else:
            option, given = "decimal", self._decimal
            readings = {mark: _written_number(text, mark, kind) for mark in ".,"}
        if given is not None:
            return self._fetch([readings[given]])[0]
        usual, other = self._fetch(list(readings.values()))
        first, second = (f"{option}={choice!r}" for choice in readings)
        faults = [_unreadable(values, kind) for values in (usual, other)]
        if faults[1].sum() < faults[0].sum():
            notes.append(f"Read {self.names[column]!r} with {second}, as only that fits.")
            return other
        if not faults[0].any() and not faults[1].any():
            self.refuse(
                (usual != other) & ~np.isnan(usual),
                lambda i: (
                    f"{self.cell(column, i)}, which can be read in two ways, and no other row "
                    f"settles it. Give {first} or {second}."
                ),
            )
        return usual
