"""What all results share: they print, export to JSON and record where they came from."""

import abc
import enum
import functools
import json
import math
import os
import platform
import reprlib
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np

from adaptive_bias.errors import InputError
from adaptive_bias.report.document import Document
from adaptive_bias.version import __version__

RESULT_FORMAT = 1
"""The version of the JSON that results are saved as."""

UNSAVED = {"saved": False}
"""Metadata for a field of a result that JSON leaves out."""


@functools.cache
def _versions() -> dict[str, str]:
    from importlib.metadata import version

    libraries = {name: version(name) for name in ("numpy", "numba", "scipy")}
    return {"adaptive_bias": __version__, "python": platform.python_version(), **libraries}


class Result(abc.ABC):
    """A frozen result. It prints as tables in a terminal and in a notebook."""

    __slots__ = ()

    kind: ClassVar[str]
    """What its JSON calls it."""

    @abc.abstractmethod
    def document(self) -> Document:
        """The result as paragraphs and tables."""

    @property
    def versions(self) -> dict[str, str]:
        """The versions of this library, Python and the numerical libraries."""
        return dict(_versions())

    def __repr__(self) -> str:
        return self.document().as_text()

    def _repr_html_(self) -> str:
        return self.document().as_html()

    def to_markdown(self, path: str | os.PathLike[str] | None = None) -> str:
        """The printed form as Markdown, which is also written to ``path`` if one is given."""
        text = self.document().as_markdown()
        if path is not None:
            write_whole(path, text.encode())
        return text

    def to_dict(self) -> dict[str, Any]:
        """Plain data. A figure that no run bears on is None."""
        return {
            "format": RESULT_FORMAT,
            "kind": self.kind,
            **plain(self),
            "versions": self.versions,
        }

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        """`to_dict` as JSON text, which is also written to ``path`` if one is given."""
        text = json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n"
        if path is not None:
            write_whole(path, text.encode())
        return text


def plain(value: Any) -> Any:
    """A value as strict JSON data. Infinities become the text ``"inf"`` and ``"-inf"``."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "_described"):
        return plain(value._described())
    if attrs.has(type(value)):
        fields = (f for f in attrs.fields(type(value)) if f.metadata.get("saved", True))
        return {field.name: plain(getattr(value, field.name)) for field in fields}
    return reprlib.repr(value)


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file all at once, so that a failure leaves any existing one as it was."""
    try:
        if Path(path).exists() and not Path(path).is_file():  # Such as /dev/stdout.
            Path(path).write_bytes(content)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())  # Or a power cut could leave the name on an empty file.
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror}. Choose another place."
        ) from error


def listed(names: Iterable[str]) -> str:
    """Names joined as in a sentence."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def arms_text(arms: Iterable[int]) -> str:
    """Arm numbers in short form, such as ``arms 0, 2-5``."""
    spans: list[list[int]] = []
    for arm in arms:
        if spans and arm == spans[-1][-1] + 1:
            spans[-1][1:] = [arm]
        else:
            spans.append([arm])
    text = ", ".join("-".join(map(str, span)) for span in spans[:8]) + ", ..." * (len(spans) > 8)
    return f"arm {text}" if text.isdigit() else f"arms {text}"
