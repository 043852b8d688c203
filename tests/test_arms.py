"""Every arm against scipy.stats."""

import math

import attrs
import catalogue
import numpy as np
import pytest
from sampling import LEVEL, first_rewards, fit
from scipy import stats

import adaptive_bias as ab
from adaptive_bias.arms import ScipyArm


def finite(values, probabilities):
    return stats.rv_discrete(values=(values, probabilities))()


LAWS = [
    (ab.Gaussian(-2, 3), stats.norm(-2, 3)),
    (ab.Bernoulli(0.3), stats.bernoulli(0.3)),
    (ab.Poisson(0.4), stats.poisson(0.4)),
    (ab.Poisson(60), stats.poisson(60)),
    (ab.Exponential(2.5), stats.expon(scale=2.5)),
    (ab.Uniform(-1, 4), stats.uniform(-1, 5)),
    (ab.StudentT(1.2), stats.t(1.2)),
    (ab.StudentT(5, mean=1, scale=2), stats.t(5, 1, 2)),
    (ab.Pareto(1.5), stats.pareto(1.5)),
    (ab.Pareto(3, scale=2), stats.pareto(3, scale=2)),
    (ab.Finite(np.array([4, -1, 4, 0])), finite([-1, 0, 4], [0.25, 0.25, 0.5])),
    (ab.Finite([5, 2, 3, -1], [0.7, 0, 0.2, 0.1]), finite([-1, 3, 5], [0.1, 0.2, 0.7])),
    (ScipyArm(stats.gamma(2, scale=3)), stats.gamma(2, scale=3)),
    (ScipyArm(stats.binom(5, 0.3)), stats.binom(5, 0.3)),
]
each_law = pytest.mark.parametrize(("arm", "law"), LAWS, ids=[str(arm) for arm, _ in LAWS])


def test_every_built_in_arm_has_a_law_here():
    assert {type(arm) for arm, _ in LAWS} == set(catalogue.by_class(catalogue.ARMS))


@each_law
def test_rewards_follow_the_law(arm, law):
    assert fit(first_rewards([arm])[:, 0], law) > LEVEL


@each_law
def test_stated_properties_are_the_laws(arm, law):
    assert (arm.mean, arm.variance) == pytest.approx((law.mean(), law.var()))
    assert arm.support == pytest.approx(law.support())
    assert arm.whole_valued == hasattr(law.dist, "pmf")
    assert (arm.tail_index > 2) == math.isfinite(law.var())


def test_the_test_of_fit_sees_a_small_error():
    assert fit(first_rewards([ab.StudentT(8)])[:, 0], stats.norm()) < LEVEL
    assert fit(first_rewards([ab.Poisson(60)])[:, 0], stats.poisson(60.3)) < LEVEL


def test_mixed_arms_keep_their_own_laws_and_are_independent():
    rewards = first_rewards([arm for arm, _ in LAWS], 20_000)
    for column, (arm, law) in zip(rewards.T, LAWS, strict=True):
        assert fit(column, law) > LEVEL, arm
    correlations = stats.spearmanr(rewards).statistic[np.triu_indices(len(LAWS), 1)]
    assert np.abs(correlations).max() < 4 / math.sqrt(len(rewards))


def test_a_frozen_distribution_is_an_arm_as_it_stands():
    law = stats.beta(2, 5)
    assert fit(first_rewards([ab.Gaussian(0), law], 20_000)[:, 1], law) > LEVEL


def test_certain_rewards():
    rewards = first_rewards([ab.Bernoulli(0), ab.Bernoulli(1), ab.Finite([2.5])], 10_000)
    assert np.all(rewards == [0, 1, 2.5])


@pytest.mark.parametrize(
    ("law", "whole"),
    [
        (stats.poisson(2), True),
        (stats.dlaplace(1), True),
        (stats.poisson(2, loc=0.5), False),
        (finite([0.5, 1.5], [0.6, 0.4]), False),
        (finite([1, 1.5], [0.6, 0.4]), False),
        (stats.uniform(0, 2), False),
    ],
)
def test_whether_a_scipy_arm_is_whole_valued(law, whole):
    assert ScipyArm(law).whole_valued == whole


@pytest.mark.parametrize(
    ("law", "truth"),
    [(stats.t(2), 2), (stats.pareto(3), 3), (stats.invweibull(1.5), 1.5), (stats.invweibull(3), 3)],
)
def test_a_scipy_arm_claims_no_moment_that_it_lacks(law, truth):
    arm = ScipyArm(law)
    assert 1 <= arm.tail_index <= truth
    assert math.isfinite(arm.variance) == (truth > 2)


def test_a_wide_lognormal_is_not_taken_for_a_power_law():
    assert ScipyArm(stats.lognorm(8)).mean == pytest.approx(math.exp(32))


@attrs.frozen
class Triangular(ab.Arm):
    mean: float

    def draw(self, random):
        return self.mean + random.uniform() - random.uniform()


def test_a_users_own_arm():
    assert fit(first_rewards([Triangular(3.0)])[:, 0], stats.triang(0.5, 2, 2)) > LEVEL


def test_infinite_variance_is_pointed_out():
    experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(4))
    result = experiment.simulate([ab.Gaussian(0), ab.Pareto(1.5)], 100, rng=0)
    assert any("infinite for arm 1" in note for note in result.notes)
