"""How a simulation is to be run, whatever it measures."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import TypeVar

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.program import Program
from adaptive_bias.engine.workers import summaries
from adaptive_bias.parameters import check_whole
from adaptive_bias.rules import Design
from adaptive_bias.verification.contracts import check_first_use

MAX_RUNS = 10**12
MAX_WORKERS = 1024

Summary = TypeVar("Summary")


def _check_runs(runs: int) -> int:
    return check_whole("runs", runs, least=1, most=MAX_RUNS)


def _check_workers(workers: int | None) -> int | None:
    return None if workers is None else check_whole("workers", workers, least=1, most=MAX_WORKERS)


def _check_max_pulls(max_pulls: int | None) -> int | None:
    return None if max_pulls is None else check_whole("max_pulls", max_pulls, least=1)


@attrs.frozen
class Settings:
    """The arguments of `Experiment.simulate` that are not about the experiment."""

    runs: int = attrs.field(converter=_check_runs)
    seed: int
    workers: int | None = attrs.field(default=None, converter=_check_workers)
    max_pulls: int | None = attrs.field(default=None, converter=_check_max_pulls)
    compiled: bool = True
    progress: bool | None = None
    by_batch: bool | None = None

    def program(self, design: Design, arms: Sequence[Arm], *, keeps_path: bool = False) -> Program:
        """The design, ready to run."""
        check_first_use(design, arms)
        return Program(
            design, arms, native=self.compiled, keeps_path=keeps_path, by_batch=self.by_batch
        )

    def total(self, program: Program, summarise: Callable[[Outcomes], Summary]) -> Summary:
        """Play all the runs, and add up the summaries of their chunks in order."""
        chunks = summaries(
            program,
            self.seed,
            self.runs,
            summarise,
            workers=self.workers,
            max_pulls=self.max_pulls,
            progress=self.progress,
        )
        try:
            return functools.reduce(operator.add, chunks)
        finally:
            chunks.close()
