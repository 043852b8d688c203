"""Samplers that learn late: in batches, or after a delay."""

import functools
import itertools
import numbers
import reprlib
from collections.abc import Callable, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.parameters import MAX_PULLS, check_list, check_whole, checked, whole
from adaptive_bias.randomness import Random
from adaptive_bias.randomness.categorical import locate, pick
from adaptive_bias.rules.base import Sampler, is_built_in, is_deaf
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.wrapper import Wrapper
from adaptive_bias.rules.sharing import pull_any, spread_evenly
from adaptive_bias.rules.shortcuts import WeightedSampler
from adaptive_bias.rules.views import EarlierView, snapshot_size


@attrs.frozen
class _Lagged(Wrapper):
    """Shows the inner sampler an earlier state, its ``t`` included.

    Until that state holds all the initial pulls, arms are pulled uniformly.
    """

    lags = True

    def _view(self, history: History) -> EarlierView:
        raise NotImplementedError

    def _is_ready(self, view: EarlierView) -> bool:
        return view.t >= self.sampler.initial_pulls * view.n_arms

    def select(self, history: History, random: Random) -> int:
        view = self._view(history)
        if self._is_ready(view):
            return self.sampler.select_active(view, random)
        return pull_any(history, random)

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        view = self._view(history)
        if self._is_ready(view):
            self.sampler.probabilities(view, out)
        else:
            spread_evenly(history, out)

    def scratch_size(self, n_arms: int) -> int:
        return snapshot_size(n_arms) + self.sampler.scratch_size(n_arms)

    def _declare(self, arm: int, n_arms: int) -> Monotonicity:
        claim = self.sampler.monotonicity(arm, n_arms)
        if claim.blind:
            return claim
        # Optimism is not inherited: a lucky arm takes a whole batch, which can undo its luck.
        if claim.direction and is_built_in(self.sampler) and self.core.optimistic_when_lagged:
            return Monotonicity.towards(claim.direction, on_average=True)
        return Monotonicity.UNKNOWN


def _check_sizes(name: str, value: object) -> int | tuple[int, ...]:
    if isinstance(value, numbers.Real | str):
        return check_whole(name, value, least=1)
    sizes = enumerate(check_list(name, value))
    return tuple(check_whole(f"{name}[{i}]", size, least=1) for i, size in sizes)


@attrs.frozen
class Batched(_Lagged):
    """Updates ``sampler`` only after each batch of ``size`` pulls, counted from t = 0.

    ``size`` may be a schedule of batch sizes, whose last then repeats.
    """

    size: int | Sequence[int] = attrs.field(validator=checked(_check_sizes), repr=reprlib.repr)

    @functools.cached_property
    def _ends(self) -> NDArray[np.float64]:
        sizes = [self.size] if isinstance(self.size, int) else self.size
        return np.array([0, *itertools.accumulate(sizes)], dtype=np.float64)

    def _start_of_batch(self, t: int) -> int:
        last, size = int(self._ends[-1]), int(self._ends[-1] - self._ends[-2])
        return int(self._ends[locate(self._ends, t) - 1]) if t < last else t - (t - last) % size

    def _view(self, history: History) -> EarlierView:
        view, start = EarlierView(history, history.scratch), self._start_of_batch(history.t)
        if view.t < start and start >= self.sampler.initial_pulls * history.n_arms:
            view.catch_up()
            view.spare[0] = -1.0
        return view

    def _select_by_weights(self, history: History, random: Random) -> int:
        """Weights can be costly, so they are worked out once a batch."""
        view = self._view(history)
        if not self._is_ready(view):
            return pull_any(history, random)
        if view.t == 0 or view.spare[0] < 0:
            self.sampler.probabilities(view, view.spare)
        arm = pick(view.spare, random.uniform())
        if not history.is_active(arm):
            self.sampler.probabilities(view, view.spare)
            return pick(view.spare, random.uniform())
        return arm

    @property
    def _select(self) -> Callable[[History, Random], int]:
        is_weighted = isinstance(self.core, WeightedSampler) and self.sampler.has_probabilities()
        return self._select_by_weights if is_weighted else super().select

    def select(self, history: History, random: Random) -> int:
        return self._select(history, random)

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        _Lagged.probabilities(self, history, out)

    def steady_until(self, t: int, n_arms: int) -> int:
        start = self._start_of_batch(t)
        if t < self._ends[-1]:
            return min(int(self._ends[locate(self._ends, t)]), MAX_PULLS)
        return min(start + int(self._ends[-1] - self._ends[-2]), MAX_PULLS)

    def simplified(self) -> Sampler:
        return (
            self.sampler.simplified()
            if self.size == 1 or is_deaf(self.sampler)
            else super().simplified()
        )

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        if self.size == 1:
            return self.sampler.monotonicity(arm, n_arms)
        return self._declare(arm, n_arms)


@attrs.frozen
class Delayed(_Lagged):
    """Shows ``sampler`` each pull and its reward only ``delay`` rounds later."""

    delay: int = attrs.field(validator=whole())

    def _view(self, history: History) -> EarlierView:
        view = EarlierView(history, history.scratch)
        for s in range(view.t, history.t - self.delay):
            view.add_pull(history.arm_at(s), history.reward_at(s))
        return view

    def simplified(self) -> Sampler:
        return (
            self.sampler.simplified()
            if self.delay == 0 or is_deaf(self.sampler)
            else super().simplified()
        )

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        if self.delay == 0:
            return self.sampler.monotonicity(arm, n_arms)
        return self._declare(arm, n_arms)
