"""The checkpoint as a file: a zip of JSON and raw numbers. Reading one runs no code from it."""

import functools
import io
import json
import math
import os
import zipfile
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.moments import Moments
from adaptive_bias.errors import InputError
from adaptive_bias.experiment.control_variates import Pilot
from adaptive_bias.experiment.lifts import LiftTally
from adaptive_bias.experiment.marks import Mark
from adaptive_bias.experiment.risk_tally import RiskTally
from adaptive_bias.experiment.tally import Tally

CHECKPOINT_FORMAT = 1

_HEADER, _SIMULATIONS, _ARRAYS = "checkpoint.json", "simulations.json", "arrays.bin"


@attrs.frozen
class Header:
    """What a checkpoint is of."""

    build: Mapping[str, str]
    kind: str
    seed: int
    description: str
    digests: Mapping[str, str]
    """Of the design, the arms and each option that bears on the figures."""


@attrs.frozen
class Entry:
    """How far one simulation has come."""

    chunk_size: int
    marks: tuple[Mark, ...]


_TYPES = {
    cls.__name__: cls
    for cls in (Entry, Mark, Tally, LiftTally, RiskTally, Pilot, Moments, Outcomes)
}


def encoded(header: Header, entries: Mapping[str, Entry]) -> bytes:
    """The file's content."""
    content, offsets = io.BytesIO(), dict[int, int]()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(
            _HEADER, json.dumps({"format": CHECKPOINT_FORMAT, **attrs.asdict(header)}, indent=2)
        )
        with archive.open(_ARRAYS, "w", force_zip64=True) as numbers:
            size = 0

            def data(value: Any) -> Any:
                nonlocal size
                if isinstance(value, np.ndarray):
                    if id(value) not in offsets:  # Marks share their first runs.
                        offsets[id(value)] = size
                        size += numbers.write(value.tobytes())
                    place = {"shape": value.shape, "offset": offsets[id(value)]}
                    return {"type": "array", "dtype": value.dtype.str, **place}
                fields = attrs.asdict(value, recurse=False).items()
                # JSON has no infinity, which is the default wherever it occurs.
                kept = {k: v for k, v in fields if not (isinstance(v, float) and v == math.inf)}
                return {"type": type(value).__name__, **kept}

            text = json.dumps(entries, default=data, allow_nan=False, separators=(",", ":"))
        archive.writestr(_SIMULATIONS, text, zipfile.ZIP_DEFLATED, compresslevel=1)
    return content.getvalue()


def read_header(path: str) -> Header:
    """Read what a checkpoint is of, which can be done whichever version wrote the rest."""
    try:
        if not os.path.isfile(path):  # Opening a pipe would wait for ever.
            raise ValueError("it is not a file")
        with zipfile.ZipFile(path) as archive:
            fields = json.loads(archive.read(_HEADER))
        if (found := fields.pop("format")) == CHECKPOINT_FORMAT:
            header = Header(**fields)
            return attrs.evolve(header, build=dict(header.build), digests=dict(header.digests))
    except Exception as error:
        raise _unreadable(path, error) from error
    raise InputError(
        f"The checkpoint {path!r} has format {found!r}, and this version reads format "
        f"{CHECKPOINT_FORMAT}. Use the version that wrote it, or choose another path."
    )


def read_entries(path: str) -> dict[str, Entry]:
    """Read how far each simulation has come."""

    @functools.cache
    def array(dtype: str, shape: tuple[int, ...], offset: int) -> Any:
        # frombuffer refuses any type that holds objects.
        return np.frombuffer(numbers, dtype, math.prod(shape), offset).reshape(shape).copy()

    def value(fields: dict[str, Any]) -> Any:
        if (name := fields.pop("type", None)) == "array":
            return array(fields["dtype"], tuple(fields["shape"]), fields["offset"])
        return fields if name is None else _TYPES[name](**fields)

    try:
        with zipfile.ZipFile(path) as archive:
            numbers = archive.read(_ARRAYS)
            return dict(json.loads(archive.read(_SIMULATIONS), object_hook=value))
    except Exception as error:
        raise _unreadable(path, error) from error


def _unreadable(path: str, error: Exception) -> InputError:
    return InputError(
        f"{path!r} is not a checkpoint, or is damaged ({error}). It was left as it is. Choose "
        "another path, or delete it to start again."
    )
