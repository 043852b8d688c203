"""A log from counts per batch, cumulative checkpoints or final totals."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from adaptive_bias.errors import InputError
from adaptive_bias.logs.columns import says_cumulative
from adaptive_bias.logs.log import Floats, Grain, Log
from adaptive_bias.logs.rows import Integers, Rows, check_any, in_order, ranks
from adaptive_bias.logs.sums import skip_sums
from adaptive_bias.logs.values import Flags
from adaptive_bias.parameters import MAX_PULLS


@attrs.frozen
class _Cells:
    """What each row says of one arm. NaN is what it does not say."""

    row: Integers
    arm: Integers
    moment: Floats
    count: Floats
    total: Floats
    squares: Floats

    def __getitem__(self, index: Any) -> "_Cells":
        return _Cells(*(values[index] for values in attrs.astuple(self, recurse=False)))

    @property
    def means(self) -> Floats:
        return self.total / np.maximum(self.count, 1)

    @property
    def follows(self) -> Flags:
        """Whether the cell before is of the same arm."""
        return np.asarray(np.diff(self.arm, prepend=-1) == 0)

    def before(self, values: Floats) -> Floats:
        """The value in the same arm's previous cell, or 0."""
        return np.where(self.follows, np.roll(values, 1), 0)


def read_summaries(rows: Rows) -> Log:
    """Check the summaries, and make a cell of each arm's share of each step."""
    skip_sums(rows)
    labels, cells = _gather(rows)
    is_binary = "successes" in rows.layout.columns
    cells = cells[np.lexsort((cells.moment, cells.arm))]
    repeated = cells.follows & (cells.moment == cells.before(cells.moment))
    known = ~np.isnan(cells.total)
    cumulative = _is_cumulative(rows, cells[known], is_binary, repeated.any())
    if cumulative or not rows.pool:
        _check_no_repeats(rows, labels, cells, repeated)
    missing = np.zeros(len(labels))
    if cumulative:
        _check_rising(rows, labels, cells)
        # A later checkpoint makes up for one whose outcome is missing.
        np.maximum.at(missing, cells.arm, cells.count)
        cells = _increments(rows, labels, cells[known], is_binary)
        missing -= np.bincount(cells.arm, cells.count, len(labels))
    else:
        np.add.at(missing, cells.arm[~known], cells.count[~known])
        cells = cells[known]
    check_any(cells.count > 0)
    cells = cells[cells.count > 0]
    cells = cells[np.lexsort((cells.arm, cells.moment))]
    propensity = rows.propensities(np.isin(np.arange(rows.table.size), cells.row))
    squares: Floats | None = cells.squares
    if is_binary:
        squares = cells.total * (1 - cells.means)
    elif np.isnan(cells.squares).any():
        squares = None
        rows.notes.append("The rewards' spread is not known for every row: see sd= and se=.")
    step = ranks(cells.moment)
    return Log(
        labels=labels,
        grain=Grain.BATCHES if step[-1] else Grain.TOTALS,
        step=step,
        arm=cells.arm,
        count=cells.count.astype(np.int64),
        total=cells.total,
        squares=squares,
        propensity=None if propensity is None else propensity[cells.row],
        **rows.known(is_binary, missing.astype(np.int64)),
    )


def _gather(rows: Rows) -> tuple[tuple[str, ...], _Cells]:
    """A cell for each count in the table."""
    sides = rows.layout.sides
    labels = in_order(list(sides))
    parts = [_read_side(rows, sides[label]) for label in labels]
    count, total, squares = (np.concatenate(each) for each in zip(*parts, strict=True))
    filled = ~np.isnan(count).reshape(len(parts), -1).all(axis=0)
    check_any(filled)
    row = np.arange(len(filled))
    if "arm" in rows.layout.shared:
        labels, numbers = rows.arms(filled)
        arm, unordered = numbers.astype(np.int64), np.zeros(len(row))
        if empty := int((~filled & (arm >= 0)).sum()):
            rows.notes.append(f"Skipped {empty:,} row(s) with no count.")
    else:
        rows.check_one_experiment()
        arm, unordered = np.repeat(np.arange(len(parts)), len(row)), row.astype(np.float64)
    role = "batch" if "batch" in rows.layout.shared else "time"
    moment = rows.moments(role, filled)
    if moment is None and unordered.any():
        rows.notes.append("No column gives the time, so the rows are taken to be oldest first.")
    elif moment is not None and (np.diff(moment[filled]) <= 0).all() and np.ptp(moment[filled]):
        rows.notes.append("The rows were newest first, and have been reversed.")
    moment = np.tile(unordered if moment is None else moment, len(parts))
    cells = _Cells(np.tile(row, len(parts)), arm, moment, count, total, squares)
    return labels, cells[~np.isnan(count)]


