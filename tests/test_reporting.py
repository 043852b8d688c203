"""Lifts, events, the breakdown, control variates and requested errors, against closed forms."""

import json
import math
from typing import ClassVar

import attrs
import numpy as np
import pytest
from scipy import stats

import adaptive_bias as ab

NULL = [ab.Gaussian(0), ab.Gaussian(0)]
PHI = 1 / math.sqrt(2 * math.pi)
BEST_OF_TWO = 1 / math.sqrt(math.pi)
# The better first reward is averaged with one more: each arm loses a quarter of E max.
GREEDY = ab.Experiment(ab.Greedy(), ab.FixedHorizon(3))
FIRST_SUCCESS = ab.Experiment(ab.RoundRobin(), ab.SumBoundary(0, 1))


@attrs.frozen
class FirstIsPositive(ab.StoppingRule):
    rejects: ClassVar[bool] = True

    def should_stop(self, history, random):
        return history.t == 2 and history.total(0) > 0


ONE_LOOK = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(4) | FirstIsPositive())


def agrees(estimate, truth):
    return np.all(np.abs(estimate.value - truth) <= 4 * estimate.se + 1e-12)


def example_1(p):
    return p * math.log(1 / p) / (1 - p) - p


@pytest.mark.parametrize(("lower", "regret"), [(False, 3.0), (True, 2.0)])
def test_regret_and_the_best_arm(lower, regret):
    design = ab.Experiment(
        ab.RoundRobin(), ab.FixedHorizon(5), ab.BestMean(), lower_is_better=lower
    )
    result = design.simulate([ab.Gaussian(0), ab.Gaussian(1)], rng=0)
    assert result.regret.value == regret
    assert agrees(result.chance_best, stats.norm.cdf(1 / math.sqrt(1 / 3 + 1 / 2)))
    assert design.simulate(NULL, 100, rng=0).chance_best.value == 1
    assert result.rejection_rate is result.lift_bias is result.given is None


@pytest.mark.parametrize(
    ("given", "bias"),
    [
        ("rejected", 2 * PHI),
        ("stopped_early", 2 * PHI),
        ("not_rejected", -PHI),
        ("not_stopped_early", -PHI),
        (lambda runs: runs.pulls[:, 1] == 2, -PHI),
    ],
)
def test_bias_given_an_event(given, bias):
    result = ONE_LOOK.simulate(NULL, 40_000, rng=0, given=given, control=1)
    assert agrees(result.rejection_rate, 0.5)
    assert agrees(result.given.chance, 0.5)
    assert agrees(result.given.bias, [bias, 0])
    assert agrees(result.given.lift_bias, [bias, 0])
    assert agrees(result.lift_bias, [PHI / 2, 0])
    assert "Given" in repr(result)
    assert json.loads(result.to_json())["given"]["chance"]["value"] == result.given.chance.value


def test_power_and_an_event_that_never_happens():
    arms = [ab.Gaussian(1), ab.Gaussian(0)]
    result = ONE_LOOK.simulate(arms, rng=0, given=lambda runs: runs.stopping_time > 9)
    assert agrees(result.rejection_rate, stats.norm.cdf(1))
    assert result.given.chance.value == 0
    assert "no runs" in repr(result)


def test_the_winners_lift():
    design = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(2), ab.BestMean())
    result = design.simulate(NULL, 40_000, rng=0, control=0)
    assert agrees(result.chosen_lift_bias, BEST_OF_TWO)
    assert result.prediction.chosen_lift.sign is ab.Sign.POSITIVE
    assert result.prediction.lift[1].sign is ab.Sign.ZERO
    assert result.relative_lift_bias is None
    assert "true mean is 0" in result.notes[0]


def test_relative_lift():
    design = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(10))
    result = design.simulate([ab.Bernoulli(0.3), ab.Bernoulli(0.6)], 40_000, rng=0, control=0)
    counts = np.arange(1, 6)
    inverse = np.average(5 / counts, weights=stats.binom.pmf(counts, 5, 0.3))
    assert agrees(result.relative_lift_bias, [0, 0.6 * inverse - 2])
    assert "leaves out" in result.notes[0]
    wild = design.simulate([ab.Gaussian(0.5), ab.Gaussian(1)], rng=0, control=0)
    assert wild.relative_lift_bias is None
    assert "near 0" in wild.notes[0]


def test_signs_of_lifts():
    stop = ab.MeanBoundary(0, 0.5).after_pulls(1) | ab.FixedHorizon(20)
    peeking = ab.Experiment(ab.RoundRobin(), stop)
    for control, sign, direction in ((0, ab.Sign.NEGATIVE, -1), (1, ab.Sign.POSITIVE, 1)):
        result = peeking.simulate(NULL, rng=0, control=control)
        assert result.prediction.lift[1 - control].sign is sign
        assert direction * result.lift_bias.value[1 - control] > 4 * result.lift_bias.se.max()
    assert GREEDY.predict(2, control=0).lift[1].sign is ab.Sign.UNDETERMINED
    # Arm 1 is pulled only if arm 0 began badly, so its lift is too high, not too low.
    early = ab.Experiment(ab.RoundRobin(), ab.MeanBoundary(0, 0) | ab.FixedHorizon(2))
    result = early.simulate(NULL, rng=0, control=0)
    assert agrees(result.lift_bias[1], 2 * PHI)
    assert result.prediction.lift[1].sign is ab.Sign.UNDETERMINED


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": 2}, "control"),
        ({"given": "early"}, "stopped_early"),
        ({"given": "rejected"}, "rejects"),
        ({"given": lambda runs: runs.means > 0}, "each run"),
        ({"se": 0}, "se"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(ab.InputError, match=message):
        GREEDY.simulate(NULL, 10, **options)


PEAK = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(2), rewinder=ab.Peak())


