"""What a worker of an executor does: play some chunks of a job, and reply."""

import contextlib
import functools
import os
import pickle
import secrets
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import attrs

from adaptive_bias.engine.build import mismatch, this_build
from adaptive_bias.errors import AdaptiveBiasError, ExecutorError, InputError

Work = Callable[[int], Any]
"""From the number of a chunk's first run to its summary."""

_JOBS_KEPT = 16
_OWN_JOBS: dict[str, Work] = {}
_LOADING = threading.Lock()
# A rule that runs as Python is never called from two threads locally, so it may not be safe to.
_PYTHON_RULES = threading.Lock()
_IMPORT = secrets.token_hex(8)


@attrs.frozen
class Reply:
    """The summaries of a task's chunks, up to the first that failed."""

    summaries: list[Any]
    seconds: float
    error: BaseException | None


def _this_process() -> str:
    return f"{_IMPORT}-{os.getpid()}-"


@contextlib.contextmanager
def job(work: Work, *, travels: bool, runs_python: bool) -> Iterator[tuple[Any, ...]]:
    """The first arguments of `run_task` for this work, good until the block ends."""
    name = _this_process() + secrets.token_hex(8)
    _OWN_JOBS[name] = work
    try:
        yield this_build(), name, _pickled(work) if travels else b"", runs_python
    finally:
        del _OWN_JOBS[name]


def _pickled(work: Work) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(work))
    except Exception as error:
        raise InputError(
            f"The rules, the arms or given cannot be sent to the executor's workers: {error}. Keep "
            "such objects out of them and out of the globals that they read, or use threads."
        ) from error


def run_task(build: Mapping[str, str], *task: Any) -> bytes:
    """Play a task. Every version must keep this name and first argument, to refuse the others."""
    if differences := mismatch(build):
        raise ExecutorError(
            f"A worker has {differences[1]}, but this process has {differences[0]}, so their "
            "results could differ. Install the same versions on every worker, and restart it."
        )
    return _play(*task)


def _play(name: str, pickled: bytes, runs_python: bool, start: int, stop: int, step: int) -> bytes:
    # Unpickling a notebook's class where it was defined would cut it off from its globals.
    if name.startswith(_this_process()):
        if (work := _OWN_JOBS.get(name)) is None:
            return b""  # Nobody is waiting any more.
    else:
        with _LOADING:
            work = _loaded(name, pickled)
    summaries, failure, began = [], None, time.perf_counter()
    try:
        with _PYTHON_RULES if runs_python else contextlib.nullcontext():
            for first in range(start, stop, step):
                summaries.append(work(first))
    except Exception as error:  # It counts only if the simulation gets as far as this chunk.
        failure = _packed(error)
    return pickle.dumps((summaries, time.perf_counter() - began, failure), protocol=5)


@functools.lru_cache(maxsize=_JOBS_KEPT)
def _loaded(name: str, pickled: bytes) -> Work:
    """By name too: equal bytes must be loaded again if a job in between redefined their classes."""
    try:
        work: Work = pickle.loads(pickled)
    except AdaptiveBiasError:
        raise
    except Exception as error:
        raise ExecutorError(
            f"A worker cannot load the rules, the arms or given: {type(error).__name__}: {error}. "
            "Install their module on every worker, or define them in the script or notebook."
        ) from error
    return work


def _packed(error: Exception) -> tuple[bytes, bytes, str]:
    """Pickle drops an error's cause and traceback, so they go beside it."""
    import cloudpickle

    def pickled(item: BaseException | None) -> bytes:
        try:
            return bytes(cloudpickle.dumps(item))
        except Exception:
            return b""

    return pickled(error), pickled(error.__cause__), "".join(traceback.format_exception(error))


def reply_from(content: bytes) -> Reply:
    """Read what `run_task` returned."""
    summaries, seconds, failure = pickle.loads(content)
    return Reply(summaries, seconds, failure and _unpacked(*failure))


def _unpacked(pickled: bytes, cause: bytes, trace: str) -> BaseException:
    error: BaseException = ExecutorError(f"A worker raised {trace.splitlines()[-1]}")
    # Not every exception survives the trip.
    with contextlib.suppress(Exception):
        error = pickle.loads(pickled)
        error.__cause__ = pickle.loads(cause)
    error.add_note(f"On the worker:\n{trace}")
    return error
