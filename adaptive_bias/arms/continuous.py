"""Arms with continuous rewards."""

import math

import attrs

from adaptive_bias.arms.base import Arm
from adaptive_bias.arms.tails import GammaFamily, GaussianFamily, SubGaussian, Tail
from adaptive_bias.elementary import exp
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import real
from adaptive_bias.randomness import Random


def _log_normal_moment(order: float) -> float:
    return order / 2 * math.log(2) + math.lgamma((order + 1) / 2) - math.lgamma(0.5)


@attrs.frozen
class Gaussian(Arm):
    """Normal rewards with this mean and standard deviation."""

    mean: float = attrs.field(validator=real())
    sd: float = attrs.field(default=1.0, validator=real(above=0))

    def draw(self, random: Random) -> float:
        return random.normal(self.mean, self.sd)

    def draw_total(self, n: int, random: Random) -> tuple[float, float]:
        total = random.normal(n * self.mean, self.sd * math.sqrt(n))
        return total, 2 * self.sd**2 * random.gamma((n - 1) / 2) if n > 1 else 0.0

    @property
    def variance(self) -> float:
        return self.sd**2

    @property
    def tail_index(self) -> float:
        return math.inf

    @property
    def tail(self) -> Tail:
        return GaussianFamily(self.sd)

    def higher_norm(self, order: float) -> float:
        return self.sd * math.exp(_log_normal_moment(order) / order)


@attrs.frozen
class Exponential(Arm):
    """Exponential rewards with this mean (not rate)."""

    mean: float = attrs.field(validator=real(above=0))

    def draw(self, random: Random) -> float:
        return random.exponential(self.mean)

    @property
    def variance(self) -> float:
        return self.mean**2

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, math.inf

    @property
    def tail_index(self) -> float:
        return math.inf

    @property
    def tail(self) -> Tail:
        return GammaFamily(self.mean)

    def higher_norm(self, order: float) -> float:
        # The moment is (Γ(order + 1) + ∫ t ** order exp(t) dt from 0 to 1) / e.
        log_above = math.lgamma(order + 1)
        below = sum(1 / (math.factorial(j) * (order + j + 1)) for j in range(18))
        log_moment = log_above + math.log1p(below * math.exp(-log_above)) - 1
        return self.mean * math.exp(log_moment / order)


@attrs.frozen
class Uniform(Arm):
    """Rewards spread evenly from ``low`` to ``high``."""

    low: float = attrs.field(default=0.0, validator=real())
    high: float = attrs.field(default=1.0, validator=real())

    def __attrs_post_init__(self) -> None:
        if self.low >= self.high:
            raise InputError(f"{self!r} has no width. Give a low that is below high.")

    def draw(self, random: Random) -> float:
        return random.uniform(self.low, self.high)

    @property
    def mean(self) -> float:
        return (self.low + self.high) / 2

    @property
    def variance(self) -> float:
        return (self.high - self.low) ** 2 / 12

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def tail(self) -> Tail:
        # sinh(x) / x <= exp(x² / 6), so the variance itself will do.
        return SubGaussian(math.sqrt(self.variance))

    def higher_norm(self, order: float) -> float:
        return float((self.high - self.low) / 2 * (order + 1) ** (-1 / order))


def _require_mean(arm: Arm, parameter: str) -> None:
    if arm.tail_index <= 1:
        raise InputError(f"{arm!r} has no mean, so it has no bias. Give a {parameter} above 1.")


@attrs.frozen
class StudentT(Arm):
    """Student's t with ``df`` degrees of freedom, times ``scale``, plus ``mean``."""

    df: float = attrs.field(validator=real())
    mean: float = attrs.field(default=0.0, validator=real())
    scale: float = attrs.field(default=1.0, validator=real(above=0))

    def __attrs_post_init__(self) -> None:
        _require_mean(self, "df")

    def draw(self, random: Random) -> float:
        z = random.normal()
        return self.mean + self.scale * z * math.sqrt(self.df / (2 * random.gamma(self.df / 2)))

    @property
    def variance(self) -> float:
        return self.scale**2 * self.df / (self.df - 2) if self.df > 2 else math.inf

    @property
    def tail_index(self) -> float:
        return self.df

    def higher_norm(self, order: float) -> float:
        from scipy.special import betaln

        # A ratio of gamma functions of df, as a beta function so that it does not cancel.
        half = order / 2
        log_ratio = betaln(self.df / 2 - half, half) - math.lgamma(half)
        log_moment = _log_normal_moment(order) + half * math.log(self.df / 2) + log_ratio
        return self.scale * math.exp(log_moment / order)


@attrs.frozen
class Pareto(Arm):
    """Rewards from ``scale`` up, with ``P(X > x) = (scale / x) ** shape``."""

    shape: float = attrs.field(validator=real())
    scale: float = attrs.field(default=1.0, validator=real(above=0))

    def __attrs_post_init__(self) -> None:
        _require_mean(self, "shape")

    def draw(self, random: Random) -> float:
        return self.scale * exp(random.exponential() / self.shape)

    @property
    def mean(self) -> float:
        return self.scale * self.shape / (self.shape - 1)

    @property
    def variance(self) -> float:
        return self.mean**2 / (self.shape * (self.shape - 2)) if self.shape > 2 else math.inf

    @property
    def support(self) -> tuple[float, float]:
        return self.scale, math.inf

    @property
    def tail_index(self) -> float:
        return self.shape

    def higher_norm(self, order: float) -> float:
        from scipy.integrate import quad
        from scipy.special import betaln

        # The parts above and below the mean, in units of its distance from the scale.
        shape, gap = self.shape, 1 / (self.shape - 1)
        log_above = (order + 1) * math.log(shape) + betaln(order + 1, shape - order)
        log_above -= shape * math.log1p(gap)
        below = quad(
            lambda t: (1 - t) ** order * math.exp(-(shape + 1) * math.log1p(gap * t)), 0, 1
        )
        log_moment = log_above + math.log1p(shape * gap * below[0] * math.exp(-log_above))
        return self.scale * gap * math.exp(log_moment / order)
