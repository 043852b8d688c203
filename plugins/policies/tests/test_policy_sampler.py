"""The generic adapter, on policies written the way that textbooks write them."""

import random

import numpy as np
import pytest
from adaptive_bias_policies import PolicySampler

import adaptive_bias as ab
from adaptive_bias.testing import assert_verified

ARMS = [ab.Gaussian(0), ab.Gaussian(0.3), ab.Gaussian(0.6)]
SMALL = {"budget": 600, "horizon": 10}


class Greedy:
    def __init__(self, n_arms, seed):
        self.rewards = [[] for _ in range(n_arms)]

    def choose(self):
        means = [sum(seen) / len(seen) if seen else np.inf for seen in self.rewards]
        return np.argmax(means)

    def update(self, arm, reward):
        self.rewards[arm].append(reward)


class Contrarian(Greedy):
    def update(self, arm, reward):
        super().update(arm, -reward)


class Seeded(Greedy):
    def __init__(self, n_arms, seed):
        super().__init__(n_arms, seed)
        self.rng = np.random.default_rng(seed)

    def choose(self):
        return self.rng.integers(3)


def pulls(sampler, runs=50, **options):
    experiment = ab.Experiment(sampler, ab.FixedHorizon(15))
    return experiment.simulate(ARMS, runs, rng=0, keep_runs=True, **options).per_run.pulls


@pytest.mark.parametrize("initial_pulls", [0, 2])
def test_each_run_is_that_of_the_built_in(initial_pulls):
    # More runs than one block holds, so that a policy left over from an earlier run would show.
    ours = pulls(PolicySampler(Greedy, initial_pulls=initial_pulls), 600)
    assert (ours == pulls(ab.Greedy(initial_pulls=initial_pulls or 1), 600)).all()


def test_functions_and_labels():
    sampler = PolicySampler(
        Greedy,
        choose=lambda policy: "cab"[policy.choose()],
        update=lambda policy, label, reward: policy.update("cab".index(label), reward),
        labels=["c", "a", "b"],
    )
    assert (pulls(sampler) == pulls(ab.Greedy())).all()


@pytest.mark.parametrize(
    "choose",
    ["choose", lambda _: random.randrange(3), lambda _: np.random.randint(3)],
    ids=["own generator", "random", "numpy.random"],
)
def test_randomness_is_repeatable_yet_fresh_in_each_run_and_round(choose):
    sampler = PolicySampler(Seeded, choose)
    python_state, numpy_state = random.getstate(), np.random.get_state()
    counts = pulls(sampler, 300, workers=1)
    assert random.getstate() == python_state
    np.testing.assert_equal(np.random.get_state(), numpy_state)
    random.random(), np.random.random()
    assert (counts == pulls(sampler, 300, workers=2)).all()
    squares = (counts[:, 0] - 5.0) ** 2  # Binomial(15, 1/3) has mean 5 and variance 10/3.
    assert abs(squares.mean() - 10 / 3) < 4 * squares.std() / np.sqrt(len(squares))


def test_a_declaration_is_used_and_can_be_refuted():
    honest = PolicySampler(Greedy, initial_pulls=1, declares="optimistic")
    assert_verified(honest, **SMALL)
    verdict = ab.Experiment(honest, ab.FixedHorizon(9)).predict(3).arms[0]
    assert (verdict.sign, verdict.basis) == (ab.Sign.NEGATIVE, ab.Basis.DECLARED)
    liar = PolicySampler(Contrarian, declares=lambda arm, n_arms: ab.Monotonicity.OPTIMISTIC)
    assert ab.verify(liar, rng=0, **SMALL).counterexample


def test_randomness_that_cannot_be_seeded_is_caught():
    sampler = PolicySampler(Greedy, lambda _: np.random.default_rng().integers(3))
    with pytest.raises(ab.RuleError, match="same seed and rewards gave different runs"):
        pulls(sampler)
    report = ab.verify(sampler, rng=0, **SMALL)
    assert "same seed and rewards gave different runs" in report.summary


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factory": Greedy(3, 0)}, "policy of its own"),
        ({"choose": "select_arm"}, "no method 'select_arm'"),
        ({"update": "learn"}, 'update="..."'),
        ({"choose": lambda _: 3}, r"chose 3, but the arms are \[0, 1, 2\]"),
        ({"labels": ["a", "b"]}, "2 labels, but there are 3 arms"),
        ({"labels": ["a", "b", "a"]}, "different label"),
        ({"initial_pulls": "two"}, "whole number"),
        ({"declares": "hopeful"}, "'optimistic'"),
        ({"domain": ab.Domain.BINARY}, "0 and 1"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(ab.AdaptiveBiasError, match=message):
        pulls(PolicySampler(**{"factory": Greedy, **options}))
