"""Asking a rule what it would have done at each step of a log, compiled if the log is long."""

import math
from typing import Any

import attrs
import numpy as np

from adaptive_bias.analysis.steps import by_step, first_means, is_by_round, running, squares_about
from adaptive_bias.compilable import as_truth, as_whole, record, reject, struct, window
from adaptive_bias.engine.chances import READS_ORDER
from adaptive_bias.engine.exact_calls import Call
from adaptive_bias.engine.exact_kernels import NoRandom
from adaptive_bias.engine.kernels import KernelFunction
from adaptive_bias.engine.records import record_of
from adaptive_bias.errors import RuleError
from adaptive_bias.logs.log import Floats, Log
from adaptive_bias.rules import ArmStats, Chooser, Rule, Sampler, StoppingRule
from adaptive_bias.rules.views import View

_WORTH_COMPILING = 300
"""Steps times arms."""


class Untestable(Exception):
    """The log cannot show what a rule would have done. The message is a clause that says why."""


@struct
@attrs.define
class LogHistory:
    """Implements `History`, but for ``memory``, at the start of one step of a log."""

    _work: Any
    _step: int
    t: int
    n_arms: int

    @property
    def last_arm(self) -> int:
        return self.arm_at(self.t - 1) if self.t > 0 and self._work.by_round else -1

    @property
    def scratch(self) -> Floats:
        return window(self._work.room, 0, self._work.n_scratch)

    def _checked(self, arm: int) -> int:
        if not 0 <= arm < self.n_arms:
            reject("it asked about arm {}. Arms run from 0 to {}.", arm, self.n_arms - 1)
        return arm

    def _round(self, s: int) -> int:
        if not (0 <= s < self.t and self._work.by_round):
            reject("it asked about round {}, which the log does not show.", s)
        return s

    def stats(self, arm: int) -> ArmStats:
        work, cell = self._work, self._step * self.n_arms + self._checked(arm)
        pulls, total = work.counts[cell], work.sums[cell]
        return ArmStats(arm, int(pulls), total, total / max(pulls, 1.0), work.spreads[cell])

    def time_of(self, arm: int, pull: int) -> int:
        if not (0 <= pull < self.stats(arm).pulls and self._work.by_round):
            reject("it asked about pull {} of arm {}, which the log does not show.", pull, arm)
        return int(self._work.order[self._work.offsets[arm] + pull]) + 1

    def arm_at(self, s: int) -> int:
        return int(self._work.path[self._round(s)])

    def reward_at(self, s: int) -> float:
        return float(self._work.rewards[self._round(s)])

    def is_active(self, arm: int) -> bool:
        return bool(self.t < self._work.dropped[self._checked(arm)])

    def drop(self, arm: int) -> None:
        if self.is_active(arm):
            for other in range(self.n_arms):
                if other != arm and self.is_active(other) and self.stats(other).pulls > 0:
                    self._work.dropped[arm] = float(self.t)

    pulls, total, mean, variance = View.pulls, View.total, View.mean, View.variance
    reward = View.reward


def _history(work: Any, step: int) -> LogHistory:
    return LogHistory(work, step, int(work.asked_at[step]), work.n_arms)


def _mark(work: Any, step: int, arm: int) -> None:
    if not 0 <= arm < work.n_arms:
        reject("it returned arm {}, which the log does not have.", arm)
    work.out[step * work.n_arms + arm] = 1.0


def probabilities(_: Any, works: Any, first: int, end: int, part: int) -> int:
    """Each step's chance of pulling each arm."""
    work = record(works, 0)
    for step in range(first, end):
        row = window(work.out, step * work.n_arms, work.n_arms)
        work.rule.probabilities(_history(work, step), row)
    return 0


def select(_: Any, works: Any, first: int, end: int, part: int) -> int:
    """`probabilities`, for a sampler that draws nothing."""
    work = record(works, 0)
    for step in range(first, end):
        _mark(work, step, as_whole(work.rule.select_active(_history(work, step), NoRandom(step))))
    return 0


def should_stop(_: Any, works: Any, first: int, end: int, part: int) -> int:
    """The number of steps after which the rule first stops, or 0."""
    work = record(works, 0)
    for step in range(first, end):
        if as_truth(work.rule.should_stop(_history(work, step), NoRandom(step))):
            return step
    return 0


def choose(_: Any, works: Any, first: int, end: int, part: int) -> int:
    """Each arm's chance of being reported. It is asked once, so it is never compiled."""
    work = record(works, 0)
    if work.rule.has_chances():
        work.rule.chances(_history(work, first), window(work.out, first * work.n_arms, work.n_arms))
    else:
        _mark(work, first, as_whole(work.rule.choose(_history(work, first), NoRandom(first))))
    return 0


