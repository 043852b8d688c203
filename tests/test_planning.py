"""Sweeps, comparisons and calibrations, against closed forms."""

import csv
import io
import json
import math

import pytest
from matplotlib import pyplot
from scipy.stats import norm

import adaptive_bias as ab
from adaptive_bias.engine import cache
from adaptive_bias.planning.varying import varied

PAIR = [ab.Gaussian(0), ab.Gaussian(0)]


def in_turn(n):
    return ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(n), ab.BestMean())


def rows(result, quantity, arm=None):
    return [row for row in result.rows if (row["quantity"], row["arm"]) == (quantity, arm)]


def test_a_sweep_gives_the_winners_curse_in_closed_form():
    over = {"arms.1.mean": [0, 0.5, 1], "stopping.n": [2, 8]}
    found = rows(ab.sweep(in_turn(50), PAIR, over, 20_000, rng=0), "chosen_bias")
    assert len(found) == 6
    for row in found:
        spread = math.sqrt(4 / row["stopping.n"])
        assert abs(row["value"] - spread * norm.pdf(row["arms.1.mean"] / spread)) < 4 * row["se"]
        assert row["predicted"] == "positive (proved)"


def test_options_reach_simulate():
    design = ab.Experiment(ab.RoundRobin(), ab.RepeatedZTest([10, 20], sd=1))
    options = {"rng": 3, "control": 0, "given": "rejected", "se": 0.01}
    result = ab.sweep(design, PAIR, {"means": [[0, 0.5]]}, **options)
    alone = design.simulate([ab.Gaussian(0), ab.Gaussian(0.5)], **options)
    assert rows(result, "given.lift_bias", 1)[0]["value"] == alone.given.lift_bias.value[1]
    assert rows(result, "lift_bias", 1)[0]["predicted"] == alone.prediction.lift[1].label
    assert result.scenarios[0].runs == alone.runs


def test_a_hundred_scenarios_compile_once():
    design = ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(20))
    design.simulate(PAIR, 10, rng=0)
    loaded = set(cache._LOADED)
    over = {"arms.1.mean": range(5), "delta": [0.01, 0.05, 0.2, 0.5], "n": range(10, 15)}
    assert len(ab.sweep(design, PAIR, over, 10, rng=0).scenarios) == 100
    assert set(cache._LOADED) == loaded


def nested(delta=0.1, alpha=0.025, n=90, looks=(20, 40)):
    stopping = ab.GroupSequential(looks, alpha, futility=0) | ab.FixedHorizon(n)
    return ab.Experiment(ab.Batched(ab.UCB(delta), 10), stopping | ab.KeepBest([10]))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"sampler.delta": 0.3}, nested(delta=0.3)),
        ({"sampler.sampler": ab.UCB(0.3)}, nested(delta=0.3)),
        ({"stopping.alpha": 0.1, "stopping.1.n": 30}, nested(alpha=0.1, n=30)),
        ({"stopping.GroupSequential.looks": [30, 60]}, nested(looks=(30, 60))),
    ],
)
def test_names_reach_into_wrappers_and_parts(values, expected):
    assert varied(nested(), PAIR, values)[0] == expected


def test_arms_and_functions_vary():
    mixed = [ab.Gaussian(0, 2), ab.Bernoulli(0.5)]
    assert varied(in_turn, mixed, {"n": 4, "means": [1, 0.2]}) == (
        in_turn(4),
        (ab.Gaussian(1, 2), ab.Bernoulli(0.2)),
    )
    assert varied(in_turn(4), None, {"arms": PAIR, "arms.sd": 3})[1] == (ab.Gaussian(0, 3),) * 2
    assert varied(in_turn(4), lambda d: [ab.Gaussian(d)], {"d": 2})[1] == (ab.Gaussian(2),)


