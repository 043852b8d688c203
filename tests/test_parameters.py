"""Bad input to rules and arms gets an error that names the value and the fix."""

import math
import re

import attrs
import catalogue
import numpy as np
import pytest
from scipy import stats

import adaptive_bias as ab

HORIZON, TURNS = ab.FixedHorizon(10), ab.RoundRobin()
FIELDS = {
    f"{type(example).__name__}.{field.name}": (example, field)
    for example in catalogue.RULES + catalogue.ARMS + catalogue.DRIFTING
    for field in attrs.fields(type(example))
    if field.init and field.name != "distribution"
}


@pytest.mark.parametrize("name", FIELDS)
def test_every_field_refuses_what_is_not_a_finite_number(name):
    example, field = FIELDS[name]
    for bad in (math.nan, math.inf, -math.inf, 1e300, 10**400, "3", True, 1j, [], [math.nan], {}):
        with pytest.raises(ab.InputError, match=f"{type(example).__name__}'s {field.alias}"):
            attrs.evolve(example, **{field.alias: bad})


def make(call):
    return eval(call, {name: getattr(ab, name) for name in ab.__all__} | {"inf": math.inf})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("Greedy(initial_pulls=-1)", "initial_pulls is -1, which is out of range"),
        ("Greedy(initial_pulls=1.5)", "is 1.5. Give a whole number"),
        ("Greedy(ties='frist')", "Did you mean 'first'?"),
        ("EpsilonGreedy(1.1)", "is 1.1, which is out of range. Give a number at least 0 and at"),
        ("EpsilonGreedy(-0.1)", "epsilon is -0.1"),
        ("ExploreThenCommit(0)", "initial_pulls is 0"),
        ("Softmax(0)", "temperature is 0"),
        ("Softmax(1, initial_pulls=0)", "initial_pulls is 0"),
        ("UCB(0)", "delta is 0"),
        ("UCB(1)", "delta is 1"),
        ("UCB(None)", "delta is None"),
        ("UCB(0.1, sd=0)", "sd is 0"),
        ("UCB1(-1)", "sd is -1"),
        ("LilUCB(-1, 1, 0.005)", "epsilon is -1"),
        ("LilUCB(0.01, -1, 0.005)", "beta is -1"),
        ("LilUCB(0.01, 1, 0.005, offset=-1)", "offset is -1"),
        ("LilUCB(0.01, 1, 0.01)", "undefined at the first pull. Lower delta"),
        ("GaussianThompson(prior_sd=0)", "prior_sd is 0"),
        ("GaussianThompson(sd=-1)", "sd is -1"),
        ("BetaThompson(0)", "prior_successes is 0"),
        ("BetaThompson(1, 0)", "prior_failures is 0"),
        ("FixedAllocation([0.5, 0.6])", "shares sum to 1.1"),
        ("FixedAllocation([1.5, -0.5])", "shares[1] is -0.5"),
        ("FixedHorizon(0)", "n is 0"),
        ("FixedHorizon(3e9)", "from 1 to 2,000,000,000"),
        ("FixedHorizon(5) | 7", "7 is not a stopping rule"),
        ("RandomHorizon([3, 0])", "times[1] is 0"),
        ("RandomHorizon([3, 4], [1])", "2 times but 1 probabilities"),
        ("GeometricHorizon(0)", "probability is 0"),
        ("MeanBoundary(-1, 0)", "arm is -1"),
        ("MeanBoundary(0, 1, side='uper')", "Did you mean 'upper'?"),
        ("MeanBoundary(0, 1, min_pulls=0)", "min_pulls is 0"),
        ("SumBoundary(0, [-inf, 1])", "For a time with no look, use inf"),
        ("SumBoundary(0, [inf, 1], side='lower')", "For a time with no look, use -inf"),
        ("SLRT(1, 10)", "alpha is 1"),
        ("SLRT(0.1, 0)", "w is 0"),
        ("PullCount(0, 0)", "n is 0"),
        ("LilUCBStop(0)", "lam is 0"),
        ("FixedArm(-1)", "k is -1"),
        ("RankWeighted([0.3, 0.7])", "from largest to smallest"),
        ("Peak(0)", "min_pulls is 0"),
        ("Trough(0)", "min_pulls is 0"),
        ("Gaussian(0, 0)", "sd is 0"),
        ("Bernoulli(1.01)", "p is 1.01"),
        ("Poisson(0)", "mean is 0"),
        ("Poisson(2e9)", "at most 1e+09"),
        ("Exponential(-1)", "mean is -1"),
        ("Uniform(1, 1)", "has no width"),
        ("StudentT(1)", "has no mean, so it has no bias. Give a df above 1"),
        ("StudentT(3, scale=0)", "scale is 0"),
        ("Pareto(1)", "has no mean, so it has no bias. Give a shape above 1"),
        ("Finite([1, 2], [1])", "2 values but 1 probabilities"),
        ("Finite([[1, 2]])", "values[0] is [1, 2]"),
        ("Experiment(Greedy, FixedHorizon(5))", "Call it: Greedy(...)"),
        ("Experiment(FixedHorizon(5), Greedy())", "which is not a sampler"),
        ("Experiment(Greedy(), 200)", "Give one such as FixedHorizon(200)"),
        ("Experiment(Greedy(), FixedHorizon(5), Peak())", "which is not a chooser"),
    ],
)
def test_out_of_range(call, message):
    with pytest.raises(ab.InputError, match=re.escape(message)):
        make(call)


