"""Elementary functions in plain arithmetic, so that a loop which calls them can vectorise.

A call into the C library keeps a loop scalar. These are minimax polynomials, good to about one
unit in the last place, and give the same bits in Python as when compiled.
"""

from adaptive_bias.compilable import bits_of, from_bits, u64

_ONE, _ROOT_HALF, _TWO_TO_52 = 0x3FF0000000000000, 0x3FE6A09E667F3BCD, 0x4330000000000000
_FRACTION = 2**52 - 1
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52
"""Adding this rounds a number to a whole one, and leaves that in the low bits."""


def log(x: float) -> float:
    """The natural logarithm of a finite number from 1e-307 up. At 0 it is -709.09."""
    bits = u64(bits_of(x) + (_ONE - _ROOT_HALF))
    power = from_bits(u64(bits >> 52 | _TWO_TO_52)) - (2.0**52 + 1023)
    f = from_bits(u64((bits & _FRACTION) + _ROOT_HALF)) - 1
    s = f / (2 + f)
    z = s * s
    w = z * z
    low = 0.666666666666667 + 0.3999999999989949 * z
    low += w * (0.2857142862598255 + 0.22222211133642084 * z)
    high = 0.18182889209266595 + 0.1533171880828007 * z + 0.14616484198366603 * w
    return power * (_LN2_HIGH + _LN2_LOW) + (f - s * (f - z * (low + w * w * high)))


def exp(x: float) -> float:
    """``e ** x``. It is 0 below -708, and stays at its value for 709 above that."""
    held = min(max(x, -708.0), 709.0)
    rounded = held * 1.4426950408889634 + _ROUNDER
    power = rounded - _ROUNDER
    r = held - power * _LN2_HIGH - power * _LN2_LOW
    z = r * r
    w = z * z
    low = 0.5000000000000001 + 0.16666666666666669 * r
    low += z * (0.041666666666624136 + 0.008333333333330063 * r)
    high = 0.001388888891720967 + 0.00019841269863050506 * r
    high += z * (2.4801521302241082e-05 + 2.7557268464831627e-06 * r)
    high += w * (2.7620085455018414e-07 + 2.510038319586702e-08 * r)
    value = (1 + (r + z * (low + w * high))) * from_bits(u64((bits_of(rounded) << 52) + _ONE))
    return 0.0 if x < -708 else value
