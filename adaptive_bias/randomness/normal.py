"""Standard normal draws by the ziggurat method (Marsaglia and Tsang 2000)."""

import math

import numpy as np
from numpy.typing import NDArray

from adaptive_bias.compilable import rarely, signed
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
_SCALES = EDGES * 2.0**-63


def normal(key: int) -> float:
    """A standard normal draw."""
    bits = signed(mix(key))
    candidate, is_sure = normal_candidate(bits)
    return candidate if is_sure else _at_edge(key, bits & (LAYERS - 1), candidate)


def normal_candidate(bits: int) -> tuple[float, bool]:
    """The candidate made of a key's bits, and whether it is under the layer above, as 99.6% are."""
    layer = bits & (LAYERS - 1)
    candidate = bits * float(_SCALES[layer])
    return candidate, abs(candidate) < EDGES[layer + 1]


def _at_edge(key: int, layer: int, candidate: float) -> float:
    rarely()
    while abs(candidate) >= EDGES[layer + 1]:
        key = next_key(key)
        if layer == 0:
            return math.copysign(_tail(key), candidate)
        height = _HEIGHTS[layer] + uniform(key) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
        if height < math.exp(-0.5 * candidate * candidate):
            break
        key = next_key(key)
        layer = signed(mix(key)) & (LAYERS - 1)
        candidate = signed(mix(key)) * float(_SCALES[layer])
    return candidate


def _tail(key: int) -> float:
    while True:
        excess = -math.log(uniform(key)) / TAIL_START
        key = next_key(key)
        if -2 * math.log(uniform(key)) > excess * excess:
            return TAIL_START + excess
        key = next_key(key)
