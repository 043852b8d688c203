"""Upper confidence bound samplers. In each, ``sd`` is the rewards' assumed standard deviation."""

import math

import attrs

from adaptive_bias.elementary import log
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import real
from adaptive_bias.randomness import Random
from adaptive_bias.rules.history import ArmStats
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.optimism import optimistic_with_two_arms
from adaptive_bias.rules.shortcuts import IndexSampler


@attrs.frozen
class UCB(IndexSampler):
    """The index ``mean + sd * sqrt(2 log(1 / delta) / pulls)``."""

    delta: float = attrs.field(validator=real(above=0, below=1))
    sd: float = attrs.field(default=1.0, validator=real(above=0))

    @property
    def _width(self) -> float:
        return -2 * self.sd**2 * math.log(self.delta)

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        return (stats.total + math.sqrt(self._width * stats.pulls)) / stats.pulls  # One division.

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.OPTIMISTIC


@attrs.frozen
class UCB1(IndexSampler):
    """The index ``mean + sd * sqrt(2 log(t) / pulls)`` (Auer et al. 2002)."""

    sd: float = attrs.field(default=1.0, validator=real(above=0))

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        return stats.mean + self.sd * math.sqrt(2 * math.log(t) / stats.pulls)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return optimistic_with_two_arms(n_arms)


@attrs.frozen
class LilUCB(IndexSampler):
    """The sampler of lil'UCB (Jamieson et al. 2014).

    With n pulls, the index is ``mean + (1 + beta) (1 + sqrt(epsilon)) sd
    sqrt(2 (1 + epsilon) log(log((1 + epsilon) n + offset) / delta) / n)``.
    """

    epsilon: float = attrs.field(validator=real(least=0))
    beta: float = attrs.field(validator=real(least=0))
    delta: float = attrs.field(validator=real(above=0, below=1))
    offset: float = attrs.field(default=0.0, validator=real(least=0))
    sd: float = attrs.field(default=1.0, validator=real(above=0))

    def __attrs_post_init__(self) -> None:
        most = math.log(1 + self.epsilon + self.offset)
        if self.delta > most:
            raise InputError(
                f"LilUCB's delta is {self.delta}, above log(1 + epsilon + offset) = {most:.4g}, "
                "so the index is undefined at the first pull. Lower delta, or set offset=2."
            )

    @property
    def _scale(self) -> float:
        spread = self.sd * math.sqrt(2 * (1 + self.epsilon))
        return (1 + self.beta) * (1 + math.sqrt(self.epsilon)) * spread

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        iterated = log(log((1 + self.epsilon) * stats.pulls + self.offset) / self.delta)
        return stats.mean + self._scale * math.sqrt(max(iterated, 0.0) / stats.pulls)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return Monotonicity.OPTIMISTIC


@attrs.frozen
class MOSS(IndexSampler):
    """The index ``mean + 2 sd sqrt(max(0, log(pulls_per_arm / pulls)) / pulls)``.

    ``pulls_per_arm`` is the planned horizon divided by the number of arms.
    """

    pulls_per_arm: float = attrs.field(validator=real(above=0))
    sd: float = attrs.field(default=1.0, validator=real(above=0))

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        level = log(max(self.pulls_per_arm / stats.pulls, 1.0))
        return stats.mean + 2 * self.sd * math.sqrt(level / stats.pulls)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # The index reads only the arm's own data, and rises with its mean.
        return Monotonicity.OPTIMISTIC
