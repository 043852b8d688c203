"""Real logs: reading them, and the contract of the estimators that act on them."""
