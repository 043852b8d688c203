"""Keys, and the function that turns a key into random bits.

A key is a sum of coordinates (run, stream, round or pull, arm, draw), each times its own odd
constant. Along any one coordinate the bits are therefore a SplitMix64 sequence (Steele, Lea
and Flood 2014, with Stafford's Mix13 finaliser).
"""

from adaptive_bias.compilable import u64

# The golden ratio, then fractional parts of square roots of primes (the SHA-512 constants).
_STEP = 0x9E3779B97F4A7C15
_ARM = 0xBB67AE8584CAA73B
_DRAW = 0xA54FF53A5F1D36F1
_STREAM = 0x9B05688C2B3E6C1F
_FIXED = 0xCBBB9D5DC1059ED9

# Stream 0 is the rewards, whose key is the run's own.
DRAW_STREAM = 1
EXPLORATION_STREAM = 2
FIRST_RULE_STREAM = 3


def mix(key: int) -> int:
    """64 random bits."""
    bits = u64((key ^ (key >> 30)) * 0xBF58476D1CE4E5B9)
    bits = u64((bits ^ (bits >> 27)) * 0x94D049BB133111EB)
    return bits ^ (bits >> 31)


def run_key(seed: int, run: int) -> int:
    """The key that all of one run's randomness derives from."""
    return mix(u64(mix(u64(u64(seed) + _STEP)) + u64(run) * _STEP))


def stream_key(run: int, stream: int) -> int:
    """The key of the rewards, or of one rule, within the run that has this key."""
    return u64(run + u64(stream) * _STREAM)


def step_key(stream: int, step: int, arm: int) -> int:
    """The key of one round or pull, and one arm, within a stream."""
    return u64(stream + u64(step) * _STEP + u64(arm) * _ARM)


def fixed_key(stream: int, first: int, second: int) -> int:
    """A key within a stream that belongs to no round."""
    return step_key(u64(stream + _FIXED), first, second)


def draw_key(step: int, draw: int) -> int:
    """The key of one of several draws at a step."""
    return u64(step + u64(draw) * _DRAW)


def next_key(key: int) -> int:
    """A fresh key for a draw that needs more bits. It is far from every other draw's key."""
    return mix(u64(key ^ _FIXED))


def uniform(key: int) -> float:
    """Uniform on the open interval (0, 1)."""
    return ((mix(key) >> 12) + 0.5) * 2.0**-52
