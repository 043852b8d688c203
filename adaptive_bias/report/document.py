"""A result as paragraphs, lists and tables, written out for a terminal, a notebook or Markdown.

All text is plain: nothing in it is read as markup or as a control sequence.
"""

import html
import io
import re
import shutil
import textwrap
from collections.abc import Sequence
from typing import Literal

import attrs

MAX_ROWS = 40
"""Longer tables show their first and last rows. JSON holds them all."""

_PHONE_WIDTH, _SHORT = 44, 26  # In characters.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@attrs.frozen
class Table:
    """Rows of text. The first ``labels`` columns are aligned left, and the rest right."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1

    @property
    def shown(self) -> Sequence[Sequence[str]]:
        """The rows to print."""
        if len(self.rows) <= MAX_ROWS:
            return self.rows
        return [*self.rows[: MAX_ROWS - 6], ["…"] * len(self.columns), *self.rows[-5:]]

    @property
    def footnote(self) -> str:
        """How many rows are left out, if any are."""
        if len(self.rows) <= MAX_ROWS:
            return ""
        return f"({len(self.rows) - MAX_ROWS + 1:,} of {len(self.rows):,} rows are not shown.)"


@attrs.frozen
class Bullets:
    """A titled list. An empty one is left out."""

    title: str
    items: Sequence[str]


@attrs.frozen
class Code:
    """Lines that keep their layout."""

    title: str
    text: str


Part = str | Table | Bullets | Code


@attrs.frozen
class Document:
    """A title and what follows it."""

    title: str
    parts: Sequence[Part]

    @property
    def _filled(self) -> list[Part]:
        return [part for part in self.parts if not isinstance(part, Bullets) or part.items]

    def as_text(self, width: int | None = None) -> str:
        """For a terminal."""
        width = width or max(60, min(shutil.get_terminal_size((100, 0)).columns, 100))
        return "\n\n".join(_text(part, width) for part in (self.title, *self._filled))

    def as_html(self) -> str:
        """A fragment for a notebook or a page."""
        body = "\n".join(map(part_as_html, self._filled))
        return f'<div class="adaptive-bias">\n<h3>{escaped(self.title)}</h3>\n{body}\n</div>'

    def as_markdown(self) -> str:
        """For a text file."""
        return "\n\n".join([f"## {_literal(self.title)}", *map(_markdown, self._filled)]) + "\n"


def printable(text: str) -> str:
    """The text with its control characters spelt out."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], text)