@pytest.mark.parametrize(
    ("design", "arms", "parts"),
    [
        (GREEDY, NULL, (-BEST_OF_TWO / 4, 0, 0, 0)),
        (ONE_LOOK, NULL, (0, [PHI / 2, 0], 0, 0)),
        (FIRST_SUCCESS, [ab.Bernoulli(0.3)] * 2, (0, [example_1(0.3), 0], 0, 0)),
        (PEAK, NULL[:1], (0, 0, 0, BEST_OF_TWO / 2)),
    ],
)
def test_breakdown_of_fixed_arms(design, arms, parts):
    result = design.breakdown(arms, 40_000, rng=0)
    *found, total = attrs.astuple(result.arms, recurse=False)
    assert all(map(agrees, found, parts))
    assert sum(part.value for part in found) == pytest.approx(total.value, abs=1e-15)
    plain = design.simulate(arms, 40_000, rng=0).bias
    assert total.value == pytest.approx(plain.value, abs=1e-12)
    assert total.se == pytest.approx(plain.se, rel=1e-3)


def test_breakdown_of_the_chosen_arm_with_a_blind_stop():
    design = ab.Experiment(ab.Greedy(), ab.RandomHorizon([2, 3]), ab.MostPulled())
    chosen = design.breakdown(NULL, 60_000, rng=0).chosen
    # At t = 3 the most pulled arm averages the larger first reward with a fresh one.
    assert agrees(chosen.sampling, -BEST_OF_TWO / 8)
    assert agrees(chosen.stopping, 0)
    assert agrees(chosen.choosing, BEST_OF_TWO / 4 + BEST_OF_TWO / 8)
    assert (chosen.rewinding.value, chosen.rewinding.se) == (0, 0)


def test_breakdown_errors_match_the_spread_over_repeats():
    parts = [ONE_LOOK.breakdown(NULL, 200, rng=seed).arms.stopping[0] for seed in range(200)]
    spread = np.std([(part.value - PHI / 2) / part.se for part in parts])
    assert abs(spread - 1) < 4 / math.sqrt(2 * 200)


def coverage(design, arms, truth, repeats):
    """How many standard errors the 95% intervals' coverage is above 95%, and the variance ratio."""
    results = [design.simulate(arms, 500, rng=s, reduce_variance=True) for s in range(repeats)]
    covered = np.mean([abs(r.bias.value[0] - truth) < 1.96 * r.bias.se[0] for r in results])
    ratio = np.median([r.variance_ratio[0] for r in results])
    return (covered - 0.95) / math.sqrt(0.95 * 0.05 / repeats), ratio


def test_reduced_intervals_cover():
    excess, ratio = coverage(GREEDY, NULL, -BEST_OF_TWO / 4, 500)
    assert abs(excess) < 4
    assert ratio > 2


RARE_STOP = ab.Experiment(ab.RoundRobin(), ab.SumBoundary(0, 3.2) | ab.FixedHorizon(2))


@pytest.mark.parametrize(
    ("design", "arm", "truth"),
    [
        (FIRST_SUCCESS, ab.Bernoulli(0.3), example_1(0.3)),
        (RARE_STOP, ab.Gaussian(0), stats.norm.pdf(3.2) / 2),
    ],
)
def test_reduced_intervals_are_conservative_when_only_rare_runs_are_left(design, arm, truth):
    excess, ratio = coverage(design, [arm], truth, 150)
    assert excess > -4
    assert ratio > 20


def test_reduction_with_unpulled_arms_and_whole_batches():
    early = ab.Experiment(ab.UniformSampler(), ab.FixedHorizon(3))
    result = early.simulate(NULL, rng=0, reduce_variance=True)
    assert result.never_pulled.value.min() > 0.1
    assert agrees(result.bias, 0)
    batched = ab.Experiment(ab.Batched(ab.Greedy(), 1), ab.FixedHorizon(3))
    result = batched.simulate(NULL, rng=0, reduce_variance=True, by_batch=True)
    assert agrees(result.bias, -BEST_OF_TWO / 4)
    assert result.variance_ratio.min() > 2
    assert agrees(batched.breakdown(NULL, rng=0, by_batch=True).arms.sampling, -BEST_OF_TWO / 4)


def test_unsuitable_arms_are_left_alone():
    arms = [ab.DriftingGaussian(0, 1, 3), ab.StudentT(1.5)]
    reduced = GREEDY.simulate(arms, 1000, rng=0, reduce_variance=True)
    assert reduced.bias.value == pytest.approx(GREEDY.simulate(arms, 1000, rng=0).bias.value)
    assert "not reduced for arms 0-1" in reduced.notes[-1]


@pytest.mark.parametrize("reduce", [False, True])
def test_a_requested_error(reduce):
    se = 0.001 if reduce else 0.003
    one, many = (
        GREEDY.simulate(NULL, se=se, rng=0, workers=workers, reduce_variance=reduce)
        for workers in (1, 3)
    )
    assert one.to_json() == many.to_json()
    assert se / 2 < one.bias.se.max() <= se
    assert agrees(one.bias, -BEST_OF_TWO / 4)
    assert not one.notes
    capped = GREEDY.simulate(NULL, 5000, se=se, rng=0, reduce_variance=reduce)
    assert capped.runs == 5000
    assert "cap of 5,000 runs" in capped.notes[0]
