"""Lemma 6 as a control variate for the bias of each fixed arm.

The centred sum of an arm's first n rewards, stopped when the run stops, has mean zero under any
design. It is zero if the arm is never pulled, so it has mean zero over the runs that pull it too.
Its steps between n = 1, 2, 4, ... explain much of the sample mean's error. Their weights are fitted
on separate runs, so what is left is an ordinary average: unbiased, with an ordinary error.
"""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from adaptive_bias.arms import Arm
from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.moments import Floats, Moments
from adaptive_bias.engine.program import Program
from adaptive_bias.experiment.lifts import errors_of
from adaptive_bias.experiment.settings import Settings
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.report.result import arms_text

PILOT_RUNS = 2_000

_LEAST_RUNS = 50
"""A step gets a weight only if this many of the fitting runs reach it."""
_UNSEEN_SDS = 2.0


def _steps(chunk: Outcomes, means: Floats) -> tuple[Floats, Floats]:
    """By step, arm and run: the centred sum of that stretch of rewards, and how many it has."""
    if chunk.early_totals is None:  # Whole batches show only the last sum.
        totals, pulls = chunk.total[None], chunk.pulls[None].astype(np.float64)
    else:
        sizes = 2.0 ** np.arange(len(chunk.early_totals))[:, None, None]
        totals = np.where(chunk.pulls >= sizes, chunk.early_totals, chunk.total)
        pulls = np.minimum(chunk.pulls, sizes)
    centred = totals - means[:, None] * pulls
    return np.diff(centred, axis=0, prepend=0), np.diff(pulls, axis=0, prepend=0)


@attrs.frozen(eq=False)
class Pilot:
    """A summary of the runs that the weights are fitted on."""

    moments: Moments
    """Of the error and then the steps, over the runs that pulled the arm."""
    pulls: Floats
    reached: Floats

    def __add__(self, other: "Pilot") -> "Pilot":
        return Pilot(
            self.moments + other.moments, self.pulls + other.pulls, self.reached + other.reached
        )


@attrs.frozen(eq=False)
class ControlVariates:
    """The weight of each step, by arm. An arm whose weights are all zero is left as it was."""

    means: Floats
    variances: Floats
    weights: Floats

    @classmethod
    def fit(cls, program: Program, arms: Sequence[Arm], settings: Settings) -> "ControlVariates":
        """Choose the weights on runs that the simulation does not use."""
        means = np.array([arm.mean for arm in arms], float)
        variances = np.array(
            [0 if arm.drifts or not math.isfinite(arm.variance) else arm.variance for arm in arms]
        )

        def summarise(chunk: Outcomes) -> Pilot:
            error, has_mean = errors_of(chunk.kept_total, chunk.kept_pulls, means)
            steps, pulls = _steps(chunk, means)
            moments = Moments.of([error, *steps], has_mean)
            return Pilot(moments, pulls.sum(axis=2), (pulls > 0).sum(axis=2))

        runs = min(settings.runs, PILOT_RUNS)
        pilot = attrs.evolve(settings, runs=runs, seed=settings.other_seed(1)).total(
            program, summarise
        )
        products = pilot.moments.products
        spread, expected = np.einsum("iia->ia", products)[1:], variances * pilot.pulls
        # A spread far from what Wald's second identity says was too poorly sampled to fit.
        usable = (pilot.reached >= _LEAST_RUNS) & (spread > expected / 2) & (spread < 2 * expected)
        weights = np.zeros_like(spread)
        for arm in range(len(arms)):
            if len(kept := np.flatnonzero(usable[:, arm])):
                cross = products[1:, 1:, arm][np.ix_(kept, kept)]
                weights[kept, arm] = np.linalg.lstsq(cross, products[0, 1 + kept, arm])[0]
        return cls(means, variances, weights)

    def residuals(self, chunk: Outcomes) -> Moments:
        """Each arm's error less its weighted steps, which has the same mean."""
        error, has_mean = errors_of(chunk.kept_total, chunk.kept_pulls, self.means)
        explained = np.einsum("sa,sar->ar", self.weights, _steps(chunk, self.means)[0])
        return Moments.of([error - explained], has_mean)

    def bias(self, residuals: Moments) -> Estimate:
        """The estimate from those residuals."""
        plain = residuals.estimate()
        # What is left can be all in runs too rare to have been seen, so allow for one of those.
        unseen = _UNSEEN_SDS * np.sqrt(self.variances) / np.maximum(residuals.count, 1)
        return Estimate(plain.value, np.hypot(plain.se, unseen * self.weights.any(axis=0)))

    def notes(self) -> list[str]:
        """Which arms gained nothing."""
        if not len(idle := np.flatnonzero(~self.weights.any(axis=0))):
            return []
        return [
            f"The variance was not reduced for {arms_text(idle.tolist())}. That needs a steady "
            f"mean, a known finite variance above 0, and at least {_LEAST_RUNS} runs that show it."
        ]
