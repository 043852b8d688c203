"""The engine's own steps for recording a pull. They have the form of `kernels`.

A design compiles, and pays for, only the steps that it uses.
"""

from typing import Any

from adaptive_bias.compilable import record
from adaptive_bias.engine.block import CUT
from adaptive_bias.engine.kernels import count_pull


def read_tables(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Take the rewards from given tables, and cut the lanes that have used theirs up."""
    block = record(blocks, 0)
    current, exhausted = block.n_arms * block.stride, 0
    for lane in range(active):
        row = min(block.pulls[current + lane], block.table_rows - 1)
        if row < block.pulls[current + lane]:
            block.reasons[lane] |= CUT
            exhausted += 1
        row += block.table_of[block.position[lane]] * block.table_rows
        block.reward[lane] = block.tables[row * block.n_arms + block.arm[lane]]
    return exhausted


def override_rewards(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Replace the one entry of X* that each run overrides."""
    block = record(blocks, 0)
    current = block.n_arms * block.stride
    for lane in range(active):
        position = block.position[lane]
        same_arm = block.arm[lane] == block.override_arm[position]
        if same_arm and block.pulls[current + lane] == block.override_pull[position]:
            block.reward[lane] = block.override_value[position]
    return 0


def record_squares(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Update the sum of squared deviations by Welford's method, ahead of `record_totals`."""
    block = record(blocks, 0)
    current = block.n_arms * block.stride
    for lane in range(active):
        cell = block.arm[lane] * block.stride + lane
        pulls = block.pulls[current + lane]
        gap = block.reward[lane] - block.total[current + lane] / max(pulls, 1)
        block.squares[cell] += gap * gap * pulls / (pulls + 1)
        block.squares[current + lane] = block.squares[cell]
    return 0


def record_path(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Store the round's arm and reward, ahead of `record_totals`."""
    block = record(blocks, 0)
    current = block.n_arms * block.stride
    for lane in range(active):
        slot, arm = block.slot[lane], block.arm[lane]
        block.path_arm[slot * block.limit + t] = arm
        block.path_reward[slot * block.limit + t] = block.reward[lane]
        if block.keeps_pull_times:
            row = slot * block.n_arms + arm
            block.pull_time[row * block.limit + block.pulls[current + lane]] = t + 1
    return 0


def record_totals(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Count each lane's pull."""
    block = record(blocks, 0)
    for lane in range(active):
        count_pull(block, lane)
    return 0


def record_best(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Keep the data of the arm just pulled, if its score in ``value`` is its best so far."""
    block = record(blocks, 0)
    current, count = block.n_arms * block.stride, 0
    # Listed first, since a branch on each lane's score cannot be foreseen.
    for lane in range(active):
        best = block.best_score[block.arm[lane] * block.stride + lane]
        block.listed[count] = lane
        count += (block.value[lane] >= best) | (block.pulls[current + lane] == 1)
    for item in range(count):
        lane = block.listed[item]
        cell = block.arm[lane] * block.stride + lane
        block.best_score[cell], block.kept_time[cell] = block.value[lane], t
        block.kept_pulls[cell] = block.pulls[current + lane]
        block.kept_total[cell] = block.total[current + lane]
    return 0


def record_early_totals(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Keep an arm's total at its pulls 1, 2, 4, ..., ahead of `record_totals`."""
    block = record(blocks, 0)
    current = block.n_arms * block.stride
    for lane in range(active):
        before = block.pulls[current + lane]
        if before & (before + 1) == 0:
            level = 0
            while before >> level:
                level += 1
            if level < block.n_early_totals:
                row = level * block.n_arms + block.arm[lane]
                total = block.total[current + lane] + block.reward[lane]
                block.out_early_totals[row * block.n_runs + block.position[lane]] = total
    return 0


def stop_on_cue(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Stop each run at the time that its batch gives, in place of the stopping rules."""
    block = record(blocks, 0)
    stopped = 0
    for lane in range(active):
        if t >= block.stop_times[block.position[lane]]:
            block.reasons[lane] |= 1
            stopped += 1
    return stopped
