"""The loop that takes runs from start to finish. It is compiled once, for every design.

It knows a design only as a table of steps, each the address of a kernel. All lanes of a block
share one ``t``. A run that stops is swapped out, so the block narrows.
"""

from typing import Any

from adaptive_bias.compilable import call_kernel, record, reject
from adaptive_bias.engine.block import (
    AFTER_PULL,
    CUT,
    FAILED,
    FIRST_LOOK,
    FROM_T,
    KERNEL,
    LOOK,
    PARAMETERS,
    PART,
    STEP_WIDTH,
    UNTIL_T,
    Block,
)
from adaptive_bias.randomness import keys


def drive(blocks: Any, _rules: Any, _t: int, _active: int, _part: int) -> int:
    """Play the block's runs, and return how many were played before a cut or a cancellation."""
    block = record(blocks, 0)
    for first in range(0, block.n_runs, block.lanes):
        count = min(block.lanes, block.n_runs - first)
        _start(block, first, count)
        t, leaps, active = 0, 0, count
        while active > 0 and t < block.limit and not block.cancelled[0]:
            block.next_t[0] = block.leap_times[leaps] if block.n_leaps else t + 1
            stopped = _take_steps(block, 0, block.n_round_steps, t, active)
            t, leaps = block.next_t[0], min(leaps + 1, block.n_leaps)
            if stopped:
                active = _swap_out(block, t, active)
        if active > 0 and (block.cancelled[0] or not block.allows_cuts):
            block.last_call[0] = block.position[0]
            return first
        for lane in range(active):
            block.reasons[lane], block.stop_time[lane] = CUT, t
        _take_steps(block, block.n_round_steps, block.n_steps, 0, count)
        _collect(block, count)
    return int(block.n_runs)


def _start(block: Block, first: int, count: int) -> None:
    for cell in range(block.n_real_rows * block.stride):
        block.real_rows[cell] = 0.0
    for cell in range(block.n_count_rows * block.stride):
        block.count_rows[cell] = 0
    for cell in range(count * block.scratch_width):
        block.scratch[cell] = 0.0
    for step in range(block.n_steps):
        block.steps[step * STEP_WIDTH + LOOK] = block.steps[step * STEP_WIDTH + FIRST_LOOK]
    for lane in range(count):
        seed = block.seeds[(first + lane) * block.seed_stride]
        block.run_key[lane] = keys.run_key(seed, block.run_numbers[first + lane])
        block.slot[lane], block.position[lane] = lane, first + lane
        block.arm[lane], block.reasons[lane] = -1, 0


def _take_steps(block: Block, first: int, end: int, t: int, active: int) -> int:
    steps, stopped = block.steps, 0
    for step in range(first, end):
        row = step * STEP_WIDTH
        now, look = (
            block.next_t[0] if steps[row + AFTER_PULL] else t,
            block.looks[steps[row + LOOK]],
        )
        if steps[row + FROM_T] <= t < steps[row + UNTIL_T] and now >= look:
            steps[row + LOOK] += look > 0  # Each list of looks ends in a 0.
            kernel, parameters, part = (
                steps[row + KERNEL],
                steps[row + PARAMETERS],
                steps[row + PART],
            )
            result = call_kernel(kernel, block.address, parameters, now, active, part)
            if result == FAILED:
                # Noted so that the step can be repeated in Python, which can say what is wrong.
                block.last_call[0], block.last_call[1], block.last_call[2] = step, now, active
                reject("A step failed.")
            stopped += result
    return stopped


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


def _collect(block: Block, count: int) -> None:
    for lane in range(count):
        position = block.position[lane]
        block.out_stop_time[position] = block.stop_time[lane]
        block.out_reasons[position] = block.reasons[lane]
    for arm in range(block.n_arms):
        for lane in range(count):
            cell, out = arm * block.stride + lane, arm * block.n_runs + block.position[lane]
            block.out_pulls[out], block.out_total[out] = block.pulls[cell], block.total[cell]
            if block.rewinds:
                block.out_kept_pulls[out] = block.kept_pulls[cell]
                block.out_kept_total[out] = block.kept_total[cell]
                block.out_kept_time[out] = block.kept_time[cell]
