"""Batches, delays, floors, dropped arms, lower-is-better and drift, against plain arithmetic."""

import attrs
import catalogue
import numpy as np
import pytest
import reference

import adaptive_bias as ab

M = ab.Monotonicity
GAUSSIANS = [ab.Gaussian(0), ab.Gaussian(0.3), ab.Gaussian(0.5)]
COINS = [ab.Bernoulli(0.3), ab.Bernoulli(0.4), ab.Bernoulli(0.5)]


def agree(one, other):
    return np.all(np.abs(one.value - other.value) <= 4 * np.hypot(one.se, other.se) + 1e-9)


def leader(run, t):
    return np.argmax([run.rewards[:t][run.path[:t] == arm].mean() for arm in range(3)])


@pytest.mark.parametrize(
    ("sampler", "seen"),
    [
        (ab.Batched(ab.Greedy(), 5), lambda t: t // 5 * 5),
        (
            ab.Batched(ab.Greedy(), [4, 2, 7]),
            lambda t: max(b for b in (0, 4, 6, 13, 20, 27) if b <= t),
        ),
        (ab.Delayed(ab.Greedy(), 4), lambda t: t - 4),
        (ab.Batched(ab.Delayed(ab.Greedy(), 2), 5), lambda t: t // 5 * 5 - 2),
    ],
    ids=["batches", "schedule", "delay", "both"],
)
def test_a_lagged_sampler_acts_on_old_data(sampler, seen):
    for seed in range(8):
        table = np.random.default_rng(seed).normal(size=(30, 3))
        run = ab.Experiment(sampler, ab.FixedHorizon(30)).replay(table, rng=seed)
        assert run.path[:3].tolist() == [0, 1, 2]
        for t in range(30):
            assert seen(t) < 3 or run.path[t] == leader(run, seen(t))


def test_lags_do_not_touch_a_sampler_that_reads_no_data():
    run = ab.Experiment(ab.Batched(ab.RoundRobin(), 4), ab.FixedHorizon(7)).replay(np.eye(3))
    assert run.path.tolist() == [0, 1, 2, 0, 1, 2, 0]


@attrs.frozen
class Fixed(ab.WeightedSampler):
    shares: tuple

    def weigh(self, history, weights):
        for arm in range(history.n_arms):
            weights[arm] = self.shares[arm]


SKEWED = Fixed((0.0, 0.21, 0.79), initial_pulls=0)


@pytest.mark.parametrize(
    ("sampler", "shares"),
    [
        (ab.AdditiveFloor(SKEWED, 0.2), [0.2, 0.2 + 0.4 * 0.21, 0.2 + 0.4 * 0.79]),
        (ab.ClippedFloor(SKEWED, 0.1), [0.1, 0.9 * 0.21, 0.9 * 0.79]),
        (ab.ClippedFloor(SKEWED, 0.2), [0.2, 0.2, 0.6]),
        (ab.ControlShare(SKEWED, 0.4, control=1), [0, 0.4, 0.6]),
        (ab.ControlShare(ab.RoundRobin(), 0.5), [0.5, 0.25, 0.25]),
        (ab.BurnIn(SKEWED, 100), [0.1, 0.1 + 0.7 * 0.21, 0.1 + 0.7 * 0.79]),
        (ab.Batched(ab.ClippedFloor(SKEWED, 0.2), 50), [0.2, 0.2, 0.6]),
    ],
    ids=str,
)
def test_shares_of_traffic(sampler, shares):
    result = ab.Experiment(sampler, ab.FixedHorizon(1000)).simulate(GAUSSIANS, 500, rng=0)
    assert not result.fallbacks
    # Round robin gives its first arm the odd pull.
    assert np.all(np.abs(result.pulls.value - 1000 * np.array(shares)) <= 4 * result.pulls.se + 0.5)


def test_batches_do_not_inherit_optimism():
    batched = ab.Batched(ab.GaussianThompson(), 5)
    assert ab.verify(batched, 2, claim=M.OPTIMISTIC, rng=0).status is ab.Status.REFUTED
    sign = ab.Experiment(batched, ab.FixedHorizon(40)).predict(2).arms[0]
    assert (sign.sign, sign.guaranteed) == (ab.Sign.NEGATIVE, False)
    unknown = ab.Experiment(ab.Delayed(ab.UCB(0.1), 3), ab.FixedHorizon(40)).predict(2)
    assert unknown.arms[0].sign is ab.Sign.UNDETERMINED


@attrs.frozen
class LooksAtVariance(ab.StoppingRule):
    every: int
    margin: float

    def should_stop(self, history, random):
        spread = history.variance(0) - history.variance(1)
        return history.t % self.every == 0 and spread > self.margin

    def next_look(self, t):
        return t + self.every - t % self.every


@pytest.mark.parametrize(
    ("sampler", "arms"),
    [
        (ab.Batched(ab.BetaThompson(), [7, 20]), COINS),
        (ab.AdditiveFloor(ab.Batched(ab.GaussianThompson(), 15), 0.05), GAUSSIANS),
        (ab.Batched(ab.ControlShare(ab.EpsilonGreedy(0.2), 0.3), 10), COINS),
        (ab.RoundRobin(), GAUSSIANS),
        (ab.FixedAllocation([0.2, 0.3, 0.5]), [ab.Gaussian(0, 0.5), *COINS[1:]]),
    ],
    ids=lambda value: str(value) if isinstance(value, ab.Rule) else "",
)
def test_whole_batches_have_the_law_of_single_pulls(sampler, arms):
    experiment = ab.Experiment(
        sampler, LooksAtVariance(25, 0.03) | ab.FixedHorizon(80), ab.BestMean()
    )
    whole = experiment.simulate(arms, 20_000, rng=0, by_batch=True, keep_runs=True)
    single = experiment.simulate(arms, 40_000, rng=1, by_batch=False)
    assert not whole.fallbacks
    for name in ("bias", "mse", "pulls", "stopping_time", "chance_chosen", "chosen_bias"):
        assert agree(getattr(whole, name), getattr(single, name)), name
    assert whole.replay(300).pulls.tolist() == whole.per_run.pulls[300].tolist()
    in_python = experiment.simulate(arms, 5, rng=0, by_batch=True, keep_runs=True, compiled=False)
    assert in_python.per_run.pulls.tolist() == whole.per_run.pulls[:5].tolist()


def test_whole_batches_are_used_only_where_they_are_right():
    def notes(sampler, arms=COINS, **rules):
        experiment = ab.Experiment(sampler, ab.FixedHorizon(3000), **rules)
        return " ".join(experiment.simulate(arms, 40, rng=0).notes)

    batched = ab.Batched(ab.Greedy(), 1000)
    assert "Whole batches" in notes(batched)
    assert "Whole batches" not in notes(batched, rewinder=ab.Peak())
    assert "Whole batches" not in notes(batched, [ab.Exponential(1)] * 2)
    assert "Whole batches" not in notes(ab.RoundRobin())
    with pytest.raises(ab.InputError, match="rewinds"):
        ab.Experiment(batched, ab.FixedHorizon(9), None, ab.Peak()).simulate(COINS, by_batch=True)


@attrs.frozen
class DropsFirstArm(ab.StoppingRule):
    drops_arms = True

    def should_stop(self, history, random):
        if history.t == 9:
            history.drop(0)
        return False


@pytest.mark.parametrize(
    "sampler",
    [ab.RoundRobin(), ab.UniformSampler(), ab.EpsilonGreedy(0.5), ab.Batched(ab.Softmax(1), 6)],
    ids=str,
)
def test_a_dropped_arm_is_neither_pulled_nor_chosen(sampler):
    experiment = ab.Experiment(sampler, DropsFirstArm() | ab.FixedHorizon(30), ab.BestMean())
    table = np.random.default_rng(0).normal(size=(30, 3)) + np.array([3, 0, 0])
    run = experiment.replay(table, rng=0)
    reference.assert_same(run, reference.on_table(experiment, table, 0))
    assert 0 not in run.path[9:]
    assert run.chosen != 0
    assert {sign.sign for sign in experiment.predict(3).arms} == {ab.Sign.UNDETERMINED}


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (ab.UCB(0.1), ab.UCB(0.1)),
        (ab.Softmax(0.3), ab.Softmax(0.3)),
        (ab.GaussianThompson(prior_mean=1), ab.GaussianThompson(prior_mean=-1)),
        (ab.Batched(ab.BetaThompson(3, 1), 4), ab.Batched(ab.BetaThompson(1, 3), 4)),
    ],
    ids=str,
)
def test_lower_is_better_is_the_mirror_image(low, high):
    rng, horizon = np.random.default_rng(0), ab.FixedHorizon(25)
    lower = ab.Experiment(low, horizon, ab.BestMean(), lower_is_better=True)
    higher = ab.Experiment(high, horizon, ab.BestMean())
    for seed in range(5):
        table = rng.integers(2, size=(25, 3))
        mirror = -table if low.domain is ab.Domain.REAL else 1 - table
        one, other = lower.replay(table, rng=seed), higher.replay(mirror, rng=seed)
        assert (one.path.tolist(), one.chosen) == (other.path.tolist(), other.chosen)
    assert not lower.simulate(COINS, 5).fallbacks
    sign, mirror_sign = lower.predict(3).arms[0], higher.predict(3).arms[0]
    assert (sign.sign, mirror_sign.sign) == (ab.Sign.POSITIVE, ab.Sign.NEGATIVE)
    assert sign.basis is mirror_sign.basis


