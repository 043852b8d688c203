"""Calling the kernels of exact enumeration, compiled or as Python."""

import types
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.compilable import call_kernel
from adaptive_bias.engine.block import FAILED
from adaptive_bias.engine.cache import Compiled, compiled
from adaptive_bias.engine.fingerprint import digest
from adaptive_bias.engine.kernels import KernelFunction
from adaptive_bias.engine.moments import Floats
from adaptive_bias.engine.records import Layout, address_of, pack, record_of
from adaptive_bias.errors import RuleError
from adaptive_bias.rules import Rule, StoppingRule
from adaptive_bias.rules.mirrors import name_of

Keys = NDArray[np.int64]


def _flat(work: dict[str, Any]) -> dict[str, Any]:
    """In alphabetical order, as records are packed, and with arrays as bare buffers."""
    return {
        name: value.reshape(-1).data if isinstance(value, np.ndarray) else value
        for name, value in sorted(work.items())
    }


class Call:
    """A kernel whose one record holds named numbers and arrays, and perhaps a rule.

    The kernel has the name of the rule's method that it calls.
    """

    def __init__(
        self, kernel: KernelFunction, example: dict[str, Any], rule: Rule | None, native: bool
    ) -> None:
        self._kernel, self._rule = kernel, rule
        self._held = record_of(rule, (kernel.__name__,))
        own = record_of(types.SimpleNamespace(**_flat(example)), example).layout
        layout = Layout(
            digest(own.digest + self._held.layout.digest),
            {**own.fields, "rule": self._held.layout},
        )
        self.compiled = compiled(kernel, layout) if native else Compiled()

    def __call__(self, work: dict[str, Any], a: int, b: int, c: int) -> int:
        members = _flat(work)
        if self.compiled.address:
            words = pack([*members.values(), *self._held.values])
            result = call_kernel(self.compiled.address, 0, address_of(words), a, b, c)
            if result != FAILED:
                return result
        # Compiled code only stops at an error, so Python repeats the work to get its text.
        return self._kernel(None, [types.SimpleNamespace(**members, rule=self._rule)], a, b, c)


@attrs.define
class Question:
    """One method of a rule, to be asked about many states."""

    kernel: KernelFunction
    rule: Rule
    n_arms: int
    bits: int
    native: bool
    call: Call = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self.call = Call(self.kernel, self._work(np.zeros(1, np.int64)), self.rule, self.native)

    def _work(self, keys: Keys) -> dict[str, Any]:
        n_scratch = int(self.rule.scratch_size(self.n_arms))
        width = 1 if isinstance(self.rule, StoppingRule) else self.n_arms
        return {
            "bits": self.bits,
            "keys": keys,
            "n_arms": self.n_arms,
            "n_scratch": n_scratch,
            "out": np.zeros((len(keys), width)),
            # Padded, so that no two threads write to one cache line.
            "room": np.zeros(3 * self.n_arms + n_scratch + 16),
        }

    def ask(self, keys: Keys, t: int) -> Floats:
        """A row for each state: each arm's chance, or for a stopping rule 1 if it stops."""
        work = self._work(keys)
        try:
            self.call(work, t, len(keys), 0)
        except Exception as error:
            cause = error if isinstance(error, RuleError) else f"it raised {error!r}."
            method = f"{name_of(self.rule)}.{self.kernel.__name__}"
            raise RuleError(f"{method} failed at t = {t}: {cause}") from error
        out: Floats = work["out"]
        return out
