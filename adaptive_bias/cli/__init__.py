"""The ``adaptive-bias`` command."""

from adaptive_bias.cli.program import execute, main

__all__ = ["execute", "main"]