class Retracing:
    """A log's state before every step, and what rules make of it."""

    def __init__(self, log: Log) -> None:
        self.log, self.by_round = log, is_by_round(log)
        self.counts = by_step(log, log.count)
        self.steps = len(self.counts)
        pulls, totals = running(self.counts), running(by_step(log, log.total))
        self.times = pulls.sum(axis=1).astype(np.int64)
        """The pulls before each step, and then in all."""
        self.dropped = np.full(log.n_arms, math.inf)
        """The time at which each arm was dropped, as far as the rules asked so far tell."""
        # About the first mean, so that equal rewards have a variance of exactly 0.
        origins = first_means(log)
        squares = running(by_step(log, squares_about(log, origins[log.arm])))
        squares -= (totals - pulls * origins) ** 2 / np.maximum(pulls, 1)
        self._data = {
            "by_round": self.by_round,
            "counts": pulls,
            "n_arms": log.n_arms,
            "offsets": np.cumsum(log.pulls) - log.pulls,
            "order": np.argsort(log.arm, kind="stable"),
            "path": np.array(log.arm, dtype=np.int64),
            "rewards": np.array(log.total, dtype=np.float64),
            "spreads": np.maximum(squares, 0) / np.maximum(pulls - 1, 1),
            "sums": totals,
        }

    def _ask(
        self, kernel: KernelFunction, rule: Rule, first: int, end: int, **changes: Any
    ) -> tuple[int, Floats]:
        names = record_of(rule, (kernel.__name__,)).names
        if "memory" in names:
            raise Untestable("it keeps a memory of its own")
        if names & READS_ORDER and not self.by_round:
            raise Untestable("it reads the order of the pulls, which the log does not keep")
        if "variance" in names and self.log.squares is None:
            raise Untestable("it reads variances, which the log does not give")
        n_scratch = int(rule.scratch_size(self.log.n_arms))
        out = np.zeros((self.steps + 1, self.log.n_arms))
        work = self._data | {"asked_at": self.times, "dropped": self.dropped, "out": out}
        work |= {"n_scratch": n_scratch, "room": np.zeros(n_scratch + 1), **changes}
        native = kernel is not choose and (end - first) * self.log.n_arms >= _WORTH_COMPILING
        try:
            return Call(kernel, work, rule, native)(work, first, end, 0), out
        except RuleError as error:
            if "it uses random" in str(error):
                raise Untestable(
                    "it draws at random, with chances that it does not give"
                ) from error
            raise Untestable(str(error).split(". ")[0].rstrip(".")) from error

    def chances(self, sampler: Sampler) -> Floats:
        """Each arm's chance in each step. Initial pulls, taken in turn, count as equal chances."""
        n_arms, initial = self.log.n_arms, sampler.initial_pulls * self.log.n_arms
        first = int(np.searchsorted(self.times[1:], initial, side="right"))
        kernel = probabilities if sampler.has_probabilities() else select
        asked_at = np.maximum(self.times, initial)
        out = self._ask(kernel, sampler, first, self.steps, asked_at=asked_at)[1][:-1]
        if not (np.all(out >= 0) and np.allclose(out[first:].sum(axis=1), 1)):
            raise Untestable("its probabilities are not chances that sum to 1")
        in_turn = np.clip((initial - self.times[:-1]) / np.diff(self.times), 0, 1)[:, None]
        return np.asarray(in_turn / n_arms + (1 - in_turn) * out)

    def first_stop(self, rule: StoppingRule, before_drops: bool = False) -> int:
        """The steps after which the rule first stops, or 0. It notes any arms that it drops."""
        if rule.scratch_size(self.log.n_arms) and not self.sees_every_look(rule):
            raise Untestable("it remembers looks that fall inside the log's steps")
        dropped = self.dropped + 1 if before_drops else self.dropped
        return self._ask(should_stop, rule, 1, self.steps + 1, dropped=dropped)[0]

    def choices(self, chooser: Chooser) -> Floats:
        """Each arm's chance of being reported at the end."""
        return np.asarray(self._ask(choose, chooser, self.steps, self.steps + 1)[1][-1])

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The times at which each step starts and ends."""
        return list(zip(self.times[:-1].tolist(), self.times[1:].tolist(), strict=True))

    def sees_every_look(self, rule: StoppingRule) -> bool:
        """Whether the rule acts only between the log's steps."""
        return self.by_round or all(rule.next_look(start) >= end for start, end in self.spans)
