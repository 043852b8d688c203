"""The hooks that the entry point names."""

import adaptive_bias as ab
from adaptive_bias_best_arm.elimination import OneArmLeft, SuccessiveElimination, Survivor
from adaptive_bias_best_arm.glr import GLRStop
from adaptive_bias_best_arm.lucb_rules import LUCB, LUCBStop
from adaptive_bias_best_arm.strategy import TwoArmIdentification
from adaptive_bias_best_arm.top_two import TopTwoThompson
from adaptive_bias_best_arm.tracking import DTracking


@ab.hookimpl
def adaptive_bias_rules() -> list[type[ab.Rule]]:
    samplers: list[type[ab.Rule]] = [SuccessiveElimination, LUCB, TopTwoThompson, DTracking]
    return [*samplers, OneArmLeft, LUCBStop, GLRStop, Survivor]


@ab.hookimpl
def adaptive_bias_strategies() -> list[ab.Strategy]:
    return [TwoArmIdentification()]
