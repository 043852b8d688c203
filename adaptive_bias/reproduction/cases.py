"""What a case is, and when a measurement agrees with it."""

import math
from collections.abc import Callable, Iterable
from typing import Literal

import attrs

from adaptive_bias.report.estimate import Estimate
from adaptive_bias.reproduction.simulator import Simulator
from adaptive_bias.theory.prediction import Sign, SignPrediction

TOLERANCE = 4
"""In standard errors."""


@attrs.frozen
class Reference:
    """A value from outside the engine, with its own standard error, and where it is from."""

    value: float
    se: float = attrs.field(validator=attrs.validators.ge(0))
    source: str
    relation: Literal["=", "≤", "≥"] = "="
    """How the true figure stands to the value. An inequality makes it a bound."""

    def missed_by(self, measured: float) -> float:
        """How far a measurement is from the value, or on the wrong side of a bound."""
        gap = measured - self.value
        return {"=": abs(gap), "≤": max(gap, 0), "≥": max(-gap, 0)}[self.relation]

    def __str__(self) -> str:
        if self.relation != "=":
            return f"{self.relation} {self.value:.4g}"
        return f"{self.value:+g} ± {self.se:g}" if self.se else f"{self.value:+.6f}"


def closed_form(value: float) -> Reference:
    """An exact value."""
    return Reference(value, 0.0, "closed form")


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
            gap = self.reference.missed_by(value)
            if gap > TOLERANCE * math.hypot(se, self.reference.se):
                is_bound = self.reference.relation != "="
                where = "beyond the bound" if is_bound else "away from the reference"
                found.append(f"the measurement is {gap:.2g} {where}")
        return tuple(found)


@attrs.frozen
class Case:
    """One example or experiment of a paper."""

    name: str
    description: str
    compare: Callable[[Simulator], Iterable[Comparison]]
