"""From a user's ``rng`` to the one integer that fixes a simulation."""

import secrets

import numpy as np

from adaptive_bias.parameters import check_whole

Seedlike = int | np.integer | np.random.Generator | np.random.SeedSequence | None

# Seeds that we draw fit a double, so that any JSON reader keeps them exact.
_DRAWN_BITS = 53


def seed_from(rng: Seedlike) -> int:
    """An integer is the seed itself. Otherwise one is drawn, and results record it."""
    if rng is None:
        return secrets.randbits(_DRAWN_BITS)
    if isinstance(rng, np.random.Generator | np.random.SeedSequence):
        return int(np.random.default_rng(rng).integers(2**_DRAWN_BITS))
    return check_whole("The seed (rng)", rng, most=2**63 - 1)
