"""Counter-based random numbers: every draw is a pure function of where it is used."""

from adaptive_bias.randomness.stream import Random

__all__ = ["Random"]
