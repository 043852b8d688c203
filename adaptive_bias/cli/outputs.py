"""Where a command's result goes."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from adaptive_bias.cli.terminal import SAVING
from adaptive_bias.errors import InputError

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_STANDARD_OUTPUT = "-"


class Outputs:
    """The terminal and any files. Make it before long work, since it checks the paths."""

    def __init__(
        self,
        json_path: str | None,
        plot_path: str | None = None,
        inputs: Sequence[str] = (),
        csv_path: str | None = None,
        markdown_path: str | None = None,
    ) -> None:
        texts = {"json": json_path, "csv": csv_path, "markdown": markdown_path}
        self._printed = [form for form, path in texts.items() if path == _STANDARD_OUTPUT]
        if len(self._printed) > 1:
            first, second = self._printed[:2]
            raise InputError(
                f"--{first} and --{second} are both -, and would be mixed. Give one a path."
            )
        self._saved = {
            form: path
            for form, path in texts.items()
            if path is not None and form not in self._printed
        }
        self._plot_path = plot_path
        if plot_path is not None and Path(plot_path).suffix.lower() not in _PLOT_SUFFIXES:
            raise InputError(
                f"--plot is {plot_path!r}, which does not say what kind of image to make. "
                f"End it with one of: {', '.join(_PLOT_SUFFIXES)}."
            )
        taken = {os.path.realpath(path): "the input file" for path in inputs}
        paths = {f"--{form}": path for form, path in {**self._saved, "plot": plot_path}.items()}
        for option, path in paths.items():
            if path is not None:
                if problem := _obstacle(path, taken):
                    raise InputError(f"{option} is {path!r}, {problem}. Choose another place.")
                taken[os.path.realpath(path)] = f"the file of {option}"

    def deliver(self, result: Any) -> None:
        """Save and print a `Result`. It needs ``plot`` and ``to_csv`` if they were asked for."""
        from adaptive_bias.report.result import write_whole

        # Files come first, so that a closed pipe loses none; a failed file still leaves the text.
        try:
            for form, path in self._saved.items():
                with SAVING:
                    getattr(result, f"to_{form}")(path)
            if self._plot_path is not None:
                image = _image(result, Path(self._plot_path).suffix[1:].lower())
                with SAVING:
                    write_whole(self._plot_path, image)
        finally:
            print(self._text(result), flush=True)

    def _text(self, result: Any) -> object:
        return getattr(result, f"to_{self._printed[0]}")().rstrip() if self._printed else result


def _obstacle(path: str, taken: dict[str, str]) -> str | None:
    """Why a file cannot be written here, if that can be told in advance."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    if target in taken:
        return f"which would overwrite {taken[target]}"
    if os.path.isdir(target) or path.endswith(("/", os.sep)):
        return "which is a folder"
    if os.path.exists(path) and not os.access(path, os.W_OK):
        return "which is read-only"
    if os.path.exists(path) and not os.path.isfile(path):  # A device or a pipe.
        return None
    if not os.path.isdir(folder):
        return "but its folder does not exist"
    return None if os.access(folder, os.W_OK | os.X_OK) else "but its folder is read-only"


def _image(result: Any, kind: str) -> bytes:
    import matplotlib

    matplotlib.use("Agg")  # No window, and no need of a display.
    from matplotlib import pyplot

    figure, image = result.plot(), io.BytesIO()
    figure.savefig(image, format=kind, dpi=150)
    pyplot.close(figure)
    return image.getvalue()
