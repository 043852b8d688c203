"""Simulated runs as logs, to try a method of analysis where the truth is known."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from adaptive_bias.analysis.design_check import check_design
from adaptive_bias.arms import Arm, Domain
from adaptive_bias.engine.batch import Batch
from adaptive_bias.engine.play import play
from adaptive_bias.engine.replay import Run
from adaptive_bias.experiment.settings import Settings
from adaptive_bias.logs.estimator import Study
from adaptive_bias.logs.log import Log
from adaptive_bias.rules import Design

_RUNS_AT_ONCE = 16


def simulated_studies(
    design: Design,
    arms: Sequence[Arm],
    settings: Settings,
    control: int | None,
    level: float,
    sd: float | None = None,
) -> Iterator[tuple[Run, Study]]:
    """Each run, and what an analyst who has its log and its design would know."""
    program = settings.program(design, arms, keeps_path=True)
    low, high = min(arm.support[0] for arm in arms), max(arm.support[1] for arm in arms)
    known = {
        "is_binary": Domain.BINARY.covers(low, high, all(arm.whole_valued for arm in arms)),
        "bounds": (low, high) if low < high < low + np.inf and np.isfinite(high - low) else None,
    }
    for first in range(0, settings.runs, _RUNS_AT_ONCE):
        batch = Batch(settings.seed, np.arange(first, min(first + _RUNS_AT_ONCE, settings.runs)))
        outcomes = play(program, batch, settings.max_pulls)
        for position in range(len(batch.run_numbers)):
            run = Run.of(design, batch, outcomes, position)
            log = Log.of_pulls(run.path, run.rewards, len(arms), **known)
            study = Study(
                log=log,
                design=design,
                chosen=run.chosen if run.chosen is not None and log.pulls[run.chosen] else None,
                control=control if control is not None and log.pulls[control] else None,
                lower_is_better=design.lower_is_better,
                level=level,
                sd=sd,
                seed=settings.seed ^ (run.number + 1),
            )
            yield run, study


def with_chances(study: Study) -> Study:
    """With the propensities rebuilt from its design, which can cost far more than the run did."""
    assert study.design is not None
    return attrs.evolve(study, chances=check_design(study.log, study.design, None).chances)
