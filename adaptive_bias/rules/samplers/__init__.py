"""The built-in samplers, a file per family."""
