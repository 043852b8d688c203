"""Stages: a kernel together with the rule, or the like arms, that it runs."""

import functools
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Arm, ScipyArm
from adaptive_bias.compilable import FEW
from adaptive_bias.engine import kernels
from adaptive_bias.engine.cache import compiled
from adaptive_bias.engine.kernels import KernelFunction
from adaptive_bias.engine.records import Record, pack, record_like, record_of
from adaptive_bias.rules.base import is_built_in


@attrs.frozen(eq=False)
class Stage:
    """A kernel, ready to be called."""

    kernel: KernelFunction
    method: str
    parts: Sequence[Any]
    records: Sequence[Record] = ()
    words: NDArray[np.int64] = attrs.Factory(lambda: pack([]))
    address: int = 0
    """The compiled kernel, or 0 if it runs as Python."""
    fallback: str | None = None
    """Why it could not be compiled."""

    @property
    def runs_python(self) -> bool:
        """Whether Python is called once for each lane."""
        return not self.address and self.kernel is not kernels.draw_quantiles

    def may_use(self, *names: str) -> bool:
        """Whether the code could name any of these. Python can name anything."""
        return not self.records[0].names.isdisjoint(names) if self.address else self.runs_python


def _stage(
    kernel: KernelFunction,
    method: str,
    parts: list[Any],
    records: list[Record],
    native: bool,
    unroll: int = 0,
) -> Stage:
    if not native:
        return Stage(kernel, method, parts, records)
    result = compiled(kernels.unrolled(kernel, unroll) if unroll else kernel, records[0].layout)
    words = pack([value for record in records for value in record.values])
    if kernel is kernels.draw:  # It reads a few records, however many there are.
        words = np.resize(words, len(words) * -(-FEW // len(records)))
    failure = result.failure
    if failure and "memory" in records[0].names:
        failure = "it uses history.memory, which holds Python objects"
    return Stage(kernel, method, parts, records, words, result.address, failure)


@functools.cache
def engine_stage(kernel: KernelFunction) -> Stage:
    """The stage of one of the engine's own kernels."""
    return _stage(kernel, kernel.__name__, [None], [record_of(None, ())], True)


def rule_stage(
    kernel: KernelFunction, method: str, rule: object, native: bool, unroll: int = 0
) -> Stage:
    """The stage of one method of a rule, compiled for ``unroll`` arms if it loops over them."""
    record = record_of(rule, (method, "has_prior"))
    loops = kernel is kernels.weigh or (kernel is not kernels.index and "n_arms" in record.names)
    return _stage(kernel, method, [rule], [record], native, unroll * loops)


def arm_stages(
    arms: Sequence[Arm], native: bool, unroll: int, kernel: KernelFunction, method: str
) -> tuple[list[Stage], NDArray[np.int64], NDArray[np.int64]]:
    """A stage for each group of arms that compile alike; each arm's group; its place in that."""
    members: dict[object, list[tuple[int, Record]]] = {}
    models: dict[type, Record] = {}
    for number, arm in enumerate(arms):
        is_scipy, model = type(arm) is ScipyArm, models.get(type(arm))
        if not (record := model and record_like(model, arm)):
            record = record_of(arm, () if is_scipy else (method,))
            if is_built_in(arm):  # Its code does not depend on its parameters.
                models[type(arm)] = record
        members.setdefault(None if is_scipy else record.layout, []).append((number, record))
    group_of, member_of = np.zeros((2, max(len(arms), 1)), dtype=np.int64)
    stages = []
    for group, (layout, entries) in enumerate(members.items()):
        numbers = [number for number, _ in entries]
        group_of[numbers], member_of[numbers] = group, range(len(numbers))
        parts, records = [arms[number] for number in numbers], [record for _, record in entries]
        if layout is None:
            stages.append(Stage(kernels.draw_quantiles, "draw", parts))
        else:
            name, n_arms = method.removesuffix("_at"), unroll if len(members) == 1 else 0
            stages.append(_stage(kernel, name, parts, records, native, n_arms))
    return stages, group_of, member_of
