"""The state of a block of runs that advance side by side, one to a lane.

Every buffer is flat: a memoryview in Python, a bare pointer when compiled. State by arm and lane
is at ``arm * stride + lane``. A lane is swapped to the end of the block when its run stops, so
whatever is too large to swap is indexed by the run's ``slot``, which never changes.
"""

from typing import Annotated, Any

import attrs

Reals = Annotated[Any, "float64"]
Counts = Annotated[Any, "int32"]
Wholes = Annotated[Any, "int64"]
Keys = Annotated[Any, "uint64"]

# Each rule has a number, which picks its random stream and its scratch memory.
SAMPLER, CHOOSER, REWINDER, FIRST_STOPPER = range(4)

# The columns of the table of steps.
KERNEL, PARAMETERS, PART, FROM_T, UNTIL_T, AFTER_PULL, FIRST_LOOK, LOOK, STEP_WIDTH = range(9)

GROUP = 8
"""Lanes that are checked at once. Every row has this many to spare."""

FAILED = -1
"""What a kernel returns if its rule raised an error."""

TIED = -1
"""The arm of a lane whose largest index is shared."""

CUT = 1 << 30
"""The stopping reason of a run that reached the limit or the end of its table."""


@attrs.define(kw_only=True)
class Block:
    """Everything that the driver and the kernels share."""

    address: int = 0
    n_arms: int
    lanes: int
    stride: int

    # The design: steps for each round, then steps for the finished runs.
    steps: Wholes
    n_round_steps: int
    n_steps: int
    looks: Wholes
    exploration: float
    uniform_ties: bool
    races: bool
    drops_arms: bool
    keeps_variance: bool
    n_leaps: int
    leap_times: Wholes
    next_t: Wholes
    n_groups: int
    group_of: Wholes
    member_of: Wholes
    quantile: int

    # The work: which runs, on which rewards, and for how long at most.
    seeds: Wholes
    seed_stride: int
    n_runs: int
    run_numbers: Wholes
    table_rows: int
    tables: Reals
    table_of: Wholes
    override_arm: Wholes
    override_pull: Wholes
    override_value: Reals
    stop_times: Wholes
    limit: int
    allows_cuts: bool
    cancelled: Wholes
    last_call: Wholes

    # State that moves with a lane: three matrices, then views of their rows.
    n_real_rows: int
    n_count_rows: int
    n_whole_rows: int
    real_rows: Reals
    count_rows: Counts
    whole_rows: Wholes
    # These four have an extra row, number n_arms: the data of the lane's current arm.
    pulls: Counts
    total: Reals
    squares: Reals
    index: Reals
    clock: Reals
    clock_pull: Counts
    best_score: Reals
    kept_total: Reals
    kept_pulls: Counts
    kept_time: Counts
    dropped: Counts
    runner_up: Reals
    run_key: Keys
    key: Keys
    slot: Wholes
    position: Wholes
    arm: Wholes
    reasons: Wholes
    stop_time: Wholes

    # Work space for one step.
    forced: Wholes
    listed: Wholes
    bits: Wholes
    normal: Reals
    second_normal: Reals
    reward: Reals
    value: Reals
    weights: Reals
    by_arm: Reals

    # State by slot.
    rewinds: bool
    keeps_path: bool
    keeps_pull_times: bool
    path_arm: Counts
    path_reward: Reals
    pull_time: Counts
    leaves: int
    tree: Reals
    scratch_width: int
    scratch_start: Wholes
    scratch: Reals
    memories: dict[tuple[int, int], tuple[int, dict[Any, Any]]] = attrs.Factory(dict)

    # Outcomes, at ``arm * n_runs + position`` or at ``position``.
    out_pulls: Counts
    out_total: Reals
    out_kept_pulls: Counts
    out_kept_total: Reals
    out_kept_time: Counts
    out_stop_time: Wholes
    out_reasons: Wholes
    out_chosen: Wholes
    n_early_totals: int
    out_early_totals: Reals
