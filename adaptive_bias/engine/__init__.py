"""The simulator. Importing it does not import numba; compiling the first kernel does."""
