"""A rule means the same when it is wrapped, mirrored, or asked by another route."""

import attrs
import catalogue
import numpy as np
import pytest
from test_retracing import Reminiscent, sampler_of

import adaptive_bias as ab

TABLE = np.random.default_rng(0).random((20, 3))
HORIZON = ab.FixedHorizon(20)
COINS = [ab.Bernoulli(p) for p in (0.3, 0.5, 0.6)]


def path(sampler, table=TABLE, **options):
    return ab.Experiment(sampler, HORIZON, **options).replay(table, compiled=False).path.tolist()


def test_a_wrapper_that_hides_nothing_shows_the_whole_path():
    def select(_, history, random):
        last = history.last_arm
        return (int(7 * history.reward(last, 0)) + history.arm_at(0) + 1) % 3 if history.t else 1

    alone = path(sampler_of(select))
    assert len(set(alone)) > 1
    assert path(ab.Batched(sampler_of(select), 1)) == alone


def test_where_lower_is_better_a_rule_sees_the_path_negated():
    assert path(Reminiscent(), -TABLE, lower_is_better=True) == path(Reminiscent())


@pytest.mark.parametrize(
    ("peek", "message"),
    [
        (lambda _, history, random: history.arm_at(history.t), "round 0"),
        (lambda _, history, random: history.time_of(0, history.pulls(0)), "pull 0 of arm 0"),
    ],
)
def test_a_batched_rule_cannot_read_ahead(peek, message):
    with pytest.raises(ab.RuleError, match=f"{message}, which it cannot see yet"):
        path(ab.Batched(sampler_of(peek), 4))


@attrs.frozen
class Delegate(ab.Rewinder):
    inner: ab.Rewinder

    def rewind(self, history, arm, random):
        return self.inner.rewind(history, arm, random)


@pytest.mark.parametrize("rewinder", [ab.Peak(), ab.Trough(2), ab.LargestDeviation(0.5)], ids=str)
def test_a_score_rewinds_to_the_same_time_from_the_whole_path(rewinder):
    followed, searched = (
        ab.Experiment(ab.RoundRobin(), HORIZON, rewinder=rule)
        .simulate([ab.Gaussian(0)] * 2, 20, rng=0, keep_runs=True, compiled=False)
        .per_run.reported_pulls
        for rule in (rewinder, Delegate(rewinder))
    )
    assert followed.min() < 10
    np.testing.assert_array_equal(followed, searched)


@pytest.mark.parametrize("chooser", catalogue.of_kind(ab.Chooser), ids=str)
def test_a_choosers_chances_are_the_law_of_its_choices(chooser):
    experiment, runs = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(4), chooser), 1000
    chances = experiment.exact(COINS, compiled=False).chance_chosen.value
    shares = experiment.simulate(COINS, runs, rng=0, compiled=False).chance_chosen.value
    assert chances.sum() == pytest.approx(1)
    assert np.all(abs(shares - chances) <= 4 * np.sqrt(abs(chances * (1 - chances)) / runs) + 1e-9)


class InTurn(ab.Sampler):
    def select(self, history, random):
        return history.t % history.n_arms


class Second(ab.Chooser):
    def choose(self, history, random):
        return 1


def test_rules_that_draw_nothing_need_no_chances_for_exact_figures():
    own, built_in = (
        ab.Experiment(sampler, ab.SumBoundary(1, 2) | ab.FixedHorizon(9), chooser).exact(
            COINS, compiled=False
        )
        for sampler, chooser in [(InTurn(), Second()), (ab.RoundRobin(), ab.FixedArm(1))]
    )
    assert own.chosen_bias.value == pytest.approx(built_in.chosen_bias.value)
    assert own.chosen_bias.value > 0
    np.testing.assert_allclose(own.pulls.value, built_in.pulls.value)
