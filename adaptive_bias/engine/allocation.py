"""Setting up a block's memory for a program and a batch, and reading the outcomes from it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaptive_bias.compilable import FEW
from adaptive_bias.engine.batch import Batch, Outcomes
from adaptive_bias.engine.block import GROUP, STEP_WIDTH, Block
from adaptive_bias.engine.kernels import draw_quantiles
from adaptive_bias.engine.program import Program
from adaptive_bias.engine.records import address_of
from adaptive_bias.errors import LimitError
from adaptive_bias.parameters import MAX_PULLS
from adaptive_bias.randomness.variates import QUANTILE_ADDRESS

_LANES = 256
_LANES_WITH_EARLY_STOPS = 1024
_LANES_WITH_PYTHON = 64
_LANES_WITH_SCIPY = 16384
_LANES_WITH_TREE = 16
_CACHE_LINE = 64
_BLOCK_BYTES = 64 * 2**20
MAX_PATH_BYTES = 4 * 2**30


def _flat(size: int, dtype: type) -> NDArray[Any]:
    return np.zeros(max(size, 1), dtype=dtype)


def _aligned(size: int, dtype: type) -> NDArray[Any]:
    """`_flat`, from the start of a cache line. A vector that spans two is slower to read."""
    spare = _flat(size + _CACHE_LINE, dtype)
    start = -address_of(spare) % _CACHE_LINE // spare.itemsize
    return spare[start : start + max(size, 1)]


def _lanes(program: Program, batch: Batch, bytes_per_run: int) -> int:
    n_runs = len(batch.run_numbers)
    if program.returns_path:
        return n_runs
    wanted, stopping = _LANES, program.design.stopping
    if program.runs_python:
        wanted = _LANES_WITH_PYTHON
    elif any(stage.kernel is draw_quantiles for stage in program.groups):
        wanted = _LANES_WITH_SCIPY
    elif program.leaves:  # A tree is read at random, so the block should fit the processor's cache.
        wanted = min(max(2**15 // program.leaves, _LANES_WITH_TREE), _LANES)
    elif program.n_arms <= FEW and stopping.earliest(program.n_arms) != stopping.horizon():
        wanted = _LANES_WITH_EARLY_STOPS  # Such a block narrows, and its rounds cost the same.
    return max(1, min(wanted, n_runs, _BLOCK_BYTES // bytes_per_run))


def _matrix(rows: dict[str, int], stride: int, dtype: type) -> tuple[NDArray[Any], dict[str, Any]]:
    """One zeroed array, and a view of it for each named set of rows."""
    whole = _aligned(sum(rows.values()) * stride, dtype)
    views, start = {}, 0
    for name, count in rows.items():
        # Rows that nothing writes still get memory, since dead reads of them may be left in.
        views[name] = whole[start : start + count * stride] if count else whole
        start += count * stride
    return whole, views


def allocate(program: Program, batch: Batch, limit: int, allows_cuts: bool) -> Block:
    """A block for runs of at most ``limit`` pulls. Its steps are left for the caller to set."""
    n_arms, n_runs = program.n_arms, len(batch.run_numbers)
    keeps_path, keeps_pull_times = program.keeps_path, program.keeps_pull_times
    path_bytes = limit * (12 * keeps_path + 4 * n_arms * keeps_pull_times)
    if path_bytes > MAX_PATH_BYTES:
        raise LimitError(
            f"Keeping the path of one run of {limit:,} pulls on {n_arms:,} arms would take "
            f"{path_bytes / 2**30:.0f} GiB; the limit is {MAX_PATH_BYTES // 2**30}. Shorten the "
            "horizon, or use compiled rules that read only totals and counts."
        )
    scratch_width = int(program.scratch_start[-1])
    lanes = _lanes(program, batch, path_bytes + 8 * scratch_width + 64 * n_arms)
    # Not a power of two, or all rows would compete for the same cache lines.
    stride = lanes + GROUP
    drops_arms = program.design.stopping.drops_arms
    kept = n_arms if program.design.rewinder else 0
    real_rows, reals = _matrix(
        {
            "total": n_arms + 1,
            "squares": (n_arms + 1) * program.keeps_variance,
            "index": (n_arms + 1) * program.has_indices,
            "clock": n_arms * program.races,
            "runner_up": 1,
            "best_score": kept,
            "kept_total": kept,
        },
        stride,
        np.float64,
    )
    count_rows, counts = _matrix(
        {
            "pulls": n_arms + 1,
            "clock_pull": n_arms * program.races,
            "kept_pulls": kept,
            "kept_time": kept,
            "dropped": n_arms * drops_arms,
        },
        stride,
        np.int32,
    )
    by_lane = ("run_key", "key", "slot", "position", "arm", "reasons", "stop_time")
    whole_rows, wholes = _matrix(dict.fromkeys(by_lane, 1), stride, np.int64)
    _, work = _matrix(dict.fromkeys(("reward", "value"), 1), stride, np.float64)
    tables, overrides, none = batch.tables, batch.overrides, _flat(0, np.int64)
    buffers: dict[str, NDArray[Any]] = {
        **reals,
        **counts,
        **wholes,
        **work,
        "run_key": wholes["run_key"].view(np.uint64),
        "key": wholes["key"].view(np.uint64),
        "listed": _aligned(stride, np.int64),
        "bits": _aligned(stride, np.int64),
        "looks": np.array([t for step in program.steps for t in (*step.looks, 0)], dtype=np.int64),
        "tree": _flat(4 * program.leaves * lanes, np.float64),
        "forced": _aligned(stride, np.int64),
        "real_rows": real_rows,
        "count_rows": count_rows,
        "whole_rows": whole_rows,
        "steps": _flat(len(program.steps) * STEP_WIDTH, np.int64),
        "normal": _aligned((n_arms + 1) * stride, np.float64),
        "second_normal": _aligned((n_arms + 1) * stride, np.float64),
        "leap_times": np.array([*program.leap_times, MAX_PULLS], dtype=np.int64),
        "next_t": _flat(1, np.int64),
        "group_of": program.group_of,
        "member_of": program.member_of,
        "seeds": _given(np.asarray(batch.seed), np.int64),
        "run_numbers": _given(batch.run_numbers, np.int64),
        "tables": _given(none if tables is None else tables, np.float64),
        "table_of": _given(
            np.zeros(n_runs) if batch.table_of is None else batch.table_of, np.int64
        ),
        "override_arm": _given(overrides.arm if overrides else none, np.int64),
        "override_pull": _given(overrides.pull if overrides else none, np.int64),
        "override_value": _given(overrides.value if overrides else none, np.float64),
        "stop_times": _given(none if batch.stop_times is None else batch.stop_times, np.int64),
        "cancelled": batch.cancelled,
        "last_call": np.full(3, -1, dtype=np.int64),
        "weights": _aligned(n_arms * stride, np.float64),
        "by_arm": _flat(n_arms, np.float64),
        "path_arm": _flat(keeps_path * lanes * limit, np.int32),
        "path_reward": _flat(keeps_path * lanes * limit, np.float64),
        "pull_time": _flat(keeps_pull_times * lanes * n_arms * limit, np.int32),
        "scratch_start": program.scratch_start,
        "scratch": _flat(lanes * scratch_width, np.float64),
        "out_pulls": _flat(n_arms * n_runs, np.int32),
        "out_total": _flat(n_arms * n_runs, np.float64),
        "out_kept_pulls": _flat(kept * n_runs, np.int32),
        "out_kept_total": _flat(kept * n_runs, np.float64),
        "out_kept_time": _flat(kept * n_runs, np.int32),
        "out_stop_time": _flat(n_runs, np.int64),
        "out_reasons": _flat(n_runs, np.int64),
        "out_chosen": _flat(n_runs, np.int64),
        "out_early_totals": _flat(program.n_early_totals * n_arms * n_runs, np.float64),
    }
    views: dict[str, Any] = {name: array.data for name, array in buffers.items()}
    return Block(
        n_arms=n_arms,
        lanes=lanes,
        stride=stride,
        n_round_steps=len(program.round_steps),
        n_steps=len(program.steps),
        exploration=program.exploration,
        uniform_ties=getattr(program.acting.sampler, "breaks_ties_uniformly", True),
        races=program.races,
        leaves=program.leaves,
        rewinds=bool(kept),
        drops_arms=drops_arms,
        keeps_variance=program.keeps_variance,
        n_leaps=len(program.leap_times),
        n_groups=len(program.groups),
        quantile=0 if tables is None else QUANTILE_ADDRESS,
        seed_stride=np.ndim(batch.seed),
        n_runs=n_runs,
        table_rows=0 if tables is None else tables.shape[1],
        limit=limit,
        allows_cuts=allows_cuts,
        n_real_rows=len(real_rows) // stride,
        n_count_rows=len(count_rows) // stride,
        n_whole_rows=len(by_lane),
        keeps_path=keeps_path,
        keeps_pull_times=keeps_pull_times,
        scratch_width=scratch_width,
        n_early_totals=program.n_early_totals,
        **views,
    )


def _given(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    return np.ascontiguousarray(array, dtype=dtype).ravel()


def outcomes_of(block: Block, program: Program) -> Outcomes:
    """The outcomes in a block that has been played."""

    def by_arm(buffer: memoryview) -> NDArray[Any]:
        return np.asarray(buffer).reshape(block.n_arms, block.n_runs)

    def by_round(buffer: memoryview) -> NDArray[Any] | None:
        return np.asarray(buffer).reshape(-1, block.limit) if program.returns_path else None

    rewound, levels = block.rewinds, block.n_early_totals
    early = np.asarray(block.out_early_totals)
    pulls, total = by_arm(block.out_pulls), by_arm(block.out_total)
    return Outcomes(
        pulls=pulls,
        total=total,
        kept_pulls=by_arm(block.out_kept_pulls) if rewound else pulls,
        kept_total=by_arm(block.out_kept_total) if rewound else total,
        kept_time=by_arm(block.out_kept_time) if rewound else None,
        stop_time=np.asarray(block.out_stop_time),
        reasons=np.asarray(block.out_reasons),
        chosen=np.asarray(block.out_chosen) if program.design.chooser else None,
        path_arm=by_round(block.path_arm),
        path_reward=by_round(block.path_reward),
        early_totals=early.reshape(levels, block.n_arms, block.n_runs) if levels else None,
    )
