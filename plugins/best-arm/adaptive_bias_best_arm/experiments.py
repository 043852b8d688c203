"""Each algorithm as a whole experiment.

In each, ``delta`` is the allowed chance of choosing a wrong arm and ``sd`` is the rewards' known
standard deviation, or their sub-Gaussian scale. None has a horizon, so the best arm must be unique.
"""

import adaptive_bias as ab
from adaptive_bias_best_arm.elimination import OneArmLeft, SuccessiveElimination, Survivor
from adaptive_bias_best_arm.glr import GLRStop
from adaptive_bias_best_arm.lucb_rules import LUCB, LUCBStop
from adaptive_bias_best_arm.top_two import TopTwoThompson
from adaptive_bias_best_arm.tracking import DTracking


def successive_elimination(delta: float, sd: float = 1.0) -> ab.Experiment:
    """Drop arms that are clearly behind, and choose the last one left."""
    return ab.Experiment(SuccessiveElimination(delta, sd), OneArmLeft(delta, sd), Survivor())


def lucb(delta: float, sd: float = 1.0) -> ab.Experiment:
    """Pull the best mean and its strongest rival, until the best mean's interval stands clear."""
    return ab.Experiment(LUCB(delta, sd), LUCBStop(delta, sd), ab.BestMean())


def top_two_thompson(
    delta: float, sd: float = 1.0, *, beta: float = 0.5, heuristic: bool = False
) -> ab.Experiment:
    """Pull a posterior leader or its challenger, until `GLRStop`."""
    stopping = GLRStop(delta, sd, heuristic=heuristic)
    return ab.Experiment(TopTwoThompson(beta, sd), stopping, ab.BestMean())


def track_and_stop(delta: float, sd: float = 1.0, *, heuristic: bool = False) -> ab.Experiment:
    """Track the optimal shares of pulls, until `GLRStop`."""
    return ab.Experiment(DTracking(), GLRStop(delta, sd, heuristic=heuristic), ab.BestMean())
