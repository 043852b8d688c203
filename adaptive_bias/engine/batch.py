"""What the engine is asked to play, and what it gives back."""

import attrs
import numpy as np
from numpy.typing import NDArray


@attrs.frozen(eq=False)
class Overrides:
    """One entry of X* to replace in each run. An arm of -1 replaces nothing."""

    arm: NDArray[np.int64]
    pull: NDArray[np.int64]
    value: NDArray[np.float64]


@attrs.frozen(eq=False)
class Batch:
    """Some runs. The seed and a run's number fix its rewards and its rules' randomness."""

    seed: int | NDArray[np.int64]
    """One for all the runs, or one for each."""
    run_numbers: NDArray[np.int64]
    tables: NDArray[np.float64] | None = None
    """Given rewards, of shape (tables, pulls, arms). Rules then draw monotonically."""
    table_of: NDArray[np.int64] | None = None
    overrides: Overrides | None = None
    cancelled: NDArray[np.int64] = attrs.Factory(lambda: np.zeros(1, dtype=np.int64))
    """Another thread may set this to stop the work."""
    stop_times: NDArray[np.int64] | None = None
    """When each run ends, for a program that stops on cue."""


@attrs.frozen(eq=False)
class Outcomes:
    """How each run ended. Arrays by arm have the shape (arms, runs)."""

    pulls: NDArray[np.int32]
    total: NDArray[np.float64]
    kept_pulls: NDArray[np.int32]
    """The pulls at the reported time: after rewinding, if there is any."""
    kept_total: NDArray[np.float64]
    kept_time: NDArray[np.int32] | None
    stop_time: NDArray[np.int64]
    reasons: NDArray[np.int64]
    """Bit j is set if the j-th stopping rule fired. `CUT` is set if the run did not finish."""
    chosen: NDArray[np.int64] | None
    path_arm: NDArray[np.int32] | None
    """Shape (runs, rounds). Entries from a run's stopping time on mean nothing."""
    path_reward: NDArray[np.float64] | None
    early_totals: NDArray[np.float64] | None = None
    """Shape (levels, arms, runs): the total of the first 1, 2, 4, ... pulls, if it had so many."""
