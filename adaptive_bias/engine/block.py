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

# Stages: one kernel each. The arms' stages follow the stopping rules'.
SAMPLER, CHOOSER, REWINDER, FIRST_STOPPER = range(4)

# How a stage is driven.
ABSENT, GENERAL, OWN_INDEX, ROUND_INDEX, SCORED = range(5)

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

    # The design.
    kernels: Wholes
    parameters: Wholes
    wants_normals: Wholes
    sampling: int
    initial_rounds: int
    exploration: float
    uniform_ties: bool
    n_stoppers: int
    choosing: int
    rewinding: int
    n_groups: int
    group_of: Wholes
    member_of: Wholes
    quantile: int

    # The work: which runs, on which rewards, and for how long at most.
    seed: int
    n_runs: int
    run_numbers: Wholes
    table_rows: int
    tables: Reals
    table_of: Wholes
    overrides: bool
    override_arm: Wholes
    override_pull: Wholes
    override_value: Reals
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
    # These four have an extra row, number n_arms: a copy for the arm just pulled.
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
    run_key: Keys
    slot: Wholes
    position: Wholes
    arm: Wholes
    last_arm: Wholes
    reasons: Wholes
    stop_time: Wholes

    # Work space for one step.
    key: Keys
    layer: Keys
    normal: Reals
    reward: Reals
    value: Reals
    weights: Reals

    # State by slot.
    keeps_variance: bool
    keeps_path: bool
    keeps_pull_times: bool
    path_arm: Counts
    path_reward: Reals
    pull_time: Counts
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
