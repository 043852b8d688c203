"""A run as a wrapped rule sees it: late, without one arm, or upside down."""

import math
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.compilable import reject, struct
from adaptive_bias.rules.history import ArmStats, History


@attrs.define
class View:
    """Implements `History` by passing everything on. Each subclass changes a part."""

    _history: History

    @property
    def t(self) -> int:
        return self._history.t

    @property
    def n_arms(self) -> int:
        return self._history.n_arms

    @property
    def last_arm(self) -> int:
        return self._history.last_arm

    @property
    def scratch(self) -> NDArray[np.float64]:
        return self._history.scratch

    @property
    def memory(self) -> dict[Any, Any]:
        return self._history.memory

    def stats(self, arm: int) -> ArmStats:
        return self._history.stats(arm)

    def pulls(self, arm: int) -> int:
        return self.stats(arm).pulls

    def total(self, arm: int) -> float:
        return self.stats(arm).total

    def mean(self, arm: int) -> float:
        stats = self.stats(arm)
        return stats.mean if stats.pulls > 0 else math.nan

    def variance(self, arm: int) -> float:
        return self.stats(arm).variance

    def time_of(self, arm: int, pull: int) -> int:
        if pull >= self.pulls(arm):
            reject("it asked about pull {} of arm {}, which it cannot see yet.", pull, arm)
        return self._history.time_of(arm, pull)

    def reward(self, arm: int, pull: int) -> float:
        return self.reward_at(self.time_of(arm, pull) - 1)

    def _seen(self, s: int) -> int:
        if s >= self.t:
            reject("it asked about round {}, which it cannot see yet.", s)
        return s

    def arm_at(self, s: int) -> int:
        return self._history.arm_at(self._seen(s))

    def reward_at(self, s: int) -> float:
        return self._history.reward_at(self._seen(s))

    def is_active(self, arm: int) -> bool:
        return self._history.is_active(arm)

    def drop(self, arm: int) -> None:
        self._history.drop(arm)


def snapshot_size(n_arms: int) -> int:
    """The scratch numbers that an `EarlierView` keeps for itself."""
    return 2 + 4 * n_arms


@struct
@attrs.define
class EarlierView(View):
    """The run as of an earlier time, held at the start of the wrapper's scratch array.

    That holds t, the last arm, and for each arm its pulls, total, sum of squared deviations and
    one number for the wrapper's own use.
    """

    _state: NDArray[np.float64]

    @property
    def t(self) -> int:
        return int(self._state[0])

    @property
    def last_arm(self) -> int:
        return int(self._state[1]) - 1

    @property
    def scratch(self) -> NDArray[np.float64]:
        return self._state[snapshot_size(self.n_arms) :]

    @property
    def spare(self) -> NDArray[np.float64]:
        """One number for each arm, for the wrapper."""
        return self._state[2 + 3 * self.n_arms : snapshot_size(self.n_arms)]

    def stats(self, arm: int) -> ArmStats:
        if not 0 <= arm < self.n_arms:
            reject("it asked about arm {}. Arms run from 0 to {}.", arm, self.n_arms - 1)
        state, at = self._state, 2 + 3 * arm
        pulls, total = float(state[at]), float(state[at + 1])
        variance = float(state[at + 2]) / max(pulls - 1, 1.0)
        return ArmStats(arm, int(pulls), total, total / max(pulls, 1.0), variance)

    def catch_up(self) -> None:
        """Move to the present."""
        state = self._state
        state[0], state[1] = self._history.t, self._history.last_arm + 1
        for arm in range(self.n_arms):
            stats, at = self._history.stats(arm), 2 + 3 * arm
            state[at], state[at + 1] = stats.pulls, stats.total
            state[at + 2] = stats.variance * max(stats.pulls - 1, 1)

    def add_pull(self, arm: int, reward: float) -> None:
        """Move on by one round."""
        state, at = self._state, 2 + 3 * arm
        gap = reward - state[at + 1] / max(state[at], 1.0)
        state[at + 2] += gap * gap * state[at] / (state[at] + 1)
        state[at], state[at + 1] = state[at] + 1, state[at + 1] + reward
        state[0], state[1] = state[0] + 1, arm + 1


@struct
@attrs.define
class WithoutArm(View):
    """The run as if one arm had been dropped."""

    _arm: int

    def is_active(self, arm: int) -> bool:
        return arm != self._arm and self._history.is_active(arm)


@struct
@attrs.define
class Reflection:
    """Replaces each reward x by ``ceiling - x``.

    A struct's code is not searched for names, so passing on a variance is not taken for reading it.
    """

    _ceiling: float

    def of(self, stats: ArmStats) -> ArmStats:
        total = self._ceiling * stats.pulls - stats.total
        return ArmStats(stats.arm, stats.pulls, total, total / max(stats.pulls, 1), stats.variance)


@struct
@attrs.define
class MirrorView(View):
    """The run with each reward x replaced by ``ceiling - x``."""

    _ceiling: float

    def stats(self, arm: int) -> ArmStats:
        return Reflection(self._ceiling).of(self._history.stats(arm))

    def reward_at(self, s: int) -> float:
        return self._ceiling - self._history.reward_at(s)


@struct
@attrs.define
class TotalsHistory:
    """Implements the part of `History` that counts and totals can answer."""

    t: int
    _pulls: NDArray[np.float64]
    _totals: NDArray[np.float64]
    _variances: NDArray[np.float64]
    scratch: NDArray[np.float64]

    @property
    def n_arms(self) -> int:
        return len(self._pulls)

    @property
    def last_arm(self) -> int:
        return -1

    def stats(self, arm: int) -> ArmStats:
        if not 0 <= arm < self.n_arms:
            reject("it asked about arm {}. Arms run from 0 to {}.", arm, self.n_arms - 1)
        pulls, total = float(self._pulls[arm]), float(self._totals[arm])
        return ArmStats(
            arm, int(pulls), total, total / max(pulls, 1.0), float(self._variances[arm])
        )

    def is_active(self, arm: int) -> bool:
        return True

    pulls, total, mean, variance = View.pulls, View.total, View.mean, View.variance
