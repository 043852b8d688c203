"""Making a policy repeatable although it draws from ``random`` or ``numpy.random``."""

import contextlib
import random
import threading
from collections.abc import Iterator

import numpy as np
from numpy.random import (  # type: ignore[attr-defined,unused-ignore]
    get_bit_generator,
    set_bit_generator,
)

# Workers are threads, and they all share the two generators.
_LOCK = threading.RLock()
# Swapped in whole, since copying NumPy's state out and back costs more than most policies do.
_STAND_IN = np.random.MT19937(0)


@contextlib.contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed Python's and NumPy's global generators, and afterwards put the user's back."""
    with _LOCK:
        python_state, numpy_generator = random.getstate(), get_bit_generator()
        try:
            set_bit_generator(_STAND_IN)
            np.random.seed(seed)
            random.seed(seed)
            yield
        finally:
            random.setstate(python_state)
            set_bit_generator(numpy_generator)
