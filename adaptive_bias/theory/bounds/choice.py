"""How much the choice of an arm depends on the data."""

import functools
import math
import reprlib
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from adaptive_bias.engine.moments import Floats
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_probabilities, check_real, check_whole, checked


@attrs.frozen
class Choice:
    """The chance that each arm is chosen, and whether the chooser reads the data.

    The dependence and the information are exact for a deterministic chooser, upper limits for a
    randomised one, and 0 for a nonadaptive one.

    Parameters
    ----------
    chances
    adaptive
    rough
        Whether the smallest chances are poorly known. They dominate ``I_q`` for ``q > 2``, so
        bounds then keep to ``q <= 2``.
    """

    chances: Sequence[float] = attrs.field(
        validator=checked(check_probabilities), repr=reprlib.repr
    )
    adaptive: bool = attrs.field(default=True, kw_only=True)
    rough: bool = attrs.field(default=False, kw_only=True)

    @functools.cached_property
    def weights(self) -> Floats:
        """The chances, as an array."""
        return np.array(self.chances, dtype=np.float64) / math.fsum(self.chances)

    @functools.cached_property
    def _possible(self) -> Floats:
        return self.weights[self.weights > 0]

    @property
    def is_independent(self) -> bool:
        """Whether the choice says nothing about the data."""
        return not self.adaptive or len(self._possible) == 1

    @property
    def least_exponent(self) -> float:
        """The least s for which ``I_q`` can be trusted, where ``1/s + 1/q = 1``."""
        return 2.0 if self.rough and not self.is_independent else 1.0

    @property
    def information(self) -> float:
        """The mutual information ``I`` between the choice and the data, in nats."""
        chances = self._possible
        return 0.0 if self.is_independent else float(-(chances * np.log(chances)).sum())

    def dependence(self, q: float) -> float:
        """``I_q = 1 + Σ p² (|1/p - 1| ** q - 1)``."""
        q = check_real("q", q, least=1)
        with np.errstate(over="ignore"):
            return float(self.dependence_root(np.array(q)) ** q)

    def dependence_root(self, q: Floats) -> Any:
        """``I_q ** (1/q)`` for an array of q, which stays finite however large q is."""
        if self.is_independent:
            return np.zeros_like(q)
        chances = self._possible
        odds = (1 - chances) / chances
        top = max(odds.max(), 1.0)
        scaled = (chances**2 * (odds / top) ** q[..., None]).sum(axis=-1)
        return top * (scaled + (chances * (1 - chances)).sum() * top**-q) ** (1 / q)

    def by_arm(self, name: str, values: Any) -> Floats:
        """One finite moment for each arm, from one for all or one for each."""
        try:
            moments: Floats = np.asarray(values, dtype=float) + np.zeros(len(self.chances))
        except (TypeError, ValueError):
            moments = np.empty(0)
        if moments.shape != self.weights.shape or moments.min() < 0:
            raise InputError(
                f"{name} is {reprlib.repr(values)}. Give a number from 0 up, or one for each of "
                f"the {len(self.chances)} chances of the choice."
            )
        if not moments.max() < math.inf:
            raise InputError(
                f"{name} is {reprlib.repr(values)}: too few moments are finite. Use a lower "
                "moment, or arms with lighter tails."
            )
        return moments

    def average(self, values: Floats, power: Any) -> Any:
        """``(Σ p values ** power) ** (1 / power)``, for a number or an array of powers."""
        possible = values[self.weights > 0]
        top, power = possible.max() or 1.0, np.asarray(power)
        terms = self._possible * (possible / top) ** power[..., None]
        return top * terms.sum(axis=-1) ** (1 / power)


FIXED_ARM = Choice([1.0], adaptive=False)


def largest_information(n_arms: int) -> float:
    """The most that ``I`` can be, whatever the chances."""
    return math.log(check_whole("n_arms", n_arms, least=1))


def largest_dependence(n_arms: int, q: float) -> float:
    """The most that ``I_q`` can be, whatever the chances. Above q = 2 there is no limit."""
    n_arms, q = check_whole("n_arms", n_arms, least=1), check_real("q", q, least=1, most=2)
    return float((1 - 1 / n_arms) * ((n_arms - 1) ** (q - 1) + 1))
