"""The errors of reported means and of their lifts over a control, in some or all of the runs."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Arm
from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.moments import Floats, Moments
from adaptive_bias.parameters import LEAST_BASE
from adaptive_bias.report.estimate import Estimate

_NEAR_ZERO = 0.1
"""The share of the control's true mean below which dividing by its sample mean is wild."""


def errors_of(
    total: Floats, pulls: NDArray[np.int32], means: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """By arm and run: the sample mean's error, or 0 if there is none, and whether there is one."""
    has_mean = pulls > 0
    return (total / np.maximum(pulls, 1) - means[:, None]) * has_mean, has_mean


def with_chosen(by_arm: NDArray[Any], chosen: NDArray[np.int64] | None) -> NDArray[Any]:
    """An array by arm and run, with one more row for the chosen arm if there is one."""
    if chosen is None:
        return by_arm
    return np.vstack([by_arm, by_arm[chosen, np.arange(len(chosen))]])


def split(figure: Estimate, n_arms: int) -> tuple[Estimate, Estimate | None]:
    """The figures for the arms, and for the extra row of `with_chosen`."""
    return figure[:n_arms], figure[n_arms] if len(figure.value) > n_arms else None


def reported_errors(chunk: Outcomes, means: Floats, among: NDArray[np.bool_]) -> Moments:
    """The errors of the arms and the chosen arm, among some runs."""
    error, has_mean = errors_of(chunk.kept_total, chunk.kept_pulls, means)
    return Moments.of(
        [with_chosen(error, chunk.chosen)], with_chosen(has_mean, chunk.chosen) & among
    )


@attrs.frozen(eq=False)
class LiftTally:
    """The errors of the lifts of the arms and the chosen arm, over the runs that have one."""

    absolute: Moments
    relative: Moments
    at_zero: int
    """The runs in which the control's sample mean was 0."""
    near_zero: int

    @classmethod
    def of(
        cls, chunk: Outcomes, means: Floats, control: int, among: NDArray[np.bool_] | bool = True
    ) -> "LiftTally":
        """Summarise one chunk, or some of its runs."""
        observed = chunk.kept_total / np.maximum(chunk.kept_pulls, 1)
        base, true_base = observed[control], means[control]
        has_base = (chunk.kept_pulls[control] > 0) & among
        has_lift = with_chosen(chunk.kept_pulls > 0, chunk.chosen) & has_base
        lift, true_lift = observed - base, (means - true_base)[:, None]
        # The stand-in divisors keep the sums finite. Those runs or figures are left out.
        size, true_size = (np.where(abs(x) < LEAST_BASE, 1, abs(x)) for x in (base, true_base))
        ratio = lift / size - true_lift / true_size
        is_near = base * np.sign(true_base) < _NEAR_ZERO * abs(true_base)
        return cls(
            Moments.of([with_chosen(lift - true_lift, chunk.chosen)], has_lift),
            Moments.of([with_chosen(ratio, chunk.chosen)], has_lift & (base != 0)),
            int(np.count_nonzero(has_base & (base == 0))),
            int(np.count_nonzero(has_base & is_near)),
        )

    def __add__(self, other: "LiftTally") -> "LiftTally":
        return LiftTally(
            self.absolute + other.absolute,
            self.relative + other.relative,
            self.at_zero + other.at_zero,
            self.near_zero + other.near_zero,
        )

    def _obstacle(self, control: Arm) -> str | None:
        if abs(control.mean) < LEAST_BASE:
            return "the control's true mean is 0"
        # A nonzero mean of n whole numbers is at least 1/n, so the ratio then stays tame.
        if self.near_zero and not control.whole_valued:
            return (
                f"in {self.near_zero:,} of the runs the control's sample mean came near 0 or "
                "crossed it, so the ratio has no stable average"
            )
        return None

    def figures(self, arms: Sequence[Arm], control: int) -> dict[str, Any]:
        """The four biases of lifts, by their names in a result."""
        figures: dict[str, Any] = {}
        figures["lift_bias"], figures["chosen_lift_bias"] = split(
            self.absolute.estimate(), len(arms)
        )
        if not self._obstacle(arms[control]):
            relative = split(self.relative.estimate(), len(arms))
            figures["relative_lift_bias"], figures["chosen_relative_lift_bias"] = relative
        return figures

    def notes(self, control: Arm, where: str = "") -> list[str]:
        """Why the relative lift is missing, or which runs it leaves out."""
        if obstacle := self._obstacle(control):
            return [f"There is no relative lift{where}: {obstacle}. Use the absolute lift."]
        note = (
            f"The relative lift{where} leaves out {self.at_zero:,} of the runs, in which the "
            "control's sample mean was 0."
        )
        return [note] * bool(self.at_zero)
