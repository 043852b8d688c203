"""A rule that is asked about a log sees what it saw in the run, or says why it cannot."""

import attrs
import numpy as np
import pytest
from test_design_check import in_batches

import adaptive_bias as ab
from adaptive_bias.analysis.retracing import Retracing, Untestable


@attrs.frozen
class Reminiscent(ab.Sampler):
    initial_pulls = 1

    def select(self, history, random):
        last = history.last_arm
        history.scratch[0] += history.reward_at(history.t - 1)
        mixed = history.scratch[0] + history.reward(last, 0) + history.variance(last)
        turn = history.time_of(last, history.pulls(last) - 1) + history.arm_at(history.t - 2)
        return (int(7 * mixed) + turn) % history.n_arms

    def scratch_size(self, n_arms):
        return 1


def log_of(sampler):
    table = np.random.default_rng(0).random((30, 3))
    run = ab.Experiment(sampler, ab.FixedHorizon(30)).replay(table, compiled=False)
    return ab.Log.of_pulls(run.path, run.rewards, 3)


def test_a_rule_that_reads_the_path_makes_the_same_choices_again():
    log = log_of(Reminiscent())
    assert log.pulls.min() > 3
    chances = Retracing(log).chances(Reminiscent())
    np.testing.assert_array_equal(chances[3:], np.eye(3)[log.arm[3:]])


def sampler_of(select):
    return type("Own", (ab.Sampler,), {"select": select})()


class Overdrawn(ab.Sampler):
    def select(self, history, random):
        return 0

    def probabilities(self, history, out):
        out[:] = 0.5


@pytest.mark.parametrize(
    ("sampler", "reason"),
    [
        (sampler_of(lambda _, history, random: len(history.memory)), "memory of its own"),
        (sampler_of(lambda _, history, random: random.integer(3)), "draws at random"),
        (sampler_of(lambda _, history, random: 3), "arm 3, which the log does not have"),
        (sampler_of(lambda _, history, random: history.pulls(3)), "asked about arm 3"),
        (sampler_of(lambda _, history, random: history.arm_at(99)), "round 99"),
        (sampler_of(lambda _, history, random: history.time_of(0, 99)), "pull 99 of arm 0"),
        (Overdrawn(), "not chances that sum to 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rule_that_cannot_be_asked(sampler, reason):
    with pytest.raises(Untestable, match=reason):
        Retracing(log_of(ab.RoundRobin())).chances(sampler)


def test_a_log_of_batches_cannot_answer_for_single_pulls():
    log = in_batches(log_of(ab.RoundRobin()), 6)
    with pytest.raises(Untestable, match="order of the pulls"):
        Retracing(log).chances(Reminiscent())
    by_spread = sampler_of(lambda _, history, random: int(history.variance(0) > 1))
    assert (Retracing(log).chances(by_spread) == [1, 0, 0]).all()
    with pytest.raises(Untestable, match="reads variances"):
        Retracing(attrs.evolve(log, squares=None)).chances(by_spread)
