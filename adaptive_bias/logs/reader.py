"""`read_log` and `read_logs`."""

import numbers
import os
import reprlib
from collections.abc import Mapping
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.logs.columns import ROLES, find_column, find_layout
from adaptive_bias.logs.log import Log
from adaptive_bias.logs.pulls import read_pulls
from adaptive_bias.logs.rows import Rows
from adaptive_bias.logs.sources import open_source
from adaptive_bias.logs.summaries import read_summaries
from adaptive_bias.logs.values import Flags, Kind, Labels, Table, natural
from adaptive_bias.parameters import check_choice, check_flag, check_reals

Column = str | Literal[False] | None
Columns = Column | Mapping[str, str]


class Options(TypedDict, total=False):
    """The keywords of `read_log`. None is the same as leaving one out."""

    arm: Column
    reward: Column
    time: Column
    batch: Column
    count: Columns
    successes: Columns
    mean: Columns
    total: Columns
    sd: Columns
    variance: Columns
    se: Columns
    propensity: Column
    where: Mapping[str, object] | None
    cumulative: bool | None
    pool: bool | None
    bounds: tuple[float, float] | None
    sheet: str | None
    encoding: str | None
    decimal: str | None
    day_first: bool | None


def read_log(source: str | os.PathLike[str] | Any, **options: Unpack[Options]) -> Log:
    """Read the log of one experiment.

    Columns that are not named are guessed, and the log's ``notes`` say how. Give False for a role
    to stop the guess.

    Parameters
    ----------
    source
        The path of a CSV, TSV, Parquet or xlsx file, or a pandas or polars data frame.
    arm, time, batch, propensity
        The columns of the arm's label, the time, the batch and the pulled arm's chance.
    reward
        The column of rewards, if a row is one pull.
    count, successes, mean, total, sd, variance, se
        The columns of a summary: a count; the successes, mean or total; and a spread if there is
        one. For arms side by side, each is a mapping from an arm's label to its column.
    where
        Keep only the rows with these values, as ``{column: value}``.
    cumulative
        Whether the summaries are running totals.
    pool
        Read rows that seem to be of several experiments as one.
    bounds
        The least and the greatest possible reward.
    sheet, encoding, decimal, day_first
        A workbook's sheet; a text file's encoding, if not UTF-8; the decimal mark and the order of
        day and month, where the values leave them open.
    """
    return _read(source, None, options)[""]


def read_logs(
    source: str | os.PathLike[str] | Any, by: str, **options: Unpack[Options]
) -> dict[str, Log]:
    """Read a log for each value of the column ``by``, with the keywords of `read_log`."""
    if not isinstance(by, str):
        raise InputError(f"by is {reprlib.repr(by)}. Give a column's name.")
    return _read(source, by, options)


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    for name in options.keys() - Options.__annotations__.keys():
        raise InputError(
            f"There is no option {name!r}. {suggestion(name, Options.__annotations__)}"
        )
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"cumulative", "pool", "day_first"}:
        given[name] = check_flag(name, given[name])
    if "decimal" in given:
        check_choice("decimal", given["decimal"], (".", ","))
    if "bounds" in given:
        bounds = given["bounds"] = check_reals("bounds", given["bounds"])
        if len(bounds) != 2 or bounds[0] >= bounds[1]:
            raise InputError(f"bounds is {bounds}. Give the least reward, then a greater one.")
    if not isinstance(given.setdefault("where", {}), Mapping):
        raise InputError(f"where is {reprlib.repr(given['where'])}. Give {{column: value}}.")
    return given


def _read(source: Any, by: str | None, options: Mapping[str, Any]) -> dict[str, Log]:
    given = _checked(options)
    encoding = given.get("encoding", "utf-8-sig")
    with open_source(source, sheet=given.get("sheet"), encoding=encoding) as opened:
        table = Table(opened, given.get("decimal"), given.get("day_first"))
        where = {find_column(table.names, k, "where"): v for k, v in given["where"].items()}
        group = [] if by is None else [find_column(table.names, by, "by")]
        roles = {role: given[role] for role in ROLES if role in given}
        layout = find_layout(table.names, roles, {*where, *group}, given.get("cumulative"))

        def new_rows() -> Rows:
            notes = [*opened.notes, *layout.notes]
            said = given.get("bounds"), given.get("cumulative"), given.get("pool", False)
            return Rows(table, layout, *said, notes)

        def read() -> Log:
            if "reward" in layout.columns:
                return read_pulls(new_rows(), guessed="reward" not in given, last=by is None)
            return read_summaries(new_rows())

        labels = [(column, Kind.LABEL) for column in (*where, *group, *new_rows().suspects())]
        table.load(labels + [(column, _kind(table, role, column)) for role, column in layout.used])
        for column, value in where.items():
            table.keep(_matches(table.names[column], table.labels(column), value))
        if by is None:
            return {"": read()}
        logs = {}
        found, everything = table.labels(group[0]), table.rows
        for code in sorted(found.present(), key=lambda code: natural(found.texts[code])):
            table.rows = everything
            table.keep(found.codes == code)
            if code == 0:
                table.refuse(
                    ~np.isnan(table.numbers(_measure(layout.used), Kind.NUMBER, [])),
                    lambda _: f"{by!r} is empty. Give the row's experiment, or remove the row.",
                )
                continue
            try:
                logs[found.texts[code]] = read()
            except InputError as error:
                raise InputError(f"Where {by!r} is {found.texts[code]!r}: {error}") from error
        if not logs:
            raise InputError(f"No row has a value in {by!r}. Check the file and the column.")
        return logs


def _measure(used: list[tuple[str, int]]) -> int:
    return next(column for role, column in used if role in ("reward", "count"))


def _kind(table: Table, role: str, column: int) -> Kind:
    if role == "arm" or (role == "batch" and not table.is_time(column)):
        return Kind.LABEL
    return Kind.TIME if role in ("time", "batch") else Kind.NUMBER


def _matches(name: str, found: Labels, value: object) -> Flags:
    """The rows that hold a value: text as it is written, and a number however it is."""

    def same(text: str) -> bool:
        if isinstance(value, bool | np.bool_):
            return text.lower() == str(value).lower()
        try:
            return float(text) == value if isinstance(value, numbers.Real) else text == str(value)
        except ValueError:
            return False

    rows = np.array([same(text) for text in found.texts])[found.codes]
    if not rows.any():
        some = [found.texts[code] for code in found.present() if code][:50]
        raise InputError(f"where: no row has {value!r} in {name!r}. {suggestion(str(value), some)}")
    return np.asarray(rows)
