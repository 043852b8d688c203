"""Any frozen scipy.stats distribution as an arm, and the check on a user's list of arms."""

import contextlib
import functools
import math
import numbers
import reprlib
import warnings
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import tails
from adaptive_bias.arms.base import Arm
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_list
from adaptive_bias.randomness import Random

MAX_ARMS = 100_000


def _is_frozen_distribution(candidate: object) -> bool:
    return all(hasattr(candidate, name) for name in ("dist", "args", "kwds", "ppf"))


@attrs.frozen(repr=False)
class ScipyArm(Arm):
    """Rewards from a frozen scipy.stats distribution, drawn through its quantile function.

    A frozen distribution in a list of arms is wrapped in this class for you.
    """

    distribution: Any

    def __attrs_post_init__(self) -> None:
        if not _is_frozen_distribution(self.distribution):
            raise InputError(
                f"{reprlib.repr(self.distribution)} is not a frozen scipy.stats distribution. "
                "Call it with its parameters, as in scipy.stats.gamma(2)."
            )
        if not math.isfinite(self.mean) or self._tail_power <= 1:
            raise InputError(
                f"{self!r} has no finite mean, so it has no bias. Check its parameters, "
                "or use a distribution with lighter tails."
            )

    def __repr__(self) -> str:
        frozen = self.distribution
        arguments = [*map(str, frozen.args), *(f"{k}={v}" for k, v in frozen.kwds.items())]
        return f"scipy.stats.{frozen.dist.name}({', '.join(arguments)})"

    __str__ = __repr__

    def _described(self) -> dict[str, Any]:
        frozen = self.distribution
        return {"name": f"scipy.stats.{frozen.dist.name}", "args": frozen.args, **frozen.kwds}

    def draw(self, random: Random) -> float:
        return float(self.quantiles(np.array(random.uniform())))

    def quantiles(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """The rewards at these points of the distribution function."""
        return np.asarray(self.distribution.ppf(shares), dtype=np.float64)

    def _statistic(self, letter: str) -> float:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # scipy warns of the missing moments that we ask about
            value = np.asarray(self.distribution.stats(letter))
        if value.size != 1:
            raise InputError(f"{self!r} is {value.size} distributions. Give one for each arm.")
        return float(value.item())

    @functools.cached_property
    def _tail_power(self) -> float:
        """The exponent of a tail that falls as a power, or infinity if none is seen.

        For some families, such as ``invweibull``, scipy gives a number for a moment that does
        not exist, by applying a formula outside its range.
        """
        frozen, power = self.distribution, math.inf
        if hasattr(frozen.dist, "pmf"):
            return power
        for end, quantile in zip(self.support, (frozen.ppf, frozen.isf), strict=True):
            if math.isfinite(end):
                continue
            with warnings.catch_warnings(), contextlib.suppress(ArithmeticError, RuntimeError):
                warnings.simplefilter("ignore")
                # With exponent a, the gaps between these quantiles grow by 10 ** (1 / a).
                gaps = np.abs(np.diff(quantile([1e-6, 1e-7, 1e-8, 1e-9])))
                near, far = np.diff(np.log10(gaps))
                if far > 0.1 and abs(far - near) < 1e-3 * far:
                    power = min(power, round(float(1 / far), 3))
        return power

    @functools.cached_property
    def mean(self) -> float:
        return self._statistic("m")

    @functools.cached_property
    def variance(self) -> float:
        variance = self._statistic("v")
        return variance if variance >= 0 and self._tail_power > 2 else math.inf

    @property
    def support(self) -> tuple[float, float]:
        low, high = self.distribution.support()
        return float(low), float(high)

    @property
    def whole_valued(self) -> bool:
        family = self.distribution.dist
        if not hasattr(family, "pmf"):
            return False
        steps = np.diff(getattr(family, "xk", np.zeros(1)))
        return bool(self.distribution.median() % 1 == 0 and np.all(steps % 1 == 0))

    @functools.cached_property
    def tail_index(self) -> float:
        known = Arm.tail_index.fget(self)  # type: ignore[attr-defined]
        if known == 2 and math.isfinite(self._statistic("k")):
            return min(4.0, self._tail_power)
        return float(known)

    @property
    def tail(self) -> tails.Tail | None:
        from scipy import stats

        family, sd, low = type(self.distribution.dist), math.sqrt(self.variance), self.support[0]
        if family is type(stats.norm):
            return tails.GaussianFamily(sd)
        if family is type(stats.bernoulli) and low == 0:
            return tails.BernoulliFamily(self.mean)
        if family is type(stats.poisson) and low == 0 and self.mean > 0:
            return tails.PoissonFamily(self.mean)
        if family in map(type, (stats.expon, stats.gamma, stats.erlang, stats.chi2)):
            shape = ((self.mean - low) / sd) ** 2
            # With a smaller shape a reward can round to 0, where the KL divergence is infinite.
            if low == 0 and shape >= 0.1:
                return tails.GammaFamily(self.mean, shape)
            return tails.SubGamma(sd, sd / math.sqrt(shape))
        return Arm.tail.fget(self)  # type: ignore[attr-defined,no-any-return]

    def central_norm(self, order: float) -> float:
        # Quadrature can miss a far tail without a warning, so trust only scipy's kurtosis.
        if order == 4 and self._tail_power > 4 and self.tail_index >= 4:
            kurtosis = self._statistic("k") + 3
            if kurtosis >= 1:
                return float(math.sqrt(self.variance) * kurtosis**0.25)
        return Arm.central_norm(self, order)


def as_arms(arms: Iterable[Any]) -> tuple[Arm, ...]:
    """Check a user's arms, wrapping frozen scipy.stats distributions."""
    items = check_list("arms", arms)
    if len(items) > MAX_ARMS:
        raise InputError(f"There are {len(items):,} arms. Use at most {MAX_ARMS:,}.")
    return tuple(_as_arm(number, item) for number, item in enumerate(items))


def _as_arm(number: int, item: Any) -> Arm:
    if _is_frozen_distribution(item):
        return ScipyArm(item)
    if not isinstance(item, Arm):
        raise InputError(
            f"Arm {number} is {reprlib.repr(item)}, which is not a distribution. Give one such as "
            "Gaussian(0.5), Bernoulli(0.5) or scipy.stats.gamma(2)."
        )
    mean = getattr(item, "mean", None)
    if not isinstance(mean, numbers.Real) or not math.isfinite(mean):
        raise InputError(
            f"Arm {number}, {item!r}, has no finite mean (its mean is {mean!r}), so it has no "
            "bias. Give it a field or property `mean` that holds a finite number."
        )
    return item
