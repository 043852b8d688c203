"""Bounds on the Bregman loss ``D`` of a sub-ψ arm."""

import math
import reprlib
from collections.abc import Mapping, Sequence

import numpy as np

from adaptive_bias.arms.tails import Tail
from adaptive_bias.engine.moments import Floats
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_probabilities, check_real, check_reals, check_whole
from adaptive_bias.theory.bounds.conditions import (
    check_discounted_pulls,
    check_nonadaptive,
    check_stopping_time,
    check_sub_psi,
)
from adaptive_bias.theory.bounds.finite_moments import power_risk
from adaptive_bias.theory.bounds.numerics import minimise


def c_b(b: int) -> float:
    """``C_b = 4e (1 + 1 / log log b)``, the constant of Lemma 5.9 and Theorem 5.7."""
    return 4 * math.e * (1 + 1 / math.log(math.log(check_discounted_pulls(b))))


def c_r(r: float) -> float:
    """``C_r``, the least ``2 ** (q/r) r² / (e (r - q) (q - 1))`` over ``1 < q < r``."""
    r = check_real("r", r, above=1)
    # The derivative in q vanishes at a root of a quadratic.
    slope = math.log(2) * (r - 1) / r
    gap = 2 * (r - 1) / (slope + 2 + math.hypot(slope, 2))
    return float(2 ** ((1 + gap) / r) * r**2 / (math.e * (r - 1 - gap) * gap))


def nonadaptive_bregman_risk(*, adaptive: bool = False) -> float:
    """With nothing adaptive, ``E[N D] <= 2``."""
    check_nonadaptive(adaptive)
    return 2.0


def deviation_bound(
    d: float,
    pulls: int | Sequence[int],
    chances: Sequence[float] | None = None,
    *,
    rewound: bool = False,
) -> float:
    """A bound on ``P(D >= d)`` for a fixed arm at a stopping time. It is at most 1.

    Given the sure least ``pulls`` b, it is ``2 exp(-d b)``. Given the values of N and their
    ``chances`` (equal by default), it is the least ``2 (E exp(-(q - 1) d N)) ** (1/q)``.
    """
    check_stopping_time(rewound)
    d = check_real("d", d, least=0)
    counts = np.array(check_reals("pulls", pulls if np.ndim(pulls) else [pulls], least=1))
    weights = np.full(len(counts), 1 / len(counts))
    if chances is not None:
        weights = np.array(check_probabilities("chances", chances))
    if len(weights) != len(counts):
        raise InputError(
            f"There are {len(counts)} values of pulls but {len(weights)} chances. "
            "Give one chance for each value."
        )
    counts, weights = counts[weights > 0], weights[weights > 0]
    least = counts.min()

    def exponent(inverse_q: Floats) -> Floats:
        terms = weights * np.exp(-(1 / inverse_q[:, None] - 1) * d * (counts - least))
        return inverse_q * np.log(terms.sum(axis=1)) - (1 - inverse_q) * d * least  # type: ignore[no-any-return]

    return min(1.0, 2 * math.exp(min(-d * least, float(minimise(exponent, 0, 1, zooms=3)[0]))))


def _check_size(name: str, size: float, b: int) -> float:
    if check_real(name, size) < b * (1 - 1e-9):
        raise InputError(
            f"{name} is {size}, which is below b = {b}, so b pulls are not sure. Give a lower b."
        )
    return max(size, b)


def stopped_risk(
    b: int, n_eff: float, n_eff_r: Mapping[float, float] | None = None, *, rewound: bool = False
) -> float:
    """A bound ``U`` on ``E D`` for a fixed arm at a stopping time.

    It is the least of ``2e (1 + log(n_eff / b)) / n_eff`` and each ``C_r / n_eff_r[r]``, where
    ``n_eff = 1 / E[1/N]`` and ``n_eff_r[r] = (E N ** -r) ** (-1/r)`` for some ``r > 1``.
    """
    check_stopping_time(rewound)
    b = check_whole("b", b, least=1)
    n_eff = _check_size("n_eff", n_eff, b)
    if not isinstance(n_eff_r, Mapping | None):
        raise InputError(f"n_eff_r is {reprlib.repr(n_eff_r)}. Give a mapping from r to its size.")
    by_power = (c_r(r) / _check_size(f"n_eff_r[{r}]", n, b) for r, n in (n_eff_r or {}).items())
    return min([2 * math.e * (1 + math.log(n_eff / b)) / n_eff, *by_power])


def stopped_bias(
    tail: Tail,
    b: int,
    n_eff: float,
    n_eff_r: Mapping[float, float] | None = None,
    *,
    rewound: bool = False,
) -> tuple[float, float]:
    """The least and the greatest bias of a fixed arm at a stopping time, from ``ψ*(bias) <= U``."""
    return check_sub_psi(tail).inverse(stopped_risk(b, n_eff, n_eff_r, rewound=rewound))


def sub_gaussian_bias(tail: Tail, risk: float, discounted_size: float) -> float:
    """A bound on the absolute bias at any time, where ``D >= (m - μ)² / (2σ²)``.

    ``risk`` bounds ``E[(N / log log N) D]``, and ``discounted_size`` is ``1 / E[log log N / N]``.
    """
    if (sd := check_sub_psi(tail).sub_gaussian_sd) == math.inf:
        raise InputError(
            f"{tail} is not sub-Gaussian, so its Bregman loss does not limit the squared error. "
            "Use Corollary 4.5."
        )
    return sd * math.sqrt(2 * power_risk(risk, discounted_size))


def exponential_tail_bound(d: float, b: int) -> float:
    """Lemma 5.9: ``P((N / log log N) D >= c_b(b) d) <= 2 exp(-d)``, for ``d >= 1``.

    It holds for a fixed arm at any time. The threshold is ``c_b(b) * d``, not ``d``.
    """
    check_discounted_pulls(b)
    return 2 * math.exp(-check_real("d", d, least=1))


def bregman_risk(b: int, information: float = 0.0) -> float:
    """Theorem 5.7: ``E[(N / log log N) D] <= C_b (I + 1.25)``, with everything adaptive."""
    return c_b(b) * (check_real("information", information, least=0) + 1.25)