def test_single_precision_numbers_are_checked_like_any_others():
    assert ab.Finite(np.array([0.5, 2], dtype=np.float32)).values == (0.5, 2.0)
    with pytest.raises(ab.InputError, match="finite"):
        ab.Gaussian(np.float32("inf"))


def test_errors_too_small_for_bins_are_saved_all_the_same():
    result = ab.Experiment(TURNS, HORIZON).simulate([ab.Bernoulli(5e-324)], 3, compiled=False)
    assert sum(result.to_dict()["histograms"]["0"]["counts"]) == 3


def test_a_control_whose_mean_is_all_but_zero_has_no_relative_lift():
    arms = [ab.Exponential(1e-160), ab.Gaussian(0)]
    result = ab.Experiment(TURNS, HORIZON).simulate(arms, 3, rng=0, control=0, compiled=False)
    assert result.relative_lift_bias is None
    assert "There is no relative lift" in str(result)


def test_numpy_numbers_and_whole_floats_are_stored_plain():
    assert repr(ab.FixedHorizon(1e3)) == repr(ab.FixedHorizon(np.int16(1000)))
    assert repr(ab.Gaussian(np.float64(0.5), 2)) == "Gaussian(mean=0.5, sd=2.0)"
    shares = [0.5, 0.5]
    sampler = ab.FixedAllocation(shares)
    shares[0] = 9
    assert sampler == ab.FixedAllocation(np.array([0.5, 0.5]))


@pytest.mark.parametrize(
    ("rules", "n_arms", "message"),
    [
        ((TURNS, ab.MeanBoundary(2, 1)), 2, "names arm 2, but there are only 2 arms"),
        ((TURNS, HORIZON | ab.SumBoundary(5, 1)), 2, "names arm 5"),
        ((TURNS, ab.PullCount(2, 1)), 2, "use 0 to 1"),
        ((TURNS, HORIZON, ab.FixedArm(3)), 3, "names arm 3"),
        ((TURNS, HORIZON, ab.RankWeighted([0.5, 0.3, 0.2])), 2, "only 2 arms"),
        ((ab.FixedAllocation([0.5, 0.5]), HORIZON), 3, "one share for each arm"),
        ((TURNS, ab.SLRT(0.1, 10)), 3, "compares two arms, but there are 3"),
        ((ab.UCB(0.1), ab.SLRT(0.1, 10) | HORIZON), 2, "equal counts"),
        ((ab.UniformSampler(), ab.SLRT(0.1, 10)), 2, "Use RoundRobin"),
    ],
)
def test_rules_that_do_not_suit_the_arms_are_refused_by_every_verb(rules, n_arms, message):
    experiment = ab.Experiment(*rules)
    with pytest.raises(ab.InputError, match=message):
        experiment.predict(n_arms)
    with pytest.raises(ab.InputError, match=message):
        experiment.simulate([ab.Gaussian(0)] * n_arms, 10)
    with pytest.raises(ab.InputError, match=message):
        experiment.replay(np.zeros((10, n_arms)))


@pytest.mark.parametrize(
    "arm",
    [ab.Gaussian(0), ab.Uniform(), ab.Poisson(1), ab.Finite([0, 0.5, 1]), stats.binom(2, 0.5)],
)
def test_beta_thompson_refuses_other_rewards(arm):
    experiment = ab.Experiment(ab.BetaThompson(), HORIZON)
    assert experiment.predict([ab.Finite([0, 1, 1]), stats.bernoulli(0.5)]).arms[0].guaranteed
    with pytest.raises(ab.InputError, match="only for rewards that are 0 and 1, but arm 1 is"):
        experiment.simulate([ab.Bernoulli(0.5), arm], 10)


class Meanless(ab.Arm):
    def draw(self, random):
        return 0.0


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ([], "one or more"),
        (ab.Gaussian(0), "Give a list"),
        (0, "number of arms is 0"),
        (2.5, "whole number"),
        ([0.5], "Arm 0 is 0.5, which is not a distribution"),
        ([ab.Gaussian(0), ab.Gaussian], "Arm 1 is"),
        ([stats.norm], "not a distribution"),
        ([stats.norm([0, 1])], "is 2 distributions"),
        ([stats.norm(0, -1)], "Check its parameters"),
        ([Meanless()], "no finite mean"),
        ([stats.cauchy()], "no finite mean"),
        ([stats.pareto(1)], "no finite mean"),
        ([stats.zipf(2)], "no finite mean"),
        # scipy gives these a mean, though they have none.
        ([stats.invweibull(0.8)], "no finite mean"),
        ([stats.invweibull(0.4)], "no finite mean"),
        ([stats.tukeylambda(-2)], "no finite mean"),
    ],
)
def test_bad_arms(arms, message):
    with pytest.raises(ab.InputError, match=message):
        ab.Experiment(TURNS, HORIZON).predict(arms)
