"""Simulated figures against closed forms, published tables, enumeration and plain NumPy."""

import itertools
import math
import operator

import numpy as np
import pytest
from scipy import stats

import adaptive_bias as ab

TURNS = ab.RoundRobin()


def assert_near(estimate, expected, *, source_se=0.0, slack=0.0):
    """Within four standard errors, plus the rounding or stated accuracy of the source."""
    allowed = 4 * np.hypot(estimate.se, source_se) + slack + 1e-12
    assert np.all(np.abs(estimate.value - np.array(expected)) <= allowed), (estimate, expected)


def constants(*values):
    return [ab.Finite([value]) for value in values]


# Shin, Ramdas and Rinaldo (2019). Values for the figures come from separate simulations.


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9])
def test_example_1_stopping_at_the_first_success(p):
    result = ab.Experiment(TURNS, ab.SumBoundary(0, 1)).simulate(
        [ab.Bernoulli(p)] * 2, 10**5, rng=0
    )
    assert_near(result.bias, [p * math.log(1 / p) / (1 - p) - p, 0])
    assert_near(result.pulls, [1 / p, 1 / p - 1])
    assert_near(result.never_pulled, [0, p])
    assert_near(result.stopping_time, 2 / p - 1)


@pytest.mark.parametrize(
    ("n_arms", "expected"), [(2, 0.564190), (3, 0.846284), (5, 1.162964), (10, 1.538753)]
)
def test_example_4_choosing_the_largest_draw(n_arms, expected):
    experiment = ab.Experiment(TURNS, ab.FixedHorizon(n_arms), ab.BestMean())
    result = experiment.simulate([ab.Gaussian(0)] * n_arms, 10**5, rng=0)
    assert_near(result.chosen_bias, expected)
    assert_near(result.conditional_bias, expected)
    assert_near(result.chance_chosen, 1 / n_arms)
    assert_near(result.bias, 0)


@pytest.mark.parametrize(
    ("sampler", "expected", "source_se"),
    [
        (ab.Greedy(), [-0.096, -0.295, -0.150], 0.0015),
        (ab.UCB(0.1), [-0.284, -0.360, -0.0045], 0.0025),
        (ab.GaussianThompson(), [-0.204, -0.329, -0.010], 0.0025),
    ],
    ids=str,
)
def test_figure_1(sampler, expected, source_se):
    experiment = ab.Experiment(sampler, ab.FixedHorizon(200))
    result = experiment.simulate([ab.Gaussian(mean) for mean in (1, 2, 3)], 10**5, rng=0)
    assert_near(result.bias, expected, source_se=source_se)


def test_figure_2_and_the_type_one_error_of_the_slrt():
    experiment = ab.Experiment(TURNS, ab.SLRT(alpha=0.1, w=10) | ab.FixedHorizon(200))
    null = experiment.simulate([ab.Gaussian(0)] * 2, 50_000, rng=0)
    assert_near(null.stopped_by[0], 0.039, slack=0.0005)
    assert_near(null.bias, [0.0105, -0.0103], source_se=0.0005)
    alternative = experiment.simulate([ab.Gaussian(1), ab.Gaussian(0)], 50_000, rng=0)
    assert_near(alternative.bias, [0.096, -0.096], source_se=0.001)
    scaled = ab.Experiment(TURNS, ab.SLRT(0.1, 10, sd=3) | ab.FixedHorizon(200))
    shifted = scaled.simulate([ab.Gaussian(7, 3)] * 2, 50_000, rng=1)
    assert_near(shifted.stopped_by[0], 0.039, slack=0.0005)


def test_figure_3():
    experiment = ab.Experiment(ab.LilUCB(0.01, 1, 0.005), ab.LilUCBStop(9), ab.MostPulled())
    result = experiment.simulate([ab.Gaussian(mean) for mean in (1, 0, -1)], 20_000, rng=0)
    assert_near(result.chosen_bias, 0.027, source_se=0.003)


# Nie, Tian, Taylor and Zou (2018).


