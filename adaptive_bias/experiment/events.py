"""Events that a bias can be conditioned on."""

import reprlib
from collections.abc import Callable

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.errors import InputError
from adaptive_bias.experiment.per_run import PerRun
from adaptive_bias.parameters import check_choice
from adaptive_bias.rules import Design

EVENTS = ("stopped_early", "not_stopped_early", "rejected", "not_rejected")

Eventlike = str | Callable[[PerRun], ArrayLike]


@attrs.frozen
class Event:
    """A name, and a test of which of a chunk's runs it happened in."""

    name: str
    happened: Callable[[Outcomes], NDArray[np.bool_]]


def rejecting_bits(design: Design) -> int:
    """The stopping reasons that reject a null hypothesis."""
    parts = design.stopping.parts
    return sum(1 << bit for bit, part in enumerate(parts) if getattr(part, "rejects", False))


def event_of(given: Eventlike, design: Design) -> Event:
    """The event that a user named or wrote, if it makes sense for the design."""
    if callable(given):
        return _written(given)
    name = check_choice("given", given, EVENTS)
    opposite = name.startswith("not_")
    if name.endswith("rejected"):
        if not (bits := rejecting_bits(design)):
            raise InputError(
                f"given is {name!r}, but no rule in {design.stopping} rejects a hypothesis. "
                "Add a test to the stopping rule, or give a function of the runs."
            )
        return Event(name, lambda chunk: ((chunk.reasons & bits) > 0) ^ opposite)
    if (horizon := design.stopping.horizon()) is None:
        raise InputError(
            f"given is {name!r}, but {design.stopping} has no horizon to stop short of. "
            "Add one with `| FixedHorizon(n)`, or give a function of the runs."
        )
    return Event(name, lambda chunk: (chunk.stop_time < horizon) ^ opposite)


def _written(function: Callable[[PerRun], ArrayLike]) -> Event:
    def happened(chunk: Outcomes) -> NDArray[np.bool_]:
        answer = np.asarray(function(PerRun.of([chunk])))
        if answer.dtype != bool or answer.shape != chunk.stop_time.shape:
            raise InputError(
                f"given returned {reprlib.repr(answer)}, of shape {answer.shape} and type "
                f"{answer.dtype}, for {len(chunk.stop_time)} runs. Return one True or False for "
                "each run, as in `lambda runs: runs.stopping_time < 50`."
            )
        return answer

    name = getattr(function, "__name__", "")
    return Event(name if name.isidentifier() else "the event", happened)
