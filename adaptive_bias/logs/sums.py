"""The rows of a spreadsheet that are not data: totals, subtotals and footnotes."""

import re

import numpy as np

from adaptive_bias.logs.columns import says_sum
from adaptive_bias.logs.log import Floats
from adaptive_bias.logs.rows import Rows, check_any
from adaptive_bias.logs.values import Flags

# As a pivot table writes its subtotals: "Control Total".
_SUBTOTAL = re.compile(r".+ total|total .+", re.IGNORECASE)
_SURELY_A_SUM = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
_MOST_CHECKED = 2000


def skip_sums(rows: Rows) -> None:
    """Leave out each row that is marked as a sum, or unmarked, and that does add up."""
    table, shared = rows.table, rows.layout.shared
    keys = {role: table.labels(column) for role, column in shared.items()}
    if not keys:
        return
    added = _additive(rows)
    has_data = np.asarray(~np.isnan(added).all(axis=0))
    check_any(has_data)

    def cells(role: str, fits: re.Pattern[str] | None = None) -> Flags:
        texts = keys[role].texts
        said = [bool(fits.fullmatch(text)) if fits else says_sum(text) for text in texts]
        return np.asarray(np.array(said)[keys[role].codes])

    marked = np.any([cells(role) | cells(role, _SUBTOTAL) for role in keys], axis=0)
    sure = np.any([cells(role, _SURELY_A_SUM) for role in keys], axis=0)
    # A blank date beside an arm's name is a merged cell, and no sum.
    unnamed = np.all([keys[role].codes == 0 for role in keys.keys() & {"arm"} or keys], axis=0)
    doubtful = has_data & (marked | unnamed)
    plain, is_sum = has_data & ~doubtful, np.zeros_like(doubtful)
    if doubtful.sum() <= _MOST_CHECKED:
        for row in np.flatnonzero(doubtful).tolist():
            groups = [plain, *(plain & (key.codes == key.codes[row]) for key in keys.values())]
            is_sum[row] = any(_adds_up(added, row, g) for g in (*groups, _above(plain, row)))
    if "arm" in keys:  # An arm called "All" may match one other by chance.
        arms = keys["arm"].codes
        named = doubtful & (arms > 0) & ~np.isin(arms, arms[plain]) & ~sure
        for arm in np.unique(arms[named]):
            own = has_data & (arms == arm)
            is_sum[own] &= is_sum[own].all() and len(np.unique(arms[plain])) > 1
    table.refuse(
        doubtful & sure & ~is_sum,
        lambda _: (
            "it is called a total, but the other rows do not add up to it. Check for rows that "
            "are missing or hidden, or remove it."
        ),
    )
    is_footnote = np.arange(len(has_data)) > np.flatnonzero(has_data)[-1]
    if "arm" in keys:
        is_footnote &= unnamed
    if is_sum.any():
        rows.notes.append(f"Skipped {is_sum.sum():,} row(s) of totals, which the others add up to.")
    if (is_sum | is_footnote).any():
        table.keep(~(is_sum | is_footnote))


def _additive(rows: Rows) -> Floats:
    """By column and row: the counts, and any outcomes that add up as they do."""
    return np.array(
        [
            rows.numbers(role, column)
            for roles in rows.layout.sides.values()
            for role, column in roles.items()
            if role in ("count", "successes")
        ]
    )


def _above(plain: Flags, row: int) -> Flags:
    """The unbroken run of rows of data that ends just above a row."""
    start = np.flatnonzero(~plain[:row]).max(initial=-1) + 1
    places = np.arange(len(plain))
    return np.asarray((places >= start) & (places < row))


def _adds_up(added: Floats, row: int, group: Flags) -> bool:
    stated = ~np.isnan(added[:, row])
    sums = np.nansum(added[stated][:, group], axis=1)
    return bool(group.any() and (sums == added[stated, row]).all())
