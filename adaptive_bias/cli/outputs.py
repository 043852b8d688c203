"""Where a command's result goes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from adaptive_bias.cli.terminal import SAVING
from adaptive_bias.errors import InputError

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_NOT_PAGES = (*_PLOT_SUFFIXES, ".json", ".csv", ".md", ".toml", ".docx", ".xlsx", ".tex")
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
        report_path: str | None = None,
    ) -> None:
        texts = {
            "json": json_path,
            "csv": csv_path,
            "markdown": markdown_path,
            "report": report_path,
        }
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
        if Path(report_path or "").suffix.lower() in _NOT_PAGES:
            raise InputError(
                f"--report is {report_path!r}, but a report is a web page. End it with .html. For "
                "a PDF, print the page from a browser."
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
        # Files come first, so that a closed pipe loses none; a failed file still leaves the text.
        try:
            for form, path in self._saved.items():
                _save(path, _as_text(result, form).encode())
            if self._plot_path is not None:
                _save(self._plot_path, _image(result, Path(self._plot_path).suffix[1:].lower()))
        finally:
            print(self._text(result), flush=True)

    def _text(self, result: Any) -> object:
        return _as_text(result, self._printed[0]).rstrip() if self._printed else result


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


def _save(path: str, content: bytes) -> None:
    from adaptive_bias.report.result import write_whole

    with SAVING:
        write_whole(path, content)


def _draw_without_a_window() -> None:
    import matplotlib

    matplotlib.use("Agg")  # Nor any need of a display.


def _as_text(result: Any, form: str) -> str:
    if form == "report":
        _draw_without_a_window()
    return str(getattr(result, "to_html" if form == "report" else f"to_{form}")())


def _image(result: Any, kind: str) -> bytes:
    _draw_without_a_window()
    from adaptive_bias.report.images import image_of

    return image_of(result.plot(), kind)
