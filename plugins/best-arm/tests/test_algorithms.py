"""The algorithms, against facts and plain versions that share no code with them."""

import math

import adaptive_bias_best_arm as best_arm
import numpy as np
import pytest
from adaptive_bias_best_arm.normal_tail import log_tail
from adaptive_bias_best_arm.tracking import to_optimal_shares
from scipy import integrate, optimize, stats

import adaptive_bias as ab

ALGORITHMS = [
    best_arm.successive_elimination,
    best_arm.lucb,
    best_arm.top_two_thompson,
    best_arm.track_and_stop,
]


def shares(means):
    values = np.array(means, dtype=float)
    to_optimal_shares(values)
    return values


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_compiles_and_errs_within_delta(algorithm):
    arms = [ab.Gaussian(mean, 2) for mean in (0, 2, 0.5)]
    result = algorithm(0.2, sd=2).simulate(arms, 2000, rng=0)
    assert not result.fallbacks
    assert result.chance_chosen.value[1] >= 0.8


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_hair_between_the_arms_rarely_ends_in_the_wrong_one(algorithm):
    """The hardest case for the error: any early stop is as good as a coin flip."""
    design = algorithm(0.2)
    experiment = ab.Experiment(
        design.sampler, design.stopping | ab.FixedHorizon(300), design.chooser
    )
    runs = experiment.simulate([ab.Gaussian(1e-9), ab.Gaussian(0)], 2000, rng=0, keep_runs=True)
    assert np.mean((runs.per_run.stopping_time < 300) & (runs.per_run.chosen == 1)) <= 0.2


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_arm_wins_at_once(algorithm):
    run = algorithm(0.1).replay([[3.0]])
    assert (run.stopping_time, run.chosen) == (1, 0)


def radius(n):
    return 0.5 * np.sqrt(2 * np.log(4 * 4 * n**2 / 0.1) / n)


def plain_elimination(means):
    alive, path = np.arange(4), []
    for n in range(1, len(means)):
        path += alive.tolist()
        now = means[n - 1, alive]
        alive = alive[now + radius(n) >= now.max() - radius(n)]
        if len(alive) == 1:
            return path, alive[0]


def plain_lucb(means):
    path = [0, 1, 2, 3]
    while True:
        n = np.bincount(path)
        now = means[n - 1, range(4)]
        leader = now.argmax()
        upper = np.where(np.arange(4) == leader, -np.inf, now + radius(n))
        if now[leader] - radius(n[leader]) > upper.max():
            return path, leader
        path += sorted([leader, upper.argmax()])


def plain_track_and_stop(means, threshold):
    path = [0, 1, 2, 3]
    while True:
        n, t = np.bincount(path), len(path)
        now = means[n - 1, range(4)]
        a = now.argmax()
        pooled = (n[a] * now[a] + n * now) / (n[a] + n)
        ratios = (n[a] * (now[a] - pooled) ** 2 + n * (now - pooled) ** 2) / (2 * 0.5**2)
        if np.delete(ratios > threshold(t, n[a], n), a).all():
            return path, a
        path.append(n.argmin() if n.min() < t**0.5 - 2 else (t * shares(now) - n).argmax())


def proved(t, n, m):
    return (1 + 1 / np.minimum(n, m)) * (math.log(3 / 0.1) + (np.log1p(n) + np.log1p(m)) / 2)


@pytest.mark.parametrize(
    ("experiment", "plain"),
    [
        (best_arm.successive_elimination(0.1, 0.5), plain_elimination),
        (best_arm.lucb(0.1, 0.5), plain_lucb),
        (best_arm.track_and_stop(0.1, 0.5), lambda means: plain_track_and_stop(means, proved)),
        (
            best_arm.track_and_stop(0.1, 0.5, heuristic=True),
            lambda means: plain_track_and_stop(means, lambda t, *_: np.log(10 + 10 * np.log(t))),
        ),
    ],
    ids=["elimination", "LUCB", "Track-and-Stop", "heuristic"],
)
def test_it_takes_the_path_of_a_plain_version(experiment, plain):
    # Noisier than the rules assume, so that leaders change and good arms get dropped.
    for table in np.random.default_rng(0).normal([0, 1, 0.5, -1], 1.5, (15, 2000, 4)):
        run = experiment.replay(table)
        assert (run.path.tolist(), run.chosen) == plain(table.cumsum(0) / np.c_[1:2001])


