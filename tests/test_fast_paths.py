"""The engine's shortcuts change no result."""

import math

import attrs
import numpy as np
import pytest
import reference
from test_agreement import assert_simulation_matches

import adaptive_bias as ab
from adaptive_bias import elementary
from adaptive_bias.engine import driver, picking, recording, tournament, weights
from adaptive_bias.engine.batch import Batch
from adaptive_bias.engine.play import play
from adaptive_bias.engine.program import Program
from adaptive_bias.engine.stages import engine_stage
from adaptive_bias.randomness import keys, variates
from adaptive_bias.randomness.categorical import cumulative, locate

ENGINE_KERNELS = [
    function
    for module in (driver, picking, recording, tournament, weights)
    for name, function in vars(module).items()
    if getattr(function, "__module__", None) == module.__name__
    and function.__code__.co_varnames[0] == "blocks"
    and function.__code__.co_argcount == 5
]


@pytest.mark.parametrize("kernel", ENGINE_KERNELS, ids=lambda k: f"{k.__module__}.{k.__name__}")
def test_each_of_the_engine_s_kernels_compiles(kernel):
    """One that did not would give the right results, a thousand times slower."""
    assert engine_stage(kernel).fallback is None


@pytest.mark.parametrize("n_arms", [33, 64, 70])
@pytest.mark.parametrize(
    "sampler",
    [ab.UCB(0.3), ab.Greedy(initial_pulls=0), ab.Greedy(ties="first"), ab.EpsilonGreedy(0.3)],
    ids=str,
)
def test_the_tree_picks_what_a_scan_would(sampler, n_arms):
    experiment = ab.Experiment(sampler, ab.GeometricHorizon(0.01) | ab.FixedHorizon(160))
    for make in (ab.Bernoulli, ab.Gaussian):
        arms = [make(mean) for mean in np.linspace(0.2, 0.6, n_arms)]
        assert Program(experiment, arms).leaves >= n_arms
        assert_simulation_matches(experiment, arms, 300, (0, 7, 255, 299))


@attrs.frozen
class OwnSelect(ab.Sampler):
    initial_pulls = 1

    def select(self, history, random):
        leader = 0
        for arm in range(history.n_arms):
            if history.mean(arm) + random.uniform() > history.mean(leader) + 0.5:
                leader = arm
        return leader


@pytest.mark.parametrize(
    ("sampler", "n_arms"), [(OwnSelect(), 2), (OwnSelect(), 3), (ab.Softmax(0.5), 5)], ids=str
)
def test_compiling_for_a_number_of_arms_changes_no_bit(sampler, n_arms):
    experiment = ab.Experiment(sampler, ab.RepeatedZTest(5, sd=1) | ab.FixedHorizon(40))
    arms = [ab.Gaussian(arm / 3, 1 + arm) for arm in range(n_arms)]
    programs = [Program(experiment, arms, unrolled=unrolled) for unrolled in (False, True)]
    assert len({program.sampler.address for program in programs} - {0}) == 2
    general, unrolled = (play(program, Batch(3, np.arange(300))) for program in programs)
    np.testing.assert_array_equal(general.total, unrolled.total)
    np.testing.assert_array_equal(general.stop_time, unrolled.stop_time)


@attrs.frozen
class ManyGammas(ab.IndexSampler):
    """It draws more than is ready, at shapes on both sides of 1, and would hide a NaN."""

    def index(self, stats, t, random):
        first = random.normal() if stats.pulls % 2 else random.gamma(0.3 * stats.pulls)
        return stats.mean + first + max(0.5, random.beta(1.5, stats.pulls)) - random.gamma(1.0)


def test_hurried_gamma_draws_are_the_unhurried_ones():
    experiment = ab.Experiment(ManyGammas(), ab.FixedHorizon(40))
    result = assert_simulation_matches(experiment, [ab.Gaussian(0)] * 3, 300, range(0, 300, 7))
    assert not result.fallbacks


@attrs.frozen
class Truncated(ab.IndexSampler):
    """Draws by rejection, and gives up where a loop without a limit would hang."""

    shape: float
    low: float
    high: float

    def index(self, stats, t, random):
        for _ in range(200):
            if self.low <= (draw := random.gamma(self.shape)) <= self.high:
                return stats.mean + draw
        raise RuntimeError("no draw was accepted")


