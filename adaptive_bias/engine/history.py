"""A rule's view of one lane of a block."""

import math
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.compilable import reject, struct, window
from adaptive_bias.engine.block import FIRST_STOPPER, Block
from adaptive_bias.rules import ArmStats


def stats_at(block: Block, cell: int, arm: int) -> ArmStats:
    """The data in one cell of the state."""
    pulls, total = int(block.pulls[cell]), block.total[cell]
    count = max(float(pulls), 1.0)
    return ArmStats(arm, pulls, total, total / count, block.squares[cell] / max(count - 1, 1.0))


@struct
@attrs.define
class LaneHistory:
    """Implements `adaptive_bias.rules.History`. Compiled code checks no bounds, so this does."""

    _block: Block
    _lane: int
    _stage: int
    t: int
    n_arms: int

    def _cell(self, arm: int) -> int:
        if not 0 <= arm < self.n_arms:
            reject("it asked about arm {}. Arms run from 0 to {}.", arm, self.n_arms - 1)
        return arm * self._block.stride + self._lane

    def _round(self, s: int) -> int:
        if not (0 <= s < self.t and self._block.keeps_path):
            reject("it asked about round {}. Rounds so far run from 0 to {}.", s, self.t - 1)
        return int(self._block.slot[self._lane] * self._block.limit + s)

    @property
    def last_arm(self) -> int:
        return int(self._block.arm[self._lane])

    @property
    def scratch(self) -> NDArray[np.float64]:
        block = self._block
        start, end = block.scratch_start[self._stage], block.scratch_start[self._stage + 1]
        offset = block.slot[self._lane] * block.scratch_width
        return window(block.scratch, offset + start, end - start)

    @property
    def memory(self) -> dict[Any, Any]:
        block = self._block
        owner, position = (self._stage, block.slot[self._lane]), block.position[self._lane]
        if owner not in block.memories or block.memories[owner][0] != position:
            block.memories[owner] = (position, {})
        return block.memories[owner][1]

    def pulls(self, arm: int) -> int:
        return int(self._block.pulls[self._cell(arm)])

    def total(self, arm: int) -> float:
        return float(self._block.total[self._cell(arm)])

    def mean(self, arm: int) -> float:
        cell = self._cell(arm)
        pulls, total = self._block.pulls[cell], self._block.total[cell]
        return float(total / pulls) if pulls > 0 else math.nan

    def variance(self, arm: int) -> float:
        return self.stats(arm).variance

    def stats(self, arm: int) -> ArmStats:
        return stats_at(self._block, self._cell(arm), arm)

    def time_of(self, arm: int, pull: int) -> int:
        block = self._block
        if not (0 <= pull < self.pulls(arm) and block.keeps_pull_times):
            reject(
                "it asked about pull {} of arm {}, which has {} pulls, numbered from 0.",
                pull,
                arm,
                self.pulls(arm),
            )
        row = block.slot[self._lane] * self.n_arms + arm
        return int(block.pull_time[row * block.limit + pull])

    def reward(self, arm: int, pull: int) -> float:
        return self.reward_at(self.time_of(arm, pull) - 1)

    def arm_at(self, s: int) -> int:
        return int(self._block.path_arm[self._round(s)])

    def reward_at(self, s: int) -> float:
        return float(self._block.path_reward[self._round(s)])

    def is_active(self, arm: int) -> bool:
        # Without a branch, so that the caller can vectorise.
        return not (self._block.drops_arms & (self._block.dropped[self._cell(arm)] != 0))

    def drop(self, arm: int) -> None:
        if not self._block.drops_arms or self._stage < FIRST_STOPPER:
            reject("it dropped arm {}. Only a stopping rule with drops_arms = True may.", arm)
        for other in range(self.n_arms):
            if other != arm and self.is_active(other) and self.pulls(other) > 0:
                self._block.dropped[self._cell(arm)] = 1
                return
