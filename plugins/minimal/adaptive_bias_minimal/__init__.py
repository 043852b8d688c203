"""One sampler and one reward distribution, and the hooks that offer them."""

import math

import attrs

import adaptive_bias as ab


@attrs.frozen
class Optimist(ab.IndexSampler):
    """Pulls the arm with the largest ``mean + bonus / sqrt(pulls)``."""

    bonus: float = attrs.field(default=1.0, validator=attrs.validators.ge(0))

    def index(self, stats: ab.ArmStats, t: int, random: ab.Random) -> float:
        return stats.mean + self.bonus / math.sqrt(stats.pulls)

    def monotonicity(self, arm: int, n_arms: int) -> ab.Monotonicity:
        # The index rises with each of the arm's own rewards, and reads nothing else.
        return ab.Monotonicity.OPTIMISTIC


@attrs.frozen
class Laplace(ab.Arm):
    """Rewards with a density in proportion to ``exp(-|x - mean| / scale)``."""

    mean: float = attrs.field(converter=float)
    scale: float = attrs.field(default=1.0, validator=attrs.validators.gt(0))

    def draw(self, random: ab.Random) -> float:
        return self.mean + self.scale * (random.exponential() - random.exponential())

    @property
    def variance(self) -> float:
        return 2 * self.scale**2


@ab.hookimpl
def adaptive_bias_rules() -> list[type[ab.Rule]]:
    return [Optimist]


@ab.hookimpl
def adaptive_bias_arms() -> list[type[ab.Arm]]:
    return [Laplace]
