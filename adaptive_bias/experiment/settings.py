"""How a simulation is to be run, whatever it measures."""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.engine.batch import Batch, Outcomes
from adaptive_bias.engine.cluster import Cluster
from adaptive_bias.engine.play import play
from adaptive_bias.engine.portable import PortableProgram
from adaptive_bias.engine.program import Program
from adaptive_bias.engine.workers import chunk_size, summaries, typical_length
from adaptive_bias.experiment.marks import Mark, furthest
from adaptive_bias.parameters import check_whole
from adaptive_bias.randomness import keys
from adaptive_bias.rules import Design
from adaptive_bias.verification.contracts import check_first_use

if TYPE_CHECKING:
    from adaptive_bias.experiment.checkpoint import Checkpoint

MAX_RUNS = 10**12
MAX_WORKERS = 1024
_WORTH_UNROLLING = 10_000_000

Summary = TypeVar("Summary")


def _check_runs(runs: int) -> int:
    return check_whole("runs", runs, least=1, most=MAX_RUNS)


def check_workers(workers: int | None) -> int | None:
    """A number of workers, or None for the default."""
    return None if workers is None else check_whole("workers", workers, least=1, most=MAX_WORKERS)


def _check_max_pulls(max_pulls: int | None) -> int | None:
    return None if max_pulls is None else check_whole("max_pulls", max_pulls, least=1)


@attrs.frozen
class Settings:
    """The arguments of `Experiment.simulate` that are not about the experiment."""

    runs: int = attrs.field(converter=_check_runs)
    seed: int
    workers: int | None = attrs.field(default=None, converter=check_workers)
    max_pulls: int | None = attrs.field(default=None, converter=_check_max_pulls)
    compiled: bool = True
    progress: bool | None = None
    by_batch: bool | None = None
    cluster: Cluster | None = None
    checkpoint: "Checkpoint | None" = None
    key: str = ""
    """With the seed, it names this simulation in the checkpoint."""
    keeps_sample: bool = True
    """Whether to keep the first runs, for a plot."""

    def detached(self) -> "Settings":
        """Without the executor and the checkpoint, so that it can be kept or sent to a worker."""
        return attrs.evolve(self, cluster=None, checkpoint=None)

    def other_seed(self, number: int) -> int:
        """The seed of some runs that are independent of this simulation's."""
        return keys.run_key(self.seed, -number) >> 1

    def program(self, design: Design, arms: Sequence[Arm], **options: bool) -> Program:
        """The design, ready to run."""
        check_first_use(design, arms)
        options["unrolled"] = self.runs * typical_length(design, len(arms)) >= _WORTH_UNROLLING
        return PortableProgram(
            design, arms, native=self.compiled, by_batch=self.by_batch, **options
        )

    def total(self, program: Program, summarise: Callable[[Outcomes], Summary]) -> Summary:
        """Play the runs, and add up the summaries of their chunks in order."""
        max_pulls = self.max_pulls
        return self.total_of_batches(
            program, lambda batch: summarise(play(program, batch, max_pulls))
        )

    def total_of_batches(
        self,
        program: Program,
        summarise: Callable[[Batch], Summary],
        error_of: Callable[[Summary], float] | None = None,
        se: float | None = None,
    ) -> Summary:
        """`total`, where ``summarise`` plays each chunk itself, until ``error_of`` it is ``se``."""
        size, checkpoint, key = chunk_size(program), self.checkpoint, f"{self.key} {self.seed}"
        mark = first = furthest(
            checkpoint.marks(key, size) if checkpoint else (), self.runs, size, se
        )
        if se is None and not checkpoint:  # A checkpoint may be extended to an se later.
            error_of = None
        chunks: Any = summaries(
            program,
            self.seed,
            range(first.runs, self.runs, size),
            summarise,
            workers=self.workers,
            cluster=self.cluster,
            progress=self.progress,
        )
        with contextlib.closing(chunks):
            while mark.runs < self.runs and (se is None or mark.error > se):
                last, runs = mark, min(mark.runs + size, self.runs)
                total = last.total + next(chunks) if last.runs else next(chunks)
                error = error_of(total) if error_of else math.inf
                mark = Mark(runs, total, error, min(last.error, last.least_earlier_error))
                if checkpoint:
                    # An extension starts from the last whole chunk.
                    is_needed = last is first or runs % size
                    checkpoint.record(key, size, mark, None if is_needed else last)
        found: Summary = mark.total
        return found
