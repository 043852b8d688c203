"""One run, with its path."""

import reprlib
from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaptive_bias.arms import Domain
from adaptive_bias.arms.scipy_arm import MAX_ARMS
from adaptive_bias.engine.batch import Batch, Outcomes
from adaptive_bias.engine.block import CUT
from adaptive_bias.engine.play import play, play_up_to
from adaptive_bias.engine.program import Program
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import MAX_MAGNITUDE
from adaptive_bias.report.document import Document, Table
from adaptive_bias.report.result import Result, listed
from adaptive_bias.rules import Design


def means_of(total: NDArray[np.float64], pulls: NDArray[np.int32]) -> NDArray[np.float64]:
    """Sample means, NaN where there are no pulls."""
    return np.asarray(total / np.where(pulls > 0, pulls, np.nan))


def _row(paths: NDArray[Any] | None, position: int, end: int) -> NDArray[Any]:
    return np.empty(0, dtype=np.int32) if paths is None else paths[position, :end].copy()


@attrs.frozen(repr=False, eq=False)
class Run(Result):
    """One run of an experiment. Means are NaN for an arm that was never pulled."""

    kind: ClassVar[str] = "run"

    design: Design
    seed: int
    number: int
    """Its place in a simulation; 0 for a run on a given table."""
    path: NDArray[np.int32]
    """The arm of each round. Empty, like ``rewards``, for a run that was played by batch."""
    rewards: NDArray[np.float64]
    """The reward of each round."""
    stopping_time: int
    stopped_by: Sequence[str]
    pulls: NDArray[np.int32]
    totals: NDArray[np.float64]
    means: NDArray[np.float64]
    """At the stopping time, like ``pulls`` and ``totals``."""
    chosen: int | None
    reported_times: NDArray[np.int32]
    """The time that each arm was rewound to, or else the stopping time."""
    reported_pulls: NDArray[np.int32]
    reported_means: NDArray[np.float64]

    @classmethod
    def of(cls, design: Design, batch: Batch, outcomes: Outcomes, position: int = 0) -> "Run":
        """One of the runs of a batch that was played with its paths."""
        end, reasons = int(outcomes.stop_time[position]), outcomes.reasons[position]
        pulls, totals = outcomes.pulls[:, position], outcomes.total[:, position]
        times = np.full_like(pulls, end)
        if outcomes.kept_time is not None:
            times = np.where(pulls > 0, outcomes.kept_time[:, position], times)
        parts = design.stopping.parts
        return cls(
            design=design,
            seed=int(batch.seed),
            number=int(batch.run_numbers[position]),
            path=_row(outcomes.path_arm, position, end),
            rewards=_row(outcomes.path_reward, position, end),
            stopping_time=end,
            stopped_by=tuple(str(rule) for bit, rule in enumerate(parts) if reasons >> bit & 1),
            pulls=pulls,
            totals=totals,
            means=means_of(totals, pulls),
            chosen=None if outcomes.chosen is None else int(outcomes.chosen[position]),
            reported_times=times,
            reported_pulls=outcomes.kept_pulls[:, position],
            reported_means=means_of(outcomes.kept_total, outcomes.kept_pulls)[:, position],
        )

    def document(self) -> Document:
        def mean(value: float) -> str:
            return "never pulled" if np.isnan(value) else f"{value:.6g}"

        columns = {"arm": map(str, range(len(self.pulls))), "pulls": map(str, self.pulls)}
        columns["mean"] = map(mean, self.means)
        if self.design.rewinder:
            columns["rewound to t"] = map(str, self.reported_times)
            columns["pulls then"] = map(str, self.reported_pulls)
            columns["mean then"] = map(mean, self.reported_means)
        rounds = [
            (str(t), str(arm), f"{reward:.6g}")
            for t, (arm, reward) in enumerate(zip(self.path, self.rewards, strict=True), 1)
        ]
        ending = f"Stopped at t = {self.stopping_time} by {listed(self.stopped_by)}."
        return Document(
            f"One run of {self.design} (seed {self.seed}, run {self.number})",
            [
                ending + ("" if self.chosen is None else f" Arm {self.chosen} was chosen."),
                Table("", list(columns), list(zip(*columns.values(), strict=True))),
                Table("Path", ["t", "arm", "reward"], rounds, labels=0)
                if rounds
                else "It was played by batch, so it has no path.",
            ],
        )


def replay_run(program: Program, seed: int, number: int, max_pulls: int | None) -> Run:
    """One run of a simulation, played alone by a program that keeps paths."""
    batch = Batch(seed, np.array([number]))
    return Run.of(program.design, batch, play(program, batch, max_pulls))


def replay_table(design: Design, rewards: NDArray[np.float64], seed: int, compiled: bool) -> Run:
    """One run on given rewards."""
    rows, n_arms = rewards.shape
    program = Program(design, n_arms, native=compiled, keeps_path=True)
    batch = Batch(seed, np.zeros(1, dtype=np.int64), rewards[None])
    limit = min(rewards.size + 1, design.stopping.horizon() or rewards.size + 1)
    outcomes = play_up_to(program, batch, limit)
    if outcomes.reasons[0] & CUT:
        raise InputError(
            f"The table is too short: it has {rows} rows, and at t = {outcomes.stop_time[0]} the "
            f"run wanted more from arm {outcomes.pulls[:, 0].argmax()}. Add rows, or stop sooner."
        )
    return Run.of(design, batch, outcomes)


def checked_table(design: Design, table: ArrayLike) -> NDArray[np.float64]:
    """A user's table as an array, if it suits the design."""
    try:
        rewards = np.array(table, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        rewards = np.empty(0)
    if rewards.ndim != 2 or rewards.size == 0 or rewards.shape[1] > MAX_ARMS:
        raise InputError(
            f"The table is {reprlib.repr(table)}. Give numbers in rows of equal length: "
            f"a row for each pull and a column for each arm (at most {MAX_ARMS:,})."
        )
    for pull, arm in np.argwhere(~(np.abs(rewards) <= MAX_MAGNITUDE))[:1]:
        raise InputError(
            f"The table has {rewards[pull, arm]} at pull {pull} of arm {arm}. "
            f"Give finite rewards, at most {MAX_MAGNITUDE:g} in size."
        )
    design.check(rewards.shape[1])
    low, high, whole = rewards.min(), rewards.max(), bool(np.all(rewards % 1 == 0))
    for rule in design.rules:
        if rule.domain is not Domain.REAL and not rule.domain.covers(low, high, whole):
            raise InputError(
                f"{type(rule).__name__} is defined only for rewards that are {rule.domain.value}, "
                f"but the table has others (it runs from {low:g} to {high:g}). Change the table."
            )
    return rewards
