"""`Experiment.risk`: its figures, and which bounds it offers."""

import json
import math
import pickle
from pathlib import Path

import attrs
import numpy as np
import pytest
from scipy import special, stats

import adaptive_bias as ab
from adaptive_bias.cli import execute

GAUSSIAN = [ab.Gaussian(mean) for mean in (1, 2, 3)]
COINS = [ab.Bernoulli(p) for p in (0.3, 0.4, 0.5)]
HORIZON, ROUND_ROBIN = ab.FixedHorizon(30), ab.RoundRobin()
UCB = ab.UCB(0.1, initial_pulls=3)
HOSTILE = ab.Experiment(UCB, HORIZON, ab.BestMean(), ab.Peak(3))
EXAMPLE = str(Path(__file__).parents[1] / "docs/examples/winner-at-its-peak.toml")


def names(row):
    return {bound.name for bound in row.bounds}


def assert_is_power_mean(figure, values, power=1):
    mean = values.mean()
    assert figure.value == pytest.approx(mean**power)
    assert figure.se == pytest.approx(abs(power) * mean ** (power - 1) * stats.sem(values))


def test_figures_match_the_runs_themselves():
    runs, r = 40_000, 0.3  # Several chunks.
    risk = HOSTILE.risk(COINS, runs, rng=1, r=r)
    kept = HOSTILE.simulate(COINS, runs, rng=1, keep_runs=True).per_run
    for row, arm in ((risk.arms[1], np.ones(runs, int)), (risk.chosen, kept.chosen)):
        n, m = (a[np.arange(runs), arm] for a in (kept.reported_pulls, kept.reported_means))
        p = np.array([0.3, 0.4, 0.5])[arm]
        square, kl = (m - p) ** 2, special.rel_entr(m, p) + special.rel_entr(1 - m, 1 - p)
        log, loglog = n / np.log(n), n / np.log(np.log(n))
        losses = {
            "bias": m - p,
            "mse": square,
            "normalised_l2": n * square,
            "log_l2": log * square,
            "loglog_l2": loglog * square,
            "kl": kl,
            "bregman": kl,
            "normalised_bregman": n * kl,
            "loglog_bregman": loglog * kl,
        }
        for name, values in losses.items():
            assert_is_power_mean(getattr(row, name), values)
        assert_is_power_mean(row.l2r, square**r, 1 / r)
        assert_is_power_mean(row.bregman_r, kl**r, 1 / r)
        assert_is_power_mean(row.n_eff, 1 / n, -1)
        for discount, size in (("none", n), ("log", log), ("loglog", loglog)):
            assert_is_power_mean(row.sizes.effective(2.5, discount), size**-2.5, -0.4)
        u = r / (1 - r)
        by_holder = row.bound("Sharper bound").value * (loglog**-u).mean() ** (1 / u)
        assert row.bound("Bregman corollary").value == pytest.approx(by_holder)
    assert risk.information.value == pytest.approx(stats.entropy(np.bincount(kept.chosen)))
    assert risk.to_json() == HOSTILE.risk(COINS, runs, rng=1, r=r, workers=1).to_json()


def test_errors_of_the_dependence_match_its_spread():
    risks = [HOSTILE.risk(COINS, 500, rng=seed) for seed in range(100)]
    for figures in ([r.information for r in risks], [r.dependence(1.5) for r in risks]):
        spread = np.std([figure.value for figure in figures], ddof=1)
        # A spread from 100 values is good to 7%.
        assert np.mean([figure.se for figure in figures]) == pytest.approx(spread, rel=0.28)


@pytest.mark.parametrize("b", [3, 10])
def test_the_sharper_bound_is_three_times_tighter(b):
    sampler = ab.UCB(0.1, initial_pulls=b)
    experiment = ab.Experiment(sampler, ab.FixedHorizon(200), ab.BestMean(), ab.Peak(b))
    for arms in (GAUSSIAN, [ab.Gaussian(0)] * 3):
        chosen = experiment.risk(arms, rng=0).chosen
        sharper, paper = chosen.bound("Sharper bound"), chosen.bound("Theorem 5.7")
        assert sharper.measured.value < sharper.value < paper.value / 3
        assert sharper.value <= sharper.sure_value < paper.sure_value / 3


