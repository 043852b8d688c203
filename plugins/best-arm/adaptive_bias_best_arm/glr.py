"""The generalised likelihood ratio (Chernoff) stopping rule for Gaussian arms."""

import math

import attrs

import adaptive_bias as ab
from adaptive_bias_best_arm import fields
from adaptive_bias_best_arm.standings import best_mean, least_pulled


@attrs.frozen
class GLRStop(fields.AtConfidence, ab.StoppingRule):
    """Stops when the likelihood ratio of the best mean against every other passes a threshold.

    The default threshold keeps the chance of a wrong choice within ``delta`` under any sampler.
    ``heuristic`` uses ``log((1 + log t) / delta)``, which is lower and has no such proof.
    """

    heuristic: bool = attrs.field(default=False, kw_only=True, validator=fields.flag)

    def _threshold(self, history: ab.History, n: float, m: float) -> float:
        if self.heuristic:
            return math.log((1 + math.log(history.t)) / self.delta)
        # For one arm, with d = n (mean - true mean)² / (2 sd²), a standard normal mixture of
        # likelihood ratios is the martingale exp(d n / (n + 1)) / sqrt(n + 1). If a worse arm
        # leads the best one, their log ratio is at most the sum of their d. So apply Ville's
        # inequality to the product of their martingales, for each of the K - 1 worse arms.
        level = math.log((history.n_arms - 1) * math.sqrt((n + 1) * (m + 1)) / self.delta)
        return (1 + 1 / min(n, m)) * level

    def should_stop(self, history: ab.History, random: ab.Random) -> bool:
        if history.pulls(least_pulled(history)) == 0:
            return False
        leader = best_mean(history)
        for arm in range(history.n_arms):
            if arm != leader:
                n, m = float(history.pulls(leader)), float(history.pulls(arm))
                gap = (history.mean(leader) - history.mean(arm)) / self.sd
                if gap * gap / (2 / n + 2 / m) <= self._threshold(history, n, m):
                    return False
        return True

    def earliest(self, n_arms: int) -> int:
        return n_arms
