"""Samplers that hold some traffic back from another: burn-in, floors and a control's share."""

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_arm, real, whole
from adaptive_bias.randomness import Random
from adaptive_bias.rules.base import Sampler, is_built_in
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.wrapper import Wrapper
from adaptive_bias.rules.sharing import count_active, pull_any
from adaptive_bias.rules.shortcuts import IndexSampler, WeightedSampler
from adaptive_bias.rules.views import WithoutArm


@attrs.frozen
class BurnIn(Wrapper):
    """Pulls each arm ``pulls`` times, in turn, before ``sampler`` takes over."""

    pulls: int = attrs.field(validator=whole(least=1))

    @property
    def initial_pulls(self) -> int:
        return max(self.pulls, self.sampler.initial_pulls)

    def select(self, history: History, random: Random) -> int:
        if history.t < self.initial_pulls * history.n_arms:
            return history.t % history.n_arms
        return self.sampler.select_active(history, random)

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        self.sampler.probabilities(history, out)

    def steady_until(self, t: int, n_arms: int) -> int:
        return self._steady_until(t, n_arms)

    def simplified(self) -> Sampler:
        inner = self.sampler.simplified()
        if isinstance(inner, IndexSampler | WeightedSampler) and is_built_in(inner):
            return attrs.evolve(inner, initial_pulls=self.initial_pulls)
        return attrs.evolve(self, sampler=inner)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        plain = self.simplified()
        if isinstance(plain, BurnIn):
            return self._diluted(arm, n_arms)
        return plain.monotonicity(arm, n_arms)


@attrs.frozen
class _Floor(Wrapper):
    floor: float = attrs.field(validator=real(least=0, most=1))

    def check(self, n_arms: int) -> None:
        super().check(n_arms)
        if self.floor * n_arms > 1 + 1e-12:
            raise InputError(
                f"{type(self).__name__}'s floor is {self.floor}, which {n_arms} arms cannot all "
                f"have. Give at most {1 / n_arms:.4g}."
            )


@attrs.frozen
class AdditiveFloor(_Floor):
    """Gives each of K arms the chance ``floor + (1 - K floor) p``, where ``sampler`` gives p."""

    def select(self, history: History, random: Random) -> int:
        # Both are drawn every round, so that neither shifts the other's random numbers.
        is_forced = random.bernoulli(self.floor * count_active(history))
        forced = pull_any(history, random)
        arm = self.sampler.select_active(history, random)
        return forced if is_forced else arm

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        self.sampler.probabilities(history, out)
        rest = max(1 - self.floor * count_active(history), 0.0)
        for arm in range(history.n_arms):
            out[arm] = self.floor * history.is_active(arm) + rest * out[arm]

    def steady_until(self, t: int, n_arms: int) -> int:
        return self._steady_until(t, n_arms)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return self._diluted(arm, n_arms)


@attrs.frozen
class ClippedFloor(_Floor):
    """Raises the chances of ``sampler`` that are below ``floor`` to it, and scales the rest down.

    The sampler must give its probabilities.
    """

    def check(self, n_arms: int) -> None:
        super().check(n_arms)
        if not self.sampler.has_probabilities():
            raise InputError(
                f"ClippedFloor needs the probabilities of {self.sampler}, which does not give "
                "them. Add a probabilities method to it, or use AdditiveFloor."
            )

    select = WeightedSampler.select

    def weigh(self, history: History, weights: NDArray[np.float64]) -> None:
        """With this and `WeightedSampler.select`, the engine draws the arm itself."""
        self.probabilities(history, weights)

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        self.sampler.probabilities(history, out)
        scale = 1.0
        # Scaling down can push more arms under the floor, but at least one more each time.
        for _ in range(history.n_arms):
            held, free = 0.0, 0.0
            for arm in range(history.n_arms):
                if history.is_active(arm) and out[arm] * scale <= self.floor:
                    held += self.floor
                else:
                    free += out[arm]
            if free <= 0 or (1 - held) / free >= scale:
                break
            scale = (1 - held) / free
        for arm in range(history.n_arms):
            out[arm] = max(out[arm] * scale, self.floor * history.is_active(arm))

    def steady_until(self, t: int, n_arms: int) -> int:
        return self._steady_until(t, n_arms)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return self._diluted(arm, n_arms)


@attrs.frozen
class ControlShare(Wrapper):
    """Pulls the ``control`` arm with the chance ``share``. ``sampler`` picks among the others."""

    share: float = attrs.field(validator=real(above=0, below=1))
    control: int = attrs.field(default=0, validator=whole())

    def _share_now(self, history: History) -> float:
        if not history.is_active(self.control):
            return 0.0
        return self.share if count_active(history) > 1 else 1.0

    def select(self, history: History, random: Random) -> int:
        share = self._share_now(history)
        if share == 1:
            return self.control
        is_control = random.bernoulli(share)
        arm = self.sampler.select_active(WithoutArm(history, self.control), random)
        return self.control if is_control else arm

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        share = self._share_now(history)
        if share < 1:
            self.sampler.probabilities(WithoutArm(history, self.control), out)
        for arm in range(history.n_arms):
            out[arm] = share if arm == self.control else (1 - share) * out[arm]

    def steady_until(self, t: int, n_arms: int) -> int:
        return self._steady_until(t, n_arms)

    def check(self, n_arms: int) -> None:
        super().check(n_arms)
        check_arm(self, self.control, n_arms)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        if n_arms <= 2:
            return Monotonicity.NONADAPTIVE
        claim = self._diluted(arm, n_arms)
        # A built-in sampler does not read an arm that it cannot pull.
        return Monotonicity.COUNTS_ONLY if arm == self.control and claim.direction else claim
