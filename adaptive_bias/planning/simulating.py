"""Making a study's simulations, which share a seed, an executor and a checkpoint."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.engine.cluster import cluster_of
from adaptive_bias.engine.seeds import Seedlike
from adaptive_bias.engine.workers import progress_bar
from adaptive_bias.experiment import Experiment
from adaptive_bias.experiment.checkpoint import Subject, resumed
from adaptive_bias.experiment.settings import check_workers
from adaptive_bias.planning.scenarios import Scenario

if TYPE_CHECKING:
    from adaptive_bias.analysis.coverage import IntervalScorer

Plan = tuple[str, Mapping[str, Any], Experiment, Sequence[Arm]]
"""A scenario's label, parameters, design and arms."""

Answer = TypeVar("Answer")


@attrs.frozen
class Simulator:
    """A study's seed, and its options for `Experiment.simulate`."""

    seed: int
    options: Mapping[str, Any]

    def each(self, calls: Iterable[Callable[..., Answer]]) -> list[Answer]:
        """Make calls with the options as keywords: in turn, or side by side on an executor."""
        if not (cluster := self.options["executor"]):
            return [call(**self.options) for call in calls]
        quiet = [functools.partial(call, **{**self.options, "progress": False}) for call in calls]
        with progress_bar(len(quiet), self.options.get("progress")) as show:
            answers: list[Answer] = cluster.each(quiet, show)
        return answers

    def scenarios(
        self, plans: Iterable[Plan], runs: int | None, scorer: "IntervalScorer | None" = None
    ) -> list[Scenario]:
        """Simulate each plan with the study's seed."""
        return self.each(
            functools.partial(Scenario.simulated, *plan, scorer, runs=runs, rng=self.seed)
            for plan in plans
        )


@contextlib.contextmanager
def simulator(
    kind: str, plans: Sequence[Plan], rng: Seedlike, options: Mapping[str, Any]
) -> Iterator[Simulator]:
    """Open the executor and the checkpoint once for a study."""
    cluster = cluster_of(options.get("executor"), check_workers(options.get("workers")))
    subject = Subject.of(kind, [plan[2:] for plan in plans], **options)
    with resumed(options.get("checkpoint"), subject, rng) as (checkpoint, seed):
        yield Simulator(seed, {**options, "executor": cluster, "checkpoint": checkpoint})
