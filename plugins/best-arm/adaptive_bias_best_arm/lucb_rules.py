"""LUCB: pull the best mean and its strongest rival, until their intervals part."""

import math

import attrs

import adaptive_bias as ab
from adaptive_bias_best_arm import fields
from adaptive_bias_best_arm.explorer import Explorer
from adaptive_bias_best_arm.standings import best_mean, least_pulled, radius


def _rival(history: ab.History, leader: int, delta: float, sd: float) -> tuple[int, float]:
    """The other arm with the highest upper bound, and that bound."""
    rival, highest = leader, -math.inf
    for arm in range(history.n_arms):
        if arm != leader:
            upper = history.mean(arm) + radius(history, arm, delta, sd)
            if upper > highest:
                rival, highest = arm, upper
    return rival, highest


def _is_mid_pair(history: ab.History) -> bool:
    return (history.t - history.n_arms) % 2 == 1


@attrs.frozen
class LUCB(fields.AtConfidence, Explorer):
    """Pulls in pairs: the best mean, and the other arm with the highest upper bound."""

    def scratch_size(self, n_arms: int) -> int:
        return 1

    def select(self, history: ab.History, random: ab.Random) -> int:
        if _is_mid_pair(history):
            return int(history.scratch[0])
        leader = best_mean(history)
        rival, _ = _rival(history, leader, self.delta, self.sd)
        # In order of number, so that not even the order within a pair depends on who leads.
        history.scratch[0] = max(leader, rival)
        return min(leader, rival)

    def monotonicity(self, arm: int, n_arms: int) -> ab.Monotonicity:
        # With two arms, every pair is both of them.
        return ab.Monotonicity.NONADAPTIVE if n_arms <= 2 else ab.Monotonicity.UNKNOWN


@attrs.frozen
class LUCBStop(fields.AtConfidence, ab.StoppingRule):
    """After each pair of pulls, stops if the best mean's interval is above all the others."""

    def should_stop(self, history: ab.History, random: ab.Random) -> bool:
        if _is_mid_pair(history) or history.pulls(least_pulled(history)) == 0:
            return False
        leader = best_mean(history)
        _, upper = _rival(history, leader, self.delta, self.sd)
        return history.mean(leader) - radius(history, leader, self.delta, self.sd) > upper

    def earliest(self, n_arms: int) -> int:
        return n_arms
