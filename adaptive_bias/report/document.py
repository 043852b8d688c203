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

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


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
        body = "\n".join(map(_html, self._filled))
        return f'<div class="adaptive-bias">\n<h3>{_escaped(self.title)}</h3>\n{body}\n</div>'

    def as_markdown(self) -> str:
        """For a text file."""
        return "\n\n".join([f"## {_literal(self.title)}", *map(_markdown, self._filled)]) + "\n"


def printable(text: str) -> str:
    """The text with its control characters spelt out."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], text)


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
    grid = rich_table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for number, heading in enumerate(rows[0]):
        side: Literal["left", "right"] = "left" if number < table.labels else "right"
        grid.add_column(text.Text(heading), justify=side, width=widths[number], overflow="fold")
    for row in rows[1:]:
        grid.add_row(*map(text.Text, row))
    out = io.StringIO()
    room = sum(widths) + 3 * len(widths)
    console.Console(file=out, width=room, color_system=None, force_jupyter=False).print(grid)
    return [line.rstrip() for line in out.getvalue().splitlines()]


def _escaped(text: str) -> str:
    return html.escape(printable(text))


def _html(part: Part) -> str:
    if isinstance(part, str):
        return f"<p>{_escaped(part)}</p>"
    heading = f"<h4>{_escaped(part.title)}</h4>\n" if part.title else ""
    if isinstance(part, Bullets):
        return f"{heading}<ul>{''.join(f'<li>{_escaped(item)}</li>' for item in part.items)}</ul>"
    if isinstance(part, Code):
        return f"{heading}<pre>{html.escape(part.text)}</pre>"

    def line(tag: str, cells: Sequence[str]) -> str:
        sides = ["left" if i < part.labels else "right" for i in range(len(cells))]
        return "".join(
            f'<{tag} style="text-align:{side}">{_escaped(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )

    body = "\n".join(f"<tr>{line('td', row)}</tr>" for row in part.shown)
    head = f"<thead><tr>{line('th', part.columns)}</tr></thead>"
    foot = f"\n<p>{part.footnote}</p>" if part.footnote else ""
    return f"{heading}<table>\n{head}\n<tbody>\n{body}\n</tbody>\n</table>{foot}"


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
