"""Exact draws from other distributions, each a function of its keys."""

import ctypes
import functools
import math

from adaptive_bias.compilable import RealFunction, call_real
from adaptive_bias.elementary import log
from adaptive_bias.randomness.keys import next_key, step_key, uniform
from adaptive_bias.randomness.normal import normal


def exponential(key: int) -> float:
    """A standard exponential draw."""
    return -log(uniform(key))


def log_gamma_boost(key: int, shape: float) -> float:
    """The log of the factor that turns a Gamma(shape + 1) draw into a Gamma(shape) one."""
    return math.log(uniform(next_key(key ^ 0x5555_5555_5555_5555))) / shape if shape < 1 else 0.0


def _judging_uniform(key: int) -> float:
    # Complemented, so that it is not a key that the normal draw may have used.
    return uniform(next_key(key ^ 0xFFFF_FFFF_FFFF_FFFF))


def gamma_candidate(key: int, shape: float, z: float) -> tuple[float, bool]:
    """The candidate made of ``z = normal(key)``, and whether it is sure to be accepted.

    The log of its chance is ``3 centre`` times the remainder of ``log(root)`` after three terms of
    its series. Bounding that leaves only about 3% / shape of the candidates in doubt.
    """
    centre = shape - 1 / 3
    root, square = 1 + z / math.sqrt(9 * centre), z * z
    slack = (1 - _judging_uniform(key)) * 108 * centre * min(root, 1.0)
    return centre * root * root * root, slack > square * square


def gamma_from_one(key: int, shape: float) -> float:
    """Gamma(shape), or Gamma(shape + 1) below 1 (Marsaglia and Tsang 2000)."""
    shape = shape + 1 if shape < 1 else shape
    centre = shape - 1 / 3
    while True:
        z = normal(key)
        draw, is_sure = gamma_candidate(key, shape, z)
        if is_sure or (
            draw > 0
            and math.log(_judging_uniform(key))
            < 0.5 * z * z + centre - draw + centre * math.log(draw / centre)
        ):
            return draw
        key = next_key(key ^ 0xAAAA_AAAA_AAAA_AAAA)


def gamma(key: int, shape: float) -> float:
    """A gamma draw with scale 1."""
    draw = gamma_from_one(key, shape)
    return draw * math.exp(log_gamma_boost(key, shape)) if shape < 1 else draw


def beta(key: int, other: int, a: float, b: float) -> float:
    """A beta draw, as a ratio of gamma draws with these two keys."""
    x, y = gamma_from_one(key, a), gamma_from_one(other, b)
    if a < 1 or b < 1:
        # In logs, since both draws can underflow at small shapes.
        y *= math.exp(min(log_gamma_boost(other, b) - log_gamma_boost(key, a), 600.0))
    return x / (x + y)


def poisson(key: int, rate: float) -> int:
    """A Poisson draw: by inversion below a rate of 10, else Hörmann's (1993) PTRS."""
    if rate < 10:
        count, mass = 0, math.exp(-rate)
        left = uniform(key) - mass
        while left > 0 and mass > 0:
            count += 1
            mass *= rate / count
            left -= mass
        return count
    b = 0.931 + 2.53 * math.sqrt(rate)
    a = -0.059 + 0.02483 * b
    while True:
        u = uniform(key) - 0.5
        key = next_key(key)
        v = uniform(key)
        key = next_key(key)
        margin = 0.5 - abs(u)
        proposal = (2 * a / margin + b) * u + rate + 0.43
        if proposal < 0 or (margin < 0.013 and v > margin):
            continue
        count = int(proposal)
        if margin >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2):
            return count
        envelope = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b)
        if math.log(envelope) <= count * math.log(rate) - rate - math.lgamma(count + 1.0):
            return count


def binomial(key: int, n: int, p: float) -> int:
    """A binomial draw: by inversion below a mean of 10, else Hörmann's (1993) BTRS."""
    rarer = min(p, 1 - p)
    count = _few_successes(key, n, rarer) if n * rarer < 10 else _many_successes(key, n, rarer)
    return count if p <= 0.5 else n - count


def _few_successes(key: int, n: int, p: float) -> int:
    count, mass = 0, math.exp(n * math.log1p(-p))
    left = uniform(key) - mass
    while left > 0 and mass > 0 and count < n:
        mass *= (n - count) / (count + 1) * p / (1 - p)
        count, left = count + 1, left - mass
    return count


def _many_successes(key: int, n: int, p: float) -> int:
    sd = math.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * sd
    a, mode = -0.0873 + 0.0248 * b + 0.01 * p, int((n + 1) * p)
    while True:
        u, v = uniform(key) - 0.5, uniform(next_key(key))
        key = next_key(next_key(key))
        margin = 0.5 - abs(u)
        proposal = (2 * a / margin + b) * u + n * p + 0.5
        if not 0 <= proposal < n + 1:
            continue
        count = int(proposal)
        if margin >= 0.07 and v <= 0.92 - 4.2 / b:
            return count
        envelope = v * (2.83 + 5.1 / b) * sd / (a / (margin * margin) + b)
        ways = math.lgamma(mode + 1.0) - math.lgamma(count + 1.0)
        ways += math.lgamma(n - mode + 1.0) - math.lgamma(n - count + 1.0)
        if math.log(envelope) <= ways + (count - mode) * math.log(p / (1 - p)):
            return count


_SUMMED_SHAPE = 128


def monotone_gamma(key: int, shape: float, quantile: int) -> float:
    """A gamma draw that, for one key, never falls as the shape rises. Rejection has no such order.

    Each whole unit of shape adds an exponential, and what is left adds a quantile of the next
    uniform, which grows into the next exponential. ``quantile`` is `QUANTILE_ADDRESS`.
    """
    whole, product, units = int(min(shape, _SUMMED_SHAPE)), 1.0, next_key(key)
    for unit in range(whole):
        product *= 1 - uniform(step_key(units, unit, 0))
    if shape == whole:
        return -math.log(product)
    return call_real(quantile, shape - whole, uniform(step_key(units, whole, 0))) - math.log(
        product
    )


def monotone_beta(key: int, other: int, a: float, b: float, quantile: int) -> float:
    """A beta draw that, for the same keys, never falls as ``a`` rises or ``b`` falls."""
    x, y = monotone_gamma(key, a, quantile), monotone_gamma(other, b, quantile)
    if x == y == 0:  # Both underflowed, at tiny shapes, where a quantile is u ** (1 / shape).
        return (
            1.0
            if math.log(uniform(next_key(key))) / a > math.log(uniform(next_key(other))) / b
            else 0.0
        )
    return 1 / (1 + y / x) if x > 0 else 0.0


@functools.lru_cache(maxsize=4096)
def _gamma_quantile(shape: float, u: float) -> float:
    from scipy import special

    return float(special.gammaincinv(shape, u))


def quantile_calls() -> int:
    """How often the slow quantile function has been called."""
    calls = _gamma_quantile.cache_info()
    return calls.hits + calls.misses


_QUANTILE = RealFunction(_gamma_quantile)
QUANTILE_ADDRESS = ctypes.cast(_QUANTILE, ctypes.c_void_p).value or 0
"""The gamma quantile function of (shape, u), for compiled callers."""
