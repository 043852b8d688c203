"""The published cases agree, and a figure that is wrong would not."""

import json
import math

import attrs
import numpy as np
import pytest
from scipy.signal import fftconvolve
from scipy.stats import norm
from scipy.stats import t as student

import adaptive_bias as ab
from adaptive_bias.cli import execute
from adaptive_bias.reproduction import CASES, reproduce
from adaptive_bias.reproduction.cases import Comparison, Reference
from adaptive_bias.reproduction.hostile_rules import LargestDiscountedLoss
from adaptive_bias.theory.prediction import SignPrediction


@pytest.fixture(scope="module")
def everything():
    return reproduce(runs=100_000, rng=0)


def rows(result, name):
    return next(case.comparisons for case in result.cases if case.name == name)


def test_every_case_agrees(everything):
    assert [case.name for case in everything.cases] == list(CASES)
    assert everything.agrees, str(everything)

    # The closed forms are computed. These are their values from elsewhere, to six places.
    exact = [*rows(everything, "example-1"), *rows(everything, "example-4")]
    assert [row.reference.value for row in exact] == pytest.approx(
        [0.193147, 0.564190, 0.846284, 1.162964, 1.538753], abs=1e-6
    )

    # Only the extrapolation reaches the Brownian limit: every walk is measurably short of it.
    *walks, limit = rows(everything, "example-2")
    assert all(w.measured.value + 4 * w.measured.se < limit.reference.value for w in walks)

    for name in ("figure-1", "figure-2", "figure-3"):
        sources = {row.reference.source for row in rows(everything, name) if row.reference}
        assert sources == {"separate simulation"}

    (alone,) = rows(reproduce(["Example-3"], runs=100_000, rng=0), "example-3")
    assert alone.measured.value == rows(everything, "example-3")[0].measured.value
    assert [axes.get_title() for axes in everything.plot().axes] == list(CASES)


@pytest.mark.parametrize(
    ("value", "sign", "published", "reference", "fault"),
    [
        (1.19, None, None, Reference(1, 0.04, ""), None),
        (1.21, None, None, Reference(1, 0.04, ""), "away from the reference"),
        (0.87, None, None, Reference(1, 0, ""), "away from the reference"),
        (1.11, None, None, Reference(1, 0, "", "≤"), None),
        (0.0, None, None, Reference(1, 0, "", "≤"), None),
        (1.13, None, None, Reference(1, 0, "", "≤"), "beyond the bound"),
        (9.0, None, None, Reference(1, 0, "", "≥"), None),
        (0.87, None, None, Reference(1, 0, "", "≥"), "beyond the bound"),
        (-0.11, "positive", "positive", None, None),
        (-0.13, "positive", "positive", None, "contradicts"),
        (0.13, "negative", "negative", None, "contradicts"),
        (-0.13, "zero", "zero", None, "contradicts"),
        (1.0, "undetermined", "positive", None, "not the published one"),
        (math.nan, None, None, Reference(1, 0, ""), "too few runs"),
    ],
)
def test_agreement(value, sign, published, reference, fault):
    predicted = sign and SignPrediction(ab.Sign(sign), ab.Basis.PROVED, "")
    measured = ab.Estimate(value, 0.03)
    found = Comparison("", measured, predicted, published and ab.Sign(published), reference)
    assert [fault in text for text in found.disagreements] == ([True] if fault else [])


def test_the_command_fails_when_the_wrong_arms_are_simulated(monkeypatch, capsys, tmp_path):
    arguments = ["reproduce", "example-4", "--runs", "1e4", "--json", str(tmp_path / "out.json")]
    assert execute(arguments) == 0
    assert "4 of 4 figures agree" in capsys.readouterr().out

    case = CASES["example-4"]

    def too_noisy(simulate):
        return case.compare(lambda design, arms: simulate(design, [ab.Gaussian(0, 2)] * len(arms)))

    monkeypatch.setitem(CASES, case.name, attrs.evolve(case, compare=too_noisy))
    assert execute(arguments) == 1
    assert "0 of 4 figures agree" in capsys.readouterr().out
    assert json.loads((tmp_path / "out.json").read_text())["agrees"] is False


def test_the_crossing_chances_are_those_of_numerical_integration(everything):
    step = 0.02
    below, moves = np.arange(step / 2, 150, step), np.arange(-400, 401) * step
    level = {n: math.sqrt(n * math.log(math.log(n))) for n in range(3, 301)}
    for b, row in zip((3, 10, 100), rows(everything, "example-4.6")[::2], strict=True):
        density = norm.pdf(level[b] - below, scale=math.sqrt(b))
        for n in range(b, 300):
            density = fftconvolve(density, norm.pdf(moves - level[n + 1] + level[n]) * step, "same")
        assert row.reference.value == pytest.approx(1 - density.sum() * step, abs=1e-5)


def largest_loss(rewards, b, discount):
    """Each row's largest discounted loss, and the pulls at which it came."""
    n = np.arange(b, rewards.shape[1] + 1)
    losses = rewards.cumsum(axis=1)[:, b - 1 :] ** 2 / n / discount(n)
    return losses.max(axis=1), n[losses.argmax(axis=1)]


@pytest.mark.parametrize(
    ("name", "discount"), [("log", np.log), ("log log", lambda n: np.log(np.log(n)))]
)
def test_the_hostile_rewinder_finds_the_largest_loss(name, discount):
    rewinder = LargestDiscountedLoss(2, name, 4)
    experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(60), None, rewinder)
    result = experiment.simulate([ab.Gaussian(2)], 40, rng=0, keep_runs=True)
    rewards = np.array([result.replay(run).rewards for run in range(40)])
    assert not result.fallbacks
    assert list(result.per_run.reported_pulls[:, 0]) == list(
        largest_loss(rewards - 2, 4, discount)[1]
    )


def test_the_tails_are_measured_and_shown_as_inequalities(everything):
    rewards = np.random.default_rng(0).standard_t(5, (100_000, 100))
    expected = np.mean(largest_loss(rewards, 3, np.log)[0] >= 50)
    heavy, (low, light, *_) = rows(everything, "lemma-4.4")[0], rows(everything, "lemma-5.9")
    assert abs(heavy.measured.value - expected) < 4 * math.sqrt(2) * heavy.measured.se
    rewards = np.random.default_rng(0).normal(size=(100_000, 100))
    losses = largest_loss(rewards, 3, lambda n: 2 * np.log(np.log(n)))[0]
    expected = np.mean(losses >= math.e * (1 + 1 / math.log(math.log(3))))
    assert abs(low.measured.value - expected) < 4 * math.sqrt(2) * low.measured.se

    # Both lemmas, written out at b = 3 and the first level.
    blocks = np.sum((math.log2(3) + np.arange(10**6)) ** -2.0)
    bound = student(5).moment(4) * blocks * (6 / math.log(2) / 50) ** 2
    assert heavy.reference.value == pytest.approx(bound, rel=1e-5)
    assert light.reference.value == pytest.approx(2 / math.e)
    assert "≤ 0.7358" in str(everything)
    assert "≥ 1.527" in str(everything)