def test_lower_is_better_leaves_explicit_thresholds_alone():
    experiment = ab.Experiment(ab.RoundRobin(), ab.MeanBoundary(0, 1), lower_is_better=True)
    assert experiment.replay([[0], [0], [9], [-99]]).stopping_time == 3
    assert experiment.predict(1).arms[0].sign is ab.Sign.POSITIVE


def test_drifting_arms():
    arms = [ab.DriftingGaussian(0, 1, 101), ab.DriftingBernoulli(0.8, 0.2, 101)]
    result = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(51)).simulate(arms, rng=0)
    # Each arm's rounds average t = 25, a quarter of the way.
    assert np.all(np.abs(result.bias.value - [-0.25, 0.15]) < 4 * result.bias.se)
    assert {sign.sign for sign in result.prediction.arms} == {ab.Sign.UNDETERMINED}
    with pytest.raises(ab.InputError, match="drifts"):
        result.design.risk(arms)


class Remembers(ab.Sampler):
    def scratch_size(self, n_arms):
        return 1

    def select(self, history, random):
        return 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ab.Batched(ab.Greedy, 3), "Give a sampler"),
        (lambda: ab.Batched(ab.Greedy(), [3, 0]), r"size\[1\]"),
        (lambda: ab.AdditiveFloor(ab.Greedy(), 0.4), "at most 0.3333"),
        (lambda: ab.ClippedFloor(Remembers(), 0.1), "probabilities"),
        (lambda: ab.ControlShare(ab.Greedy(), 0.3, control=3), "names arm 3"),
        (lambda: ab.Delayed(ab.AdditiveFloor(Remembers(), 0.1), 3), "keeps a memory"),
        (lambda: ab.BurnIn(ab.ExploreThenCommit(2), 3), "extra pulls"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(ab.InputError, match=message):
        ab.Experiment(make(), ab.FixedHorizon(5)).predict(3)


def test_a_random_choice_among_survivors_is_adaptive():
    stopping = ab.KeepBest([10], k=1) | ab.FixedHorizon(10)
    experiment = ab.Experiment(ab.RoundRobin(), stopping, ab.RandomArm(), ab.Trough())
    assert experiment.predict(10).chosen.sign is ab.Sign.UNDETERMINED
    log = ab.Log.of_pulls([0, 1] * 5, np.arange(10.0), 2)
    with pytest.raises(ab.InputError, match="Name it with chosen"):
        ab.analyze(log, attrs.evolve(experiment, chooser=ab.BestMean(), rewinder=None))


def test_no_built_in_sampler_reads_a_control_that_has_its_own_share():
    for inner in catalogue.of_kind(ab.Sampler):
        sampler = ab.ControlShare(inner, 0.5)
        if catalogue.suits(sampler, 3) and sampler.monotonicity(0, 3).blind:
            if isinstance(inner, ab.Delayed):  # It needs the path.
                continue
            low, high = (
                ab.allocation_probabilities(sampler, [5, 4, 4], [total, 1, 3]).value
                for total in (0, 5)
            )
            np.testing.assert_allclose(low, high, atol=1e-12, err_msg=str(inner))


def test_required_pulls_hold_back_drops_and_are_watched_pull_by_pull():
    arms = [ab.Gaussian(0), ab.Gaussian(-3)]
    dropping = ab.DropByZ(10, sd=1).after_pulls(50) | ab.FixedHorizon(400)
    late = ab.FixedHorizon(2000).after_pulls(1500) | ab.FixedHorizon(20_000)
    for stopping, least in ((dropping, 50), (late, 1500)):
        result = ab.Experiment(ab.RoundRobin(), stopping).simulate(arms, 3, rng=0)
        assert result.pulls.value[1] == least


def test_initial_pulls_cannot_outlast_a_look_that_drops_arms():
    stopping = ab.KeepBest([10], k=1) | ab.FixedHorizon(60)
    with pytest.raises(ab.InputError, match="initial pulls"):
        ab.Experiment(ab.BurnIn(ab.RoundRobin(), 20), stopping).predict(2)


def test_a_subclass_of_a_test_with_several_endings_keeps_its_own_decision():
    class Never(ab.RepeatedZTest):
        def should_stop(self, history, random):
            return False

    experiment = ab.Experiment(ab.RoundRobin(), Never([10, 20]) | ab.FixedHorizon(30))
    assert experiment.replay(np.tile([0, 9.0], (15, 1)), compiled=False).stopping_time == 30


def test_a_floored_design_goes_by_batch_when_lower_is_better():
    sampler = ab.ClippedFloor(ab.Batched(ab.BetaThompson(), 1000), 0.1)
    experiment = ab.Experiment(sampler, ab.FixedHorizon(4000), lower_is_better=True)
    result = experiment.simulate([ab.Bernoulli(0.2), ab.Bernoulli(0.8)], 20, rng=0)
    assert result.by_batch
    assert result.pulls.value[1] == pytest.approx(500 + 300, rel=0.05)
