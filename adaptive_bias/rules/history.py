"""What a rule can see of a run."""

from typing import Any, Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.compilable import struct


@struct
@attrs.define
class ArmStats:
    """One arm's own data. Before its first pull, all but ``arm`` are 0."""

    arm: int
    pulls: int
    total: float
    mean: float
    variance: float
    """The sample variance, 0 after one pull."""


class History(Protocol):
    """One run so far. Arms, pulls and rounds are numbered from 0."""

    @property
    def t(self) -> int:
        """The number of completed pulls."""

    @property
    def n_arms(self) -> int:
        """The number of arms."""

    @property
    def last_arm(self) -> int:
        """The arm of the latest pull, or -1 before the first."""

    @property
    def scratch(self) -> NDArray[np.float64]:
        """This rule's own array for this run, of ``scratch_size`` zeros at the start."""

    @property
    def memory(self) -> dict[Any, Any]:
        """This rule's own dictionary for this run. A rule that uses it runs as Python."""

    def pulls(self, arm: int) -> int:
        """How often the arm has been pulled."""

    def total(self, arm: int) -> float:
        """The sum of the arm's rewards."""

    def mean(self, arm: int) -> float:
        """The arm's sample mean. Before its first pull this is NaN, which no comparison passes."""

    def variance(self, arm: int) -> float:
        """The arm's sample variance, 0 until its second pull."""

    def stats(self, arm: int) -> ArmStats:
        """All of the arm's own data."""

    def reward(self, arm: int, pull: int) -> float:
        """The reward of one of the arm's pulls so far."""

    def time_of(self, arm: int, pull: int) -> int:
        """The value of ``t`` just after one of the arm's pulls."""

    def arm_at(self, s: int) -> int:
        """The arm that was pulled in round ``s``, for ``0 <= s < t``."""

    def reward_at(self, s: int) -> float:
        """The reward of round ``s``, for ``0 <= s < t``."""

    def is_active(self, arm: int) -> bool:
        """Whether the arm has not been dropped."""

    def drop(self, arm: int) -> None:
        """For a stopping rule that sets ``drops_arms``: pull this arm no more, nor choose it.

        The last active arm that has been pulled is never dropped.
        """
