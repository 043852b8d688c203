"""The coverage and width of intervals in a sweep, against closed forms."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import adaptive_bias as ab
from adaptive_bias.analysis import coverage
from adaptive_bias.cli import execute

BEST_OF = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(15), ab.BestMean())
NULL = [ab.Gaussian(0)] * 3
ONCE = {"arms.sd": [1]}


def agrees(figure, expected):
    return 0 < figure.se < 0.02 and abs(figure.value - expected) < 4 * figure.se


def test_the_normal_interval_on_five_pulls_covers_as_students_t_says():
    result = ab.sweep(
        BEST_OF, NULL, {"means": [[0, 1, 30]]}, 4000, rng=0, interval="Raw", level=0.8
    )
    figures, z = result.scenarios[0].figures, stats.norm.ppf(0.9)
    for key in [("coverage", 0), ("coverage", 1), ("chosen_coverage", None)]:
        assert agrees(figures[key], 2 * stats.t.cdf(z, 4) - 1)
    assert figures["chosen_coverage", None].value == figures["coverage", 2].value
    assert agrees(figures["width", 0], 2 * z * stats.chi.mean(4) / 2 / math.sqrt(5))
    assert not any("lift" in name for name, _ in figures)


def test_lifts_and_the_winners_curse():
    design = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(1500), ab.BestMean())
    result = ab.sweep(design, NULL, ONCE, 3000, rng=0, control=1, interval="Raw", level=0.6)
    figures = result.scenarios[0].figures
    assert agrees(figures["chosen_coverage", None], 0.8**3 - 0.2**3)
    assert agrees(figures["lift_coverage", 2], 0.6)
    assert ("lift_coverage", 1) not in figures
    draws = np.random.default_rng(0).normal(size=(2_000_000, 3))
    lifts = (draws.max(axis=1) - draws[:, 1])[draws.argmax(axis=1) != 1]
    expected = np.mean(lifts < stats.norm.ppf(0.8) * math.sqrt(2))
    assert agrees(figures["chosen_lift_coverage", None], expected)


def test_a_true_lift_is_measured_from_the_control():
    over = {"means": [[-20, 5, 40]]}
    result = ab.sweep(BEST_OF, NULL, over, 2000, rng=0, control=1, interval="Raw")
    for key in [("lift_coverage", 0), ("chosen_lift_coverage", None)]:
        assert agrees(result.scenarios[0].figures[key], 2 * stats.t.cdf(1.96, 8) - 1)


def test_the_recommended_interval_is_that_of_analyze():
    design = ab.Experiment(ab.Greedy(), ab.FixedHorizon(40), ab.BestMean())
    arms = [ab.Bernoulli(0.3), ab.Bernoulli(0.5)]
    result = ab.sweep(design, arms, {"stopping.n": [40]}, 3, rng=0, interval="recommended")
    widths = []
    for run in map(design.simulate(arms, 3, rng=0).replay, range(3)):
        log = ab.Log.of_pulls(run.path, run.rewards, 2, is_binary=True)
        found = ab.analyze(log).interval
        widths.append(found.high[1] - found.low[1])
    assert result.scenarios[0].figures["width", 1].value == pytest.approx(np.mean(widths))


def test_runs_that_are_left_out_are_noted(monkeypatch):
    monkeypatch.setattr(coverage, "MAX_LOGS", 20)
    notes = ab.sweep(BEST_OF, NULL, ONCE, 100, rng=0, interval="HybridWinner").scenarios[0].notes
    assert "Coverage and width are from the first 20 runs." in notes
    assert "coverage leaves out the runs in which HybridWinner gave no such interval." in notes


def test_a_few_figures_share_one_table_and_the_plot_marks_the_level():
    show = ["lift_bias", "regret", "lift_coverage"]
    result = ab.sweep(BEST_OF, NULL, ONCE, 50, rng=0, control=0, interval="Raw", show=show)
    (table,) = [part for part in result.document().parts if hasattr(part, "rows")]
    assert [(row[1], *map(bool, row[2:])) for row in table.rows] == [
        ("whole run", False, True, False),
        ("1", True, False, True),
        ("2", True, False, True),
    ]
    legend = [text.get_text() for text in result.plot().legends[0].texts]
    assert legend == ["arm 1", "arm 2", "whole run", "nominal 95%"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"show": ["lift_coverage"]}, "interval='Raw'"),
        ({"show": ["power"]}, "called 'rejection_rate'"),
        ({"level": 0.9}, "level is 0.9, but no interval"),
        ({"interval": "Raw", "level": 95}, "level"),
        ({"interval": "Rew"}, "Raw"),
        ({"interval": "BinarySequence"}, "gives no interval for this design"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(ab.InputError, match=message):
        ab.sweep(BEST_OF, NULL, ONCE, 100, rng=0, **options)


def test_the_command_saves_coverage_that_loads_again(tmp_path, capsys):
    file, saved = Path(__file__).parents[1] / "docs/examples/ucb.toml", tmp_path / "sweep.json"
    options = ["--over", "delta=[0.1]", "--runs", "50", "--interval", "Raw", "--level", "0.9"]
    assert execute(["sweep", str(file), *options, "--json", str(saved)]) == 0
    assert "coverage" in {row["quantity"] for row in json.loads(saved.read_text())["rows"]}
    printed = capsys.readouterr().out
    assert "interval=Raw, level=0.9." in printed
    assert printed == f"{ab.read_result(saved)}\n"
