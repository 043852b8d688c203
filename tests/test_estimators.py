"""The estimators that need no propensities, against published values and by simulation."""

import csv
import math

import attrs
import numpy as np
import pytest
import real_logs
from numpy.testing import assert_allclose
from scipy import integrate, stats

import adaptive_bias as ab
from adaptive_bias.analysis.estimators import sequences as cs
from adaptive_bias.analysis.estimators.group_sequential import MedianUnbiased
from adaptive_bias.analysis.estimators.raw import Raw
from adaptive_bias.analysis.estimators.shrinkage import Shrinkage
from adaptive_bias.analysis.estimators.winner import (
    ConditionalWinner,
    HybridWinner,
    conditional_shifts,
)
from adaptive_bias.logs.estimator import Study
from adaptive_bias.logs.log import Grain, Log
from adaptive_bias.rules import Design

pytestmark = pytest.mark.filterwarnings("error")

SEQUENCES = [
    cs.BinarySequence,
    cs.BoundedSequence,
    cs.SubGaussianSequence,
    cs.UnknownVarianceSequence,
]


def cells(counts, totals, squares=None, **known):
    """A row for each batch, and a column for each arm."""
    counts, totals = np.atleast_2d(counts), np.atleast_2d(totals)
    step, arm = np.nonzero(counts)
    return Log(
        labels=tuple(map(str, range(counts.shape[1]))),
        grain=Grain.BATCHES if len(counts) > 1 else Grain.TOTALS,
        step=step,
        arm=arm,
        count=counts[step, arm].astype(np.int64),
        total=totals[step, arm].astype(float),
        squares=None if squares is None else np.atleast_2d(squares)[step, arm],
        **known,
    )


def unit(means, **known):
    return Study(log=cells(np.ones(len(means)), means), sd=1.0, **known)


def run(estimator, study):
    assert estimator.obstacle(study) is None
    return estimator.estimate(study)


def triple(figures, arm):
    return figures.value[arm], figures.low[arm], figures.high[arm]


def assert_rate(hits, rate):
    assert abs(np.mean(hits) - rate) < 4 * math.sqrt(rate * (1 - rate) / len(hits))


def test_sequences_match_confseq():
    # confseq 0.0.11 at alpha = 0.05, tuned to 100.
    for n, boundary in [(10, 12.190753146), (100, 30.352089904)]:
        means = run(cs.SubGaussianSequence(), Study(log=cells([n], [0]), sd=1.0)).means
        assert_allclose(triple(means, 0), [0, -boundary / n, boundary / n], atol=1e-9)
    means = run(cs.BinarySequence(), Study(log=cells([100], [30], is_binary=True))).means
    assert_allclose(triple(means, 0), [0.3, 0.1736349084, 0.4476766978], atol=1e-9)
    means = run(cs.BoundedSequence(), Study(log=cells([100], [160], bounds=(1, 3)))).means
    assert_allclose(triple(means, 0), [1.6, 1.3472698168, 1.8953533956], atol=1e-9)


def test_the_t_limit_is_where_the_bayes_factor_reaches_its_threshold():
    rewards = np.random.default_rng(0).normal(3, 2, 12)
    study = Study(log=Log.of_pulls([0] * 12, rewards, 1))
    low = run(cs.UnknownVarianceSequence(), study).means.low[0]
    t = stats.ttest_1samp(rewards, low).statistic
    widened = math.sqrt(1 + 12 / cs.prior_weight(100, 0.05))
    assert stats.t.pdf(t, 11, scale=widened) / stats.t.pdf(t, 11) == pytest.approx(20)


