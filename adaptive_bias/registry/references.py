"""Lookup of what a person types on the command line. It can run code, so files never use it."""

import importlib
import os
import sys

from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.registry.catalogue import Bases, Entry, kind_of
from adaptive_bias.registry.loading import installed
from adaptive_bias.rules import Rule


def resolve(reference: str, bases: Bases = Rule) -> Entry:
    """A class by its registered name, or a class or an instance as ``module:name``.

    The module may be in the current folder.
    """
    module_name, colon, wanted = reference.partition(":")
    if not colon:
        return installed().find(reference, bases)
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # Last, so that a stray file cannot shadow a library.
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot import {module_name!r}: {type(error).__name__}: {error}. Give module:Class, "
            "for a module that is installed or in the current folder."
        ) from error
    offered = {
        name: value
        for name, value in vars(module).items()
        if issubclass(value if isinstance(value, type) else type(value), bases)
    }
    if wanted not in offered:
        fix = suggestion(wanted, offered) if offered else "Name a module that defines one."
        raise InputError(f"{module_name} has no {kind_of(bases)} named {wanted!r}. {fix}")
    return Entry(wanted, offered[wanted], f"the module {module_name}")
