"""Allocation probabilities, against integration by scipy and against the draws themselves."""

import itertools

import attrs
import catalogue
import numpy as np
import pytest
from scipy import integrate, stats

import adaptive_bias as ab


def chances_of_best(laws):
    def chance(arm):
        def others_below(u):
            x = laws[arm].ppf(u)
            return np.prod([law.cdf(x) for k, law in enumerate(laws) if k != arm], axis=0)

        shares = [1e-9, 1e-3, 0.1, 0.5, 0.9, 0.999, 1 - 1e-9]
        cuts = np.unique([0, 1, *(laws[arm].cdf(law.ppf(u)) for law in laws for u in shares)])
        cuts = np.unique(np.clip([*cuts, *shares], 1e-12, 1 - 1e-12))
        pieces = itertools.pairwise(cuts)
        return sum(integrate.fixed_quad(others_below, *piece, n=150)[0] for piece in pieces)

    return [chance(arm) for arm in range(len(laws))]


DATA = [
    ([3, 5], [1, 4]),
    ([0, 0, 7], [0, 0, 7]),
    ([900, 1000], [450, 520]),
    ([2, 40, 100_000, 90_000], [1, 0, 50_100, 45_000]),
    ([1_000_000] * 5, [50_000, 50_100, 50_200, 49_000, 50_300]),
]
FAMILIES = [
    (ab.BetaThompson(initial_pulls=0), lambda n, s: stats.beta(1 + s, 1 + n - s)),
    (ab.BetaThompson(0.5, 0.5, initial_pulls=0), lambda n, s: stats.beta(0.5 + s, 0.5 + n - s)),
    (
        ab.GaussianThompson(1, 2, 0.5, initial_pulls=0),
        lambda n, s: stats.norm((1 / 4 + 4 * s) / (1 / 4 + 4 * n), (1 / 4 + 4 * n) ** -0.5),
    ),
    (
        ab.PoissonThompson(0.5, initial_pulls=0),
        lambda n, s: stats.gamma(0.5 + s, scale=1 / (1 + n)),
    ),
    (ab.ExponentialThompson(initial_pulls=0), lambda n, s: stats.invgamma(1 + n, scale=1 + s)),
]


@pytest.mark.parametrize(("sampler", "law"), FAMILIES, ids=[str(row[0]) for row in FAMILIES])
def test_the_chance_of_being_best(sampler, law):
    for pulls, totals in DATA:
        found = ab.allocation_probabilities(sampler, pulls, totals)
        assert not found.se.any()
        expected = chances_of_best(list(map(law, pulls, totals)))
        np.testing.assert_allclose(found.value, expected, atol=1e-6)


@pytest.mark.parametrize("prior", [1e-9, 1e-50])
def test_a_prior_near_zero_is_integrated_in_good_time(prior):
    """Arms on which only the prior bears have the same long tail, so they share the chance."""
    unbeaten = ab.allocation_probabilities(ab.BetaThompson(1, prior), [3, 5, 4], [3, 5, 2])
    np.testing.assert_allclose(unbeaten.value, [0.5, 0.5, 0], atol=1e-6)
    silent = ab.allocation_probabilities(ab.PoissonThompson(prior), [3, 5, 4], [0, 0, 0])
    np.testing.assert_allclose(silent.value, 1 / 3, atol=1e-6)


@attrs.frozen
class Opaque(ab.Sampler):
    inner: ab.Sampler

    def select(self, history, random):
        return self.inner.select(history, random)


@pytest.mark.parametrize("sampler", catalogue.of_kind(ab.Sampler), ids=str)
def test_each_built_in_gives_the_law_of_its_own_draws(sampler):
    assert sampler.has_probabilities()
    n_arms = 3 if catalogue.suits(sampler, 3) else 2
    data = ([5, 4, 4][:n_arms], [2, 2, 2][:n_arms])
    if isinstance(sampler, ab.EXP3 | ab.Delayed):
        with pytest.raises(ab.InputError, match="order"):
            ab.allocation_probabilities(sampler, *data)
    elif not sampler.scratch_size(n_arms):
        given = ab.allocation_probabilities(sampler, *data).value
        draws = 100 if isinstance(sampler, ab.ProbabilityOfBest | ab.ExplorationSampling) else 1000
        drawn = ab.allocation_probabilities(Opaque(sampler), *data, draws=draws, rng=0).value
        assert np.all(np.abs(drawn - given) <= 4 * np.sqrt(given * (1 - given) / draws) + 1e-12)


def test_seeking_low_rewards_needs_variances_only_if_the_sampler_reads_them():
    class Cautious(ab.IndexSampler):
        def index(self, stats, t, random):
            return stats.mean - stats.variance

    def chances(sampler, *variances):
        found = ab.allocation_probabilities(
            sampler, [4, 9], [3, 12], *variances, lower_is_better=True
        )
        return found.value

    # The prior counts as one pull at 0.
    lowest = stats.norm.cdf((12 / 10 - 3 / 5) / (1 / 10 + 1 / 5) ** 0.5)
    np.testing.assert_allclose(chances(ab.GaussianThompson()), [lowest, 1 - lowest])
    assert chances(Cautious(), [5, 0]).tolist() == [0, 1]
    with pytest.raises(ab.InputError, match="reads variances"):
        chances(Cautious())


def test_trial_samplers_by_hand():
    def chances(sampler, pulls, totals):
        return ab.allocation_probabilities(sampler, pulls, totals).value

    best = np.array(chances_of_best([stats.beta(2, 4), stats.beta(3, 3), stats.beta(4, 2)]))
    for sampler, weights in (
        (ab.ProbabilityOfBest(ab.BetaThompson()), best**0.5),
        (ab.ProbabilityOfBest(ab.BetaThompson(), 0.5, ramp=48), best ** (12 / 96)),
        (ab.ExplorationSampling(ab.BetaThompson()), best * (1 - best)),
        (ab.PlayTheWinner(2), np.array([2 + 1 + 1.5, 2 + 2 + 2, 2 + 3 + 2.5])),
    ):
        expected = weights / weights.sum()
        np.testing.assert_allclose(chances(sampler, [4, 4, 4], [1, 2, 3]), expected, atol=1e-6)
    assert chances(ab.PermutedBlocks(2), [4, 3, 2], [0, 0, 0]).tolist() == [0, 1 / 3, 2 / 3]


def test_a_subclass_with_another_index_does_not_inherit_probabilities():
    class Sharper(ab.BetaThompson):
        def index(self, stats, t, random):
            return random.beta(1 + 2 * stats.total, 1 + 2 * (stats.pulls - stats.total))

    assert not Sharper().has_probabilities()
    assert ab.allocation_probabilities(Sharper(), [2, 2], [1, 1], rng=0).se.all()


@pytest.mark.parametrize(
    ("pulls", "totals", "message"),
    [([1, 1], [0], "length"), ([1, 1], [0, 2], "total of 2"), ([1, -1], [0, 0], r"pulls\[1\]")],
)
def test_bad_input(pulls, totals, message):
    with pytest.raises(ab.InputError, match=message):
        ab.allocation_probabilities(ab.BetaThompson(), pulls, totals)
