"""Rules, arms and whole-strategy declarations, found by name through pluggy hooks."""

from adaptive_bias.registry.catalogue import BrokenPlugin, Catalogue, Entry
from adaptive_bias.registry.hooks import hookimpl
from adaptive_bias.registry.loading import installed, installed_with, strategies
from adaptive_bias.registry.references import resolve

__all__ = [
    "BrokenPlugin",
    "Catalogue",
    "Entry",
    "hookimpl",
    "installed",
    "installed_with",
    "resolve",
    "strategies",
]
