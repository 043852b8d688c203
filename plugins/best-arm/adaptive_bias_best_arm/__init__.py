"""Best-arm identification at a fixed confidence, for adaptive-bias."""

from adaptive_bias_best_arm.elimination import OneArmLeft, SuccessiveElimination, Survivor
from adaptive_bias_best_arm.experiments import (
    lucb,
    successive_elimination,
    top_two_thompson,
    track_and_stop,
)
from adaptive_bias_best_arm.glr import GLRStop
from adaptive_bias_best_arm.lucb_rules import LUCB, LUCBStop
from adaptive_bias_best_arm.top_two import TopTwoThompson
from adaptive_bias_best_arm.tracking import DTracking

__all__ = [
    "LUCB",
    "DTracking",
    "GLRStop",
    "LUCBStop",
    "OneArmLeft",
    "SuccessiveElimination",
    "Survivor",
    "TopTwoThompson",
    "lucb",
    "successive_elimination",
    "top_two_thompson",
    "track_and_stop",
]
