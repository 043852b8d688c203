"""The bounds as formulas, against reference values and slow, direct computations."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, special

import adaptive_bias as ab
from adaptive_bias.arms import tails
from adaptive_bias.theory import bounds
from adaptive_bias.theory.bounds.numerics import scaled_zeta

CHANCES, V = np.array([0.2, 0.3, 0.5]), np.array([1.0, 4.0, 2.0])
CHOICE = bounds.Choice(CHANCES)


def least(function, low, high):
    return optimize.minimize_scalar(function, bounds=(low, high), method="bounded").fun


def dependence(q):
    """By definition: the joint law of a choice and data that fix it, against their product."""
    product = np.outer(CHANCES, CHANCES)
    return (product * abs(np.diag(CHANCES) / product - 1) ** q).sum()


def scale(b, p):
    return 2 * (2 * p - 1) * special.zeta(p, math.log2(b)) ** (1 / p) / math.log(2)


def direct_tail(z, b):
    def series(eta):
        return math.log(eta) ** (-z / eta) * special.zeta(z / eta, math.log(b) / math.log(eta))

    return min(1, 2 * math.exp(least(lambda eta: math.log(series(eta)), 1.01, z))) if z > 1.1 else 1


def test_constants():
    assert [bounds.c_b(b) for b in (3, 10, 100)] == pytest.approx([126.49, 23.91, 17.99], abs=5e-3)
    assert [bounds.c_r(r) for r in (1.5, 2, 5)] == pytest.approx([23.519, 9.825, 3.419], abs=5e-4)
    assert bounds.bregman_risk(10, math.log(3)) == pytest.approx(56.2, abs=0.05)


def test_zeta():
    s, a = np.meshgrid([1.001, 1.5, 4, 20, 60], [0.3, 1.6, 30, 900])
    assert scaled_zeta(s, a) == pytest.approx(special.zeta(s, a) * a**s, rel=1e-9)


@pytest.mark.parametrize("q", [1, 1.5, 2, 3])
def test_dependence(q):
    assert CHOICE.dependence(q) == pytest.approx(dependence(q))
    assert bounds.Choice(CHANCES, adaptive=False).dependence(q) == 0
    if q <= 2:
        assert bounds.Choice([0.25] * 4).dependence(q) == pytest.approx(
            bounds.largest_dependence(4, q)
        )


def test_finite_moment_formulas():
    a = scale(5, 3) * V
    assert bounds.polynomial_tail_bound(90, 5, 3, 4) == pytest.approx((a[1] / 90) ** 3)
    assert bounds.polynomial_tail_bound(0.1, 5, 3, 4) == 1

    def theorem(s):
        spread = (3 / (3 - s) * CHANCES @ a**s) ** (1 / s)
        return 1.5 * CHANCES @ a + spread * dependence(s / (s - 1)) ** (1 - 1 / s)

    def holder(s):
        return (3 / (3 - s)) ** (1 / s) * a @ CHANCES ** (1 - 1 / s)

    best = least(theorem, 1.05, 2.99)
    assert best <= bounds.finite_moment_risk(5, {3: V}, CHOICE) <= best * 1.001
    by_arm = sum(
        integrate.quad(lambda d, p=p, a=a_k: min(p, (a / d) ** 3), 0, np.inf, limit=200)[0]
        for p, a_k in zip(CHANCES, a, strict=True)
    )
    assert bounds.arm_by_arm_risk(5, {3: V}, CHOICE) == pytest.approx(by_arm, rel=1e-6)
    assert by_arm < least(holder, 1, 2.99)
    excess = 5 * (CHANCES @ V**3) ** (1 / 3) * dependence(1.5) ** (1 / 1.5)
    assert bounds.chosen_risk(1, {3: V}, CHOICE) == pytest.approx(1 + excess)
    assert bounds.chosen_bias(4, V, CHOICE) == pytest.approx(math.sqrt(CHANCES @ V * 2 / 4))
    many = bounds.Choice([0.01] * 100)
    general = math.sqrt(3 * 1.7) * many.dependence(4 / 3) ** 0.75
    assert bounds.chosen_bias(1, 1, many, {2: 1.7}) == pytest.approx(general)
    assert bounds.undiscounted_risk_floor(100, 4) == pytest.approx(6.1087, abs=1e-4)


def test_stopped_formulas():
    assert bounds.deviation_bound(0.5, 6) == pytest.approx(2 * math.exp(-3))
    pulls, chances = np.array([1, 40]), np.array([0.001, 0.999])
    best = least(lambda q: 2 * (chances @ np.exp(-(q - 1) * 0.5 * pulls)) ** (1 / q), 1, 3)
    assert bounds.deviation_bound(0.5, pulls, chances) == pytest.approx(best, rel=1e-3)
    assert bounds.stopped_risk(2, 20) == pytest.approx(2 * math.e * (1 + math.log(10)) / 20)
    assert bounds.stopped_risk(2, 20, {2: 19, 5: 3}) == pytest.approx(9.825 / 19, rel=1e-4)
    size = 3 * math.sqrt(2 * bounds.stopped_risk(2, 20))
    assert bounds.stopped_bias(tails.SubGaussian(3), 2, 20) == pytest.approx((-size, size))
    assert bounds.exponential_tail_bound(3, 10) == pytest.approx(2 * math.exp(-3))


def test_the_sharper_bound_is_just_above_its_integral():
    levels = np.linspace(0, 60, 1201)
    tail = np.array([direct_tail(z, 10) for z in levels])
    for z in (0.5, 4, 8, 30):
        assert bounds.sharper_tail_bound(z, 10) == pytest.approx(direct_tail(z, 10), rel=1e-2)

    def risk(rate):
        mgf = 1 + integrate.trapezoid(rate * np.exp(rate * levels) * tail, levels)
        return (math.log(3) + math.log(mgf)) / rate

    best = least(risk, 0.01, 0.7)
    assert best <= bounds.sharper_risk(10, math.log(3)) <= best * 1.01


@pytest.mark.parametrize("b", [3, 4, 10, 1000, 2_000_000_000])
def test_the_sharper_bound_implies_the_papers(b):
    for information in (0, 1, math.log(100_000)):
        assert bounds.sharper_risk(b, information) < bounds.bregman_risk(b, information) / 3
    for d in (1, 3, 20):
        assert bounds.sharper_tail_bound(bounds.c_b(b) * d, b) < bounds.exponential_tail_bound(d, b)


ROUGH = bounds.Choice([0.999, 0.001], rough=True)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: bounds.c_b(2), "at least 3"),
        (lambda: bounds.c_r(1), "above 1"),
        (lambda: bounds.bregman_risk(2), "at least 3"),
        (lambda: bounds.sharper_risk(2), "at least 3"),
        (lambda: bounds.sharper_risk(3, -1), "at least 0"),
        (lambda: bounds.exponential_tail_bound(0.5, 3), "at least 1"),
        (lambda: bounds.exponential_tail_bound(2, 1), "at least 3"),
        (lambda: bounds.polynomial_tail_bound(9, 2, 2, 1), "at least 3"),
        (lambda: bounds.polynomial_tail_bound(9, 3, 1, 1), "too few moments"),
        (lambda: bounds.polynomial_tail_bound(9, 3, 2, math.inf), "too few moments"),
        (lambda: bounds.finite_moment_risk(3, {}), "above the second"),
        (lambda: bounds.finite_moment_risk(3, {2: [1, 2]}, CHOICE), "one for each"),
        (lambda: bounds.finite_moment_risk(3, {1.5: 1}, ROUGH), "rarest choices"),
        (lambda: bounds.chosen_risk(1, {1.5: 1}, ROUGH), "rarest choices"),
        (lambda: bounds.chosen_risk(1, {2: 2}, CHOICE, adaptive=True), "depend on the rewards"),
        (lambda: bounds.nonadaptive_risk(1, CHOICE), "depends on the data"),
        (lambda: bounds.nonadaptive_bregman_risk(adaptive=True), "depend on the rewards"),
        (lambda: bounds.power_risk(1, 1, r=1), "below 1"),
        (lambda: bounds.stopped_risk(1, 5, rewound=True), "not a stopping time"),
        (lambda: bounds.deviation_bound(1, 5, rewound=True), "not a stopping time"),
        (lambda: bounds.stopped_risk(9, 5), "not sure"),
        (lambda: bounds.stopped_bias(tails.FiniteMoments(5), 1, 5), "not sub-ψ"),
        (lambda: bounds.sub_gaussian_bias(tails.PoissonFamily(1), 5, 5), "not sub-Gaussian"),
        (lambda: bounds.largest_dependence(3, 2.5), "at most 2"),
    ],
)
def test_a_failed_condition_is_refused(call, reason):
    with pytest.raises(ab.InputError, match=reason):
        call()
