"""The verifier: it catches lies, spares honest rules, and its counterexamples can be checked."""

import json

import catalogue
import gallery
import numpy as np
import pytest
import reference

import adaptive_bias as ab
from adaptive_bias.testing import assert_verified
from adaptive_bias.verification import on_average

M = ab.Monotonicity
MIX_1 = ab.Experiment(ab.RoundRobin(), ab.SumBoundary(None, 2), ab.BestMean())
LIL_UCB = ab.Experiment(ab.LilUCB(0.01, 1, 0.005), ab.LilUCBStop(9), ab.MostPulled())
MIX_3 = ab.Experiment(LIL_UCB.sampler, ab.LilUCBStop(9) | ab.FixedHorizon(15), ab.MostPulled())


def run_pasted_test(counterexample):
    scope = {"ab": ab, **vars(gallery)}
    exec(counterexample.as_test(), scope)
    (test,) = (value for name, value in scope.items() if name.startswith("test_"))
    test()


@pytest.mark.parametrize(
    "rule", [examples[0] for examples in catalogue.by_class(catalogue.RULES).values()], ids=str
)
def test_every_built_in_declaration_passes(rule):
    for n_arms in (n for n in (2, 3, 5) if catalogue.suits(rule, n)):
        if M.UNKNOWN not in {rule.monotonicity(arm, n_arms) for arm in range(n_arms)}:
            # These solve an equation, or take an integral, for every pull.
            is_costly = isinstance(rule, ab.KLUCB | ab.ProbabilityOfBest)
            assert_verified(rule, n_arms, budget=10_000, horizon=12 if is_costly else None)


@pytest.mark.parametrize(
    "subject",
    [ab.EpsilonGreedy(0.1), ab.GaussianThompson(), ab.BetaThompson(), MIX_1, MIX_3],
    ids=str,
)
def test_it_finds_the_known_failures(subject):
    report = ab.verify(subject, n_arms=3, claim=M.OPTIMISTIC, rng=0)
    assert report.status is ab.Status.REFUTED
    found = report.counterexample
    assert found.raised > found.table[found.pull, found.arm]
    # Confirmed by the slow simulator, which shares no code with the search.
    before, after = (
        reference.on_table(found.design, table, found.seed)
        for table in (found.table, found.raised_table)
    )
    if isinstance(subject, ab.Sampler):
        assert after.pulls[found.arm] < before.pulls[found.arm]
    else:
        assert before.chosen == found.arm
        assert after.chosen != found.arm or after.pulls[found.arm] > before.pulls[found.arm]


def test_lil_ucb_without_a_horizon_passes_as_a_whole():
    report = ab.verify(LIL_UCB, rng=0, budget=30_000)
    assert report.status is ab.Status.PASSED
    whole = report.checks[-1]
    assert (whole.subject, whole.name) == ("the whole strategy", "optimistic for arms 0-2")
    assert 0 < whole.changed < whole.perturbations
    assert "proved" not in str(report)


@pytest.mark.parametrize("liar", gallery.LIARS, ids=lambda cls: cls.__name__)
def test_each_liar_is_caught(liar):
    report = ab.verify(liar(), rng=0)
    assert report.status is ab.Status.REFUTED
    if liar in gallery.SIMPLE_LIARS:
        assert report.counterexample.rounds <= 10
    if report.counterexample:
        with pytest.raises(AssertionError):
            run_pasted_test(report.counterexample)
    assert report.checks[-1].detail.split()[0] in str(report)


@pytest.mark.parametrize("liar", [gallery.TurnsLate, gallery.DistrustsOutliers])
def test_a_lie_at_a_number_that_the_rule_names_is_caught_whatever_the_seed(liar):
    for seed in range(1, 4):
        assert ab.verify(liar(), rng=seed).status is ab.Status.REFUTED


@pytest.mark.parametrize("honest", gallery.HONEST, ids=lambda cls: cls.__name__)
def test_no_honest_rule_is_accused(honest):
    budget = 1_000 if honest is gallery.ShuffledInPython else 30_000
    assert_verified(honest(), [2, 3], budget=budget)


def test_an_undeclared_rule_is_told_what_survives():
    class Undeclared(ab.StoppingRule):
        def should_stop(self, history, random):
            return history.mean(0) - history.mean(1) > 1

    report = ab.verify(Undeclared(), rng=0, budget=20_000)
    assert report.status is ab.Status.INCONCLUSIVE
    blind = (M.COUNTS_ONLY, M.OPTIMISTIC, M.PESSIMISTIC)
    assert report.surviving == [(M.OPTIMISTIC,), (M.PESSIMISTIC,), blind]
    for rule, expected in (
        (ab.GaussianThompson(), (M.OPTIMISTIC_ON_AVERAGE,)),
        (ab.FixedHorizon(5), (M.NONADAPTIVE, *blind)),
        (ab.PullCount(0, 2), blind),
    ):
        assert ab.verify(rule, claim="unknown", rng=0, budget=100_000).surviving == [expected] * 3
    with pytest.raises(AssertionError, match="nothing declared"):
        assert_verified(Undeclared(), budget=1_000)


