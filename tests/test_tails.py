"""Tail classes and moments, against scipy's distributions and exact arithmetic."""

import decimal
import math

import attrs
import numpy as np
import pytest
from scipy import integrate, optimize, stats

import adaptive_bias as ab
from adaptive_bias.arms import ScipyArm, tails

CLASSES = [
    tails.SubGaussian(1.5),
    tails.SubExponential(2, 3),
    tails.SubGamma(0.7, 2),
    tails.BernoulliFamily(0.3),
    tails.PoissonFamily(2),
    tails.GammaFamily(3, 2.5),
]

# Each family's member with a given mean, the true mean, and some estimates.
FAMILIES = [
    (ab.Gaussian(1, 2), lambda m: stats.norm(m, 2), [-3, 1.1, 6]),
    (ab.Bernoulli(0.3), stats.bernoulli, [0, 0.01, 0.31, 0.9, 1]),
    (ab.Poisson(2), stats.poisson, [0, 0.2, 2.1, 9]),
    (ab.Exponential(2), lambda m: stats.expon(scale=m), [0.01, 1.9, 15]),
    (ScipyArm(stats.gamma(3, scale=2)), lambda m: stats.gamma(3, scale=m / 3), [0.5, 6.5, 20]),
    (ScipyArm(stats.norm(1, 2)), lambda m: stats.norm(m, 2), [4]),
    (ScipyArm(stats.bernoulli(0.3)), stats.bernoulli, [0.8]),
    (ScipyArm(stats.poisson(2)), stats.poisson, [5]),
]

LAWS = [
    (ab.Gaussian(1, 2), stats.norm(1, 2)),
    (ab.Exponential(3), stats.expon(scale=3)),
    (ab.Uniform(-1, 2), stats.uniform(-1, 3)),
    (ab.StudentT(9, 1, 2), stats.t(9, 1, 2)),
    (ab.Pareto(9, 2), stats.pareto(9, scale=2)),
    (ab.Bernoulli(0.2), stats.bernoulli(0.2)),
    (ab.Poisson(0.3), stats.poisson(0.3)),
    (ab.Poisson(90), stats.poisson(90)),
    (
        ab.Finite([-3, 0, 1], [0.1, 0.2, 0.7]),
        stats.rv_discrete(values=([-3, 0, 1], [0.1, 0.2, 0.7])),
    ),
]


def expect(law, function):
    if hasattr(law, "pmf"):
        values = np.arange(-5, 400)
        values = values[law.pmf(values) > 0]
        return float((law.pmf(values) * function(values)).sum())
    low, high = law.support()
    halves = ((low, law.mean()), (law.mean(), high))

    def weighted(x):
        return function(x) * density if (density := law.pdf(x)) > 0 else 0

    return sum(integrate.quad(weighted, *half)[0] for half in halves)


@pytest.mark.parametrize(("arm", "member", "estimates"), FAMILIES, ids=lambda x: str(x)[:24])
def test_bregman_loss_is_kl(arm, member, estimates):
    assert arm.tail.is_kl
    for estimate in estimates:
        one, truth = member(estimate), member(arm.mean)
        log = "logpmf" if hasattr(one, "pmf") else "logpdf"
        kl = expect(one, lambda x, a=one, b=truth, log=log: getattr(a, log)(x) - getattr(b, log)(x))
        assert arm.tail.loss(estimate, arm.mean) == pytest.approx(kl, rel=1e-7)


@pytest.mark.parametrize("tail", CLASSES, ids=lambda tail: type(tail).__name__)
def test_the_conjugate_is_the_legendre_transform(tail):
    rates = np.linspace(-6, 6, 600_001)
    custom = tails.CustomTail(tail.psi)
    for x in (-0.25, -0.01, 0.2, 0.65):
        assert tail.conjugate(x) == pytest.approx((rates * x - tail.psi(rates)).max(), rel=1e-4)
    deviations = np.array([-50, -0.29, -1e-9, 0, 1e-6, 0.5, 40])
    assert custom.conjugate(deviations) == pytest.approx(
        tail.conjugate(deviations), rel=1e-9, abs=0
    )


@pytest.mark.parametrize(
    "tail",
    [*CLASSES, tails.CustomTail(lambda x: -np.log1p(-x * x))],
    ids=lambda tail: type(tail).__name__,
)
@pytest.mark.parametrize("level", [1e-20, 1e-3, 0.3])
def test_both_branches_invert_the_conjugate(tail, level):
    low, high = tail.inverse(level)
    assert low < 0 < high
    assert tail.conjugate([low, high]) == pytest.approx([level, level], rel=1e-6, abs=0)


