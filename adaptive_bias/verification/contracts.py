"""What every rule must do before its declarations can mean anything.

The same inputs must give the same run, alone or among others, compiled or as Python.
"""

import numbers
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from adaptive_bias.arms import Arm, Domain
from adaptive_bias.engine.batch import Batch, Outcomes
from adaptive_bias.engine.fingerprint import digest
from adaptive_bias.engine.play import play_up_to
from adaptive_bias.engine.program import Program
from adaptive_bias.engine.records import record_of
from adaptive_bias.errors import RuleError
from adaptive_bias.report.result import listed
from adaptive_bias.rules import Design, Rule
from adaptive_bias.rules.base import is_built_in
from adaptive_bias.verification.tables import Scenario, domain_of

_METHODS = ("select", "index", "weigh", "should_stop", "choose", "rewind", "score", "draw_at")
_FIRST_USE_RUNS = 6
_FIRST_USE_PULLS = 2_000

_TRUSTED: set[tuple[type, str]] = set()


def _differences(one: Outcomes, other: Outcomes, runs: slice = slice(None)) -> int:
    """How many of ``other``'s runs ended differently from these runs of ``one``."""
    differs = np.zeros(len(other.stop_time), dtype=bool)
    for name in ("pulls", "total", "kept_pulls", "stop_time", "chosen"):
        if (first := getattr(one, name)) is not None:
            same = np.isclose(first[..., runs], getattr(other, name), 1e-9, 0, equal_nan=True)
            differs |= ~np.atleast_2d(same).all(axis=0)
    return int(differs.sum())


@attrs.frozen
class Trial:
    """A design, and some runs to try it on."""

    design: Design
    arms: int | Sequence[Arm]
    batch: Batch
    limit: int

    def play(self, runs: slice = slice(None), *, native: bool = True) -> Outcomes:
        """Some of the runs. A value out of range raises `RuleError`."""
        batch = self.batch
        table_of = None if batch.table_of is None else batch.table_of[runs]
        batch = attrs.evolve(batch, run_numbers=batch.run_numbers[runs], table_of=table_of)
        return play_up_to(Program(self.design, self.arms, native=native), batch, self.limit)


def in_range(trial: Trial) -> str | None:
    """Every value that a rule returns is of the right type and in range."""
    trial.play()
    return None


def repeatable(trial: Trial) -> str | None:
    """The same seed and rewards give the same run, whatever is played before or beside it."""
    first = trial.play()
    for runs in (slice(None), slice(None, None, -1), slice(0, 1), slice(1, 2), slice(1, None)):
        if _differences(first, trial.play(runs), runs):
            return (
                "The same seed and rewards gave different runs. Take all randomness from the "
                "`random` argument, and keep state in history.scratch or history.memory, never "
                "on self or in a global."
            )
    return None


def same_in_python(trial: Trial) -> str | None:
    """Compiled code and Python give the same run."""
    if count := _differences(trial.play(), trial.play(native=False)):
        return (
            f"Compiled code and Python disagreed on {count} of {len(trial.batch.run_numbers)} "
            "runs. Look for integers beyond 64 bits, and for a variable that changes its type."
        )
    return None


CONTRACTS: dict[str, Callable[[Trial], str | None]] = {
    "outputs are in range": in_range,
    "the same inputs give the same run": repeatable,
    "compiled and interpreted agree": same_in_python,
}


def trial_on_tables(
    design: Design, n_arms: int, scenario: Scenario, runs: int, domain: Domain
) -> Trial:
    """A trial on tables from a scenario."""
    tables = scenario.tables(domain, (), runs, scenario.horizon, n_arms)
    batch = Batch(scenario.seed, np.arange(runs), tables, np.arange(runs))
    return Trial(design, n_arms, batch, scenario.horizon)


def _version_of(part: Rule | Arm) -> str:
    """Differs with the code and with any object that it holds, but not with plain numbers."""
    held = [item for item in part._parameters().values() if not isinstance(item, numbers.Number)]
    return record_of(part, _METHODS).layout.digest + digest(repr(held))


def check_first_use(design: Design, arms: int | Sequence[Arm]) -> None:
    """Raise `RuleError` if a third party's rule or arm breaks a contract in a few short runs.

    Each version of each class is tried once in a process.
    """
    n_arms = arms if isinstance(arms, int) else len(arms)
    kinds = () if isinstance(arms, int) else {type(arm): arm for arm in arms}.values()
    untried = {
        (type(part), _version_of(part)) for part in (*design.rules, *kinds) if not is_built_in(part)
    } - _TRUSTED
    if not untried:
        return
    length = min(40 + n_arms * design.sampler.initial_pulls, _FIRST_USE_PULLS)
    if isinstance(arms, int):
        trial = trial_on_tables(
            design, n_arms, Scenario(length), _FIRST_USE_RUNS, domain_of(design.rules)
        )
    else:
        trial = Trial(design, arms, Batch(0, np.arange(_FIRST_USE_RUNS)), length)
    for contract in CONTRACTS.values():
        if fault := contract(trial):
            names = listed(sorted({cls.__name__ for cls, _ in untried}))
            raise RuleError(f"A first check of {names} failed. {fault}")
    _TRUSTED.update(untried)
