from pathlib import Path

from adaptive_bias_minimal import Laplace, Optimist

import adaptive_bias as ab
from adaptive_bias.testing import assert_verified


def test_optimist_is_optimistic():
    assert_verified(Optimist(), n_arms=[2, 3], budget=100_000)


def test_laplace_has_the_mean_and_variance_that_it_states():
    arm = Laplace(3, scale=2)
    one_draw = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(1)).simulate([arm], 100_000, rng=0)
    assert abs(one_draw.bias.value[0]) < 4 * one_draw.bias.se[0]
    assert abs(one_draw.mse.value[0] - arm.variance) < 4 * one_draw.mse.se[0]


def test_a_file_finds_both_and_runs_them_compiled():
    result = ab.read_experiment(Path(__file__).parents[1] / "experiment.toml").simulate()
    assert not result.fallbacks
    assert (result.bias.value < -4 * result.bias.se).all()