@pytest.mark.parametrize("kind", SEQUENCES, ids=lambda kind: kind.__name__)
def test_sequences_cover_when_stopped_at_their_first_miss(kind):
    # A column is a run, so one call takes them all; an arm's share of the error is then 0.2.
    random, runs, alpha = np.random.default_rng(0), 500, 0.2
    draws, mean, known = {
        cs.BinarySequence: (random.binomial(1, 0.1, (400, runs)), 0.1, {"is_binary": True}),
        cs.BoundedSequence: (5 * random.beta(0.5, 9.5, (400, runs)), 0.25, {"bounds": (0, 5)}),
    }.get(kind, (random.normal(1, 2, (400, runs)), 1, {}))
    missed, wald_missed = np.zeros((2, runs), dtype=bool)
    for n in np.unique(np.geomspace(2, 400, 40).astype(int)):
        log = cells(np.full(runs, n), draws[:n].sum(0), n * draws[:n].var(0), **known)
        study = Study(log=log, sd=2.0, level=1 - alpha)
        low, high = kind()._limits(study, cs.prior_weight(100, alpha), alpha)
        missed |= ~((low <= mean) & (mean <= high))
        wald = run(Raw(), study).means
        wald_missed |= (wald.low > mean) | (wald.high < mean)
    assert missed.mean() <= alpha < wald_missed.mean() / 2
    assert np.median((high - low) / (wald.high - wald.low)) < 5


def test_some_bet_really_wins_at_each_bernstein_limit():
    rewards = np.random.default_rng(0).beta(0.5, 9.5, 2000)
    mean, squares, counts = np.array([[rewards.mean()], [2000 * rewards.var()], [2000]])
    for side, room in [(1, mean), (-1, 1 - mean)]:
        limit = mean - side * cs.bernstein_reach(room, squares, counts, 0.01)
        bets = cs._BETS[cs._BETS * room < 1]
        wealth = np.log1p(np.outer(bets, side * (rewards - limit))).sum(axis=1).max()
        assert wealth >= math.log(len(cs._BETS) / 0.01)


def test_arms_share_the_error_and_lifts_span_their_intervals():
    both = Study(log=cells([100, 100], [30, 60], is_binary=True), control=0, level=0.9)
    found = run(cs.BinarySequence(), both)
    low, high = 0.1736349084, 0.4476766978
    assert_allclose(triple(found.means, 0), [0.3, low, high], atol=1e-9)
    _, least, most = triple(found.means, 1)
    assert_allclose(triple(found.lifts, 1), [0.3, least - high, most - low])
    assert_allclose(triple(found.relative_lifts, 1), [1, least / high - 1, most / low - 1])


@pytest.mark.parametrize(
    ("arm", "base", "expected"),
    [
        ((1, 2), (0, 4), (-0.75, math.inf)),
        ((0, 2), (0, 4), (-1, math.inf)),
        ((1, 2), (-1, 4), (-math.inf, math.inf)),
        ((-1, 2), (-4, -2), (0.5, 2)),
        ((-math.inf, math.inf), (1, math.inf), (-math.inf, math.inf)),
    ],
)
def test_relative_limits(arm, base, expected):
    assert_allclose(np.ravel(cs.relative_limits(*np.array(arm, float)[:, None], *base)), expected)


