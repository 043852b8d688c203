"""What someone who writes a sampler with memory is told and shown."""

import pytest

import adaptive_bias as ab

ARMS = [ab.Gaussian(0)] * 2


class Unsized(ab.Sampler):
    def select(self, history, random):
        history.scratch[0] += 1
        return int(history.scratch[0]) % history.n_arms


class Indexed(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.scratch[0]


@pytest.mark.parametrize(
    ("rule", "advice"), [(Unsized(), "scratch_size"), (Indexed(), "Only history has scratch")]
)
def test_a_mistake_with_memory_names_its_fix(rule, advice):
    with pytest.raises(ab.RuleError, match=advice):
        ab.Experiment(rule, ab.FixedHorizon(10)).simulate(ARMS, 10, compiled=False)


class Undeclared(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean


def test_an_undeclared_rule_is_told_how_to_get_a_sign():
    assert "monotonicity(arm," in str(ab.verify(Undeclared(), n_arms=2, budget=5000, rng=0))
    prediction = ab.Experiment(Undeclared(), ab.FixedHorizon(10)).predict(ARMS, verify=True)
    assert "lists what it could declare" in prediction.assumptions[-1]


def test_a_counterexamples_plot_shows_both_runs():
    found = ab.verify(ab.Greedy(), n_arms=2, claim="pessimistic", rng=0).counterexample
    pulls, means = found.plot().axes
    for run, counted, averaged in zip(found.replay(), pulls.lines, means.lines, strict=True):
        assert counted.get_ydata()[-1] == run.pulls[found.arm]
        assert averaged.get_ydata()[-1] == pytest.approx(run.means[found.arm])
