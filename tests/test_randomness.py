"""Every method of Random against scipy.stats, and the independence of the streams."""

import itertools
import math

import attrs
import numpy as np
import pytest
from sampling import LEVEL, first_rewards, fit
from scipy import integrate, stats

import adaptive_bias as ab
from adaptive_bias.randomness import keys, normal, variates
from adaptive_bias.randomness.stream import random_at

METHODS = [
    "uniform",
    "uniform_at",
    "integer",
    "bernoulli",
    "normal",
    "exponential",
    "gamma",
    "beta",
    "binomial",
    "poisson",
]


@attrs.frozen
class Calls(ab.Arm):
    """One method of Random, by its place in METHODS."""

    method: int
    a: float = attrs.field(converter=float)
    b: float = attrs.field(default=0.0, converter=float)
    mean: float = 0.0

    def draw(self, random):
        if self.method == 0:
            return random.uniform(self.a, self.b)
        if self.method == 1:
            return random.uniform_at(int(self.a), int(self.b))
        if self.method == 2:
            return float(random.integer(int(self.a)))
        if self.method == 3:
            return 1.0 if random.bernoulli(self.a) else 0.0
        if self.method == 4:
            return random.normal(self.a, self.b)
        if self.method == 5:
            return random.exponential(self.a)
        if self.method == 6:
            return random.gamma(self.a)
        if self.method == 7:
            return random.beta(self.a, self.b)
        if self.method == 8:
            return float(random.binomial(int(self.a), self.b))
        return float(random.poisson(self.a))


def calls(method, *arguments):
    return Calls(METHODS.index(method), *arguments)


LAWS = [
    ("uniform", (-2, 3), stats.uniform(-2, 5)),
    ("uniform_at", (4, 1), stats.uniform()),
    ("integer", (7,), stats.randint(0, 7)),
    ("bernoulli", (0.2,), stats.bernoulli(0.2)),
    ("normal", (1, 2), stats.norm(1, 2)),
    ("exponential", (3,), stats.expon(scale=3)),
    *[("gamma", (a,), stats.gamma(a)) for a in (0.05, 0.7, 1, 2.5, 1e6)],
    *[
        ("beta", shapes, stats.beta(*shapes))
        for shapes in [(1, 1), (0.5, 0.5), (0.05, 3), (4, 0.6), (900, 40)]
    ],
    *[
        ("binomial", pair, stats.binom(*pair))
        for pair in [(1, 0.3), (19, 0.5), (20, 0.5), (200, 0.97), (500, 0.03), (10**6, 0.6)]
    ],
    *[("poisson", (rate,), stats.poisson(rate)) for rate in (0.05, 3, 9.99, 10, 45, 1e5, 1e9)],
]


def test_every_method_has_a_law_here():
    assert {name for name in dir(ab.Random) if name[0] != "_"} == {row[0] for row in LAWS}


@pytest.mark.parametrize(("method", "arguments", "law"), LAWS, ids=[str(row[:2]) for row in LAWS])
def test_draws_follow_the_law(method, arguments, law):
    arms = [calls(method, *arguments)]
    sample = first_rewards(arms)[:, 0]
    if law.mean() < 1e8:  # Beyond that scipy's own distribution function is too slow and rough.
        assert fit(sample, law) > LEVEL
    centred = sample - law.mean()
    for values, truth in ((centred, 0), (centred**2, law.var())):
        assert abs(values.mean() - truth) < 4 * stats.sem(values)
    assert np.array_equal(first_rewards(arms, 300, compiled=False)[:, 0], sample[:300])


def test_beta_at_tiny_shapes_is_a_coin_and_never_nan():
    sample = first_rewards([calls("beta", 1e-5, 3e-5)])[:, 0]
    assert np.all((sample >= 0) & (sample <= 1))
    assert abs(sample.mean() - 0.25) < 4 * stats.sem(sample)


@pytest.mark.parametrize(
    "call", [("integer", 0), ("gamma", 0), ("gamma", math.nan), ("beta", 1, -1), ("poisson", -1)]
)
def test_a_bad_argument_is_named(call):
    with pytest.raises(ab.RuleError, match=rf"Calls\.draw.*random\.{call[0]}\(.*Pass"):
        first_rewards([calls(*call)], 10)


def on_a_table(key):
    return random_at(key, key, [0], variates.QUANTILE_ADDRESS)


@pytest.mark.parametrize(
    ("method", "shapes"),
    [("gamma", (a,)) for a in (0.3, 3, 4.5, 150.5)] + [("beta", (2, 3.5)), ("beta", (0.5, 1))],
)
def test_monotone_draws_follow_the_law(method, shapes):
    sample = [getattr(on_a_table(keys.run_key(0, run)), method)(*shapes) for run in range(3000)]
    assert stats.kstest(sample, getattr(stats, method)(*shapes).cdf).pvalue > LEVEL


def test_monotone_draws_are_monotone_in_their_shapes():
    shapes = [0.01, 0.5, 0.999, 1, 1.001, 2, 2.5, 127.5, 128, 128.5, 130, 1000]
    for key in range(30):
        assert np.all(np.diff([on_a_table(key).gamma(a) for a in shapes]) >= 0)
        assert np.all(np.diff([on_a_table(key).beta(a, 2) for a in shapes]) >= 0)
        assert np.all(np.diff([on_a_table(key).beta(2, b) for b in shapes]) <= 0)


def test_monotone_beta_at_tiny_shapes_is_a_coin():
    sample = [on_a_table(keys.run_key(0, run)).beta(1e-5, 3e-5) for run in range(3000)]
    assert abs(np.mean(sample) - 0.25) < 4 * stats.sem(sample)