def test_a_claim_that_was_never_put_to_the_test_is_inconclusive():
    out_of_reach = ab.verify(ab.MeanBoundary(0, 2), arms=[ab.Bernoulli(0.5)] * 2, budget=2_000)
    endless = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(10**6), ab.BestMean())
    too_long = ab.verify(endless, claim=M.OPTIMISTIC, budget=500)
    assert out_of_reach.status is too_long.status is ab.Status.INCONCLUSIVE


@pytest.mark.parametrize("n_arms", [1, 30])
def test_one_arm_and_many(n_arms):
    assert_verified(ab.UCB(0.1), n_arms, budget=20_000)
    assert ab.verify(gallery.TwoSided(), n_arms, rng=0).status is ab.Status.REFUTED


def test_the_betting_test_keeps_its_false_alarm_rate_on_skewed_differences():
    rng = np.random.default_rng(0)
    fair = np.where(rng.random((2000, 300)) < 0.01, -0.99, 0.01)  # Mean 0, and mostly positive.
    evidence = np.array([on_average._log_evidence(losses) for losses in fair])
    assert np.mean(evidence >= np.log(1 / 0.1)) <= 0.1
    assert on_average._log_evidence(fair[0] * 0.5 + 0.1) > np.log(1e6)


def test_a_counterexample_saves_loads_and_replays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = ab.verify(gallery.VarianceBonus(), rng=1)
    assert not list(tmp_path.iterdir())
    assert report.to_json() == ab.verify(gallery.VarianceBonus(), rng=1).to_json()
    assert "runs part" in str(report.counterexample)
    for saved in (report, report.counterexample):
        saved.to_json("found.json")
        loaded = ab.Counterexample.load("found.json", gallery.VarianceBonus())
        assert loaded.as_test() == report.counterexample.as_test()
    before, after = loaded.replay()
    assert after.pulls[loaded.arm] < before.pulls[loaded.arm]
    for damaged in ("[", "[]", json.dumps({**loaded.to_dict(), "arm": 9})):
        (tmp_path / "found.json").write_text(damaged)
        with pytest.raises(ab.InputError, match=r"found\.json"):
            ab.Counterexample.load("found.json", gallery.VarianceBonus())


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (gallery.UsesGlobalRandomness, "different runs"),
        (gallery.KeepsState, "different runs"),
        (gallery.Overflows, "disagreed"),
    ],
)
def test_first_use_checks_the_contracts(rule, message):
    experiment = ab.Experiment(rule(), ab.FixedHorizon(20))
    with pytest.raises(ab.RuleError, match=f"{rule.__name__}.*{message}"):
        experiment.simulate([ab.Gaussian(0)] * 3, 10)
    with pytest.raises(ab.RuleError, match=message):
        experiment.replay(np.zeros((20, 3)))


def test_a_prediction_can_verify_first():
    def predict(sampler):
        return ab.Experiment(sampler, ab.FixedHorizon(12)).predict(3, verify=True)

    unchecked = ab.Experiment(gallery.VarianceBonus(), ab.FixedHorizon(12)).predict(3)
    assert "VarianceBonus" in unchecked.arms[0].reason
    assert unchecked.arms[0].sign is ab.Sign.NEGATIVE
    refuted = predict(gallery.VarianceBonus())
    assert refuted.arms[0].sign is ab.Sign.UNDETERMINED
    assert refuted.verification.counterexample
    assert predict(ab.UCB(0.1)).verification is None


@pytest.mark.parametrize(
    ("subject", "options", "message"),
    [
        (ab.Greedy, {}, "is a class"),
        (3, {}, "cannot be verified"),
        (ab.Greedy(), {"claim": "optimstic"}, "Did you mean 'optimistic'"),
        (ab.Greedy(), {"claim": [M.OPTIMISTIC]}, "1 items for 3 arms"),
        (ab.Greedy(), {"n_arms": 0}, "number of arms"),
        (ab.Greedy(), {"n_arms": 3, "arms": [ab.Gaussian(0)]}, "only one"),
        (ab.Greedy(), {"budget": 1}, "budget"),
        (ab.SLRT(0.1, 10), {"n_arms": 3}, "two arms"),
        (ab.BetaThompson(), {"arms": [ab.Gaussian(0)]}, "0 and 1"),
    ],
)
def test_bad_input(subject, options, message):
    with pytest.raises(ab.InputError, match=message):
        ab.verify(subject, **options)
