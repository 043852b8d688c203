"""The types that the library's functions return. You need their names only for annotations."""

from adaptive_bias.analysis.comparison import EstimatorComparison
from adaptive_bias.analysis.result import Analysis
from adaptive_bias.experiment import Breakdown, Exact, Risk, Run, Simulation
from adaptive_bias.experiment.per_run import PerRun
from adaptive_bias.experiment.reporting import Given
from adaptive_bias.experiment_files import ExperimentFile
from adaptive_bias.planning.calibration import Calibration
from adaptive_bias.planning.comparisons import Comparison
from adaptive_bias.planning.consistency import Consistency
from adaptive_bias.planning.sweeps import Sweep
from adaptive_bias.report.result import Result
from adaptive_bias.theory.prediction import Prediction, SignPrediction
from adaptive_bias.verification.report import Verification

__all__ = [
    "Analysis",
    "Breakdown",
    "Calibration",
    "Comparison",
    "Consistency",
    "EstimatorComparison",
    "Exact",
    "ExperimentFile",
    "Given",
    "PerRun",
    "Prediction",
    "Result",
    "Risk",
    "Run",
    "SignPrediction",
    "Simulation",
    "Sweep",
    "Verification",
]
