"""Stopping rules made of others, and what a rule declares once its parts are taken together."""

import functools
from typing import Any

import attrs

from adaptive_bias.arms import Domain
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import checked, whole
from adaptive_bias.randomness import Random
from adaptive_bias.rules.base import Rule, Sampler, StoppingRule, is_built_in
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity, of_first_to_stop

MAX_STOPPING_RULES = 30


def _flatten(rules: tuple[StoppingRule, ...]) -> tuple[StoppingRule, ...]:
    for rule in rules:
        if not isinstance(rule, StoppingRule):
            raise InputError(f"{rule!r} is not a stopping rule. Join only stopping rules with |.")
    parts = tuple(part for rule in rules for part in rule.parts)
    if not 1 <= len(parts) <= MAX_STOPPING_RULES:
        raise InputError(f"{len(parts)} stopping rules are joined. Use 1 to {MAX_STOPPING_RULES}.")
    return parts


@attrs.frozen(repr=False)
class FirstOf(StoppingRule):
    """Stops as soon as any of its rules does. Write it as ``a | b``."""

    rules: tuple[StoppingRule, ...] = attrs.field(converter=_flatten)

    def __repr__(self) -> str:
        return " | ".join(map(repr, self.written))

    def __str__(self) -> str:
        return " | ".join(map(str, self.written))

    def _described(self) -> dict[str, Any]:
        return {"name": type(self).__name__, "rules": self.written}

    @property
    def parts(self) -> tuple[StoppingRule, ...]:
        return self.rules

    @property
    def written(self) -> tuple[StoppingRule, ...]:
        return tuple(rule for part in self.rules for rule in part.written)

    @property
    def drops_arms(self) -> bool:  # type: ignore[override]
        return any(rule.drops_arms for rule in self.rules)

    def should_stop(self, history: History, random: Random) -> bool:
        return any(rule.should_stop(history, random) for rule in self.rules)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return of_first_to_stop(declared(rule, n_arms)[arm] for rule in self.rules)

    def horizon(self) -> int | None:
        return min(filter(None, (rule.horizon() for rule in self.rules)), default=None)

    def earliest(self, n_arms: int) -> int:
        return min(rule.earliest(n_arms) for rule in self.rules)


def _check_single(name: str, rule: object) -> object:
    if not isinstance(rule, StoppingRule) or isinstance(rule, FirstOf):
        raise InputError(f"{name} is {rule!r}. Give one stopping rule, or call its after_pulls.")
    return rule


class StopWrapper(StoppingRule):
    """A stopping rule round another, which drops arms and rejects as that one does."""

    __slots__ = ()

    rule: StoppingRule

    @property
    def drops_arms(self) -> bool:  # type: ignore[override]
        return self.rule.drops_arms

    @property
    def rejects(self) -> bool:  # type: ignore[override]
        return self.rule.rejects


@attrs.frozen
class AfterPulls(StopWrapper):
    """Follows ``rule`` once every arm has ``pulls`` pulls. Write ``rule.after_pulls(pulls)``."""

    rule: StoppingRule = attrs.field(validator=checked(_check_single))
    pulls: int = attrs.field(validator=whole(least=1))

    def _around(self, rules: tuple[StoppingRule, ...]) -> tuple[StoppingRule, ...]:
        return tuple(self if rule is self.rule else attrs.evolve(self, rule=rule) for rule in rules)

    @property
    def parts(self) -> tuple[StoppingRule, ...]:
        return self._around(self.rule.parts)

    @property
    def written(self) -> tuple[StoppingRule, ...]:
        return self._around(self.rule.written)

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return self.rule.domain

    @property
    def seeks_high_rewards(self) -> bool:  # type: ignore[override]
        return self.rule.seeks_high_rewards

    def should_stop(self, history: History, random: Random) -> bool:
        is_open = True
        for arm in range(history.n_arms):
            is_open &= history.pulls(arm) >= self.pulls or not history.is_active(arm)
        # A rule with a memory must see every round, but one that drops arms has to wait.
        return (
            (is_open or not self.drops_arms) and self.rule.should_stop(history, random) and is_open
        )

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        claim = self.rule.monotonicity(arm, n_arms)
        if claim.blind:
            return Monotonicity.COUNTS_ONLY
        # A claim is about a rule's first stop. The built-in rules are monotone at later ones too.
        return claim if is_built_in(self.rule) else Monotonicity.UNKNOWN

    def earliest(self, n_arms: int) -> int:
        return max(self.rule.earliest(n_arms), self.pulls * n_arms)

    def least_pulls(self) -> int:
        return max(self.pulls, self.rule.least_pulls())

    def scratch_size(self, n_arms: int) -> int:
        return self.rule.scratch_size(n_arms)

    def check(self, n_arms: int) -> None:
        self.rule.check(n_arms)

    def check_sampler(self, sampler: Sampler, n_arms: int) -> None:
        self.rule.check_sampler(sampler, n_arms)


def declared(rule: Rule, n_arms: int) -> tuple[Monotonicity, ...]:
    """A rule's checked declaration for each arm."""
    if isinstance(rule, FirstOf):
        by_part = [declared(part, n_arms) for part in rule.parts]
        return tuple(map(functools.cache(of_first_to_stop), zip(*by_part, strict=True)))
    if isinstance(rule, StoppingRule) and rule.drops_arms:
        return (Monotonicity.UNKNOWN,) * n_arms
    claims = tuple(rule.monotonicity(arm, n_arms) for arm in range(n_arms))
    for claim in claims:
        if not isinstance(claim, Monotonicity):
            raise InputError(
                f"{type(rule).__name__}.monotonicity returned {claim!r}. "
                "Return a member of Monotonicity, such as Monotonicity.UNKNOWN."
            )
    if set(claims) == {Monotonicity.NONADAPTIVE}:
        return claims
    # A rule that adapts to any arm is not nonadaptive for the others: it only ignores them.
    weaker = {Monotonicity.NONADAPTIVE: Monotonicity.COUNTS_ONLY}
    return tuple(weaker.get(claim, claim) for claim in claims)
