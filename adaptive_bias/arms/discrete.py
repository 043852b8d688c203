"""Arms with discrete rewards."""

import functools
import math
import reprlib
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaptive_bias.arms.base import Arm
from adaptive_bias.arms.tails import BernoulliFamily, PoissonFamily, Tail
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_probabilities, checked, real, reals
from adaptive_bias.randomness import Random
from adaptive_bias.randomness.categorical import cumulative, locate

_MOST_TABLED_MEAN = 10


def _norm(
    deviations: ArrayLike, weights: Sequence[float] | NDArray[np.float64] | None, order: float
) -> float:
    sizes = np.abs(np.asarray(deviations, dtype=np.float64))
    if weights is not None:
        sizes = np.where(np.asarray(weights) > 0, sizes, 0)
    top = float(sizes.max()) or 1.0  # Scaled by it, the powers cannot overflow.
    return top * float(np.average((sizes / top) ** order, weights=weights) ** (1 / order))


@attrs.frozen
class Bernoulli(Arm):
    """A reward of 1 with probability ``p``, else 0."""

    p: float = attrs.field(validator=real(least=0, most=1))

    def draw(self, random: Random) -> float:
        return 1.0 if random.bernoulli(self.p) else 0.0

    def draw_total(self, n: int, random: Random) -> tuple[float, float]:
        total = float(random.binomial(n, self.p))
        return total, total * (1 - total / n)

    @property
    def mean(self) -> float:
        return self.p

    @property
    def variance(self) -> float:
        return self.p * (1 - self.p)

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def whole_valued(self) -> bool:
        return True

    @property
    def tail(self) -> Tail:
        return BernoulliFamily(self.p)

    def higher_norm(self, order: float) -> float:
        return _norm([self.p, 1 - self.p], [1 - self.p, self.p], order)


@attrs.frozen
class Poisson(Arm):
    """Poisson counts with this mean."""

    mean: float = attrs.field(validator=real(above=0, most=1e9))

    def draw(self, random: Random) -> float:
        if self.mean < _MOST_TABLED_MEAN:
            return locate(self._cumulative, random.uniform())
        return random.poisson(self.mean)

    @functools.cached_property
    def _cumulative(self) -> NDArray[np.float64]:
        counts = np.arange(1, 33 if self.mean < 4 else 65)
        masses = np.cumprod(min(self.mean, _MOST_TABLED_MEAN) / counts)
        return cumulative([1.0, *masses])

    @property
    def variance(self) -> float:
        return self.mean

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, math.inf

    @property
    def whole_valued(self) -> bool:
        return True

    @property
    def tail_index(self) -> float:
        return math.inf

    @property
    def tail(self) -> Tail:
        return PoissonFamily(self.mean)

    def higher_norm(self, order: float) -> float:
        from scipy.special import gammaln

        sd = math.sqrt(self.mean)
        reach = (10 + math.sqrt(order)) * sd + 2 * order + 30
        # A wide distribution is so smooth that a hundred counts per sd give the same sum.
        counts = np.arange(max(int(self.mean - reach), 0), self.mean + reach, max(sd // 100, 1))
        logs = counts * math.log(self.mean) - gammaln(counts + 1)
        return _norm(counts - self.mean, np.exp(logs - logs.max()), order)


@attrs.frozen
class Finite(Arm):
    """One of a list of values, equally likely unless ``probabilities`` are given.

    ``Finite(data)`` resamples observed rewards with replacement.
    """

    values: Sequence[float] = attrs.field(validator=reals(), repr=reprlib.repr)
    probabilities: Sequence[float] | None = attrs.field(
        default=None, validator=checked(check_probabilities, optional=True), repr=reprlib.repr
    )

    def __attrs_post_init__(self) -> None:
        if self.probabilities is not None and len(self.probabilities) != len(self.values):
            raise InputError(
                f"Finite has {len(self.values)} values but {len(self.probabilities)} "
                "probabilities. Give one probability for each value."
            )

    def draw(self, random: Random) -> float:
        if len(self._cumulative) == 0:
            return float(self._values[random.integer(len(self._values))])
        return float(self._values[locate(self._cumulative, random.uniform())])

    @functools.cached_property
    def _values(self) -> NDArray[np.float64]:
        return np.array(self.values)

    @functools.cached_property
    def _cumulative(self) -> NDArray[np.float64]:
        return np.empty(0) if self.probabilities is None else cumulative(self.probabilities)

    @functools.cached_property
    def mean(self) -> float:
        return float(np.average(self._values, weights=self.probabilities))

    @property
    def variance(self) -> float:
        return float(np.average((self._values - self.mean) ** 2, weights=self.probabilities))

    @property
    def support(self) -> tuple[float, float]:
        return float(self._values.min()), float(self._values.max())

    @property
    def whole_valued(self) -> bool:
        return bool(np.all(self._values % 1 == 0))

    def higher_norm(self, order: float) -> float:
        return _norm(self._values - self.mean, self.probabilities, order)
