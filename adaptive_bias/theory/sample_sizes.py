"""Effective sample sizes, from how often each number of pulls occurred."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.engine.moments import Floats
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_choice, check_real
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.theory.bounds.conditions import LEAST_DISCOUNTED_PULLS

DISCOUNTS = ("none", "log", "loglog")


@attrs.frozen(eq=False)
class SampleSizes:
    """The distribution of the pulls N at the reported time, over the runs that have any."""

    pulls: NDArray[np.int64]
    """Each value that occurred, in order."""
    runs: Floats = attrs.field()
    """How often each did."""

    @runs.validator
    def _check_runs(self, _: object, runs: Floats) -> None:
        if not ((runs >= 0) & (runs < 2.0**63)).all():
            raise ValueError("runs holds a value that is not a count")

    @property
    def can_discount(self) -> bool:
        """Whether every run had the 3 pulls that ``log log N`` needs."""
        return bool(self.pulls[0] >= LEAST_DISCOUNTED_PULLS)

    def effective(self, r: float = 1.0, discount: str = "none") -> Estimate:
        """``(E M ** -r) ** (-1/r)``, where M is N, ``N / log N`` or ``N / log log N``.

        Parameters
        ----------
        r
            With 1 and no discount, this is ``n_eff = 1 / E[1/N]``.
        discount
            ``"none"``, ``"log"`` or ``"loglog"``.
        """
        r, sizes = check_real("r", r, above=0), self.pulls.astype(float)
        if check_choice("discount", discount, DISCOUNTS) != "none":
            if not self.can_discount:
                raise InputError(
                    f"Some runs have N = {self.pulls[0]}, but a discounted size needs 3 pulls. "
                    "Require them, or use no discount."
                )
            sizes /= np.log(sizes) if discount == "log" else np.log(np.log(sizes))
        # Relative to the least size, high powers do not underflow.
        terms, total = (sizes.min() / sizes) ** r, float(self.runs.sum())
        mean = float((self.runs * terms).sum()) / total
        squares = float((self.runs * (terms - mean) ** 2).sum())
        se = math.sqrt(squares / (total * (total - 1))) if total > 1 else math.nan
        value = float(sizes.min()) * mean ** (-1 / r)
        return Estimate(value, value * se / (r * mean))

    def by_power(self, powers: Sequence[float]) -> dict[float, float]:
        """The values of `effective` at many r at once."""
        r, least = np.array(powers), self.pulls[0]
        means = (self.runs * (least / self.pulls) ** r[:, None]).sum(axis=1) / self.runs.sum()
        return dict(zip(powers, (least * means ** (-1 / r)).tolist(), strict=True))

    def _described(self) -> dict[str, Any]:
        sizes = {
            f"n_eff_{name}".removesuffix("_none"): self.effective(discount=name)
            if name == "none" or self.can_discount
            else None
            for name in DISCOUNTS
        }
        return {**sizes, "pulls": self.pulls, "runs": self.runs.astype(int)}
