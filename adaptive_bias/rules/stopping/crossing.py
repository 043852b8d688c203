"""Group-sequential boundaries, and the chances of crossing them, by numerical integration.

The z statistics at the looks are jointly normal: z[k] has mean ``drift * sqrt(information[k])``
and variance 1, and ``z[k] * sqrt(information[k])`` has independent increments. The density of the
runs still going is carried from look to look (Jennison and Turnbull 2000, chapter 19).
"""

import functools
import itertools
import math
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_choice, check_real, check_reals, check_whole

Array = NDArray[np.float64]

SHAPES = ("obrien-fleming", "pocock", "obrien-fleming-spending", "pocock-spending")

_NODES, _WEIGHTS = legendre.leggauss(10)
_LEAST_GROWTH = 1e-4
"""The grid must resolve the step between two looks, so its size grows as they close up."""
_NEGLIGIBLE_Z, _UNDERFLOW_Z = 8.5, 38.0


@attrs.frozen(eq=False)
class _Going:
    """The runs still going at a look, as masses at values of ``z * sqrt(information)``."""

    drift: float
    information: float = 0.0
    scores: Array = attrs.field(factory=lambda: np.zeros(1))
    masses: Array = attrs.field(factory=lambda: np.ones(1))

    def _standardised(self, information: float, z: float | Array) -> Array:
        step = information - self.information
        return (z * math.sqrt(information) - self.scores - self.drift * step) / math.sqrt(step)

    def beyond(self, information: float, z: float, side: int) -> float:
        """The chance of reaching the next look, and being above (1) or below (-1) z there."""
        from scipy.special import ndtr

        return float(self.masses @ ndtr(-side * self._standardised(information, z)))

    def past(self, information: float, lower: float, upper: float, following: float) -> "_Going":
        """Those that go on from the next look too, on a grid that suits the look after it."""
        root, step = math.sqrt(information), information - self.information
        centre = self.drift * root
        # Far tails matter only next to a boundary, where they may be all that is spent.
        low = max(lower, centre - (_UNDERFLOW_Z if lower > -math.inf else _NEGLIGIBLE_Z))
        high = min(upper, centre + (_UNDERFLOW_Z if upper < math.inf else _NEGLIGIBLE_Z))
        if low >= high:
            return _Going(self.drift, information, np.zeros(1), np.zeros(1))
        width = 2 * math.sqrt(min(step, following - information)) / root
        edges, width = np.linspace(low, high, math.ceil((high - low) / width) + 1, retstep=True)
        z = (edges[:-1, None] + width * (_NODES + 1) / 2).ravel()
        density = np.concatenate(
            [
                np.exp(-0.5 * self._standardised(information, rows[:, None]) ** 2) @ self.masses
                for rows in np.array_split(z, len(z) // 256 + 1)
            ]
        )
        weights = np.tile(_WEIGHTS, len(edges) - 1) * width / 2
        masses = density * weights * root / math.sqrt(2 * math.pi * step)
        return _Going(self.drift, information, z * root, masses)


def check_information(name: str, values: object) -> tuple[float, ...]:
    """Positive numbers, each far enough above the last for the integration."""
    levels = check_reals(name, values, above=0)
    for before, after in itertools.pairwise(levels):
        if after < before * (1 + _LEAST_GROWTH):
            raise InputError(
                f"{name} has {before:.10g} and then {after:.10g}, too close to integrate over. "
                f"Make each at least {_LEAST_GROWTH:.2%} above the last."
            )
    return levels


def crossing_chances(
    information: Sequence[float],
    upper: Sequence[float],
    lower: Sequence[float] | None = None,
    drift: float = 0.0,
) -> tuple[Array, Array]:
    """For each look, the chance of stopping there above ``upper``, and that of below ``lower``.

    ``information`` is one over the estimate's variance at each look, and ``drift`` is the true
    effect less the null's. The boundaries are z values, infinite where there is none.
    """
    levels = check_information("information", information)
    lower = [-math.inf] * len(levels) if lower is None else lower
    is_complete = len(upper) == len(lower) == len(levels)
    if not is_complete or not all(a <= b for a, b in zip(lower, upper, strict=True)):
        raise InputError(
            f"The boundaries are {lower} and {upper}, for {len(levels)} looks. "
            "Give a lower and an upper value for each look, in that order of size."
        )
    going, (above, below) = _Going(check_real("drift", drift)), np.zeros((2, len(levels)))
    for look, level in enumerate(levels):
        above[look] = going.beyond(level, upper[look], 1)
        below[look] = going.beyond(level, lower[look], -1)
        if look + 1 < len(levels):
            going = going.past(level, lower[look], upper[look], levels[look + 1])
    return above, below


def critical_values(
    information: Sequence[float], alpha: float, shape: str, sides: int = 1
) -> tuple[float, ...]:
    """The z values, of one of the `SHAPES`, that a null run crosses with chance ``alpha``.

    With two sides, each gets half of ``alpha``. Only the ratios of ``information`` matter.
    """
    levels = check_information("information", information)
    return _critical_values(
        tuple(level / levels[-1] for level in levels),
        check_real("alpha", alpha, least=1e-12, most=0.5),
        check_choice("shape", shape, SHAPES),
        check_whole("sides", sides, least=1, most=2),
    )


@functools.lru_cache(maxsize=1024)
def _critical_values(
    fractions: tuple[float, ...], alpha: float, shape: str, sides: int
) -> tuple[float, ...]:
    from scipy.optimize import brentq
    from scipy.special import ndtr, ndtri

    share, times = alpha / sides, np.array(fractions)
    if shape == "obrien-fleming-spending":
        return _spending(fractions, 2 * ndtr(ndtri(share / 2) / np.sqrt(times)), sides)
    if shape == "pocock-spending":
        return _spending(fractions, share * np.log1p((math.e - 1) * times), sides)
    profile = times ** (-0.5 if shape == "obrien-fleming" else 0.0)

    def excess(last: float) -> float:
        upper = last * profile
        lower = (-upper).tolist() if sides == 2 else None
        return float(crossing_chances(fractions, upper.tolist(), lower)[0].sum() - share)

    # It lies between the value for a single look and Bonferroni's.
    last = brentq(excess, -ndtri(share) - 0.01, -ndtri(share / len(times)) + 0.01, xtol=1e-10)
    return tuple((last * profile).tolist())


def _spending(fractions: tuple[float, ...], spent: Array, sides: int) -> tuple[float, ...]:
    """The boundary whose upper side has been crossed with chance ``spent`` by each look."""
    from scipy.optimize import brentq

    def excess(z: float, going: _Going, fraction: float, allowed: float) -> float:
        return going.beyond(fraction, z, 1) / allowed - 1

    going, values = _Going(0.0), []
    for look, allowed in enumerate(np.diff(spent, prepend=0)):
        z, fraction = math.inf, fractions[look]
        if allowed > 1e-250:
            z = brentq(excess, -1, _UNDERFLOW_Z, (going, fraction, allowed), 1e-10, maxiter=500)
        values.append(z)
        if look + 1 < len(fractions):
            going = going.past(fraction, -z if sides == 2 else -math.inf, z, fractions[look + 1])
    return tuple(values)
