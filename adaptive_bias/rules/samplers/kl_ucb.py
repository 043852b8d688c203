"""The upper confidence bound that the Bernoulli divergence gives."""

import math

import attrs

from adaptive_bias.arms import Domain
from adaptive_bias.elementary import exp, log
from adaptive_bias.parameters import real
from adaptive_bias.randomness import Random
from adaptive_bias.rules.history import ArmStats
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.optimism import optimistic_with_two_arms
from adaptive_bias.rules.shortcuts import IndexSampler

_TINY = 1e-300


def largest_mean_within(mean: float, divergence: float) -> float:
    """The largest q in [0, 1] with ``KL(Bernoulli(mean), Bernoulli(q)) <= divergence``.

    It has no loop and no branch, so that it vectorises.
    """
    rest = 1 - mean
    level = divergence - rest * log(rest) - mean * log(mean)
    # In y = -log(1 - q) the divergence is convex and has no pole. Start above the root, from the
    # best of four lower bounds on the divergence.
    reach = min(
        math.sqrt(divergence * min(0.5, 2 * rest)),
        divergence + math.sqrt(divergence * (divergence + 2 * mean)),
    )
    y = min(level / max(rest, _TINY), -log(max(rest - reach, 0.0)))
    y = _improved(_improved(_improved(y, mean, level), mean, level), mean, level)
    return max(mean, (1 - exp(-y)) * (divergence > 0))


def _improved(y: float, mean: float, level: float) -> float:
    """One step of Halley's method, which triples the digits."""
    q = 1 - exp(-y)
    excess, gap = (1 - mean) * y - mean * log(q) - level, max(q - mean, 0.0)
    return y - excess * q * gap / max(
        gap * gap - min(excess * mean * (1 - q), gap * gap) / 2, _TINY
    )


@attrs.frozen
class KLUCB(IndexSampler):
    """For rewards from 0 to 1: the index is the largest q with ``pulls * KL(mean, q) <= log(t)``.

    KL is the Bernoulli divergence. Given ``delta``, the level is ``log(1 / delta)`` instead.
    """

    delta: float | None = attrs.field(default=None, validator=real(above=0, below=1, optional=True))

    domain = Domain.UNIT

    @property
    def _fixed_level(self) -> float:
        return 0.0 if self.delta is None else -math.log(self.delta)

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        level = self._fixed_level if self._fixed_level > 0 else log(float(t))
        return largest_mean_within(stats.mean, level / stats.pulls)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # KL(mean, q) falls as the mean rises towards q, so the index rises with the mean. At a
        # fixed level it reads only the arm's own data; log(t) reads the clock, as UCB1 does.
        return optimistic_with_two_arms(n_arms) if self.delta is None else Monotonicity.OPTIMISTIC