def test_the_ziggurats_layers_have_equal_areas_and_close_at_the_mode():
    edges = normal.EDGES
    heights = np.exp(-0.5 * edges**2)
    tail = integrate.quad(lambda x: math.exp(-0.5 * x * x), edges[1], 40, epsabs=1e-16)[0]
    base = edges[1] * heights[1] + tail
    assert (len(edges), edges[-1]) == (normal.LAYERS + 1, 0)
    assert edges[0] * heights[1] == pytest.approx(base, rel=1e-9)
    assert edges[1:-1] * np.diff(heights[1:]) == pytest.approx(base, rel=1e-9)


@attrs.frozen
class NormalBetween(ab.Arm):
    low: float
    high: float
    mean: float = 0.0

    def draw(self, random):
        return 1.0 if self.low < random.normal() < self.high else 0.0


@pytest.mark.parametrize(
    ("low", "high"),
    [(-0.05, 0.05), (3.0, 3.5), (3.5, 4.04), (4.04, 4.4), (4.4, 99.0), (-99.0, -4.04)],
)
def test_the_normals_peak_edges_and_tails(low, high):
    pulls, runs = 2000, 25_000
    experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(pulls))
    share = experiment.simulate([NormalBetween(low, high)], runs, rng=0).bias[0].value
    truth = stats.norm.sf(low) - stats.norm.sf(high)
    assert abs(share - truth) < 4 * math.sqrt(truth * (1 - truth) / (pulls * runs))


def test_the_tail_sampler_has_the_conditional_law():
    sample = [normal._tail(keys.run_key(0, run)) for run in range(50_000)]
    assert fit(np.array(sample), stats.truncnorm(normal.TAIL_START, np.inf)) > LEVEL


def test_the_mix_is_splitmix64():
    # The first outputs of Vigna's splitmix64.c from the state 0.
    states = [0x9E3779B97F4A7C15 * n % 2**64 for n in (1, 2, 3)]
    expected = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert [keys.mix(state) for state in states] == expected
    assert keys.mix(np.array(states, dtype=np.uint64)).tolist() == expected


COORDINATES = ("seed", "run", "stream", "step", "arm", "draw")
SIZE = 200_000


def key_at(**given):
    seed, run, stream, step, arm, draw = (
        np.atleast_1d(given.get(name, 0)).astype(np.uint64) for name in COORDINATES
    )
    stream = keys.stream_key(keys.run_key(seed, run), stream)
    return keys.draw_key(keys.step_key(stream, step, arm), draw)


def independence(first, second):
    """The p-value for two arrays of keys giving uniform pairs, in their high and low bits."""
    values = []
    for shift in (60, 12):
        one, other = ((keys.mix(key) >> shift & 15).astype(int) for key in (first, second))
        values.append(stats.chisquare(np.bincount(16 * one + other, minlength=256)).pvalue)
    return 2 * min(values)


@pytest.mark.parametrize(("along", "across"), list(itertools.product(COORDINATES, repeat=2)))
def test_neighbouring_keys_are_independent(along, across):
    line = 2 * np.arange(SIZE)
    neighbour = {along: line} | {across: line + 1 if along == across else 1}
    assert independence(key_at(**{along: line}), key_at(**neighbour)) > LEVEL


def test_derived_keys_are_independent_of_their_source():
    steps = np.arange(SIZE, dtype=np.uint64)
    plain = key_at(step=steps)
    assert independence(plain, keys.next_key(plain)) > LEVEL
    assert independence(plain, keys.fixed_key(key_at(), steps, 0)) > LEVEL
    assert independence(plain, plain) < LEVEL


def test_no_two_places_share_a_key():
    grid = np.meshgrid(*map(np.arange, (4, 8, 8, 128, 16, 4)))
    every = key_at(**{name: axis.ravel() for name, axis in zip(COORDINATES, grid, strict=True)})
    assert np.diff(np.sort(every)).all()


def test_adjacent_seeds_share_no_rewards():
    first, second = (first_rewards([ab.Gaussian(0)], 50_000, seed)[:, 0] for seed in (7, 8))
    assert not np.intersect1d(first, second).size
    assert abs(stats.pearsonr(first, second).statistic) < 4 / math.sqrt(len(first))


def test_rules_and_rewards_draw_independently():
    # Each makes one uniform draw in the first round. Shared bits would empty some of the cells.
    coin = ab.GeometricHorizon(0.5)
    experiment = ab.Experiment(ab.UniformSampler(), coin | coin | ab.FixedHorizon(2))
    runs = experiment.simulate([ab.Bernoulli(0.5)] * 2, 100_000, rng=0, keep_runs=True).per_run
    early = runs.stopping_time == 1
    cells = 2 * runs.pulls[early, 0] + np.nansum(runs.means[early], axis=1).astype(int)
    counts = [*np.bincount(cells, minlength=4), np.sum(~early)]
    assert stats.chisquare(counts, np.array([3, 3, 3, 3, 4]) / 16 * len(early)).pvalue > LEVEL


def test_two_designs_see_the_same_rewards():
    arms = [ab.Gaussian(0), ab.Poisson(0.5), stats.logistic()]
    full = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(120)).simulate(arms, 600, rng=5)
    other = ab.Experiment(ab.GaussianThompson(), ab.FixedHorizon(40), ab.BestMean())
    adaptive = other.simulate(arms, 600, rng=5, keep_runs=True)
    for number in (0, 1, 599):
        table, run = full.replay(number).rewards.reshape(40, 3), adaptive.replay(number)
        for arm, pulls in enumerate(run.pulls):
            assert np.array_equal(run.rewards[run.path == arm], table[:pulls, arm])
            assert adaptive.per_run.means[number, arm] == pytest.approx(table[:pulls, arm].mean())
