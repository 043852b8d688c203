"""The engine's own steps for picking each lane's arm. They have the form of `kernels`.

The extra row of the state holds the data of the lane's current arm, and is the only row that a
pull updates. `load_arms` and `store_arms` copy it from and to the arm's own row.
"""

import math
from typing import Any

from adaptive_bias.compilable import rarely, record
from adaptive_bias.engine.block import GROUP, SAMPLER, TIED, Block
from adaptive_bias.engine.kernels import rule_stream
from adaptive_bias.engine.race import draw_by_weight
from adaptive_bias.randomness import keys
from adaptive_bias.randomness.normal import normal


def take_turns(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Pull the arms in turn, as the initial pulls do."""
    block = record(blocks, 0)
    arm = t % block.n_arms
    for lane in range(active):
        block.arm[lane] = arm
    return 0


def explore(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """With the chance ``exploration``, force a lane to pull a uniformly drawn arm."""
    block = record(blocks, 0)
    scale, last = block.n_arms / block.exploration, block.n_arms - 1.0
    for lane in range(active):
        stream = keys.stream_key(block.run_key[lane], keys.EXPLORATION_STREAM)
        u = keys.uniform(keys.step_key(stream, t, 0))
        block.forced[lane] = -1
        if u < block.exploration:
            block.forced[lane], block.runner_up[lane] = int(min(u * scale, last)), math.inf
    return 0


def draw_normals(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Draw each index's first normal ahead of time, so that the index kernel can vectorise."""
    block = record(blocks, 0)
    for arm in range(block.n_arms):
        for lane in range(active):
            key = keys.step_key(rule_stream(block, lane, SAMPLER), t, arm)
            block.normal[arm * block.stride + lane] = normal(key)
    return 0


def pick_largest(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Set each lane's arm to the one with the largest index."""
    block = record(blocks, 0)
    for lane in range(active):
        block.value[lane], block.arm[lane] = block.index[lane], 0
    for arm in range(1, block.n_arms):
        start = arm * block.stride
        for lane in range(active):
            value, best, leader = block.index[start + lane], block.value[lane], block.arm[lane]
            leader = TIED if value == best and block.uniform_ties else leader
            block.arm[lane] = arm if value > best else leader
            block.value[lane] = value if value > best else best
    for lane in range(active if block.exploration > 0 else 0):
        block.arm[lane] = block.forced[lane] if block.forced[lane] >= 0 else block.arm[lane]
    signs = 0
    for lane in range(active):
        signs |= block.arm[lane]
    for lane in range(active if signs < 0 else 0):
        if block.arm[lane] == TIED:
            block.arm[lane] = _break_tie(blocks, lane, t, block.value[lane])
    return 0


def _break_tie(blocks: Any, lane: int, t: int, best: float) -> int:
    rarely()
    block = record(blocks, 0)
    for arm in range(block.n_arms):
        block.weights[arm] = 1.0 if block.index[arm * block.stride + lane] == best else 0.0
    return draw_by_weight(block, lane, t)


def keep_or_switch(blocks: Any, _: Any, t: int, active: int, first_t: int) -> int:
    """`pick_largest`, `store_arms` and `load_arms` in one, for indices of an arm's own data.

    Only the current arm's index has changed. While it beats the rest there is nothing to do.
    """
    block = record(blocks, 0)
    current = block.n_arms * block.stride
    count = 0
    for start in range(0, active, GROUP):
        unchallenged = t > first_t
        for offset in range(GROUP):
            unchallenged &= block.index[current + start + offset] > block.runner_up[start + offset]
        if not unchallenged:
            for lane in range(start, min(start + GROUP, active)):
                block.listed[count] = lane
                count += (block.index[current + lane] <= block.runner_up[lane]) | (t == first_t)
    for item in range(count):
        lane = block.listed[item]
        if t > first_t:
            _store(block, lane)
            block.index[block.arm[lane] * block.stride + lane] = block.index[current + lane]
        _switch(blocks, block, lane, t)
        _load(block, lane)
    return 0


def _switch(blocks: Any, block: Block, lane: int, t: int) -> None:
    leader, best, second = 0, block.index[lane], -math.inf
    for arm in range(1, block.n_arms):
        value = block.index[arm * block.stride + lane]
        leader = arm if value > best else leader
        second = max(second, min(value, best))
        best = max(best, value)
    if block.exploration > 0 and block.forced[lane] >= 0:
        second = second if block.forced[lane] == leader else best
        leader = block.forced[lane]
    elif second == best and block.uniform_ties:
        leader = _break_tie(blocks, lane, t, best)
    block.arm[lane], block.runner_up[lane] = leader, second


def _load(block: Block, lane: int) -> None:
    arm, current = block.arm[lane], block.n_arms * block.stride + lane
    cell = arm * block.stride + lane
    pulls = block.pulls[cell]
    block.pulls[current], block.total[current] = pulls, block.total[cell]
    block.key[lane] = keys.step_key(block.run_key[lane], pulls, arm)


def _store(block: Block, lane: int) -> None:
    cell, current = block.arm[lane] * block.stride + lane, block.n_arms * block.stride + lane
    block.pulls[cell], block.total[cell] = block.pulls[current], block.total[current]


def load_arms(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Make each lane's arm its current one, and find the entry of X* that it reads next."""
    block = record(blocks, 0)
    for lane in range(active):
        _load(block, lane)
    return 0


def store_arms(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Bring the row of each lane's current arm up to date."""
    block = record(blocks, 0)
    for lane in range(active):
        _store(block, lane)
    return 0
