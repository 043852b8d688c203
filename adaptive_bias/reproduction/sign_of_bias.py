"""The examples and experiments of Shin, Ramdas and Rinaldo (NeurIPS 2019, arXiv 1905.11397)."""

import math
from collections.abc import Iterator

from adaptive_bias import rules
from adaptive_bias.arms import Bernoulli, Gaussian
from adaptive_bias.experiment import Experiment, Simulation
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.reproduction.cases import Case, Comparison, Reference, closed_form
from adaptive_bias.reproduction.simulator import Simulator
from adaptive_bias.theory.prediction import Sign


def _simulated(value: float, se: float) -> Reference:
    """From a simulator that shares no code with the engine. These are not the paper's numbers."""
    return Reference(value, se, "separate simulation")


def _arm(
    quantity: str, result: Simulation, arm: int, sign: Sign, reference: Reference | None = None
) -> Comparison:
    return Comparison(quantity, result.bias[arm], result.prediction.arms[arm], sign, reference)


def _winner(quantity: str, result: Simulation, reference: Reference | None) -> Comparison:
    assert result.chosen_bias is not None
    predicted = result.prediction.chosen
    return Comparison(quantity, result.chosen_bias, predicted, Sign.POSITIVE, reference)


def _first_success(simulate: Simulator) -> Iterator[Comparison]:
    p = 0.5
    experiment = Experiment(rules.RoundRobin(), rules.SumBoundary(0, 1))
    result = simulate(experiment, [Bernoulli(p), Bernoulli(p)])
    yield _arm("arm 0", result, 0, Sign.POSITIVE, closed_form(p * math.log(1 / p) / (1 - p) - p))


def _brownian_motion(simulate: Simulator) -> Iterator[Comparison]:
    drift, sd, slope, intercept = 1.5, 1.0, 0.5, 1.0
    # A walk overshoots the line, so its bias is a series in the root of the step. That root halves
    # from each walk to the next, and these weights cancel the series' first two powers.
    weights = {16: 1 / 3, 64: -2.0, 256: 8 / 3}
    limit = variance = 0.0
    for steps, weight in weights.items():
        line = rules.SumBoundary(0, intercept, slope=slope / steps)
        increment = Gaussian(drift / steps, sd / math.sqrt(steps))
        result = simulate(Experiment(rules.RoundRobin(), line), [increment])
        per_time = Estimate(steps * result.bias[0].value, steps * result.bias[0].se)
        yield Comparison(f"step 1/{steps}", per_time, result.prediction.arms[0], Sign.POSITIVE)
        limit += weight * per_time.value
        variance += (weight * per_time.se) ** 2
    measured = Estimate(limit, math.sqrt(variance))
    yield Comparison("extrapolated", measured, reference=closed_form(sd**2 / intercept))


def _mean_boundary(simulate: Simulator) -> Iterator[Comparison]:
    horizon = 100
    boundary = rules.MeanBoundary(0, [1.645 / math.sqrt(t) for t in range(1, horizon + 1)])
    experiment = Experiment(rules.RoundRobin(), boundary | rules.FixedHorizon(horizon))
    yield _arm("arm 0", simulate(experiment, [Gaussian(0)]), 0, Sign.POSITIVE)


def _expected_maximum(count: int) -> float:
    """Of independent standard normals: the integral of P(max > x) - P(max < -x) from 0 up."""
    from scipy.integrate import quad

    def tails(x: float) -> float:
        above = math.erfc(x / math.sqrt(2)) / 2
        return 1 - (1 - above) ** count - above**count

    return float(quad(tails, 0, math.inf)[0])


def _largest_draw(simulate: Simulator) -> Iterator[Comparison]:
    for count in (2, 3, 5, 10):
        experiment = Experiment(rules.RoundRobin(), rules.FixedHorizon(count), rules.BestMean())
        result = simulate(experiment, [Gaussian(0)] * count)
        yield _winner(f"best of {count}", result, closed_form(_expected_maximum(count)))


def _optimistic_sampling(simulate: Simulator) -> Iterator[Comparison]:
    arms = [Gaussian(1), Gaussian(2), Gaussian(3)]
    for name, sampler, biases, se in (
        ("greedy", rules.Greedy(), (-0.096, -0.295, -0.150), 0.0015),
        ("UCB", rules.UCB(delta=0.1), (-0.284, -0.360, -0.0045), 0.0025),
        ("Thompson", rules.GaussianThompson(), (-0.204, -0.329, -0.010), 0.0025),
    ):
        result = simulate(Experiment(sampler, rules.FixedHorizon(200)), arms)
        for arm, bias in enumerate(biases):
            yield _arm(f"{name}, arm {arm}", result, arm, Sign.NEGATIVE, _simulated(bias, se))


def _sequential_test(simulate: Simulator) -> Iterator[Comparison]:
    stopping = rules.SLRT(alpha=0.1, w=10) | rules.FixedHorizon(200)
    experiment = Experiment(rules.RoundRobin(), stopping)
    null = simulate(experiment, [Gaussian(0), Gaussian(0)])
    yield _arm("null, arm 0", null, 0, Sign.POSITIVE, _simulated(0.0105, 0.0005))
    yield _arm("null, arm 1", null, 1, Sign.NEGATIVE, _simulated(-0.0103, 0.0005))
    # Only a stop before the horizon rejects. The reference came with no error but its rounding.
    full_length = null.stopped_by[1]
    rejects = Estimate(1 - full_length.value, full_length.se)
    yield Comparison("null, rejects", rejects, reference=_simulated(0.039, 0.0005))
    other = simulate(experiment, [Gaussian(1), Gaussian(0)])
    yield _arm("gap 1, arm 0", other, 0, Sign.POSITIVE, _simulated(0.096, 0.001))
    yield _arm("gap 1, arm 1", other, 1, Sign.NEGATIVE, _simulated(-0.096, 0.001))


def _best_arm(simulate: Simulator) -> Iterator[Comparison]:
    sampler = rules.LilUCB(epsilon=0.01, beta=1, delta=0.005)
    experiment = Experiment(sampler, rules.LilUCBStop(lam=9), rules.MostPulled())
    for gap, reference in ((1, _simulated(0.027, 0.003)), (3, None), (5, None)):
        result = simulate(experiment, [Gaussian(gap), Gaussian(0), Gaussian(-gap)])
        yield _winner(f"chosen, g = {gap}", result, reference)


CASES = (
    Case(
        "example-1",
        "Two Bernoulli(0.5) arms in turn, until arm 0 first succeeds.",
        _first_success,
    ),
    Case(
        "example-2",
        "Brownian motion with drift 1.5, until it reaches the line 1 + t/2. The closed form holds "
        "only as the step shrinks to 0, so it is compared with an extrapolation from three walks.",
        _brownian_motion,
    ),
    Case(
        "example-3",
        "One N(0, 1) arm, until its mean reaches 1.645 / sqrt(t), for at most 100 pulls.",
        _mean_boundary,
    ),
    Case("example-4", "One N(0, 1) draw from each arm, choosing the largest.", _largest_draw),
    Case(
        "figure-1",
        "Optimistic sampling of unit Gaussians with means 1, 2 and 3, for 200 pulls.",
        _optimistic_sampling,
    ),
    Case(
        "figure-2",
        "Two unit Gaussians in turn, until a sequential likelihood ratio test rejects, for at "
        "most 200 pulls.",
        _sequential_test,
    ),
    Case("figure-3", "lil'UCB on unit Gaussians with means g, 0 and -g.", _best_arm),
)
