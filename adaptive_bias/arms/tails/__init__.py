"""Tail classes: how fast the chance of a large deviation falls, and the loss that goes with it."""

from adaptive_bias.arms.tails.base import Tail
from adaptive_bias.arms.tails.classes import FiniteMoments, SubExponential, SubGamma, SubGaussian
from adaptive_bias.arms.tails.custom import CustomTail
from adaptive_bias.arms.tails.families import (
    BernoulliFamily,
    GammaFamily,
    GaussianFamily,
    PoissonFamily,
)

__all__ = [
    "BernoulliFamily",
    "CustomTail",
    "FiniteMoments",
    "GammaFamily",
    "GaussianFamily",
    "PoissonFamily",
    "SubExponential",
    "SubGamma",
    "SubGaussian",
    "Tail",
]
