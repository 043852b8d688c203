"""The built-in stopping rules, a file per family."""
