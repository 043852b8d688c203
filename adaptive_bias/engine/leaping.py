"""Playing a whole batch at once: a multinomial draw of the counts, then one total for each arm.

The outcome has the same distribution as playing pull by pull, but is not the same run.
"""

from collections.abc import Sequence
from typing import Any

from adaptive_bias.arms import Arm
from adaptive_bias.compilable import counter, record, window
from adaptive_bias.engine.block import SAMPLER, Block
from adaptive_bias.engine.history import LaneHistory
from adaptive_bias.engine.kernels import rule_random
from adaptive_bias.engine.weights import check_weights
from adaptive_bias.randomness import keys
from adaptive_bias.randomness.stream import random_at
from adaptive_bias.rules import Design
from adaptive_bias.rules.sharing import pulls_in_turn

MAX_LEAPS = 100_000

_WORTHWHILE_BATCH = 200
_WORTHWHILE_STRETCH = 5_000


def leap_times(design: Design, arms: Sequence[Arm], *, always: bool) -> list[int] | str:
    """The times at which anything is decided, or else why the design must go pull by pull."""
    sampler, n_arms, horizon = design.sampler, len(arms), design.stopping.horizon()
    if not horizon:
        return "it has no horizon"
    # Short stretches gain little, and only pull by pull do two designs share their rewards.
    is_fixed = sampler.steady_until(0, n_arms) >= horizon
    least = 1 if always else _WORTHWHILE_STRETCH if is_fixed else _WORTHWHILE_BATCH
    if horizon < least:
        return "it is short"
    if design.rewinder or design.stopping.drops_arms:
        return "it rewinds or drops arms"
    if not sampler.has_probabilities():
        return f"{sampler} does not give its probabilities"
    for arm in arms:
        if not arm.has_totals():
            return f"{arm} cannot draw a total at once"
    opening, times = sampler.initial_pulls * n_arms, [0]
    while (t := times[-1]) < horizon:
        if len(times) > min(horizon // least, MAX_LEAPS):
            return "its rules decide too often"
        change = opening if t < opening else sampler.steady_until(t, n_arms)
        looks = (rule.next_look(t) for rule in design.stopping.parts)
        times.append(max(t + 1, min(horizon, change, *looks)))
    return times[1:]


def allocate(blocks: Any, rules: Any, t: int, active: int, opening: int) -> int:
    """Share the coming rounds among the arms by `Sampler.allocate`."""
    block, rule = record(blocks, 0), record(rules, 0)
    counts, end = window(block.by_arm, 0, block.n_arms), block.next_t[0]
    for lane in range(active):
        for arm in range(block.n_arms):
            in_turn = pulls_in_turn(end, arm, block.n_arms) - pulls_in_turn(t, arm, block.n_arms)
            counts[arm] = in_turn if t < opening else 0
        if t >= opening:
            history = LaneHistory(block, lane, SAMPLER, t, block.n_arms)
            rule.allocate(
                history, end - t, counts, rule_random(block, lane, SAMPLER, t, 0, counter())
            )
        for arm in range(block.n_arms):
            block.weights[arm * block.stride + lane] = counts[arm]
        check_weights(block, lane)
    return 0


def draw_totals(blocks: Any, arms: Any, t: int, active: int, group: int) -> int:
    """Add a batch of rewards to each of a group's arms, by `Arm.draw_total`."""
    block = record(blocks, 0)
    for arm in range(block.n_arms):
        if block.group_of[arm] == group:
            distribution = record(arms, block.member_of[arm])
            for lane in range(active):
                _add_batch(block, distribution, arm, lane)
    return 0


def _add_batch(block: Block, distribution: Any, arm: int, lane: int) -> None:
    cell = arm * block.stride + lane
    before, count = int(block.pulls[cell]), int(block.weights[cell])
    if count > 0:
        key = keys.step_key(block.run_key[lane], before, arm)
        total, squares = distribution.draw_total(count, random_at(key, key, counter()))
        if block.keeps_variance:
            gap = total / count - block.total[cell] / max(before, 1)
            block.squares[cell] += squares + gap * gap * before * count / (before + count)
        block.pulls[cell] += count
        block.total[cell] += total
