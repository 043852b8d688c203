"""Stopping when a posterior chance reaches a threshold."""

import math

import attrs

from adaptive_bias.arms import Domain
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import checked, real, whole
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.posterior import ThompsonSampler
from adaptive_bias.rules.samplers.trials import check_model
from adaptive_bias.rules.sharing import count_active
from adaptive_bias.rules.stopping.evidence import (
    against,
    check_rivals,
    number_of,
    posterior_chances,
)
from adaptive_bias.rules.stopping.looks import GIVE_UP, GO_ON, REJECT, SequentialTest


@attrs.frozen
class PosteriorThreshold(SequentialTest):
    """Stops once an arm's chance of being best, or of beating ``control``, reaches ``threshold``.

    ``model`` is a Thompson sampler that gives the prior. With a control, it also stops once every
    other arm's chance is at or below ``futility``.
    """

    model: ThompsonSampler = attrs.field(validator=checked(check_model))
    threshold: float = attrs.field(default=0.95, validator=real(above=0, below=1))
    control: int | None = attrs.field(default=None, kw_only=True, validator=whole(optional=True))
    futility: float | None = attrs.field(
        default=None, kw_only=True, validator=real(above=0, below=1, optional=True)
    )

    def __attrs_post_init__(self) -> None:
        if self.futility is not None and (self.control is None or self.futility >= self.threshold):
            raise InputError(
                f"PosteriorThreshold's futility is {self.futility}, a chance of beating the "
                f"control that is too low to go on. Name a control, and keep futility below the "
                f"threshold of {self.threshold}."
            )

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return self.model.domain

    @property
    def _control(self) -> int:
        return number_of(self.control)

    @property
    def _floor(self) -> float:
        return -math.inf if self.futility is None else self.futility

    def _verdict(self, history: History, look: int) -> int:
        chances, is_futile = posterior_chances(self.model, history, self._control), self._floor > 0
        for arm in range(history.n_arms):
            if arm != self._control and history.is_active(arm):
                # That its rivals were dropped is no evidence for the last arm.
                if chances[arm] >= self.threshold and count_active(history) > 1:
                    return REJECT
                is_futile = is_futile and chances[arm] <= self._floor
        return GIVE_UP if is_futile else GO_ON

    def _rejecting(self, arm: int) -> Monotonicity:
        # With no control it is two-sided: an arm's bad luck makes another the best.
        return Monotonicity.UNKNOWN if self.control is None else against(self.control, arm)

    def _can_give_up(self) -> bool:
        return self.futility is not None

    def check(self, n_arms: int) -> None:
        check_rivals(self, self.control, n_arms)

    monotonicity, horizon = SequentialTest._declare, SequentialTest._horizon
    next_look, earliest = SequentialTest._next_look, SequentialTest._first_look
