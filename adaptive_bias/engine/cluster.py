"""Keeping a user's executor busy with chunks, whose summaries come back in order."""

import collections
import concurrent.futures
import contextlib
import logging
import math
import reprlib
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from adaptive_bias.engine.play import Cancelled
from adaptive_bias.engine.tasks import Work, job, reply_from, run_task
from adaptive_bias.errors import AdaptiveBiasError, ExecutorError, InputError

if TYPE_CHECKING:
    from distributed import Client

Executorlike: TypeAlias = "concurrent.futures.Executor | Client | Cluster | None"
Answer = TypeVar("Answer")

POLL_SECONDS = 0.1
_TASK_SECONDS = 0.5
_TASK_BYTES = 2**24
_FIRST_CHUNKS = 4
_TASKS_PER_SLOT = 3
_GUESSED_SLOTS = 128
_RECOUNT_SECONDS = 3.0
_LEAST_THREADS, _MOST_THREADS = 8, 1024


def cluster_of(executor: Executorlike, workers: int | None) -> "Cluster | None":
    """Check a user's executor. ``workers`` overrides what it says of its own size."""
    if executor is None or isinstance(executor, Cluster):
        return executor
    dask: Any = sys.modules.get("distributed")  # Whoever has a client has imported it.
    given: Any = executor
    if dask and isinstance(given, dask.Client):
        given = given.get_executor(pure=False)
    if not isinstance(given, concurrent.futures.Executor):
        raise InputError(
            f"executor is {reprlib.repr(executor)}. Give a concurrent.futures.Executor, such as "
            "ProcessPoolExecutor(), or a distributed.Client."
        )
    client = getattr(given, "_client", None)
    return Cluster(given, workers, client if dask and isinstance(client, dask.Client) else None)


class Cluster:
    """An executor, for the length of one call. It is the user's, and is never shut down."""

    def __init__(
        self, executor: concurrent.futures.Executor, workers: int | None, client: Any
    ) -> None:
        self._executor, self._client = executor, None if workers else client
        self._slots: int = workers or getattr(executor, "_max_workers", None) or _GUESSED_SLOTS
        self._counted, self._empty_counts = -math.inf, 0
        self._jobs = 0
        self._turn: threading.Lock | None = None
        self._stopped = False

    def summaries(
        self, work: Work, starts: range, runs_python: bool, tick: Callable[[], None]
    ) -> Generator[Any, None, None]:
        """Yield ``work`` of each start in order, and call ``tick`` while waiting."""
        pending: collections.deque[concurrent.futures.Future[bytes]] = collections.deque()
        travels = type(self._executor) is not concurrent.futures.ThreadPoolExecutor
        waiting, chunks = starts, 1 if runs_python else _FIRST_CHUNKS
        self._jobs += 1
        try:
            with job(work, travels=travels, runs_python=runs_python) as arguments:
                while waiting or pending:
                    share = self._count_slots() / self._jobs
                    while waiting and len(pending) < _TASKS_PER_SLOT * share:
                        # Smaller tasks at the end, so that no worker idles while one finishes.
                        size = min(chunks, math.ceil(len(waiting) / share))
                        task, waiting = waiting[:size], waiting[size:]
                        bounds = task.start, task.stop, task.step
                        with _failure_explained():
                            pending.append(self._executor.submit(run_task, *arguments, *bounds))
                    self._wait(pending[0], tick)
                    with _failure_explained():
                        content = pending.popleft().result()
                    reply = reply_from(content)
                    yield from reply.summaries
                    if reply.error:
                        raise reply.error
                    load = max(reply.seconds / _TASK_SECONDS, len(content) / _TASK_BYTES)
                    chunks = max(int(len(reply.summaries) / load), 1)
        finally:
            self._jobs -= 1
            for future in reversed(pending):  # Last first, or each would start as a slot came free.
                future.cancel()

    def each(
        self, calls: Sequence[Callable[[], Answer]], show: Callable[[int], None]
    ) -> list[Answer]:
        """Make calls that simulate on this cluster side by side, so that small ones fill it too.

        Their threads take turns, and give way only to wait. So nothing that they share needs a
        lock, and none is held when a pool forks.
        """
        self._turn = turn = threading.Lock()

        def in_turn(call: Callable[[], Answer]) -> Answer:
            with turn:
                if self._stopped:
                    raise Cancelled
                return call()

        threads = min(max(2 * self._count_slots(), _LEAST_THREADS), _MOST_THREADS)
        pool = concurrent.futures.ThreadPoolExecutor(threads, "adaptive-bias")
        answers: list[Answer] = []
        try:
            for future in [pool.submit(in_turn, call) for call in calls]:
                while not concurrent.futures.wait([future], POLL_SECONDS).done:
                    show(len(answers))
                show(len(answers))
                answers.append(future.result())
        except BaseException:
            self._stopped = True
            raise
        finally:
            pool.shutdown(cancel_futures=True)
            self._turn = None
        return answers

    def _wait(self, future: concurrent.futures.Future[bytes], tick: Callable[[], None]) -> None:
        if turn := self._turn:
            turn.release()
        try:
            while not (future.done() or self._stopped):
                concurrent.futures.wait([future], POLL_SECONDS)
                self._count_slots()
                tick()
        finally:
            if turn:
                turn.acquire()
        if self._stopped:
            raise Cancelled

    def _count_slots(self) -> int:
        """The tasks that can run at once. A Dask cluster may grow, even from nothing."""
        if self._client is not None and time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._counted = time.monotonic()
            with _failure_explained():
                threads = sum(self._client.nthreads().values())
            self._slots = max(threads, 1)
            self._empty_counts = 0 if threads else self._empty_counts + 1
            if self._empty_counts == 2:
                logging.getLogger("adaptive_bias").warning(
                    "The Dask cluster has no workers. Waiting for one to join; Ctrl-C gives up."
                )
        return self._slots


@contextlib.contextmanager
def _failure_explained() -> Iterator[None]:
    """A task returns its errors, so whatever else is raised is the executor's own."""
    try:
        yield
    except AdaptiveBiasError:
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".strip().rstrip(":.")
        raise ExecutorError(
            f"The executor failed with {reason}. Check that it is still open, that its scheduler "
            "is running if it has one, and that its workers have enough memory and this version "
            "of adaptive-bias. With a checkpoint, a new executor carries on from the finished work."
        ) from error