def test_the_best_exponent_is_found():
    experiment = ab.Experiment(ROUND_ROBIN, HORIZON)
    for arm in (ab.Gaussian(0), ab.StudentT(2.2), ab.StudentT(5), ab.Pareto(9), ab.Uniform()):
        orders = np.linspace(1, min(arm.tail_index / 2, 20), 500)[1:-1]
        best = ab.bounds.finite_moment_risk(30, {p: arm.central_norm(2 * p) ** 2 for p in orders})
        found = experiment.risk([arm], 10, rng=0).arms[0].bound("Theorem 4.3").value
        assert found == pytest.approx(best, rel=0.02)


def test_nothing_adaptive():
    arms = [ab.Gaussian(0, 2), ab.Exponential(3)]
    risk = ab.Experiment(ab.UniformSampler(), ab.FixedHorizon(3)).risk(arms, 50_000, rng=0)
    for row, variance in zip(risk.arms, (4, 9), strict=True):
        bound = row.bound("Proposition 4.1", "normalised_l2")
        assert (bound.value, bound.is_estimate, bound.is_equality) == (variance, False, True)
        assert abs(bound.measured.value - variance) < 4 * bound.measured.se
        assert abs(row.n_eff.value - 7 / (3 + 3 / 2 + 1 / 3)) < 4 * row.n_eff.se
        assert row.bound("Proposition 4.1", "mse").estimated_from == ("n_eff",)
        assert row.log_l2 is None
        assert (row.bias_interval.low, row.bias_interval.high) == (0, 0)
    assert "never pulled arms 0-1" in risk.notes[0]


@pytest.mark.parametrize(
    ("rules", "arms", "result", "reason"),
    [
        ((UCB, HORIZON), GAUSSIAN, "Proposition 4.1", "depend on the rewards"),
        ((UCB, HORIZON, None, ab.Peak(3)), GAUSSIAN, "Risk when stopped", "not a stopping time"),
        ((UCB, HORIZON, None, ab.Peak(2)), GAUSSIAN, "Theorem 5.7", "b is 2"),
        ((ab.UCB(0.1), HORIZON, None, ab.Peak(5)), GAUSSIAN, "Sharper bound", "b is 1"),
        # Every simulated run has far more than 3 pulls, but that is not sure.
        ((ab.UniformSampler(), ab.FixedHorizon(300)), GAUSSIAN, "Theorem 4.3", "b is 0"),
        ((UCB, HORIZON), [ab.StudentT(2)] * 2, "Theorem 4.3", "too few moments"),
        ((UCB, HORIZON), [ab.StudentT(5)] * 2, "Theorem 5.7", "not sub-ψ"),
        ((UCB, HORIZON, ab.BestMean()), GAUSSIAN, "Risk when stopped", "choice may depend"),
        ((UCB, HORIZON, ab.MostPulled()), GAUSSIAN, "Proposition 4.2", "depend on the rewards"),
        ((ROUND_ROBIN, ab.FixedHorizon(31), ab.BestMean()), GAUSSIAN, "Jiao et al.", "fixed"),
        ((ROUND_ROBIN, ab.FixedHorizon(1), ab.FixedArm(2)), GAUSSIAN, "Theorem 5.7", "No run"),
    ],
)
def test_refusals_give_the_reason(rules, arms, result, reason):
    risk = ab.Experiment(*rules).risk(arms, 200, rng=0)
    row = risk.chosen or risk.arms[0]
    assert result not in names(row)
    with pytest.raises(ab.InputError, match=reason):
        row.bound(result)
    assert reason in " ".join(str(risk).split())
    json.loads(risk.to_json())


def test_required_pulls_make_the_discounted_bounds_apply():
    stopping = ab.FixedHorizon(6).after_pulls(4)
    row = ab.Experiment(ab.UniformSampler(), stopping).risk(GAUSSIAN, 200, rng=0).arms[0]
    assert row.bound("Theorem 5.7").value == pytest.approx(ab.bounds.c_b(4) * 1.25)
    assert not row.bound("Theorem 5.7").is_estimate


