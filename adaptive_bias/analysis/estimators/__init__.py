"""The built-in estimators, a file per family, and what writing one needs."""

from adaptive_bias.analysis.estimators.group_sequential import MedianUnbiased
from adaptive_bias.analysis.estimators.raw import Raw
from adaptive_bias.analysis.estimators.resimulation import Resimulation
from adaptive_bias.analysis.estimators.sequences import (
    BinarySequence,
    BoundedSequence,
    SubGaussianSequence,
    UnknownVarianceSequence,
)
from adaptive_bias.analysis.estimators.shrinkage import Shrinkage
from adaptive_bias.analysis.estimators.stratified import BatchStratified
from adaptive_bias.analysis.estimators.weighted import AIPW, IPW, AdaptivelyWeighted
from adaptive_bias.analysis.estimators.winner import ConditionalWinner, HybridWinner
from adaptive_bias.logs.estimator import Estimates, Figures, Study, Validity

__all__ = [
    "AIPW",
    "IPW",
    "AdaptivelyWeighted",
    "BatchStratified",
    "BinarySequence",
    "BoundedSequence",
    "ConditionalWinner",
    "Estimates",
    "Figures",
    "HybridWinner",
    "MedianUnbiased",
    "Raw",
    "Resimulation",
    "Shrinkage",
    "Study",
    "SubGaussianSequence",
    "UnknownVarianceSequence",
    "Validity",
]
