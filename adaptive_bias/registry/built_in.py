"""The library's own rules, arms and strategies, offered through the same hooks as any plugin's."""

import inspect
from collections.abc import Iterable
from typing import Any

from adaptive_bias import arms, rules
from adaptive_bias.registry.hooks import hookimpl
from adaptive_bias.rules import strategies


def _concrete(candidates: Iterable[object], base: type) -> list[Any]:
    classes = (candidate for candidate in candidates if isinstance(candidate, type))
    return [
        cls
        for cls in classes
        if issubclass(cls, base) and cls is not base and not inspect.isabstract(cls)
    ]


@hookimpl
def adaptive_bias_rules() -> list[type[rules.Rule]]:
    return _concrete((getattr(rules, name) for name in rules.__all__), rules.Rule)


@hookimpl
def adaptive_bias_arms() -> list[type[arms.Arm]]:
    classes = _concrete((getattr(arms, name) for name in arms.__all__), arms.Arm)
    # A scipy arm goes by the name of its distribution.
    return [cls for cls in classes if cls is not arms.ScipyArm]


@hookimpl
def adaptive_bias_strategies() -> list[rules.Strategy]:
    return [cls() for cls in _concrete(vars(strategies).values(), rules.Strategy)]
