"""One loop over a block's lanes for each shape of rule.

Each is compiled once per rule with the rule's method inlined, or runs as it stands. All take
``(blocks, rules, t, active, part)`` and return how many lanes they stopped. The loops avoid early
exits, so that they can vectorise.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from adaptive_bias.compilable import (
    FEW,
    as_real,
    as_truth,
    as_whole,
    counter,
    few_reals,
    rarely,
    record,
    record_of_few,
    reject,
    window,
)
from adaptive_bias.engine.block import CHOOSER, FAILED, FIRST_STOPPER, REWINDER, SAMPLER, Block
from adaptive_bias.engine.history import LaneHistory, stats_at
from adaptive_bias.engine.weights import check_weights, is_total, is_weight
from adaptive_bias.randomness import Random, keys
from adaptive_bias.randomness.stream import HURRIED, IN_DOUBT, random_at

KernelFunction = Callable[[Any, Any, int, int, int], int]

_NOT_A_NUMBER = "it returned NaN. Return a number, or an infinity."


@functools.cache
def unrolled(kernel: KernelFunction, n_arms: int) -> KernelFunction:
    """A kernel for one number of arms. Only with its loops over arms unrolled can it vectorise."""

    def for_few_arms(blocks: Any, rules: Any, t: int, active: int, part: int) -> int:
        # The test makes the number a constant in all that follows.
        is_that_many = record(blocks, 0).n_arms == n_arms
        return kernel(blocks, rules, t, active, part) if is_that_many else FAILED

    return for_few_arms


def rule_stream(block: Block, lane: int, stage: int) -> int:
    """The key of one rule's randomness in one run."""
    return keys.stream_key(block.run_key[lane], keys.FIRST_RULE_STREAM + stage)


def rule_random(block: Block, lane: int, stage: int, t: int, arm: int, drawn: list[int]) -> Random:
    """The `random` argument of one decision."""
    stream = rule_stream(block, lane, stage)
    return random_at(stream, keys.step_key(stream, t, arm), drawn, block.quantile)


def _checked_arm(block: Block, arm: int) -> int:
    if not 0 <= arm < block.n_arms:
        reject("it returned arm {}. Return an arm from 0 to {}.", arm, block.n_arms - 1)
    return arm


def select(blocks: Any, rules: Any, t: int, active: int, part: int) -> int:
    """Set each lane's arm by `Sampler.select`."""
    block, rule = record(blocks, 0), record(rules, 0)
    lowest = highest = 0
    for lane in range(active):
        history = LaneHistory(block, lane, SAMPLER, t, block.n_arms)
        arm = as_whole(rule.select(history, rule_random(block, lane, SAMPLER, t, 0, counter())))
        lowest, highest = min(lowest, arm), max(highest, arm)
        block.arm[lane] = arm
    _checked_arm(block, lowest)
    _checked_arm(block, highest)
    return 0


def select_active(blocks: Any, rules: Any, t: int, active: int, part: int) -> int:
    """`select`, in a design that drops arms."""
    block, rule = record(blocks, 0), record(rules, 0)
    for lane in range(active):
        history = LaneHistory(block, lane, SAMPLER, t, block.n_arms)
        random = rule_random(block, lane, SAMPLER, t, 0, counter())
        block.arm[lane] = _checked_arm(block, as_whole(rule.select_active(history, random)))
    return 0


def weigh(blocks: Any, rules: Any, t: int, active: int, part: int) -> int:
    """Fill in each lane's weights by `WeightedSampler.weigh`, and their total in ``value``."""
    block, rule = record(blocks, 0), record(rules, 0)
    buffer, usable = few_reals() if block.n_arms <= FEW else block.by_arm, 0
    weights = window(buffer, 0, block.n_arms)
    for lane in range(active):
        for arm in range(block.n_arms):
            buffer[arm] = 0.0
        rule.weigh(LaneHistory(block, lane, SAMPLER, t, block.n_arms), weights)
        total = 0.0
        for arm in range(block.n_arms):
            block.weights[arm * block.stride + lane] = buffer[arm]
            total += buffer[arm]
            usable += is_weight(buffer[arm])
        block.value[lane] = total
        usable += is_total(total)
    for lane in range(0 if usable == active * (block.n_arms + 1) else active):
        check_weights(block, lane)
    return 0


def count_pull(block: Block, lane: int) -> None:
    """Add the reward to the current arm's data, and move on to its next entry of X*."""
    current = block.n_arms * block.stride + lane
    block.pulls[current] += 1
    block.total[current] += block.reward[lane]
    block.key[lane] = keys.step_key(block.key[lane], 1, 0)


def _fill_index(
    block: Block, rule: Any, t: int, row: int, lane: int, arm: int, n_ready: int
) -> bool:
    """Compute one index, and say whether it is NaN, as it is if a hurried draw was in doubt."""
    cell, value = row * block.stride + lane, math.inf
    stats = stats_at(block, cell, arm)
    if stats.pulls > 0 or rule.has_prior:
        stream = rule_stream(block, lane, SAMPLER)
        step, drawn = keys.step_key(stream, t, arm), counter()
        ready = block.normal[cell], block.second_normal[cell]
        value = as_real(
            rule.index(stats, t, Random(stream, step, drawn, n_ready, ready, block.quantile))
        )
        value = value if drawn[0] < IN_DOUBT else math.nan
    block.index[cell] = value
    return value != value


