"""A sharper bound than Theorem 5.7's, on the same risk. docs/risk.md derives it.

At any time, ``(N / log log N) D`` is at most ``Z``, its supremum over all ``N >= b``.
"""

import functools
import math

import numpy as np

from adaptive_bias.engine.moments import Floats
from adaptive_bias.parameters import check_real
from adaptive_bias.theory.bounds.conditions import check_discounted_pulls
from adaptive_bias.theory.bounds.numerics import minimise, scaled_zeta

_LEVELS, _RATES = 600, 160


def _log_tail(z: Floats, b: int) -> tuple[Floats, Floats]:
    """For each z above 1, the log of the bound on ``P(Z >= z)``, and the growth η that gives it."""
    log_b = math.log(b)

    def log_tail(log_log_growth: Floats) -> Floats:
        log_growth = np.exp(log_log_growth)
        s = z[:, None] * np.exp(-log_growth)
        return np.log(2 * scaled_zeta(s, log_b / log_growth)) - s * math.log(log_b)  # type: ignore[no-any-return]

    # The best log η falls as 1/z, so search on a log scale.
    highest = np.log(np.log(z))
    values, best = minimise(log_tail, highest - np.log(z) - 6, highest, points=8, zooms=3)
    return values, np.exp(np.exp(best))


def sharper_tail_bound(z: float, b: int) -> float:
    """A bound on ``P((N / log log N) D >= z)`` for a fixed arm at any time. It is at most 1."""
    z, b = check_real("z", z, least=0), check_discounted_pulls(b)
    # Near z = 1 the series diverges.
    return 1.0 if z < 1.001 else math.exp(min(0.0, _log_tail(np.array([z]), b)[0][0]))


@functools.lru_cache(maxsize=256)
def _cumulants(b: int) -> tuple[Floats, Floats]:
    """Some rates λ, and an upper bound on ``log E exp(λ Z)`` at each."""
    decay = math.log(math.log(b))
    levels = 1 + (10 + 40 / decay) * np.linspace(0, 1, _LEVELS + 1)[1:] ** 2
    log_tail, growth = _log_tail(levels, b)
    tail = np.exp(np.minimum(log_tail, 0))
    # Past the last level, each term of the series falls at least at this rate.
    last_rate = decay / growth[-1]
    rates = last_rate * np.sin(np.linspace(1e-3, np.pi / 2, _RATES, endpoint=False)) ** 2
    # E exp(λZ) - 1 = ∫ λ exp(λz) P(Z >= z) dz. Each step takes the tail at its left end, so the
    # sum is an upper bound, not an approximation.
    grown = np.expm1(rates[:, None] * levels)
    steps = grown[:, 0] + (np.diff(grown) * tail[:-1]).sum(axis=1)
    beyond = tail[-1] * (1 + grown[:, -1]) * rates / (last_rate - rates)
    return rates, np.log1p(steps + beyond)


def sharper_risk(b: int, information: float = 0.0) -> float:
    """A bound on ``E[(N / log log N) D]`` with everything adaptive.

    It is the least ``(I + log E exp(λ Z)) / λ``.

    Examples
    --------
    >>> import math
    >>> round(sharper_risk(10, math.log(3)), 1)
    7.4
    """
    rates, cumulants = _cumulants(check_discounted_pulls(b))
    return float(((check_real("information", information, least=0) + cumulants) / rates).min())
