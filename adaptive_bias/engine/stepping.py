"""The steps of one round: pick each lane's arm, draw its reward, record it."""

from adaptive_bias.compilable import call_kernel, reject
from adaptive_bias.engine.block import (
    CUT,
    FAILED,
    FIRST_STOPPER,
    GENERAL,
    ROUND_INDEX,
    SAMPLER,
    TIED,
    Block,
)
from adaptive_bias.engine.kernels import rule_stream
from adaptive_bias.engine.race import draw_by_weight
from adaptive_bias.randomness import keys
from adaptive_bias.randomness.normal import EDGES, inside, layer_of, normal, position_of


def call_stage(block: Block, stage: int, t: int, active: int, part: int) -> int:
    """Run one stage's kernel. If it fails, note the call so that it can be explained."""
    kernel, parameters = block.kernels[stage], block.parameters[stage]
    result = call_kernel(kernel, block.address, parameters, t, active, part)
    if result == FAILED:
        block.last_call[0], block.last_call[1] = stage, t
        block.last_call[2], block.last_call[3] = active, part
        reject("A stage failed.")
    return result


def _draw_normals(block: Block, active: int) -> None:
    """`normal` at each lane's key: a vectorised pass, then a scalar one for the table look-ups."""
    for lane in range(active):
        bits = keys.mix(block.key[lane])
        block.layer[lane] = layer_of(bits)
        block.normal[lane] = position_of(bits)
    for lane in range(active):
        layer = block.layer[lane]
        candidate = block.normal[lane] * float(EDGES[layer])
        block.normal[lane] = candidate if inside(layer, candidate) else normal(block.key[lane])


def fill_indices(block: Block, t: int, active: int) -> None:
    """Compute every arm's index afresh."""
    for arm in range(block.n_arms):
        if block.wants_normals[SAMPLER]:
            for lane in range(active):
                block.key[lane] = keys.step_key(rule_stream(block, lane, SAMPLER), t, arm)
            _draw_normals(block, active)
        call_stage(block, SAMPLER, t, active, arm)


def refresh_pulled_index(block: Block, t: int, active: int) -> None:
    """Recompute only the index of the arm just pulled."""
    call_stage(block, SAMPLER, t, active, block.n_arms)
    pulled = block.n_arms * block.stride
    for lane in range(active):
        block.index[block.arm[lane] * block.stride + lane] = block.index[pulled + lane]


def _pick_largest(block: Block, active: int) -> None:
    for lane in range(active):
        block.value[lane], block.arm[lane] = block.index[lane], 0
    for arm in range(1, block.n_arms):
        start = arm * block.stride
        for lane in range(active):
            value, best, leader = block.index[start + lane], block.value[lane], block.arm[lane]
            leader = TIED if value == best and block.uniform_ties else leader
            block.arm[lane] = arm if value > best else leader
            block.value[lane] = value if value > best else best


def _explore(block: Block, t: int, active: int) -> None:
    scale, last = block.n_arms / block.exploration, block.n_arms - 1.0
    for lane in range(active):
        stream = keys.stream_key(block.run_key[lane], keys.EXPLORATION_STREAM)
        u = keys.uniform(keys.step_key(stream, t, 0))
        block.arm[lane] = int(min(u * scale, last)) if u < block.exploration else block.arm[lane]


def _break_ties(block: Block, t: int, active: int) -> None:
    signs = 0
    for lane in range(active):
        signs |= block.arm[lane]
    if signs >= 0:
        return
    for lane in range(active):
        if block.arm[lane] == TIED:
            for arm in range(block.n_arms):
                is_top = block.index[arm * block.stride + lane] == block.value[lane]
                block.weights[arm] = 1.0 if is_top else 0.0
            block.arm[lane] = draw_by_weight(block, lane, t)


def pick_arms(block: Block, t: int, active: int) -> None:
    """Set ``block.arm`` for round ``t``."""
    if t < block.initial_rounds:
        for lane in range(active):
            block.arm[lane] = t % block.n_arms
    elif block.sampling == GENERAL:
        call_stage(block, SAMPLER, t, active, 0)
    else:
        if block.sampling == ROUND_INDEX or t == block.initial_rounds:
            fill_indices(block, t, active)
        _pick_largest(block, active)
        if block.exploration > 0:
            _explore(block, t, active)
        _break_ties(block, t, active)


def draw_rewards(block: Block, t: int, active: int) -> int:
    """Set ``block.reward`` to each lane's next entry of X*. Count the lanes with none left."""
    pulled, exhausted = block.n_arms * block.stride, 0
    for lane in range(active):
        arm = block.arm[lane]
        pulls = block.pulls[arm * block.stride + lane]
        block.pulls[pulled + lane] = pulls
        block.key[lane] = keys.step_key(block.run_key[lane], pulls, arm)
    if block.table_rows:
        for lane in range(active):
            row = min(block.pulls[pulled + lane], block.table_rows - 1)
            if row < block.pulls[pulled + lane]:
                block.reasons[lane] |= CUT
                exhausted += 1
            row += block.table_of[block.position[lane]] * block.table_rows
            block.reward[lane] = block.tables[row * block.n_arms + block.arm[lane]]
    else:
        first = FIRST_STOPPER + block.n_stoppers
        if block.wants_normals[first]:
            _draw_normals(block, active)
        for group in range(block.n_groups):
            call_stage(block, first + group, t, active, group)
    if block.overrides:
        for lane in range(active):
            position = block.position[lane]
            same_arm = block.arm[lane] == block.override_arm[position]
            if same_arm and block.pulls[pulled + lane] == block.override_pull[position]:
                block.reward[lane] = block.override_value[position]
    return exhausted


def record_rewards(block: Block, t: int, active: int) -> None:
    """Add the rewards of round ``t`` to each lane's state."""
    pulled = block.n_arms * block.stride
    if block.keeps_variance:
        for lane in range(active):
            cell, reward = block.arm[lane] * block.stride + lane, block.reward[lane]
            pulls, total = block.pulls[cell], block.total[cell]
            gap = reward - total / max(pulls, 1)
            block.squares[cell] += gap * gap * pulls / (pulls + 1)
            block.squares[pulled + lane] = block.squares[cell]
    if block.keeps_path:
        for lane in range(active):
            step = block.slot[lane] * block.limit + t
            block.path_arm[step], block.path_reward[step] = block.arm[lane], block.reward[lane]
    if block.keeps_pull_times:
        for lane in range(active):
            row = block.slot[lane] * block.n_arms + block.arm[lane]
            block.pull_time[row * block.limit + block.pulls[pulled + lane]] = t + 1
    for lane in range(active):
        cell = block.arm[lane] * block.stride + lane
        pulls, total = block.pulls[pulled + lane] + 1, block.total[cell] + block.reward[lane]
        block.pulls[cell], block.total[cell] = pulls, total
        block.pulls[pulled + lane], block.total[pulled + lane] = pulls, total
