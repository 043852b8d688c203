"""An experiment, and the results of asking it questions."""

from adaptive_bias.engine.replay import Run
from adaptive_bias.experiment.breakdown import Breakdown
from adaptive_bias.experiment.exact import Exact
from adaptive_bias.experiment.experiment import Experiment
from adaptive_bias.experiment.risk import Risk
from adaptive_bias.experiment.simulation import Simulation

__all__ = ["Breakdown", "Exact", "Experiment", "Risk", "Run", "Simulation"]
