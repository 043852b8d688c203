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
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np

from adaptive_bias.errors import InputError
from adaptive_bias.parameterised import Parameterised
from adaptive_bias.report.document import Document
from adaptive_bias.report.page import Facts, Page, Plot, Plots
from adaptive_bias.version import __version__

RESULT_FORMAT = 1
"""The version of the JSON that results are saved as."""

UNSAVED = {"saved": False}
"""Metadata for a field of a result that JSON leaves out. It needs a default, for loading."""


@functools.cache
def _versions() -> dict[str, str]:
    from importlib.metadata import version

    libraries = {name: version(name) for name in ("numpy", "numba", "scipy")}
    return {"adaptive_bias": __version__, "python": platform.python_version(), **libraries}


# No slots, so that a result can have another base with fields.
@attrs.frozen(slots=False, repr=False, eq=False)
class Result(abc.ABC):
    """A frozen result. It prints as tables in a terminal and in a notebook.

    Its fields are saved, and loaded again by their types. A field ``_x`` is saved as ``x``, with
    the value of the property ``x`` if there is one: a fresh result can work that out when asked,
    and a loaded one finds it in ``_x``.
    """

    kind: ClassVar[str]
    """What its JSON calls it."""

    versions: Mapping[str, str] = attrs.field(factory=lambda: dict(_versions()), kw_only=True)
    """The versions of this library, Python and the numerical libraries that made it."""

    @abc.abstractmethod
    def document(self) -> Document:
        """The result as paragraphs and tables."""

    def __repr__(self) -> str:
        return self.document().as_text()

    def _repr_html_(self) -> str:
        return self.document().as_html()

    def to_markdown(self, path: str | os.PathLike[str] | None = None) -> str:
        """The printed form as Markdown, which is also written to ``path`` if one is given."""
        return written(self.document().as_markdown(), path)

    def page(self) -> Page:
        """The result as a page, less the seed and the versions."""
        document, draw = self.document(), getattr(self, "plot", None)
        plots = [Plots([Plot(draw, f"A plot of: {document.title}")])] if draw else []
        return Page(document.title, "", [], {"Result": document.parts, "Plots": plots})

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """One self-contained page, which is also written to ``path`` if one is given."""
        page, seed = self.page(), getattr(self, "seed", None)
        versions = (f"{name.replace('_', '-')} {number}" for name, number in self.versions.items())
        facts = {} if seed is None else {"Seed": str(seed)}
        heading = "Seed and versions" if facts else "Versions"
        last = {heading: [Facts(facts | {"Made with": ", ".join(versions)})]}
        return written(attrs.evolve(page, sections={**page.sections, **last}).as_html(), path)

    def to_dict(self) -> dict[str, Any]:
        """Plain data. A figure that no run bears on is None."""
        fields = _saved_fields(self)
        versions = fields.pop("versions")
        return {"format": RESULT_FORMAT, "kind": self.kind, **fields, "versions": versions}

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        """`to_dict` as JSON text, which is also written to ``path`` if one is given.

        `read_result` loads the file again.
        """
        return written(json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n", path)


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
        return {_key_text(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, Parameterised):
        return plain(value._as_saved())
    if hasattr(value, "_described"):
        return plain(value._described())
    return _saved_fields(value) if attrs.has(type(value)) else reprlib.repr(value)


def _saved_fields(value: Any) -> dict[str, Any]:
    saved = {}
    for field in attrs.fields(type(value)):
        if field.metadata.get("saved", True):
            item = getattr(value, field.alias if hasattr(type(value), field.alias) else field.name)
            saved[field.alias] = plain(
                field.metadata["as"](item) if "as" in field.metadata else item
            )
    return saved


def _key_text(key: object) -> str:
    """A quantity and its arm become ``bias[0]``, or ``regret`` if it has none."""
    if isinstance(key, tuple) and len(key) == 2:
        return str(key[0]) if key[1] is None else f"{key[0]}[{key[1]}]"
    return str(key)


def written(text: str, path: str | os.PathLike[str] | None) -> str:
    """The text, which is also written to ``path`` if one is given."""
    if path is not None:
        write_whole(path, text.encode())
    return text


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


def numbered(lead: str, items: Sequence[str]) -> str:
    """Sentences in running text, marked off from what follows. It is empty if there are none."""
    if len(items) > 1:
        items = [f"({number}) {item}" for number, item in enumerate(items, 1)]
    return f"{lead}: {' '.join(items)}" if items else ""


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
