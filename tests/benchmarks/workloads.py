"""An experiment for each built-in, beside the loop that an expert would write for it."""

import math

import attrs
import hand_loops as hand
import numpy as np
from hand_loops import PULLS, TOTAL, exponential, loop, piece, poisson
from scipy import stats

import adaptive_bias as ab


@attrs.frozen
class Workload:
    name: str
    experiment: ab.Experiment
    arms: list
    by_hand: object = None


@attrs.frozen
class OwnIndex(ab.IndexSampler):
    width: float = hand.WIDTH

    def index(self, stats, t, random):
        return stats.mean + math.sqrt(self.width / stats.pulls)


@attrs.frozen
class OwnSelect(ab.Sampler):
    width: float = hand.WIDTH
    initial_pulls = 1

    def select(self, history, random):
        leader, best = 0, -math.inf
        for arm in range(history.n_arms):
            index = history.mean(arm) + math.sqrt(self.width / history.pulls(arm))
            if index > best:
                leader, best = arm, index
        return leader


def gaussians(*means):
    return [ab.Gaussian(mean) for mean in means]


FIGURE_1, CLOSE = gaussians(1, 2, 3), gaussians(0, 0.1, 0.2)
COINS = [ab.Bernoulli(p) for p in (0.3, 0.4, 0.5)]
POISSONS = [ab.Poisson(mean) for mean in (1, 2, 3)]
WAITS = [ab.Exponential(mean) for mean in (1, 2, 3)]


def workload(sampler, arms, by_hand=None, *, stop=None, horizon=200, name=None, **rules):
    stopping = stop | ab.FixedHorizon(horizon) if stop else ab.FixedHorizon(horizon)
    name = name or type(stop or next(iter(rules.values()), sampler)).__name__
    return Workload(name, ab.Experiment(sampler, stopping, **rules), arms, by_hand)


def headlines():
    by_ucb, coin = loop(hand.by_index, hand.ucb), {"draw": hand.bernoulli}
    exploring = loop(hand.mixed(0.1, hand.at_random, hand.by_index), hand.greedy)
    lil = loop(hand.by_index, hand.lil_ucb, stop=hand.lil_ucb_stop)
    slrt = loop(hand.in_turn, stop=hand.slrt, opening=0)
    return [
        workload(ab.Greedy(), FIGURE_1, loop(hand.by_index, hand.greedy)),
        workload(ab.UCB(0.1), FIGURE_1, by_ucb),
        workload(OwnIndex(), FIGURE_1, by_ucb, name="A user's UCB, as an index"),
        workload(OwnSelect(), FIGURE_1, by_ucb, name="A user's UCB, as a select"),
        workload(ab.GaussianThompson(), FIGURE_1, loop(hand.thompson, hand.posterior)),
        workload(ab.BetaThompson(), COINS, loop(hand.beta_thompson, **coin)),
        workload(ab.KLUCB(), COINS, loop(hand.kl_ucb, hand.greedy, **coin)),
        workload(ab.EpsilonGreedy(0.1), FIGURE_1, exploring),
        workload(ab.RoundRobin(), gaussians(0.3, 0), slrt, stop=ab.SLRT(0.05, 10), horizon=1000),
        workload(
            ab.LilUCB(0.01, 1, 0.005),
            gaussians(1, 0, -1),
            lil,
            stop=ab.LilUCBStop(9),
            horizon=100_000,
            name="LilUCB until LilUCBStop",
        ),
    ]


