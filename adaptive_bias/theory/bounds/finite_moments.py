"""Bounds on the squared error that need only finite moments.

``v = (E|X - μ| ** 2p) ** (1/p)`` for some ``p > 1``. An argument ``moments`` maps each p on offer
to v, for all the arms or for each, and the best p is used. The constants come from Rio's moment
inequality, and from Doob's inequality on doubling blocks.
"""

import functools
import math
import reprlib
from collections.abc import Mapping, Sequence

import numpy as np

from adaptive_bias.engine.moments import Floats
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_real, check_whole
from adaptive_bias.theory.bounds.choice import FIXED_ARM, Choice
from adaptive_bias.theory.bounds.conditions import check_discounted_pulls, check_nonadaptive
from adaptive_bias.theory.bounds.numerics import minimise, scaled_zeta

ByArm = float | Sequence[float] | Floats
MomentsByOrder = Mapping[float, ByArm]


def _check_p(p: float) -> float:
    if check_real("p", p) <= 1:
        raise InputError(
            f"p is {p}, which is too few moments: this needs one above the second. Give p above 1."
        )
    return float(p)


def _offered(moments: MomentsByOrder, choice: Choice) -> list[tuple[float, Floats]]:
    if not isinstance(moments, Mapping) or not moments:
        raise InputError(
            f"moments is {reprlib.repr(moments)}, but a finite moment above the second is needed. "
            "Give {p: v} for at least one p above 1."
        )
    return [(_check_p(p), choice.by_arm(f"v at p = {p}", v)) for p, v in moments.items()]


def _least(candidates: Sequence[float]) -> float:
    if not candidates:
        raise InputError(
            "With so few moments this needs I_q for some q above 2, which the rarest choices "
            "dominate, and their chances are too rough. Use more runs, or the arm-by-arm bound."
        )
    return float(min(candidates))


def nonadaptive_risk(
    variance: ByArm, choice: Choice = FIXED_ARM, *, adaptive: bool = False
) -> float:
    """Proposition 4.1: with nothing adaptive, ``E[N (m - μ)²]`` equals the variance.

    That is minimax. A fixed arm's MSE is this over ``n_eff``.
    """
    check_nonadaptive(adaptive)
    if not choice.is_independent:
        raise InputError(
            "The choice depends on the data, but this result needs it not to. Use Proposition 4.2."
        )
    return float(choice.average(choice.by_arm("The variance", variance), 1))


def chosen_bias(
    n: int, variance: ByArm, choice: Choice, moments: MomentsByOrder | None = None
) -> float:
    """Jiao et al.: a bound on the chosen arm's absolute bias, when each arm has ``n`` pulls."""
    n = check_whole("n", n, least=1)
    offered = [(1.0, choice.by_arm("The variance", variance))]
    offered += _offered(moments, choice) if moments else []
    roots = choice.dependence_root(np.array([2 * p / (2 * p - 1) for p, _ in offered]))
    spreads = np.sqrt([(2 * p - 1) * choice.average(v, p) / n for p, v in offered])
    return float((spreads * roots).min())


def chosen_risk(
    variance: ByArm, moments: MomentsByOrder, choice: Choice, *, adaptive: bool = False
) -> float:
    """Proposition 4.2: a bound on ``E[N (m - μ)²]`` when only the choice is adaptive."""
    check_nonadaptive(adaptive)
    excesses = [
        (2 * p - 1) * choice.average(v, p) * choice.dependence_root(np.array(p / (p - 1)))
        for p, v in _offered(moments, choice)
        if p >= choice.least_exponent
    ]
    return float(choice.average(choice.by_arm("The variance", variance), 1)) + _least(excesses)


@functools.lru_cache(maxsize=4096)
def _scale(b: int, p: float) -> float:
    """Lemma 4.4's ``A / v``."""
    return float(2 * (2 * p - 1) * scaled_zeta(p, math.log2(b)) ** (1 / p) / math.log(b))


def polynomial_tail_bound(d: float, b: int, p: float, v: float) -> float:
    """Lemma 4.4: ``P((N / log N) (m - μ)² >= d) <= (A / d) ** p``, for a fixed arm at any time.

    ``A = 2 (2p - 1) v ζ(p, log₂ b) ** (1/p) / log 2``. The result is at most 1.
    """
    d, b, p = check_real("d", d, above=0), check_discounted_pulls(b), _check_p(p)
    return float(min(_scale(b, p) * FIXED_ARM.by_arm("v", v)[0] / d, 1.0) ** p)


def _cost_of_choosing(p: float, v: Floats, choice: Choice) -> float:
    def cost(s: Floats) -> Floats:
        norm: Floats = (p / (p - s)) ** (1 / s) * choice.average(v, s)
        return norm * choice.dependence_root(s / (s - 1))  # type: ignore[no-any-return]

    if choice.is_independent:
        return 0.0
    return float(minimise(cost, choice.least_exponent, p, zooms=1)[0])


def finite_moment_risk(b: int, moments: MomentsByOrder, choice: Choice = FIXED_ARM) -> float:
    """Theorem 4.3: a bound ``B`` on ``E[(N / log N) (m - μ)²]``, with everything adaptive."""
    b = check_discounted_pulls(b)
    floors = [
        (_scale(b, p) * p / (p - 1) * float((choice.weights * v).sum()), p, v)
        for p, v in _offered(moments, choice)
        if p > choice.least_exponent
    ]
    candidates: list[float] = []
    for floor, p, v in sorted(floors, key=lambda item: item[0]):
        if floor < min(candidates, default=math.inf):  # Choosing can only add to it.
            candidates.append(floor + _scale(b, p) * _cost_of_choosing(p, v, choice))
    return _least(candidates)


def arm_by_arm_risk(b: int, moments: MomentsByOrder, choice: Choice) -> float:
    """A bound on the same risk as Theorem 4.3's, which rare choices do not inflate.

    Arm k adds at most ``∫ min(p_k, (A_k / d) ** p) dd = p / (p - 1) A_k p_k ** (1 - 1/p)``, by
    Lemma 4.4. That is never more than Hölder's inequality gives, at any exponent.
    """
    b = check_discounted_pulls(b)
    terms = [
        _scale(b, p) * p / (p - 1) * v * choice.weights ** (1 - 1 / p)
        for p, v in _offered(moments, choice)
    ]
    return float(np.min(terms, axis=0).sum())


def power_risk(risk: float, discounted_size: float, r: float = 0.5) -> float:
    """Corollary 4.5, and Theorem 5.7's: a bound on ``(E loss ** r) ** (1/r)``, for ``0 < r < 1``.

    ``risk`` bounds ``E[M loss]``, where M is ``N / log N`` or ``N / log log N``, and
    ``discounted_size`` is ``(E M ** -u) ** (-1/u)`` with ``u = r / (1 - r)``.
    """
    check_real("r", r, above=0, below=1)
    size = check_real("discounted_size", discounted_size, above=0)
    return float(FIXED_ARM.by_arm("risk", risk)[0]) / size


def undiscounted_risk_floor(b: int, variance: float) -> float:
    """Example 4.6: some stopping rule drives ``E[N (m - μ)²]`` up to ``σ² log log b`` or more."""
    growth = math.log(math.log(check_discounted_pulls(b)))
    return float(FIXED_ARM.by_arm("The variance", variance)[0]) * growth
