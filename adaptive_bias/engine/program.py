"""A design and its arms, laid out as the steps that the driver takes."""

import itertools
from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Arm
from adaptive_bias.compilable import FEW
from adaptive_bias.engine import kernels, leaping, picking, recording, tournament, weights
from adaptive_bias.engine.block import FIRST_STOPPER
from adaptive_bias.engine.chances import READS_ORDER
from adaptive_bias.engine.driver import drive
from adaptive_bias.engine.kernels import KernelFunction
from adaptive_bias.engine.records import record_of
from adaptive_bias.engine.stages import (
    Stage,
    arm_stages,
    engine_stage,
    rule_stage,
)
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import MAX_PULLS, check_real, check_whole
from adaptive_bias.randomness.stream import HURRIED
from adaptive_bias.rules import (
    Design,
    IndexSampler,
    Rewinder,
    Rule,
    Sampler,
    ScoreRewinder,
    StoppingRule,
    WeightedSampler,
)
from adaptive_bias.rules.base import is_built_in
from adaptive_bias.rules.mirrors import MirroredIndex, name_of

MAX_SCRATCH = 10_000_000

_MOST_EARLY_PULLS = 2**15
_MOST_LOOKS = 1000
_MOST_SCANNED_ARMS = 32

_READS_ARM_ROWS = ("pulls", "total", "mean", "variance", "stats", "reward", "time_of", "drop")


@attrs.frozen
class Step:
    """One call of a stage in each of the rounds from ``from_t`` up to ``until_t``."""

    stage: Stage
    part: int = 0
    from_t: int = 0
    until_t: int = MAX_PULLS
    after_pull: bool = False
    """Whether the kernel's ``t`` counts the round's own pull."""
    looks: Sequence[int] = ()
    """Until the last of these values of ``t``, it is called at no others."""


def _own(kernel: KernelFunction, part: int = 0, from_t: int = 0, until_t: int = MAX_PULLS) -> Step:
    return Step(engine_stage(kernel), part, from_t, until_t)


