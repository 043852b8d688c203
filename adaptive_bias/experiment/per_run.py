"""The outcome of each run, in the form that users see."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.moments import Floats
from adaptive_bias.engine.replay import means_of


@attrs.frozen(eq=False)
class PerRun:
    """Each run's outcome. Arrays by arm have the shape (runs, arms); an unpulled mean is NaN."""

    pulls: NDArray[np.int32]
    means: Floats
    """At the stopping time, like ``pulls``."""
    reported_pulls: NDArray[np.int32]
    reported_means: Floats
    """After rewinding, if there is any."""
    stopping_time: NDArray[np.int64]
    chosen: NDArray[np.int64] | None
    reasons: NDArray[np.int64]
    """Bit j is set if the j-th rule of ``a | b`` fired."""

    @classmethod
    def of(cls, chunks: Sequence[Outcomes]) -> "PerRun":
        """Join the chunks of a simulation."""

        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(chunk, name).T for chunk in chunks])

        pulls, kept = joined("pulls"), joined("kept_pulls")
        return cls(
            pulls,
            means_of(joined("total"), pulls),
            kept,
            means_of(joined("kept_total"), kept),
            joined("stop_time"),
            None if chunks[0].chosen is None else joined("chosen"),
            joined("reasons"),
        )
