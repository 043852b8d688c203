"""Stopping rules that read only how often arms were pulled."""

import attrs

from adaptive_bias.parameters import check_arm, real, whole
from adaptive_bias.randomness import Random
from adaptive_bias.rules.base import StoppingRule
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity


@attrs.frozen
class PullCount(StoppingRule):
    """Stops when one ``arm`` has been pulled ``n`` times."""

    arm: int = attrs.field(validator=whole())
    n: int = attrs.field(validator=whole(least=1))

    def should_stop(self, history: History, random: Random) -> bool:
        return history.pulls(self.arm) >= self.n

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.COUNTS_ONLY

    def earliest(self, n_arms: int) -> int:
        return self.n

    def check(self, n_arms: int) -> None:
        check_arm(self, self.arm, n_arms)


@attrs.frozen
class LilUCBStop(StoppingRule):
    """The stopping rule of lil'UCB.

    Stops at the first ``t > n_arms`` at which one arm has so many more pulls than all the
    others together that ``pulls >= 1 + lam * (t - pulls)``.
    """

    lam: float = attrs.field(validator=real(above=0))

    def should_stop(self, history: History, random: Random) -> bool:
        if history.t <= history.n_arms:
            return False
        most = 0
        for arm in range(history.n_arms):
            most = max(most, history.pulls(arm))
        return most >= 1 + self.lam * (history.t - most)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.COUNTS_ONLY

    def earliest(self, n_arms: int) -> int:
        return n_arms + 1
