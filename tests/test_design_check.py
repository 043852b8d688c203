"""Logs against the designs that made them, and against others; and the check for drift."""

import csv
import re

import attrs
import numpy as np
import pytest
import real_logs

import adaptive_bias as ab
from adaptive_bias.analysis.allocation_fit import allocation_p_value
from adaptive_bias.analysis.design_check import check_design
from adaptive_bias.analysis.drift import check_drift
from adaptive_bias.analysis.estimators.weighted import IPW
from adaptive_bias.logs.estimator import Study
from adaptive_bias.logs.log import Grain, Log
from adaptive_bias.rules import Design

COINS = [ab.Bernoulli(p) for p in (0.3, 0.5, 0.6)]
NORMALS = [ab.Gaussian(mean) for mean in (0.0, 0.3, 1.0)]
END = ab.FixedHorizon(200)
THOMPSON = ab.Batched(ab.BetaThompson(), 20)
DESIGNS = {
    "ucb": (Design(ab.UCB(delta=0.1), END), COINS),
    "thompson": (Design(ab.BetaThompson(), END), COINS),
    "batched": (Design(THOMPSON, END), COINS),
    "epsilon": (Design(ab.EpsilonGreedy(0.1), END), NORMALS),
    "peeking": (Design(ab.RoundRobin(), ab.RepeatedZTest(20) | END), NORMALS[:2]),
    "lil": (Design(ab.LilUCB(0.01, 1, 0.005), ab.LilUCBStop(2) | END), NORMALS),
    "dropping": (Design(ab.UniformSampler(), ab.DropByZ(40) | END), COINS),
    "lower": (Design(THOMPSON, END, lower_is_better=True), COINS),
}


def runs_of(design, arms, runs):
    experiment = ab.Experiment(
        design.sampler, design.stopping, ab.BestMean(), lower_is_better=design.lower_is_better
    )
    result = experiment.simulate(arms, runs, rng=0)
    for run in map(result.replay, range(runs)):
        yield Log.of_pulls(run.path, run.rewards, len(arms)), run.chosen


