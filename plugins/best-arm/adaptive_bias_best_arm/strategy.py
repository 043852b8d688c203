"""With two arms, all four algorithms are increasing, so they bias the winner upward.

Proof. Until the run stops, the order of pulls does not depend on the rewards. Given that order,
"stop now and choose arm k" can only become true when a reward of arm k is raised, and "stop now and
choose the other arm" can only become false. Say that arm k is chosen at time T. After a raise the
other arm still wins at no time up to T, and arm k still wins at T if the run gets there. So arm k
is chosen, with no more pulls, and 1(k is chosen) / N_k has not fallen.
"""

from typing import Any

import attrs

import adaptive_bias as ab
from adaptive_bias_best_arm.elimination import OneArmLeft, SuccessiveElimination, Survivor
from adaptive_bias_best_arm.experiments import track_and_stop
from adaptive_bias_best_arm.glr import GLRStop
from adaptive_bias_best_arm.lucb_rules import LUCB, LUCBStop
from adaptive_bias_best_arm.top_two import TopTwoThompson
from adaptive_bias_best_arm.tracking import DTracking


def _has_fixed_order(sampler: ab.Sampler, test: ab.StoppingRule) -> bool:
    """Whether two arms are pulled in an order that ignores the rewards, until the test stops."""
    if type(test) is OneArmLeft and sampler == SuccessiveElimination(test.delta, test.sd):
        return True
    # Only rules whose word the proof has checked, since a prediction credits this class alone.
    is_known = type(sampler) in (LUCB, DTracking, TopTwoThompson, ab.RoundRobin, ab.UniformSampler)
    return is_known and sampler.monotonicity(0, 2) is ab.Monotonicity.NONADAPTIVE


@attrs.frozen
class TwoArmIdentification(ab.Strategy):
    """A two-sided test between two arms that are pulled in a fixed order is increasing."""

    @property
    def name(self) -> str:
        return "two-arm identification"

    def example(self) -> ab.Experiment:
        """A design that the declaration covers, with two arms."""
        return track_and_stop(delta=0.1)

    def monotonicity(self, design: Any, arm: int, n_arms: int) -> ab.Monotonicity:
        # Exact types, since a subclass may decide differently. A horizon keeps the proof, because
        # the choice there is optimistic.
        tests = [rule for rule in design.stopping.parts if type(rule) is not ab.FixedHorizon]
        if n_arms != 2 or len(tests) != 1 or not _has_fixed_order(design.sampler, tests[0]):
            return ab.Monotonicity.UNKNOWN
        # Survivor follows the means only at equal counts, which is when OneArmLeft stops.
        covered = [(OneArmLeft, Survivor), (LUCBStop, ab.BestMean), (GLRStop, ab.BestMean)]
        if (type(tests[0]), type(design.chooser)) in covered:
            return ab.Monotonicity.OPTIMISTIC
        return ab.Monotonicity.UNKNOWN
