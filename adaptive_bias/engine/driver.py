"""The loop that takes runs from start to finish. It is compiled once, for every design.

All lanes of a block share one ``t``. A run that stops is swapped out, so the block narrows.
"""

import math
from typing import Any

from adaptive_bias.compilable import record
from adaptive_bias.engine.block import (
    ABSENT,
    CHOOSER,
    CUT,
    FIRST_STOPPER,
    GENERAL,
    OWN_INDEX,
    REWINDER,
    SCORED,
    Block,
)
from adaptive_bias.engine.stepping import (
    call_stage,
    draw_rewards,
    pick_arms,
    record_rewards,
    refresh_pulled_index,
)
from adaptive_bias.randomness import keys


def drive(blocks: Any, _rules: Any, _t: int, _active: int, _part: int) -> int:
    """Play the block's runs, and return how many were played before a cut or a cancellation."""
    block = record(blocks, 0)
    for first in range(0, block.n_runs, block.lanes):
        count = min(block.lanes, block.n_runs - first)
        _start(block, first, count)
        if not _advance(block, count):
            return first
        _finish(block, count)
    return int(block.n_runs)


def _start(block: Block, first: int, count: int) -> None:
    for cell in range(block.n_real_rows * block.stride):
        block.real_rows[cell] = 0.0
    for cell in range(block.n_count_rows * block.stride):
        block.count_rows[cell] = 0
    for cell in range(count * block.scratch_width):
        block.scratch[cell] = 0.0
    if block.rewinding == SCORED:
        for cell in range(block.n_arms * block.stride):
            block.best_score[cell] = -math.inf
    for lane in range(count):
        block.run_key[lane] = keys.run_key(block.seed, block.run_numbers[first + lane])
        block.slot[lane], block.position[lane] = lane, first + lane
        block.last_arm[lane], block.reasons[lane] = -1, 0


def _advance(block: Block, active: int) -> bool:
    t = 0
    while active > 0:
        if block.cancelled[0]:
            return False
        pick_arms(block, t, active)
        stopped = draw_rewards(block, t, active)
        record_rewards(block, t, active)
        if block.sampling == OWN_INDEX and t >= block.initial_rounds:
            refresh_pulled_index(block, t + 1, active)
        t += 1
        for lane in range(active):
            block.last_arm[lane] = block.arm[lane]
        if block.rewinding == SCORED:
            call_stage(block, REWINDER, t, active, 0)
        for stage in range(FIRST_STOPPER, FIRST_STOPPER + block.n_stoppers):
            stopped += call_stage(block, stage, t, active, stage)
        if stopped:
            active = _swap_out(block, t, active)
        if t >= block.limit and active > 0:
            for lane in range(active):
                block.reasons[lane], block.stop_time[lane] = CUT, t
            if not block.allows_cuts:
                block.last_call[0] = block.position[0]
            return block.allows_cuts
    return True


def _swap_out(block: Block, t: int, active: int) -> int:
    """Move the stopped lanes behind the active ones, and return how many are still active."""
    for lane in range(active - 1, -1, -1):
        if block.reasons[lane]:
            block.stop_time[lane] = t
            active -= 1
            if lane < active:
                _swap(block.real_rows, block.n_real_rows, block.stride, lane, active)
                _swap(block.count_rows, block.n_count_rows, block.stride, lane, active)
                _swap(block.whole_rows, block.n_whole_rows, block.stride, lane, active)
    return active


def _swap(rows: Any, n_rows: int, stride: int, one: int, other: int) -> None:
    for row in range(n_rows):
        start = row * stride
        rows[start + one], rows[start + other] = rows[start + other], rows[start + one]


def _finish(block: Block, count: int) -> None:
    if block.choosing != ABSENT:
        call_stage(block, CHOOSER, 0, count, 0)
    if block.rewinding == GENERAL:
        call_stage(block, REWINDER, 0, count, 0)
    for lane in range(count):
        position = block.position[lane]
        block.out_stop_time[position] = block.stop_time[lane]
        block.out_reasons[position] = block.reasons[lane]
    for arm in range(block.n_arms):
        for lane in range(count):
            cell, out = arm * block.stride + lane, arm * block.n_runs + block.position[lane]
            block.out_pulls[out], block.out_total[out] = block.pulls[cell], block.total[cell]
            if block.rewinding != ABSENT:
                block.out_kept_pulls[out] = block.kept_pulls[cell]
                block.out_kept_total[out] = block.kept_total[cell]
                block.out_kept_time[out] = block.kept_time[cell]
