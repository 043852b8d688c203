"""What sampling, stopping, choosing and rewinding each add to the bias.

The rules are switched on in that order, on the same rewards. Until its turn, the stopping time or
the choice is borrowed from an independent run: it has the right distribution but is blind to the
data. So a rule that ignores the data adds nothing, whether or not it says so.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from adaptive_bias.arms import Arm
from adaptive_bias.engine.batch import Batch
from adaptive_bias.engine.moments import Floats, Moments
from adaptive_bias.engine.play import play, play_up_to
from adaptive_bias.engine.portable import PortableProgram
from adaptive_bias.experiment.lifts import errors_of, split, with_chosen
from adaptive_bias.experiment.reporting import by_arm_table, cells
from adaptive_bias.experiment.settings import Settings
from adaptive_bias.experiment.simulation import notes_on, notes_on_rare
from adaptive_bias.report.document import Bullets, Document
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.report.result import Result, arms_text
from adaptive_bias.rules import Design

_STAGES = {
    "sampling": "the bias if the stopping time and the choice are borrowed from independent runs.",
    "stopping": "the change when the run stops, and drops arms, by its own data.",
    "choosing": "the change when it also chooses by its own data. It is 0 for a fixed arm.",
    "rewinding": "the change when the mean is then rewound.",
}


@attrs.frozen(eq=False)
class Contributions:
    """Four parts of a bias, which sum to ``total``."""

    sampling: Estimate
    stopping: Estimate
    choosing: Estimate
    rewinding: Estimate
    total: Estimate


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Breakdown(Result):
    """The bias, split among the rules that cause it."""

    kind: ClassVar[str] = "breakdown"

    design: Design
    distributions: Sequence[Arm]
    runs: int
    seed: int
    arms: Contributions
    """Each figure is an array by arm."""
    chosen: Contributions | None
    """For whichever arm is chosen. None without a chooser."""
    notes: Sequence[str]

    def document(self) -> Document:
        columns = {
            name: cells(getattr(self.arms, name), getattr(self.chosen, name, None))
            for name in attrs.fields_dict(Contributions)
        }
        meanings = [f"{name.capitalize()}: {text}" for name, text in _STAGES.items()]
        return Document(
            f"Sources of the bias of {self.design}",
            [
                f"{self.runs:,} runs, seed {self.seed}. Figures are ± one standard error.",
                by_arm_table("", len(self.distributions), columns),
                Bullets("The rules are switched on in this order", meanings),
                Bullets("Notes", self.notes),
            ],
        )


def breakdown(design: Design, arms: Sequence[Arm], settings: Settings) -> Breakdown:
    """Play each run with and without its own stopping rule, and compare."""
    program, means = settings.program(design, arms), np.array([arm.mean for arm in arms], float)
    cued = PortableProgram(
        attrs.evolve(design, chooser=None, rewinder=None),
        arms,
        native=settings.compiled,
        by_batch=bool(program.leap_times),
        stops_on_cue=True,
    )
    max_pulls, other_seeds = settings.max_pulls, [settings.other_seed(n) for n in (1, 2)]

    def summarise(batch: Batch) -> Moments:
        real = play(program, batch, max_pulls)
        lenders = (play(program, attrs.evolve(batch, seed=seed), max_pulls) for seed in other_seeds)
        times = next(lenders).stop_time
        # From a second run: a choice tied to the borrowed time would be blamed on stopping.
        choice = next(lenders).chosen if design.chooser else None
        blind = play_up_to(cued, attrs.evolve(batch, stop_times=times), int(times.max()))
        stages = (
            (blind.total, blind.pulls, choice),
            (real.total, real.pulls, choice),
            (real.total, real.pulls, real.chosen),
            (real.kept_total, real.kept_pulls, real.chosen),
        )
        return Moments.of(
            [
                with_chosen(variable, chosen)
                for total, pulls, chosen in stages
                for variable in errors_of(total, pulls, means)
            ]
        )

    moments = settings.total_of_batches(program, summarise)
    changes = [_change(moments, stage - 1 if stage else None, stage) for stage in range(4)]
    figures = [split(figure, len(arms)) for figure in (*changes, _change(moments, None, 3))]
    by_arm, chosen = zip(*figures, strict=True)
    counts = np.rint(moments.mean[1::2].min(axis=0) * moments.count)[: len(arms)]
    notes = [*notes_on(program.fallbacks, arms), *notes_on_rare(counts, "pulled")]
    if drifting := [number for number, arm in enumerate(arms) if arm.drifts]:
        notes.append(f"The mean drifts for {arms_text(drifting)}. Sampling includes that effect.")
    return Breakdown(
        design=design,
        distributions=arms,
        runs=settings.runs,
        seed=settings.seed,
        arms=Contributions(*by_arm),
        chosen=Contributions(*chosen) if design.chooser else None,
        notes=tuple(notes),
    )


def _bias(moments: Moments, stage: int) -> tuple[Floats, dict[int, Any]]:
    """A stage's bias and its gradient. It is a ratio, since stages differ in the arms they pull."""
    error, pulled = moments.mean[2 * stage : 2 * stage + 2]
    pulled = np.where(pulled > 0, pulled, np.nan)
    return error / pulled, {2 * stage: 1 / pulled, 2 * stage + 1: -error / pulled**2}


def _change(moments: Moments, before: int | None, after: int) -> Estimate:
    value, gradient = _bias(moments, after)
    if before is None:
        return moments.function(value, gradient)
    earlier, slopes = _bias(moments, before)
    change = moments.function(value - earlier, gradient | {i: -s for i, s in slopes.items()})
    # Where two stages are the same run for run, only rounding would be left in the error.
    one, other = 2 * before, 2 * after
    same = (value == earlier) & (moments.products[one, one] == moments.products[one, other])
    return Estimate(change.value, np.where(same, 0 * change.se, change.se))
