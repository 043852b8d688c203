"""What a case is, and when a measurement agrees with it."""

import math
from collections.abc import Callable, Iterable, Sequence

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.experiment import Experiment, Simulation
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.theory.prediction import Sign, SignPrediction

TOLERANCE = 4
"""In standard errors."""

Simulate = Callable[[Experiment, Sequence[Arm]], Simulation]
"""Simulates with the user's settings. Each call is independent of the others."""


@attrs.frozen
class Reference:
    """A value from outside the engine, with its own standard error, and where it is from."""

    value: float
    se: float
    source: str

    def __str__(self) -> str:
        return f"{self.value:+g} ± {self.se:g}" if self.se else f"{self.value:+.6f}"


@attrs.frozen(eq=False)
class Comparison:
    """One measured figure, and what is claimed about it."""

    quantity: str
    measured: Estimate
    predicted: SignPrediction | None = None
    published_sign: Sign | None = None
    reference: Reference | None = None
    disagreements: tuple[str, ...] = attrs.field(init=False)
    """Each way in which the figure is not as claimed."""

    @disagreements.default
    def _find_disagreements(self) -> tuple[str, ...]:
        found = []
        value, se = self.measured.value, self.measured.se
        sign = self.predicted.sign if self.predicted else None
        if not math.isfinite(value + se):
            return ("too few runs bear on it",)
        if self.published_sign not in (None, sign):
            found.append("the predicted sign is not the published one")
        wrong_way = {Sign.POSITIVE: -value, Sign.NEGATIVE: value, Sign.ZERO: abs(value)}
        if sign in wrong_way and wrong_way[sign] > TOLERANCE * se:
            found.append("the measurement contradicts the predicted sign")
        if self.reference:
            gap = abs(value - self.reference.value)
            if gap > TOLERANCE * math.hypot(se, self.reference.se):
                found.append(f"the measurement is {gap:.2g} away from the reference")
        return tuple(found)


@attrs.frozen
class Case:
    """One example or experiment of a paper."""

    name: str
    description: str
    compare: Callable[[Simulate], Iterable[Comparison]]
