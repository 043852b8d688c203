"""Thompson sampling: each arm's index is a fresh draw from its posterior."""

import math
from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Domain
from adaptive_bias.parameters import real
from adaptive_bias.randomness import Random
from adaptive_bias.rules.history import ArmStats, History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.optimism import optimistic_with_two_arms
from adaptive_bias.rules.samplers.posterior import ThompsonSampler

_LONGEST_SUM = 500


@attrs.frozen
class GaussianThompson(ThompsonSampler):
    """Thompson sampling with a normal prior, for rewards with known standard deviation ``sd``."""

    prior_mean: float = attrs.field(default=0.0, validator=real())
    prior_sd: float = attrs.field(default=1.0, validator=real(least=1e-50))
    sd: float = attrs.field(default=1.0, validator=real(least=1e-50))

    optimistic_when_lagged = True
    _finest_bend = math.inf

    @property
    def _prior_pulls(self) -> float:
        return (self.sd / self.prior_sd) ** 2

    def posterior(self, stats: ArmStats) -> tuple[float, float]:
        """The total and the pulls, with the prior's added."""
        return self._prior_pulls * self.prior_mean + stats.total, self._prior_pulls + stats.pulls

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        total, pulls = self.posterior(stats)
        return (total + self.sd * math.sqrt(pulls) * random.normal()) / pulls

    def chances_of_top(self, history: History, out: NDArray[np.float64]) -> None:
        if history.n_arms == 2 and history.is_active(0) and history.is_active(1):
            (a0, b0), (a1, b1) = self.posterior(history.stats(0)), self.posterior(history.stats(1))
            lead = (a1 / b1 - a0 / b0) / (self.sd * math.sqrt(2 / b0 + 2 / b1))
            behind = math.erfc(abs(lead)) / 2
            out[0], out[1] = (behind, 1 - behind) if lead > 0 else (1 - behind, behind)
        else:
            self._integrate(history, out)

    def _shape(self, a: float, b: float) -> tuple[float, float, float]:
        scale = self.sd / math.sqrt(b)
        return a / b, scale, -math.log(scale * math.sqrt(2 * math.pi))

    def _shared(self, y: float) -> float:
        return 0.0

    def _log_density(self, y: float, shared: float, a: float, b: float) -> float:
        gap = (y - a / b) / self.sd
        return -0.5 * b * gap * gap

    def reflected(self) -> Self:
        return attrs.evolve(self, prior_mean=-self.prior_mean)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return optimistic_with_two_arms(n_arms)


@attrs.frozen
class BetaThompson(ThompsonSampler):
    """Thompson sampling for rewards of 0 and 1, with a Beta prior (uniform by default)."""

    prior_successes: float = attrs.field(default=1.0, validator=real(least=1e-50))
    prior_failures: float = attrs.field(default=1.0, validator=real(least=1e-50))

    domain = Domain.BINARY
    optimistic_when_lagged = True

    def posterior(self, stats: ArmStats) -> tuple[float, float]:
        """The successes and the failures, with the prior's added."""
        return self.prior_successes + stats.total, self.prior_failures + (stats.pulls - stats.total)

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        a, b = self.posterior(stats)
        return random.beta(a, b)

    def chances_of_top(self, history: History, out: NDArray[np.float64]) -> None:
        if history.n_arms == 2 and history.is_active(0) and history.is_active(1):
            (a0, b0), (a1, b1) = self.posterior(history.stats(0)), self.posterior(history.stats(1))
            if a1 % 1 == 0 and a0 + b0 + a1 + b1 <= _LONGEST_SUM:
                out[1] = min(_second_beats_first(a0, b0, a1, b1), 1.0)
                out[0] = 1 - out[1]
                return
        self._integrate(history, out)

    # Here y is the log odds.
    def _shape(self, a: float, b: float) -> tuple[float, float, float]:
        offset = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
        return math.log(max(a, 1.0) / max(b, 1.0)), math.sqrt(1 / a + 1 / b), offset

    def _shared(self, y: float) -> float:
        return max(y, 0.0) + math.log1p(math.exp(-abs(y)))

    def _log_density(self, y: float, shared: float, a: float, b: float) -> float:
        return a * (y - shared) - b * shared

    def reflected(self) -> Self:
        successes, failures = self.prior_successes, self.prior_failures
        return attrs.evolve(self, prior_successes=failures, prior_failures=successes)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return optimistic_with_two_arms(n_arms)


def _second_beats_first(a0: float, b0: float, a1: float, b1: float) -> float:
    """P(Beta(a1, b1) > Beta(a0, b0)) for a whole ``a1``: a finite sum, exact and fast."""
    log_first = math.lgamma(b0 + b1) - math.lgamma(a0 + b0 + b1)
    term, total = math.exp(log_first + math.lgamma(a0 + b0) - math.lgamma(b0)), 0.0
    for i in range(int(a1)):
        total += term
        term *= (a0 + i) * (b1 + i) / ((a0 + b0 + b1 + i) * (i + 1))
    return total


@attrs.frozen
class _GammaThompson(ThompsonSampler):
    """A Gamma(a, rate b) posterior. Here y is its log, or minus its log."""

    prior_shape: float = attrs.field(default=1.0, validator=real(least=1e-50))
    prior_rate: float = attrs.field(default=1.0, validator=real(least=1e-50))

    @property
    def _sign(self) -> float:
        return 1.0 if self.domain is Domain.COUNT else -1.0

    def _shape(self, a: float, b: float) -> tuple[float, float, float]:
        centre = self._sign * math.log(max(a, 1.0) / b)
        return centre, 1 / math.sqrt(a), a * math.log(b) - math.lgamma(a)

    def _shared(self, y: float) -> float:
        return math.exp(min(self._sign * y, 500.0))

    def _log_density(self, y: float, shared: float, a: float, b: float) -> float:
        return a * self._sign * y - b * shared


@attrs.frozen
class PoissonThompson(_GammaThompson):
    """Thompson sampling for counts, with a Gamma prior on each arm's mean."""

    domain = Domain.COUNT

    def posterior(self, stats: ArmStats) -> tuple[float, float]:
        """The shape and the rate."""
        return self.prior_shape + stats.total, self.prior_rate + stats.pulls

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        shape, rate = self.posterior(stats)
        return random.gamma(shape) / rate

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # A gamma draw rises with its shape, and so with the total (Corollary 10).
        return optimistic_with_two_arms(n_arms)


@attrs.frozen
class ExponentialThompson(_GammaThompson):
    """Thompson sampling for exponential rewards, with a Gamma prior on each arm's ``1 / mean``."""

    domain = Domain.NONNEGATIVE

    def posterior(self, stats: ArmStats) -> tuple[float, float]:
        """The shape and the rate."""
        return self.prior_shape + stats.pulls, self.prior_rate + stats.total

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        # The largest mean is the smallest 1 / mean. Negated, not inverted: a draw can underflow.
        shape, rate = self.posterior(stats)
        return -random.gamma(shape) / rate

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # For one draw, the index rises towards 0 with the total (Corollary 10).
        return optimistic_with_two_arms(n_arms)
