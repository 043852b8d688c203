"""Errors and pulls along growing horizons, against closed forms and plain simulations."""

import json

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.stats import norm

import adaptive_bias as ab
from adaptive_bias.reproduction.hostile_rules import FirstDrawDecides

ARMS = [ab.Gaussian(0), ab.Gaussian(0.5)]
GREEDY = ab.Experiment(ab.Greedy(), ab.FixedHorizon(50), ab.BestMean())


def assert_near(estimate, expected):
    assert np.all(np.abs(estimate.value - expected) <= 4 * estimate.se), (estimate, expected)


def test_round_robin_matches_the_normal_law():
    experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(7))
    result = ab.consistency(experiment, ARMS, [8, 20, 200], 20_000, rng=0, tolerance=0.2)
    n = np.array([4, 10, 100])
    assert result.chosen is None
    for trend in result.arms:
        assert_near(trend.bias, 0)
        assert_near(trend.mae, np.sqrt(2 / np.pi / n))
        assert_near(trend.mse, 1 / n)
        assert trend.mse.se == pytest.approx(np.sqrt(2 / 20_000) / n, rel=0.1)
        assert_near(trend.far, 2 * norm.sf(0.2 * np.sqrt(n)))
        assert trend.pulls.value.tolist() == n.tolist()
        assert trend.few.value.tolist() == [1, 0, 0]
        assert not trend.stalled.value.any()


def test_the_counterexample_matches_its_closed_form():
    c, n = 0.5, np.array([2, 20, 400])
    experiment = ab.Experiment(FirstDrawDecides(c), ab.FixedHorizon(2))
    first, second = ab.consistency(experiment, ARMS, n, 20_000, rng=0).arms
    dropped, density = norm.cdf(c), norm.pdf(c)
    assert_near(first.bias, -density * (1 - 1 / n))
    assert_near(first.mse, dropped - c * density + (c * density + n * (1 - dropped)) / n**2)
    assert_near(first.pulls, dropped + n * (1 - dropped))
    assert_near(first.few, [1, dropped, dropped])
    assert_near(first.stalled, [0, dropped, dropped])
    # The other arm has no mean in some runs: they are far off, and are left out of its errors.
    assert_near(second.mse, 1 / (n - 1))
    assert_near(second.far, 1 - dropped + dropped * 2 * norm.sf(0.1 * np.sqrt(n - 1)))
    assert_near(second.stalled, 1 - dropped)
    # The very same runs at every horizon, so not merely close.
    assert first.few.value[1] == first.few.value[2] == first.stalled.value[2]


def test_greedy_abandons_arms_and_exploration_does_not():
    horizons = [200, 2000]
    greedy = ab.consistency(GREEDY, ARMS, horizons, 4000, rng=0)
    exploring = ab.Experiment(ab.EpsilonGreedy(0.2), ab.FixedHorizon(50))
    explored = ab.consistency(exploring, ARMS, horizons, 4000, rng=0)
    for stuck, growing in zip(greedy.arms, explored.arms, strict=True):
        # Ten times the pulls divide a converging MSE by about ten.
        assert stuck.mse.value[1] > 0.9 * stuck.mse.value[0]
        assert growing.mse.value[1] < 0.2 * growing.mse.value[0]
        assert min(stuck.few.value[1], stuck.stalled.value[1]) > 0.1
        assert growing.few.value[1] == growing.stalled.value[1] == 0
    assert_near(greedy.chosen.mse[1], 1 / 2000)

    figure = greedy.plot(beside=explored)
    solid, dashed = (figure.axes[1].containers[i][0].get_ydata() for i in (0, 3))
    assert list(solid) == list(greedy.arms[0].mae.value)
    assert list(dashed) == list(explored.arms[0].mae.value)
    pyplot.close(figure)
    assert "No simulation proves" in " ".join(str(greedy).split())
    assert json.loads(greedy.to_json())["chosen"]["few"]["value"] == list(greedy.chosen.few.value)


@pytest.mark.parametrize(
    "stopping",
    [
        ab.FixedHorizon(5) | ab.GeometricHorizon(0.02),
        ab.FixedHorizon(5).after_pulls(3) | ab.GeometricHorizon(0.02),
        ab.FixedHorizon(500) | ab.GeometricHorizon(0.02),
    ],
    ids=str,
)
def test_the_horizon_is_replaced_and_every_other_rule_stays(stopping):
    experiment = ab.Experiment(ab.Greedy(), stopping, ab.BestMean(), ab.Peak())
    result = ab.consistency(experiment, ARMS, [10, 40], 5000, rng=3)
    assert result.design.stopping == ab.FixedHorizon(40) | ab.GeometricHorizon(0.02)
    assert_near(result.stopped_early, 1 - 0.98 ** np.array([9, 39]))
    alone = result.design.simulate(ARMS, 5000, rng=3)
    assert [trend.bias.value[1] for trend in result.arms] == pytest.approx(alone.bias.value)
    assert result.chosen.bias.value[1] == pytest.approx(alone.chosen_bias.value)
    assert result.chosen.mse.se[1] == pytest.approx(alone.chosen_mse.se)


def test_a_horizon_is_added_and_pulls_are_those_at_the_reported_time():
    never = ab.MeanBoundary(0, 100)
    experiment = ab.Experiment(ab.RoundRobin(), never, rewinder=ab.FixedTime(6))
    result = ab.consistency(experiment, ARMS, [4, 10, 40], 100, rng=0)
    assert result.design.stopping == never | ab.FixedHorizon(40)
    assert result.arms[0].pulls.value.tolist() == [2, 3, 3]
    assert result.arms[0].stalled.value.tolist() == [0, 0, 1]


def test_an_arm_that_is_never_pulled_prints_and_plots():
    experiment = ab.Experiment(FirstDrawDecides(-100), ab.FixedHorizon(2))
    result = ab.consistency(experiment, ARMS, [2, 4], 50)
    assert "no runs" in str(result)
    assert result.arms[1].far.value.tolist() == [1, 1]
    pyplot.close(result.plot([1]))
    with pytest.raises(ab.InputError, match="cannot share"):
        result.plot(beside=ab.consistency(experiment, ARMS, [2, 4], 50, tolerance=1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"horizons": [100]}, "does not grow"),
        ({"horizons": [100, 100]}, "does not grow"),
        ({"horizons": 100}, "Give a list"),
        ({"horizons": [0, 5]}, r"horizons\[0\] is 0"),
        ({"tolerance": 0}, "tolerance is 0"),
        ({"few_pulls": 0}, "few_pulls is 0"),
        ({"runs": 10**8}, "at most 10,000,000 runs"),
        ({"experiment": ab.Greedy()}, "Give an Experiment"),
    ],
)
def test_bad_input_is_refused(change, message):
    arguments = {"experiment": GREEDY, "arms": ARMS, "horizons": [5, 10]}
    with pytest.raises(ab.AdaptiveBiasError, match=message):
        ab.consistency(**arguments | change)