def in_batches(log, size):
    keys, cell = np.unique(log.step // size * log.n_arms + log.arm, return_inverse=True)
    count, total = np.bincount(cell), np.bincount(cell, log.total)
    return attrs.evolve(
        log,
        grain=Grain.BATCHES if size < len(cell) else Grain.TOTALS,
        step=keys // log.n_arms,
        arm=keys % log.n_arms,
        count=count,
        total=total,
        squares=np.bincount(cell, (log.total - (total / count)[cell]) ** 2),
    )


def one_log(name):
    return next(runs_of(*DESIGNS[name], 2))


@pytest.mark.parametrize("name", DESIGNS)
def test_a_design_passes_its_own_logs(name):
    design = attrs.evolve(DESIGNS[name][0], chooser=ab.BestMean())
    for log, chosen in runs_of(*DESIGNS[name], 4):
        check = check_design(log, design, chosen)
        assert check.chances is not None, check.findings
        assert not any("could not" in finding for finding in check.findings), check.findings
        for size in (20, 70, 1000):
            check = check_design(in_batches(log, size), design, chosen)
            assert not check.contradicted, check.findings


@pytest.mark.parametrize(
    ("made_by", "declared", "size", "words"),
    [
        ("thompson", DESIGNS["ucb"][0], 1, "never pulls it"),
        ("lower", DESIGNS["batched"][0], 20, "allocation does not fit"),
        ("lower", Design(ab.RoundRobin(), END), 1000, "allocation does not fit"),
        ("ucb", Design(ab.UCB(delta=0.1), ab.FixedHorizon(150)), 1, "ends by 150"),
        ("ucb", Design(ab.UCB(delta=0.1), ab.FixedHorizon(300)), 20, "interim"),
        ("ucb", Design(ab.UCB(delta=0.1), ab.PullCount(2, 10) | END), 1, "goes on to 200"),
        ("ucb", Design(ab.UCB(delta=0.1), END, ab.WorstMean()), 1000, "is reported, but"),
        ("epsilon", DESIGNS["thompson"][0], 1, "takes rewards that are"),
    ],
    ids=["pull", "direction", "totals", "horizon", "early", "late", "choice", "domain"],
)
def test_another_design_is_contradicted(made_by, declared, size, words):
    log, chosen = one_log(made_by)
    check = check_design(in_batches(log, size), declared, chosen)
    assert check.contradicted
    assert words in check.findings[0]
    assert check.chances is None


def test_missing_rewards_accuse_no_design():
    log = attrs.evolve(one_log("thompson")[0], missing=np.array([0, 3, 0]))
    check = check_design(log, DESIGNS["ucb"][0], None)
    assert not check.contradicted
    assert all("missing" in finding for finding in check.findings)


def test_chances_are_those_before_each_pull():
    log = Log.of_pulls([0, 1, 1], [0, 1, 1], 2)
    chances = check_design(log, Design(ab.BetaThompson(), ab.FixedHorizon(3)), None).chances
    # P(Beta(2, 1) > Beta(1, 2)) = 5 / 6.
    np.testing.assert_allclose(chances, [[0.5, 0.5], [0.5, 0.5], [1 / 6, 5 / 6]])


def test_the_p_value_is_valid_with_tiny_expected_counts():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([0.1] * 5, 10)
    values = np.array(
        [allocation_p_value(rng.multinomial(100, chances), chances) for _ in range(500)]
    )
    assert np.mean(values <= 0.05) <= 0.05


@real_logs.needed
@pytest.mark.parametrize(
    ("topic", "label", "value", "se"),
    [
        ("Right-to-work", "Proposal 4 (BM)", 0.9259, 0.0097),
        ("Minimum wage", "Proposal 3 (N)", 0.8648, 0.0286),
    ],
)
def test_offer_westort_coppock_and_green(topic, label, value, se):
    """The weighted estimates of their Study 1. The uniform share of 10% is fitted to them."""
    with real_logs.SURVEY.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["topic"] == topic]
    labels = sorted({row["arm"] for row in rows})
    cells = sorted(
        (int(row["batch"]) - 1, labels.index(row["arm"]), int(row["trials"]), int(row["successes"]))
        for row in rows
        if row["trials"] not in ("NA", "0")
    )
    step, arm, count, wins = np.array(cells).T
    log = Log(
        labels=labels,
        grain=Grain.BATCHES,
        step=step,
        arm=arm,
        count=count,
        total=wins.astype(float),
        squares=wins * (1 - wins / count),
        is_binary=True,
    )
    plain, end = ab.Batched(ab.BetaThompson(), 100), ab.FixedHorizon(1000)
    assert check_design(log, Design(plain, end), None).contradicted
    unbatched = check_design(log, Design(ab.BetaThompson(), end), None)
    assert unbatched.chances is None
    assert "declare it as Batched" in " ".join(unbatched.findings)
    check = check_design(log, Design(ab.AdditiveFloor(plain, 0.1 / len(labels)), end), None)
    assert not check.contradicted, check.findings
    means = IPW().estimate(Study(log=log, chances=check.chances)).means
    assert means.value[labels.index(label)] == pytest.approx(value, abs=0.005)
    assert means.se[labels.index(label)] == pytest.approx(se, rel=0.05)


@pytest.mark.parametrize("name", ["thompson", "epsilon"])
def test_a_bandit_is_not_taken_for_drift(name):
    for log, _ in runs_of(*DESIGNS[name], 40):
        assert not check_drift(attrs.evolve(log, is_binary=name == "thompson")).drifts


@pytest.mark.parametrize("is_binary", [True, False])
@pytest.mark.parametrize("size", [1, 500])
def test_drift_is_found_in_the_arm_that_has_it(is_binary, size):
    rng, arms = np.random.default_rng(0), np.arange(4000) % 2
    rewards = rng.random(4000) < 0.3 + arms * np.linspace(0, 0.4, 4000)
    log = Log.of_pulls(arms, rewards, 3, is_binary=is_binary)
    check = check_drift(in_batches(log, size))
    assert check.drifts
    before, after = re.search(r"that of 1 went from (\S+) to (\S+)\. ", check.finding).groups()
    assert float(before) < 0.5 < float(after)
    assert check_drift(in_batches(log, 4000)) is None


def test_neither_an_outlier_nor_a_constant_is_drift():
    rewards = np.full(1000, 0.1)
    assert not check_drift(Log.of_pulls([0] * 1000, rewards, 1)).drifts
    rewards[-1] = 1e6
    assert not check_drift(Log.of_pulls([0] * 1000, rewards, 1)).drifts
