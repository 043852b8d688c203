"""Tail classes that hold many distributions each."""

import math

import attrs
import numpy as np

from adaptive_bias.arms.tails.base import Floats, Tail
from adaptive_bias.parameters import real


@attrs.frozen
class FiniteMoments(Tail):
    """Only the absolute moments of an order below ``index`` are known to be finite.

    ψ is then infinite away from 0, so the conjugate is 0 and its inverse rules nothing out.
    """

    index: float = attrs.field(validator=real(least=1))

    is_sub_psi = False

    def _psi(self, rate: Floats) -> Floats:
        return np.where(rate == 0, 0.0, math.inf)

    def _conjugate(self, deviation: Floats) -> Floats:
        return np.zeros_like(deviation)


@attrs.frozen
class SubGaussian(Tail):
    """``ψ(λ) = sd² λ² / 2``. Rewards within a range of width w have ``sd = w / 2``."""

    sd: float = attrs.field(default=1.0, validator=real(least=0))

    @property
    def sub_gaussian_sd(self) -> float:
        return self.sd

    def _psi(self, rate: Floats) -> Floats:
        return (self.sd * rate) ** 2 / 2

    def _conjugate(self, deviation: Floats) -> Floats:
        if self.sd == 0:
            return np.where(deviation == 0, 0.0, math.inf)
        return (deviation / self.sd) ** 2 / 2

    def _inverse(self, level: float) -> tuple[float, float]:
        size = self.sd * math.sqrt(2 * level)
        return -size, size


@attrs.frozen
class SubExponential(Tail):
    """``ψ(λ) = sd² λ² / 2`` for ``|λ| <= 1 / scale``."""

    sd: float = attrs.field(validator=real(above=0))
    scale: float = attrs.field(validator=real(above=0))

    def _psi(self, rate: Floats) -> Floats:
        return np.where(np.abs(rate) * self.scale <= 1, (self.sd * rate) ** 2 / 2, math.inf)

    def _conjugate(self, deviation: Floats) -> Floats:
        rate = np.minimum(np.abs(deviation) / self.sd**2, 1 / self.scale)
        return rate * (np.abs(deviation) - self.sd**2 * rate / 2)


@attrs.frozen
class SubGamma(Tail):
    """``ψ(λ) = sd² λ² / (2 (1 - scale |λ|))`` for ``|λ| < 1 / scale``."""

    sd: float = attrs.field(validator=real(above=0))
    scale: float = attrs.field(validator=real(above=0))

    def _psi(self, rate: Floats) -> Floats:
        room = np.maximum(1 - self.scale * np.abs(rate), 0)
        return (self.sd * rate) ** 2 / (2 * room)  # type: ignore[no-any-return]

    def _conjugate(self, deviation: Floats) -> Floats:
        u: Floats = self.scale * np.abs(deviation) / self.sd**2
        # The usual 1 + u - sqrt(1 + 2u) cancels near 0.
        return (deviation / self.sd) ** 2 / (1 + u + np.sqrt(1 + 2 * u))

    def _inverse(self, level: float) -> tuple[float, float]:
        size = self.sd * math.sqrt(2 * level) + self.scale * level
        return -size, size
