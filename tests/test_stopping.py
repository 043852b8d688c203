"""Tests at looks and dropped arms, against rpact, published tables and plain arithmetic."""

import json
import math

import attrs
import numpy as np
import pytest
from scipy import stats

import adaptive_bias as ab
from adaptive_bias.experiment_files.parts import build
from adaptive_bias.rules.joined import FirstOf
from adaptive_bias.rules.stopping.crossing import critical_values, crossing_chances

M, TURNS, RUNS = ab.Monotonicity, ab.RoundRobin(), 20_000
ONE_ARM = {"sd": 1, "control": None}
# rpact 4.4.0: one-sided 0.025, three equally spaced looks.
RPACT = {
    "obrien-fleming": [3.471091, 2.454432, 2.004036],
    "pocock": [2.289478] * 3,
    "obrien-fleming-spending": [3.710303, 2.511427, 1.993047],
    "pocock-spending": [2.279428, 2.294911, 2.295940],
}
RPACT_CROSSING = [0.016608, 0.272990, 0.344184]


def simulate(rule, arms, runs=RUNS, **options):
    result = ab.Experiment(TURNS, rule).simulate(arms, runs, rng=0, keep_runs=True, **options)
    assert not result.fallbacks
    return result


def fired(result, part):
    return (result.per_run.reasons >> part & 1) == 1


def is_near(events, chance, slack=0):
    return abs(events.mean() - chance) <= 4 * math.sqrt(chance * (1 - chance) / len(events)) + slack


def replay(rule, table, **options):
    return ab.Experiment(TURNS, rule, **options).replay(table, rng=0, compiled=False)


@pytest.mark.parametrize("shape", RPACT)
def test_rpact_boundaries(shape):
    rule = ab.GroupSequential([20, 40, 60], 0.025, shape)
    assert rule.critical_values == pytest.approx(RPACT[shape], abs=1e-5)


@pytest.mark.parametrize("by_batch", [False, True])
def test_rpact_crossing_chances_and_expected_size(by_batch):
    rule = ab.GroupSequential([20, 40, 60], **ONE_ARM)
    above, _ = crossing_chances(rule.looks, rule.critical_values, drift=0.3)
    assert above == pytest.approx(RPACT_CROSSING, abs=1e-6)
    result = simulate(rule, [ab.Gaussian(0.3)], by_batch=by_batch)
    for t, chance in zip(rule.looks, RPACT_CROSSING, strict=True):
        assert is_near(fired(result, 0) & (result.per_run.stopping_time == t), chance)
    assert abs(result.stopping_time.value - 53.875854) <= 4 * result.stopping_time.se
    assert np.all(fired(result, 0) != fired(result, 1))
    assert result.prediction.arms[0].sign is ab.Sign.POSITIVE
    assert result.bias.value[0] > 4 * result.bias.se[0]


@pytest.mark.parametrize("shape", RPACT)
def test_two_sided_boundaries_at_unequal_looks_have_their_level(shape):
    looks = np.array([7, 50, 60])
    upper = np.array(critical_values(looks, 0.2, shape, sides=2))
    correlation = np.sqrt(np.minimum.outer(looks, looks) / np.maximum.outer(looks, looks))
    inside = stats.multivariate_normal(cov=correlation, seed=0).cdf(upper, lower_limit=-upper)
    assert 1 - inside == pytest.approx(0.2, abs=1e-4)


def test_a_very_early_look_spends_next_to_nothing():
    values = critical_values([1, 100, 200, 10_000], 0.025, "obrien-fleming-spending")
    alone = stats.norm.isf(2 * stats.norm.sf(stats.norm.isf(0.0125) / np.sqrt([0.01, 0.02])))
    assert values == pytest.approx([math.inf, *alone, 1.959964], abs=1e-5)


