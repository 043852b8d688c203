"""Exponential families. Here ψ is exact, and the Bregman loss is ``KL(estimate, mean)``."""

import math
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from adaptive_bias.arms.tails.base import Floats, Tail, as_numbers, extended
from adaptive_bias.arms.tails.classes import SubGaussian
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_real, real

_SMALL = 1e-3
"""Below this the closed forms cancel, and five terms of a series are exact to rounding."""


def _with_series(values: Floats, u: Floats, divisors: tuple[int, ...]) -> Floats:
    """The values, but ``Σ (-u) ** (j + 2) / divisors[j]`` where u is small."""
    if (small := np.abs(u) < _SMALL).any():
        near, total = -u[small], 0.0
        for divisor in reversed(divisors):
            total = total * near + 1 / divisor  # type: ignore[assignment]
        values[small] = total * near**2
    return values


def _log_gap(u: Floats) -> Floats:
    """``u - log(1 + u)``."""
    return _with_series(u - np.log1p(u), u, (2, 3, 4, 5, 6))


def _exp_gap(u: Floats) -> Floats:
    """``exp(u) - 1 - u``."""
    return _with_series(np.expm1(u) - u, -u, (2, 6, 24, 120, 720))


def _count_divergence(deviation: Floats, mean: float) -> Floats:
    """``m log(m / mean) - m + mean`` at ``m = mean + deviation``, with ``0 log 0 = 0``."""
    if mean == 0:
        return np.where(deviation == 0, 0.0, math.inf)
    u = deviation / mean
    closed = np.where(u == -1, 1.0, (1 + u) * np.log1p(u) - u)
    return mean * _with_series(closed, u, (2, 6, 12, 20, 30))


@attrs.frozen
class GaussianFamily(SubGaussian):
    """Normal distributions with this standard deviation."""

    is_kl = True


class _Family(Tail):
    """A family whose ψ depends on the true mean."""

    __slots__ = ()

    is_kl = True

    if TYPE_CHECKING:

        @property
        def mean(self) -> float: ...

    @property
    def reach(self) -> tuple[float, float]:
        return -self.mean, math.inf

    def loss(self, estimate: ArrayLike, mean: float) -> Any:
        if not math.isclose(check_real("mean", mean), self.mean):
            raise InputError(
                f"The mean is {mean}, but {self!r} is the tail class of another. "
                "Make it with the arm's true mean."
            )
        return extended(self._divergence, as_numbers("estimate", estimate))

    def _divergence(self, estimate: Floats) -> Floats:
        return self._conjugate(estimate - self.mean)


@attrs.frozen
class BernoulliFamily(_Family):
    """A Bernoulli distribution. It also bounds any rewards from 0 to 1 that have this mean."""

    mean: float = attrs.field(validator=real(least=0, most=1))

    @property
    def sub_gaussian_sd(self) -> float:
        return 0.5

    @property
    def reach(self) -> tuple[float, float]:
        return -self.mean, 1 - self.mean

    def _psi(self, rate: Floats) -> Floats:
        p, q = self.mean, 1 - self.mean
        if p * q == 0:
            return np.zeros_like(rate)
        near = np.log1p(p * _exp_gap(q * rate) + q * _exp_gap(-p * rate))
        far = np.logaddexp(math.log(p) + q * rate, math.log(q) - p * rate)
        return np.where(np.isfinite(near), near, far)

    def _conjugate(self, deviation: Floats) -> Floats:
        successes = _count_divergence(deviation, self.mean)
        return successes + _count_divergence(-deviation, 1 - self.mean)


@attrs.frozen
class PoissonFamily(_Family):
    """A Poisson distribution."""

    mean: float = attrs.field(validator=real(above=0))

    def _psi(self, rate: Floats) -> Floats:
        return self.mean * _exp_gap(rate)

    def _conjugate(self, deviation: Floats) -> Floats:
        return _count_divergence(deviation, self.mean)


@attrs.frozen
class GammaFamily(_Family):
    """A gamma distribution of known ``shape``. With a shape of 1 it is exponential."""

    mean: float = attrs.field(validator=real(above=0))
    shape: float = attrs.field(default=1.0, validator=real(above=0))

    def _psi(self, rate: Floats) -> Floats:
        return self.shape * _log_gap(-rate * self.mean / self.shape)

    def _conjugate(self, deviation: Floats) -> Floats:
        return self.shape * _log_gap(deviation / self.mean)

    def _divergence(self, estimate: Floats) -> Floats:
        # Subtracting the mean would round a tiny estimate to the edge, where the loss is infinite.
        ratio = estimate / self.mean
        far = self.shape * (ratio - 1 - np.log(ratio))
        return np.where(ratio < 0.5, far, self._conjugate(estimate - self.mean))
