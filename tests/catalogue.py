"""Examples of every built-in rule and arm.

Add one for each new class. The property test of signs, the checks of bad input and the tables of
docs/rules.md then cover it. The docs show a class's first example; any others add variety.
"""

import math

from scipy import stats

import adaptive_bias as ab
from adaptive_bias.arms import ScipyArm

RULES = [
    ab.RoundRobin(),
    ab.UniformSampler(),
    ab.FixedAllocation([0.5, 0.3, 0.2]),
    ab.FixedAllocation([0.8, 0.2]),
    ab.Greedy(),
    ab.Greedy(initial_pulls=0),
    ab.Greedy(initial_pulls=3, ties="first"),
    ab.EpsilonGreedy(0.3),
    ab.EpsilonGreedy(1, initial_pulls=0),
    ab.ExploreThenCommit(2),
    ab.Softmax(0.5),
    ab.EXP3(0.3),
    ab.UCB(0.1),
    ab.UCB1(),
    ab.LilUCB(0.01, 1, 0.005),
    ab.LilUCB(0, 0.5, 0.02, offset=2, sd=0.3),
    ab.MOSS(8),
    ab.KLUCB(),
    ab.KLUCB(0.1),
    ab.GaussianThompson(),
    ab.GaussianThompson(1, 2, initial_pulls=0),
    ab.BetaThompson(),
    ab.PoissonThompson(),
    ab.ExponentialThompson(),
    ab.ProbabilityOfBest(ab.BetaThompson()),
    ab.ExplorationSampling(ab.BetaThompson()),
    ab.PlayTheWinner(),
    ab.PermutedBlocks(),
    ab.Batched(ab.GaussianThompson(), 4),
    ab.Delayed(ab.GaussianThompson(), 2),
    ab.BurnIn(ab.UCB(0.1), 2),
    ab.AdditiveFloor(ab.GaussianThompson(), 0.1),
    ab.ClippedFloor(ab.Softmax(0.5), 0.1),
    ab.ControlShare(ab.UCB(0.1), 0.3),
    ab.FixedHorizon(12),
    ab.FixedHorizon(2),
    ab.RandomHorizon([4, 9, 20]),
    ab.RandomHorizon([1, 15], [0.3, 0.7]),
    ab.GeometricHorizon(0.15),
    ab.MeanBoundary(0, 0.8),
    ab.MeanBoundary(1, 0.2, side="lower", min_pulls=2),
    ab.MeanBoundary(None, 1.2, slope=-0.05),
    ab.SumBoundary(0, 2),
    ab.SumBoundary(None, 2),
    ab.SumBoundary(0, [-math.inf, -math.inf, 0.7, -math.inf], side="lower"),
    ab.SLRT(0.4, 1, sd=0.5),
    ab.RepeatedZTest(2, 0.2, sd=1),
    ab.RepeatedZTest([4, 12], 0.3, sides=2),
    ab.GroupSequential([4, 8, 14], 0.2, sd=1),
    ab.GroupSequential([5, 12], 0.2, "pocock-spending", futility=0, sd=1, control=None, arm=0),
    ab.SPRT(0, 1, 0.2, 0.2),
    ab.PosteriorThreshold(3, ab.GaussianThompson(), 0.8, control=0),
    ab.DropByZ(6),
    ab.DropByPosterior(6, ab.GaussianThompson(), 0.2),
    ab.KeepBest([6]),
    ab.PullCount(0, 3),
    ab.LilUCBStop(1),
    ab.MeanBoundary(0, 0.8).after_pulls(2),
    ab.FixedArm(0),
    ab.FixedArm(1),
    ab.RandomArm(),
    ab.BestMean(),
    ab.WorstMean(),
    ab.RankWeighted([0.7, 0.3]),
    ab.RankWeighted([0.5, 0.3, 0.2]),
    ab.MostPulled(),
    ab.Peak(),
    ab.Peak(3),
    ab.Trough(),
    ab.Trough(2),
    ab.FixedTime(6),
    ab.FixedTime(2, min_pulls=3),
    ab.LastCrossing(0.6),
    ab.LastCrossing(0.3, min_pulls=2, side="lower"),
    ab.LargestDeviation(0.5, min_pulls=2),
]

ARMS = [
    ab.Gaussian(0.5),
    ab.Gaussian(0, 2),
    ab.Bernoulli(0.3),
    ab.Bernoulli(0.6),
    ab.Poisson(0.8),
    ab.Exponential(0.6),
    ab.Uniform(-1, 2),
    ab.StudentT(5, mean=0.4),
    ab.Pareto(4.5, scale=0.5),
    ab.Finite([-3, 0, 1], [0.1, 0.2, 0.7]),
    ab.Finite([0, 1, 1]),
    ScipyArm(stats.logistic(0.5, 0.5)),
]

# No sign follows for these, and they have no one law.
DRIFTING = [ab.DriftingGaussian(0, 1, 20), ab.DriftingBernoulli(0.2, 0.6, 20)]


def of_kind(kind):
    return [rule for rule in RULES if isinstance(rule, kind)]


def by_class(examples):
    classes = {}
    for example in examples:
        classes.setdefault(type(example), []).append(example)
    return classes


def suits(rule, n_arms):
    try:
        rule.check(n_arms)
    except ab.InputError:
        return False
    return True
