"""What the plugin declares survives the verifier, and what it leaves undeclared is false."""

import adaptive_bias_best_arm as best_arm
import attrs
import numpy as np
import pytest

import adaptive_bias as ab
from adaptive_bias.testing import assert_verified

BUDGET = 50_000
ELIMINATION, LUCB = best_arm.successive_elimination(0.1), best_arm.lucb(0.1)
TOP_TWO, TRACKING = best_arm.top_two_thompson(0.1), best_arm.track_and_stop(0.1)
EXPERIMENTS = [ELIMINATION, LUCB, TOP_TWO, TRACKING]


@pytest.mark.parametrize(
    "sampler",
    [*(one.sampler for one in EXPERIMENTS), *map(best_arm.TopTwoThompson, (0.2, 0.8))],
    ids=str,
)
def test_samplers_with_two_arms(sampler):
    assert_verified(sampler, 2, budget=BUDGET)


def test_the_survivor():
    assert_verified(best_arm.Survivor(), [2, 3, 5], budget=BUDGET)


@pytest.mark.parametrize("horizon", [None, 7])
@pytest.mark.parametrize("experiment", EXPERIMENTS, ids=str)
def test_two_arms_are_increasing(experiment, horizon):
    if horizon:
        stopping = experiment.stopping | ab.FixedHorizon(horizon)
        experiment = attrs.evolve(experiment, stopping=stopping)
    assert experiment.predict(2).chosen.label == "positive (declared)"
    assert_verified(experiment, 2, claim="optimistic", budget=BUDGET)


@pytest.mark.parametrize(
    "experiment",
    [
        best_arm.top_two_thompson(0.1, beta=0.8),
        attrs.evolve(TRACKING, sampler=ab.UCB(0.1)),
        attrs.evolve(TRACKING, chooser=ab.WorstMean()),
        attrs.evolve(TRACKING, chooser=best_arm.Survivor()),
        attrs.evolve(TRACKING, chooser=None),
        attrs.evolve(TRACKING, sampler=ELIMINATION.sampler),
        attrs.evolve(TRACKING, stopping=TRACKING.stopping | ab.MeanBoundary(0, 1)),
    ],
    ids=str,
)
def test_variants_outside_the_proof_get_no_sign(experiment):
    prediction = experiment.predict(2)
    assert (prediction.chosen or prediction.arms[0]).sign is ab.Sign.UNDETERMINED


@pytest.mark.parametrize(
    ("experiment", "table", "raised"),
    [
        (ELIMINATION, [[6, 0, 3], [2, 16, 1], [4, -19, 2], [4, 0, 30]], 7),
        (LUCB, [[2, 3, 4], [-30, -30, -30]], 5),
        (TOP_TWO, [[2, 1, 4], [30, 30, -30]], 3),
        (TRACKING, [[2, 3, 4], [-30, -30, -30]], 5),
    ],
    ids=["elimination", "LUCB", "top two", "tracking"],
)
def test_with_three_arms_a_raise_can_cost_an_arm_its_win(experiment, table, raised):
    assert experiment.predict(3).chosen.sign is ab.Sign.UNDETERMINED
    table = np.array(table, dtype=float)
    assert experiment.replay(table, rng=0).chosen == 0
    table[0, 0] = raised
    assert experiment.replay(table, rng=0).chosen != 0


def test_an_experiment_file_can_name_the_rules(tmp_path):
    path = tmp_path / "tracking.toml"
    path.write_text(
        'format = 1\narms = 2\n[sampler]\nname = "DTracking"\n'
        '[stopping]\nname = "GLRStop"\ndelta = 0.1\n[chooser]\nname = "BestMean"\n'
    )
    assert ab.read_experiment(path).predict().design == TRACKING