@pytest.mark.parametrize(("p", "q"), [(0.5, 0.5), (0.3, 0.8)])
def test_greedy_over_three_pulls(p, q):
    experiment = ab.Experiment(ab.Greedy(ties="first"), ab.FixedHorizon(3))
    result = experiment.simulate([ab.Bernoulli(p), ab.Bernoulli(q)], 400_000, rng=0)
    assert_near(result.bias, [-p * (1 - p) * q / 2, -q * (1 - q) * (1 - p) / 2])


NIE_TABLE = [
    (ab.LilUCB(0.01, 1, 0.005), 8, 2, -0.26, 0.56),
    (ab.EpsilonGreedy(0.1), 8, 2, -0.25, 0.51),
    (ab.Greedy(), 8, 2, -0.29, 0.56),
    (ab.LilUCB(0.01, 1, 0.005), 20, 5, -0.32, 0.57),
    (ab.EpsilonGreedy(0.1), 20, 5, -0.31, 0.52),
    (ab.Greedy(), 20, 5, -0.35, 0.59),
]


@pytest.mark.parametrize(("sampler", "horizon", "n_arms", "bias", "mse"), NIE_TABLE, ids=str)
def test_tables_2_and_3_of_nie_et_al(sampler, horizon, n_arms, bias, mse):
    means = [1, 0.75, 0.5, 0.38, 0.25][:n_arms]
    experiment = ab.Experiment(sampler, ab.FixedHorizon(horizon))
    result = experiment.simulate(map(ab.Gaussian, means), 10**5, rng=0, keep_runs=True)
    errors = result.per_run.means - means
    for per_run, published in ((errors.mean(axis=1), bias), ((errors**2).mean(axis=1), mse)):
        # Their figures come from 1,000 runs, so are good to about 0.025.
        assert_near(ab.Estimate(per_run.mean(), stats.sem(per_run)), published, slack=0.025)


# The laws of the rules that are drawn in an unusual way.


def test_ties_are_uniform_and_not_by_a_fixed_key():
    experiment = ab.Experiment(ab.Greedy(), ab.FixedHorizon(30))
    result = experiment.simulate(map(ab.Bernoulli, (0.1, 0.2, 0.3)), 10**5, rng=0)
    assert_near(result.bias[2], -0.128, slack=0.0005)  # A fixed key per arm gives -0.154.


@pytest.mark.parametrize(
    ("sampler", "values", "weights"),
    [
        (ab.Softmax(0.5), (0, 0.4), np.exp([0, 0.8])),
        (ab.Softmax(2), (1, 0, 3), np.exp([0.5, 0, 1.5])),
        (ab.Softmax(2), (5001, 5000, 5003), np.exp([0.5, 0, 1.5])),
        (ab.Greedy(), (1, 1, 1), np.ones(3)),
        (ab.EpsilonGreedy(0.6), (0, 1, 1), np.array([0.2, 0.4, 0.4])),
    ],
    ids=str,
)
def test_pulls_are_multinomial_when_the_means_never_change(sampler, values, weights):
    n_arms, rounds, runs = len(values), 4, 50_000
    experiment = ab.Experiment(sampler, ab.FixedHorizon(n_arms + rounds))
    result = experiment.simulate(constants(*values), runs, rng=0, keep_runs=True)
    outcomes, counts = np.unique(result.per_run.pulls - 1, axis=0, return_counts=True)
    chances = stats.multinomial(rounds, weights / weights.sum()).pmf(outcomes)
    assert stats.chisquare(counts, runs * chances).pvalue > 1e-4


