"""A figure with its standard error."""

import math
from typing import Any

import attrs
import numpy as np


@attrs.frozen(eq=False, repr=False)
class Estimate:
    """A figure, or an array with one for each arm, and its standard error.

    ``value`` is NaN only where no run bears on the figure, and ``se`` where fewer than two do.
    """

    value: Any
    se: Any

    def __getitem__(self, index: Any) -> "Estimate":
        value, se = self.value[index], self.se[index]
        return Estimate(value, se) if np.ndim(value) else Estimate(float(value), float(se))

    def __repr__(self) -> str:
        if np.ndim(self.value):
            return f"[{', '.join(repr(self[i]) for i in range(len(self.value)))}]"
        return self.text()

    def text(self, *, signed: bool = False) -> str:
        """One figure, to the second digit of its standard error."""
        sign = "+" if signed else ""
        if math.isnan(self.value):
            return "no runs"
        if math.isnan(self.se):
            return f"{self.value:{sign}.4g} (1 run)"
        if self.se <= 1e-12 * abs(self.value):
            return f"{self.value:{sign}.10g} ± 0"
        decimals = 1 - math.floor(math.log10(self.se))
        if not -4 <= decimals <= 8:
            return f"{self.value:{sign}.4g} ± {self.se:.2g}"
        decimals = max(decimals, 0)
        return f"{self.value:{sign}.{decimals}f} ± {self.se:.{decimals}f}"


def share(count: Any, runs: int) -> Estimate:
    """The share of runs in which something happened."""
    value = np.asarray(count) / runs
    return Estimate(value, np.sqrt(value * (1 - value) / (runs - 1 if runs > 1 else np.nan)))
