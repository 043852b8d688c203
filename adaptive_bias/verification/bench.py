"""A subject set up on the engine, so that many single-entry changes can be played at once."""

import functools
import timeit
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Arm, Domain
from adaptive_bias.engine.batch import Batch, Outcomes, Overrides
from adaptive_bias.engine.play import play_up_to
from adaptive_bias.engine.program import Program
from adaptive_bias.rules import Design
from adaptive_bias.verification.properties import Property, Seen
from adaptive_bias.verification.tables import Floats, Scenario, domain_of, landmarks_of, narrowest

Wholes = NDArray[np.int64]

_USUAL_HORIZON = 40
_LONGEST_HORIZON = 2_000
_BUDGETS = (1_000_000, 100_000, 15_000)
_SECONDS_ALLOWED = 100


@attrs.frozen(eq=False)
class Entries:
    """Entries of X*, each in one of some tables that have a seed each."""

    tables: Floats
    seeds: Wholes
    table: Wholes
    pull: Wholes
    arm: Wholes

    def __getitem__(self, which: object) -> "Entries":
        picked = (array[which] for array in (self.table, self.pull, self.arm))  # type: ignore[call-overload]
        return Entries(self.tables, self.seeds, *picked)

    @property
    def values(self) -> Floats:
        """The rewards that stand there."""
        return self.tables[self.table, self.pull, self.arm]


class Bench:
    """A subject with its number of arms, its rewards' domain and the horizons to search."""

    def __init__(
        self, judge: Property, n_arms: int, arms: Sequence[Arm] | None, horizon: int | None
    ) -> None:
        self.judge, self.n_arms, self.arms = judge, n_arms, arms
        self.harnesses = judge.harnesses(n_arms)
        if arms:
            self.harnesses[0].check(arms)
        self.programs = [
            Program(harness, n_arms, overrides=True, keeps_path=judge.needs_path)
            for harness in self.harnesses
        ]
        subject = judge.subject
        own = subject.rules if isinstance(subject, Design) else getattr(subject, "parts", [subject])
        self.domain = domain_of(own, self._domain_of_arms())
        self.landmarks = landmarks_of(own, [stage.method for stage in self.programs[0].stages])
        self.horizons = self._horizons(horizon)

    def _domain_of_arms(self) -> Domain:
        if not self.arms:
            return Domain.REAL
        lows, highs = zip(*(arm.support for arm in self.arms), strict=True)
        return narrowest(min(lows), max(highs), all(arm.whole_valued for arm in self.arms))

    def _horizons(self, given: int | None) -> list[int]:
        """From the shortest up, with the usual one most often."""
        design, n_arms = self.harnesses[0], self.n_arms
        earliest = design.stopping.earliest(n_arms)
        start = max(n_arms * design.sampler.initial_pulls, earliest * (earliest < _LONGEST_HORIZON))
        usual = given or min(max(_USUAL_HORIZON, start + 30, 4 * n_arms), _LONGEST_HORIZON)
        shorter = [*range(1, min(usual, 13)), *np.linspace(min(usual, 13), usual, 14, dtype=int)]
        # A rule that names a time, such as 60, may change its ways then.
        late = [int(mark) + 20 for mark in self.landmarks if usual - 10 <= mark <= 400]
        return [*map(int, shorter), *[usual] * 30, *([] if given else late[:10] * 3)]

    @property
    def horizon(self) -> int:
        """The usual horizon."""
        return max(set(self.horizons), key=self.horizons.count)

    @property
    def runs_python(self) -> bool:
        """Whether a rule could not be compiled, so that runs are slow."""
        return self.programs[0].runs_python

    @functools.cached_property
    def usual_budget(self) -> int:
        """A million perturbations, or fewer where that would take minutes."""
        if self.runs_python:
            return _BUDGETS[-1]
        tables = Scenario(self.horizon).tables(self.domain, (), 32, self.horizon, self.n_arms)
        whole = whole_tables(tables, np.arange(len(tables)))
        seconds = min(
            timeit.repeat(lambda: self.play(0, self.horizon, whole, whole.values), number=1)
        )
        affordable = _SECONDS_ALLOWED / seconds * len(tables)
        return next((budget for budget in _BUDGETS if budget <= affordable), _BUDGETS[-1])

    def play(self, harness: int, limit: int, entries: Entries, values: Floats) -> Outcomes:
        """One run for each entry, with that entry set to a value."""
        overrides = Overrides(entries.arm, entries.pull, values)
        numbers = np.zeros(len(values), dtype=np.int64)
        batch = Batch(
            entries.seeds[entries.table], numbers, entries.tables, entries.table, overrides
        )
        return play_up_to(self.programs[harness], batch, limit)

    def see(self, harness: int, limit: int, entries: Entries, values: Floats) -> Seen:
        """`play`, judged for each entry's arm."""
        return self.judge.see(self.play(harness, limit, entries, values), entries.arm)


def whole_tables(tables: Floats, seeds: Wholes, arm: int = 0) -> Entries:
    """One entry of each table, for playing the tables as they stand."""
    count = len(tables)
    return Entries(tables, seeds, np.arange(count), np.zeros(count, np.int64), np.full(count, arm))


@attrs.frozen(eq=False)
class Witness:
    """A table and a raise that break a claim within ``length`` rounds."""

    harness: int
    limit: int
    table: Floats
    seed: int
    pull: int
    arm: int
    raised: float
    length: int
