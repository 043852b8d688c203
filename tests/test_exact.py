"""`Experiment.exact`, against closed forms, a walk over every path, and simulation."""

import itertools
import json
import math
from pathlib import Path

import attrs
import numpy as np
import pytest

import adaptive_bias as ab
from adaptive_bias.cli import execute
from adaptive_bias.engine import exact_plan, exact_walk

TWO = [ab.Bernoulli(0.35), ab.Bernoulli(0.6)]
THREE = [*TWO, ab.Bernoulli(0.5)]
FIGURES = ["bias", "mse", "pulls", "never_pulled", "stopping_time", "stopped_by"]
FIGURES += ["chance_chosen", "conditional_bias", "chosen_bias", "chosen_mse"]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("p", "q"), [(0.3, 0.8), (0.9, 0.2), (0.0, 0.5), (0.5, 1.0)])
def test_greedy_matches_nie_et_al(p, q):
    experiment = ab.Experiment(ab.Greedy(ties="first"), ab.FixedHorizon(3))
    bias = experiment.exact([ab.Bernoulli(p), ab.Bernoulli(q)]).bias
    assert_close(bias.value, [-p * (1 - p) * q / 2, -q * (1 - q) * (1 - p) / 2])
    assert bias.se.tolist() == [0, 0]


@pytest.mark.parametrize("p", [0.5, 0.05])
def test_stopping_at_the_first_success_matches_example_1(p):
    experiment = ab.Experiment(ab.RoundRobin(), ab.SumBoundary(0, 1) | ab.FixedHorizon(5000))
    result = experiment.exact([ab.Bernoulli(p)])
    assert_close(result.bias.value, [p * math.log(1 / p) / (1 - p) - p])
    assert 0 < result.pruned <= 1e-14


def every_path(rates, horizon, size, epsilon):
    """Batched ε-greedy until arm 1 has 3 successes at a batch's end, from the definitions."""
    arms = range(len(rates))

    def best(path):
        means = [np.mean([x for k, x in path if k == arm]) for arm in arms]
        top = np.array(means) == max(means)
        return top / top.sum()

    def walk(path, chance):
        t = len(path)
        fired = [t % size == 0 and sum(x for k, x in path if k == 1) >= 3, t == horizon]
        if any(fired):
            yield chance, path, fired, best(path)
            return
        seen = path[: t - t % size]
        if t < len(rates):
            shares = np.eye(len(rates))[t]
        elif len(seen) < len(rates):
            shares = np.full(len(rates), 1 / len(rates))
        else:
            shares = (1 - epsilon) * best(seen) + epsilon / len(rates)
        for arm, x in itertools.product(np.flatnonzero(shares), (0, 1)):
            likelihood = rates[arm] if x else 1 - rates[arm]
            yield from walk([*path, (arm, x)], chance * shares[arm] * likelihood)

    return zip(*walk([], 1.0), strict=True)


@attrs.frozen
class ThreeSuccesses(ab.StoppingRule):
    every: int

    def should_stop(self, history, random):
        return history.t % self.every == 0 and history.total(1) >= 3

    def next_look(self, t):
        return t - t % self.every + self.every


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(("arms", "horizon", "size"), [(TWO, 7, 1), (THREE, 6, 1), (TWO, 7, 3)])
def test_every_figure_matches_a_walk_over_all_paths(arms, horizon, size, compiled):
    rates = [arm.p for arm in arms]
    chance, paths, fired, chosen = every_path(rates, horizon, size, 0.3)
    chance, chosen = np.array(chance), np.array(chosen)
    rewards = [[[x for k, x in path if k == arm] for arm in range(len(arms))] for path in paths]
    pulls = np.array([list(map(len, run)) for run in rewards])
    error = np.array([list(map(sum, run)) for run in rewards]) / pulls - rates
    expected = {
        "bias": chance @ error,
        "mse": chance @ error**2,
        "pulls": chance @ pulls,
        "never_pulled": 0,
        "stopping_time": chance @ pulls.sum(axis=1),
        "stopped_by": chance @ np.array(fired),
        "chance_chosen": chance @ chosen,
        "conditional_bias": chance @ (chosen * error) / (chance @ chosen),
        "chosen_bias": chance @ (chosen * error).sum(axis=1),
        "chosen_mse": chance @ (chosen * error**2).sum(axis=1),
    }
    stopping = ThreeSuccesses(size) | ab.FixedHorizon(horizon)
    experiment = ab.Experiment(ab.Batched(ab.EpsilonGreedy(0.3), size), stopping, ab.BestMean())
    result = experiment.exact(arms, compiled=compiled)
    assert not result.fallbacks
    for name in FIGURES:
        assert_close(getattr(result, name).value, expected[name])