def _read_side(rows: Rows, roles: Mapping[str, int]) -> tuple[Floats, Floats, Floats]:
    """Each row's count, total and squares, from one arm's columns or the only ones."""
    table = rows.table

    def read(role: str) -> Floats:
        return rows.numbers(role, roles[role])

    def refuse(bad: Flags, problem: str, *shown: str) -> None:
        table.refuse(
            bad, lambda i: " and ".join(table.cell(roles[r], i) for r in shown) + f". {problem}"
        )

    count = read("count")
    refuse((count < 0) | (count > MAX_PULLS), f"Give a count from 0 to {MAX_PULLS:,}.", "count")
    outcome = next(role for role in ("successes", "mean", "total") if role in roles)
    values = read(outcome)
    refuse(np.isnan(count) & ~np.isnan(values), "Give the count too.", "count", outcome)
    if outcome == "successes":
        problem = "Successes are from 0 to the number of trials: correct the row, or use total=."
        refuse((values < 0) | (values > count), problem, outcome, "count")
    total = values * count if outcome == "mean" else values
    refuse((count == 0) & (np.abs(total) > 0), "No pulls give no reward.", outcome, "count")
    total = np.where(count == 0, 0, total)
    means = total / np.where(count > 0, count, np.nan)
    problem = f"The mean is outside the bounds {rows.bounds}. Correct either."
    refuse(rows.outside(means, 1e-9 * np.abs(means)), problem, outcome)
    variance = np.full(len(count), np.nan)
    for role in roles.keys() & {"sd", "variance", "se"}:
        spread = read(role)
        refuse(spread < 0, "A spread cannot be negative: correct it.", role)
        variance = spread if role == "variance" else spread**2 * (count if role == "se" else 1)
    return count, total, np.where(count <= 1, 0, variance * (count - 1))


def _refuse(rows: Rows, cells: _Cells, bad: Flags, problem: Callable[[int], str]) -> None:
    if bad.any():
        cell = int(bad.argmax())
        rows.table.fail(int(cells.row[cell]), problem(cell))


def _separator(rows: Rows, cells: _Cells, explains: Callable[[Floats], bool]) -> str | None:
    """Advice on the unused column with the fewest values that would split the cells properly."""
    options = []
    for column in rows.unused()[:30]:
        found = rows.table.labels(column)
        codes = found.codes[cells.row]
        texts = [found.texts[code] for code in np.unique(codes)]
        if 1 < len(texts) <= len(codes) / 2 and explains(codes.astype(np.float64)):
            options.append((len(texts), rows.several(column, texts)))
    return min(options)[1] if options else None


def _check_no_repeats(rows: Rows, labels: tuple[str, ...], cells: _Cells, repeated: Flags) -> None:
    def distinct(codes: Floats) -> bool:
        return len(np.unique(np.c_[cells.arm, cells.moment, codes], axis=0)) == len(codes)

    def problem(i: int) -> str:
        fix = _separator(rows, cells, distinct) or (
            "Name the column that tells them apart with batch=, time= or where=, or give "
            "pool=True to add up counts that are not cumulative."
        )
        step = " for the same batch" if rows.layout.shared.keys() & {"batch", "time"} else ""
        return f"arm {labels[cells.arm[i]]!r} has a second row{step}. {fix}"

    _refuse(rows, cells, repeated, problem)


