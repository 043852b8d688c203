"""The formulas of KL-UCB, MOSS, EXP3 and the gamma Thompson samplers, against independent ones."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import adaptive_bias as ab
from adaptive_bias.rules.samplers.kl_ucb import largest_mean_within


def kl_root(mean, divergence):
    def excess(q):
        return special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q) - divergence

    top = np.nextafter(1, 0)
    return 1.0 if mean == 1 or excess(top) < 0 else optimize.brentq(excess, mean, top, xtol=1e-15)


@pytest.mark.parametrize("divergence", [1e-9, 1e-5, 0.01, 0.3, 2, 20, 700])
def test_the_kl_bound_is_the_root_and_rises_with_the_mean(divergence):
    means = [0, 1e-300, 1e-9, 1e-4, *np.linspace(0.001, 0.999, 300), 1 - 1e-6, 1 - 1e-12, 1]
    bounds = [largest_mean_within(mean, divergence) for mean in means]
    assert bounds == pytest.approx([kl_root(mean, divergence) for mean in means], abs=1e-11)
    assert np.all(np.diff(bounds) >= 0)


def test_no_divergence_leaves_the_mean():
    assert largest_mean_within(0.3, 0) == 0.3


@pytest.mark.parametrize(
    ("sampler", "index"),
    [
        (ab.KLUCB(), lambda mean, n, t: kl_root(mean, math.log(t) / n)),
        (ab.KLUCB(0.2), lambda mean, n, t: kl_root(mean, math.log(5) / n)),
        (
            ab.MOSS(20, sd=0.5),
            lambda mean, n, t: mean + (max(math.log(60 / (3 * n)), 0) / n) ** 0.5,
        ),
    ],
    ids=["KLUCB", "KLUCB with delta", "MOSS"],
)
def test_a_compiled_index_sampler_follows_its_formula(sampler, index):
    for table in np.random.default_rng(0).random((5, 60, 3)) * [0.7, 0.85, 1]:
        path = [0, 1, 2]
        for t in range(3, 60):
            seen = [table[: path.count(arm), arm] for arm in range(3)]
            path.append(np.argmax([index(rewards.mean(), len(rewards), t) for rewards in seen]))
        assert ab.Experiment(sampler, ab.FixedHorizon(60)).replay(table).path.tolist() == path


def plain_exp3(gamma, means, horizon, runs, rng):
    """Pulls and totals of the textbook algorithm, which multiplies weights."""
    n_arms, rows = len(means), np.arange(runs)
    weights, pulls, totals = np.ones((runs, n_arms)), *np.zeros((2, runs, n_arms))
    for _ in range(horizon):
        chances = (1 - gamma) * weights / weights.sum(axis=1, keepdims=True) + gamma / n_arms
        arm = (rng.random((runs, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
        reward = rng.random(runs) < np.take(means, arm)
        weights[rows, arm] *= np.exp(gamma * reward / chances[rows, arm] / n_arms)
        pulls[rows, arm] += 1
        totals[rows, arm] += reward
    return pulls, totals


@pytest.mark.parametrize("means", [(0.3, 0.7), (0.2, 0.5, 0.8)])
def test_exp3_has_the_law_of_the_textbook_algorithm(means):
    pulls, totals = plain_exp3(0.3, means, 40, 40_000, np.random.default_rng(0))
    errors = totals / np.where(pulls > 0, pulls, np.nan) - means
    experiment = ab.Experiment(ab.EXP3(0.3), ab.FixedHorizon(40))
    result = experiment.simulate(map(ab.Bernoulli, means), 40_000, rng=0)
    assert not result.fallbacks
    for ours, plain in ((result.pulls, pulls), (result.bias, errors)):
        se = np.hypot(ours.se, stats.sem(plain, nan_policy="omit"))
        assert np.all(np.abs(ours.value - np.nanmean(plain, axis=0)) < 4 * se)


def test_exp3_does_not_overflow_and_settles_at_its_floor():
    experiment = ab.Experiment(ab.EXP3(0.5, initial_pulls=2), ab.FixedHorizon(20_000))
    pulls = experiment.simulate([ab.Bernoulli(0), ab.Bernoulli(1)], 20, rng=0).pulls
    assert abs(pulls.value[0] - 5000) < 4 * pulls.se[0]


@pytest.mark.parametrize(
    ("sampler", "rewards", "posterior_of_mean"),
    [
        (ab.PoissonThompson(2, 0.5), (3, 1), lambda x: stats.gamma(2 + x, scale=1 / 1.5)),
        (ab.ExponentialThompson(2, 0.5), (3, 1), lambda x: stats.invgamma(3, scale=0.5 + x)),
    ],
    ids=["Poisson", "exponential"],
)
def test_thompson_pulls_an_arm_with_the_chance_that_it_is_best(sampler, rewards, posterior_of_mean):
    first, second = map(posterior_of_mean, rewards)
    chance = integrate.quad(lambda x: first.pdf(x) * second.cdf(x), 0, np.inf)[0]
    arms = [ab.Finite([reward]) for reward in rewards]
    result = ab.Experiment(sampler, ab.FixedHorizon(3)).simulate(arms, 200_000, rng=0)
    assert not result.fallbacks
    assert abs(result.pulls.value[0] - 1 - chance) < 4 * result.pulls.se[0]


@pytest.mark.parametrize(
    ("sampler", "odds"),
    # After a reward of 2, against an unpulled arm: a ratio of gamma draws has a beta prime law.
    [
        (ab.PoissonThompson(2, 0.5, initial_pulls=0), stats.betaprime(4, 2).sf(1.5 / 0.5)),
        (ab.ExponentialThompson(2, 0.5, initial_pulls=0), stats.betaprime(3, 2).cdf(2.5 / 0.5)),
    ],
    ids=["Poisson", "exponential"],
)
def test_thompson_uses_its_prior_for_an_unpulled_arm(sampler, odds):
    experiment = ab.Experiment(sampler, ab.FixedHorizon(2))
    unpulled = experiment.simulate([ab.Finite([2])] * 2, 200_000, rng=0).never_pulled
    assert np.all(np.abs(unpulled.value - odds / 2) < 4 * unpulled.se)
