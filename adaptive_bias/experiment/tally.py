"""What a simulation keeps of its runs: sums of fixed size, and a first few runs to plot."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.engine.batch import Batch, Outcomes
from adaptive_bias.engine.errors_by_arm import ERROR, errors_by_arm
from adaptive_bias.engine.moments import Floats, Moments
from adaptive_bias.engine.play import play
from adaptive_bias.engine.program import Program
from adaptive_bias.experiment.control_variates import ControlVariates
from adaptive_bias.experiment.events import Event
from adaptive_bias.experiment.lifts import LiftTally, reported_errors
from adaptive_bias.report.estimate import Estimate

_SAMPLE_RUNS = 20_000
_SAMPLE_CELLS = 2_000_000


def sample_size(n_arms: int) -> int:
    """The runs that are enough for a plot."""
    return min(_SAMPLE_RUNS, _SAMPLE_CELLS // n_arms)


@attrs.frozen(eq=False)
class Questions:
    """What is to be measured in each chunk."""

    means: Floats
    gaps: Floats
    """How far each arm's true mean falls short of the best."""
    n_stoppers: int
    rejecting_bits: int
    kept_runs: int
    """A chunk keeps its outcomes if it starts before this run."""
    control: int | None
    event: Event | None
    variates: ControlVariates | None


@attrs.frozen(eq=False)
class Tally:
    """A summary of some runs. Adding two gives the summary of both."""

    runs: int
    at_stop: Moments
    """By arm, over the runs that pulled it."""
    rewound: Moments | None
    stop_time: Moments
    stopped_by: NDArray[np.int64]
    times_chosen: NDArray[np.int64] | None
    conditional: Moments | None
    chosen: Moments | None
    regret: Moments
    rejections: int
    outcomes: list[Outcomes]
    residuals: Moments | None = None
    lifts: LiftTally | None = None
    events: int | None = None
    given: Moments | None = None
    given_lifts: LiftTally | None = None

    @classmethod
    def of(cls, program: Program, max_pulls: int | None, asked: Questions, batch: Batch) -> "Tally":
        """Play and summarise one chunk of runs."""
        outcomes = play(program, batch, max_pulls)
        n_arms, runs = outcomes.pulls.shape
        means, n_stoppers = asked.means, asked.n_stoppers
        at_stop = errors_by_arm(outcomes.pulls, outcomes.total, means)
        rewound = times_chosen = conditional = chosen = None
        if outcomes.kept_time is not None:
            rewound = errors_by_arm(outcomes.kept_pulls, outcomes.kept_total, means)
        if outcomes.chosen is not None:
            cells = outcomes.chosen * runs + np.arange(runs)
            pulls, total = outcomes.kept_pulls.ravel()[cells], outcomes.kept_total.ravel()[cells]
            error, has_mean = total / np.maximum(pulls, 1) - means[outcomes.chosen], pulls > 0
            times_chosen = np.bincount(outcomes.chosen, minlength=n_arms)
            conditional = Moments.by_group(error[has_mean], outcomes.chosen[has_mean], n_arms)
            chosen = Moments.of([error, error * error], has_mean)
        fired = [np.count_nonzero(outcomes.reasons & (1 << rule)) for rule in range(n_stoppers)]
        stop_time = Moments.of([outcomes.stop_time])
        return cls(
            runs,
            at_stop,
            rewound,
            stop_time,
            np.array(fired),
            times_chosen,
            conditional,
            chosen,
            Moments.of([np.einsum("a,ar->r", asked.gaps, outcomes.pulls)]),
            int(np.count_nonzero(outcomes.reasons & asked.rejecting_bits)),
            [attrs.evolve(outcomes, early_totals=None)]
            if batch.run_numbers[0] < asked.kept_runs
            else [],
            **_on_request(outcomes, asked),
        )

    @property
    def reported(self) -> Moments:
        """By arm, at the reported time."""
        return self.rewound or self.at_stop

    def bias(self, variates: ControlVariates | None) -> Estimate:
        """By arm, with the control variates if there are any."""
        if variates and self.residuals:
            return variates.bias(self.residuals)
        return self.reported.estimate(ERROR)

    def __add__(self, other: "Tally") -> "Tally":
        sums: dict[str, Any] = {
            field.name: mine + getattr(other, field.name)
            for field in attrs.fields(Tally)
            if (mine := getattr(self, field.name)) is not None
        }
        return attrs.evolve(self, **sums)


def _on_request(chunk: Outcomes, asked: Questions) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    if asked.variates:
        parts["residuals"] = asked.variates.residuals(chunk)
    if asked.control is not None:
        parts["lifts"] = LiftTally.of(chunk, asked.means, asked.control)
    if asked.event:
        among = asked.event.happened(chunk)
        parts["events"] = int(np.count_nonzero(among))
        parts["given"] = reported_errors(chunk, asked.means, among)
        if asked.control is not None:
            parts["given_lifts"] = LiftTally.of(chunk, asked.means, asked.control, among)
    return parts
