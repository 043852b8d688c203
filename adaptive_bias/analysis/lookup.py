"""Estimators by name: the built-in ones, and any that plugins offer."""

import inspect
import reprlib
from collections.abc import Iterable

from adaptive_bias import registry
from adaptive_bias.analysis import estimators
from adaptive_bias.errors import InputError
from adaptive_bias.logs.estimator import Estimator


class _BuiltIn:
    @registry.hookimpl
    def adaptive_bias_estimators(self) -> Iterable[type[Estimator]]:
        offered = (getattr(estimators, name) for name in estimators.__all__)
        return [cls for cls in offered if issubclass(cls, Estimator)]


def catalogue() -> registry.Catalogue:
    """Everything that is installed, the built-in estimators included."""
    return registry.installed_with(_BuiltIn())


def find(estimator: Estimator | str) -> Estimator:
    """An estimator itself, or the one that has this name, with its default parameters."""
    if isinstance(estimator, Estimator):
        return estimator
    if not isinstance(estimator, str):
        raise InputError(f"{reprlib.repr(estimator)} is not an estimator. Give one, or its name.")
    cls = catalogue().find(estimator, Estimator).cls
    if not _has_defaults(cls):
        raise InputError(f"{cls.__name__} needs parameters. Give it as {cls.__name__}(...).")
    found: Estimator = cls()
    return found


def every() -> list[Estimator]:
    """Each installed estimator that needs no parameters."""
    classes = (entry.cls for entry in catalogue().entries if issubclass(entry.cls, Estimator))
    return [cls() for cls in classes if _has_defaults(cls)]


def _has_defaults(cls: type) -> bool:
    return all(p.default is not p.empty for p in inspect.signature(cls).parameters.values())
