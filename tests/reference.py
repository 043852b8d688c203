"""A slow, obvious simulator: one run at a time, on lists, recomputing everything each round.

It shares the rules and the addresses of the random numbers with the engine, and nothing else.
"""

import itertools
import math
import statistics
from types import SimpleNamespace

import numpy as np

import adaptive_bias as ab
from adaptive_bias.randomness import keys
from adaptive_bias.randomness.stream import random_at
from adaptive_bias.randomness.variates import QUANTILE_ADDRESS

SAMPLER, CHOOSER, REWINDER, FIRST_STOPPER = range(4)


class ListHistory:
    def __init__(self, n_arms):
        self.n_arms, self.path, self.rewards = n_arms, [], []
        self.dropped = set()

    @property
    def t(self):
        return len(self.path)

    @property
    def last_arm(self):
        return self.path[-1] if self.path else -1

    def of(self, arm):
        return [reward for k, reward in zip(self.path, self.rewards, strict=True) if k == arm]

    def pulls(self, arm):
        return len(self.of(arm))

    def total(self, arm):
        total = 0.0
        for reward in self.of(arm):  # Not sum(), which compensates for rounding in new Pythons.
            total += reward
        return total

    def mean(self, arm):
        return self.total(arm) / self.pulls(arm) if self.pulls(arm) else math.nan

    def variance(self, arm):
        return statistics.variance(self.of(arm)) if self.pulls(arm) > 1 else 0.0

    def stats(self, arm):
        mean = self.mean(arm) if self.pulls(arm) else 0.0
        return ab.ArmStats(arm, self.pulls(arm), self.total(arm), mean, self.variance(arm))

    def reward(self, arm, pull):
        return self.of(arm)[pull]

    def time_of(self, arm, pull):
        return [s + 1 for s, k in enumerate(self.path) if k == arm][pull]

    def arm_at(self, s):
        return self.path[s]

    def reward_at(self, s):
        return self.rewards[s]

    def is_active(self, arm):
        return arm not in self.dropped

    def drop(self, arm):
        if set(self.path) - self.dropped - {arm}:
            self.dropped.add(arm)

    def until(self, t):
        earlier = ListHistory(self.n_arms)
        earlier.path, earlier.rewards = self.path[:t], self.rewards[:t]
        return earlier


class ReferenceRun:
    def __init__(self, experiment, n_arms, seed, run, monotone):
        self.experiment, self.history = experiment.acting, ListHistory(n_arms)
        self.named = experiment.stopping.parts
        self.key = keys.run_key(seed, run)
        self.quantile = QUANTILE_ADDRESS if monotone else 0
        self.clocks, self.scratch, self.memory = {}, {}, {}

    def random(self, rule_number, t, arm=0):
        stream = keys.stream_key(self.key, keys.FIRST_RULE_STREAM + rule_number)
        return random_at(stream, keys.step_key(stream, t, arm), [0], self.quantile)

    def uniform(self, stream, step, arm=0):
        return keys.uniform(keys.step_key(keys.stream_key(self.key, stream), step, arm))

    def seen_by(self, rule, number):
        fresh = np.zeros(rule.scratch_size(self.history.n_arms))
        self.history.scratch = self.scratch.setdefault(number, fresh)
        self.history.memory = self.memory.setdefault(number, {})
        return self.history

    def race(self, weights):
        if len(weights) == 2 or not self.quantile:
            running = list(itertools.accumulate(weights))
            level = self.uniform(keys.DRAW_STREAM, self.history.t) * running[-1]
            return next(arm for arm, reached in enumerate(running) if level < reached)
        running = [(k, self.history.pulls(k) + 1) for k, weight in enumerate(weights) if weight]
        for arm, pull in running:
            fresh = -math.log(self.uniform(keys.DRAW_STREAM, pull, arm))
            self.clocks.setdefault((arm, pull), fresh)
        wait, winner = min((self.clocks[k, pull] / weights[k], k) for k, pull in running)
        for arm, pull in running:
            self.clocks[arm, pull] -= wait * weights[arm]
        return winner

    def next_arm(self):
        sampler, history = self.experiment.sampler, self.seen_by(self.experiment.sampler, SAMPLER)
        t, n_arms = history.t, history.n_arms
        if t < sampler.initial_pulls * n_arms:
            return t % n_arms
        if self.experiment.stopping.drops_arms:
            return sampler.select_active(history, self.random(SAMPLER, t))
        if type(sampler).select is ab.WeightedSampler.select:
            weights = np.zeros(n_arms)
            sampler.weigh(history, weights)
            return self.race(list(weights))
        if type(sampler).select is not ab.IndexSampler.select:
            return sampler.select(history, self.random(SAMPLER, t))
        u = self.uniform(keys.EXPLORATION_STREAM, t)
        if u < sampler.exploration:
            return int(u / sampler.exploration * n_arms)
        indices = [
            sampler.index(history.stats(k), t, self.random(SAMPLER, t, k))
            if history.pulls(k) or sampler.has_prior
            else math.inf
            for k in range(n_arms)
        ]
        if indices.count(max(indices)) == 1 or sampler.ties == "first":
            return indices.index(max(indices))
        return self.race([float(index == max(indices)) for index in indices])

    def rewound(self, arm):
        rewinder, history = self.experiment.rewinder, self.history
        if rewinder is None or not history.pulls(arm):
            return history.t
        if type(rewinder).rewind is not ab.ScoreRewinder.rewind:
            random = self.random(REWINDER, 0, arm)
            return rewinder.rewind(self.seen_by(rewinder, REWINDER), arm, random)
        times = [history.time_of(arm, pull) for pull in range(history.pulls(arm))]
        return max((rewinder.score(history.until(t).stats(arm), t), t) for t in times)[1]

    def play(self, reward):
        experiment, history = self.experiment, self.history
        stoppers = list(enumerate(experiment.stopping.parts, FIRST_STOPPER))
        fired = []
        while not fired:
            arm = self.next_arm()
            history.rewards.append(float(reward(history.pulls(arm), arm)))
            history.path.append(arm)
            fired = [
                str(self.named[number - FIRST_STOPPER])
                for number, rule in stoppers
                if rule.should_stop(self.seen_by(rule, number), self.random(number, history.t))
            ]
        chosen, chooser = None, experiment.chooser
        if chooser:
            chosen = chooser.choose(self.seen_by(chooser, CHOOSER), self.random(CHOOSER, 0))
        arms = range(history.n_arms)
        times = [self.rewound(k) for k in arms]
        return SimpleNamespace(
            path=history.path,
            rewards=history.rewards,
            stopping_time=history.t,
            stopped_by=fired,
            pulls=[history.pulls(k) for k in arms],
            means=[history.mean(k) for k in arms],
            chosen=chosen,
            reported_times=times,
            reported_pulls=[history.until(times[k]).pulls(k) for k in arms],
            reported_means=[history.until(times[k]).mean(k) for k in arms],
        )


def on_table(experiment, table, seed):
    run = ReferenceRun(experiment, len(table[0]), seed, 0, monotone=True)
    return run.play(lambda pull, arm: table[pull][arm])


def on_arms(experiment, arms, seed, number):
    run = ReferenceRun(experiment, len(arms), seed, number, monotone=False)

    def reward(pull, arm):
        key = keys.step_key(run.key, pull, arm)
        return arms[arm].draw_at(run.history.t, random_at(key, key, [0]))

    return run.play(reward)


def assert_same(run, expected):
    for name, value in vars(expected).items():
        np.testing.assert_array_equal(getattr(run, name), value, err_msg=name)
