"""Four rules put together, and what can be declared about them as a whole."""

import abc
import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from adaptive_bias.arms import Arm, Domain
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_flag, checked
from adaptive_bias.rules.base import Chooser, Rewinder, Rule, Sampler, StoppingRule
from adaptive_bias.rules.mirrors import mirrored
from adaptive_bias.rules.monotonicity import Monotonicity


def _a(kind: type[Rule], example: str, *, optional: bool = False) -> Callable[..., None]:
    def validate(_: object, attribute: Any, value: object) -> None:
        if isinstance(value, kind) or (optional and value is None):
            return
        if isinstance(value, type) and issubclass(value, kind):
            raise InputError(
                f"{attribute.name} is the class {value.__name__}, not a rule. "
                f"Call it: {value.__name__}(...)."
            )
        raise InputError(
            f"{attribute.name} is {reprlib.repr(value)}, which is not a {kind.kind}. "
            f"Give one such as {example}."
        )

    return validate


@attrs.frozen
class Design:
    """A sampler, a stopping rule, and optionally a chooser and a rewinder."""

    sampler: Sampler = attrs.field(validator=_a(Sampler, "UCB(delta=0.1)"))
    stopping: StoppingRule = attrs.field(validator=_a(StoppingRule, "FixedHorizon(200)"))
    chooser: Chooser | None = attrs.field(
        default=None, validator=_a(Chooser, "BestMean()", optional=True)
    )
    rewinder: Rewinder | None = attrs.field(
        default=None, validator=_a(Rewinder, "Peak()", optional=True)
    )

    lower_is_better: bool = attrs.field(default=False, kw_only=True, validator=checked(check_flag))
    """Whether rules that seek or test for the best arm take that to be the lowest."""

    @property
    def acting(self) -> "Design":
        """The rules as they really act: simplified, and mirrored if lower is better."""
        rules = (self.sampler.simplified(), self.stopping, self.chooser)
        sampler, stopping, chooser = map(mirrored, rules) if self.lower_is_better else rules
        return Design(sampler, stopping, chooser, self.rewinder)

    def __str__(self) -> str:
        rules = (self.sampler, self.stopping, self.chooser, self.rewinder)
        words = ("", " until ", ", choosing ", ", rewound to ")
        text = "".join(f"{word}{rule}" for word, rule in zip(words, rules, strict=True) if rule)
        return text + ", where lower is better" * self.lower_is_better

    def _described(self) -> dict[str, Any]:
        """As in an experiment file."""
        return {**attrs.asdict(self, recurse=False), "stopping": self.stopping.written}

    @property
    def rules(self) -> tuple[Rule, ...]:
        """Every single rule, in the order in which they act."""
        rules = (self.sampler, *self.stopping.parts, self.chooser, self.rewinder)
        return tuple(rule for rule in rules if rule is not None)

    def check(self, arms: int | Sequence[Arm]) -> None:
        """Raise `InputError` unless every rule suits these arms, or this number of arms."""
        n_arms = arms if isinstance(arms, int) else len(arms)
        for part in (*self.rules, *(() if isinstance(arms, int) else arms)):
            part._check_present()
        if self.stopping.drops_arms:
            self.sampler.check_wrapped(self.stopping, n_arms)
            self._check_drops_come_late(n_arms)
        for rule in self.rules:
            rule.check(n_arms)
            if isinstance(rule, StoppingRule):
                rule.check_sampler(self.sampler, n_arms)
            if isinstance(arms, int) or rule.domain is Domain.REAL:
                continue
            for number, arm in enumerate(arms):
                if not rule.domain.covers(*arm.support, arm.whole_valued):
                    raise InputError(
                        f"{type(rule).__name__} is defined only for rewards that are "
                        f"{rule.domain.value}, but arm {number} is {arm!r}. "
                        f"Use other arms or another {rule.kind}."
                    )

    def _check_drops_come_late(self, n_arms: int) -> None:
        opening = self.sampler.initial_pulls * n_arms
        for rule in self.stopping.parts:
            # At the very start nothing has the data to drop an arm, however early it looks.
            if rule.drops_arms and n_arms <= rule.next_look(0) < opening:
                raise InputError(
                    f"{rule} can drop an arm at t = {rule.next_look(0)}, but the initial pulls go "
                    f"on to t = {opening} and take no notice. Look later, or use fewer of them."
                )

    def chooses_at_random(self, n_arms: int) -> bool:
        """Whether the chooser reads only which arms are eligible, and all are sure to be."""
        is_blind = self.chooser is not None and self.chooser.nonadaptive_once_all_pulled
        return is_blind and min(self.least_pulls(n_arms)) > 0 and not self.stopping.drops_arms

    def least_pulls(self, n_arms: int) -> tuple[int, ...]:
        """The pulls that each arm is sure to have when the run stops."""
        if self.stopping.drops_arms:
            # An arm can be dropped at the first look, and has only its pulls until then.
            t = min(self.stopping.earliest(n_arms), *(r.next_look(0) for r in self.stopping.parts))
            return tuple(self.sampler.least_pulls(t, arm, n_arms) for arm in range(n_arms))
        stops = [(rule.earliest(n_arms), rule.least_pulls()) for rule in self.stopping.parts]
        return tuple(
            min(max(self.sampler.least_pulls(t, arm, n_arms), least) for t, least in stops)
            for arm in range(n_arms)
        )


class Strategy(abc.ABC):
    """A declaration about a sampler, a stopping rule and a chooser taken together."""

    __slots__ = ()

    @property
    def name(self) -> str:
        """What a prediction calls this declaration."""
        return type(self).__name__

    @abc.abstractmethod
    def monotonicity(self, design: Design, arm: int, n_arms: int) -> Monotonicity:
        """How ``1(the arm is chosen) / its pulls`` responds to the arm's rewards.

        Return ``OPTIMISTIC`` if it never falls (an increasing strategy), ``PESSIMISTIC`` if it
        never rises, and ``UNKNOWN`` for any design that the declaration does not cover.
        For a design with no chooser, the claim is about ``1 / its pulls``. Ignore the rewinder.
        """
