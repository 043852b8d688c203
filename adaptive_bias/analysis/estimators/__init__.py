"""The built-in estimators, a file per family."""