def test_choosers():
    def risk(chooser, arms=GAUSSIAN):
        return ab.Experiment(ROUND_ROBIN, HORIZON, chooser).risk(arms, 2000, rng=0)

    blind, fixed = risk(ab.RandomArm()), risk(ab.FixedArm(1))
    assert blind.information.value == blind.dependence().value == 0
    assert "Risk when stopped" in names(blind.chosen)
    assert [b.value for b in fixed.chosen.bounds] == [b.value for b in fixed.arms[1].bounds]
    assert not any(bound.is_estimate for bound in fixed.bounds)
    # The first arm is never seen to win, but it could, and I_2 counts it.
    lopsided = risk(ab.BestMean(), [ab.Gaussian(-9), *GAUSSIAN[1:]])
    assert lopsided.dependence(2).value == pytest.approx(2)
    with pytest.raises(ab.InputError, match="rarest"):
        lopsided.dependence(3)
    winner = risk(ab.BestMean(), [ab.Gaussian(0)] * 3).chosen
    interval = winner.bias_interval
    assert (interval.low, interval.high) == (0, pytest.approx(math.sqrt(2 / 10)))
    assert 0.846284 / math.sqrt(10) < interval.high
    assert interval.sources == ("the positive sign", "Jiao et al.")


def test_an_expected_sign_does_not_narrow_the_interval():
    def interval(sampler):
        return ab.Experiment(sampler, HORIZON).risk(COINS, 200, rng=0).arms[0].bias_interval

    assert interval(UCB).high == 0
    assert (interval(ab.UCB1()).low, interval(ab.UCB1()).high > 0) == (-0.3, True)


def test_constant_arms_have_no_risk():
    arms = [ab.Finite([0.1] * 3), ab.Bernoulli(0), ab.Bernoulli(1)]
    risk = HOSTILE.risk(arms, 50, rng=0)
    assert {bound.measured.value for bound in risk.bounds} == {0}


def test_a_tail_of_ones_own():
    experiment, arms = ab.Experiment(UCB, HORIZON), [ab.Gaussian(0, 2)] * 2
    own = ab.tails.CustomTail(lambda rate: 2 * rate**2)
    given, known = (experiment.risk(arms, 500, rng=0, tails=t).arms[0] for t in ([own, None], None))
    assert [b.value for b in given.bounds if b.name == "Bias when stopped"] == pytest.approx(
        [known.bound("Bias when stopped").value]
    )
    assert given.bregman.value == pytest.approx(known.bregman.value)
    assert given.kl is None


def test_false_declarations_are_caught():
    @attrs.frozen
    class Boastful(ab.Peak):
        def least_kept(self):
            return 3

    with pytest.raises(ab.RuleError, match="declare at least 3"):
        ab.Experiment(UCB, HORIZON, None, Boastful()).risk(GAUSSIAN, 100, rng=0, compiled=False)
    with pytest.raises(ab.InputError, match="rules out"):
        HOSTILE.risk([ab.Gaussian(0.5)], 100, rng=0, tails=[ab.tails.BernoulliFamily(0.5)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"r": 1}, "below 1"),
        ({"tails": [None]}, "one for each"),
        ({"tails": [1] * 3}, "not a tail"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ab.InputError, match=message):
        HOSTILE.risk(GAUSSIAN, 10, **options)


@pytest.mark.parametrize("runs", [1, 300])
def test_the_result(runs):
    risk = HOSTILE.risk(GAUSSIAN, runs, rng=5)
    ratios = [bound.value / bound.measured.value for bound in risk.bounds]
    assert ratios == sorted(ratios)
    assert "nan" not in str(risk).lower()
    data = json.loads(risk.to_json())
    assert (data["kind"], data["seed"]) == ("risk", 5)
    assert data["chosen"]["sizes"]["n_eff"]["value"] == risk.chosen.n_eff.value
    assert pickle.loads(pickle.dumps(risk)).to_dict() == data
    page = (Path(__file__).parents[1] / "docs/risk.md").read_text(encoding="utf-8")
    keys = [*data, *data["chosen"], *data["chosen"]["bounds"][0]]
    assert [key for key in keys if f"`{key}`" not in page] == []


def test_the_command(capsys):
    assert execute(["risk", EXAMPLE, "--runs", "300", "--r", "0.25", "--json", "-"]) == 0
    file = ab.read_experiment(EXAMPLE)
    expected = file.experiment.risk(file.arms, 300, rng=file.seed, r=0.25)
    assert capsys.readouterr().out == expected.to_json()
    assert execute(["risk", EXAMPLE, "--r", "2"]) == 2
    assert "below 1" in capsys.readouterr().err
