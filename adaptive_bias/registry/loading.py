"""Loading the plugins one by one, so that a broken one disables only itself.

pluggy's own loader stops at the first plugin that fails, and silently skips one whose entry point
has the name of another's. So each plugin gets a manager of its own here.
"""

import functools
import importlib.metadata
import inspect
import logging
import reprlib
from collections.abc import Iterable, Iterator
from typing import Any

import pluggy

from adaptive_bias.arms import Arm
from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.logs.estimator import Estimator
from adaptive_bias.registry import built_in, hooks
from adaptive_bias.registry.catalogue import BrokenPlugin, Catalogue, Entry
from adaptive_bias.report.document import printable
from adaptive_bias.rules import Chooser, Rewinder, Sampler, StoppingRule, Strategy

BUILT_IN = "adaptive-bias (built in)"
"""The origin of the library's own entries."""

_BASES: dict[str, tuple[type, ...]] = {
    "adaptive_bias_rules": (Sampler, StoppingRule, Chooser, Rewinder),
    "adaptive_bias_arms": (Arm,),
    "adaptive_bias_strategies": (Strategy,),
    "adaptive_bias_estimators": (Estimator,),
}


@functools.cache
def installed() -> Catalogue:
    """The built-ins and all installed plugins, loaded once. Broken ones are logged as warnings."""
    entries, broken = list(_entries(built_in, BUILT_IN)), []
    for point in sorted(importlib.metadata.entry_points(group=hooks.GROUP), key=_origin):
        try:
            entries += list(_entries(point.load(), _origin(point)))
        except (Exception, SystemExit) as error:
            cause = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            broken.append(BrokenPlugin(_origin(point), f"{cause}{error}".rstrip(". ")))
            logging.getLogger("adaptive_bias").warning("%s", printable(str(broken[-1])))
    # Offering one object twice is no clash: the first to offer it is its origin.
    distinct: dict[int, Entry] = {}
    for entry in entries:
        distinct.setdefault(id(entry.value), entry)
    return Catalogue(tuple(distinct.values()), tuple(broken))


def installed_with(more_built_ins: object) -> Catalogue:
    """`installed`, and the built-ins of a layer that this one may not import."""
    rest = installed()
    return Catalogue((*rest.entries, *_entries(more_built_ins, BUILT_IN)), rest.broken)


def strategies() -> tuple[Strategy, ...]:
    """Every declaration about a whole strategy."""
    return installed().strategies


def _origin(point: importlib.metadata.EntryPoint) -> str:
    package = f"{point.dist.name} {point.dist.version}" if point.dist else point.name
    return f"{package} ({point.value})"


def _entries(plugin: object, origin: str) -> Iterator[Entry]:
    manager = pluggy.PluginManager(hooks.GROUP)
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    implemented = manager.get_hookcallers(plugin)
    if not implemented:
        raise InputError(f"it has no hook. Mark one of {', '.join(_BASES)} with @hookimpl")
    for hook in implemented:
        if hook.name not in _BASES:
            raise InputError(f"{hook.name} is not a hook. {suggestion(hook.name, _BASES)}")
        # pluggy drops a result of None, which is what a forgotten `return` gives.
        for offered in hook() or [None]:
            if isinstance(offered, str) or not isinstance(offered, Iterable):
                raise InputError(f"{hook.name} returned {reprlib.repr(offered)}, not a list")
            yield from (Entry(_name(hook.name, value), value, origin) for value in offered)


def _name(hook: str, value: Any) -> str:
    """The name of something that a hook returned, once it has proved fit for that hook."""
    bases = _BASES[hook]
    if Strategy in bases:
        if isinstance(value, Strategy):
            return str(value.name)
        wanted = "an instance of Strategy"
    elif isinstance(value, type) and issubclass(value, bases):
        if not inspect.isabstract(value):
            return value.__name__
        wanted = f"complete: it lacks {', '.join(sorted(vars(value)['__abstractmethods__']))}"
    else:
        wanted = f"a subclass of {' or '.join(base.__name__ for base in bases)}"
    shown = f"the class {value.__name__}" if isinstance(value, type) else reprlib.repr(value)
    raise InputError(f"{hook} returned {shown}, which is not {wanted}")
