"""A log from one row per pull."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from adaptive_bias.errors import InputError
from adaptive_bias.logs.columns import says_count
from adaptive_bias.logs.log import Floats, Grain, Log
from adaptive_bias.logs.rows import Rows, check_any, ranks
from adaptive_bias.logs.sums import SURELY_A_SUM
from adaptive_bias.logs.values import Kind


def read_pulls(rows: Rows, *, guessed: bool, last: bool) -> Log:
    """Check and order the pulls. If this is the ``last`` use of the table, free it on the way."""
    table, column = rows.table, rows.layout.sides[""]["reward"]
    if rows.cumulative:
        raise InputError("cumulative is True, but a row is one pull. Name the counts with count=.")
    reward = table.numbers(column, Kind.NUMBER, rows.notes)
    known = ~np.isnan(reward)
    labels, arm = rows.arms(known)
    check_any(known)
    _refuse_totals(rows, labels, arm)
    table.refuse(
        rows.outside(reward),
        lambda i: f"{table.cell(column, i)}, outside the bounds {rows.bounds}. Correct either.",
    )
    is_binary = bool(((reward == 0) | (reward == 1) | ~known).all())
    summary = says_count(table.names[column]) or known.sum() == len(labels) > 1
    if guessed and summary and not is_binary:
        raise InputError(
            f"{table.names[column]!r} looks like a summary of many pulls, but no column is known "
            f"to count them. Name it with count=, or give reward={table.names[column]!r} if a row "
            "is one pull."
        )
    missing = np.bincount(arm[~known & (arm >= 0)], minlength=len(labels))
    propensity = rows.propensities(known)
    batch, time = rows.moments("batch", known), rows.moments("time", known)
    if last:
        table.forget()

    # One array at a time, so that a large log is never held twice.
    pick: Any = slice(None) if known.all() else known
    batch = None if batch is None else batch[pick]
    time = None if time is None else time[pick]
    order = _order(batch, time, rows.notes)
    del time
    step = np.arange(int(known.sum())) if batch is None else ranks(batch[order])
    del batch
    reward = np.ascontiguousarray(reward[pick][order])
    propensity = None if propensity is None else np.ascontiguousarray(propensity[pick][order])
    arm = arm[pick][order]
    del order
    if len(arm) > 10 * len(labels) > 10 and np.count_nonzero(arm[1:] != arm[:-1]) < len(labels):
        rows.notes.append(
            "The rows are grouped by arm, so they may not be in the order of the pulls. "
            "Name a column that gives the order with time=."
        )
    return Log(
        labels=labels,
        grain=Grain.PULLS,
        step=step,
        arm=arm.astype(np.int64),
        count=np.ones(len(arm), dtype=np.int64),
        total=reward,
        squares=np.zeros(len(arm)),
        propensity=propensity,
        **rows.known(is_binary, missing),
    )


def _refuse_totals(rows: Rows, labels: Sequence[str], arm: Any) -> None:
    """A lone row that is called a total would pass for an arm with one huge reward."""
    for number, label in enumerate(labels):
        if SURELY_A_SUM.fullmatch(label) and np.count_nonzero(arm == number) == 1:
            rows.table.refuse(
                arm == number,
                lambda _: "it is called a total, but a row is one pull. Remove it, or rename it.",
            )


def _order(batch: Floats | None, time: Floats | None, notes: list[str]) -> Any:
    """An index that puts the rows in order of batch, and of time within a batch."""
    keys = [key for key in (time, batch) if key is not None]
    if not keys:
        notes.append("No column gives the time, so the rows are taken to be oldest first.")
    if all((key[1:] >= key[:-1]).all() for key in keys):
        return slice(None)
    if all((key[1:] <= key[:-1]).all() for key in keys):
        # Reversed, not sorted: rows with the same time are newest first too.
        notes.append("The rows were newest first, and have been reversed.")
        return slice(None, None, -1)
    notes.append("The rows were out of order, and have been sorted.")
    return np.lexsort(keys)