@pytest.mark.parametrize("sampler", [Truncated(200, 190, 300), Truncated(0.01, 0, 1e-12)], ids=str)
def test_a_rule_that_draws_until_it_is_content_is_not_kept_waiting(sampler):
    experiment, table = ab.Experiment(sampler, ab.FixedHorizon(8)), np.zeros((8, 2))
    run = experiment.replay(table, rng=0, compiled=False)
    reference.assert_same(run, reference.on_table(experiment, table, 0))
    assert_simulation_matches(experiment, [ab.Gaussian(0)] * 2, 5, range(5), compiled=False)


def test_a_bad_shape_is_named_though_the_draw_was_hurried():
    @attrs.frozen
    class Negative(ab.IndexSampler):
        def index(self, stats, t, random):
            return random.gamma(5.0 - t)

    with pytest.raises(ab.RuleError, match=r"random\.gamma\(0\.0\)"):
        ab.Experiment(Negative(), ab.FixedHorizon(9)).simulate([ab.Gaussian(0)] * 2, 50, rng=0)


@pytest.mark.parametrize("shape", [1, 1.3, 4, 50])
def test_a_sure_gamma_candidate_passes_the_exact_test(shape):
    centre, sure = shape - 1 / 3, 0
    for key, z in enumerate(np.linspace(-5, 5, 5000)):
        key = keys.run_key(0, key)
        draw, is_sure = variates.gamma_candidate(key, shape, z)
        if is_sure:
            chance = math.exp(z * z / 2 + centre - draw) * (draw / centre) ** centre
            assert variates._judging_uniform(key) < chance
        sure += is_sure
    assert 1000 < sure < 5000


def test_log_and_exp_are_good_to_the_last_place_or_two():
    rng = np.random.default_rng(0)
    for x in (*np.exp(rng.uniform(-700, 700, 2000)), *rng.uniform(0.5, 2, 2000), 1.0):
        assert abs(elementary.log(x) - math.log(x)) <= 2 * math.ulp(math.log(x))
    for x in (*rng.uniform(-708, 709, 2000), *rng.uniform(-1, 1, 2000), 0.0):
        assert abs(elementary.exp(x) - math.exp(x)) <= 2 * math.ulp(math.exp(x))
    assert elementary.exp(-math.inf) == 0


@pytest.mark.parametrize("size", [1, 2, 33, 34, 500])
def test_locating_a_share_agrees_with_numpy(size):
    rng = np.random.default_rng(size)
    shares = cumulative([*rng.integers(3, size=size - 1), 1])
    for u in (*rng.random(200), *shares[shares < 1]):
        assert locate(shares, u) == np.searchsorted(shares, u, side="right")


@attrs.frozen
class PlainEXP3(ab.WeightedSampler):
    """The published recursion, with every share worked out afresh in each round."""

    initial_pulls: int = 0

    def weigh(self, history, weights):
        exponents, chances = history.memory.setdefault("state", (np.zeros(3), np.full(3, 1 / 3)))
        if history.t:
            arm = history.last_arm
            exponents[arm] += 0.6 / 3 * history.reward_at(history.t - 1) / chances[arm]
        shares = np.exp(exponents - exponents.max())
        weights[:] = chances[:] = 0.4 * shares / shares.sum() + 0.6 / 3


def test_exp3_follows_its_recursion_past_the_point_of_overflow():
    arms, horizon = [ab.Bernoulli(p) for p in (0.9, 0.9, 0.89)], ab.FixedHorizon(5000)
    fast, plain = (
        ab.Experiment(sampler, horizon).simulate(arms, 3, rng=0, keep_runs=True).per_run.pulls
        for sampler in (ab.EXP3(0.6), PlainEXP3())
    )
    np.testing.assert_array_equal(fast, plain)


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


@attrs.frozen
class Circular(ab.Sampler):
    def select(self, history, random):
        return 1 if is_even(history.pulls(0) + history.t // 3) else 0


@attrs.frozen
class Talks(ab.Sampler):
    def select(self, history, random):
        if history.t == 5:
            print("round", history.t)
        return history.t % 2


@pytest.mark.parametrize("sampler", [Circular(), Talks()], ids=str)
def test_helpers_that_need_more_than_inlining(sampler):
    experiment = ab.Experiment(sampler, ab.FixedHorizon(12))
    assert_simulation_matches(experiment, [ab.Gaussian(0)] * 2, 3, range(3))
