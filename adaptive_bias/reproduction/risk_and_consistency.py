"""Results of Shin, Ramdas and Rinaldo, "On the bias, risk and consistency of sample means"."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from adaptive_bias import rules
from adaptive_bias.arms import Arm, Bernoulli, Gaussian, StudentT, Uniform
from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.moments import Floats, Moments
from adaptive_bias.experiment import Experiment
from adaptive_bias.reproduction.cases import Case, Comparison, Reference, closed_form
from adaptive_bias.reproduction.hostile_rules import FirstDrawDecides, LargestDiscountedLoss
from adaptive_bias.reproduction.simulator import Simulator
from adaptive_bias.theory.bounds import (
    c_b,
    exponential_tail_bound,
    polynomial_tail_bound,
    sharper_tail_bound,
)

_CROSSING_HORIZON = 300
_CROSSING_CHANCES = {3: 0.67915, 10: 0.52764, 100: 0.28736}
"""By b. The density of the walks that have not yet crossed was convolved from pull to pull."""

_TAIL_HORIZON = 100


def _normalised_loss(outcomes: Outcomes, arms: Sequence[Arm]) -> Floats:
    """``N (m - mean)**2`` at the reported time, by arm and run. Meaningless where N is 0."""
    pulls, means = outcomes.kept_pulls, np.array([[arm.mean] for arm in arms])
    loss: Floats = (outcomes.kept_total - means * pulls) ** 2 / np.maximum(pulls, 1)
    return loss


def _first_draw_decides(simulate: Simulator) -> Iterator[Comparison]:
    for n in (10, 100):
        experiment = Experiment(FirstDrawDecides(), rules.FixedHorizon(n))
        result = simulate(experiment, [Gaussian(0), Gaussian(0)])
        # Half the runs keep one negative draw. The rest average a positive one with n - 1 more.
        bias = -(1 - 1 / n) / math.sqrt(2 * math.pi)
        yield Comparison(f"{n} pulls", result.bias[0], reference=closed_form(bias))
        yield Comparison(f"{n} pulls, MSE", result.mse[0], reference=closed_form(0.5 + 0.5 / n))


def _nonadaptive_risk(simulate: Simulator) -> Iterator[Comparison]:
    shares, times = (0.5, 0.3, 0.2), (10, 40)
    arms = [Gaussian(1, 2), Bernoulli(0.3), Uniform(0, 3)]

    def losses(outcomes: Outcomes) -> Moments:
        loss, pulls = _normalised_loss(outcomes, arms), outcomes.kept_pulls
        return Moments.of([loss, loss / np.maximum(pulls, 1)], pulls > 0)

    experiment = Experiment(rules.FixedAllocation(shares), rules.RandomHorizon(times))
    found = simulate.moments(experiment, arms, losses)
    for k, (arm, share) in enumerate(zip(arms, shares, strict=True)):
        assert arm.variance is not None
        mse = closed_form(arm.variance / _effective_size(share, times))
        normalised = closed_form(arm.variance)
        yield Comparison(f"arm {k}, E N(m−μ)²", found.estimate(0)[k], reference=normalised)
        yield Comparison(f"arm {k}, MSE", found.estimate(1)[k], reference=mse)


def _effective_size(share: float, times: Sequence[int]) -> float:
    """``1 / E[1/N | N > 0]``, where N is binomial at one of these times, all equally likely."""
    chances = [
        (n, math.comb(t, n) * share**n * (1 - share) ** (t - n))
        for t in times
        for n in range(1, t + 1)
    ]
    return sum(chance for _, chance in chances) / sum(chance / n for n, chance in chances)


def _iterated_logarithm(simulate: Simulator) -> Iterator[Comparison]:
    arms, times = [Gaussian(0)], range(1, _CROSSING_HORIZON + 1)

    def crossings(outcomes: Outcomes) -> Moments:
        # Two groups: whether it crossed, over all runs, and the loss, over those that did.
        crossed = (outcomes.reasons & 1) > 0
        values = [crossed, _normalised_loss(outcomes, arms)[0]]
        return Moments.of([values], np.array([np.ones_like(crossed), crossed]))

    for b, chance in _CROSSING_CHANCES.items():
        levels = [math.sqrt(n * math.log(math.log(n))) if n >= b else math.inf for n in times]
        stopping = rules.SumBoundary(0, levels) | rules.FixedHorizon(_CROSSING_HORIZON)
        found = simulate.moments(Experiment(rules.RoundRobin(), stopping), arms, crossings)
        integrated = Reference(chance, 1e-5, "numerical integration")
        least = Reference(math.log(math.log(b)), 0.0, "log log b", "≥")
        yield Comparison(f"b = {b}, share crossed", found.estimate()[0], reference=integrated)
        yield Comparison(f"b = {b}, their E N(m−μ)²", found.estimate()[1], reference=least)


def _tails(
    simulate: Simulator,
    arm: Arm,
    rewinder: LargestDiscountedLoss,
    divisor: Callable[[Floats], Floats],
    bounds: dict[float, float],
) -> Iterator[Comparison]:
    """The chance that ``N (m - mean)**2 / divisor(N)`` reaches each level, beside its bound."""

    def reached(outcomes: Outcomes) -> Moments:
        loss = _normalised_loss(outcomes, [arm]) / divisor(outcomes.kept_pulls.astype(float))
        return Moments.of([loss >= np.array(list(bounds))[:, None]])

    experiment = Experiment(rules.RoundRobin(), rules.FixedHorizon(_TAIL_HORIZON), None, rewinder)
    shares = simulate.moments(experiment, [arm], reached).estimate()
    for i, (level, bound) in enumerate(bounds.items()):
        quantity = f"b = {rewinder.min_pulls}, P(L ≥ {level:.4g})"
        yield Comparison(quantity, shares[i], reference=Reference(bound, 0.0, "tail bound", "≤"))


def _polynomial_tail(simulate: Simulator) -> Iterator[Comparison]:
    arm, p, v = StudentT(5), 2, 5.0  # Its fourth moment is 25.
    for b in (3, 10):
        bounds = {d: polynomial_tail_bound(d, b, p, v) for d in (50.0, 100.0, 200.0)}
        yield from _tails(simulate, arm, LargestDiscountedLoss(0, "log", b), np.log, bounds)


def _exponential_tail(simulate: Simulator) -> Iterator[Comparison]:
    def divisor(pulls: Floats) -> Floats:
        # A unit Gaussian's Bregman loss is half its squared error.
        return 2 * np.log(np.log(pulls))

    for b in (3, 10):
        # Hardly a run reaches the lemma's levels, so a lower one shows that a tail is measured.
        bounds = {c_b(b) / 4: sharper_tail_bound(c_b(b) / 4, b)}
        bounds |= {c_b(b) * d: exponential_tail_bound(d, b) for d in (1, 2, 4)}
        rewinder = LargestDiscountedLoss(0, "log log", b)
        yield from _tails(simulate, Gaussian(0), rewinder, divisor, bounds)


CASES = (
    Case(
        "inconsistency",
        "A N(0, 1) arm is pulled for ever if its first draw is positive, and else never again. "
        "Its bias tends to -0.399 and its MSE to 1/2, not to 0.",
        _first_draw_decides,
    ),
    Case(
        "proposition-4.1",
        "Three unlike arms, allocated at random until a random time. With nothing adaptive, "
        "E N(m−μ)² is the variance, and the MSE is the variance over the effective sample size.",
        _nonadaptive_risk,
    ),
    Case(
        "example-4.6",
        "One N(0, 1) arm, until N ≥ b and its sum reaches sqrt(N log log N), for at most "
        f"{_CROSSING_HORIZON} pulls. The runs that crossed have N(m−μ)² ≥ log log b by "
        "construction. With no horizon every run crosses, so no constant bounds that risk.",
        _iterated_logarithm,
    ),
    Case(
        "lemma-4.4",
        "L = (N / log N)(m−μ)² for a Student t arm with 5 degrees of freedom and p = 2, rewound "
        f"to its largest value from b to {_TAIL_HORIZON} pulls. The paper leaves the bound's "
        "constant unnamed: this one is the library's.",
        _polynomial_tail,
    ),
    Case(
        "lemma-5.9",
        "L = (N / log log N)(m−μ)²/2 for a N(0, 1) arm, rewound to its largest value from b to "
        f"{_TAIL_HORIZON} pulls. The levels are 1/4, 1, 2 and 4 times C_b. The lemma says nothing "
        "of the first, so that one is compared with the library's sharper bound.",
        _exponential_tail,
    ),
)