def clipped(text: str, most: int) -> str:
    """The text, less its middle if it is too long. Labels often differ only at their ends."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def _wrapped(text: str, width: int, first: str = "") -> str:
    indents = {"initial_indent": first, "subsequent_indent": " " * len(first)}
    return textwrap.fill(printable(text), width, break_on_hyphens=False, **indents)  # type: ignore[arg-type]


def _text(part: Part, width: int) -> str:
    if isinstance(part, str):
        return _wrapped(part, width)
    if isinstance(part, Bullets):
        lines = [_wrapped(item, width, "- ") for item in part.items]
    elif isinstance(part, Code):
        lines = [f"    {printable(line)}".rstrip() for line in part.text.splitlines()]
    else:
        lines = _table_lines(part, width) + [part.footnote] * bool(part.footnote)
    return "\n".join([_wrapped(part.title, width), *lines] if part.title else lines)


def _column_widths(table: Table, columns: list[list[str]], width: int) -> list[int]:
    """Headings and labels wrap to fit. Figures never do: a wide table runs past the margin."""
    from rich.cells import cell_len

    widths, least = [], []
    for number, (heading, *cells) in enumerate(columns):
        pieces = " ".join(cells).split() if number < table.labels else cells
        widths.append(max(map(cell_len, [heading, *cells, " "])))
        least.append(min(max(map(cell_len, [*heading.split(), *pieces, " "])), 40))
    for _ in range(sum(widths) + 2 * (len(widths) - 1) - width):
        spare = [now - floor for now, floor in zip(widths, least, strict=True)]
        if not any(spare):
            break
        widths[spare.index(max(spare))] -= 1
    return widths


def _table_lines(table: Table, width: int) -> list[str]:
    from rich import box, console, text
    from rich import table as rich_table

    rows = [[printable(cell) for cell in row] for row in (table.columns, *table.shown)]
    widths = _column_widths(table, [list(column) for column in zip(*rows, strict=True)], width)
    # Versions of rich disagree on pad_edge=False, so the last column is padded and then trimmed.
    grid = rich_table.Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for number, heading in enumerate(rows[0]):
        side: Literal["left", "right"] = "left" if number < table.labels else "right"
        grid.add_column(text.Text(heading), justify=side, width=widths[number], overflow="fold")
    for row in rows[1:]:
        grid.add_row(*map(text.Text, row))
    out = io.StringIO()
    room = sum(widths) + 3 * len(widths)
    console.Console(file=out, width=room, color_system=None, force_jupyter=False).print(grid)
    return [line.removesuffix("─").rstrip() for line in out.getvalue().splitlines()]


def escaped(text: str) -> str:
    """The text as HTML, fit for an element or an attribute."""
    return html.escape(printable(text))


def part_as_html(part: Part, heading_tag: str = "h4") -> str:
    """One part, under its title."""
    if isinstance(part, str):
        return f"<p>{escaped(part)}</p>"
    heading = f"<{heading_tag}>{escaped(part.title)}</{heading_tag}>\n" if part.title else ""
    if isinstance(part, Bullets):
        return f"{heading}<ul>{''.join(f'<li>{escaped(item)}</li>' for item in part.items)}</ul>"
    if isinstance(part, Code):
        lines = "\n".join(map(escaped, part.text.split("\n")))
        return f"{heading}<pre>{lines}</pre>"
    return heading + _table_html(part)


def _table_html(table: Table) -> str:
    """The classes and ``data-column`` let a page's style fit the table to a phone."""

    def line(tag: str, cells: Sequence[str]) -> str:
        made = []
        for i, (column, cell) in enumerate(zip(table.columns, cells, strict=True)):
            side = "left" if i < table.labels else "right"
            kind = "whole" if side == "right" or len(cell) <= _SHORT else "wraps"
            marks = f'style="text-align:{side}" class="{kind}" data-column="{escaped(column)}"'
            made.append(f"<{tag} {marks}>{escaped(cell)}</{tag}>")
        return f"<tr>{''.join(made)}</tr>"

    columns = zip(table.columns, *table.shown, strict=True)
    is_wide = sum(max(map(len, column)) + 2 for column in columns) > _PHONE_WIDTH
    body = "\n".join(line("td", row) for row in table.shown)
    foot = f"\n<p>{table.footnote}</p>" if table.footnote else ""
    return (
        f'<div class="table"><table class="{"wide" if is_wide else "narrow"}">\n'
        f"<thead>{line('th', table.columns)}</thead>\n"
        f"<tbody>\n{body}\n</tbody>\n</table></div>{foot}"
    )


def _literal(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", printable(text))


def _markdown(part: Part) -> str:
    if isinstance(part, str):
        return _literal(part)
    if isinstance(part, Bullets):
        lines = [f"- {_literal(item)}" for item in part.items]
    elif isinstance(part, Code):
        lines = [f"    {line}" for line in part.text.splitlines()]
    else:
        rule = [":--" if i < part.labels else "--:" for i in range(len(part.columns))]
        head, *rows = ([_literal(cell) for cell in row] for row in (part.columns, *part.shown))
        lines = [f"| {' | '.join(row)} |" for row in (head, rule, *rows)]
        lines += ["", part.footnote] * bool(part.footnote)
    return "\n".join([f"**{_literal(part.title)}**\n", *lines] if part.title else lines)
