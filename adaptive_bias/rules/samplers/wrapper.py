"""What samplers that modify another sampler have in common."""

from typing import ClassVar

import attrs

from adaptive_bias.arms import Domain
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import checked
from adaptive_bias.rules.base import Rule, Sampler, is_built_in
from adaptive_bias.rules.monotonicity import Monotonicity


def _check_sampler(name: str, value: object) -> object:
    if not isinstance(value, Sampler):
        raise InputError(f"{name} is {value!r}. Give a sampler, such as BetaThompson().")
    return value


@attrs.frozen
class Wrapper(Sampler):
    """A sampler built round another, whose initial pulls, rewards and memory it shares."""

    sampler: Sampler = attrs.field(validator=checked(_check_sampler))

    lags: ClassVar[bool] = False

    @property
    def initial_pulls(self) -> int:
        return self.sampler.initial_pulls

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return self.sampler.domain

    def scratch_size(self, n_arms: int) -> int:
        return self.sampler.scratch_size(n_arms)

    def check(self, n_arms: int) -> None:
        self.sampler.check(n_arms)
        self.sampler.check_wrapped(self, n_arms)

    def check_wrapped(self, wrapper: Rule, n_arms: int) -> None:
        self.sampler.check_wrapped(wrapper, n_arms)

    def has_probabilities(self) -> bool:
        return super().has_probabilities() and self.sampler.has_probabilities()

    def _steady_until(self, t: int, n_arms: int) -> int:
        """The inner sampler's time, if its pulls until then are independent draws."""
        is_independent = type(self.sampler).allocate is Sampler.allocate
        return self.sampler.steady_until(t, n_arms) if is_independent else t + 1

    def simplified(self) -> Sampler:
        return attrs.evolve(self, sampler=self.sampler.simplified())

    @property
    def core(self) -> Sampler:
        """The sampler inside all the wrappers."""
        return self.sampler.core if isinstance(self.sampler, Wrapper) else self.sampler

    def _diluted(self, arm: int, n_arms: int) -> Monotonicity:
        """The declaration once some rounds are taken from the inner sampler, whatever the data."""
        claim = self.sampler.monotonicity(arm, n_arms)
        if claim.blind:
            return claim
        if not claim.direction or not is_built_in(self.sampler) or self.core.scratch_size(n_arms):
            return Monotonicity.UNKNOWN
        # With two arms it is enough that, at equal counts, higher rewards make a pull likelier.
        # The built-in samplers without memory are like that; a third party's claim says less.
        return Monotonicity.towards(claim.direction, on_average=claim.on_average or n_arms > 2)
