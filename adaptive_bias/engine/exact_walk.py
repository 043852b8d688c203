"""The chance of every count of pulls and successes, carried forward from t = 0 to the horizon."""

import concurrent.futures
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from adaptive_bias.engine import exact_kernels
from adaptive_bias.engine.exact_calls import Call, Keys, Question
from adaptive_bias.engine.exact_plan import MAX_STATES, Plan, hazard, kernel_for, too_large
from adaptive_bias.engine.moments import Floats
from adaptive_bias.engine.workers import available_cores
from adaptive_bias.errors import RuleError
from adaptive_bias.rules import Rule
from adaptive_bias.rules.mirrors import name_of

MOST_PRUNED = 1e-14
"""The most that the chances of all the states left out can add up to."""

# Work is cut into pieces, between which Python sees Ctrl-C.
_STATES_PER_PIECE = 2**14
_TRANSITIONS_PER_PIECE = 2**20


@attrs.frozen(eq=False)
class Endings:
    """Some of the ways in which a run can end at one time. Arrays have a row for each."""

    t: int
    chance: Floats
    pulls: Floats
    successes: Floats
    fired: Floats
    """For each stopping rule, the chance of this ending with that rule firing."""
    chosen: Floats | None
    """Each arm's chance of being chosen, given the ending."""


def _binomial(n: int, p: float) -> Floats:
    law = np.ones(1)
    for _ in range(n):
        law = np.convolve(law, [1 - p, p])
    return law


