"""The engine's own steps for picking each lane's arm. They have the form of `kernels`.

The extra row of the state holds the data of the lane's current arm, and is the only row that a
pull updates. `load_arms` and `store_arms` copy it from and to the arm's own row.
"""

import math
from typing import Any

from adaptive_bias.compilable import rarely, record, signed, u64
from adaptive_bias.engine.block import GROUP, SAMPLER, TIED, Block
from adaptive_bias.engine.weights import race, share_at
from adaptive_bias.randomness import keys
from adaptive_bias.randomness.normal import normal, normal_candidate

FOR_REWARDS = 0

_MOST_SWEPT_ARMS = 5
"""With so few arms, a vectorised pass for each beats visiting each lane's own."""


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


def draw_normals(blocks: Any, _: Any, t: int, active: int, per_index: int) -> int:
    """Draw each index's or reward's first normals ahead, so that its own kernel can vectorise."""
    block = record(blocks, 0)
    if per_index == FOR_REWARDS:
        _draw_row(block, block.key, u64(0), block.normal, block.n_arms, active)
    stream = keys.stream_key(u64(0), keys.FIRST_RULE_STREAM + SAMPLER)
    for draw in range(per_index):
        normals = block.second_normal if draw else block.normal
        for arm in range(block.n_arms):
            offset = keys.draw_key(keys.step_key(stream, t, arm), draw)
            _draw_row(block, block.run_key, offset, normals, arm, active)
    return 0


def _draw_row(
    block: Block, lane_keys: Any, offset: int, normals: Any, row: int, active: int
) -> None:
    """A key is a sum, so the part that all lanes share can be an offset."""
    for lane in range(active):
        block.bits[lane] = signed(keys.mix(u64(lane_keys[lane] + offset)))
    # Mixing vectorises, and looking up a layer does not. In groups, that loop takes no jumps.
    start = row * block.stride
    for first in range(0, active, GROUP):
        if not _take_candidates(block, normals, start, first):
            _redraw(lane_keys, offset, normals, start, first)


def _take_candidates(block: Block, normals: Any, start: int, first: int) -> bool:
    for place in range(GROUP):
        normals[start + first + place], is_sure = normal_candidate(block.bits[first + place])
        if not is_sure:
            return False
    return True


def _redraw(lane_keys: Any, offset: int, normals: Any, start: int, first: int) -> None:
    rarely()
    for lane in range(first, first + GROUP):
        normals[start + lane] = normal(u64(lane_keys[lane] + offset))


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
    block, tied = record(blocks, 0), 0
    for arm in range(block.n_arms):
        is_tied = block.index[arm * block.stride + lane] == best
        block.weights[arm * block.stride + lane] = is_tied
        tied += is_tied
    if block.races:
        return race(block, lane, t, tied)
    left, chosen = int(share_at(block, lane, t) * tied), 0
    for arm in range(block.n_arms):
        left -= block.index[arm * block.stride + lane] == best
        chosen += left >= 0
    return chosen


def keep_or_switch(blocks: Any, _: Any, t: int, active: int, first_t: int) -> int:
    """`pick_largest`, `store_arms` and `load_arms` in one, for indices of an arm's own data.

    Only the current arm's index has changed. While it beats the rest there is nothing to do.
    """
    block = record(blocks, 0)
    for item in range(list_challenged(block, active, t == first_t)):
        lane = block.listed[item]
        if t > first_t:
            put_back(block, lane)
        leader, best, second = 0, block.index[lane], -math.inf
        for arm in range(1, block.n_arms):
            value = block.index[arm * block.stride + lane]
            leader = arm if value > best else leader
            second = max(second, min(value, best))
            best = max(best, value)
        if second == best and block.uniform_ties and not _is_forced(block, lane):
            leader = _break_tie(blocks, lane, t, best)
        switch_to(block, lane, leader, best, second)
    return 0


def list_challenged(block: Block, active: int, all_are: bool) -> int:
    """List the lanes whose current arm no longer leads alone, and count them."""
    current, count = block.n_arms * block.stride, 0
    for start in range(0, active, GROUP):
        unchallenged = not all_are
        for offset in range(GROUP):
            unchallenged &= block.index[current + start + offset] > block.runner_up[start + offset]
        if not unchallenged:
            for lane in range(start, min(start + GROUP, active)):
                block.listed[count] = lane
                count += (block.index[current + lane] <= block.runner_up[lane]) | all_are
    return count


def put_back(block: Block, lane: int) -> None:
    """Bring the current arm's own row up to date, with its index."""
    _store(block, lane)
    current = block.n_arms * block.stride + lane
    block.index[block.arm[lane] * block.stride + lane] = block.index[current]


def _is_forced(block: Block, lane: int) -> bool:
    return bool(block.exploration > 0 and block.forced[lane] >= 0)


def switch_to(block: Block, lane: int, leader: int, best: float, second: float) -> None:
    """Make the leader the current arm, unless the lane explores."""
    if _is_forced(block, lane):
        second = second if block.forced[lane] == leader else best
        leader = block.forced[lane]
    block.arm[lane], block.runner_up[lane] = leader, second
    _load(block, lane)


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
    first, end = _arms_pulled(block, active)
    if end - first > _MOST_SWEPT_ARMS:
        for lane in range(active):
            _load(block, lane)
        return 0
    current = block.n_arms * block.stride
    _copy_row(block, first * block.stride, current, active)
    for arm in range(first + 1, end):
        _copy_where_pulled(block, arm, arm * block.stride, current, active)
    for lane in range(active):
        pulls = block.pulls[current + lane]
        block.key[lane] = keys.step_key(block.run_key[lane], pulls, block.arm[lane])
    return 0


def _arms_pulled(block: Block, active: int) -> tuple[int, int]:
    """A range that holds every lane's arm. With arms taken in turn, it holds only one."""
    lowest, highest = block.n_arms - 1, 0
    for lane in range(active):
        lowest, highest = min(lowest, block.arm[lane]), max(highest, block.arm[lane])
    return lowest, highest + 1


def _copy_row(block: Block, source: int, target: int, active: int) -> None:
    for lane in range(active):
        block.pulls[target + lane] = block.pulls[source + lane]
    for lane in range(active):
        block.total[target + lane] = block.total[source + lane]


def _copy_where_pulled(block: Block, arm: int, source: int, target: int, active: int) -> None:
    for lane in range(active):
        pulls, total = block.pulls[source + lane], block.total[source + lane]
        old_pulls, old_total = block.pulls[target + lane], block.total[target + lane]
        block.pulls[target + lane] = pulls if block.arm[lane] == arm else old_pulls
        block.total[target + lane] = total if block.arm[lane] == arm else old_total


def store_arms(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Bring the row of each lane's current arm up to date."""
    block = record(blocks, 0)
    current, (first, end) = block.n_arms * block.stride, _arms_pulled(block, active)
    if end - first > _MOST_SWEPT_ARMS:
        for lane in range(active):
            _store(block, lane)
    elif end - first == 1:
        _copy_row(block, current, first * block.stride, active)
    else:
        for arm in range(first, end):
            _copy_where_pulled(block, arm, current, arm * block.stride, active)
    return 0
