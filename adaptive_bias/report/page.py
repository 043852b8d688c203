"""A result as one HTML file, with no scripts and nothing to fetch. All text in it is plain."""

import base64
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from typing import TYPE_CHECKING

import attrs

from adaptive_bias.report.document import Bullets, Part, clipped, escaped, part_as_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Even text that escaped its escaping could then run nothing and fetch nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MOST_IN_A_TITLE = 400


@attrs.frozen
class Plot:
    """A figure that is drawn when the page is written."""

    draw: Callable[[], "Figure"]
    description: str
    """For readers who cannot see it."""
    title: str = ""


@attrs.frozen
class Plots:
    """Plots side by side, as many as fit."""

    plots: Sequence[Plot]
    caption: str = ""


@attrs.frozen
class Facts:
    """Terms, each with its text."""

    facts: Mapping[str, str]


@attrs.frozen
class Quote:
    """A paragraph to copy. One click selects it."""

    text: str


Block = Part | Plots | Facts | Quote


@attrs.frozen
class Page:
    """The answer, and then sections by their headings. An empty section is left out."""

    title: str
    subtitle: str
    answer: Sequence[str]
    sections: Mapping[str, Sequence[Block]]

    def as_html(self) -> str:
        """The whole file."""
        title, subtitle = (
            escaped(clipped(text, _MOST_IN_A_TITLE)) for text in (self.title, self.subtitle)
        )
        style = resources.files(__package__).joinpath("page.css").read_text("utf-8")
        lines = [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8"/>',
            '<meta name="viewport" content="width=device-width, initial-scale=1"/>',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"/>',
            f"<title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<h1>{title}</h1>",
        ]
        if subtitle:
            lines.append(f'<p class="subtitle">{subtitle}</p>')
        if self.answer:
            lines.append(f'<div class="answer">{"".join(map(_html, self.answer))}</div>')
        for heading, blocks in self.sections.items():
            if filled := [b for b in blocks if b and (not isinstance(b, Bullets) or b.items)]:
                lines += [
                    f"<section>\n<h2>{escaped(heading)}</h2>",
                    *map(_html, filled),
                    "</section>",
                ]
        return "\n".join([*lines, "</body>\n</html>\n"])


def _html(block: Block) -> str:
    if isinstance(block, Quote):
        return f"<blockquote>{escaped(block.text)}</blockquote>"
    if isinstance(block, Facts):
        pairs = (f"<dt>{escaped(k)}</dt><dd>{escaped(v)}</dd>" for k, v in block.facts.items())
        return f"<dl>{''.join(pairs)}</dl>"
    if isinstance(block, Plots):
        caption = f'\n<p class="caption">{escaped(block.caption)}</p>' if block.caption else ""
        return f'<div class="plots">{"".join(map(_figure, block.plots))}</div>{caption}'
    # A figure stays on one line with its error.
    return part_as_html(block, "h3").replace(" ± ", "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}")


def _figure(plot: Plot) -> str:
    from adaptive_bias.report.images import svg_of

    image, inches = svg_of(plot.draw)
    source = f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"
    title = f"<figcaption>{escaped(clipped(plot.title, 120))}</figcaption>" if plot.title else ""
    alt = escaped(clipped(plot.description, _MOST_IN_A_TITLE))
    return (
        f'<figure style="--inches:{inches:.1f}">{title}<img alt="{alt}" src="{source}"/></figure>'
    )
