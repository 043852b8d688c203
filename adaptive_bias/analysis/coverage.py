"""How often the interval that will be reported holds the truth, in the runs of a simulation."""

from collections.abc import Iterator

import attrs
import numpy as np

from adaptive_bias.analysis import lookup
from adaptive_bias.analysis.recommendation import RECOMMENDED, recommended_intervals
from adaptive_bias.analysis.simulated import simulated_studies, with_chances
from adaptive_bias.engine.moments import Moments
from adaptive_bias.errors import InputError
from adaptive_bias.experiment import Simulation
from adaptive_bias.experiment.settings import Settings
from adaptive_bias.logs.estimator import Estimates, Estimator, Figures, Study
from adaptive_bias.logs.log import Floats
from adaptive_bias.parameters import check_real
from adaptive_bias.report.estimate import Estimate, share

MAX_LOGS = 10_000
"""Each log is analysed in Python. So many give a coverage of 95% to within 0.2%."""
_PATIENCE = 50
"""A method that gives no interval in so many first runs is taken not to suit the design."""

Scores = dict[tuple[str, int | None], Estimate]


@attrs.frozen
class IntervalScorer:
    """A method's intervals at a level. No estimator stands for the recommended one."""

    estimator: Estimator | None
    level: float

    @classmethod
    def of(cls, interval: Estimator | str, level: float) -> "IntervalScorer":
        """From a user's arguments."""
        estimator = None if interval == RECOMMENDED else lookup.find(interval)
        return cls(estimator, check_real("level", level, least=0.5, most=0.9999))

    @property
    def name(self) -> str:
        """What a result calls the interval."""
        return str(self.estimator or RECOMMENDED).removesuffix("()")

    def score(self, result: Simulation, compiled: bool) -> tuple[Scores, list[str]]:
        """The coverages and widths by quantity and arm, and notes on the runs behind them."""
        runs, control = min(result.runs, MAX_LOGS), result.prediction.control
        errors, chosen = self._errors(result, runs, compiled)
        scores: Scores = {}
        notes = [f"Coverage and width are from the first {runs:,} runs."] * (runs < result.runs)
        for prefix, by_arm in zip(("", "lift_")[: 1 + (control is not None)], errors, strict=False):
            blind = control if prefix else None
            targets: list[tuple[str, int | None, Floats]] = [
                (prefix, arm, by_arm[:, :, arm]) for arm in range(len(result.arms)) if arm != blind
            ]
            if result.design.chooser:
                picks = np.flatnonzero(chosen != blind)
                targets.append((f"chosen_{prefix}", None, by_arm[:, picks, chosen[picks]]))
            for name, arm, (low, high) in targets:
                has_one, is_bounded = ~np.isnan(low), np.isfinite(high - low)
                if has_one.any():
                    hits = np.count_nonzero((low <= 0) & (high >= 0))
                    scores[f"{name}coverage", arm] = share([hits], int(has_one.sum()))[0]
                    notes += self._notes(f"{name}coverage", has_one, is_bounded)
                if is_bounded.any():
                    widths = (high - low)[is_bounded]
                    scores[f"{name}width", arm] = Moments.of([widths]).estimate()[0]
        return scores, list(dict.fromkeys(notes))

    def _notes(self, quantity: str, has_one: np.ndarray, is_bounded: np.ndarray) -> Iterator[str]:
        if not has_one.all():
            yield f"{quantity} leaves out the runs in which {self.name} gave no such interval."
        if (has_one & ~is_bounded).any():
            yield "Some intervals were unbounded. They count for coverage, but not for width."

    def _errors(self, result: Simulation, runs: int, compiled: bool) -> tuple[Floats, np.ndarray]:
        """Each limit less the truth, by (mean or lift, limit, run, arm); and the chosen arms."""
        truth, control = np.array([arm.mean for arm in result.arms]), result.prediction.control
        settings = Settings(runs, result.seed, None, result.max_pulls, compiled, by_batch=False)
        errors, chosen = np.full((2, 2, runs, len(truth)), np.nan), np.zeros(runs, dtype=np.int64)
        studies = simulated_studies(result.design, result.arms, settings, control, self.level)
        for run, study in studies:
            found, at = self._intervals(study), run.number
            chosen[at] = run.chosen or 0
            if not isinstance(found, str):
                errors[0, :, at] = _limits(found.means) - truth
                errors[1, :, at] = _limits(found.lifts) - (truth - truth[control or 0])
            if at + 1 == min(runs, _PATIENCE) and np.isnan(errors).all():
                why = found if isinstance(found, str) else "it gives only estimates"
                raise InputError(
                    f"interval is {self.name!r}, which gives no interval for this design: {why}. "
                    f"Name another, such as 'Raw' or {RECOMMENDED!r}."
                )
        return errors, chosen

    def _intervals(self, study: Study) -> Estimates | str:
        """The method's answer, or why it has none."""
        if self.estimator is None:
            return recommended_intervals(study)[1] or "the rewards show no spread"
        if self.estimator.obstacle(study):
            study = with_chances(study)
            if obstacle := self.estimator.obstacle(study):
                return obstacle
        return self.estimator.estimate(study)


def _limits(figures: Figures | None) -> Floats:
    if figures is None or figures.low is None or figures.high is None:
        return np.full((2, 1), np.nan)
    return np.array([figures.low, figures.high])