@pytest.mark.parametrize(
    ("over", "options", "message"),
    [
        ({"stopping.looks": [[5]]}, {}, "fits stopping.0.looks and stopping.2.looks"),
        ({"sampler.delt": [0.1]}, {}, "Did you mean 'sampler.sampler.delta'"),
        ({"delta": [0.1, -1]}, {}, "With delta=-1: UCB's delta"),
        ({"delta": [0.1], "sampler.delta": [0.2]}, {}, "set twice"),
        ({"means": [[0, 1, 2]]}, {}, "there are 2 arms"),
        ({"arms.2.mean": [0]}, {}, "an arm from 0 to 1"),
        ({"delta": 0.1}, {}, "Give a list"),
        ({"arm": [1]}, {}, "already a column"),
        ({}, {}, "Give values by name"),
        ({"delta": [0.1]}, {"contrl": 0}, "Did you mean 'control'"),
    ],
)
def test_a_bad_sweep_is_refused(over, options, message):
    with pytest.raises(ab.InputError, match=message):
        ab.sweep(nested(), PAIR, over, 10, **options)


def test_paired_errors_match_the_closed_form():
    # A mean of 50 rewards less that of their first 45 has the variance 1/45 - 1/50.
    designs = {"short": in_turn(90), "long": in_turn(100), "same": in_turn(90)}
    result = ab.compare(designs, PAIR, 20_000, rng=0)
    gap, expected = result.differences["long"]["bias", 0], math.sqrt((1 / 45 - 1 / 50) / 20_000)
    assert abs(gap.se / expected - 1) < 4 * 0.1  # The stated error of the error. Unpaired is 4.4.
    curse = result.differences["long"]["chosen_bias", None]
    assert abs(curse.value - (50**-0.5 - 45**-0.5) / math.sqrt(math.pi)) < 4 * curse.se
    assert {(gap.value, gap.se) for gap in result.differences["same"].values()} == {(0, 0)}
    assert [row["difference"] for row in rows(result, "pulls", 0)] == [None, 5, 0]


def test_labels_are_not_formulas_and_results_are_saved():
    names = ["=1+1", " @SUM(A1)", "-2$x^$", 'a;"b"']
    result = ab.compare({name: in_turn(2) for name in names}, PAIR, 50, rng=0)
    table = list(csv.DictReader(io.StringIO(result.to_csv())))
    assert {row["scenario"] for row in table} == {"'=1+1", "' @SUM(A1)", "'-2$x^$", 'a;"b"'}
    assert [float(row["value"]) for row in table] == [row["value"] for row in result.rows]
    assert json.loads(result.to_json())["rows"] == result.rows
    figure = result.plot(["bias", "regret"])
    figure.canvas.draw()
    assert [axes.get_title() for axes in figure.axes] == ["bias", "regret"]
    pyplot.close(figure)


def test_calibration_finds_pococks_level():
    design = ab.Experiment(ab.RoundRobin(), ab.RepeatedZTest([2, 4, 6, 8, 10], sd=1))
    result = ab.calibrate(design, PAIR, "alpha", (0.001, 0.025), 0.025, 100_000, rng=0)
    # Pocock (1977): z = 2.413 for five looks. Near there the rate is about 2.9 times the level.
    assert abs(result.value - norm.sf(2.413)) < 4 * result.confirmed.se / 2.9
    assert result.agrees
    assert result.confirmation_seed != result.seed
    again = result.design.simulate(PAIR, 100_000, rng=result.confirmation_seed)
    assert again.rejection_rate.value == result.confirmed.value


def test_a_target_between_whole_numbers_is_flagged():
    options = {"quantity": "mse", "arm": 0, "rng": 0}
    result = ab.calibrate(in_turn(9), PAIR[:1], "n", (1, 20), 0.45, **options)
    assert (result.value, result.agrees) == (2, False)
    assert "misses the target" in str(result)


@pytest.mark.parametrize(
    ("between", "options", "message"),
    [
        ((10, 20), {"quantity": "mse", "arm": 0}, "0.5 is not bracketed: mse of arm 0 is 0"),
        ((20, 10), {}, "the lower first"),
        ((2, 20), {}, "no figure 'rejection_rate'"),
        ((2, 20), {"quantity": "mse"}, "Give an arm from 0 to 1"),
    ],
)
def test_a_bad_calibration_is_refused(between, options, message):
    with pytest.raises(ab.InputError, match=message):
        ab.calibrate(in_turn(9), PAIR, "n", between, 0.5, 1000, rng=0, **options)
