"""What optimism means for each kind of rule, and the settings in which it is judged."""

import abc
from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.block import CUT
from adaptive_bias.engine.replay import Run
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import MAX_PULLS
from adaptive_bias.rules import (
    Chooser,
    Design,
    FixedAllocation,
    FixedHorizon,
    Monotonicity,
    Rewinder,
    RoundRobin,
    Sampler,
    StoppingRule,
)

Arms = NDArray[np.int64]
Flags = NDArray[np.bool_]

_OPEN_ENDED = FixedHorizon(MAX_PULLS)
_HASH_WEIGHTS = np.random.default_rng(0).integers(2**62, size=4096)


def _hashed(rows: NDArray[Any]) -> NDArray[np.int64]:
    return np.asarray(rows @ np.resize(_HASH_WEIGHTS, rows.shape[1]))


def _of_arm(by_arm: NDArray[Any], arm: Arms) -> NDArray[Any]:
    return np.asarray(by_arm[arm, np.arange(len(arm))])


@attrs.frozen(eq=False)
class Seen:
    """What some runs show about one arm each."""

    measure: NDArray[Any]
    """Shape (runs, m). Optimism is that no column falls when a reward is raised."""
    decisions: NDArray[np.int64]
    """Equal in two runs if the rule decided alike."""
    length: NDArray[np.int64]
    complete: Flags

    def __getitem__(self, runs: Any) -> "Seen":
        return Seen(*(array[runs] for array in attrs.astuple(self, recurse=False)))

    def __add__(self, other: "Seen") -> "Seen":
        pairs = zip(*(attrs.astuple(seen, recurse=False) for seen in (self, other)), strict=True)
        return Seen(*map(np.concatenate, pairs))


@attrs.frozen
class Property(abc.ABC):
    """How one rule, or one whole experiment, is judged."""

    subject: Any

    needs_path: ClassVar[bool] = False
    compares_two_runs: ClassVar[bool] = True
    quantity: ClassVar[str]
    """The measure in words, with ``{arm}``."""
    expression: ClassVar[str]
    """Python for the measure of a replayed ``{run}``."""
    decision: ClassVar[str]
    """Python for what the rule decided in a replayed ``{run}``."""
    orientation: ClassVar[int] = 1
    """-1 if optimism makes that quantity fall."""

    @abc.abstractmethod
    def placed(self, sampler: Sampler) -> Design:
        """The subject in an experiment that has no horizon of its own."""

    @abc.abstractmethod
    def observe(self, outcomes: Outcomes, arm: Arms) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """`Seen.measure` and `Seen.decisions`."""

    def value(self, run: Run, arm: int) -> float:
        """`expression` for a replayed run, so that a report and its test cannot disagree."""
        return float(eval(self.expression.format(run="run", arm=int(arm)), {"run": run}))

    def weight(self, outcomes: Outcomes, arm: Arms) -> NDArray[np.float64]:
        """What must rise on average, for optimism on average. It spans at most 1."""
        return np.asarray(self.observe(outcomes, arm)[0], dtype=np.float64)

    def harnesses(self, n_arms: int) -> list[Design]:
        """Round robin, and unequal random allocation, where the subject allows them."""
        shares = np.linspace(1, 3, n_arms)
        samplers = [RoundRobin(), FixedAllocation((shares / shares.sum()).round(12).tolist())]
        designs, refusal = [], None
        for design in map(self.placed, samplers):
            try:
                design.check(n_arms)
                designs.append(design)
            except InputError as error:
                refusal = refusal or error
        if refusal and not designs:
            raise refusal
        return designs

    def limit(self, horizon: int) -> int:
        """The rounds to play in a scenario with this horizon."""
        return horizon

    def replayable(self, harness: Design, limit: int) -> Design:
        """The harness, stopping by itself where the search stopped it."""
        parts = [rule for rule in harness.stopping.parts if rule is not _OPEN_ENDED]
        stopping: StoppingRule = FixedHorizon(limit)
        for rule in reversed(parts):
            stopping = rule | stopping
        return attrs.evolve(harness, stopping=stopping)

    def see(self, outcomes: Outcomes, arm: Arms) -> Seen:
        """Judge runs that were each played to a limit."""
        measure, decisions = self.observe(outcomes, arm)
        everything = np.ones(len(arm), dtype=bool)
        return Seen(measure.reshape(len(arm), -1), decisions, outcomes.stop_time, everything)

    def moves(self, lower: Seen, higher: Seen) -> NDArray[Any]:
        """How each column of the measure moved when a reward was raised."""
        return np.asarray(higher.measure - lower.measure)

    def violations(self, claim: Monotonicity, lower: Seen, higher: Seen) -> NDArray[np.int64]:
        """For each pair of runs, the rounds that it takes to break the claim, or 0."""
        moves = self.moves(lower, higher)
        wrong = moves != 0 if claim.blind else moves * claim.direction < 0
        broken = self.differ(lower, higher) if claim.blind else wrong.any(axis=1)
        length = np.maximum(lower.length, higher.length)
        if wrong.shape[1] > 1:
            length = np.where(wrong.any(axis=1), wrong.argmax(axis=1) + 1, length)
        return np.where(broken & lower.complete & higher.complete, length, 0)

    def differ(self, lower: Seen, higher: Seen) -> Flags:
        """Whether a raise changed what a blind rule must not change."""
        return np.asarray(lower.decisions != higher.decisions)


