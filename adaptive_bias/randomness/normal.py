"""Standard normal draws by the ziggurat method (Marsaglia and Tsang 2000)."""

import math

import numpy as np
from numpy.typing import NDArray

from adaptive_bias.compilable import u64
from adaptive_bias.randomness.keys import mix, next_key, uniform

LAYERS = 1024
TAIL_START = 4.038849846109504
"""Where the tail must start for 1024 layers of equal area to end exactly at the mode."""


def _layer_edges() -> NDArray[np.float64]:
    height = math.exp(-0.5 * TAIL_START**2)
    area = TAIL_START * height + math.sqrt(math.pi / 2) * math.erfc(TAIL_START / math.sqrt(2))
    edges = [area / height, TAIL_START]
    while len(edges) < LAYERS:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


EDGES = _layer_edges()
_HEIGHTS = np.array([math.exp(-0.5 * edge**2) for edge in EDGES])


def layer_of(bits: int) -> int:
    """The layer that these bits pick."""
    return bits & u64(LAYERS - 1)


def position_of(bits: int) -> float:
    """Where across its layer these bits fall, from -1 to 1."""
    return ((bits >> 12) + (0.5 - 2.0**51)) * 2.0**-51


def inside(layer: int, candidate: float) -> bool:
    """Whether a candidate is accepted at once, as 99.6% are."""
    return abs(candidate) < float(EDGES[u64(layer + u64(1))])


def normal(key: int) -> float:
    """A standard normal draw."""
    while True:
        bits = mix(key)
        layer = layer_of(bits)
        candidate = position_of(bits) * float(EDGES[layer])
        if inside(layer, candidate):
            return candidate
        key = next_key(key)
        if layer == 0:
            return math.copysign(_tail(key), candidate)
        low, high = _HEIGHTS[layer], _HEIGHTS[u64(layer + u64(1))]
        if low + uniform(key) * (high - low) < math.exp(-0.5 * candidate * candidate):
            return candidate
        key = next_key(key)


def _tail(key: int) -> float:
    while True:
        excess = -math.log(uniform(key)) / TAIL_START
        key = next_key(key)
        if -2 * math.log(uniform(key)) > excess * excess:
            return TAIL_START + excess
        key = next_key(key)
