"""Dropping arms at a look. The control is never dropped."""

import functools
import math

import attrs

from adaptive_bias.arms import Domain
from adaptive_bias.parameters import checked, real, whole
from adaptive_bias.randomness import Random
from adaptive_bias.rules.history import History
from adaptive_bias.rules.samplers.posterior import ThompsonSampler
from adaptive_bias.rules.samplers.trials import check_model
from adaptive_bias.rules.sharing import count_active
from adaptive_bias.rules.stopping.evidence import (
    NO_ARM,
    ZStatistic,
    check_rivals,
    check_sd,
    domain_of,
    number_of,
    posterior_chances,
)
from adaptive_bias.rules.stopping.looks import AtLooks


@attrs.frozen
class _Dropping(AtLooks):
    control: int | None = attrs.field(default=None, kw_only=True, validator=whole(optional=True))

    drops_arms = True

    @property
    def _control(self) -> int:
        return number_of(self.control)

    def check(self, n_arms: int) -> None:
        check_rivals(self, self.control, n_arms)


@attrs.frozen
class DropByZ(_Dropping):
    """At each look, drops the arms whose z against ``control`` is at or ``below`` a bound.

    It stops the run when only the control is left. ``sd`` is as for `RepeatedZTest`.
    """

    below: float = attrs.field(default=0.0, validator=real())
    sd: float | str = attrs.field(default="estimated", kw_only=True, validator=checked(check_sd))
    control: int = attrs.field(default=0, kw_only=True, validator=whole())

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return domain_of(self.sd)

    @functools.cached_property
    def _statistic(self) -> ZStatistic:
        return ZStatistic(self.control, 0.0, self.sd)

    def should_stop(self, history: History, random: Random) -> bool:
        if self._look_at(history.t) < 0:
            return False
        for arm in range(history.n_arms):
            if arm != self.control and self._statistic.z_of(history, arm) <= self.below:
                history.drop(arm)
        return count_active(history) == 1

    next_look, earliest = AtLooks._next_look, AtLooks._first_look


@attrs.frozen
class DropByPosterior(_Dropping):
    """At each look, drops the arms whose posterior chance is at or ``below`` a bound.

    That is the chance of beating ``control``, or with none, of being best, and then the leader
    stays. ``model`` is a Thompson sampler that gives the prior. One arm left stops the run.
    """

    model: ThompsonSampler = attrs.field(validator=checked(check_model))
    below: float = attrs.field(default=0.05, validator=real(above=0, below=1))

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return self.model.domain

    def should_stop(self, history: History, random: Random) -> bool:
        if self._look_at(history.t) < 0:
            return False
        chances, leading = posterior_chances(self.model, history, self._control), 0.0
        for arm in range(history.n_arms):
            leading = chances[arm] if chances[arm] > leading else leading
        for arm in range(history.n_arms):
            # Arms that are tied for the lead differ by the integration's error.
            is_spared = self._control == NO_ARM and chances[arm] >= leading - 1e-7
            if chances[arm] <= self.below and not is_spared:
                history.drop(arm)
        return count_active(history) == 1

    next_look, earliest = AtLooks._next_look, AtLooks._first_look


@attrs.frozen
class KeepBest(_Dropping):
    """At each look, drops all but the ``k`` arms with the highest means, and any ``control``.

    Ties are broken uniformly, and unpulled arms go first. It never stops the run.
    """

    k: int = attrs.field(default=1, validator=whole(least=1))

    def _worst(self, history: History, random: Random) -> int:
        worst, lowest, tied = 0, math.inf, 0
        for arm in range(history.n_arms):
            if arm != self._control and history.is_active(arm):
                mean = history.mean(arm) if history.pulls(arm) > 0 else -math.inf
                if mean < lowest:
                    worst, lowest, tied = arm, mean, 1
                elif mean == lowest:
                    tied += 1
                    worst = arm if random.integer(tied) == 0 else worst
        return worst

    def should_stop(self, history: History, random: Random) -> bool:
        if self._look_at(history.t) >= 0:
            has_control = self._control != NO_ARM and history.is_active(self._control)
            for _ in range(count_active(history) - int(has_control) - self.k):
                history.drop(self._worst(history, random))
        return False

    next_look, earliest = AtLooks._next_look, AtLooks._first_look
