"""Published examples and experiments, run again and compared with what they should give."""

from adaptive_bias.reproduction.result import Reproduction
from adaptive_bias.reproduction.runner import CASES, reproduce

__all__ = ["CASES", "Reproduction", "reproduce"]