def test_futility_against_a_control_matches_the_integral():
    rule = ab.GroupSequential([20, 70, 100], boundary="pocock-spending", futility=[0, 0.5], sd=2)
    information = [t / 16 for t in rule.looks]
    above, below = crossing_chances(information, rule.critical_values, rule.futility_values, 0.7)
    result = simulate(rule, [ab.Gaussian(1, 2), ab.Gaussian(1.7, 2)])
    assert [part.rejects for part in rule.parts] == [True, False, False]
    assert set(result.per_run.reasons) == {1, 2, 4}
    for part, chance in enumerate([above.sum(), below.sum(), 1 - above.sum() - below.sum()]):
        assert is_near(fired(result, part), chance)
    assert result.prediction.arms[1].sign is ab.Sign.UNDETERMINED


# Armitage, McPherson and Rowe (1969): repeated two-sided tests at 0.05, to three places.
@pytest.mark.parametrize(("looks", "error"), [(1, 0.05), (5, 0.142), (10, 0.193)])
def test_peeking_inflates_the_type_one_error(looks, error):
    above, below = crossing_chances(range(1, looks + 1), [1.959964] * looks, [-1.959964] * looks)
    assert above.sum() + below.sum() == pytest.approx(error, abs=5e-4)
    rule = ab.RepeatedZTest(4, sides=2, sd=1) | ab.FixedHorizon(4 * looks)
    assert is_near(fired(simulate(rule, [ab.Gaussian(3)] * 2), 0), error, 5e-4)


@pytest.mark.parametrize("sd", ["estimated", "binary"])
def test_peeking_at_conversions(sd):
    rule = ab.RepeatedZTest(200_000, sides=2, sd=sd) | ab.FixedHorizon(1_000_000)
    result = simulate(rule, [ab.Bernoulli(0.1)] * 2)
    assert "Whole batches" in " ".join(result.notes)
    assert is_near(fired(result, 0), 0.142, 5e-4)


def test_z_statistics_are_the_textbook_ones():
    table = np.array([[0, 1], [0, 1], [1, 1], [0, 0], [0, 1], [1, 1], [0, 1]])
    control, treated = table[:, 0], table[:6, 1]
    counts = [[2, 5], [5, 1]]
    for options, z in [
        ({}, stats.ttest_ind(treated, control, equal_var=False).statistic),
        ({"null": 0.1}, stats.ttest_ind(treated - 0.1, control, equal_var=False).statistic),
        ({"sd": "binary"}, stats.chi2_contingency(counts, correction=False).statistic ** 0.5),
        ({"control": None, "arm": 1, "null": 0.4}, stats.ttest_1samp(treated, 0.4).statistic),
        ({"control": None, "arm": 1, "null": 0.4, "sd": "binary"}, (5 - 2.4) / 1.2),
    ]:
        for shift, word in [(-1e-9, "efficacy"), (1e-9, "last look, no crossing")]:
            run = replay(ab.GroupSequential([13], boundary=z + shift, **options), table)
            assert run.stopped_by == (f"GroupSequential: {word}",)


def test_no_spread_is_no_evidence():
    assert replay(ab.RepeatedZTest(1) | ab.FixedHorizon(8), [[0, 1]] * 4).stopping_time == 8


@pytest.mark.parametrize("p", [1 / 3, 2 / 3])
def test_a_bernoulli_sprt_is_the_gamblers_ruin(p):
    # Each reward doubles or halves the ratio, and the limits are 8 and 1/8: no overshoot.
    result = simulate(ab.SPRT(1 / 3, 2 / 3, 1 / 9, 1 / 9, sd="binary"), [ab.Bernoulli(p)])
    assert is_near(fired(result, 0), 1 / 9 if p < 0.5 else 8 / 9)
    assert np.all(fired(result, 0) != fired(result, 1))
    assert abs(result.stopping_time.value - 7) <= 4 * result.stopping_time.se


