"""Stopping when a sequential test rejects."""

import functools
import math
from collections.abc import Sequence

import attrs

from adaptive_bias.arms import Domain
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_arm, checked, real, whole
from adaptive_bias.randomness import Random
from adaptive_bias.rules.base import Sampler, StoppingRule
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.stopping.evidence import check_sd, domain_of
from adaptive_bias.rules.stopping.looks import GIVE_UP, REJECT, SequentialTest, check_looks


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
    rejects = True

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

    def next_look(self, t: int) -> int:
        return t + 2 - t % 2

    def check(self, n_arms: int) -> None:
        if n_arms != 2:
            raise InputError(f"SLRT compares two arms, but there are {n_arms}. Use two arms.")

    def check_sampler(self, sampler: Sampler, n_arms: int) -> None:
        if sampler.balanced_every(n_arms) != 2:
            raise InputError(
                f"SLRT is a valid test only with equal counts at each look, which {sampler!r} "
                "does not give. Use RoundRobin()."
            )


@attrs.frozen
class SPRT(SequentialTest):
    """Wald's test of one ``arm``'s mean, ``null`` against ``alternative``.

    ``alpha`` and ``beta`` are the nominal chances of rejecting and of accepting the null wrongly.
    ``sd`` is the known standard deviation of Gaussian rewards, or ``"binary"`` for Bernoulli ones.
    """

    null: float = attrs.field(validator=real())
    alternative: float = attrs.field(validator=real())
    alpha: float = attrs.field(default=0.05, validator=real(above=0, below=0.5))
    beta: float = attrs.field(default=0.2, validator=real(above=0, below=0.5))
    sd: float | str = attrs.field(
        default=1.0, kw_only=True, validator=checked(functools.partial(check_sd, words=["binary"]))
    )
    arm: int = attrs.field(default=0, kw_only=True, validator=whole())
    looks: int | Sequence[int] = attrs.field(
        default=1, kw_only=True, validator=checked(check_looks)
    )

    # The two hypotheses give the direction, so their mirror image is the same test.
    seeks_high_rewards = False

    def __attrs_post_init__(self) -> None:
        means = f"SPRT's null is {self.null} and its alternative {self.alternative}"
        if self.null == self.alternative:
            raise InputError(f"{means}, which no data can tell apart. Give two different means.")
        if self.sd == "binary" and not (0 < self.null < 1 and 0 < self.alternative < 1):
            raise InputError(f"{means}, for rewards of 0 and 1. Give rates above 0 and below 1.")

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return domain_of(self.sd)

    @functools.cached_property
    def _line(self) -> tuple[float, float]:
        """What a unit of reward, and a pull, add to the log likelihood ratio."""
        if isinstance(self.sd, str):
            failure = math.log1p(-self.alternative) - math.log1p(-self.null)
            return math.log(self.alternative / self.null) - failure, failure
        slope = (self.alternative - self.null) / self.sd**2
        return slope, -slope * (self.null + self.alternative) / 2

    @functools.cached_property
    def limits(self) -> tuple[float, float]:
        """The log likelihood ratios that accept and that reject the null."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    # Single numbers, since the bounds check on an item keeps a kernel from vectorising.
    _per_reward = property(lambda self: self._line[0])
    _per_pull = property(lambda self: self._line[1])
    # With rewards of 0 and 1 the ratio can land on a limit, which rounding must not undo.
    _accepts_at = property(lambda self: self.limits[0] + 1e-9)
    _rejects_at = property(lambda self: self.limits[1] - 1e-9)

    def _verdict(self, history: History, look: int) -> int:
        total, pulls = history.total(self.arm), history.pulls(self.arm)
        ratio = self._per_reward * total + self._per_pull * pulls
        verdict = REJECT * (ratio >= self._rejects_at) + GIVE_UP * (ratio <= self._accepts_at)
        return int(verdict * history.is_active(self.arm))

    def _rejecting(self, arm: int) -> Monotonicity:
        if arm != self.arm:
            return Monotonicity.COUNTS_ONLY
        return Monotonicity.towards(1 if self.alternative > self.null else -1)

    def _can_give_up(self) -> bool:
        return True

    def _word(self, ending: int) -> str:
        words = {REJECT: "rejects the null", GIVE_UP: "accepts the null"}
        return words.get(ending) or SequentialTest._word(self, ending)

    def check(self, n_arms: int) -> None:
        check_arm(self, self.arm, n_arms)

    monotonicity, horizon = SequentialTest._declare, SequentialTest._horizon
    next_look, earliest = SequentialTest._next_look, SequentialTest._first_look
