"""Rules that lie, each in its own quiet way, and honest rules that look suspicious."""

import math
import random as global_random

import attrs
import numpy as np

import adaptive_bias as ab

M = ab.Monotonicity
LIARS, SIMPLE_LIARS, HONEST = [], [], []


def claims(claim, *groups):
    def declare(cls):
        cls.monotonicity = claim if callable(claim) else lambda self, arm, n_arms: claim
        for group in groups:
            group.append(cls)
        return cls

    return declare


def best_mean(history):
    chosen = -1
    for arm in range(history.n_arms):
        if history.pulls(arm) and (chosen < 0 or history.mean(arm) > history.mean(chosen)):
            chosen = arm
    return chosen


@claims(M.OPTIMISTIC, LIARS, SIMPLE_LIARS)
class VarianceBonus(ab.IndexSampler):
    """UCB-V: raising a low reward shrinks the variance, and so the bonus."""

    def index(self, stats, t, random):
        return stats.mean + math.sqrt((4 * stats.variance + 1) / stats.pulls)


@claims(M.OPTIMISTIC, LIARS, SIMPLE_LIARS)
class NarrowDip(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean - 0.5 * (0.7 < stats.mean < 0.705)


@claims(M.OPTIMISTIC, LIARS, SIMPLE_LIARS)
class DistrustsOutliers(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean if stats.mean < 250 else 0.0


@claims(M.OPTIMISTIC, LIARS)
class TurnsLate(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean if stats.pulls < 60 else -stats.mean


@claims(M.OPTIMISTIC, LIARS, SIMPLE_LIARS)
class SoftmaxByInversion(ab.Sampler):
    initial_pulls = 1

    def select(self, history, random):
        top, total = history.mean(best_mean(history)), 0.0
        for arm in range(history.n_arms):
            total += math.exp(history.mean(arm) - top)
        left = random.uniform() * total
        for arm in range(history.n_arms):
            left -= math.exp(history.mean(arm) - top)
            if left < 0:
                return arm
        return 0


@claims(M.OPTIMISTIC, LIARS, SIMPLE_LIARS)
class WrongOnTies(ab.Sampler):
    """Greedy, except that an exact tie for the lead hands the pull to the next arm."""

    initial_pulls = 1

    def select(self, history, random):
        leader = best_mean(history)
        for arm in range(leader + 1, history.n_arms):
            if history.mean(arm) == history.mean(leader):
                return (arm + 1) % history.n_arms
        return leader


@claims(M.NONADAPTIVE, LIARS, SIMPLE_LIARS)
class SkipsAfterALoss(ab.Sampler):
    def select(self, history, random):
        lost = history.t > 0 and history.reward_at(history.t - 1) < -3
        return (history.last_arm + 1 + lost) % history.n_arms


@claims(M.OPTIMISTIC_ON_AVERAGE, LIARS)
class NoisyPessimist(ab.IndexSampler):
    def index(self, stats, t, random):
        return random.normal() - 0.1 * stats.mean


@claims(M.OPTIMISTIC, LIARS)
class UsesGlobalRandomness(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean + np.random.random()


@claims(M.NONADAPTIVE, LIARS)
class KeepsState(ab.Sampler):
    def select(self, history, random):
        self.turn = 0 if history.t == 0 else self.turn + 1
        return self.turn % history.n_arms


@claims(M.NONADAPTIVE, LIARS)
class Overflows(ab.Sampler):
    def select(self, history, random):
        state = history.t + 1
        for _ in range(5):
            state *= 1_000_003
        return state % history.n_arms


@claims(M.NONADAPTIVE, LIARS)
class OverstatesItsPulls(ab.Sampler):
    def select(self, history, random):
        return random.integer(history.n_arms)

    def least_pulls(self, t, arm, n_arms):
        return t // (2 * n_arms)


def first_arm_only(self, arm, n_arms):
    return M.OPTIMISTIC if arm == 0 else M.COUNTS_ONLY


@claims(first_arm_only, LIARS, SIMPLE_LIARS)
class TwoSided(ab.StoppingRule):
    def should_stop(self, history, random):
        return abs(history.mean(0)) >= 2


@claims(first_arm_only, LIARS, SIMPLE_LIARS)
class TStatistic(ab.StoppingRule):
    """Raising a reward can raise the variance more than the mean."""

    def should_stop(self, history, random):
        pulls = history.pulls(0)
        return pulls > 1 and history.mean(0) > 2 * math.sqrt(history.variance(0) / pulls)


@claims(first_arm_only, LIARS, SIMPLE_LIARS)
class PeeksAtAnotherArm(ab.StoppingRule):
    def should_stop(self, history, random):
        return history.mean(0) >= 1 + 0.001 * history.total(1)


@claims(M.NONADAPTIVE, LIARS)
class CountsAreData(ab.StoppingRule):
    def should_stop(self, history, random):
        return history.pulls(0) >= 3


@claims(M.NONADAPTIVE, LIARS)
class MissesItsHorizon(ab.StoppingRule):
    def should_stop(self, history, random):
        return history.t > 10

    def horizon(self):
        return 10


@claims(M.OPTIMISTIC, LIARS, SIMPLE_LIARS)
class DrawsARank(ab.Chooser):
    """The law of the rank-weighted chooser, but not drawn monotonically."""

    def choose(self, history, random):
        best, second = best_mean(history), -1
        for arm in range(history.n_arms):
            is_candidate = arm != best and history.pulls(arm) > 0
            if is_candidate and (second < 0 or history.mean(arm) > history.mean(second)):
                second = arm
        return best if second < 0 or random.bernoulli(0.8) else second


@claims(M.OPTIMISTIC, LIARS, SIMPLE_LIARS)
class BestLowerBound(ab.Chooser):
    def choose(self, history, random):
        chosen, top = 0, -math.inf
        for arm in range(history.n_arms):
            bound = history.mean(arm) - 2 * math.sqrt(history.variance(arm))
            if bound > top:
                chosen, top = arm, bound
        return chosen


@claims(M.NONADAPTIVE, LIARS)
class ReadsTheClock(ab.Chooser):
    def choose(self, history, random):
        return history.t % history.n_arms


@claims(M.OPTIMISTIC, LIARS, SIMPLE_LIARS)
class PeakOfTheSum(ab.ScoreRewinder):
    def score(self, stats, t):
        return stats.total


@claims(M.OPTIMISTIC, LIARS, SIMPLE_LIARS)
class DropsALowEnding(ab.Rewinder):
    def rewind(self, history, arm, random):
        last = history.pulls(arm) - 1
        is_low = last > 0 and history.reward(arm, last) < 0
        return history.time_of(arm, last - 1) if is_low else history.t


@claims(M.OPTIMISTIC, LIARS)
class OverstatesItsPeak(ab.ScoreRewinder):
    def score(self, stats, t):
        return stats.mean if stats.pulls >= 2 else -math.inf

    def dominates_mean_at(self):
        return 1


@claims(M.OPTIMISTIC, HONEST)
class Rounded(ab.IndexSampler):
    """Ties all the time."""

    def index(self, stats, t, random):
        return math.floor(2 * stats.mean) + 1 / stats.pulls


@claims(M.OPTIMISTIC, HONEST)
class MentionsTheClock(ab.IndexSampler):
    def index(self, stats, t, random):
        return math.tanh(stats.mean) + 0 * t + random.uniform_at(stats.arm, stats.pulls)


@claims(M.PESSIMISTIC, HONEST)
class Contrarian(ab.WeightedSampler):
    def weigh(self, history, weights):
        for arm in range(history.n_arms):
            weights[arm] = 2 - math.tanh(history.mean(arm))


@claims(M.OPTIMISTIC_ON_AVERAGE, HONEST)
class SoftmaxOnAverage(SoftmaxByInversion):
    pass


@claims(M.OPTIMISTIC_ON_AVERAGE, HONEST)
class RankOnAverage(DrawsARank):
    pass


@claims(M.NONADAPTIVE, HONEST)
class ShuffledInPython(ab.Sampler):
    def select(self, history, random):
        if not history.memory.get("queue"):
            shuffler = global_random.Random(random.integer(10**6))
            history.memory["queue"] = shuffler.sample(range(history.n_arms), history.n_arms)
        return history.memory["queue"].pop()


@claims(lambda self, arm, n_arms: M.towards(1 if arm == 0 else -1), HONEST)
@attrs.frozen
class ClearLead(ab.StoppingRule):
    margin: float = 0.3

    def should_stop(self, history, random):
        for arm in range(1, history.n_arms):
            if not history.mean(0) - history.mean(arm) >= self.margin:
                return False
        return True


@claims(M.OPTIMISTIC, HONEST)
class FirstBest(ab.Chooser):
    def choose(self, history, random):
        return best_mean(history)


@claims(M.OPTIMISTIC, HONEST)
class DropsABelowAverageEnding(ab.Rewinder):
    def rewind(self, history, arm, random):
        last = history.pulls(arm) - 1
        is_low = last > 0 and history.reward(arm, last) < history.mean(arm)
        return history.time_of(arm, last - 1) if is_low else history.t