def _check_rising(rows: Rows, labels: tuple[str, ...], cells: _Cells) -> None:
    def rising(codes: Floats) -> bool:
        order = np.argsort(codes, kind="stable")
        split = cells[order]
        same = codes[order] == split.before(codes[order])
        return not (same & (split.count < split.before(split.count))).any()

    earlier = cells.before(cells.count)

    def problem(i: int) -> str:
        fix = _separator(rows, cells, rising) or (
            "Correct the row, or give cumulative=False if each row is a batch of its own."
        )
        return (
            f"the cumulative count of arm {labels[cells.arm[i]]!r} falls from {earlier[i]:.0f} to "
            f"{cells.count[i]:.0f}. {fix}"
        )

    _refuse(rows, cells, cells.count < earlier, problem)


def _changes(cells: _Cells, is_binary: bool) -> tuple[Floats, Floats, Flags]:
    """The new pulls and rewards at each checkpoint, and whether the two can be."""
    count, total = (values - cells.before(values) for values in (cells.count, cells.total))
    if is_binary:
        return count, total, (total >= 0) & (total <= count)
    return count, total, (count > 0) | ((count == 0) & (abs(total) <= 1e-9 * abs(cells.total)))


def _is_cumulative(rows: Rows, cells: _Cells, is_binary: bool, has_repeats: bool) -> bool:
    if rows.cumulative is not None:
        return rows.cumulative
    roles = next(iter(rows.layout.sides.values()))
    names = [rows.table.names[roles[r]] for r in ("count", "successes", "total") if r in roles]
    fix = "Give cumulative=True for running totals, or cumulative=False for counts per batch."
    if any(map(says_cumulative, names)):
        if not all(map(says_cumulative, names)):
            raise InputError(f"Only one of {names} is named as cumulative. {fix}")
        rows.notes.append("Took the counts as cumulative, as their names say.")
        return True
    count, _, possible = (values[cells.follows] for values in _changes(cells, is_binary))
    if has_repeats or not len(count):
        return False
    # An arm that is idle for many batches says nothing either way.
    telling = (count != 0) | (cells.count[cells.follows] > 0)
    rises = np.count_nonzero(count > 0)
    if rises >= 4 and possible.all():
        rows.notes.append(f"Took the counts as cumulative, as they never fall. {fix}")
        return True
    if rises and possible[telling].mean() >= 0.75:
        doubt = f"The counts in {names[0]!r} mostly rise, so they may be cumulative"
        _refuse(
            rows,
            cells[cells.follows],
            ~possible.astype(bool),
            lambda _: f"a count falls, or does not fit the one before. {doubt}. {fix}",
        )
        raise InputError(f"{doubt}. {fix}")
    rows.notes.append("Took each row as a batch of its own, not as a running total.")
    return False


def _increments(rows: Rows, labels: tuple[str, ...], cells: _Cells, is_binary: bool) -> _Cells:
    """What each checkpoint adds to the one before."""
    count, total, possible = _changes(cells, is_binary)
    fix = "Correct or remove the row."
    _refuse(
        rows,
        cells,
        ~possible,
        lambda i: (
            f"the cumulative reward of arm {labels[cells.arm[i]]!r} changes by {total[i]:g} in "
            f"{count[i]:.0f} new pulls, which cannot be. {fix}"
        ),
    )
    new = attrs.evolve(cells, count=count, total=total)
    weight = count * (cells.count - count) / np.maximum(cells.count, 1)
    between = weight * (new.means - cells.before(cells.means)) ** 2
    squares = cells.squares - cells.before(cells.squares) - between
    # Rounding in the source can take a small batch's share a little below zero.
    _refuse(
        rows,
        cells,
        squares < -0.05 * cells.squares - 1e-9 * cells.count * cells.means**2,
        lambda i: (
            f"the spread of arm {labels[cells.arm[i]]!r} is too small for a sample that includes "
            f"the checkpoint before. {fix}"
        ),
    )
    return attrs.evolve(new, squares=np.maximum(squares, 0))
