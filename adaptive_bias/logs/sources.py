"""Opening a file or a data frame as a DuckDB view, whose columns are c0, c1 and so on."""

import contextlib
import csv
import glob
import itertools
import os
import re
import reprlib
import tempfile
import unicodedata
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from adaptive_bias.errors import InputError, suggestion

_SEPARATORS = ",;\t|"
_HEAD_LINES = 60


@attrs.frozen
class Source:
    """A table, seen by ``connection`` as the view ``source``."""

    connection: Any
    names: Sequence[str]
    place: Callable[[int], str]
    """Where the user finds the record with this index."""
    notes: Sequence[str] = ()


@contextlib.contextmanager
def open_source(source: Any, *, sheet: str | None, encoding: str) -> Iterator[Source]:
    """The table in a local file or a data frame, for as long as the block lasts."""
    import duckdb

    with tempfile.TemporaryDirectory(prefix="adaptive-bias-") as scratch:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": scratch,
            # Each thread holds buffers of its own.
            "threads": min(os.cpu_count() or 1, 4),
        }
        with duckdb.connect(config=config) as connection:
            connection.execute("SET TimeZone = 'UTC'")
            # In a notebook without ipywidgets the bar is off, and even turning it off is an error.
            if connection.execute("SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
                connection.execute("SET enable_progress_bar = false")
            try:
                yield _open(connection, source, Path(scratch), sheet, encoding)
            except UnicodeError as error:
                raise InputError(
                    f"{source} is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or "
                    "give its encoding, such as encoding='cp1252' or encoding='utf-16'."
                ) from error
            except (duckdb.Error, csv.Error, OSError) as error:
                raise InputError(_explain(error)) from error


def _explain(error: Exception) -> str:
    text = str(error)
    line = re.search(r"CSV Error on Line: (\d+)", text)
    if line is None:
        cause = text.partition("\n")[0]
        return f"The log cannot be read: {cause}. Check the file, or export it again."
    content = re.search(r"Original Line: \s*(.*)", text)
    return (
        f"Row {line[1]} ({reprlib.repr(content[1] if content else '')}) does not have one value "
        "for each column. Mend or remove it; a value that holds the separator needs quotes."
    )


def _open(connection: Any, source: Any, scratch: Path, sheet: str | None, encoding: str) -> Source:
    is_path = isinstance(source, str | os.PathLike)
    suffix = Path(source).suffix.lower() if is_path else ""
    if sheet is not None and suffix not in (".xlsx", ".xlsm"):
        raise InputError(f"sheet is {sheet!r}, but the log is not an xlsx workbook. Remove it.")
    if not is_path:
        if type(source).__module__.partition(".")[0] not in ("pandas", "polars", "pyarrow"):
            raise InputError(
                f"The log is {reprlib.repr(source)}. Give a file's path, or a pandas or polars "
                "data frame."
            )
        connection.register("frame", source)
        return _typed(connection, "frame")
    if not os.path.isfile(source):
        raise InputError(f"{os.fspath(source)!r} is not a file. Give the path of one local file.")
    path = Path(source).resolve()
    if suffix in (".parquet", ".pq"):
        return _typed(connection, f"read_parquet({_literal(path)}, hive_partitioning = false)")
    if suffix in (".xls", ".ods", ".json", ".jsonl", ".gz", ".zip"):
        raise InputError(f"{path.name} is a {suffix} file. Save it as CSV, Parquet or xlsx.")
    if suffix in (".xlsx", ".xlsm"):
        notes = _export_sheet(path, sheet, scratch / "sheet.csv")
        return _text(connection, scratch / "sheet.csv", scratch, "utf-8", notes)
    return _text(connection, path, scratch, encoding, [])


def _literal(path: Path) -> str:
    # DuckDB takes any path for a pattern, and a view cannot have parameters.
    return "'" + glob.escape(str(path)).replace("'", "''") + "'"


def _typed(connection: Any, table: str) -> Source:
    names = [row[0] for row in connection.execute(f"DESCRIBE FROM {table}").fetchall()]
    columns = ", ".join(f"c{i}" for i in range(len(names)))
    connection.execute(f"CREATE VIEW source AS FROM {table} AS t({columns})")
    return Source(connection, names, lambda index: f"Row {index + 1}")


def _export_sheet(path: Path, sheet: str | None, target: Path) -> list[str]:
    """Write one sheet as CSV, row for row."""
    import openpyxl

    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")  # About styles and the like, which are not read.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            titles = [page.title for page in book.worksheets]
            title = titles[0] if sheet is None else sheet
            rows = []
            if title in titles:
                book[title].reset_dimensions()  # Some writers record a wrong size.
                rows = list(book[title].iter_rows(values_only=True))
    except Exception as error:  # A damaged workbook fails in zip, XML or openpyxl, in many ways.
        raise InputError(f"{path.name} is not a readable workbook ({error}). Save it again.") from (
            error
        )
    if title not in titles:
        raise InputError(f"{path.name} has no sheet {title!r}. {suggestion(str(title), titles)}")
    width = max(map(len, rows), default=0)
    with target.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows([*row, *[None] * (width - len(row))] for row in rows)
    if sheet is None and len(titles) > 1:
        return [f"Read the first of {len(titles)} sheets, {title!r}. Choose another with sheet=."]
    return []


def _find_header(lines: Sequence[str]) -> tuple[str, int, list[str]]:
    """The separator, the number of rows down to the header, and the header."""
    options = []
    for separator in _SEPARATORS:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        widths = [len(row) for row, n in zip(rows, filled, strict=True) if n > 1]
        if not widths:
            continue
        width = max(set(widths), key=lambda w: (widths.count(w), w))
        full = [i for i, row in enumerate(rows) if len(row) == width and filled[i] > 1]
        # A title fills fewer cells than the data do. A header may leave an index unnamed.
        usual = sorted(filled[i] for i in full)[len(full) // 2]
        at = next(i for i in full if filled[i] + (not rows[i][0].strip()) >= usual)
        # Decimal commas split the data evenly too, but they do not split the header.
        words = sum(bool(re.match(r"[^\W\d]", cell.strip())) for cell in rows[at])
        options.append(((len(full), words), separator, at + 1, rows[at]))
    if not options:
        raise InputError(
            "The file has no header with two or more columns. Give one, with commas, semicolons, "
            "tabs or bars between the names."
        )
    return max(options, key=lambda option: option[0])[1:]


def _under_groups(upper: Sequence[str], lower: Sequence[str]) -> list[str] | None:
    """Names from a header of two rows, in which an arm's label spans its columns."""
    padded = itertools.chain(upper, itertools.repeat(""))
    pairs = [(a.strip(), b.strip()) for a, b in zip(padded, lower, strict=False)]
    repeated = {name for _, name in pairs if name and sum(name == b for _, b in pairs) > 1}
    starts = {name for group, name in pairs if group and name in repeated}
    # Unless each label is over the first of its columns, it is unclear which those are.
    if starts != {next((b for _, b in pairs if b in repeated), "")}:
        return None
    labels = [label for label, _ in pairs]
    groups: Iterator[str] = itertools.accumulate(labels, lambda left, own: own or left)
    names = [
        f"{group} {name}" if name in repeated else name or own
        for group, (own, name) in zip(groups, pairs, strict=True)
    ]
    is_labelled = all(own for own, name in pairs if name in starts)
    return names if is_labelled else None


def _tidied(lines: str) -> str:
    """Whole lines, with those of only spaces emptied, and accents in one form."""
    emptied = re.sub(r"\n[ \t]+(?=\n|$)", "\n", "\n" + lines)[1:]
    return unicodedata.normalize("NFC", emptied)


def _text(connection: Any, path: Path, scratch: Path, encoding: str, notes: list[str]) -> Source:
    # DuckDB is given a plain copy: UTF-8, with one kind of line end and nothing above the data.
    copy = scratch / "rows.csv"
    try:
        file = path.open(encoding=encoding)
    except (LookupError, TypeError) as error:
        raise InputError(f"encoding is {encoding!r}. Give one such as 'cp1252'.") from error
    with file, copy.open("w", encoding="utf-8", newline="") as out:
        head = list(itertools.islice(file, _HEAD_LINES))
        separator, above, names = _find_header(head)
        lines = iter(head)
        top = list(itertools.islice(csv.reader(lines, delimiter=separator), above))
        out.write("\n" * above + _tidied("".join(lines)))  # Blank lines keep the rows' numbers.
        while chunk := file.read(1 << 20) + file.readline():
            out.write(_tidied(chunk))
    if above > 1 and (joined := _under_groups(top[-2], names)):
        names = joined
        notes.append(f"Took rows {above - 1} and {above} together as the header.")
    elif any(cell.strip() for row in top[:-1] for cell in row):
        notes.append(f"Took row {above} as the header, and skipped what is above it.")
    columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(len(names)))
    connection.execute(
        f"CREATE VIEW source AS FROM read_csv({_literal(copy)}, columns = {{{columns}}}, "
        f"delim = '{separator}', quote = '\"', escape = '\"', new_line = '\\n', header = false, "
        "auto_detect = false, hive_partitioning = false, buffer_size = 4194304)"
    )

    def place(index: int) -> str:
        with copy.open(encoding="utf-8", newline="") as text:
            rows = (n for n, row in enumerate(csv.reader(text, delimiter=separator), 1) if row)
            return f"Row {next(itertools.islice(rows, index, None), '?')}"

    return Source(connection, [name.strip() for name in names], place, notes)