@attrs.frozen
class Steadiest(ab.Chooser):
    def choose(self, history, random):
        return 0 if history.variance(0) < history.variance(1) - 0.0123 else 1


@attrs.frozen
class Underdog(ab.Sampler):
    def select(self, history, random):
        return 0 if history.total(0) <= history.total(1) else 1


T = ab.FixedHorizon(14)
DESIGNS = [
    (ab.Experiment(ab.Greedy(), T, ab.MostPulled()), THREE),
    (ab.Experiment(ab.UCB(0.1), ab.LilUCBStop(2) | T, ab.WorstMean()), THREE),
    (ab.Experiment(ab.BetaThompson(), T, ab.RankWeighted([0.7, 0.3])), THREE),
    (ab.Experiment(ab.BetaThompson(), T, ab.BestMean(), lower_is_better=True), TWO),
    (ab.Experiment(ab.Softmax(0.2), ab.RandomHorizon([4, 9, 12], [0.2, 0.5, 0.3])), TWO),
    (ab.Experiment(ab.UniformSampler(), ab.GeometricHorizon(0.2) | T, ab.RandomArm()), THREE),
    (ab.Experiment(ab.PlayTheWinner(), ab.PullCount(1, 3) | T, ab.FixedArm(0)), TWO),
    (ab.Experiment(ab.RoundRobin(), ab.MeanBoundary(0, 0.6).after_pulls(2) | T), TWO),
    (ab.Experiment(ab.AdditiveFloor(ab.Batched(ab.Greedy(), [3, 5]), 0.1), T), TWO),
    (ab.Experiment(ab.BurnIn(ab.Batched(ab.Greedy(), 4), 3), T, lower_is_better=True), TWO),
    (ab.Experiment(Underdog(), T, Steadiest()), TWO),
]


@pytest.mark.parametrize(("experiment", "arms"), DESIGNS, ids=[str(e) for e, _ in DESIGNS])
def test_simulation_agrees_within_its_error(experiment, arms):
    runs = 100_000
    exact, simulated = experiment.exact(arms), experiment.simulate(arms, runs, rng=0)
    assert not exact.fallbacks
    for name in FIGURES:
        known, measured = getattr(exact, name), getattr(simulated, name)
        assert (known is None) == (measured is None)
        if known:
            np.testing.assert_array_equal(np.isnan(known.value), np.isnan(measured.value))
            # An event too rare to have been seen has a standard error of 0.
            assert not np.any(abs(known.value - measured.value) > 4 * measured.se + 3 / runs), name


def test_simulated_intervals_cover_the_exact_bias():
    experiment = ab.Experiment(ab.EpsilonGreedy(0.1), ab.FixedHorizon(20))
    truth = experiment.exact(TWO).bias.value
    repeats = (experiment.simulate(TWO, 2000, rng=seed, workers=1).bias for seed in range(1000))
    coverage = np.mean([abs(bias.value - truth) <= 1.96 * bias.se for bias in repeats], axis=0)
    assert np.all((coverage >= 0.93) & (coverage <= 0.97)), coverage


def test_pieces_threads_and_pruning_change_nothing(monkeypatch):
    experiment = ab.Experiment(ab.BetaThompson(), ab.FixedHorizon(40), ab.BestMean())
    pruned = experiment.exact(TWO, workers=1)
    monkeypatch.setattr(exact_walk, "MOST_PRUNED", 0.0)
    monkeypatch.setattr(exact_walk, "_STATES_PER_PIECE", 500)
    monkeypatch.setattr(exact_walk, "_TRANSITIONS_PER_PIECE", 3000)
    whole = experiment.exact(TWO, workers=3)
    assert whole.pruned == 0 < pruned.pruned <= 1e-14
    assert whole.states > pruned.states
    for name in FIGURES:
        assert_close(getattr(pruned, name).value, getattr(whole, name).value)


@pytest.mark.parametrize("least", [[0], [0, 0], [2, 0, 1], [3, 4]])
def test_the_size_of_a_design_is_counted_exactly(least):
    splits = itertools.product(*(range(n, 8) for n in least))
    count = sum(math.prod(n + 1 for n in pulls) for pulls in splits if sum(pulls) == 7)
    assert exact_plan._most_states(7, least) == count


