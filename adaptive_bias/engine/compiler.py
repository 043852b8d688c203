"""Compiling one kernel with numba, or saying why it cannot be done."""

import re
import warnings
from typing import Any

import numba
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from adaptive_bias.engine.block import FAILED
from adaptive_bias.engine.records import Layout
from adaptive_bias.engine.structs import BlockType, records_at
from adaptive_bias.engine.translate import LIBRARY, struct_type


class NotCompilable(Exception):
    """numba refused a rule. The refusal is ``lasting`` if it is sure to happen again."""

    def __init__(self, error: Exception) -> None:
        super().__init__(_explain(error))
        self.lasting = isinstance(error, NumbaError | UnsupportedBytecodeError)


def compile_kernel(kernel: Any, rule: Layout) -> Any:
    """A C function of five integers that runs the kernel, and returns `FAILED` if it raises."""
    try:
        body = LIBRARY.dispatcher(kernel)
        blocks_at, rules_at = records_at(BlockType()), records_at(struct_type(rule))

        def entry(block: int, rules: int, t: int, active: int, part: int) -> Any:
            try:
                return body(blocks_at(block), rules_at(rules), t, active, part)
            except Exception:
                return FAILED

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", numba.NumbaWarning)
            return numba.cfunc(numba.int64(*[numba.int64] * 5))(entry)
    except Exception as error:  # numba refuses some code with plain Python errors.
        raise NotCompilable(error) from error


def _explain(error: Exception) -> str:
    """The one line of numba's long report that a rule's author needs."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    for pattern, reason in (
        (r"Untyped global name '(\w+)'", "it uses {!r}, which numba cannot compile"),
        (r"Cannot determine Numba type of <class '[\w.]*Uncompilable", "it uses a Python object"),
        (r"Unknown attribute '(\w+)'", "it uses .{}, which numba cannot compile"),
        (r"Cannot resolve setattr: .*\)\.(\w+) =", "it assigns to .{}"),
        (r"Use of unsupported NumPy function '([\w.]+)'", "numba does not support {}"),
        (r"unsupported opcode \(LOAD_SUPER_ATTR", "it uses 'super', which numba cannot compile"),
        (r"Use of unsupported opcode \((\w+)\)", "numba does not support the statement {}"),
        (r"intrinsic convert>\) found for signature:\s+>>> convert\((.*)\)", "it returns {}"),
    ):
        if found := re.search(pattern, text):
            return reason.format(*found.groups())
    calls = re.findall(r">>> (.*)", text)
    if calls:
        return f"numba cannot compile {re.sub(r'_[0-9a-f]{32}', '', calls[-1])[:200]}"
    lines = [line.strip() for line in text.splitlines() if not line.startswith("Failed in")]
    return f"numba reports: {next(filter(None, lines), type(error).__name__)[:200]}"
