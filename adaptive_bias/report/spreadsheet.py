"""Rows as CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

from adaptive_bias.report.document import printable


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """A header and a line for each row. None and NaN are empty cells."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    out = io.StringIO()
    # Text is quoted, so that a spreadsheet which splits at semicolons keeps a label whole.
    writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return out.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        text = printable(value)
        return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return None if isinstance(value, float) and math.isnan(value) else value
