"""Rules, arms and whole-strategy declarations, found by name through pluggy hooks."""

from adaptive_bias.rules import Strategy
from adaptive_bias.rules.strategies import LilUCBStrategy


def strategies() -> tuple[Strategy, ...]:
    """Every declaration about a whole strategy."""
    return (LilUCBStrategy(),)
