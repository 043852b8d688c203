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


def _largest(tally: Tally, variates: ControlVariates | None) -> float:
    if tally.events is not None and tally.events < _LEAST_EVENTS:
        return math.inf
    lifts = (part.absolute for part in (tally.lifts, tally.given_lifts) if part)
    figures = [part.estimate() for part in (tally.chosen, tally.given, *lifts) if part]
    figures.append(tally.bias(variates))
    # A figure that no run bears on has no error to shrink. One with a single run has.
    errors = np.concatenate([figure.se[~np.isnan(figure.value)] for figure in figures])
    return math.inf if np.isnan(errors).any() else float(errors.max())


def error_reached(tally: Tally, variates: ControlVariates | None) -> float:
    """The smallest target at which to stop after these runs."""
    return _largest(tally, variates) if tally.runs >= _LEAST_RUNS else math.inf


@attrs.frozen
class Target:
    """A standard error for the bias of each arm, the chosen arm and each absolute lift."""

    se: float
    variates: ControlVariates | None

    def notes(self, tally: Tally) -> list[str]:
        """What to do if the runs ran out first."""
        if (largest := _largest(tally, self.variates)) <= self.se:
            return []
        missed = f"The cap of {tally.runs:,} runs came before a standard error of {self.se:g}"
        if largest == math.inf:
            return [f"{missed}: too few runs bear on some figure to judge it. Raise runs."]
        ratio = largest / self.se
        needed = tally.runs * ratio * ratio
        return [f"{missed}: the largest is {largest:.2g}. Raise runs to about {needed:,.0f}."]
