"""The adapter for any object that can choose and update."""

import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import attrs

import adaptive_bias as ab
from adaptive_bias_policies.adapter import Adapter


@attrs.frozen
class PolicySampler(Adapter):
    """Samples as a policy object does. `Adapter` describes the other parameters.

    Parameters
    ----------
    factory
        ``factory(n_arms, seed)`` returns a new policy. It is called once in each run.
    choose
        The name of the method that returns an arm, or a function of ``(policy)``.
    update
        The name of the method that takes ``(arm, reward)``, or a function of
        ``(policy, arm, reward)``.
    domain
        The rewards that the policy is defined for.
    """

    factory: Callable[[int, int], Any]
    choose: str | Callable[[Any], Any] = "choose"
    update: str | Callable[[Any, Any, float], object] = "update"
    domain: ab.Domain = attrs.field(  # type: ignore[misc]
        default=ab.Domain.REAL, kw_only=True, validator=attrs.validators.instance_of(ab.Domain)
    )

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if not callable(self.factory):
            raise ab.InputError(
                f"factory is {reprlib.repr(self.factory)}, which cannot be called. Each run needs "
                "a policy of its own: give a function like `lambda n_arms, seed: Policy(n_arms)`."
            )

    def _start(self, labels: Sequence[Any], seed: int, pulls: Sequence[tuple[Any, float]]) -> Any:
        policy = self.factory(len(labels), seed)
        for label, reward in pulls:
            self._learn(policy, label, reward)
        return policy

    def _learn(self, policy: Any, label: Any, reward: float) -> None:
        _call(policy, "update", self.update, label, reward)

    def _ask(self, policy: Any) -> Any:
        return _call(policy, "choose", self.choose)


def _call(policy: Any, role: str, method: str | Callable[..., Any], *arguments: object) -> Any:
    if callable(method):
        return method(policy, *arguments)
    if not hasattr(policy, method):
        raise ab.RuleError(
            f"the policy, a {type(policy).__name__}, has no method {method!r}. "
            f'Name the right one with {role}="...".'
        )
    return getattr(policy, method)(*arguments)
