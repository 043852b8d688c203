"""Deciding when a simulation has reached a requested standard error."""

import math

import attrs
import numpy as np

from adaptive_bias.experiment.control_variates import ControlVariates
from adaptive_bias.experiment.tally import Tally

DEFAULT_CAP = 10_000_000

_LEAST_RUNS = 2_000
"""With fewer, a lucky small spread would end the simulation too soon."""
_LEAST_EVENTS = 100


@attrs.frozen
class Target:
    """A standard error for the bias of each arm, the chosen arm and each absolute lift."""

    se: float
    variates: ControlVariates | None

    def _largest(self, tally: Tally) -> float:
        if tally.events is not None and tally.events < _LEAST_EVENTS:
            return math.inf
        lifts = (part.absolute for part in (tally.lifts, tally.given_lifts) if part)
        figures = [part.estimate() for part in (tally.chosen, tally.given, *lifts) if part]
        figures.append(tally.bias(self.variates))
        # A figure that no run bears on has no error to shrink. One with a single run has.
        errors = np.concatenate([figure.se[~np.isnan(figure.value)] for figure in figures])
        return math.inf if np.isnan(errors).any() else float(errors.max())

    def is_reached(self, tally: Tally) -> bool:
        """Whether to stop after these runs."""
        return tally.runs >= _LEAST_RUNS and self._largest(tally) <= self.se

    def notes(self, tally: Tally) -> list[str]:
        """What to do if the runs ran out first."""
        if (largest := self._largest(tally)) <= self.se:
            return []
        missed = f"The cap of {tally.runs:,} runs came before a standard error of {self.se:g}"
        if largest == math.inf:
            return [f"{missed}: too few runs bear on some figure to judge it. Raise runs."]
        ratio = largest / self.se
        needed = tally.runs * ratio * ratio
        return [f"{missed}: the largest is {largest:.2g}. Raise runs to about {needed:,.0f}."]
