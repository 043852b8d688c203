"""The real MABWiser, against the built-in rules."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from adaptive_bias_policies import MABWiser
from mabwiser.mab import LearningPolicy

import adaptive_bias as ab
from adaptive_bias.testing import assert_verified

ARMS = [ab.Gaussian(0), ab.Gaussian(0.3), ab.Gaussian(0.6)]
FILE = """
format = 1
stopping = { name = "FixedHorizon", n = 10 }
arms = 2

[sampler]
name = "MABWiser"
policy = "UCB1"
parameters = { alpha = 2 }
labels = ["old", "new"]
declares = "optimistic"
"""


def simulated(sampler, runs, horizon=25, arms=ARMS, rng=0):
    experiment = ab.Experiment(sampler, ab.FixedHorizon(horizon))
    return experiment.simulate(arms, runs, rng=rng, keep_runs=True, workers=1)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (MABWiser(LearningPolicy.EpsilonGreedy(0)), ab.Greedy()),
        (MABWiser("UCB1", labels=["c", "a", "b"]), ab.UCB1()),
        (MABWiser("UCB1", {"alpha": 0.5}, initial_pulls=2), ab.UCB1(0.5, initial_pulls=2)),
    ],
    ids=str,
)
def test_runs_agree_one_by_one(theirs, ours):
    first, second = simulated(theirs, 40).per_run, simulated(ours, 40).per_run
    np.testing.assert_array_equal(first.pulls, second.pulls)
    np.testing.assert_allclose(first.means, second.means, rtol=1e-12)


def test_epsilon_greedy_agrees_within_error():
    theirs = simulated(MABWiser("EpsilonGreedy", {"epsilon": 0.3}), 1500, horizon=10)

    def distance(epsilon, figure):
        ours = simulated(ab.EpsilonGreedy(epsilon), 100_000, horizon=10, rng=1)
        one, other = getattr(theirs, figure), getattr(ours, figure)
        return (abs(one.value - other.value) / np.hypot(one.se, other.se)).max()

    assert distance(0.3, "bias") < 4
    assert distance(0.3, "pulls") < 4
    assert distance(1, "bias") > 4  # There are enough runs to tell policies apart.


@pytest.mark.parametrize("initial_pulls", [0, 1])
@pytest.mark.parametrize("name", ["Popularity", "Random", "Softmax", "ThompsonSampling"])
def test_the_other_policies_are_seeded_by_the_run(name, initial_pulls):
    sampler, coins = MABWiser(name, initial_pulls=initial_pulls), [ab.Bernoulli(0.5)] * 2
    first, second = (simulated(sampler, 12, 10, coins).per_run.pulls for _ in range(2))
    assert (first == second).all()
    assert len(set(first[:, 0])) > 1


def test_thompson_sampling_needs_binary_rewards_or_a_binarizer():
    with pytest.raises(ab.InputError, match="0 and 1"):
        simulated(MABWiser("ThompsonSampling"), 2)
    policy = LearningPolicy.ThompsonSampling(lambda arm, reward: reward > 0)
    assert simulated(MABWiser(policy), 2).pulls.value.sum() == 25


def test_a_file_names_it_and_its_declaration_is_verified(tmp_path):
    (tmp_path / "ucb.toml").write_text(FILE)
    sampler = ab.read_experiment(tmp_path / "ucb.toml").experiment.sampler
    assert sampler == MABWiser("UCB1", {"alpha": 2}, labels=["old", "new"], declares="optimistic")
    assert_verified(sampler, 2, budget=200, horizon=8)
    assert ab.verify(sampler, 2, claim="pessimistic", rng=0, budget=200, horizon=8).counterexample


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"MABWiser"', '"PolicySampler"', "No sampler is named"),
        ('"UCB1"', '"os.getcwd"', "not a context-free policy"),
        ('"UCB1"', '"LinUCB"', "not a context-free policy"),
        ("alpha = 2", "epsilon = 0.1", "parameters of UCB1 are: alpha"),
        ("alpha = 2", "alpha = -1", "cannot be negative"),
    ],
)
def test_a_file_holds_only_plain_data(tmp_path, old, new, message):
    (tmp_path / "bad.toml").write_text(FILE.replace(old, new))
    with pytest.raises(ab.InputError, match=message):
        ab.read_experiment(tmp_path / "bad.toml")


def test_without_the_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "mabwiser", None)
    with pytest.raises(ab.InputError, match="pip install mabwiser"):
        MABWiser("UCB1")


def test_the_manuals_examples_run(tmp_path):
    page = (Path(__file__).parents[3] / "docs/plugins.md").read_text(encoding="utf-8")
    section = page.partition("## Study an existing policy")[2]
    (tmp_path / "page.py").write_text("".join(re.findall(r"```py\n(.*?)```", section, re.DOTALL)))
    assert "result" in runpy.run_path(str(tmp_path / "page.py"))
    (tmp_path / "page.toml").write_text(re.search(r"```toml\n(.*?)```", section, re.DOTALL)[1])
    assert ab.read_experiment(tmp_path / "page.toml").predict().arms[0].sign is ab.Sign.NEGATIVE
