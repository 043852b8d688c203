"""`analyze`, its recommendation, its command, and the comparison of estimators."""

import json
import runpy
from pathlib import Path

import attrs
import numpy as np
import pytest
import real_logs

import adaptive_bias as ab
from adaptive_bias import registry
from adaptive_bias.analysis import lookup
from adaptive_bias.cli import execute

ROOT = Path(__file__).parents[1]
DESIGNS = runpy.run_path(str(ROOT / "docs" / "examples" / "estimator_evidence.py"))["DESIGNS"]
BEST_OF_THREE = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(3000), ab.BestMean())


def totals(tmp_path, rows="control,1000,100\nB,1000,121\nC,1000,119"):
    path = tmp_path / "totals.csv"
    path.write_text(f"variant,users,conversions\n{rows}\n", encoding="utf-8")
    return path


def simulated(experiment, arms, number=0):
    run = experiment.simulate(arms, number + 1, rng=0).replay(number)
    is_binary = isinstance(arms[0], ab.Bernoulli)
    return run, ab.Log.of_pulls(run.path, run.rewards, len(arms), is_binary=is_binary)


def test_with_no_design_the_winner_is_marked_down_and_the_interval_is_a_sequence(tmp_path):
    analysis = ab.analyze(ab.read_log(totals(tmp_path)))
    winner, control = analysis.labels.index("B"), analysis.labels.index("control")
    assert (analysis.chosen, analysis.control) == (winner, control)
    assert analysis.raw[winner] == 0.121
    assert analysis.interval.low[winner] < analysis.adjusted[winner] < 0.121
    assert analysis.lift.raw[winner] == pytest.approx(0.021)
    assert analysis.relative_lift.raw[winner] == pytest.approx(0.21)
    assert analysis.interval_method.name == "BinarySequence"
    assert "lift of 'B' over 'control'" in analysis.headline
    assert json.loads(analysis.to_json())["labels"] == list(analysis.labels)


def test_lower_is_better_mirrors_the_answer(tmp_path):
    high = ab.analyze(ab.read_log(totals(tmp_path)))
    failures = totals(tmp_path, "control,1000,900\nB,1000,879\nC,1000,881")
    low = ab.analyze(ab.read_log(failures), lower_is_better=True)
    assert low.chosen == high.chosen
    np.testing.assert_allclose(low.adjusted, 1 - high.adjusted, atol=1e-7)


def test_a_fixed_sample_gets_a_sharper_interval_and_a_nonadaptive_one_no_correction(tmp_path):
    log = ab.read_log(totals(tmp_path))
    wide, sharp = ab.analyze(log), ab.analyze(log, BEST_OF_THREE)
    widths = [one.interval.high[one.chosen] - one.interval.low[one.chosen] for one in (sharp, wide)]
    assert widths[0] < widths[1]
    assert sharp.prediction.chosen.sign is ab.Sign.POSITIVE
    plain = ab.analyze(log, attrs.evolve(BEST_OF_THREE, chooser=None))
    assert plain.adjusted.tolist() == plain.raw.tolist()


def test_resimulation_matches_the_closed_form_for_the_better_of_two():
    """At a gap d, the chosen arm's bias is s phi(d / s), where s is the gap's standard error."""
    log = ab.Log.of_pulls([0, 1], [0.0, 0.5], 2)
    experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(2), ab.BestMean())
    once = ab.estimators.Resimulation(runs=400_000, restarts=0)
    analysis = ab.analyze(log, experiment, sd=1, estimator=once)
    expected = np.sqrt(2) * np.exp(-(0.5**2) / 4) / np.sqrt(2 * np.pi)
    assert abs(analysis.raw[1] - analysis.adjusted[1] - expected) < 4 / np.sqrt(400_000)


@pytest.mark.parametrize("name", ["UCB, a losing arm", "Best of 10", "Batched Thompson, winner"])
def test_the_recommendation_halves_the_bias_and_covers(name):
    quick = ab.estimators.Resimulation(runs=400, restarts=8)
    result = ab.compare_estimators(
        *DESIGNS[name], 150, estimators=[quick], recommended=False, rng=0
    )
    raw, ours = result.find("as the design reports"), result.find(str(quick))
    assert abs(raw.bias.value) > 4 * raw.bias.se
    assert abs(ours.bias.value) < abs(raw.bias.value) / 2 + 2 * ours.bias.se
    blind = ab.compare_estimators(*DESIGNS[name], 150, estimators=[], declared=False, rng=0)
    assert blind.find("recommended").coverage.value >= 0.94


