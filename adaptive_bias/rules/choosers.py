"""The built-in choosers. They skip unpulled and dropped arms, and break ties uniformly."""

import functools
import itertools
import math
import reprlib
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_arm, check_probabilities, checked, whole
from adaptive_bias.randomness import Random
from adaptive_bias.rules.base import Chooser
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.sharing import rescale


def _is_eligible(history: History, arm: int) -> bool:
    return history.pulls(arm) > 0 and history.is_active(arm)


@attrs.frozen
class FixedArm(Chooser):
    """Always reports arm ``k``. A run that never pulled it reports no mean."""

    k: int = attrs.field(validator=whole())

    seeks_high_rewards = False

    def choose(self, history: History, random: Random) -> int:
        return self.k

    def chances(self, history: History, out: NDArray[np.float64]) -> None:
        for arm in range(history.n_arms):
            out[arm] = arm == self.k

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.NONADAPTIVE

    def can_choose(self, arm: int, n_arms: int) -> bool:
        return arm == self.k

    def check(self, n_arms: int) -> None:
        check_arm(self, self.k, n_arms)


class _Maximiser(Chooser):
    """Chooses the pulled arm with the largest merit."""

    __slots__ = ()

    def _merit(self, history: History, arm: int) -> float:
        return 0.0

    def choose(self, history: History, random: Random) -> int:
        chosen, best = -1, -math.inf
        for arm in range(history.n_arms):
            if _is_eligible(history, arm):
                merit = self._merit(history, arm)
                # A fixed key per arm breaks ties uniformly, and monotonically.
                if merit > best or (
                    merit == best and random.uniform_at(arm) > random.uniform_at(chosen)
                ):
                    chosen, best = arm, merit
        return chosen

    def chances(self, history: History, out: NDArray[np.float64]) -> None:
        for arm in range(history.n_arms):
            out[arm] = self._merit(history, arm) if _is_eligible(history, arm) else math.nan
        best = -math.inf
        for arm in range(history.n_arms):
            best = out[arm] if out[arm] > best else best
        for arm in range(history.n_arms):
            out[arm] = out[arm] == best
        rescale(history, out)


@attrs.frozen
class BestMean(_Maximiser):
    """Reports the arm with the largest sample mean."""

    def _merit(self, history: History, arm: int) -> float:
        return history.mean(arm)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.OPTIMISTIC


@attrs.frozen
class WorstMean(_Maximiser):
    """Reports the arm with the smallest sample mean."""

    def _merit(self, history: History, arm: int) -> float:
        return -history.mean(arm)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.PESSIMISTIC


@attrs.frozen
class MostPulled(_Maximiser):
    """Reports the arm that was pulled most often."""

    seeks_high_rewards = False

    def _merit(self, history: History, arm: int) -> float:
        return float(history.pulls(arm))

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.COUNTS_ONLY


@attrs.frozen
class RandomArm(_Maximiser):
    """Reports one of the pulled arms, uniformly at random."""

    nonadaptive_once_all_pulled = True
    seeks_high_rewards = False

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.COUNTS_ONLY


@attrs.frozen
class RankWeighted(Chooser):
    """Reports the arm with the j-th best mean with the j-th of the ``probabilities``.

    They must not increase. Ranks beyond them are never chosen, and if fewer arms were pulled
    than there are probabilities, the first ones are rescaled to sum to 1.
    """

    probabilities: Sequence[float] = attrs.field(
        validator=checked(check_probabilities), repr=reprlib.repr
    )

    def __attrs_post_init__(self) -> None:
        if not self._is_sorted():
            raise InputError(
                f"{self!r} favours a worse rank over a better one, so it is not optimistic. "
                "List the probabilities from largest to smallest."
            )

    def _is_sorted(self) -> bool:
        return all(high >= low for high, low in itertools.pairwise(self.probabilities))

    @functools.cached_property
    def _running(self) -> NDArray[np.float64]:
        return np.cumsum(self.probabilities)

    def _shortlist_size(self, ranks: int, u: float) -> int:
        """Draw j with a chance in proportion to ``j * (p[j] - p[j + 1])``."""
        left = u * self._running[ranks - 1]
        for size in range(1, ranks):
            left -= size * (self.probabilities[size - 1] - self.probabilities[size])
            if left < 0:
                return size
        return ranks

    def _ranks(self, history: History) -> int:
        """How many ranks can be chosen."""
        pulled = 0
        for arm in range(history.n_arms):
            pulled += _is_eligible(history, arm)
        return min(pulled, len(self.probabilities))

    def chances(self, history: History, out: NDArray[np.float64]) -> None:
        ranks = self._ranks(history)
        for arm in range(history.n_arms):
            out[arm], above, tied = 0.0, 0, 0
            for other in range(history.n_arms):
                if _is_eligible(history, arm) and _is_eligible(history, other):
                    above += history.mean(other) > history.mean(arm)
                    tied += history.mean(other) == history.mean(arm)
            # Tied arms share the ranks that they span.
            for rank in range(above, min(above + tied, ranks)):
                out[arm] += self.probabilities[rank] / (tied * self._running[ranks - 1])

    def has_chances(self) -> bool:
        return super().has_chances() and self._is_sorted()

    def choose(self, history: History, random: Random) -> int:
        # Drawing the rank itself has the same law but is not monotone. So draw the size of a
        # shortlist of the best arms, and take the one with the lowest fixed key among them.
        size = self._shortlist_size(self._ranks(history), random.uniform())
        chosen, above = -1, (math.inf, 0.0)
        for _ in range(size):
            listed, best = -1, (-math.inf, 0.0)
            for arm in range(history.n_arms):
                standing = (history.mean(arm), random.uniform_at(arm))
                if _is_eligible(history, arm) and best < standing < above:
                    listed, best = arm, standing
            above = best
            if chosen < 0 or random.uniform_at(listed, 1) < random.uniform_at(chosen, 1):
                chosen = listed
        return chosen

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # A subclass can drop the check on the order and still inherit this.
        return Monotonicity.OPTIMISTIC if self._is_sorted() else Monotonicity.UNKNOWN

    def check(self, n_arms: int) -> None:
        if len(self.probabilities) > n_arms:
            raise InputError(
                f"RankWeighted has {len(self.probabilities)} probabilities, but there are only "
                f"{n_arms} arms. Give at most one for each arm."
            )