@pytest.mark.parametrize("kind", [Raw, Shrinkage, *SEQUENCES], ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("control", [0, 1, 2])
def test_only_an_arm_with_no_pulls_is_blank(kind, control):
    log = cells([9, 1, 9, 9, 4, 0], [0, 1, 4, 9, 1, 0], is_binary=True)
    found = run(kind(), Study(log=log, control=control, sd=0.5))
    for figures, blank in [(found.means, {5}), (found.lifts, {5, control})]:
        for values in (figures.value, figures.low, figures.high):
            assert set(np.flatnonzero(np.isnan(values))) == blank


def test_equal_rewards_set_no_scale():
    study = Study(log=Log.of_pulls([0] * 1000, [0.1] * 1000, 1))
    assert run(cs.UnknownVarianceSequence(), study).means.high[0] == math.inf


@pytest.mark.parametrize("sign", [1, -1])
def test_the_winners_mean_matches_multiple_inference(sign):
    # multiple-inference 1.2.0.
    study = unit(sign * np.array([1, 2, 3]), chosen=2, lower_is_better=sign < 0)

    def upright(estimator):
        value, *ends = sign * np.array(triple(run(estimator, study).means, 2))
        return np.array([value, *sorted(ends)])

    assert_allclose(upright(ConditionalWinner()), [2.686276, -0.932573, 4.932672], atol=1e-5)
    hybrid = upright(HybridWinner())
    assert_allclose(hybrid[[0, 2]], [2.688, 4.977], atol=5e-4)
    # Its lower limit, 0.014, moves with a band that it simulates from 10,000 draws (s.e. 0.04).
    # That limit is the one for a band of 3.121, and ours must be the one for the exact 3.143.
    exact, tail = stats.norm.ppf((1 + 0.995 ** (1 / 3)) / 2), 0.045 / 0.995 / 2
    for band, low in [(3.121, 0.014), (exact, hybrid[1])]:
        assert stats.truncnorm.sf(3 - low, 2 - low, band) == pytest.approx(tail, abs=1e-4)


@pytest.mark.parametrize("kind", [ConditionalWinner, HybridWinner], ids=lambda kind: kind.__name__)
def test_the_winners_lift_is_median_unbiased_and_covered(kind):
    random, counts, found = np.random.default_rng(0), np.array([1, 4, 2, 4, 1]), []
    for means in random.normal(0, counts**-0.5, (1500, 5)):
        if winner := int(means.argmax()):
            log = cells(counts, counts * means)
            study = Study(log=log, sd=1.0, chosen=winner, control=0, level=0.8)
            found.append(triple(kind().estimate(study).lifts, winner))
    value, low, high = np.transpose(found)
    assert_rate(value > 0, 0.5)
    assert_rate((low < 0) & (high > 0), 0.8)


def test_narrow_and_clear_wins_and_ties():
    # Far below the cut, the excess over it is exponential.
    assert_allclose(conditional_shifts(1e-9, 0.05), np.log([0.5, 0.025, 0.975]) * 1e9, rtol=1e-6)
    assert_allclose(conditional_shifts(1e9, 0.05), [0, -1.959964, 1.959964], atol=1e-6)
    tied = Study(log=cells([50] * 3, [10, 20, 20], is_binary=True), chosen=2, control=0)
    for estimator in (ConditionalWinner(), HybridWinner()):
        value, low, high = triple(run(estimator, tied).means, 2)
        assert 0 <= low <= value < 0.4
        assert high > value
    assert "best mean" in HybridWinner().obstacle(attrs.evolve(tied, chosen=0))


def test_shrinkage_matches_direct_integration():
    means, counts = np.array([2.8, 0.8, -0.3, 0.7, -0.1, 0.1, 1.8]), np.array([1, 4, 2, 9, 4, 2, 5])
    contrasts = np.array([np.eye(7)[0], np.eye(7)[0] - np.eye(7)[1]])

    def moments(sd):
        prior = sd**2 * np.eye(7) + 1e5  # The centre, all but flat.
        covariance = prior + np.diag(1 / counts)
        gain = prior @ np.linalg.inv(covariance)
        first = contrasts @ gain @ means
        second = np.diag(contrasts @ (gain / counts) @ contrasts.T) + first**2
        fit = np.linalg.slogdet(covariance)[1] + means @ np.linalg.solve(covariance, means)
        return np.array([1, *first, *second]) * math.exp(-fit / 2)

    sums = integrate.quad_vec(moments, 0, 200, epsrel=1e-6)[0]
    first, second = (sums[1:] / sums[0]).reshape(2, 2)
    found = run(Shrinkage(), Study(log=cells(counts, counts * means), sd=1.0, control=1))
    assert_allclose([found.means.value[0], found.lifts.value[0]], first, atol=1e-4)
    assert_allclose([found.means.se[0], found.lifts.se[0]], np.sqrt(second - first**2), atol=1e-4)


@real_logs.needed
def test_shrinkage_closes_half_the_gap_of_the_top_captions():
    files = []
    for name in ("lilucb", "roundrobin"):
        with (real_logs.FOLDER / f"caption_519_{name}.csv").open(
            encoding="utf-8", newline=""
        ) as file:
            files.append(list(csv.DictReader(file)))
    before, after = [], []
    for rows, others in (files, files[::-1]):
        n, score, se = (
            np.array([float(row[key]) for row in rows]) for key in ("count", "score", "precision")
        )
        study = Study(log=cells(n, n * score, se**2 * n * (n - 1)))
        top = np.argsort(-score, kind="stable")[:10]
        other = {row["caption"]: float(row["score"]) for row in others}
        truth = np.mean([other[rows[arm]["caption"]] for arm in top])
        before.append(abs(score[top].mean() - truth))
        after.append(abs(run(Shrinkage(), study).means.value[top].mean() - truth))
    assert sum(after) <= sum(before) / 2


def staged(means, lower_is_better=False, **options):
    rule = ab.GroupSequential([20, 40, 60], sd=1, control=None, **options)
    log = cells(np.full((len(means), 1), 20), 20 * np.array(means)[:, None])
    return Study(log=log, design=Design(ab.RoundRobin(), rule, lower_is_better=lower_is_better))


@pytest.mark.parametrize(
    ("means", "expected"),
    [([0.9], [0.9, 0.461739, 1.338261]), ([0.4, 0.6], [0.497660, 0.184954, 0.808464])],
)
def test_the_stagewise_interval_matches_rpact(means, expected):
    # rpact 4.4.0, with O'Brien and Fleming's boundary.
    assert_allclose(triple(run(MedianUnbiased(), staged(means)).means, 0), expected, atol=2e-6)
    mirror = run(MedianUnbiased(), staged(5 - np.array(means), True, null=5)).means
    assert_allclose(5 - np.array(triple(mirror, 0))[[0, 2, 1]], expected, atol=2e-6)


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        (Raw(), [0.137, 0.040, 0.234]),
        (MedianUnbiased(), [0.134, 0.034, 0.234]),
        (MedianUnbiased(given_stage=True), [0.185, 0.052, 0.358]),
    ],
    ids=["raw", "overall", "given-stage"],
)
def test_the_musec_trial(estimator, expected):
    # Robertson et al., arXiv 2411.08771, to three decimals.
    log = cells([[97, 101], [37, 42]], [[12, 27], [9, 15]], is_binary=True)
    rule = ab.GroupSequential([198, 277], boundary=[2.797, 1.977], sd="binary")
    study = Study(log=log, design=Design(ab.UniformSampler(), rule), control=0)
    assert_allclose(triple(run(estimator, study).lifts, 1), expected, atol=5e-4)