def test_the_comparison_scores_a_known_case():
    experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(200))
    arms = [ab.Gaussian(0), ab.Gaussian(1)]
    result = ab.compare_estimators(
        experiment, arms, 400, estimators=["raw", "IPW"], control=0, rng=0
    )
    row = result.find("Raw", "lift of arm 1")
    for figure, truth in ((row.bias, 0), (row.rmse, 0.02**0.5), (row.coverage, 0.95)):
        assert abs(figure.value - truth) < 4 * figure.se
    assert row.width.value == pytest.approx(2 * 1.96 * 0.02**0.5, rel=0.02)
    assert "IPW" in result.skipped[0]


def test_a_contradicted_design_is_not_used():
    _, log = simulated(ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(60)), [ab.Gaussian(0)] * 3)
    analysis = ab.analyze(log, ab.Experiment(ab.Greedy(), ab.FixedHorizon(60), ab.BestMean()))
    assert analysis.design_check.contradicted
    assert analysis.prediction is None
    assert analysis.adjusted.tolist() == ab.analyze(log).adjusted.tolist()
    assert "contradicts" in analysis.explanation


def test_order_renumbers_the_arms_for_the_design(tmp_path):
    log = ab.read_log(totals(tmp_path, "a,800,80\nb,200,30"))
    design = ab.Experiment(ab.FixedAllocation([0.2, 0.8]), ab.FixedHorizon(1000))
    analysis = ab.analyze(log, design, order=["b", "a"])
    assert not analysis.design_check.contradicted
    assert (analysis.labels, analysis.raw.tolist()) == (("b", "a"), [0.15, 0.1])


@pytest.mark.parametrize(
    "rows", ["a,1,0\nb,1,0", "a,5,5\ncontrol,5,0", "only,9,4", "a,50,10\nb,0,0\ncontrol,50,10"]
)
def test_thin_data_never_prints_nan(tmp_path, rows):
    analysis = ab.analyze(ab.read_log(totals(tmp_path, rows)))
    assert "nan" not in str(analysis).lower()
    assert np.isfinite(analysis.adjusted[analysis.pulls > 0]).all()
    assert analysis.plot().axes


@real_logs.needed
def test_a_real_batched_log():
    log = ab.read_log(real_logs.SURVEY, where={"topic": "Right-to-work"})
    horizon, arm = ab.FixedHorizon(int(log.pulls.sum())), log.labels.index("Proposal 4 (BM)")
    plain = ab.Batched(ab.BetaThompson(initial_pulls=0), 100)
    assert ab.analyze(log, ab.Experiment(plain, horizon)).design_check.contradicted
    mixed = ab.Experiment(ab.AdditiveFloor(plain, 0.1 / log.n_arms), horizon)
    assert ab.analyze(log, mixed, estimator="IPW").adjusted[arm] == pytest.approx(0.9259, abs=0.005)


@attrs.frozen
class Halved(ab.Estimator):
    validity = ab.estimators.Validity.MODEL_BASED

    def estimate(self, study):
        return ab.estimators.Estimates(ab.estimators.Figures(study.log.means * 0.99))


def test_an_estimator_is_a_plugin(tmp_path, monkeypatch):
    class Plugin:
        @ab.hookimpl
        def adaptive_bias_estimators(self):
            return [Halved]

    monkeypatch.setattr(lookup, "catalogue", lambda: registry.installed_with(Plugin()))
    analysis = ab.analyze(ab.read_log(totals(tmp_path)), estimator="halved")
    np.testing.assert_allclose(analysis.adjusted, 0.99 * analysis.raw)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": "contrl"}, "Did you mean 'control'"),
        ({"level": 95}, "level"),
        ({"estimator": "Resimulaton"}, "Did you mean 'Resimulation'"),
        ({"estimator": "Resimulation"}, "needs the design"),
        ({"order": ["B", "C"]}, "each of the log's arms"),
        (
            {"experiment": attrs.evolve(BEST_OF_THREE, chooser=ab.RandomArm())},
            "Name it with chosen",
        ),
        ({"experiment": attrs.evolve(BEST_OF_THREE, chooser=None), "chosen": "B"}, "no chooser"),
    ],
)
def test_bad_input(tmp_path, options, message):
    with pytest.raises(ab.InputError, match=message):
        ab.analyze(ab.read_log(totals(tmp_path)), **options)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    totals(tmp_path, "control,1000,100\n<b>*x*|\x1b[31m,1000,121")
    outputs = ["--json", "a.json", "--markdown", "a.md", "--plot", "a.png"]
    assert execute(["analyze", "totals.csv", *outputs]) == 0
    printed = capsys.readouterr().out
    assert "0.121" in printed
    assert "\x1b" not in printed
    assert r"\<b\>\*x\*\|" in Path("a.md").read_text(encoding="utf-8")
    assert json.loads(Path("a.json").read_text(encoding="utf-8"))["kind"] == "analysis"
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    for wrong in (["--where", "x"], ["--json", "totals.csv"], ["--design", "none.toml"]):
        assert execute(["analyze", "totals.csv", *wrong]) == 2
        assert "Traceback" not in capsys.readouterr().err
