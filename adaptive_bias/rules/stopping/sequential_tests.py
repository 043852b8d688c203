"""Stopping when a sequential test rejects."""

import math

import attrs

from adaptive_bias.errors import InputError
from adaptive_bias.parameters import real
from adaptive_bias.randomness import Random
from adaptive_bias.rules.base import Sampler, StoppingRule
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity


@attrs.frozen
class SLRT(StoppingRule):
    """A one-sided mixture likelihood ratio test that arm 0 beats arm 1, at level ``alpha``.

    It looks at even ``t``, and is valid only for two arms pulled in turn. ``w`` tunes the time at
    which the boundary is tightest, and ``sd`` is the rewards' known standard deviation.
    """

    alpha: float = attrs.field(validator=real(above=0, below=1))
    w: float = attrs.field(validator=real(above=0))
    sd: float = attrs.field(default=1.0, validator=real(above=0))

    seeks_high_rewards = True

    def should_stop(self, history: History, random: Random) -> bool:
        t = history.t
        if t % 2 == 1:
            return False
        span = t + 2 * self.w
        evidence = math.log(math.sqrt(span / (2 * self.w)) / (2 * self.alpha) + 1)
        return history.mean(0) - history.mean(1) >= 2 * self.sd / t * math.sqrt(2 * span * evidence)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.OPTIMISTIC if arm == 0 else Monotonicity.PESSIMISTIC

    def earliest(self, n_arms: int) -> int:
        return 2

    def check(self, n_arms: int) -> None:
        if n_arms != 2:
            raise InputError(f"SLRT compares two arms, but there are {n_arms}. Use two arms.")

    def check_sampler(self, sampler: Sampler, n_arms: int) -> None:
        if sampler.balanced_every(n_arms) != 2:
            raise InputError(
                f"SLRT is a valid test only with equal counts at each look, which {sampler!r} "
                "does not give. Use RoundRobin()."
            )
