"""No bound is exceeded on a sweep of designs and arms, and a wrong bound is."""

import itertools

import attrs
import numpy as np
import pytest

import adaptive_bias as ab
from adaptive_bias.theory import adaptivity, applicable

RUNS = 3000
ARMS = [
    [ab.Gaussian(0)] * 3,
    [ab.Gaussian(0, 0.3), ab.Gaussian(0.2, 3), ab.Uniform(-1, 1)],
    [ab.Bernoulli(0.05), ab.Bernoulli(0.5), ab.Finite([-3, 0, 1], [0.1, 0.2, 0.7])],
    [ab.Exponential(1), ab.Poisson(0.7), ab.Exponential(0.5)],
    [ab.StudentT(2.5), ab.Pareto(3, 0.1), ab.StudentT(5)],
]
SAMPLING = [
    (ab.RoundRobin(), ab.FixedHorizon(90)),
    (ab.UniformSampler(), ab.FixedHorizon(5)),
    (ab.RoundRobin(), ab.MeanBoundary(0, 0.6).after_pulls(3) | ab.FixedHorizon(150)),
    (ab.Greedy(), ab.FixedHorizon(60)),
    (
        ab.UCB(0.1, initial_pulls=10),
        ab.MeanBoundary(None, 1).after_pulls(10) | ab.FixedHorizon(120),
    ),
]


def reporting(arms):
    means = [arm.mean for arm in arms]
    return [
        (ab.BestMean(), None),
        (ab.RandomArm(), None),
        (ab.RankWeighted([0.7, 0.3]), ab.FixedTime(20, min_pulls=3)),
        (ab.FixedArm(1), ab.Peak()),
        (ab.BestMean(), ab.Peak(3)),
        (ab.WorstMean(), ab.Trough(10)),
        (ab.MostPulled(), ab.LastCrossing(0.6, 3)),
        (ab.BestMean(), ab.LargestDeviation(means, 3)),
        (ab.RandomArm(), ab.LargestDeviation(means, 10)),
    ]


def sweep():
    cases = [
        (ab.Experiment(*sampling, *rules), arms)
        for arms, sampling in itertools.product(ARMS, SAMPLING)
        for rules in reporting(arms)
    ]
    # Hindsight gains only as log log N, so it takes a long run to use up the slack in E N D <= 2.
    long_run = (ab.RoundRobin(), ab.FixedHorizon(5000), ab.FixedArm(0), ab.LargestDeviation(0))
    cases.append((ab.Experiment(*long_run), [ab.Gaussian(0)]))
    return [experiment.risk(arms, RUNS, rng=seed) for seed, (experiment, arms) in enumerate(cases)]


def exceeded(risks):
    return [
        (risk.design, bound)
        for risk in risks
        for bound in risk.bounds
        if not bound.measured.value - 4 * bound.measured.se <= bound.value * (1 + 1e-9)
    ]


def test_no_bound_is_exceeded():
    risks = sweep()
    assert len(risks) >= 200
    assert {bound.name for risk in risks for bound in risk.bounds} == set(applicable._RESULTS)
    assert exceeded(risks) == []
    for risk in risks:
        for row in (*risk.arms, risk.chosen):
            interval, noise = row.bias_interval, 4 * row.bias.se
            assert interval.low - noise <= row.bias.value <= interval.high + noise, risk.design


def test_the_nonadaptive_bound_is_caught_after_rewinding(monkeypatch):
    honest = adaptivity.of_fixed_arms

    def forgetting_the_rewinder(design, n_arms):
        unrewound = honest(attrs.evolve(design, rewinder=None), n_arms)
        return [
            attrs.evolve(true, adaptive_pulls=false.adaptive_pulls)
            for true, false in zip(honest(design, n_arms), unrewound, strict=True)
        ]

    monkeypatch.setattr(adaptivity, "of_fixed_arms", forgetting_the_rewinder)
    caught = exceeded(sweep())
    assert {"Proposition 4.1", "Nonadaptive Bregman risk"} <= {bound.name for _, bound in caught}
    assert all(design.rewinder for design, _ in caught)


@pytest.mark.parametrize("rewinder", [None, ab.LargestDeviation(0, 10)], ids=str)
def test_tail_bounds_hold(rewinder):
    stopping = ab.MeanBoundary(0, 0.7).after_pulls(10) | ab.FixedHorizon(300)
    experiment = ab.Experiment(ab.RoundRobin(), stopping, None, rewinder)
    runs = experiment.simulate([ab.Gaussian(0)], 50_000, rng=0, keep_runs=True).per_run
    pulls, loss = runs.reported_pulls[:, 0], runs.reported_means[:, 0] ** 2 / 2
    for z in (4, 6, 8):
        assert np.mean(pulls / np.log(np.log(pulls)) * loss >= z) > 0
        assert np.mean(pulls / np.log(np.log(pulls)) * loss >= z) < ab.bounds.sharper_tail_bound(
            z, 10
        )
    if rewinder is None:
        values, counts = np.unique(pulls, return_counts=True)
        for d in (0.1, 0.24, 0.4):
            bound = ab.bounds.deviation_bound(d, values, counts / counts.sum())
            assert 0 < np.mean(loss >= d) < bound <= ab.bounds.deviation_bound(d, 10)
