"""How a simulation is to be run, whatever it measures."""

import contextlib
import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.engine.batch import Batch, Outcomes
from adaptive_bias.engine.play import play
from adaptive_bias.engine.program import Program
from adaptive_bias.engine.workers import summaries, typical_length
from adaptive_bias.parameters import check_whole
from adaptive_bias.randomness import keys
from adaptive_bias.rules import Design
from adaptive_bias.verification.contracts import check_first_use

MAX_RUNS = 10**12
MAX_WORKERS = 1024
_WORTH_UNROLLING = 10_000_000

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

    def other_seed(self, number: int) -> int:
        """The seed of some runs that are independent of this simulation's."""
        return keys.run_key(self.seed, -number) >> 1

    def program(self, design: Design, arms: Sequence[Arm], **options: bool) -> Program:
        """The design, ready to run."""
        check_first_use(design, arms)
        options["unrolled"] = self.runs * typical_length(design, len(arms)) >= _WORTH_UNROLLING
        return Program(design, arms, native=self.compiled, by_batch=self.by_batch, **options)

    def total(
        self,
        program: Program,
        summarise: Callable[[Outcomes], Summary],
        is_enough: Callable[[Summary], bool] | None = None,
    ) -> Summary:
        """Play the runs, and add up the summaries of their chunks in order until that is enough."""
        return self.total_of_batches(
            program, lambda batch: summarise(play(program, batch, self.max_pulls)), is_enough
        )

    def total_of_batches(
        self,
        program: Program,
        summarise: Callable[[Batch], Summary],
        is_enough: Callable[[Summary], bool] | None = None,
    ) -> Summary:
        """`total`, where ``summarise`` plays each chunk itself."""
        chunks = summaries(
            program, self.seed, self.runs, summarise, workers=self.workers, progress=self.progress
        )
        with contextlib.closing(chunks):
            for total in itertools.accumulate(chunks):
                if is_enough and is_enough(total):
                    break
        return total
