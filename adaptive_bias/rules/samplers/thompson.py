"""Thompson sampling: each arm's index is a fresh draw from its posterior."""

import math

import attrs

from adaptive_bias.arms import Domain
from adaptive_bias.parameters import real
from adaptive_bias.randomness import Random
from adaptive_bias.rules.history import ArmStats
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.optimism import optimistic_with_two_arms
from adaptive_bias.rules.shortcuts import IndexSampler


@attrs.frozen
class GaussianThompson(IndexSampler):
    """Thompson sampling with a normal prior, for rewards with known standard deviation ``sd``."""

    prior_mean: float = attrs.field(default=0.0, validator=real())
    prior_sd: float = attrs.field(default=1.0, validator=real(least=1e-50))
    sd: float = attrs.field(default=1.0, validator=real(least=1e-50))

    has_prior = True

    @property
    def _prior_pulls(self) -> float:
        return (self.sd / self.prior_sd) ** 2

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        pulls = self._prior_pulls + stats.pulls
        total = self._prior_pulls * self.prior_mean + stats.total
        return (total + self.sd * math.sqrt(pulls) * random.normal()) / pulls

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return optimistic_with_two_arms(n_arms)


@attrs.frozen
class BetaThompson(IndexSampler):
    """Thompson sampling for rewards of 0 and 1, with a Beta prior (uniform by default)."""

    prior_successes: float = attrs.field(default=1.0, validator=real(above=0))
    prior_failures: float = attrs.field(default=1.0, validator=real(above=0))

    has_prior = True
    domain = Domain.BINARY

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        failures = stats.pulls - stats.total
        return random.beta(self.prior_successes + stats.total, self.prior_failures + failures)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return optimistic_with_two_arms(n_arms)


@attrs.frozen
class PoissonThompson(IndexSampler):
    """Thompson sampling for counts, with a Gamma prior on each arm's mean."""

    prior_shape: float = attrs.field(default=1.0, validator=real(above=0))
    prior_rate: float = attrs.field(default=1.0, validator=real(least=1e-50))

    has_prior = True
    domain = Domain.COUNT

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        return random.gamma(self.prior_shape + stats.total) / (self.prior_rate + stats.pulls)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # A gamma draw rises with its shape, and so with the total (Corollary 10).
        return optimistic_with_two_arms(n_arms)


@attrs.frozen
class ExponentialThompson(IndexSampler):
    """Thompson sampling for exponential rewards, with a Gamma prior on each arm's ``1 / mean``."""

    prior_shape: float = attrs.field(default=1.0, validator=real(above=0))
    prior_rate: float = attrs.field(default=1.0, validator=real(least=1e-50))

    has_prior = True
    domain = Domain.NONNEGATIVE

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        # The largest mean is the smallest 1 / mean. Negated, not inverted: a draw can underflow.
        return -random.gamma(self.prior_shape + stats.pulls) / (self.prior_rate + stats.total)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # For one draw, the index rises towards 0 with the total (Corollary 10).
        return optimistic_with_two_arms(n_arms)
