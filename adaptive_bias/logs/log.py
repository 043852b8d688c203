"""The record of an experiment that was really run."""

import enum
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Grain(enum.Enum):
    """How much of the order of the pulls a log keeps."""

    PULLS = "one row per pull"
    BATCHES = "counts per batch"
    TOTALS = "final totals"


@attrs.frozen(eq=False, kw_only=True)
class Log:
    """Rewards in cells, each of one arm in one step, in order of time.

    A cell is one pull, an arm's share of a batch, or an arm's whole sample. It has at least one
    pull with a known reward; an arm may have no cell at all.
    """

    labels: Sequence[str]
    """The arms' names. An arm's number is its place here."""
    grain: Grain
    step: NDArray[np.int64]
    """Each cell's batch, or else its round, counted from 0 with no gaps. All 0 for totals."""
    arm: NDArray[np.int64]
    count: NDArray[np.int64]
    total: Floats
    squares: Floats | None
    """Each cell's sum of squared deviations from its own mean, if the source tells."""
    propensity: Floats | None = None
    """The chance that each cell's arm had of being pulled in that step, if it was logged."""
    bounds: tuple[float, float] | None = None
    """Limits that every reward is known to keep to, seen or not."""
    is_binary: bool = False
    missing: NDArray[np.int64] | None = None
    """By arm, the pulls whose reward is missing. They are in no cell."""
    columns: Mapping[str, str] = attrs.Factory(dict)
    """The column of the source that played each role."""
    notes: Sequence[str] = ()
    """What was guessed, skipped or reordered in reading it."""

    @classmethod
    def of_pulls(cls, arms: Any, rewards: Any, n_arms: int, **known: Any) -> "Log":
        """From each round's arm number and reward, such as a simulated run's."""
        rounds = len(arms)
        return cls(
            labels=tuple(map(str, range(n_arms))),
            grain=Grain.PULLS,
            step=np.arange(rounds),
            arm=np.asarray(arms, dtype=np.int64),
            count=np.ones(rounds, dtype=np.int64),
            total=np.asarray(rewards, dtype=np.float64),
            squares=np.zeros(rounds),
            **known,
        )

    @property
    def n_arms(self) -> int:
        """The number of arms."""
        return len(self.labels)

    def _by_arm(self, values: Any) -> Floats:
        return np.bincount(self.arm, values, self.n_arms).astype(np.float64)

    @functools.cached_property
    def pulls(self) -> NDArray[np.int64]:
        """By arm, the pulls with a known reward."""
        return self._by_arm(self.count).astype(np.int64)

    @property
    def batch_sizes(self) -> list[int]:
        """The pulls with a known reward in each step: a ``size`` for `Batched`."""
        return [int(size) for size in np.bincount(self.step, self.count)]

    @functools.cached_property
    def totals(self) -> Floats:
        """By arm, the sum of the rewards."""
        return self._by_arm(self.total)

    @functools.cached_property
    def means(self) -> Floats:
        """By arm, the sample mean; NaN for an arm with no pulls."""
        return np.asarray(self.totals / np.where(self.pulls > 0, self.pulls, np.nan))

    @functools.cached_property
    def variances(self) -> Floats | None:
        """By arm, the sample variance, 0 below two pulls. None if the source does not tell."""
        if self.squares is None:
            return None
        between = self.count * (self.total / self.count - self.means[self.arm]) ** 2
        return np.asarray(self._by_arm(self.squares + between) / np.maximum(self.pulls - 1, 1))
