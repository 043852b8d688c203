"""The paired Monte Carlo test of a claim that holds only on average, for given arms.

Theorem 7 needs the expected weight of an arm to be monotone in each one of its rewards. So pairs
of runs share everything but one entry, set to a lower and a higher value. The test bets against the
claim on their differences. By Ville's inequality its false-alarm rate is exact, however skewed
they are.
"""

import itertools
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from adaptive_bias.arms import Arm, Bernoulli, Domain, Exponential, Gaussian, Poisson
from adaptive_bias.engine.batch import Batch, Overrides
from adaptive_bias.engine.block import CUT
from adaptive_bias.engine.moments import Moments
from adaptive_bias.engine.play import play_up_to
from adaptive_bias.engine.program import Program
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.rules import Design, FixedHorizon, UniformSampler
from adaptive_bias.verification.bench import Bench
from adaptive_bias.verification.properties import WholeStrategy
from adaptive_bias.verification.tables import Floats

FALSE_ALARM_RATE = 0.001
"""The most that a true claim risks being refuted, over all the comparisons of one test."""

_PULLS = (0, 1, 3, 9)
_STAKES = np.array([0.9, 0.5, 0.2, 0.05])
_MAX_ARMS_TESTED = 12
_LONGEST_RUN = 20_000


@attrs.frozen
class Comparison:
    """The mean change in an arm's weight when one entry goes from ``low`` to ``high``."""

    arm: int
    pull: int
    low: float
    high: float
    change: Estimate
    """Positive in the optimistic direction."""
    pairs: int
    changed: int
    against: dict[int, float]
    """The log of the evidence against optimism (1) and against pessimism (-1)."""


def usual_arms(domain: Domain, n_arms: int) -> list[Arm]:
    """Arms to test on when none are given: close enough that every one gets pulled."""
    means = np.linspace(0.4, 0.6, n_arms).round(6).tolist()
    if domain in (Domain.BINARY, Domain.UNIT):
        return [Bernoulli(mean) for mean in means]
    if domain is Domain.REAL:
        return [Gaussian(round(2 * mean - 1, 6)) for mean in means]
    return [(Poisson if domain is Domain.COUNT else Exponential)(2 * mean) for mean in means]


def _typical_values(arm: Arm) -> list[float]:
    """The 5th, 50th and 95th percentiles of an arm's rewards, or their extremes if those tie."""
    program = Program(Design(UniformSampler(), FixedHorizon(1)), [arm])
    rewards = play_up_to(program, Batch(0, np.arange(2000)), 1).total[0]
    values = np.unique(np.quantile(rewards, [0.05, 0.5, 0.95], method="nearest"))
    if len(values) == 1:
        values = np.unique([rewards.min(), rewards.max()])
    return list(map(float, values))


def _log_evidence(losses: Floats) -> float:
    """The log wealth from betting, at mixed stakes, that values in [-1, 1] have a positive mean."""
    wealth = np.log1p(_STAKES[:, None] * losses[losses != 0]).sum(axis=1)
    return float(np.logaddexp.reduce(wealth) - np.log(len(_STAKES)))


def comparisons(
    bench: Bench, arms: Sequence[Arm], tested: Sequence[int], budget: int, seed: int
) -> Iterator[Comparison]:
    """Compare pairs of runs for a few entries of each tested arm, in each harness."""
    judge, rng = bench.judge, np.random.default_rng(seed)
    if len(tested) > _MAX_ARMS_TESTED:
        tested = sorted(rng.choice(tested, _MAX_ARMS_TESTED, replace=False).tolist())
    is_whole = isinstance(judge, WholeStrategy)
    limit = (judge.subject.stopping.horizon() or _LONGEST_RUN) if is_whole else bench.horizon
    programs = [Program(harness, arms, overrides=True) for harness in bench.harnesses]
    cells = list(itertools.product(programs, tested, _PULLS if judge.compares_two_runs else [0]))
    pairs = max(budget // (2 * len(cells)), 20)
    values_of = {arm: _typical_values(arms[arm]) for arm in tested}
    for program, arm, pull in cells:
        batch, which = Batch(int(rng.integers(2**53)), np.arange(pairs)), np.full(pairs, arm)
        if not judge.compares_two_runs:
            gains = judge.weight(play_up_to(program, batch, limit), which)
            yield _compared(arm, -1, (np.nan, np.nan), gains)
            continue
        weights = []
        for value in values_of[arm]:
            overrides = Overrides(which, np.full(pairs, pull), np.full(pairs, value))
            batch = attrs.evolve(batch, overrides=overrides)
            outcomes = play_up_to(program, batch, min(limit, _LONGEST_RUN))
            if is_whole and (outcomes.reasons & CUT).any():
                return
            weights.append(judge.weight(outcomes, which))
        for step, span in enumerate(itertools.pairwise(values_of[arm])):
            yield _compared(arm, pull, span, weights[step + 1] - weights[step])


def _compared(arm: int, pull: int, span: tuple[float, float], changes: Floats) -> Comparison:
    against = {direction: _log_evidence(-direction * changes) for direction in (1, -1)}
    change = Moments.of([changes]).estimate()[0]
    changed = int(np.count_nonzero(changes))
    return Comparison(arm, pull, *span, change, len(changes), changed, against)


def refuting(found: Sequence[Comparison], arm: int, direction: int) -> Comparison | None:
    """A comparison that refutes a direction for an arm, allowing for how many were made."""
    own = [comparison for comparison in found if comparison.arm == arm]
    worst = max(own, key=lambda comparison: comparison.against[direction], default=None)
    if worst and worst.against[direction] >= np.log(len(found) / FALSE_ALARM_RATE):
        return worst
    return None
