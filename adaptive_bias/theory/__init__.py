"""Pure mathematics: what the theorems say about a design, without running it."""
