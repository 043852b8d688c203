"""Base classes for the common shapes of rule, which the engine runs faster than the general form.

Each one spells out the general method too. The engine uses that if a subclass overrides it, and
a rule that wraps another can call it. It has the same law, but draws ties and arms differently.
"""

import abc
import math
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.compilable import counter, reject, u64
from adaptive_bias.parameters import one_of, whole
from adaptive_bias.randomness import Random
from adaptive_bias.randomness.categorical import pick
from adaptive_bias.randomness.stream import random_at
from adaptive_bias.rules.base import Rewinder, Sampler
from adaptive_bias.rules.history import ArmStats, History
from adaptive_bias.rules.sharing import count_active, pull_any, rescale


@attrs.frozen
class IndexSampler(Sampler):
    """A sampler that pulls the arm with the largest `index`.

    Parameters
    ----------
    initial_pulls
        Pulls of each arm, in turn, before any index is read.
    ties
        ``"uniform"`` among the tied arms, or the ``"first"`` of them.
    """

    initial_pulls: int = attrs.field(default=1, kw_only=True, validator=whole())
    ties: str = attrs.field(default="uniform", kw_only=True, validator=one_of("uniform", "first"))

    has_prior: ClassVar[bool] = False
    """Whether `index` is defined for an unpulled arm. If not, unpulled arms come first."""

    if TYPE_CHECKING:

        @property
        def exploration(self) -> float:
            """The chance that a round ignores the index and pulls an arm uniformly."""

    else:
        exploration = 0.0

    @abc.abstractmethod
    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        """One arm's index, after ``t`` pulls in all."""

    @property
    def breaks_ties_uniformly(self) -> bool:
        """Whether ``ties`` is ``"uniform"``."""
        return self.ties == "uniform"

    def _index_of(self, history: History, arm: int, random: Random) -> float:
        value = math.inf
        if history.pulls(arm) > 0 or self.has_prior:
            value = self.index(history.stats(arm), history.t, random)
        if math.isnan(value):
            reject("it gave arm {} an index of NaN. Return a number.", arm)
        return value

    def chances_of_top(self, history: History, out: NDArray[np.float64]) -> None:
        """Fill ``out`` in proportion to each active arm's chance of having the largest index.

        A sampler whose index is random overrides this in order to give its probabilities.
        """
        unused, best = random_at(u64(0), u64(0), counter()), -math.inf
        for arm in range(history.n_arms):
            out[arm] = self._index_of(history, arm, unused) if history.is_active(arm) else math.nan
            best = out[arm] if out[arm] > best else best
        is_open = True
        for arm in range(history.n_arms):
            out[arm] = 1.0 if is_open and out[arm] == best else 0.0
            is_open &= self.breaks_ties_uniformly or out[arm] == 0

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        self.chances_of_top(history, out)
        rescale(history, out)
        share = self.exploration / count_active(history)
        for arm in range(history.n_arms):
            out[arm] = (1 - self.exploration) * out[arm] + share * history.is_active(arm)

    def has_probabilities(self) -> bool:
        if type(self).probabilities is not IndexSampler.probabilities:
            return self._is_as_recent("probabilities", "select", "index")
        if type(self).chances_of_top is IndexSampler.chances_of_top:
            return super().has_probabilities() and not self._method_reads("index", 3)
        return super().has_probabilities() and self._is_as_recent("chances_of_top", "index")

    def select(self, history: History, random: Random) -> int:
        if history.t < self.initial_pulls * history.n_arms:
            return history.t % history.n_arms
        if random.bernoulli(self.exploration):
            return pull_any(history, random)
        best, chosen, tied = -math.inf, 0, 0
        for arm in range(history.n_arms):
            if not history.is_active(arm):
                continue
            value, u = self._index_of(history, arm, random), random.uniform()
            if value == best and tied:
                tied += 1
                chosen = arm if u * tied < 1 and self.breaks_ties_uniformly else chosen
            else:  # No branch, since which arm leads is hard to foresee.
                leads = (value > best) | (tied == 0)
                chosen, tied = arm if leads else chosen, 1 if leads else tied
                best = max(best, value)
        return chosen


@attrs.frozen
class WeightedSampler(Sampler):
    """A sampler that pulls each arm with a chance in proportion to its weight.

    Parameters
    ----------
    initial_pulls
        Pulls of each arm, in turn, before any weights are read.
    """

    initial_pulls: int = attrs.field(default=1, kw_only=True, validator=whole())

    @abc.abstractmethod
    def weigh(self, history: History, weights: NDArray[np.float64]) -> None:
        """Fill ``weights`` with a number from 0 up for each arm. They need not sum to 1."""

    def select(self, history: History, random: Random) -> int:
        if history.t < self.initial_pulls * history.n_arms:
            return history.t % history.n_arms
        chances = np.zeros(history.n_arms)
        self.probabilities(history, chances)
        return pick(chances, random.uniform())

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        for arm in range(history.n_arms):
            out[arm] = 0.0
        self.weigh(history, out)
        rescale(history, out)


class ScoreRewinder(Rewinder):
    """Rewinds an arm to the pull with the largest `score`, the latest if several tie.

    The engine follows the best score as the run goes, so it keeps no path.
    """

    __slots__ = ()

    @abc.abstractmethod
    def score(self, stats: ArmStats, t: int) -> float:
        """The score of an arm's data just after one of its pulls, at time ``t``."""

    def rewind(self, history: History, arm: int, random: Random) -> int:
        best, best_time = -math.inf, history.t
        total = mean = squares = 0.0
        for pull in range(history.pulls(arm)):
            reward, t = history.reward(arm, pull), history.time_of(arm, pull)
            total += reward
            squares += (reward - mean) * (reward - total / (pull + 1))
            mean = total / (pull + 1)
            score = self.score(ArmStats(arm, pull + 1, total, mean, squares / max(pull, 1)), t)
            if score >= best:
                best, best_time = score, t
        return best_time