@pytest.mark.parametrize("means", [(1, 0.85, 0.8, 0.7), (0, 3, 1), (-1, 0.2, 0.1, 0.1, -0.4)])
def test_the_shares_maximise_the_least_evidence_against_a_rival(means):
    best = np.argmax(means)
    gaps = np.delete(max(means) - np.array(means), best)

    def slack(point):
        rivals = np.delete(point[:-1], best)
        return (gaps / gaps.min()) ** 2 / (1 / point[best] + 1 / rivals) - point[-1]

    found = optimize.minimize(
        lambda point: -point[-1],
        [*np.full(len(means), 1 / len(means)), 0],
        bounds=[(1e-6, 1)] * (len(means) + 1),
        constraints=[
            {"type": "ineq", "fun": slack},
            {"type": "eq", "fun": lambda point: point[:-1].sum() - 1},
        ],
        tol=1e-14,
    )
    assert shares(means) == pytest.approx(found.x[:-1], abs=1e-5)


def test_shares_with_a_closed_form():
    assert shares([0.3, 0.7]).tolist() == [0.5, 0.5]
    assert shares([1, 0, 1]).tolist() == [0.5, 0, 0.5]
    assert shares([1e-300, 0, -1e50]) == pytest.approx([0.5, 0.5, 0])
    # Equal rivals: the square-root rule for a shared control.
    assert shares([1] + [0] * 100) == pytest.approx([1 / 11] + [1 / 110] * 100)


@pytest.mark.parametrize("z", [-40, -1, 0, 5, 36.9, 37, 1000])
def test_the_normal_tail(z):
    assert log_tail(z) == pytest.approx(stats.norm.logsf(z), abs=2e-6)


def top_two_chances(means, pulls, beta):
    """The chance of each arm, from each arm's posterior chance of being the best."""
    means, sds = np.array(means), 2 / np.sqrt(pulls)
    x = np.linspace(means.min() - 20, means.max() + 20, 20_001)[:, None]
    below = stats.norm.logcdf(x, means, sds)
    density = np.exp(stats.norm.logpdf(x, means, sds) + below.sum(1, keepdims=True) - below)
    best = integrate.trapezoid(density, x, axis=0)
    others = 1 - np.eye(len(means))
    return best * (beta + (1 - beta) * others @ (best / (others @ best)))


@pytest.mark.parametrize("means", [(1, 0), (1, 0, 2, -1), (20, 0, 0.3, -0.5)])
def test_top_two_has_the_law_of_redrawing_even_where_that_would_never_end(means):
    """Three rounds after the initial pulls, so that the counts differ too."""
    chances, expected = {(1,) * len(means): 1.0}, np.ones(len(means))
    for _ in range(3):
        before, chances = chances, {}
        for pulls, chance in before.items():
            step = chance * top_two_chances(means, pulls, 0.3)
            expected += step
            for arm, share in enumerate(step):
                after = tuple(n + (k == arm) for k, n in enumerate(pulls))
                chances[after] = chances.get(after, 0) + share
    experiment = ab.Experiment(best_arm.TopTwoThompson(0.3, sd=2), ab.FixedHorizon(len(means) + 3))
    pulls = experiment.simulate([ab.Finite([mean]) for mean in means], 200_000, rng=0).pulls
    assert np.all(np.abs(pulls.value - expected) < 4 * pulls.se)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: best_arm.lucb(1), "LUCB's delta is 1"),
        (lambda: best_arm.lucb(math.nan), "delta is nan"),
        (lambda: best_arm.GLRStop(0.1, sd="1"), "sd is '1'"),
        (lambda: best_arm.GLRStop(0.1, heuristic="false"), "True or False"),
        (lambda: ab.Experiment(ab.Greedy(), best_arm.OneArmLeft(0.1)).predict(2), "equal pulls"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ab.InputError, match=message):
        make()
