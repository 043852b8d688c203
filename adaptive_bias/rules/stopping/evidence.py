"""How far an arm is ahead: as a z statistic, or as a posterior chance."""

import math
from collections.abc import Callable, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Domain
from adaptive_bias.compilable import struct
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_arm, check_choice, check_real
from adaptive_bias.rules.history import ArmStats, History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.posterior import ThompsonSampler
from adaptive_bias.rules.views import View

NO_ARM = -1


def number_of(arm: int | None) -> int:
    """An optional arm, as compiled code takes it."""
    return NO_ARM if arm is None else arm


def check_sd(
    name: str, value: object, words: Sequence[str] = ("estimated", "binary")
) -> float | str:
    """A known standard deviation, or a word for how to get one."""
    if isinstance(value, str):
        return check_choice(name, value, words)
    return check_real(name, value, least=1e-50)


def domain_of(sd: float | str) -> Domain:
    """The rewards that such a standard deviation is right for."""
    return Domain.BINARY if sd == "binary" else Domain.REAL


def check_rivals(rule: object, control: int | None, n_arms: int) -> None:
    """Refuse a comparison of arms that are not there."""
    if n_arms < 2:
        raise InputError(f"{rule} compares arms, but there is only one. Use two or more arms.")
    check_arm(rule, number_of(control), n_arms)


def against(control: int | None, arm: int) -> Monotonicity:
    """How stopping once some arm is far enough ahead of the control responds to this arm."""
    return Monotonicity.PESSIMISTIC if arm == control else Monotonicity.OPTIMISTIC


@attrs.frozen
class ZStatistic:
    """An arm's mean, less the control's if there is one, less ``null``, in standard errors."""

    control: int
    null: float
    sd: float | str

    @property
    def _known_variance(self) -> float:
        """Or 0 if it has to be estimated."""
        if not isinstance(self.sd, str):
            return self.sd**2
        return self.null * (1 - self.null) if self._is_binary and self.control == NO_ARM else 0.0

    @property
    def _is_binary(self) -> bool:
        return self.sd == "binary"

    def _known(self, history: History, arm: int, rate: float) -> float:
        return self._known_variance

    def _from_rate(self, history: History, arm: int, rate: float) -> float:
        return rate * (1 - rate)

    def _estimated(self, history: History, arm: int, rate: float) -> float:
        return history.variance(arm) if history.pulls(arm) > 1 else math.nan

    @property
    def _reward_variance(self) -> Callable[[History, int, float], float]:
        """Picked before compiling, so that the engine keeps variances only where they are read."""
        if self._known_variance > 0:
            return self._known
        return self._from_rate if self._is_binary else self._estimated

    def _variance_of_mean(self, history: History, arm: int, rate: float) -> float:
        return self._reward_variance(history, arm, rate) / history.pulls(arm)

    def z_of(self, history: History, arm: int) -> float:
        """NaN, which crosses nothing, without the data for a standard error."""
        if history.pulls(arm) == 0:
            return math.nan
        gap, rate, variance = history.mean(arm) - self.null, history.mean(arm), 0.0
        if self.control != NO_ARM:
            if history.pulls(self.control) == 0 or not history.is_active(self.control):
                return math.nan
            base = history.mean(self.control)
            gap -= base
            if self.null == 0:  # The null then says that the two share one rate.
                pulls = history.pulls(arm) + history.pulls(self.control)
                rate = base = (history.total(arm) + history.total(self.control)) / pulls
            variance = self._variance_of_mean(history, self.control, base)
        variance += self._variance_of_mean(history, arm, rate)
        return gap / math.sqrt(variance) if variance > 0 else math.nan


@struct
@attrs.define
class PairView(View):
    """The totals of two arms, as arms 0 and 1."""

    _first: int
    _second: int

    @property
    def n_arms(self) -> int:
        return 2

    def stats(self, arm: int) -> ArmStats:
        return self._history.stats(self._second if arm else self._first)

    def is_active(self, arm: int) -> bool:
        return self._history.is_active(self._second if arm else self._first)


def posterior_chances(
    model: ThompsonSampler, history: History, control: int
) -> NDArray[np.float64]:
    """Each arm's chance of beating the control, or with none, of being the best active arm.

    It is NaN for the control, and where an arm or the control is dropped or unpulled.
    """
    work = np.zeros(history.n_arms + 2)
    chances, pair = work[2:], work[:2]
    if control == NO_ARM:
        model.chances_of_top(history, chances)
    is_ready = control == NO_ARM or (history.is_active(control) and history.pulls(control) > 0)
    for arm in range(history.n_arms):
        if not is_ready or arm == control or not history.is_active(arm) or history.pulls(arm) == 0:
            chances[arm] = math.nan
        elif control != NO_ARM:
            model.chances_of_top(PairView(history, control, arm), pair)
            chances[arm] = pair[1] / (pair[0] + pair[1])
    return chances