class Program:
    """A design compiled as far as it can be.

    Parameters
    ----------
    arms
        The arms, or only their number if rewards will come from tables.
    native
        False runs every rule and arm as Python.
    overrides, keeps_path
        Whether batches may replace entries of X*, and whether outcomes include the path.
    by_batch
        Whether to play whole batches at once; None does so where that is possible and pays.
    early_totals
        Whether outcomes include each arm's total at its pulls 1, 2, 4, ... Not by batch.
    stops_on_cue
        Whether runs end at the batch's ``stop_times``, and the stopping rules are never asked.
    unrolled
        Whether to compile the rules for this number of arms, if it is small. The results are the
        same, and come sooner if there are enough runs to repay the compile.
    """

    def __init__(
        self,
        design: Design,
        arms: int | Sequence[Arm],
        *,
        native: bool = True,
        overrides: bool = False,
        keeps_path: bool = False,
        by_batch: bool | None = False,
        early_totals: bool = False,
        stops_on_cue: bool = False,
        unrolled: bool = False,
    ) -> None:
        self.design, self.acting = design, design.acting
        self.leap_times = [] if by_batch is False else _leaps(self.acting, arms, by_batch)
        self.returns_path = keeps_path = keeps_path and not self.leap_times
        design = self.acting
        self.n_arms = arms if isinstance(arms, int) else len(arms)
        longest = min(design.stopping.horizon() or MAX_PULLS, _MOST_EARLY_PULLS)
        keeps_early = early_totals and not self.leap_times
        self.n_early_totals = (longest - 1).bit_length() + 1 if keeps_early else 0
        self.length_seen = 0
        """The room that runs have turned out to need. Only a hint."""
        sampler, chooser, rewinder = design.sampler, design.chooser, design.rewinder
        name = type(sampler).__name__
        initial_pulls = check_whole(f"{name}'s initial_pulls", sampler.initial_pulls)
        self._opening = min(self.n_arms * initial_pulls, MAX_PULLS)
        kernel, method = _sampler_kernel(sampler, design.stopping.drops_arms, bool(self.leap_times))
        unroll = self.n_arms if unrolled and self.n_arms <= FEW and not self.leap_times else 0
        self.sampler = rule_stage(kernel, method, sampler, native, unroll)
        self.races = isinstance(arms, int) or overrides
        """Whether ties and weighted draws must be monotone in the rewards, which is slower."""
        self.has_indices = self.sampler.kernel is kernels.index
        exploration = getattr(sampler, "exploration", 0.0) if self.has_indices else 0.0
        self.exploration = check_real(f"{name}'s exploration", exploration, least=0, most=1)
        wants_tree = self._index_is_own and not self.races and self.n_arms > _MOST_SCANNED_ARMS
        self.leaves = 1 << (self.n_arms - 1).bit_length() if wants_tree else 0
        """The width of each run's tree of indices, or 0 for none."""
        self._stoppers = [
            rule_stage(kernels.stop, "should_stop", rule, native, unroll)
            for rule in design.stopping.parts
        ]
        self._chooser = chooser and rule_stage(kernels.choose, "choose", chooser, native)
        self._rewinder = rewinder and rule_stage(*_rewinder_kernel(rewinder), rewinder, native)
        self.groups, self.group_of, self.member_of = arm_stages(
            () if isinstance(arms, int) else arms,
            native,
            unroll,
            *(
                (leaping.draw_totals, "draw_total")
                if self.leap_times
                else (kernels.draw, "draw_at")
            ),
        )
        self.scratch_start = self._lay_out_scratch(
            [sampler, chooser, rewinder, *design.stopping.parts]
        )

        rules = [s for s in (self.sampler, *self._stoppers, self._chooser, self._rewinder) if s]
        self.stages = [*rules, *self.groups]
        self.keeps_variance = any(stage.may_use("variance") for stage in rules)
        self.keeps_pull_times = any(
            stage.kernel is kernels.rewind or stage.may_use("reward", "time_of") for stage in rules
        )
        reads_rounds = any(stage.may_use("arm_at", "reward_at") for stage in rules)
        self.keeps_pull_times &= not self.leap_times
        self.keeps_path = (
            keeps_path or self.keeps_pull_times or (reads_rounds and not self.leap_times)
        )

        self.driver = engine_stage(drive)
        if self.leap_times:
            playing = [
                Step(self.sampler, self._opening),
                *map(Step, self.groups, itertools.count()),
            ]
        else:
            playing = [*self._picking(), *self._rewarding(overrides), *self._reviewing()]
        self.round_steps = [*playing, *self._stopping(stops_on_cue)]
        finishers = (self._chooser, self._rewinder)
        last_steps = [Step(s) for s in finishers if s and s.kernel is not kernels.score]
        storing = [] if self.leap_times else [_own(picking.store_arms)]
        self.steps = [*self.round_steps, *storing, *last_steps]

    @property
    def fallbacks(self) -> dict[str, str]:
        """Why each rule or arm that could not be compiled runs as Python."""
        return {name_of(s.parts[0]): s.fallback for s in self.stages if s.fallback}

    @property
    def runs_python(self) -> bool:
        """Whether any rule or arm is called from Python one lane at a time."""
        return any(stage.runs_python for stage in self.stages)

    @property
    def _index_is_own(self) -> bool:
        """An index that reads neither ``t`` nor ``random`` changes only when its arm is pulled."""
        sampler = self.acting.sampler
        source = sampler.rule if isinstance(sampler, MirroredIndex) else sampler
        return self.has_indices and not source._method_reads("index", 2, 3)

    def _lay_out_scratch(self, rules: list[Rule | None]) -> NDArray[np.int64]:
        sizes = [
            check_whole(
                f"{type(rule).__name__}'s scratch_size",
                rule.scratch_size(self.n_arms) if rule else 0,
                most=MAX_SCRATCH,
            )
            for rule in rules
        ]
        return np.cumsum([0, *sizes], dtype=np.int64)

    def _picking(self) -> Iterator[Step]:
        opening = self._opening
        if opening:
            yield _own(picking.take_turns, until_t=opening)
        if self.exploration:
            yield _own(picking.explore, from_t=opening)
        if self._index_is_own:
            yield Step(self.sampler, from_t=opening, until_t=opening + 1)
            switch = tournament.keep_or_switch if self.leaves else picking.keep_or_switch
            yield _own(switch, opening, opening)
        else:
            if self.has_indices and self.sampler.may_use("normal", "gamma", "beta"):
                count = HURRIED if self.sampler.may_use("gamma", "beta") else 1
                yield _own(picking.draw_normals, count, opening)
            yield Step(self.sampler, from_t=opening)
            if self.has_indices:
                yield _own(picking.pick_largest, from_t=opening)
            elif self.sampler.kernel is kernels.weigh:
                yield _own(weights.race_all if self.races else weights.draw_all, from_t=opening)
        yield _own(picking.load_arms, until_t=opening if self._index_is_own else MAX_PULLS)

    def _rewarding(self, overrides: bool) -> Iterator[Step]:
        if any(stage.may_use("normal") for stage in self.groups):
            yield _own(picking.draw_normals, picking.FOR_REWARDS)
        for group, stage in enumerate(self.groups):
            yield Step(stage, group)
        for kernel, wanted in (
            (recording.read_tables, not self.groups),
            (recording.override_rewards, overrides),
            (recording.record_squares, self.keeps_variance),
            (recording.record_path, self.keeps_path),
            (recording.record_early_totals, self.n_early_totals > 0),
        ):
            if wanted:
                yield _own(kernel)

    def _reviewing(self) -> Iterator[Step]:
        if self._index_is_own:
            yield _own(recording.record_totals, until_t=self._opening)
            yield Step(self.sampler, 1, self._opening, after_pull=True)
        else:
            yield _own(recording.record_totals)
        watched = any(stage.may_use(*_READS_ARM_ROWS) for stage in self._stoppers)
        can_wait = self._index_is_own and not watched
        yield _own(picking.store_arms, until_t=self._opening if can_wait else MAX_PULLS)
        if self._rewinder and self._rewinder.kernel is kernels.score:
            yield Step(self._rewinder, after_pull=True)
            yield Step(engine_stage(recording.record_best), after_pull=True)

    def _stopping(self, on_cue: bool) -> Iterator[Step]:
        if on_cue:
            yield Step(engine_stage(recording.stop_on_cue), after_pull=True)
            return
        horizon = self.acting.stopping.horizon() or MAX_PULLS
        for number, stage in enumerate(self._stoppers, FIRST_STOPPER):
            yield Step(stage, number, after_pull=True, looks=_looks(stage.parts[0], horizon))