@attrs.frozen
class Coin(ab.Chooser):
    def choose(self, history, random):
        return random.integer(2)


@attrs.frozen
class Repeats(ab.Sampler):
    def select(self, history, random):
        return max(history.last_arm, 0)


@attrs.frozen
class Drops(ab.StoppingRule):
    drops_arms = True

    def should_stop(self, history, random):
        return False


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ((ab.Greedy(), ab.MeanBoundary(0, 0.9)), "horizon, and MeanBoundary has none"),
        ((ab.Greedy(), T, None, ab.Peak()), "Peak: rewinding"),
        ((ab.Greedy(), T, Coin()), "Coin: it draws random numbers"),
        ((Repeats(), T), "Repeats: it reads the order"),
        ((ab.Delayed(ab.Greedy(), 2), T), "Delayed: it reads the order"),
        ((ab.Batched(ab.Batched(ab.Greedy(), 2), 3), T), "Batched: it keeps a memory"),
        ((ab.Batched(ab.Greedy(), 5), ab.PullCount(0, 4) | T), "PullCount: .* inside a batch"),
        ((ab.Greedy(), Drops() | T), "Drops: it drops arms"),
        ((ab.Greedy(), ab.GeometricHorizon(0.1).after_pulls(2) | T), "AfterPulls: it draws"),
    ],
)
def test_a_rule_that_needs_more_than_counts_is_refused(rules, message):
    with pytest.raises(ab.InputError, match=f"{message}.*simulate"):
        ab.Experiment(*rules).exact(TWO)


def test_other_arms_are_refused():
    with pytest.raises(ab.InputError, match=r"arm 1 is Gaussian.*simulate"):
        ab.Experiment(ab.Greedy(), T).exact([TWO[0], ab.Gaussian(0)])


@pytest.mark.parametrize(
    ("arms", "horizon", "compiled"),
    [(TWO, 1000, True), (THREE, 100, True), (TWO * 50, 200, True), (TWO, 150, False)],
)
def test_a_large_design_is_refused(arms, horizon, compiled):
    with pytest.raises(ab.LimitError, match=rf"horizon of {horizon:,}.*limit.*simulate"):
        ab.Experiment(ab.Greedy(), ab.FixedHorizon(horizon)).exact(arms, compiled=compiled)


@attrs.frozen
class Overconfident(Coin):
    def chances(self, history, out):
        out[0], out[1] = 0.5, 1.0


@attrs.frozen
class NeverStops(ab.StoppingRule):
    def should_stop(self, history, random):
        return False

    def horizon(self):
        return 50


def test_false_declarations_are_errors():
    with pytest.raises(ab.RuleError, match=r"Overconfident.chances .* sum to 1.5"):
        ab.Experiment(ab.Greedy(), T, Overconfident()).exact(TWO)
    with pytest.raises(ab.RuleError, match="horizon of 50"):
        ab.Experiment(ab.RoundRobin(), NeverStops()).exact(TWO)


@attrs.frozen
class GreedyInPython(ab.IndexSampler):
    def index(self, stats, t, random):
        return json.loads(json.dumps(stats.mean))


def test_a_rule_that_does_not_compile_runs_as_python():
    slow, fast = (ab.Experiment(s, T).exact(TWO) for s in (GreedyInPython(), ab.Greedy()))
    assert "GreedyInPython ran as Python" in str(slow)
    assert_close(slow.bias.value, fast.bias.value)


def test_the_command_prints_and_exports(tmp_path, capsys):
    file, saved = tmp_path / "nie.toml", tmp_path / "nie.json"
    file.write_text("""
        format = 1
        sampler = { name = "Greedy", ties = "first" }
        stopping = { name = "FixedHorizon", n = 3 }
        chooser = { name = "FixedArm", k = 0 }
        arms = [{ name = "Bernoulli", p = 0.5 }, { name = "Bernoulli", p = 0.5 }]
    """)
    assert execute(["exact", str(file), "--json", str(saved)]) == 0
    assert "-0.06250000" in capsys.readouterr().out
    data = json.loads(saved.read_text())
    assert data["bias"] == {"value": [-0.0625, -0.0625], "se": [0, 0]}
    assert data["conditional_bias"]["value"] == [-0.0625, None]
    assert execute(["exact", str(Path(__file__).parents[1] / "docs/examples/ucb.toml")]) == 2
    assert "adaptive-bias run" in capsys.readouterr().err
