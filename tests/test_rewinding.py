"""The built-in rewinders on runs worked out by hand, and required pulls."""

import numpy as np
import pytest

import adaptive_bias as ab
from adaptive_bias.engine.program import Program

# Arm 0's running means are 4, 1, 3, 1.5, 1, at t = 1, 3, 5, 7, 9.
TABLE = np.array([[4, -2, 7, -3, -1], [0, 0, 0, 0, 0]]).T


@pytest.mark.parametrize(
    ("rewinder", "time", "mean"),
    [
        (ab.Peak(), 1, 4),
        (ab.Peak(2), 5, 3),
        (ab.Peak(6), 9, 1),
        (ab.Trough(), 9, 1),
        (ab.FixedTime(8), 7, 1.5),
        (ab.FixedTime(1, min_pulls=3), 5, 3),
        (ab.LastCrossing(1.5), 7, 1.5),
        (ab.LastCrossing(3.5, min_pulls=2), 9, 1),
        (ab.LastCrossing(1.2, side="lower"), 9, 1),
        (ab.LargestDeviation(0), 5, 3),
        (ab.LargestDeviation([4, 0]), 9, 1),
    ],
    ids=str,
)
def test_by_hand(rewinder, time, mean):
    experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(10), rewinder=rewinder)
    run = experiment.replay(TABLE)
    assert (run.reported_times[0], run.reported_means[0]) == (time, mean)
    assert not Program(experiment, [ab.Gaussian(0)] * 2).keeps_path


def test_required_pulls_hold_and_are_known_in_advance():
    stopping = ab.MeanBoundary(0, 0).after_pulls(3)
    experiment = ab.Experiment(ab.UniformSampler(), stopping)
    assert experiment.least_pulls(2) == (3, 3)
    result = experiment.simulate([ab.Gaussian(1)] * 2, 500, rng=0, keep_runs=True)
    assert result.per_run.pulls.min() == 3
    assert result.per_run.means[:, 0].min() >= 0
    assert not result.fallbacks
    with_horizon = stopping | ab.FixedHorizon(50)
    assert ab.Experiment(ab.Greedy(), with_horizon).least_pulls(2) == (1, 1)
    assert ab.Experiment(ab.Greedy(initial_pulls=5), with_horizon).least_pulls(2) == (3, 3)
    assert ab.Experiment(ab.Greedy(), with_horizon.after_pulls(4)).least_pulls(2) == (4, 4)


def test_a_gate_does_not_vouch_for_a_third_party():
    class Mine(ab.StoppingRule):
        def should_stop(self, history, random):
            return history.mean(0) > 1

        def monotonicity(self, arm, n_arms):
            return ab.Monotonicity.COUNTS_ONLY if arm else ab.Monotonicity.OPTIMISTIC

    signs = ab.Experiment(ab.RoundRobin(), Mine().after_pulls(2)).predict(2).arms
    assert signs[0].sign is ab.Sign.UNDETERMINED
    assert (signs[1].sign, signs[1].basis) == (ab.Sign.ZERO, ab.Basis.DECLARED)
