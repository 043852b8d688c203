"""The upper tail of the standard normal law, however far out."""

import math

import adaptive_bias as ab


def log_tail(z: float) -> float:
    """The log of the chance of exceeding ``z``."""
    if z < 37:
        return math.log(0.5 * math.erfc(z / math.sqrt(2)))
    # Here erfc underflows, and two terms of Mills's series are good to about 1e-6.
    return -0.5 * z * z - math.log(z * math.sqrt(2 * math.pi)) - 1 / (z * z)


def draw_above(z: float, random: ab.Random) -> float:
    """A draw, given that it exceeds ``z``."""
    while True:
        if z < 0.5:
            draw = random.normal()
            if draw > z:
                return draw
        else:
            # At z + e the density is the exponential's with rate z, times exp(-e² / 2).
            excess = random.exponential() / z
            if excess * excess < 2 * random.exponential():
                return z + excess
