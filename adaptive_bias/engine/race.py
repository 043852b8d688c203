"""Drawing an arm by weight, in a way that keeps an optimistic sampler optimistic.

Each pull of each arm has one exponential clock, which runs at the arm's weight, and the first to
ring is pulled. So the other arms keep their order whatever one arm does; with fresh noise each
round they would not. A tie is a race among equal weights.
"""

import math

from adaptive_bias.compilable import reject
from adaptive_bias.engine.block import Block
from adaptive_bias.randomness import keys, variates


def checked_total(block: Block) -> float:
    """The sum of ``block.weights``, if they are usable."""
    total = 0.0
    for arm in range(block.n_arms):
        weight = block.weights[arm]
        if not 0 <= weight < math.inf:
            reject("it gave arm {} a weight of {}. Use finite weights from 0 up.", arm, weight)
        total += weight
    if not 1e-300 < total < math.inf:
        reject("its weights sum to {}. Rescale them so that the largest is about 1.", total)
    return total


def draw_by_weight(block: Block, lane: int, t: int) -> int:
    """An arm, with a chance in proportion to ``block.weights``."""
    total = checked_total(block)
    stream = keys.stream_key(block.run_key[lane], keys.DRAW_STREAM)
    if block.n_arms == 2:
        # With one other arm there is no order to keep, and this suits weights that read t too.
        return 0 if keys.uniform(keys.step_key(stream, t, 0)) * total < block.weights[0] else 1

    winner, soonest = 0, math.inf
    for arm in range(block.n_arms):
        if block.weights[arm] > 0:
            cell = arm * block.stride + lane
            pull = block.pulls[cell] + 1
            if block.clock_pull[cell] != pull:
                block.clock_pull[cell] = pull
                block.clock[cell] = variates.exponential(keys.step_key(stream, pull, arm))
            wait = block.clock[cell] / block.weights[arm]
            if wait < soonest:
                winner, soonest = arm, wait
    for arm in range(block.n_arms):
        block.clock[arm * block.stride + lane] -= soonest * block.weights[arm]
    return winner
