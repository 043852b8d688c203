"""The built-in rewinders."""

import math

import attrs

from adaptive_bias.parameters import whole
from adaptive_bias.rules.history import ArmStats
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.shortcuts import ScoreRewinder


@attrs.frozen
class Peak(ScoreRewinder):
    """Reports an arm's largest running mean, among those of at least ``min_pulls`` pulls.

    An arm with fewer pulls than that is not rewound.
    """

    min_pulls: int = attrs.field(default=1, validator=whole(least=1))

    def score(self, stats: ArmStats, t: int) -> float:
        return stats.mean if stats.pulls >= self.min_pulls else -math.inf

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.OPTIMISTIC

    def dominates_mean_at(self) -> int | None:
        return self.min_pulls

    def least_kept(self) -> int:
        return self.min_pulls


@attrs.frozen
class Trough(ScoreRewinder):
    """Reports an arm's smallest running mean: the mirror image of `Peak`."""

    min_pulls: int = attrs.field(default=1, validator=whole(least=1))

    def score(self, stats: ArmStats, t: int) -> float:
        return -stats.mean if stats.pulls >= self.min_pulls else -math.inf

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.PESSIMISTIC

    def dominates_mean_at(self) -> int | None:
        return self.min_pulls

    def least_kept(self) -> int:
        return self.min_pulls
