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
    ) -> None:
        if json_path == csv_path == _STANDARD_OUTPUT:
            raise InputError("--json and --csv are both -, and would be mixed. Give one a path.")
        self._prints_csv = csv_path == _STANDARD_OUTPUT
        self._csv_path = None if self._prints_csv else csv_path
        self._prints_json = json_path == _STANDARD_OUTPUT
        self._json_path = None if self._prints_json else json_path
        self._plot_path = plot_path
        if plot_path is not None and Path(plot_path).suffix.lower() not in _PLOT_SUFFIXES:
            raise InputError(
                f"--plot is {plot_path!r}, which does not say what kind of image to make. "
                f"End it with one of: {', '.join(_PLOT_SUFFIXES)}."
            )
        taken = {os.path.realpath(path): "the input file" for path in inputs}
        paths = {"--json": self._json_path, "--csv": self._csv_path, "--plot": plot_path}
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
            if self._json_path is not None:
                with SAVING:
                    result.to_json(self._json_path)
            if self._csv_path is not None:
                with SAVING:
                    result.to_csv(self._csv_path)
            if self._plot_path is not None:
                image = _image(result, Path(self._plot_path).suffix[1:].lower())
                with SAVING:
                    write_whole(self._plot_path, image)
        finally:
            print(self._text(result), flush=True)

    def _text(self, result: Any) -> object:
        if self._prints_csv:
            return result.to_csv().rstrip()
        return result.to_json().rstrip() if self._prints_json else result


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
