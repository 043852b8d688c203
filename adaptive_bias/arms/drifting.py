"""Arms whose means drift, for checks of robustness. No theorem here covers them."""

import attrs

from adaptive_bias.arms.base import Arm
from adaptive_bias.parameters import real, whole
from adaptive_bias.randomness import Random


@attrs.frozen
class _Drifting(Arm):
    start: float = attrs.field(validator=real())
    end: float = attrs.field(validator=real())
    rounds: int = attrs.field(validator=whole(least=2))

    @property
    def mean(self) -> float:
        """The average over the drift. Bias is measured from this."""
        return (self.start + self.end) / 2

    def _mean_at(self, t: int) -> float:
        return self.start + (self.end - self.start) * min(t / (self.rounds - 1), 1.0)

    def draw(self, random: Random) -> float:
        return self.draw_at(0, random)


@attrs.frozen
class DriftingGaussian(_Drifting):
    """Normal rewards whose mean moves evenly from ``start`` to ``end`` in ``rounds`` rounds."""

    sd: float = attrs.field(default=1.0, validator=real(above=0))

    def draw_at(self, t: int, random: Random) -> float:
        return random.normal(self._mean_at(t), self.sd)


@attrs.frozen
class DriftingBernoulli(_Drifting):
    """Rewards of 0 and 1 whose rate moves evenly from ``start`` to ``end`` in ``rounds`` rounds."""

    start: float = attrs.field(validator=real(least=0, most=1))
    end: float = attrs.field(validator=real(least=0, most=1))
    rounds: int = attrs.field(validator=whole(least=2))

    def draw_at(self, t: int, random: Random) -> float:
        return 1.0 if random.bernoulli(self._mean_at(t)) else 0.0

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def whole_valued(self) -> bool:
        return True