def _splits(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    """Every way to share out some pulls."""
    if parts == 1:
        yield (total,)
        return
    for first in range(total + 1):
        for rest in _splits(total - first, parts - 1):
            yield first, *rest


def _moves(rounds: int, rates: Sequence[float], bits: int) -> dict[str, Any]:
    """All that some rounds can add to a state. Weights leave out the sampler's chances."""
    moves = []
    for pulls in _splits(rounds, len(rates)):
        orders = math.factorial(rounds) // math.prod(map(math.factorial, pulls))
        laws = list(map(_binomial, pulls, rates))
        for successes in itertools.product(*(range(n + 1) for n in pulls)):
            weight = orders * math.prod(law[s] for law, s in zip(laws, successes, strict=True))
            if weight:
                moves.append((exact_kernels.key_of(pulls, successes, bits), pulls, weight))
    offsets, counts, weights = zip(*moves, strict=True)
    return {
        "offsets": np.array(offsets, np.int64),
        "pulls": np.array(counts, np.int64),
        "weights": np.array(weights, np.float64),
    }


class Walk:
    """One pass over the states of a design. Only one time's states are held at once."""

    def __init__(
        self, plan: Plan, rates: Sequence[float], native: bool, workers: int | None
    ) -> None:
        self._plan, design = plan, plan.design
        self._moves = functools.cache(lambda rounds: _moves(rounds, rates, plan.bits))
        self._keys, self._mass = np.zeros(1, np.int64), np.ones(1)
        self.pruned, self.states = 0.0, 0

        def question(rule: Rule) -> Question:
            return Question(kernel_for(rule), rule, plan.n_arms, plan.bits, native)

        self._sampler = question(design.sampler)
        self._stoppers = [
            question(rule) if hazard(rule, 1) is None else None for rule in design.stopping.parts
        ]
        self._chooser = question(design.chooser) if design.chooser else None
        self._merge = Call(exact_kernels.merge, self._merging(np.ones(1), 1, 0.0), None, native)
        asked = [q for q in (self._sampler, *self._stoppers, self._chooser) if q]
        self.fallbacks = {name_of(q.rule): why for q in asked if (why := q.call.compiled.failure)}
        if self._merge.compiled.failure:
            self.fallbacks["The enumeration"] = self._merge.compiled.failure
        runs_python = bool(self.fallbacks) or not native
        if runs_python:
            plan.check_size(runs_python=True)
        self._threads = 1 if runs_python else workers or available_cores()

    def endings(self) -> Iterator[Endings]:
        """Every way in which a run can end, with its chance."""
        plan = self._plan
        pool = concurrent.futures.ThreadPoolExecutor(self._threads, "adaptive-bias")
        try:
            for t, end in plan.steps():
                self._advance(self._allocation(t, pool), t, end)
                yield from self._stop(t, end)
                if not len(self._keys):
                    return
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        raise RuleError(
            f"{plan.design.stopping} declares a horizon of {plan.horizon}, but does not always "
            "stop by then. Correct its horizon method."
        )

    def _pieces(self) -> list[slice]:
        starts = range(0, len(self._keys), _STATES_PER_PIECE)
        return [slice(start, start + _STATES_PER_PIECE) for start in starts]

    def _allocation(self, t: int, pool: concurrent.futures.Executor) -> Floats:
        """Each state's chance of pulling each arm."""
        chances = np.zeros((len(self._keys), self._plan.n_arms))
        if t < self._plan.opening:
            chances[:, t % self._plan.n_arms] = 1
            return chances

        def fill(piece: slice) -> None:
            chances[piece] = self._sampler.ask(self._keys[piece], t)

        pieces = self._pieces()
        list((pool.map if min(self._threads, len(pieces)) > 1 else map)(fill, pieces))
        return chances

    def _merging(self, chances: Floats, rounds: int, allowance: float) -> dict[str, Any]:
        moves = self._moves(rounds)
        n_moves = len(moves["offsets"])
        most = len(self._keys) * n_moves
        turns = min(most, _TRANSITIONS_PER_PIECE // n_moves + 1)
        return {
            **moves,
            "chances": chances,
            "heads": np.zeros(n_moves, np.int64),
            "keys": np.append(self._keys, exact_kernels.NO_KEY),
            "lost": np.zeros(1),
            "mass": self._mass,
            "n_arms": self._plan.n_arms,
            # Even if every new state were dropped, the loss would be within the allowance.
            "negligible": allowance / most,
            "new_keys": np.zeros(turns, np.int64),
            "new_mass": np.zeros(turns),
        }

    def _advance(self, chances: Floats, t: int, end: int) -> None:
        """Replace the states at ``t`` with those at ``end``."""
        allowance = (MOST_PRUNED - self.pruned) * (end - t) / (self._plan.horizon - t)
        work = self._merging(chances, end - t, allowance)
        heads, keys, mass, count = work["heads"], [], [], 0
        while heads.min() < len(self._keys):
            kept = self._merge(work, 0, len(heads), len(work["new_keys"]))
            keys.append(work["new_keys"][:kept].copy())
            mass.append(work["new_mass"][:kept].copy())
            count += kept
            if count > MAX_STATES:  # The plan took a third party's least_pulls on trust.
                raise too_large(f"{count:,} states at once by t = {end:,}", MAX_STATES)
        self._keys, self._mass = np.concatenate(keys), np.concatenate(mass)
        self.pruned += float(work["lost"][0])
        self.states += count

    def _stop(self, before: int, t: int) -> Iterator[Endings]:
        """Take out the chance of stopping at ``t``."""
        rules = self._plan.design.stopping.parts
        looking = [i for i, rule in enumerate(rules) if rule.next_look(before) <= t]
        if not looking:
            return
        for piece in self._pieces():
            keys, mass = self._keys[piece], self._mass[piece]
            fires, goes_on = np.zeros((len(keys), len(rules))), np.ones(len(keys))
            for i in looking:
                stopper = self._stoppers[i]
                fires[:, i] = stopper.ask(keys, t)[:, 0] if stopper else hazard(rules[i], t)
                goes_on *= 1 - fires[:, i]
            if len(ends := np.flatnonzero(goes_on < 1)):
                yield Endings(
                    t,
                    mass[ends] * (1 - goes_on[ends]),
                    *self._counts(keys[ends], t),
                    mass[ends, None] * fires[ends],
                    self._chooser.ask(keys[ends], t) if self._chooser else None,
                )
                mass *= goes_on
        alive = self._mass > 0
        self._keys, self._mass = self._keys[alive], self._mass[alive]

    def _counts(self, keys: Keys, t: int) -> tuple[Floats, Floats]:
        n_arms, bits = self._plan.n_arms, self._plan.bits
        counts, left = np.zeros((2, n_arms, len(keys))), np.full(len(keys), float(t))
        for arm in range(n_arms):
            counts[:, arm] = exact_kernels.counts_in(keys, arm, bits, n_arms - 1, left)
            left -= counts[0, arm]
        return counts[0].T, counts[1].T
