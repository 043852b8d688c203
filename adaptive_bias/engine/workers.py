"""Spreading runs over workers, in chunks that do not depend on how many workers there are."""

import collections
import concurrent.futures
import contextlib
import itertools
import os
import sys
import time
from collections.abc import Callable, Generator, Iterator
from typing import TypeVar

import numpy as np

from adaptive_bias.engine.batch import Batch
from adaptive_bias.engine.cluster import POLL_SECONDS, Cluster
from adaptive_bias.engine.program import Program
from adaptive_bias.rules import Design
from adaptive_bias.rules.base import is_built_in

Summary = TypeVar("Summary")

_PULLS_PER_CHUNK = 2**22
_GUESSED_LENGTH = 512
_PULLS_PER_LEAP = 500
_QUIET_SECONDS = 2.0


def available_cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def typical_length(design: Design, n_arms: int) -> int:
    """A guess at the pulls in a run."""
    horizon = design.stopping.horizon() or _GUESSED_LENGTH
    return max(design.stopping.earliest(n_arms), min(horizon, _GUESSED_LENGTH))


def chunk_size(program: Program) -> int:
    """Results are merged chunk by chunk, so their bits depend on this and not on the workers."""
    length = typical_length(program.design, program.n_arms)
    length = _PULLS_PER_LEAP * len(program.leap_times) or length
    size = min(max(_PULLS_PER_CHUNK // length, 256), 16384, max(2**18 // program.n_arms, 8))
    size = min(size, max(2**27 // length, 1))
    return 1 << (size.bit_length() - 1)


def summaries(
    program: Program,
    seed: int,
    starts: range,
    summarise: Callable[[Batch], Summary],
    *,
    workers: int | None = None,
    cluster: Cluster | None = None,
    progress: bool | None = None,
) -> Generator[Summary, None, None]:
    """Have ``summarise`` play the chunk at each of ``starts``, and yield the summaries in order."""
    runs, size, cancelled = starts.stop, starts.step, np.zeros(1, dtype=np.int64)

    def work(first: int) -> Summary:
        batch = Batch(seed, np.arange(first, min(first + size, runs)), cancelled=cancelled)
        return summarise(batch)

    # Python rules hold the GIL, so more threads would only slow them down.
    threads = 1 if program.runs_python else min(workers or available_cores(), len(starts))
    with progress_bar(runs, progress) as show:
        if cluster:
            done = starts.start
            chunks = cluster.summaries(work, starts, program.runs_python, lambda: show(done))
            try:
                for done in starts:
                    show(done)
                    yield next(chunks)
            finally:
                cancelled[0] = 1  # Only workers in this process see it.
                chunks.close()
            return
        if threads == 1 and _is_brief(program, min(size, runs)):
            for first in starts:
                show(first)
                yield work(first)
            return
        # This thread only waits, so that it sees Ctrl-C at once.
        pool = concurrent.futures.ThreadPoolExecutor(threads, "adaptive-bias")
        waiting = iter(starts)
        pending: collections.deque[concurrent.futures.Future[Summary]] = collections.deque()
        try:
            for done in starts:
                for first in itertools.islice(waiting, 3 * threads - len(pending)):
                    pending.append(pool.submit(work, first))
                while not concurrent.futures.wait([pending[0]], POLL_SECONDS).done:
                    show(done)
                show(done)
                yield pending.popleft().result()
        finally:
            cancelled[0] = 1
            pool.shutdown(wait=False, cancel_futures=True)


def _is_brief(program: Program, runs: int) -> bool:
    """Whether a chunk is sure to end so soon that Ctrl-C can wait for it."""
    horizon = program.design.stopping.horizon()
    native = all(stage.address and is_built_in(stage.parts[0]) for stage in program.stages)
    return bool(native and horizon and runs * horizon * program.n_arms <= 4 * _PULLS_PER_CHUNK)


@contextlib.contextmanager
def progress_bar(total: int, wanted: bool | None) -> Iterator[Callable[[int], None]]:
    """A bar on standard error or in a notebook, which appears only once the work proves long."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    start = time.monotonic()
    bars: list[Callable[[int], None]] = []
    with contextlib.ExitStack() as stack:

        def show(done: int) -> None:
            if wanted and not bars and time.monotonic() - start > _QUIET_SECONDS:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                task = bar.add_task("Simulating", total=total)
                bars.append(lambda done: bar.update(task, completed=done))
            for update in bars:
                update(done)

        yield show