def samplers():
    coin, thompson = {"draw": hand.bernoulli}, ab.GaussianThompson()
    floored = loop(hand.mixed(0.3, hand.at_random, hand.thompson), hand.posterior)
    others = hand.largest(lambda rng, s, arm, t: s[hand.INDEX, arm] if arm else -math.inf)
    controlled = loop(hand.mixed(0.3, piece(lambda rng, s, t: 0), others), hand.ucb)
    return [
        workload(ab.RoundRobin(), FIGURE_1, loop(hand.in_turn, opening=0)),
        workload(ab.UniformSampler(), FIGURE_1, loop(hand.at_random, opening=0)),
        workload(ab.FixedAllocation([0.5, 0.3, 0.2]), FIGURE_1, loop(hand.fixed_shares, opening=0)),
        workload(ab.PermutedBlocks(), FIGURE_1, loop(hand.permuted_blocks, opening=0)),
        workload(ab.UCB(0.1), CLOSE, loop(hand.by_index, hand.ucb), name="UCB on close arms"),
        workload(ab.ExploreThenCommit(10), FIGURE_1, loop(hand.by_index, hand.commit, opening=10)),
        workload(ab.UCB1(), FIGURE_1, loop(hand.ucb1, hand.greedy)),
        workload(ab.MOSS(66), FIGURE_1, loop(hand.by_index, hand.moss)),
        workload(ab.Softmax(0.5), FIGURE_1, loop(hand.by_weight, hand.softmax)),
        workload(ab.EXP3(0.3), COINS, loop(hand.exp3, hand.reweigh, opening=0, **coin)),
        workload(ab.PlayTheWinner(), COINS, loop(hand.urn, hand.add_balls, opening=0, **coin)),
        workload(ab.PoissonThompson(), POISSONS, loop(hand.poisson_thompson, draw=poisson)),
        workload(
            ab.ExponentialThompson(), WAITS, loop(hand.exponential_thompson, draw=exponential)
        ),
        workload(ab.ProbabilityOfBest(ab.BetaThompson()), COINS),
        workload(ab.ExplorationSampling(ab.BetaThompson()), COINS),
        workload(ab.Batched(thompson, 12), FIGURE_1, loop(hand.thompson, hand.posterior_by_batch)),
        workload(ab.Delayed(thompson, 10), FIGURE_1),
        workload(ab.BurnIn(ab.UCB(0.1), 10), FIGURE_1, loop(hand.by_index, hand.ucb, opening=10)),
        workload(ab.AdditiveFloor(thompson, 0.1), FIGURE_1, floored),
        workload(ab.ClippedFloor(ab.Softmax(0.5), 0.1), FIGURE_1),
        workload(ab.ControlShare(ab.UCB(0.1), 0.3), FIGURE_1, controlled),
    ]


