"""What Thompson samplers share: the chance that each arm's posterior draw is the largest."""

import abc
import math
from typing import ClassVar

import attrs
import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from adaptive_bias.rules.history import ArmStats, History
from adaptive_bias.rules.shortcuts import IndexSampler

_ORDER = 8
_NEGLIGIBLE = 30.0
"""A density this many nats below its value at the centre counts as 0."""


def _quadrature() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Gauss-Legendre nodes on [0, 1], and weights to integrate up to each node and then to 1."""
    nodes, _ = legendre.leggauss(_ORDER)
    basis = np.linalg.inv(legendre.legvander(nodes, _ORDER - 1))
    partial = legendre.legval(np.append(nodes, 1), legendre.legint(basis, lbnd=-1)).T
    # Rounded, so that the compiled kernel's digest does not depend on the BLAS in use.
    return ((nodes + 1) / 2).round(14), np.ascontiguousarray(partial / 2).round(14)


_NODES, _WEIGHTS = _quadrature()

# Columns of the work table, which has a row for each arm. The densities at the nodes come last.
_A, _B, _OFFSET, _CENTRE, _SCALE, _TOP, _ABOVE, _BELOW, _DENSITY = range(9)


@attrs.frozen
class ThompsonSampler(IndexSampler):
    """A sampler whose index is a draw from a posterior with two parameters.

    A family describes that posterior on a scale y which rises with the index and on which its
    density is log-concave. That is enough to integrate the chance that each arm is best.
    """

    has_prior = True

    _finest_bend: ClassVar[float] = 1.2
    """The density may bend over this distance in y, however wide it is."""

    @abc.abstractmethod
    def posterior(self, stats: ArmStats) -> tuple[float, float]:
        """The two parameters."""

    @abc.abstractmethod
    def _shape(self, a: float, b: float) -> tuple[float, float, float]:
        """The density's centre and scale in y, and the log of its normalising constant."""

    @abc.abstractmethod
    def _shared(self, y: float) -> float:
        """The costly part of the log density, which is the same for every arm."""

    @abc.abstractmethod
    def _log_density(self, y: float, shared: float, a: float, b: float) -> float:
        """Up to the normalising constant."""

    def chances_of_top(self, history: History, out: NDArray[np.float64]) -> None:
        self._integrate(history, out)

    def has_probabilities(self) -> bool:
        # The density describes the index only in the class that wrote both.
        owner = next(base for base in type(self).__mro__ if "index" in vars(base))
        return owner.__module__.startswith("adaptive_bias.") and self._is_as_recent(
            "index", "select"
        )

    def _integrate(self, history: History, out: NDArray[np.float64]) -> None:
        """Integrate each density times the others' distribution functions, from the top down."""
        work = np.zeros((history.n_arms, _DENSITY + _ORDER))
        y = bottom = -math.inf
        for arm in range(history.n_arms):
            out[arm], work[arm, _TOP] = 0.0, -math.inf
            if history.is_active(arm):
                a, b = self.posterior(history.stats(arm))
                centre, scale, offset = self._shape(a, b)
                work[arm, _A], work[arm, _B], work[arm, _OFFSET] = a, b, offset
                work[arm, _CENTRE], work[arm, _SCALE] = centre, scale
                work[arm, _TOP] = self._edge(a, b, centre, scale)
                y, bottom = max(y, work[arm, _TOP]), max(bottom, self._edge(a, b, centre, -scale))
        left = 1.0
        while y > bottom and left > 1e-10:
            width = self._panel_width(work, y)
            if y - width == y:
                break  # The posteriors are narrower than rounding: their centres decide.
            left = self._add_panel(work, y, width, out)
            y -= width
        if left == 1.0:
            for arm in range(history.n_arms):
                out[arm] = work[arm, _TOP] >= y

    def _edge(self, a: float, b: float, centre: float, step: float) -> float:
        """Where the density has become negligible, on the side that ``step`` points to."""
        floor = self._log_density(centre, self._shared(centre), a, b) - _NEGLIGIBLE
        y = centre + 8 * step
        while self._log_density(y, self._shared(y), a, b) > floor and y != centre:
            y += 0.5 * (y - centre)
        return y

    def _panel_width(self, work: NDArray[np.float64], y: float) -> float:
        width = math.inf
        for arm in range(len(work)):
            if work[arm, _TOP] > -math.inf:
                start = min(y, work[arm, _TOP])
                bend = max(self._finest_bend, 0.3 * abs(start - work[arm, _CENTRE]))
                scale = work[arm, _SCALE]
                if self._finest_bend < math.inf:
                    # A shape near 0 gives an exponential tail, as long as the scale squared.
                    scale *= max(scale / 10, 1.0)
                width = min(width, y - start + min(1.5 * scale, bend))
        return width

    def _add_panel(
        self, work: NDArray[np.float64], y: float, width: float, out: NDArray[np.float64]
    ) -> float:
        """Add the stretch below ``y``, and return the chance that every arm lies lower still."""
        for node in range(_ORDER):
            point = y - width * _NODES[node]
            shared = self._shared(point)
            for arm in range(len(work)):
                if y - width < work[arm, _TOP]:
                    log = self._log_density(point, shared, work[arm, _A], work[arm, _B])
                    work[arm, _DENSITY + node] = width * math.exp(log + work[arm, _OFFSET])
        all_below = 1.0
        for node in range(_ORDER + 1):
            all_below = 1.0
            for arm in range(len(work)):
                above = work[arm, _ABOVE]
                for other in range(_ORDER):
                    above += _WEIGHTS[node, other] * work[arm, _DENSITY + other]
                work[arm, _BELOW] = max(1 - above, 1e-30)
                all_below *= work[arm, _BELOW]
            for arm in range(len(work)):
                if node < _ORDER:
                    others_below = all_below / work[arm, _BELOW]
                    out[arm] += _WEIGHTS[_ORDER, node] * work[arm, _DENSITY + node] * others_below
                else:
                    work[arm, _ABOVE] = 1 - work[arm, _BELOW]
        return all_below
