"""The hooks that a plugin may implement, in a module named by an entry point."""

from collections.abc import Iterable

import pluggy

from adaptive_bias.arms import Arm
from adaptive_bias.logs.estimator import Estimator
from adaptive_bias.rules import Rule, Strategy

GROUP = "adaptive_bias"
"""The entry-point group."""

hookimpl = pluggy.HookimplMarker(GROUP)
"""Marks a plugin's function as one of the hooks."""

_hookspec = pluggy.HookspecMarker(GROUP)


@_hookspec
def adaptive_bias_rules() -> Iterable[type[Rule]]:
    """Classes of samplers, stopping rules, choosers and rewinders, known by their class names."""
    return ()


@_hookspec
def adaptive_bias_arms() -> Iterable[type[Arm]]:
    """Classes of reward distributions, known by their class names."""
    return ()


@_hookspec
def adaptive_bias_strategies() -> Iterable[Strategy]:
    """Declarations about whole strategies, as instances. Every prediction consults them."""
    return ()


@_hookspec
def adaptive_bias_estimators() -> Iterable[type[Estimator]]:
    """Classes of estimators for real logs, known by their class names."""
    return ()