@pytest.mark.parametrize("mean", [0.82, 1.5, -0.05])
def test_given_a_first_stage_stop_the_estimate_is_a_truncated_normals(mean):
    study, se = staged([mean], futility=0), 20**-0.5
    cut = (3.471091 * se, math.inf) if mean > 0 else (-math.inf, 0)
    found = np.array(triple(run(MedianUnbiased(given_stage=True), study).means, 0))
    tails = stats.truncnorm.sf(mean, (cut[0] - found) / se, (cut[1] - found) / se, found, se)
    assert_allclose(tails, [0.5, 0.025, 0.975], atol=1e-5)


def test_a_stop_on_the_boundary_has_no_lower_limit_given_the_stage():
    found = run(MedianUnbiased(given_stage=True), staged([3.4711 / 20**0.5]))
    assert found.means.low[0] == -math.inf
    assert "furthest" in found.assumptions[-1]


def test_pulls_and_batches_agree_with_an_estimated_variance():
    rewards = np.random.default_rng(0).normal(0, 1, (3, 10, 2))
    design = Design(ab.RoundRobin(), ab.GroupSequential([20, 40, 60], alpha=1e-4, sides=2))
    pulls = Log.of_pulls([0, 1] * 30, rewards.ravel(), 2)
    batches = cells(np.full((3, 2), 10), rewards.sum(1), 10 * rewards.var(1))
    for log in (pulls, batches):
        # With boundaries so far out, it is the interval of a fixed sample.
        study = Study(log=log, design=design, control=0)
        expected = triple(run(Raw(), study).lifts, 1)
        assert_allclose(triple(run(MedianUnbiased(), study).lifts, 1), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("study", "clause"),
    [
        (unit([1]), "no group-sequential"),
        (staged([0.1]), "not stopped"),
        (staged([0.9, 0.9]), "went on"),
        (staged([0.1] * 4), "does not end"),
        (attrs.evolve(staged([0.1]), log=cells([40], [20])), "every look"),
    ],
    ids=["undeclared", "running", "overrun", "too-long", "totals"],
)
def test_a_log_that_does_not_fit_the_test_is_refused(study, clause):
    assert clause in MedianUnbiased().obstacle(study)
