"""A design and its arms, made ready to run: one stage for each rule and each kind of arm."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Arm, ScipyArm
from adaptive_bias.engine import kernels
from adaptive_bias.engine.block import ABSENT, GENERAL, OWN_INDEX, ROUND_INDEX, SCORED
from adaptive_bias.engine.cache import compiled
from adaptive_bias.engine.driver import drive
from adaptive_bias.engine.fingerprint import reads_arguments
from adaptive_bias.engine.records import Record, pack, record_of
from adaptive_bias.parameters import check_real, check_whole
from adaptive_bias.rules import (
    Design,
    IndexSampler,
    Rewinder,
    Sampler,
    ScoreRewinder,
    WeightedSampler,
)

MAX_SCRATCH = 10_000_000

KernelFunction = Callable[[Any, Any, int, int, int], int]


@attrs.frozen(eq=False)
class Stage:
    """A kernel and the rule, or the like arms, that it runs."""

    kernel: KernelFunction
    method: str
    parts: Sequence[Any]
    records: Sequence[Record] = ()
    words: NDArray[np.int64] = attrs.Factory(lambda: pack([]))
    address: int = 0
    """The compiled kernel, or 0 if it runs as Python."""
    fallback: str | None = None
    """Why it could not be compiled."""

    def may_use(self, *names: str) -> bool:
        """Whether the code could name any of these. Python can name anything."""
        if self.address:
            return not self.records[0].names.isdisjoint(names)
        return self.kernel is not kernels.draw_quantiles


@attrs.define(eq=False, kw_only=True)
class Program:
    """Stages in the order of `adaptive_bias.engine.block`, and how to drive them."""

    design: Design
    n_arms: int
    driver: int
    rules: list[Stage | None]
    groups: list[Stage]
    group_of: NDArray[np.int64]
    member_of: NDArray[np.int64]
    sampling: int
    rewinding: int
    initial_rounds: int
    exploration: float
    scratch_start: NDArray[np.int64]
    length_seen: int = 0
    """The longest run that needed more room than was first given. Only a hint."""

    @property
    def stages(self) -> list[Stage]:
        """Every stage that is present."""
        return [stage for stage in (*self.rules, *self.groups) if stage]

    @property
    def fallbacks(self) -> dict[str, str]:
        """Why each rule or arm that could not be compiled runs as Python."""
        return {type(s.parts[0]).__name__: s.fallback for s in self.stages if s.fallback}

    @property
    def runs_python(self) -> bool:
        """Whether any rule or arm is called from Python one lane at a time."""
        return any(not s.address and s.kernel is not kernels.draw_quantiles for s in self.stages)

    def rules_may_use(self, *names: str) -> bool:
        """Whether any rule could name any of these."""
        return any(stage.may_use(*names) for stage in self.rules if stage)


def prepare(design: Design, arms: int | Sequence[Arm], *, native: bool = True) -> Program:
    """Compile what can be. With only a number of arms, rewards must come from tables."""
    n_arms = arms if isinstance(arms, int) else len(arms)
    sampler, chooser, rewinder = design.sampler, design.chooser, design.rewinder
    sampling, sampler_kernel, sampler_method = _sampling(sampler)
    rewinding, rewinder_kernel, rewinder_method = _rewinding(rewinder)
    wanted = [
        (sampler_kernel, sampler_method, sampler),
        (kernels.choose, "choose", chooser),
        (rewinder_kernel, rewinder_method, rewinder),
        *((kernels.stop, "should_stop", rule) for rule in design.stopping.parts),
    ]
    rules = [
        None
        if rule is None
        else _stage(kernel, method, [rule], [record_of(rule, (method, "has_prior"))], native)
        for kernel, method, rule in wanted
    ]
    scratch = [0 if rule is None else _scratch_size(rule, n_arms) for _, _, rule in wanted]
    groups, group_of, member_of = _group(() if isinstance(arms, int) else arms, native)
    name = type(sampler).__name__
    exploration = sampler.exploration if isinstance(sampler, IndexSampler) else 0.0
    return Program(
        design=design,
        n_arms=n_arms,
        driver=compiled(drive, record_of(None, ()).layout).address,
        rules=rules,
        groups=groups,
        group_of=group_of,
        member_of=member_of,
        sampling=sampling,
        rewinding=rewinding,
        initial_rounds=n_arms * check_whole(f"{name}'s initial_pulls", sampler.initial_pulls),
        exploration=check_real(f"{name}'s exploration", exploration, least=0, most=1),
        scratch_start=np.cumsum([0, *scratch], dtype=np.int64),
    )


def _scratch_size(rule: Any, n_arms: int) -> int:
    name = f"{type(rule).__name__}'s scratch_size"
    return check_whole(name, rule.scratch_size(n_arms), most=MAX_SCRATCH)


def _sampling(sampler: Sampler) -> tuple[int, KernelFunction, str]:
    select: object = type(sampler).select
    if isinstance(sampler, IndexSampler) and select is IndexSampler.select:
        code = getattr(getattr(sampler.index, "__func__", None), "__code__", None)
        # An index that reads neither t nor random changes only when its arm is pulled.
        changes_each_round = code is None or reads_arguments(code, (2, 3))
        return ROUND_INDEX if changes_each_round else OWN_INDEX, kernels.index, "index"
    if select is WeightedSampler.select:
        return GENERAL, kernels.weigh, "weigh"
    return GENERAL, kernels.select, "select"


def _rewinding(rewinder: Rewinder | None) -> tuple[int, KernelFunction, str]:
    if rewinder is not None and type(rewinder).rewind is ScoreRewinder.rewind:
        return SCORED, kernels.score, "score"
    return ABSENT if rewinder is None else GENERAL, kernels.rewind, "rewind"


def _stage(
    kernel: KernelFunction, method: str, parts: list[Any], records: list[Record], native: bool
) -> Stage:
    if not native:
        return Stage(kernel, method, parts)
    result = compiled(kernel, records[0].layout)
    words = pack([value for record in records for value in record.values])
    return Stage(kernel, method, parts, records, words, result.address, result.failure)


def _group(
    arms: Sequence[Arm], native: bool
) -> tuple[list[Stage], NDArray[np.int64], NDArray[np.int64]]:
    """Arms that compile to the same code share a stage."""
    members: dict[object, list[tuple[int, Record]]] = {}
    for number, arm in enumerate(arms):
        is_scipy = type(arm) is ScipyArm
        record = record_of(arm, () if is_scipy else ("draw",))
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
            stages.append(_stage(kernels.draw, "draw", parts, records, native))
    return stages, group_of, member_of