class Sampling(Property):
    """An arm's pulls never fall, at any time."""

    needs_path = True
    quantity = "the number of pulls of arm {arm}"
    expression = "{run}.pulls[{arm}]"
    decision = "{run}.path.tolist()"

    def placed(self, sampler: Sampler) -> Design:
        return Design(self.subject, _OPEN_ENDED)

    def harnesses(self, n_arms: int) -> list[Design]:
        return super().harnesses(n_arms)[:1]

    def observe(self, outcomes: Outcomes, arm: Arms) -> tuple[NDArray[Any], NDArray[np.int64]]:
        path = outcomes.path_arm
        assert path is not None
        return np.cumsum(path == arm[:, None], axis=1, dtype=np.int16), _hashed(path)

    def weight(self, outcomes: Outcomes, arm: Arms) -> NDArray[np.float64]:
        return np.asarray(-1 / np.maximum(_of_arm(outcomes.pulls, arm), 1))


class Stopping(Property):
    """The stopping time never rises, after a nonadaptive sampler."""

    quantity = "the stopping time"
    expression = decision = "{run}.stopping_time"
    orientation = -1

    def placed(self, sampler: Sampler) -> Design:
        return Design(sampler, self.subject)

    def observe(self, outcomes: Outcomes, arm: Arms) -> tuple[NDArray[Any], NDArray[np.int64]]:
        return -outcomes.stop_time, outcomes.stop_time

    def weight(self, outcomes: Outcomes, arm: Arms) -> NDArray[np.float64]:
        return np.asarray(1 / np.maximum(_of_arm(outcomes.pulls, arm), 1))


class Choosing(Property):
    """An arm that is chosen stays chosen, after nonadaptive sampling and stopping."""

    quantity = "1(arm {arm} is chosen)"
    expression = "int({run}.chosen == {arm})"
    decision = "{run}.chosen"

    def placed(self, sampler: Sampler) -> Design:
        return Design(sampler, _OPEN_ENDED, chooser=self.subject)

    def observe(self, outcomes: Outcomes, arm: Arms) -> tuple[NDArray[Any], NDArray[np.int64]]:
        assert outcomes.chosen is not None
        return (outcomes.chosen == arm).astype(np.int8), outcomes.chosen