def index(blocks: Any, rules: Any, t: int, active: int, after_pull: int) -> int:
    """Compute `IndexSampler.index` for every arm, or count a pull and update only its arm's."""
    block, rule = record(blocks, 0), record(rules, 0)
    if after_pull:
        undefined = False
        # In one loop, the counting hides behind the index's division.
        for lane in range(active):
            count_pull(block, lane)
            undefined |= _fill_index(block, rule, t, block.n_arms, lane, block.arm[lane], 0)
        if undefined:
            reject(_NOT_A_NUMBER)
        return 0
    for arm in range(block.n_arms):
        undefined = False
        for lane in range(active):
            undefined |= _fill_index(block, rule, t, arm, lane, arm, HURRIED)
        if undefined:
            _fill_gaps(blocks, rules, t, active, arm)
    return 0


def _fill_gaps(blocks: Any, rules: Any, t: int, active: int, arm: int) -> None:
    rarely()
    block, rule = record(blocks, 0), record(rules, 0)
    for lane in range(active):
        is_gap = math.isnan(block.index[arm * block.stride + lane])
        if is_gap and _fill_index(block, rule, t, arm, lane, arm, 0):
            reject(_NOT_A_NUMBER)


def stop(blocks: Any, rules: Any, t: int, active: int, stage: int) -> int:
    """Mark the lanes that `StoppingRule.should_stop`, and count them."""
    block, rule = record(blocks, 0), record(rules, 0)
    stopped = 0
    for lane in range(active):
        history = LaneHistory(block, lane, stage, t, block.n_arms)
        random = rule_random(block, lane, stage, t, 0, counter())
        stops = int(as_truth(rule.should_stop(history, random)))
        block.reasons[lane] |= stops << (stage - FIRST_STOPPER)
        stopped += stops
    return stopped


def choose(blocks: Any, rules: Any, t: int, active: int, part: int) -> int:
    """Record each finished lane's arm by `Chooser.choose`."""
    block, rule = record(blocks, 0), record(rules, 0)
    for lane in range(active):
        history = LaneHistory(block, lane, CHOOSER, block.stop_time[lane], block.n_arms)
        # Keyed by no round, so that a change in the stopping time does not redraw the choice.
        arm = as_whole(rule.choose(history, rule_random(block, lane, CHOOSER, 0, 0, counter())))
        block.out_chosen[block.position[lane]] = _checked_arm(block, arm)
    return 0


def score(blocks: Any, rules: Any, t: int, active: int, part: int) -> int:
    """Put the `ScoreRewinder.score` of the arm just pulled in ``value``."""
    block, rule = record(blocks, 0), record(rules, 0)
    pulled, undefined = block.n_arms * block.stride, False
    for lane in range(active):
        value = as_real(rule.score(stats_at(block, pulled + lane, block.arm[lane]), t))
        undefined |= value != value
        block.value[lane] = value
    if undefined:
        reject(_NOT_A_NUMBER)
    return 0


def rewind(blocks: Any, rules: Any, t: int, active: int, part: int) -> int:
    """Keep each pulled arm's data as of the time given by `Rewinder.rewind`."""
    block, rule = record(blocks, 0), record(rules, 0)
    for lane in range(active):
        history = LaneHistory(block, lane, REWINDER, block.stop_time[lane], block.n_arms)
        for arm in range(block.n_arms):
            if history.pulls(arm) == 0:
                continue
            random = rule_random(block, lane, REWINDER, 0, arm, counter())
            time, first = as_whole(rule.rewind(history, arm, random)), history.time_of(arm, 0)
            if not first <= time <= history.t:
                reject(
                    "it rewound arm {} to t = {}. Return a time from the arm's first pull "
                    "(t = {}) to the end of the run (t = {}).",
                    arm,
                    time,
                    first,
                    history.t,
                )
            pulls, total = 0, 0.0
            while pulls < history.pulls(arm) and history.time_of(arm, pulls) <= time:
                total += history.reward(arm, pulls)
                pulls += 1
            cell = arm * block.stride + lane
            block.kept_pulls[cell], block.kept_total[cell] = pulls, total
            block.kept_time[cell] = time
    return 0


def _reward(block: Block, arm: Any, t: int, lane: int) -> float:
    key, normal = block.key[lane], block.normal[block.n_arms * block.stride + lane]
    return as_real(arm.draw_at(t, Random(key, key, counter(), 1, (normal, 0.0), 0)))


def draw(blocks: Any, arms: Any, t: int, active: int, group: int) -> int:
    """Fill in the rewards of the lanes that pulled one of a group of like arms."""
    block = record(blocks, 0)
    if block.n_groups == 1 and block.n_arms <= FEW:
        # Once unrolled, this leaves fewer records to select from.
        mask = 1 if block.n_arms <= 2 else 3 if block.n_arms <= 4 else FEW - 1
        for lane in range(active):
            distribution = record_of_few(arms, block.arm[lane] & mask)
            block.reward[lane] = _reward(block, distribution, t, lane)
    else:
        for lane in range(active):
            arm = block.arm[lane]
            if block.group_of[arm] == group:
                block.reward[lane] = _reward(block, record(arms, block.member_of[arm]), t, lane)
    return 0


def draw_quantiles(blocks: Any, arms: Any, t: int, active: int, group: int) -> int:
    """`draw` for scipy.stats arms, with one call into scipy for all of an arm's lanes."""
    block = blocks[0]
    pulled = np.asarray(block.arm)[:active]
    shares: Any = keys.uniform(np.asarray(block.key)[:active])  # type: ignore[arg-type]
    for arm in range(block.n_arms) if block.n_arms <= FEW else np.flatnonzero(np.bincount(pulled)):
        if block.group_of[arm] == group and len(lanes := np.flatnonzero(pulled == arm)):
            np.asarray(block.reward)[lanes] = arms[block.member_of[arm]].quantiles(shares[lanes])
    return 0