def stopping_rules():
    def stopped(rule, stop=None, arms=CLOSE[:2]):
        by_hand = stop and loop(hand.in_turn, stop=piece(stop), opening=0)
        return workload(ab.RoundRobin(), arms, by_hand, stop=rule)

    def random_horizon(rng, state, t):
        if t == 1:
            state[hand.SPREAD, 0] = 100 + 50 * int(3 * rng.random())
        return t >= state[hand.SPREAD, 0]

    def sprt(rng, state, t):
        return not -1.5581 < 0.3 * state[TOTAL, 0] - 0.045 * state[PULLS, 0] < 2.7726

    z_of, sequential = hand.z_of, ab.GroupSequential([50, 100, 150, 200], 0.025, sd=1)
    critical, model = np.array([4.3326, 2.9631, 2.3590, 2.0141]), ab.GaussianThompson()
    dropping = loop(hand.next_active, stop=hand.drop_by_z, opening=0)
    return [
        stopped(ab.RandomHorizon([100, 150, 200]), random_horizon),
        stopped(ab.GeometricHorizon(0.005), lambda rng, s, t: t > 1 and rng.random() < 0.005),
        stopped(ab.MeanBoundary(1, 1), lambda rng, s, t: s[TOTAL, 1] >= s[PULLS, 1] > 0),
        stopped(ab.SumBoundary(1, 10), lambda rng, s, t: s[TOTAL, 1] >= 10),
        stopped(ab.PullCount(0, 80), lambda rng, s, t: s[PULLS, 0] >= 80),
        stopped(ab.SPRT(0, 0.3), sprt),
        stopped(ab.RepeatedZTest(10, sd=1), lambda rng, s, t: t % 10 == 0 and z_of(s, 1) >= 1.6449),
        stopped(sequential, lambda rng, s, t: t % 50 == 0 and z_of(s, 1) >= critical[t // 50 - 1]),
        stopped(
            ab.PosteriorThreshold(20, model),
            lambda rng, s, t: (
                t % 20 == 0 and abs(s[TOTAL, 1] - s[TOTAL, 0]) >= 1.6449 * math.sqrt(t + 2)
            ),
        ),
        workload(ab.RoundRobin(), CLOSE, dropping, stop=ab.DropByZ(30, sd=1)),
        stopped(ab.DropByPosterior(30, model), arms=CLOSE),
        stopped(ab.KeepBest([60]), arms=CLOSE),
    ]


def reporters():
    def chosen(rule, pick):
        by_hand = loop(hand.by_index, hand.ucb, choose=piece(lambda rng, s: pick(rng, s, 0)))
        return workload(ab.UCB(0.1), FIGURE_1, by_hand, chooser=rule)

    def rewound(rule, score):
        by_hand = loop(hand.by_index, hand.ucb, score=piece(score))
        return workload(ab.UCB(0.1), FIGURE_1, by_hand, rewinder=rule)

    return [
        chosen(ab.FixedArm(0), hand.in_turn),
        chosen(ab.RandomArm(), hand.at_random),
        chosen(ab.BestMean(), hand.best_mean),
        chosen(ab.WorstMean(), hand.best_mean),
        chosen(ab.RankWeighted([0.7, 0.3]), hand.best_mean),
        chosen(ab.MostPulled(), hand.most_pulled),
        rewound(ab.Peak(), lambda mean, n, t: mean),
        rewound(ab.Trough(), lambda mean, n, t: -mean),
        rewound(ab.FixedTime(50), lambda mean, n, t: 0.0 if t <= 50 else -math.inf),
        rewound(ab.LastCrossing(3), lambda mean, n, t: 0.0 if mean >= 3 else -math.inf),
        rewound(ab.LargestDeviation(2), lambda mean, n, t: n * (mean - 2) ** 2),
    ]


def arm_types():
    def drawn(make, draw, means=(1, 2, 3)):
        arms, by_hand = (
            [make(mean) for mean in means],
            loop(hand.by_index, hand.ucb, draw=piece(draw)),
        )
        name = "scipy.stats.logistic" if make is stats.logistic else type(arms[0]).__name__
        return workload(ab.UCB(0.1), arms, by_hand, name=name)

    rates = (0.3, 0.4, 0.5)
    return [
        drawn(ab.Bernoulli, hand.bernoulli.py_func, rates),
        drawn(ab.Poisson, poisson.py_func),
        drawn(ab.Exponential, exponential.py_func),
        drawn(lambda m: ab.Uniform(m - 1, m + 1), lambda rng, m, t: m - 1 + 2 * rng.random()),
        drawn(lambda m: ab.StudentT(5, mean=m), lambda rng, m, t: m + rng.standard_t(5.0)),
        drawn(
            lambda m: ab.Pareto(4, scale=0.75 * m),
            lambda rng, m, t: 0.75 * m * math.exp(rng.standard_exponential() / 4),
        ),
        drawn(
            lambda m: ab.Finite([m - 1, m, m + 1]), lambda rng, m, t: m - 1 + int(3 * rng.random())
        ),
        drawn(
            lambda m: ab.DriftingGaussian(m - 0.5, m + 0.5, 200),
            lambda rng, m, t: m - 0.5 + t / 199 + rng.standard_normal(),
        ),
        drawn(
            lambda m: ab.DriftingBernoulli(m - 0.1, m + 0.1, 200),
            lambda rng, m, t: 1.0 if rng.random() < m - 0.1 + 0.2 * t / 199 else 0.0,
            rates,
        ),
        drawn(stats.logistic, lambda rng, m, t: rng.logistic(m, 1.0)),
    ]