def test_softmax_has_the_law_of_a_fresh_draw_each_round():
    means, runs, rng = np.array([0.0, 0.5, 1.0]), 10**5, np.random.default_rng(0)
    totals, pulls = rng.normal(means, size=(runs, 3)), np.ones((runs, 3))
    for _ in range(12):
        arm = np.argmax(totals / pulls / 0.7 + rng.gumbel(size=(runs, 3)), axis=1)
        totals[np.arange(runs), arm] += rng.normal(means[arm])
        pulls[np.arange(runs), arm] += 1
    experiment = ab.Experiment(ab.Softmax(0.7), ab.FixedHorizon(15))
    result, errors = (
        experiment.simulate(map(ab.Gaussian, means), runs, rng=0),
        totals / pulls - means,
    )
    for ours, theirs in ((result.bias, errors), (result.mse, errors**2), (result.pulls, pulls)):
        assert_near(ours, theirs.mean(axis=0), source_se=stats.sem(theirs))


@pytest.mark.parametrize(
    ("chooser", "values", "horizon", "expected"),
    [
        (ab.RankWeighted([0.5, 0.3, 0.2]), (1, 3, 0, 2), 4, [0.2, 0.5, 0, 0.3]),
        (ab.RankWeighted([0.4, 0.4, 0.2]), (1, 3, 2), 3, [0.2, 0.4, 0.4]),
        (ab.RankWeighted([0.6, 0.3, 0.1]), (1, 3, 1), 3, [0.2, 0.6, 0.2]),
        (ab.RankWeighted([0.5, 0.3, 0.2]), (1, 3, 9), 2, [3 / 8, 5 / 8, 0]),
        (ab.BestMean(), (-1, -1, -2, 9), 3, [0.5, 0.5, 0, 0]),
        (ab.WorstMean(), (2, 1, 1, -9), 3, [0, 0.5, 0.5, 0]),
        (ab.MostPulled(), (0, 1, 2), 5, [0.5, 0.5, 0]),
        (ab.RandomArm(), (0, 1, 2, 3), 3, [1 / 3, 1 / 3, 1 / 3, 0]),
    ],
    ids=str,
)
def test_the_law_of_each_chooser(chooser, values, horizon, expected):
    experiment = ab.Experiment(TURNS, ab.FixedHorizon(horizon), chooser)
    assert_near(experiment.simulate(constants(*values), 10**5, rng=0).chance_chosen, expected)


@pytest.mark.parametrize(
    ("stopping", "expected"),
    [
        (ab.RandomHorizon([2, 5, 20]), 9),
        (ab.RandomHorizon([20, 2, 7], [0.25, 0.75, 0]), 6.5),
        (ab.GeometricHorizon(0.2), 5),
    ],
    ids=str,
)
def test_random_horizons_and_fixed_allocation(stopping, expected):
    experiment = ab.Experiment(ab.FixedAllocation([0.7, 0, 0.3]), stopping)
    result = experiment.simulate(constants(0, 0, 0), 10**5, rng=0)
    assert_near(result.stopping_time, expected)
    assert_near(result.pulls, expected * np.array([0.7, 0, 0.3]))


# Proposition 5, Lemma 6, and the result's own arithmetic.

MIXED = [ab.Gaussian(0.5), ab.Exponential(0.7), ab.Bernoulli(0.4)]
STOP = ab.MeanBoundary(0, 1) | ab.FixedHorizon(25)


@pytest.mark.parametrize(
    "experiment",
    [
        ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(25)),
        ab.Experiment(ab.UniformSampler(), ab.SumBoundary(None, 2)),
        ab.Experiment(ab.GaussianThompson(initial_pulls=0), STOP, ab.BestMean(), ab.Peak()),
    ],
    ids=str,
)
def test_both_sides_of_the_identities_agree(experiment):
    result = experiment.simulate(MIXED, 200_000, rng=0)
    assert_near(result.covariance_identity.gap, 0)
    assert_near(result.wald_identity.gap, 0)
    right = result.covariance_identity.right
    assert np.all(np.abs(right.value) > 4 * right.se), "The sides should not both be zero."


