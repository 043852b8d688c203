"""The contract of an estimator, the fifth kind of plugin."""

import abc
import enum
from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

from adaptive_bias.logs.log import Floats, Log
from adaptive_bias.parameterised import Parameterised
from adaptive_bias.parameters import LEAST_BASE
from adaptive_bias.rules import Design


class Validity(enum.Enum):
    """In what sense a method does what it says."""

    EXACT = "exact"
    ASYMPTOTIC = "asymptotic"
    MODEL_BASED = "model-based"


@attrs.frozen(eq=False, kw_only=True)
class Study:
    """A log, with all that is known of how it came about and what is to be reported."""

    log: Log
    design: Design | None = None
    """Set only if the log does not contradict it."""
    chosen: int | None = None
    """The arm that is reported as the winner."""
    control: int | None = None
    lower_is_better: bool = False
    level: float = 0.95
    sd: float | None = None
    """A known bound on the rewards' sub-Gaussian scale."""
    chances: Floats | None = None
    """Shape (steps, arms): every arm's propensity in every step, if rebuilt from the design."""
    seed: int = 0


@attrs.frozen(eq=False)
class Figures:
    """One quantity for each arm. A method leaves as None what it does not give.

    An entry is NaN only for an arm that it cannot speak of, such as one with no pulls. A limit
    that the data do not set is infinite.
    """

    value: Floats | None = None
    se: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None


@attrs.frozen(eq=False)
class Estimates:
    """What one method makes of a study. Lifts are over the control, and need one."""

    means: Figures
    lifts: Figures | None = None
    relative_lifts: Figures | None = None
    assumptions: Sequence[str] = ()
    simultaneous: bool = False
    """Whether the intervals hold for all arms at once, and so for a winner however chosen."""


class Estimator(Parameterised, abc.ABC):
    """A way to estimate the arms' means from a log: frozen parameters and one method."""

    __slots__ = ()

    kind: ClassVar[str] = "estimator"
    validity: ClassVar[Validity]

    def obstacle(self, study: Study) -> str | None:
        """Why the method does not apply to this study, as a clause, or None if it does."""
        return None

    @abc.abstractmethod
    def estimate(self, study: Study) -> Estimates:
        """Called only if there is no obstacle."""


def only(arm: int, value: float, n_arms: int) -> Floats:
    """An array for a method that speaks of one arm alone."""
    return np.where(np.arange(n_arms) == arm, value, np.nan)


def over_control(means: Floats, control: int) -> tuple[Floats, Floats]:
    """Each arm's lift, and that over the control's mean (NaN unless the mean is positive)."""
    lifts, base = means - means[control], means[control]
    return lifts, lifts / (base if base > LEAST_BASE else np.nan)
