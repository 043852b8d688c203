"""What plain Python needs in order to mean the same when the engine compiles it.

Engine code and rules are ordinary Python that never imports numba. Each function here has a
machine-code twin in `adaptive_bias.engine.intrinsics`.
"""

import ctypes
import numbers
import reprlib
from struct import Struct
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from adaptive_bias.errors import RuleError

_Class = TypeVar("_Class", bound=type)

FEW = 8
"""So many arms fit in a processor's registers."""

FEW_REALS = 32

STRUCTS: set[type] = set()
_REAL, _WORD = Struct("d"), Struct("Q")

Kernel = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 5)
RealFunction = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * 2)


def struct(cls: _Class) -> _Class:
    """Let compiled code build this attrs class (by position) and call its methods."""
    STRUCTS.add(cls)
    return cls


def u64(value: int) -> int:
    """The value as an unsigned 64-bit integer, wrapping round."""
    return value & 0xFFFF_FFFF_FFFF_FFFF


def signed(value: int) -> int:
    """64 bits as a signed integer."""
    return value - (value >> 63 << 64)


def bits_of(value: float) -> int:
    """A float's 64 bits."""
    bits: int = _WORD.unpack(_REAL.pack(value))[0]
    return bits


def from_bits(bits: int) -> float:
    """The float with these 64 bits."""
    value: float = _REAL.unpack(_WORD.pack(bits))[0]
    return value


def rarely() -> None:
    """Mark the calling function as a rare path, to be kept out of the loops that call it."""


def counter() -> list[int]:
    """One mutable integer, at 0. Compiled, it lasts until the calling function returns."""
    return [0]


def record(records: Any, number: int) -> Any:
    """One of the objects that a kernel was given."""
    return records[number]


def record_of_few(records: Any, number: int) -> Any:
    """`record`, among the first `FEW`. Compiled, it selects from all, which vectorises."""
    return records[number]


def few_reals() -> Any:
    """A buffer of `FEW_REALS` numbers, in any state. Compiled, they can live in registers."""
    return np.zeros(FEW_REALS).data


def window(buffer: Any, start: int, size: int) -> NDArray[np.float64]:
    """Part of a flat buffer, as an array."""
    return np.asarray(buffer[start : start + size])


def call_kernel(address: int, block: int, rules: int, t: int, active: int, part: int) -> int:
    """Call the kernel at an address."""
    return int(Kernel(address)(block, rules, t, active, part))


def call_real(address: int, a: float, b: float) -> float:
    """Call the function of two numbers at an address."""
    return float(RealFunction(address)(a, b))


def reject(message: str, *values: object) -> None:
    """Fail. Compiled code only stops; the engine then repeats the step in Python for the text."""
    raise RuleError(message.format(*values))


def as_whole(value: Any) -> int:
    """What a rule returned, if it is an integer."""
    if type(value) is not int and not isinstance(value, numbers.Integral):
        reject("it returned {}. Return an integer.", reprlib.repr(value))
    return int(value)


def as_real(value: Any) -> float:
    """What a rule returned, if it is a number."""
    if type(value) is not float and not isinstance(value, numbers.Real | np.bool_):
        reject("it returned {}. Return a number.", reprlib.repr(value))
    return float(value)


def as_truth(value: Any) -> bool:
    """What a rule returned, if it is True or False."""
    if type(value) is not bool and not isinstance(value, np.bool_):
        reject("it returned {}. Return True or False.", reprlib.repr(value))
    return bool(value)