def _looks(rule: StoppingRule, horizon: int) -> list[int]:
    """The first times at which a rule needs to be asked. A third party's word is not taken."""
    times = [0]
    for _ in range(_MOST_LOOKS * is_built_in(rule)):
        if times[-1] >= horizon or (look := rule.next_look(times[-1])) <= times[-1] + 1:
            break
        times.append(look)
    return times[1:]


def _leaps(design: Design, arms: int | Sequence[Arm], required: bool | None) -> list[int]:
    assert not isinstance(arms, int)
    plan = leaping.leap_times(design, arms, always=bool(required))
    if not isinstance(plan, str):
        methods = ("allocate", "should_stop", "choose")
        if any(record_of(rule, methods).names & READS_ORDER for rule in design.rules):
            plan = "a rule reads the order of the pulls"
    if isinstance(plan, str) and required:
        raise InputError(f"by_batch is True, but {plan}. Leave by_batch out.")
    return [] if isinstance(plan, str) else plan


def _sampler_kernel(sampler: Sampler, drops_arms: bool, leaps: bool) -> tuple[KernelFunction, str]:
    if leaps:
        return leaping.allocate, "allocate"
    if drops_arms:
        return kernels.select_active, "select_active"
    select: object = type(sampler).select
    if select is IndexSampler.select:
        return kernels.index, "index"
    if select is WeightedSampler.select:
        return kernels.weigh, "weigh"
    return kernels.select, "select"


def _rewinder_kernel(rewinder: Rewinder) -> tuple[KernelFunction, str]:
    if type(rewinder).rewind is ScoreRewinder.rewind:
        return kernels.score, "score"
    return kernels.rewind, "rewind"