class Rewinding(Property):
    """Rewinding never lowers an arm's mean. One run can break that."""

    compares_two_runs = False
    quantity = "the mean of arm {arm}"
    expression = "{run}.reported_means[{arm}] - {run}.means[{arm}]"
    decision = "{run}.reported_times[{arm}]"

    def placed(self, sampler: Sampler) -> Design:
        return Design(sampler, _OPEN_ENDED, rewinder=self.subject)

    def observe(self, outcomes: Outcomes, arm: Arms) -> tuple[NDArray[Any], NDArray[np.int64]]:
        assert outcomes.kept_time is not None
        before = _of_arm(outcomes.total, arm) / np.maximum(_of_arm(outcomes.pulls, arm), 1)
        after = _of_arm(outcomes.kept_total, arm) / np.maximum(_of_arm(outcomes.kept_pulls, arm), 1)
        # A rule that works out running means in its own way may round them differently.
        gain = np.where(np.isclose(after, before, rtol=1e-10, atol=1e-13), 0, after - before)
        return gain, _of_arm(outcomes.kept_time, arm).astype(np.int64)

    def moves(self, lower: Seen, higher: Seen) -> NDArray[Any]:
        return higher.measure

    def weight(self, outcomes: Outcomes, arm: Arms) -> NDArray[np.float64]:
        gain = self.observe(outcomes, arm)[0]
        return np.asarray(gain / max(np.abs(gain).max(), 1e-300))


class WholeStrategy(Property):
    """``1(the arm is chosen) / its pulls`` never falls. Without a chooser, ``1 / its pulls``."""

    MAX_ROUNDS: ClassVar[int] = 2_000

    @property
    def quantity(self) -> str:  # type: ignore[override]
        return ("1(arm {arm} is chosen)" if self.subject.chooser else "1") + " / pulls of arm {arm}"

    @property
    def expression(self) -> str:  # type: ignore[override]
        return (
            "({run}.chosen == {arm})" if self.subject.chooser else "1"
        ) + " / {run}.pulls[{arm}]"

    decision = expression

    def placed(self, sampler: Sampler) -> Design:
        design: Design = attrs.evolve(self.subject, rewinder=None)
        return design

    def harnesses(self, n_arms: int) -> list[Design]:
        return super().harnesses(n_arms)[:1]

    def limit(self, horizon: int) -> int:
        return min(self.subject.stopping.horizon() or 3 * horizon, self.MAX_ROUNDS)

    def replayable(self, harness: Design, limit: int) -> Design:
        return harness

    def observe(self, outcomes: Outcomes, arm: Arms) -> tuple[NDArray[Any], NDArray[np.int64]]:
        chosen = arm if outcomes.chosen is None else outcomes.chosen
        measure = (chosen == arm) / np.maximum(_of_arm(outcomes.pulls, arm), 1)
        return measure, _hashed(outcomes.pulls.T) + chosen

    def see(self, outcomes: Outcomes, arm: Arms) -> Seen:
        # Cutting a run would change the strategy, so a run that has not stopped shows nothing.
        return attrs.evolve(super().see(outcomes, arm), complete=outcomes.reasons & CUT == 0)

    def differ(self, lower: Seen, higher: Seen) -> Flags:
        return np.asarray(self.moves(lower, higher)[:, 0] != 0)


_BY_KIND: Sequence[tuple[type, type[Property]]] = (
    (Sampler, Sampling),
    (StoppingRule, Stopping),
    (Chooser, Choosing),
    (Rewinder, Rewinding),
    (Design, WholeStrategy),
)


def property_of(subject: object) -> Property:
    """How to judge a rule or an experiment."""
    for kind, judge in _BY_KIND:
        if isinstance(subject, kind):
            return judge(subject)
    if isinstance(subject, type):
        raise InputError(f"{subject.__name__} is a class. Call it, to give a rule to verify.")
    raise InputError(f"{subject!r} cannot be verified. Give a rule or an Experiment.")
