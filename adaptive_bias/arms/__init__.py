"""Reward distributions."""

from adaptive_bias.arms import tails
from adaptive_bias.arms.base import Arm, Domain
from adaptive_bias.arms.continuous import Exponential, Gaussian, Pareto, StudentT, Uniform
from adaptive_bias.arms.discrete import Bernoulli, Finite, Poisson
from adaptive_bias.arms.drifting import DriftingBernoulli, DriftingGaussian
from adaptive_bias.arms.scipy_arm import ScipyArm, as_arms

__all__ = [
    "Arm",
    "Bernoulli",
    "Domain",
    "DriftingBernoulli",
    "DriftingGaussian",
    "Exponential",
    "Finite",
    "Gaussian",
    "Pareto",
    "Poisson",
    "ScipyArm",
    "StudentT",
    "Uniform",
    "as_arms",
    "tails",
]
