"""Pure mathematics: what the theorems say about a design, without running it."""

from adaptive_bias.theory import bounds

__all__ = ["bounds"]
