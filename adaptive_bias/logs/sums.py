"""The rows of a spreadsheet that are not data: totals, subtotals and footnotes."""

import functools
import re
from collections.abc import Callable, Mapping

import attrs
import numpy as np

from adaptive_bias.logs.columns import says_sum
from adaptive_bias.logs.log import Floats
from adaptive_bias.logs.rows import Rows, check_any
from adaptive_bias.logs.values import Flags, Labels

# Such as a pivot table's "Control Total", or "All variants".
_SUBTOTAL = re.compile(r".+ total|(total|all) .+", re.IGNORECASE)
SURELY_A_SUM = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
_MOST_CHECKED = 2000
_MOST_DECIMALS = 6


@attrs.frozen
class _Figures:
    """The columns that a row of totals must agree with."""

    rows: Rows

    def _of(self, *wanted: str) -> Floats:
        columns = [
            self.rows.numbers(role, column)
            for roles in self.rows.layout.sides.values()
            for role, column in roles.items()
            if role in wanted
        ]
        return np.array(columns)

    @functools.cached_property
    def counts(self) -> Floats:
        """By column and row: the pulls, and any successes."""
        return self._of("count", "successes")

    @functools.cached_property
    def _outcomes(self) -> Floats:
        return self._of("mean", "total")

    def counts_add_up(self, row: int, group: Flags) -> bool:
        stated = ~np.isnan(self.counts[:, row])
        sums = np.nansum(self.counts[stated][:, group], axis=1)
        return bool(group.any() and (sums == self.counts[stated, row]).all())

    def outcomes_agree(self, row: int, group: Flags) -> bool:
        """Whether each mean or total is that of the group, as far as rounding shows."""
        is_mean = "mean" in self.rows.layout.columns
        for count, values in zip(self.counts, self._outcomes, strict=False):
            weights = count[group] / max(count[row], 1) if is_mean else np.ones(group.sum())
            gap = abs(values[row] - np.nansum(weights * values[group]))
            if gap > (_rounding(values[[row]]) + _rounding(values[group]) * np.nansum(weights)):
                return False
        return True


def _rounding(values: Floats) -> float:
    """How far from the truth these may be, judging by the decimals that they have."""
    shown = (
        d for d in range(_MOST_DECIMALS) if np.array_equal(values.round(d), values, equal_nan=True)
    )
    return 0.5 * 10.0 ** -next(shown, _MOST_DECIMALS)


def skip_sums(rows: Rows) -> None:
    """Leave out each row that is marked as a sum, or unmarked, and that does add up."""
    columns = rows.layout.shared
    if not columns and (spare := rows.unused()):
        # With arms side by side and no time, a total is labelled in a column of no other use.
        columns = {"label": spare[0]}
    if columns:
        _skip_rows(rows, {role: rows.table.labels(column) for role, column in columns.items()})
    _check_sum_columns(rows)


def _skip_rows(rows: Rows, keys: Mapping[str, Labels]) -> None:
    figures = _Figures(rows)
    has_data = np.asarray(~np.isnan(figures.counts).all(axis=0))
    check_any(has_data)
    marks = {
        role: _said(key, says_sum) | _said(key, _SUBTOTAL.fullmatch) for role, key in keys.items()
    }
    sure = np.any([_said(key, SURELY_A_SUM.fullmatch) for key in keys.values()], axis=0)
    blank = np.all([key.codes == 0 for key in keys.values()], axis=0)
    # A blank date beside an arm's name is a merged cell, and no sum.
    unnamed = keys["arm"].codes == 0 if "arm" in keys else blank & ("label" not in keys)
    doubtful = has_data & np.any([*marks.values(), unnamed], axis=0)
    # These cannot be data, so their mean may be any summary, such as a plain average.
    clear = np.any([sure, blank, *(marks[role] for role in keys if role != "arm")], axis=0)
    plain, summed = has_data & ~doubtful, np.zeros(len(doubtful), np.int64)
    for row in np.flatnonzero(doubtful).tolist() if doubtful.sum() <= _MOST_CHECKED else ():
        alike = (plain & (key.codes == key.codes[row]) for key in keys.values())
        for group in (plain, *alike, _above(plain, row)):
            if figures.counts_add_up(row, group) and (
                (clear[row] and group.sum() > 1) or figures.outcomes_agree(row, group)
            ):
                summed[row] = group.sum()
                break
    is_sum = summed > 0
    if "arm" in keys:
        is_sum &= ~_real_arms(rows, keys["arm"], plain, doubtful & ~sure, summed)
    rows.table.refuse(
        doubtful & sure & ~is_sum,
        lambda _: (
            "it is called a total, but the other rows do not add up to it. Check for rows that "
            "are missing or hidden, or remove it. If it is an arm, rename it."
        ),
    )
    is_footnote = np.arange(len(has_data)) > np.flatnonzero(has_data)[-1]
    if "arm" in keys:
        is_footnote &= unnamed
    if is_sum.any():
        rows.notes.append(f"Skipped {is_sum.sum():,} row(s) of totals, which the others add up to.")
    if footnotes := (is_footnote & ~blank).sum():
        rows.notes.append(f"Skipped {footnotes:,} row(s) with no count, below the table.")
    if (is_sum | is_footnote).any():
        rows.table.keep(~(is_sum | is_footnote))


def _said(key: Labels, fits: Callable[[str], object]) -> Flags:
    return np.asarray(np.array([bool(fits(text)) for text in key.texts])[key.codes])


def _above(plain: Flags, row: int) -> Flags:
    """The unbroken run of rows of data that ends just above a row."""
    start = np.flatnonzero(~plain[:row]).max(initial=-1) + 1
    places = np.arange(len(plain))
    return np.asarray((places >= start) & (places < row))


def _real_arms(rows: Rows, arms: Labels, plain: Flags, unsure: Flags, summed: np.ndarray) -> Flags:
    """The rows of arms such as "All" or "Total knee", which may match one other by chance."""
    others = [arms.texts[code] for code in np.unique(arms.codes[plain])]
    real = np.zeros_like(plain)
    for code in np.unique(arms.codes[unsure & (arms.codes > 0)]):
        label, own = arms.texts[code], unsure & (arms.codes == code)
        if label in others:
            continue
        is_subtotal = re.sub(r"(?i)^total | total$", "", label) in others
        if not (summed[own].all() and (is_subtotal or (len(others) > 1 and summed[own].max() > 1))):
            real |= own
            rows.notes.append(f"Took {label!r} for an arm, since it is not the sum of the others.")
    return real


def _check_sum_columns(rows: Rows) -> None:
    """An arm may well be called "all", so its columns are left out only if they add up."""
    if (column := rows.layout.all_count) is None:
        return
    counts = [rows.numbers("count", roles["count"]) for roles in rows.layout.sides.values()]
    rows.table.refuse(
        np.abs(rows.numbers("count", column) - np.nansum(counts, axis=0)) > 0,
        lambda i: (
            f"{rows.table.cell(column, i)}, which is not the sum over the arms. Rename its "
            "columns if they are an arm's, or else remove them."
        ),
    )
