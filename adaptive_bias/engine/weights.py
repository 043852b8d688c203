"""Drawing each lane's arm with a chance in proportion to its column of ``block.weights``."""

import math
from typing import Any

from adaptive_bias.compilable import record, reject
from adaptive_bias.engine.block import Block
from adaptive_bias.randomness import keys, variates


def is_weight(weight: float) -> bool:
    """Whether one weight is usable."""
    return (weight >= 0) & (weight < math.inf)


def is_total(total: float) -> bool:
    """Whether a sum of weights is usable."""
    return (total > 1e-300) & (total < math.inf)


def check_weights(block: Block, lane: int) -> None:
    """Fail, with the reason, unless a lane's weights are usable."""
    total = 0.0
    for arm in range(block.n_arms):
        weight = block.weights[arm * block.stride + lane]
        if not is_weight(weight):
            reject("it gave arm {} a weight of {}. Use finite weights from 0 up.", arm, weight)
        total += weight
    if not is_total(total):
        reject("its weights sum to {}. Rescale them so that the largest is about 1.", total)


def share_at(block: Block, lane: int, t: int) -> float:
    """The uniform number that decides a lane's draw or tie in this round."""
    return keys.uniform(keys.step_key(keys.stream_key(block.run_key[lane], keys.DRAW_STREAM), t, 0))


def draw_all(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """Take the first arm whose running total of weights passes a uniform share of ``value``."""
    block = record(blocks, 0)
    for lane in range(active):
        block.value[lane] *= share_at(block, lane, t)
        block.arm[lane], block.reward[lane] = 0, 0.0
    for arm in range(block.n_arms - 1):
        for lane in range(active):
            # The row of rewards is free until the arm is pulled.
            running = block.reward[lane] + block.weights[arm * block.stride + lane]
            block.arm[lane] += running <= block.value[lane]
            block.reward[lane] = running
    return 0


def race_all(blocks: Any, _: Any, t: int, active: int, part: int) -> int:
    """`draw_all` by a `race`."""
    block = record(blocks, 0)
    for lane in range(active):
        block.arm[lane] = race(block, lane, t, block.value[lane])
    return 0


def race(block: Block, lane: int, t: int, total: float) -> int:
    """A draw that keeps an optimistic sampler optimistic, path by path.

    Each pull of each arm has one exponential clock, which runs at the arm's weight, and the first
    to ring is pulled. So the other arms keep their order whatever one arm does; with fresh noise
    each round they would not.
    """
    if block.n_arms == 2:
        # With one other arm there is no order to keep, and this suits weights that read t too.
        return 0 if share_at(block, lane, t) * total < block.weights[lane] else 1

    stream = keys.stream_key(block.run_key[lane], keys.DRAW_STREAM)
    winner, soonest = 0, math.inf
    for arm in range(block.n_arms):
        cell = arm * block.stride + lane
        if block.weights[cell] > 0:
            pull = block.pulls[cell] + 1
            if block.clock_pull[cell] != pull:
                block.clock_pull[cell] = pull
                block.clock[cell] = variates.exponential(keys.step_key(stream, pull, arm))
            wait = block.clock[cell] / block.weights[cell]
            if wait < soonest:
                winner, soonest = arm, wait
    for arm in range(block.n_arms):
        cell = arm * block.stride + lane
        block.clock[cell] -= soonest * block.weights[cell]
    return winner
