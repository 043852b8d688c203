"""Rules that make a sample mean as bad as they can. They declare no monotonicity."""

import math

import attrs

from adaptive_bias.errors import InputError
from adaptive_bias.parameters import one_of, real, whole
from adaptive_bias.randomness import Random
from adaptive_bias.rules import ArmStats, History, Sampler, ScoreRewinder


@attrs.frozen
class FirstDrawDecides(Sampler):
    """Pulls arm 0, then only arm 0 if that reward reached ``threshold``, and else only arm 1."""

    threshold: float = attrs.field(default=0.0, validator=real())

    def select(self, history: History, random: Random) -> int:
        if history.t == 0:
            return 0
        if history.t == 1:
            return 0 if history.mean(0) >= self.threshold else 1
        return history.last_arm

    def check(self, n_arms: int) -> None:
        if n_arms != 2:
            raise InputError(f"FirstDrawDecides is for 2 arms, not {n_arms}. Give it 2 arms.")


@attrs.frozen
class LargestDiscountedLoss(ScoreRewinder):
    """Reports an arm when ``(N / discount(N)) * (mean - centre)**2`` was largest.

    Only times with at least ``min_pulls`` pulls count. Under 3, ``log log N`` is not positive.
    """

    centre: float = attrs.field(validator=real())
    discount: str = attrs.field(validator=one_of("log", "log log"))
    min_pulls: int = attrs.field(validator=whole(least=3))

    @property
    def _logs_twice(self) -> bool:
        return self.discount == "log log"

    def score(self, stats: ArmStats, t: int) -> float:
        if stats.pulls < self.min_pulls:
            return -math.inf
        discount = math.log(stats.pulls)
        if self._logs_twice:
            discount = math.log(discount)
        gap = stats.mean - self.centre
        return stats.pulls / discount * gap * gap

    def least_kept(self) -> int:
        return self.min_pulls