def test_a_gaussian_sprt_has_siegmunds_error_rates():
    # Overshoot moves each limit out by 0.583 standard deviations of a step.
    low, high = (0.2 / 0.95) * math.exp(-0.583 * 0.25), 16 * math.exp(0.583 * 0.25)
    rule, alpha = ab.SPRT(1, 0.5, sd=2), (1 - low) / (high - low)
    assert is_near(fired(simulate(rule, [ab.Gaussian(1, 2)]), 0), alpha)
    assert is_near(fired(simulate(rule, [ab.Gaussian(0.5, 2)]), 1), low * (1 - alpha))


def test_a_flat_prior_against_a_control_is_a_z_test():
    arms, model = [ab.Gaussian(mean) for mean in (0.2, 0, 0.4)], ab.GaussianThompson(0, 1e6)
    bayes = ab.PosteriorThreshold([9, 30], model, 0.9, control=1, futility=0.5)
    z_test = ab.GroupSequential([9, 30], boundary=stats.norm.ppf(0.9), futility=0, sd=1, control=1)
    one, other = (simulate(rule, arms, 500) for rule in (bayes, z_test))
    assert np.array_equal(one.per_run.stopping_time, other.per_run.stopping_time)
    assert np.array_equal(fired(one, 0), fired(other, 0))
    one, other = (
        simulate(rule | ab.FixedHorizon(30), arms, 500).per_run.pulls
        for rule in (ab.DropByPosterior(9, model, 0.5, control=1), ab.DropByZ(9, sd=1, control=1))
    )
    assert np.array_equal(one, other)


def test_chance_of_being_best():
    # Beta(2, 1) beats two Beta(1, 2) with chance the integral of 2x (2x - x^2)^2, or 11/15.
    for shift, time in [(-1e-6, 3), (1e-6, 5)]:
        rule = ab.PosteriorThreshold(3, ab.BetaThompson(), 11 / 15 + shift) | ab.FixedHorizon(5)
        assert replay(rule, [[0, 1, 0]] * 2).stopping_time == time


@pytest.mark.parametrize(
    ("rule", "pulls"),
    [
        (ab.KeepBest([4], 2), [1, 1, 5, 5]),
        (ab.KeepBest([4], control=0), [5, 1, 1, 5]),
        (ab.DropByZ([4], sd=1, control=2), [1, 1, 5, 5]),
        (ab.DropByZ([4], sd=1, control=3), [1, 1, 1, 1]),
        (ab.DropByPosterior([4], ab.GaussianThompson(), 0.1), [1, 1, 5, 5]),
        # Arm 3 is ahead of arm 0 by z = 4.9 at t = 8, had they both stayed.
        (ab.KeepBest([4], 2) | ab.RepeatedZTest(8, sd=1), [1, 1, 5, 5]),
    ],
    ids=str,
)
def test_dropping(rule, pulls):
    table = np.array([[-4, -3, 0.5, 1]] * 12)
    assert replay(rule | ab.FixedHorizon(12), table).pulls.tolist() == pulls
    lower = replay(rule | ab.FixedHorizon(12), -table, lower_is_better=True)
    assert lower.pulls.tolist() == pulls


def test_keeping_the_best_breaks_ties_evenly():
    result = simulate(ab.KeepBest([3]) | ab.FixedHorizon(4), [ab.Bernoulli(0.2)] * 3)
    assert np.all(np.abs(result.pulls.value - 4 / 3) <= 4 * result.pulls.se)


@pytest.mark.parametrize(
    ("low", "changes"),
    [
        (ab.GroupSequential([6, 12, 20], 0.3, futility=-0.5, null=-0.1), {"null": 0.1}),
        (ab.RepeatedZTest([6, 20], 0.2, sd="binary", control=None, null=0.7), {"null": 0.3}),
        (
            ab.PosteriorThreshold([6, 20], ab.BetaThompson(3, 1), 0.7, control=0, futility=0.3),
            {"model": ab.BetaThompson(1, 3)},
        ),
    ],
    ids=["margin", "rate", "prior"],
)
def test_lower_is_better_is_the_mirror_image(low, changes):
    endings = set()
    for table in np.random.default_rng(0).integers(2, size=(30, 10, 2)):
        one = replay(low, table, lower_is_better=True)
        other = replay(attrs.evolve(low, **changes), 1 - table)
        assert (one.stopping_time, one.stopped_by) == (other.stopping_time, other.stopped_by)
        endings.add(one.stopped_by)
    assert len(endings) > 1


