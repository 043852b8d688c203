"""Playing a batch of runs: Python callbacks, clear errors, and runs that never stop."""

import ctypes
from typing import Any

import attrs
import numpy as np

from adaptive_bias.compilable import Kernel, call_kernel
from adaptive_bias.engine import kernels, picking
from adaptive_bias.engine.allocation import allocate, outcomes_of
from adaptive_bias.engine.batch import Batch, Outcomes
from adaptive_bias.engine.block import FAILED, Block
from adaptive_bias.engine.program import Program
from adaptive_bias.engine.records import BLOCK_LAYOUT, address_of, pack
from adaptive_bias.engine.stages import Stage
from adaptive_bias.errors import LimitError, RuleError
from adaptive_bias.parameters import MAX_MAGNITUDE, MAX_PULLS
from adaptive_bias.rules.mirrors import name_of

SAFETY_LIMIT = 10_000_000
"""The pulls after which a run with no horizon is taken never to stop."""

SAFETY_LIMIT_WITH_PYTHON = 200_000

_FIRST_ALLOWANCE = 1024
_MAX_TOTAL = MAX_MAGNITUDE * MAX_PULLS


class Cancelled(Exception):
    """The batch was cancelled from another thread."""


def play(program: Program, batch: Batch, max_pulls: int | None = None) -> Outcomes:
    """Play every run to its end, or raise. Cutting one short would change the bias."""
    horizon = program.design.stopping.horizon()
    all_compiled = all(stage.address for stage in program.stages)
    most = max_pulls or horizon or (SAFETY_LIMIT if all_compiled else SAFETY_LIMIT_WITH_PYTHON)
    most = min(most, MAX_PULLS)
    # Start with little room: paths stay small, and an endless run is found alone, not 256 times.
    allowance = min(most, max(program.length_seen, _FIRST_ALLOWANCE))
    if horizon and (
        not program.keeps_path or program.design.stopping.earliest(program.n_arms) == horizon
    ):
        allowance = min(most, horizon)
    while True:
        block, played = _drive(program, batch, allowance, False)
        if played == block.n_runs:
            return _checked(outcomes_of(block, program))
        if allowance >= most:
            raise LimitError(
                f"Run {batch.run_numbers[block.last_call[0]]} had not stopped after {most:,} "
                f"pulls under {program.design.stopping!r}. Cutting it off would change the bias. "
                "Add a horizon, as in `stopping | FixedHorizon(n)`, or raise max_pulls."
            )
        allowance = min(most, 4 * allowance)
        if block.n_runs > 1 and not horizon:
            unfinished = batch.run_numbers[block.last_call[0] :][:1]
            alone = play(program, attrs.evolve(batch, run_numbers=unfinished), max_pulls)
            allowance = min(most, max(allowance, 2 * int(alone.stop_time[0])))
        if block.n_runs > 1:
            program.length_seen = allowance


def play_up_to(program: Program, batch: Batch, limit: int) -> Outcomes:
    """Play runs for at most ``limit`` pulls. Those that did not finish are marked `CUT`."""
    return outcomes_of(_drive(program, batch, limit, True)[0], program)


def _checked(outcomes: Outcomes) -> Outcomes:
    if not max(outcomes.total.max(), -outcomes.total.min()) <= _MAX_TOTAL:
        arm, run = np.argwhere(~(np.abs(outcomes.total) <= _MAX_TOTAL))[0]
        raise _unusable_rewards(arm, outcomes.total[arm, run])
    return outcomes


def _unusable_rewards(arm: int, total: float) -> RuleError:
    return RuleError(
        f"The rewards of arm {arm} sum to {total}. Its draw method must return finite numbers, "
        f"at most {MAX_MAGNITUDE:g} in size."
    )


def _blame_arms(block: Block) -> None:
    """A rule that was fed NaN is not the one at fault."""
    totals = np.asarray(block.total).reshape(-1, block.stride)[:, : block.lanes]
    for row, lane in np.argwhere(~np.isfinite(totals))[:1]:
        raise _unusable_rewards(row if row < block.n_arms else block.arm[lane], totals[row, lane])


def _drive(program: Program, batch: Batch, limit: int, allows_cuts: bool) -> tuple[Block, int]:
    block = allocate(program, batch, limit, allows_cuts)
    errors: list[BaseException] = []
    table, callbacks, first_look = [], [], 0
    for step in program.steps:
        kernel = step.stage.address
        if not kernel:
            callbacks.append(_callback(step.stage, block, errors))
            kernel = ctypes.cast(callbacks[-1], ctypes.c_void_p).value or 0
        parameters = address_of(step.stage.words)
        table += [kernel, parameters, step.part, step.from_t, step.until_t, step.after_pull]
        table += [first_look, first_look]
        first_look += len(step.looks) + 1
    np.asarray(block.steps)[:] = table
    words = pack([getattr(block, name) for name in BLOCK_LAYOUT.fields])
    words[0] = block.address = address_of(words)

    if program.driver.address:
        played = call_kernel(program.driver.address, block.address, 0, 0, 0, 0)
    else:
        played = _guarded(program.driver.kernel, [block], None, (0, 0, 0), [])
    if batch.cancelled[0]:
        raise Cancelled
    if played == FAILED:
        _blame_arms(block)
        number, t, active = block.last_call
        failed, arguments = program.steps[number].stage, (t, active, program.steps[number].part)
        if not errors and failed.kernel is kernels.index and arguments[2]:
            # That step also counts the pull, which must not happen twice.
            picking.store_arms([block], None, *arguments)
            arguments = (t, active, 0)
        if not errors:
            # Compiled code cannot say what went wrong, but the same step in Python can.
            _guarded(failed.kernel, [block], failed.parts, arguments, errors)
        raise _explained(failed, t, errors[0] if errors else None)
    return block, played


def _guarded(kernel: Any, blocks: Any, parts: Any, arguments: Any, errors: list[Any]) -> int:
    try:
        return int(kernel(blocks, parts, *arguments))
    except BaseException as error:  # Nothing may be raised through compiled code.
        errors.append(error)
        return FAILED


def _callback(stage: Stage, block: Block, errors: list[BaseException]) -> Any:
    blocks = [block]
    return Kernel(lambda _b, _r, *rest: _guarded(stage.kernel, blocks, stage.parts, rest, errors))


def _explained(stage: Stage, t: int, error: BaseException | None) -> BaseException:
    where = f"{name_of(stage.parts[0])}.{stage.method} failed" + (f" at t = {t}" if t else "")
    if error is None:
        return RuleError(
            f"{where} when compiled, but not when that step was repeated in Python. "
            "Pass compiled=False to look for the cause."
        )
    if isinstance(error, RuleError):
        return RuleError(f"{where}: {error}")
    if not isinstance(error, Exception):
        return error
    advice = "It must return a value, never NaN, for every run that can occur."
    method = getattr(getattr(stage.parts[0], stage.method, None), "__code__", None)
    if isinstance(error, AttributeError) and error.name in ("scratch", "memory"):
        advice = f"Only history has {error.name}: a sampler with memory is a Sampler, with select."
    elif isinstance(error, IndexError) and method and "scratch" in method.co_names:
        advice += " history.scratch holds scratch_size(n_arms) numbers, and by default none."
    explained = RuleError(f"{where} with {type(error).__name__}: {error}. {advice}")
    explained.__cause__ = error
    return explained
