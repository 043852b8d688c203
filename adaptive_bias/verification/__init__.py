"""Searching for counterexamples to what rules declare. A search can refute; it never proves."""
