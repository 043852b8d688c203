"""Finding the largest index among many arms, in time that grows as the log of their number.

Each run has a binary tree with an arm at each leaf. Node ``n`` has the children ``2n`` and
``2n + 1``, and holds two numbers: the largest index below it, and how many arms have that.
"""

import math
from typing import Any

from adaptive_bias.compilable import record
from adaptive_bias.engine.block import Block
from adaptive_bias.engine.picking import list_challenged, put_back, switch_to
from adaptive_bias.engine.weights import share_at


def keep_or_switch(blocks: Any, _: Any, t: int, active: int, first_t: int) -> int:
    """`picking.keep_or_switch`, with the same picks."""
    block = record(blocks, 0)
    count = list_challenged(block, active, t == first_t)
    for item in range(count):
        lane = block.listed[item]
        if t == first_t:
            _build(block, lane)
        else:
            put_back(block, lane)
            _climb(block, lane)
        tied = block.tree[_at(block, lane, 1) + 1] if block.uniform_ties else 1.0
        block.arm[lane], block.runner_up[lane] = 1, -math.inf
        block.value[lane] = share_at(block, lane, t) * tied if tied > 1 else 0.0
    # A level at a time for all lanes, so that their waits for memory overlap.
    width = 1
    while width < block.leaves:
        for item in range(count):
            _descend(block, block.listed[item])
        width *= 2
    for item in range(count):
        lane = block.listed[item]
        best = block.tree[_at(block, lane, 1)]
        switch_to(block, lane, block.arm[lane] - block.leaves, best, block.runner_up[lane])
    return 0


def _at(block: Block, lane: int, node: int) -> int:
    return int(2 * (2 * block.leaves * block.slot[lane] + node))


def _better(best: float, tied: float, rival: float, rivals: float) -> tuple[float, float]:
    return max(best, rival), tied * (best >= rival) + rivals * (rival >= best)


def _build(block: Block, lane: int) -> None:
    tree, root = block.tree, _at(block, lane, 0)
    for arm in range(block.leaves):
        leaf, is_arm = root + 2 * (block.leaves + arm), arm < block.n_arms
        tree[leaf] = block.index[arm * block.stride + lane] if is_arm else -math.inf
        tree[leaf + 1] = is_arm
    for node in range(block.leaves - 1, 0, -1):
        left = root + 4 * node
        best, tied = _better(tree[left], tree[left + 1], tree[left + 2], tree[left + 3])
        tree[root + 2 * node], tree[root + 2 * node + 1] = best, tied


def _climb(block: Block, lane: int) -> None:
    """Carry the current arm's new index up to the root."""
    tree, root, node = block.tree, _at(block, lane, 0), block.leaves + block.arm[lane]
    best, tied = block.index[block.n_arms * block.stride + lane], 1.0
    tree[root + 2 * node] = best
    while node > 1:
        other = root + 2 * (node ^ 1)
        best, tied = _better(best, tied, tree[other], tree[other + 1])
        node >>= 1
        tree[root + 2 * node], tree[root + 2 * node + 1] = best, tied


def _descend(block: Block, lane: int) -> None:
    """Go down one level from the node in ``arm``, with ``value`` tied arms still to pass over."""
    tree, node = block.tree, block.arm[lane]
    left = _at(block, lane, 2 * node)
    on_left = tree[left + 1] * (tree[left] >= tree[left + 2])
    goes_right = block.value[lane] >= on_left
    block.value[lane] -= on_left * goes_right
    block.arm[lane] = 2 * node + goes_right
    block.runner_up[lane] = max(block.runner_up[lane], min(tree[left], tree[left + 2]))