def test_edges():
    coin = tails.BernoulliFamily(0.3)
    assert coin.loss([0, 1], 0.3) == pytest.approx([-math.log(0.7), -math.log(0.3)], rel=1e-15)
    assert coin.loss([-0.01, 1.01], 0.3).tolist() == [math.inf] * 2
    assert coin.inverse(5) == (-0.3, 0.7)
    upper = optimize.brentq(lambda m: stats.entropy([m, 1 - m], [0.3, 0.7]) - 0.5, 0.3, 1)
    assert coin.inverse(0.5) == (-0.3, pytest.approx(upper - 0.3))
    for p in (0, 1):
        sure = tails.BernoulliFamily(p)
        assert sure.loss([p, 0.5], p).tolist() == [0, math.inf]
        assert sure.inverse(3) == (0, 0)
    assert tails.PoissonFamily(2).inverse(3)[0] == -2
    assert tails.GammaFamily(1).loss(1e-30, 1) == pytest.approx(30 * math.log(10) - 1)
    assert tails.CustomTail(coin.psi).conjugate([-0.3, 0.7]) == pytest.approx(
        coin.loss([0, 1], 0.3)
    )
    assert tails.FiniteMoments(3).inverse(1) == (-math.inf, math.inf)


@pytest.mark.parametrize("x", [1e-12, -1e-7, 2.9e-4, 3.1e-4, -0.01])
def test_small_deviations_do_not_cancel(x):
    with decimal.localcontext(prec=60):
        p = decimal.Decimal.from_float(0.3)
        m = p + decimal.Decimal(x)
        kl = m * (m / p).ln() + (1 - m) * ((1 - m) / (1 - p)).ln()
    assert tails.BernoulliFamily(0.3).conjugate(x) == pytest.approx(float(kl), rel=1e-11, abs=0)


@pytest.mark.parametrize(("arm", "law"), LAWS, ids=lambda x: str(x)[:20])
def test_central_moments(arm, law):
    for order in (2, 2.6, 7):
        moment = expect(law, lambda x, order=order: abs(x - arm.mean) ** order)
        assert arm.central_moment(order) == pytest.approx(moment, rel=1e-7)


@pytest.mark.parametrize(
    "arm", [ab.Poisson(1e9), ab.StudentT(1e12)], ids=lambda tail: type(tail).__name__
)
def test_moments_near_the_normal_limit(arm):
    assert arm.central_moment(6) == pytest.approx(15 * arm.variance**3, rel=1e-4)


@pytest.mark.parametrize(
    ("arm", "law"),
    [pair for pair in LAWS if pair[0].tail.is_sub_psi]
    + [(ScipyArm(law), law) for law in (stats.beta(2, 5), stats.gamma(2, loc=1), stats.chi2(3))],
    ids=lambda x: str(x)[:20],
)
def test_psi_bounds_the_log_mgf(arm, law):
    for rate in (-0.3, 0.05, 0.25):
        truth = math.log(expect(law, lambda x, rate=rate: np.exp(rate * (x - arm.mean))))
        assert truth <= arm.tail.psi(rate) + 1e-8
        assert not arm.tail.is_kl or truth == pytest.approx(arm.tail.psi(rate), abs=1e-8)


def test_what_is_not_known_is_not_guessed():
    @attrs.frozen
    class Own(ab.Arm):
        mean: float = 0.0

        def draw(self, random):
            return random.normal()

    @attrs.frozen
    class Contaminated(ab.Gaussian):
        def draw(self, random):
            return random.normal() / random.uniform() ** 0.1

    assert Own().tail is None
    assert math.isnan(Own().central_moment(2))
    assert Contaminated(0).tail is None
    assert math.isnan(Contaminated(0).central_moment(4))
    assert ab.StudentT(3).tail == tails.FiniteMoments(3)
    assert ab.StudentT(3).central_moment(3) == ab.Pareto(4).central_moment(5) == math.inf
    assert ScipyArm(stats.t(3.5)).central_moment(4) == math.inf
    assert ScipyArm(stats.laplace()).central_moment(4) == pytest.approx(24)
    assert not ScipyArm(stats.lognorm(1)).tail.is_sub_psi


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tails.CustomTail(lambda x: x * x + 1), "0 there"),
        (lambda: tails.CustomTail(np.expm1), "never negative"),
        (lambda: tails.CustomTail(math.cosh), "NumPy"),
        (lambda: tails.SubGaussian().conjugate([1, math.nan]), "no NaN"),
        (lambda: tails.SubGaussian().inverse(-1), "at least 0"),
        (lambda: tails.PoissonFamily(2).loss(1, 3), "true mean"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ab.InputError, match=message):
        call()