def test_lower_is_better_reverses_the_signs():
    experiment = ab.Experiment(TURNS, ab.GroupSequential([20, 40], 0.2, sd=1), lower_is_better=True)
    result = experiment.simulate([ab.Gaussian(0.5), ab.Gaussian(0)], RUNS, rng=0)
    assert [arm.sign for arm in result.prediction.arms] == [ab.Sign.POSITIVE, ab.Sign.NEGATIVE]
    assert np.all(result.bias.value * [1, -1] > 4 * result.bias.se)
    assert not result.fallbacks


@pytest.mark.parametrize("options", [{}, {"sd": 1, "sides": 2}], ids=str)
def test_estimated_variances_and_two_sides_are_not_optimistic(options):
    rule = ab.RepeatedZTest(2, 0.2, control=None, **options)
    assert rule.monotonicity(0, 1) is M.UNKNOWN
    assert ab.verify(rule, 1, claim=M.OPTIMISTIC, rng=0).status is ab.Status.REFUTED


def test_a_gated_test_of_several_parts_is_written_as_one():
    gated = ab.GroupSequential([10, 20], futility=0).after_pulls(2)
    rule = gated | ab.FixedHorizon(15)
    assert rule.written == (gated, ab.FixedHorizon(15))
    design = ab.Experiment(ab.RoundRobin(), rule)
    exported = design.predict(2).to_dict()["design"]["stopping"]
    assert FirstOf(tuple(build(part, ab.StoppingRule) for part in exported)) == rule


@pytest.mark.parametrize("futility", [None, 0])
def test_a_gated_test_has_the_signs_of_its_gated_parts(futility):
    gated = ab.GroupSequential([10, 20], futility=futility).after_pulls(2)
    whole, split = (ab.Experiment(ab.RoundRobin(), r) for r in (gated, FirstOf(gated.parts)))
    assert whole.predict(2).arms == split.predict(2).arms


def test_a_test_of_several_parts_is_written_as_one():
    table = {"name": "GroupSequential", "looks": [10, 20], "futility": 0}
    rule = build(table, ab.StoppingRule) | ab.FixedHorizon(15)
    assert str(rule) == "GroupSequential(looks=(10, 20), futility=0.0) | FixedHorizon(n=15)"
    exported = json.loads(replay(rule, np.eye(10, 2)).to_json())["design"]["stopping"]
    assert FirstOf(tuple(build(part, ab.StoppingRule) for part in exported)) == rule
    assert [part.rejects for part in rule.after_pulls(2).parts] == [True, False, False, False]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ab.GroupSequential([20, 20]), "20 and then 20"),
        (lambda: ab.GroupSequential([10**6, 10**6 + 1]), "too close"),
        (lambda: ab.GroupSequential([5, 9], boundary="pocok"), "Did you mean 'pocock'"),
        (lambda: ab.GroupSequential([5, 9], boundary=[3]), "Give 2"),
        (lambda: ab.GroupSequential([5, 9], futility=3), "Lower futility"),
        (lambda: ab.RepeatedZTest(5, arm=0), "both 0"),
        (lambda: ab.RepeatedZTest(5, sd="binary", control=None), "above 0 and below 1"),
        (lambda: ab.RepeatedZTest(5).check(1), "only one"),
        (lambda: ab.SPRT(1, 1), "different means"),
        (lambda: ab.SPRT(0.5, 1, sd="binary"), "Give rates"),
        (lambda: ab.PosteriorThreshold(5, ab.BetaThompson(), futility=0.1), "Name a control"),
        (lambda: ab.KeepBest(5, control=2).check(2), "names arm 2"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(ab.InputError, match=message):
        make()
