"""The four interfaces, and the built-in rules."""

from adaptive_bias.rules.base import Chooser, Rewinder, Rule, Sampler, StoppingRule
from adaptive_bias.rules.choosers import (
    BestMean,
    FixedArm,
    MostPulled,
    RandomArm,
    RankWeighted,
    WorstMean,
)
from adaptive_bias.rules.design import Design, Strategy
from adaptive_bias.rules.history import ArmStats, History
from adaptive_bias.rules.joined import AfterPulls
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.rewinders import FixedTime, LargestDeviation, LastCrossing, Peak, Trough
from adaptive_bias.rules.samplers.exp3 import EXP3
from adaptive_bias.rules.samplers.greedy import EpsilonGreedy, ExploreThenCommit, Greedy, Softmax
from adaptive_bias.rules.samplers.guarded import AdditiveFloor, BurnIn, ClippedFloor, ControlShare
from adaptive_bias.rules.samplers.kl_ucb import KLUCB
from adaptive_bias.rules.samplers.lagged import Batched, Delayed
from adaptive_bias.rules.samplers.nonadaptive import FixedAllocation, RoundRobin, UniformSampler
from adaptive_bias.rules.samplers.thompson import (
    BetaThompson,
    ExponentialThompson,
    GaussianThompson,
    PoissonThompson,
)
from adaptive_bias.rules.samplers.trials import (
    ExplorationSampling,
    PermutedBlocks,
    PlayTheWinner,
    ProbabilityOfBest,
)
from adaptive_bias.rules.samplers.ucb import MOSS, UCB, UCB1, LilUCB
from adaptive_bias.rules.shortcuts import IndexSampler, ScoreRewinder, WeightedSampler
from adaptive_bias.rules.stopping.bayesian import PosteriorThreshold
from adaptive_bias.rules.stopping.boundaries import MeanBoundary, SumBoundary
from adaptive_bias.rules.stopping.counts import LilUCBStop, PullCount
from adaptive_bias.rules.stopping.dropping import DropByPosterior, DropByZ, KeepBest
from adaptive_bias.rules.stopping.horizons import FixedHorizon, GeometricHorizon, RandomHorizon
from adaptive_bias.rules.stopping.sequential_tests import SLRT, SPRT
from adaptive_bias.rules.stopping.z_tests import GroupSequential, RepeatedZTest

__all__ = [
    "EXP3",
    "KLUCB",
    "MOSS",
    "SLRT",
    "SPRT",
    "UCB",
    "UCB1",
    "AdditiveFloor",
    "AfterPulls",
    "ArmStats",
    "Batched",
    "BestMean",
    "BetaThompson",
    "BurnIn",
    "Chooser",
    "ClippedFloor",
    "ControlShare",
    "Delayed",
    "Design",
    "DropByPosterior",
    "DropByZ",
    "EpsilonGreedy",
    "ExplorationSampling",
    "ExploreThenCommit",
    "ExponentialThompson",
    "FixedAllocation",
    "FixedArm",
    "FixedHorizon",
    "FixedTime",
    "GaussianThompson",
    "GeometricHorizon",
    "Greedy",
    "GroupSequential",
    "History",
    "IndexSampler",
    "KeepBest",
    "LargestDeviation",
    "LastCrossing",
    "LilUCB",
    "LilUCBStop",
    "MeanBoundary",
    "Monotonicity",
    "MostPulled",
    "Peak",
    "PermutedBlocks",
    "PlayTheWinner",
    "PoissonThompson",
    "PosteriorThreshold",
    "ProbabilityOfBest",
    "PullCount",
    "RandomArm",
    "RandomHorizon",
    "RankWeighted",
    "RepeatedZTest",
    "Rewinder",
    "RoundRobin",
    "Rule",
    "Sampler",
    "ScoreRewinder",
    "Softmax",
    "StoppingRule",
    "Strategy",
    "SumBoundary",
    "Trough",
    "UniformSampler",
    "WeightedSampler",
    "WorstMean",
]