@pytest.mark.parametrize("rewinder", [None, ab.Peak(2)], ids=str)
def test_figures_match_plain_numpy_on_the_runs(rewinder):
    experiment = ab.Experiment(ab.GaussianThompson(initial_pulls=0), STOP, ab.BestMean(), rewinder)
    result = experiment.simulate(MIXED, 70_001, rng=0, keep_runs=True)
    runs, means = result.per_run, np.array([0.5, 0.7, 0.4])

    def same(estimate, values):
        values = np.asarray(values, dtype=float)
        values = values[~np.isnan(values)]
        assert (estimate.value, estimate.se) == pytest.approx((values.mean(), stats.sem(values)))

    errors = runs.reported_means - means
    chosen = errors[np.arange(result.runs), runs.chosen]
    same(result.stopping_time, runs.stopping_time)
    same(result.stopped_by[0], runs.means[:, 0] >= 1)
    same(result.stopped_by[1], runs.stopping_time == 25)
    same(result.chosen_bias, chosen)
    same(result.chosen_mse, chosen**2)
    for k in range(3):
        pulled = runs.pulls[:, k] > 0
        assert not pulled.all()
        same(result.bias[k], errors[:, k])
        same(result.mse[k], errors[:, k] ** 2)
        same(result.pulls[k], runs.pulls[:, k])
        same(result.never_pulled[k], ~pulled)
        same(result.chance_chosen[k], runs.chosen == k)
        same(result.conditional_bias[k], chosen[runs.chosen == k])
        mean, pulls = runs.means[pulled, k], runs.pulls[pulled, k]
        same(result.covariance_identity.left[k], mean - means[k])
        covariance = np.cov(mean, pulls, ddof=0)[0, 1]
        assert result.covariance_identity.right[k].value == pytest.approx(
            -covariance / pulls.mean()
        )
        same(result.wald_identity.left[k], mean * pulls)
        same(result.wald_identity.right[k], means[k] * pulls)
        same(result.wald_identity.gap[k], (mean - means[k]) * pulls)


def enumerate_greedy(p, horizon):
    """The chance, totals and pulls of every path of greedy, with ties to the first arm."""
    for rewards in itertools.product((0, 1), repeat=horizon):
        chance, totals, pulls = 1.0, np.zeros(2), np.zeros(2)
        for t, reward in enumerate(rewards):
            arm = t if t < 2 else np.argmax(totals / pulls)
            chance *= p[arm] if reward else 1 - p[arm]
            totals[arm] += reward
            pulls[arm] += 1
        yield chance, totals, pulls


def test_standard_errors_are_honest():
    p, horizon, repeats = np.array([0.4, 0.6]), 8, 600
    chance, totals, pulls = map(np.array, zip(*enumerate_greedy(p, horizon), strict=True))
    means = totals / pulls
    errors, best = means - p, means == means.max(axis=1, keepdims=True)
    chosen = best / best.sum(axis=1, keepdims=True)
    truths = {
        "bias": chance @ errors,
        "mse": chance @ errors**2,
        "pulls": chance @ pulls,
        "chance_chosen": chance @ chosen,
        "conditional_bias": chance @ (chosen * errors) / (chance @ chosen),
        "chosen_bias": (chance @ (chosen * errors)).sum(),
        "covariance_identity.right": chance @ errors,
        "covariance_identity.gap": 0,
        "wald_identity.left": chance @ totals,
        "wald_identity.right": chance @ totals,
        "wald_identity.gap": 0,
    }
    experiment = ab.Experiment(ab.Greedy(ties="first"), ab.FixedHorizon(horizon), ab.BestMean())
    arms = list(map(ab.Bernoulli, p))
    results = [experiment.simulate(arms, 2000, rng=seed, workers=1) for seed in range(repeats)]
    for name, truth in truths.items():
        estimates = map(operator.attrgetter(name), results)
        z = np.array([(estimate.value - truth) / estimate.se for estimate in estimates])
        coverage = np.mean(np.abs(z) < 1.96, axis=0)
        assert np.all(np.abs(coverage - 0.95) < 4 * math.sqrt(0.95 * 0.05 / repeats)), name
        assert np.all(np.abs(z.std(axis=0) - 1) < 4 / math.sqrt(2 * repeats)), name
