"""The published cases agree, and a figure that is wrong would not."""

import json
import math

import attrs
import pytest

import adaptive_bias as ab
from adaptive_bias.cli import execute
from adaptive_bias.reproduction import CASES, reproduce
from adaptive_bias.reproduction.cases import Comparison, Reference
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
