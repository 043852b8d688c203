"""Figures as the bytes of an image. Importing this module imports matplotlib."""

import io
import warnings
from collections.abc import Callable

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

_FOR_A_PAGE = {
    "svg.fonttype": "none",  # The browser sets the text, so labels in any script show.
    "svg.hashsalt": "adaptive-bias",  # The same result gives the same file.
}


def image_of(figure: Figure, kind: str, **options: object) -> bytes:
    """The figure as ``"png"``, ``"svg"`` or ``"pdf"``. It is then closed."""
    image = io.BytesIO()
    try:
        figure.savefig(image, format=kind, dpi=150, **options)  # type: ignore[arg-type]
    finally:
        plt.close(figure)
    return image.getvalue()


def svg_of(draw: Callable[[], Figure]) -> tuple[bytes, float]:
    """A figure for a page, whatever the user's own style is, and its width in inches."""
    with plt.style.context(["default", _FOR_A_PAGE]), plt.ioff(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = draw()
        metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        return image_of(figure, "svg", metadata=metadata), figure.get_figwidth()
