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
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.rewinders import Peak, Trough
from adaptive_bias.rules.samplers.greedy import EpsilonGreedy, ExploreThenCommit, Greedy, Softmax
from adaptive_bias.rules.samplers.nonadaptive import FixedAllocation, RoundRobin, UniformSampler
from adaptive_bias.rules.samplers.thompson import BetaThompson, GaussianThompson
from adaptive_bias.rules.samplers.ucb import UCB, UCB1, LilUCB
from adaptive_bias.rules.shortcuts import IndexSampler, ScoreRewinder, WeightedSampler
from adaptive_bias.rules.stopping.boundaries import MeanBoundary, SumBoundary
from adaptive_bias.rules.stopping.counts import LilUCBStop, PullCount
from adaptive_bias.rules.stopping.horizons import FixedHorizon, GeometricHorizon, RandomHorizon
from adaptive_bias.rules.stopping.sequential_tests import SLRT

__all__ = [
    "SLRT",
    "UCB",
    "UCB1",
    "ArmStats",
    "BestMean",
    "BetaThompson",
    "Chooser",
    "Design",
    "EpsilonGreedy",
    "ExploreThenCommit",
    "FixedAllocation",
    "FixedArm",
    "FixedHorizon",
    "GaussianThompson",
    "GeometricHorizon",
    "Greedy",
    "History",
    "IndexSampler",
    "LilUCB",
    "LilUCBStop",
    "MeanBoundary",
    "Monotonicity",
    "MostPulled",
    "Peak",
    "PullCount",
    "RandomArm",
    "RandomHorizon",
    "RankWeighted",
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
