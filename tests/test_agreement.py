"""The engine against a slow, obvious simulator, run by run and bit for bit."""

import attrs
import numpy as np
import pytest
import reference
import scipy.stats
from catalogue import RULES

import adaptive_bias as ab

HORIZON = ab.FixedHorizon(24)


def around(rule):
    """Experiments that put a rule in its place, after both simple and adaptive sampling."""
    if isinstance(rule, ab.Sampler):
        return [ab.Experiment(rule, HORIZON), ab.Experiment(rule, ab.SumBoundary(0, 3) | HORIZON)]
    place = {"stopping rule": "stopping", "chooser": "chooser", "rewinder": "rewinder"}[rule.kind]
    change = {place: rule | HORIZON if place == "stopping" else rule}
    samplers = (ab.RoundRobin(), ab.UniformSampler(), ab.UCB(0.3))
    base = [ab.Experiment(sampler, ab.GeometricHorizon(0.1) | HORIZON) for sampler in samplers]
    return [attrs.evolve(experiment, **change) for experiment in base]


def usable(rule):
    for experiment in around(rule):
        for n_arms in (1, 2, 3, 5):
            try:
                experiment.check(n_arms)
            except ab.InputError:
                continue
            yield experiment, n_arms


def arm_sets(rule, n_arms):
    """Continuous rewards, and rewards that tie all the time."""
    kinds = [ab.Gaussian(0.5), ab.Exponential(1), ab.Uniform(), ab.Bernoulli(0.5)]
    allowed = [arm for arm in kinds if rule.domain.covers(*arm.support, arm.whole_valued)]
    return [[arm] * n_arms for arm in dict.fromkeys([allowed[0], allowed[-1]])]


@attrs.frozen
class PathReader(ab.Sampler):
    def scratch_size(self, n_arms):
        return n_arms

    def select(self, history, random):
        if history.t < 2:
            return random.integer(history.n_arms)
        arm, last = history.arm_at(history.t - 2), history.last_arm
        history.scratch[last] += history.reward_at(history.t - 1)
        lucky = history.reward(arm, history.pulls(arm) - 1) + history.scratch[arm] > 1
        return arm if lucky and history.variance(arm) < 0.21 else random.integer(history.n_arms)


@attrs.frozen
class VarianceIndex(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean + round(stats.variance + 0.0123, 1) / stats.pulls


@attrs.frozen
class Remembers(ab.StoppingRule):
    def should_stop(self, history, random):
        seen = history.memory.setdefault("arms", [])
        seen.append(history.last_arm)
        return seen.count(0) >= 5


@attrs.frozen
class AnyTime(ab.Rewinder):
    def rewind(self, history, arm, random):
        first = history.time_of(arm, 0)
        return first + random.integer(history.t - first + 1)


OTHERS = [
    PathReader(),
    VarianceIndex(),
    Remembers(),
    AnyTime(),
    ab.Greedy(initial_pulls=0),
    ab.Greedy(ties="first", initial_pulls=2),
    ab.EpsilonGreedy(0.6, initial_pulls=0),
    ab.GaussianThompson(initial_pulls=0),
]
every_rule = pytest.mark.parametrize("rule", [*RULES, *OTHERS], ids=str)


@every_rule
def test_on_given_tables(rule):
    rng, cases = np.random.default_rng(0), list(usable(rule))
    assert cases
    for experiment, n_arms in cases:
        tables = [rng.integers(2, size=(24, n_arms)), rng.random((24, n_arms))]
        for table in tables[: 2 if rule.domain.covers(0, 1, False) else 1]:
            seed = int(rng.integers(1000))
            expected = reference.on_table(experiment, table, seed)
            for compiled in (True, False):
                run = experiment.replay(table, rng=seed, compiled=compiled)
                reference.assert_same(run, expected)


def assert_simulation_matches(experiment, arms, runs, numbers, **options):
    result = experiment.simulate(arms, runs, rng=11, keep_runs=True, **options)
    for number in numbers:
        expected = reference.on_arms(experiment, result.arms, 11, number)
        for name in ("pulls", "means", "reported_pulls", "reported_means", "stopping_time"):
            actual = getattr(result.per_run, name)[number]
            np.testing.assert_array_equal(actual, getattr(expected, name), err_msg=name)
        if experiment.chooser:
            assert result.per_run.chosen[number] == expected.chosen
    return result


@every_rule
def test_in_blocks(rule):
    """More runs than lanes, with uneven stopping times, so that lanes are swapped and reused."""
    for experiment, n_arms in usable(rule):
        for arms in arm_sets(rule, n_arms):
            result = assert_simulation_matches(experiment, arms, 1100, (0, 131, 1023, 1099))
            assert list(result.fallbacks) == (["Remembers"] if rule == Remembers() else [])
    assert_simulation_matches(experiment, arms, 70, (0, 33, 69), compiled=False)


@pytest.mark.parametrize("compiled", [True, False])
def test_mixed_arms(compiled):
    arms = [
        ab.Gaussian(1),
        ab.Bernoulli(0.9),
        scipy.stats.gamma(2),
        ab.Poisson(1),
        ab.Poisson(14),
        ab.Exponential(1),
        ab.Gaussian(0, 3),
        ab.Uniform(0, 2),
        ab.StudentT(1.5),
        ab.Pareto(3),
        scipy.stats.binom(3, 0.4),
        ab.Finite([0, 1, 5], [0.5, 0.3, 0.2]),
        ab.Finite([2, 3]),
    ]
    experiment = ab.Experiment(ab.EpsilonGreedy(0.8), ab.FixedHorizon(50))
    result = assert_simulation_matches(experiment, arms, 30, range(30), compiled=compiled)
    assert not result.fallbacks


def test_a_path_that_outgrows_its_room():
    experiment = ab.Experiment(ab.UCB(0.1), ab.PullCount(0, 1100), rewinder=AnyTime())
    assert_simulation_matches(experiment, [ab.Gaussian(3), ab.Gaussian(0)], 5, [4])


def test_the_known_counterexample_for_ucb1():
    columns = [(10, 10, 10, -30, -50), (5, 5, -10.4839, 50, 50), (-1.0233, 0.1459, 50, 0, 0)]
    table, experiment = np.array(columns).T, ab.Experiment(ab.UCB1(), ab.FixedHorizon(11))
    assert experiment.replay(table).pulls.tolist() == [5, 3, 3]
    table[0, 2] = -1.0184
    assert experiment.replay(table).pulls.tolist() == [4, 5, 2]


@pytest.mark.parametrize("inner", [ab.EpsilonGreedy(0.2), ab.Softmax(0.3)], ids=str)
def test_the_general_form_of_a_shortcut_has_the_same_law(inner):
    @attrs.frozen
    class Delegate(ab.Sampler):
        inner: ab.Sampler

        def select(self, history, random):
            return self.inner.select(history, random)

    arms = [ab.Bernoulli(p) for p in (0.2, 0.4, 0.5)]
    direct, wrapped = (
        ab.Experiment(sampler, HORIZON).simulate(arms, 40_000, rng=seed)
        for seed, sampler in enumerate((inner, Delegate(inner)))
    )
    assert not wrapped.fallbacks
    for one, other in ((direct.pulls, wrapped.pulls), (direct.bias, wrapped.bias)):
        assert np.all(np.abs(one.value - other.value) < 4 * np.hypot(one.se, other.se))
