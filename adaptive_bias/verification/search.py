"""The search for a raise that breaks a claim, path by path.

Hypothesis generates scenarios, and shrinks the first that fails. Each scenario is thousands of
perturbations: it picks entries that runs really read, slides each along a ladder of values, and
halves every rung on which the run changes. That closes in on near ties, and finds outcomes that
occupy only a narrow window between two others.
"""

import contextlib
import random
import tempfile
from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Domain
from adaptive_bias.errors import RuleError
from adaptive_bias.randomness.variates import quantile_calls
from adaptive_bias.rules import Monotonicity
from adaptive_bias.verification.bench import Bench, Entries, Witness, whole_tables
from adaptive_bias.verification.properties import Seen
from adaptive_bias.verification.tables import GAPS, SCALES, SHAPES, Floats, Scenario, within

PATHWISE = (Monotonicity.COUNTS_ONLY, Monotonicity.OPTIMISTIC, Monotonicity.PESSIMISTIC)

_RUNGS = 6
_HALVINGS = 9
_ENTRIES_PER_TABLE = 3
_CELLS_PER_SCENARIO = 30_000
_USUAL_SCENARIOS = 100
_LEAST_SCENARIOS = 20
_SHRINKING_BUDGET = 400_000
_QUANTILES_PER_PERTURBATION = 10


@attrs.define
class Findings:
    """What a search saw. Arrays are by arm."""

    tried: NDArray[np.int64]
    changed: NDArray[np.int64]
    broken: dict[Monotonicity, NDArray[np.bool_]]
    witness: Witness | None = None


class _Enough(BaseException):
    """Ends the search. Hypothesis would catch an ordinary exception and shrink towards it."""


class Search:
    """One search of one subject, against a claim or None for each arm."""

    def __init__(self, bench: Bench, claims: Sequence[Monotonicity | None], budget: int) -> None:
        self._bench, self._budget = bench, budget
        self._claims = np.array([_pathwise_number(claim) for claim in claims])
        tried, changed = np.zeros((2, bench.n_arms), dtype=np.int64)
        broken = {claim: np.zeros(bench.n_arms, dtype=bool) for claim in PATHWISE}
        self._findings = Findings(tried, changed, broken)
        self._fails: dict[Scenario, bool] = {}
        self._left = budget
        self._tour = _tour(bench)

    def run(self, seed: int) -> Findings:
        """Search until the budget of perturbations is spent, or a failure has been shrunk."""
        import hypothesis

        settings = hypothesis.settings(
            max_examples=10**9,
            deadline=None,
            database=None,
            derandomize=False,
            phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
            verbosity=hypothesis.Verbosity.quiet,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        scenarios = _scenarios(self._bench)
        try:
            with _no_files():
                hypothesis.find(
                    scenarios, self._judge, settings=settings, random=random.Random(seed)
                )
        except _Enough as enough:
            if isinstance(enough.__cause__, RuleError):
                raise enough.__cause__ from None
        return self._findings

    def _judge(self, scenario: Scenario) -> bool:
        if scenario not in self._fails:
            if self._left <= 0:
                raise _Enough
            had_failed, calls = bool(self._findings.witness), quantile_calls()
            try:
                self._fails[scenario] = self._explore(scenario) or self._explore_tour(scenario)
            except RuleError as error:
                raise _Enough from error
            # Gamma draws at fractional shapes call into Python, and must not stretch the time.
            self._left -= (quantile_calls() - calls) // _QUANTILES_PER_PERTURBATION
            if self._findings.witness and not had_failed:
                self._left = min(self._budget, _SHRINKING_BUDGET)
        return self._fails[scenario]

    def _explore_tour(self, scenario: Scenario) -> bool:
        """Hypothesis dwells on a few values, so every other scenario also visits a landmark."""
        if self._findings.witness or len(self._fails) % 2 or not self._tour:
            return False
        return self._explore(attrs.evolve(self._tour.pop(0), seed=scenario.seed))

    def _explore(self, scenario: Scenario) -> bool:
        bench, rng = self._bench, scenario.generator(1)
        limit = bench.judge.limit(scenario.horizon)
        # However small the budget, it is spread over many kinds of table.
        per_entry = 1 if bench.domain is Domain.BINARY else 4 * _RUNGS
        n_tables = self._budget // (_ENTRIES_PER_TABLE * per_entry)
        # With very few tables at once, the time goes on calling the engine.
        affordable = max(n_tables // _USUAL_SCENARIOS, min(n_tables // _LEAST_SCENARIOS, 12))
        count = max(1, min(affordable, _CELLS_PER_SCENARIO // (limit * bench.n_arms), 200))
        tables = scenario.tables(bench.domain, bench.landmarks, count, limit, bench.n_arms)
        seeds = rng.integers(1000, size=count)
        failed, edges, values = self._climb(scenario, limit, rng, tables, seeds)
        if scenario.near_ties and len(values) and not failed:
            picked = rng.integers(len(values), size=count)
            edges, tied = edges[picked], tables[edges.table[picked]]
            tied[np.arange(count), edges.pull, edges.arm] = values[picked]
            failed, _, _ = self._climb(scenario, limit, rng, tied, seeds[edges.table])
        return failed

    def _read_entries(
        self, scenario: Scenario, limit: int, rng: np.random.Generator, whole: Entries
    ) -> Entries:
        """Entries that the unchanged runs read, the early ones more often."""
        pulls = self._bench.play(scenario.harness, limit, whole, whole.values).pulls.T
        table = np.repeat(whole.table, _ENTRIES_PER_TABLE)
        priority = rng.random(pulls[table].shape) + (self._findings.tried == 0)
        arm = (priority * (pulls[table] > 0)).argmax(axis=1)
        depth = rng.random(len(arm)) ** rng.integers(1, 3, len(arm))
        pull = (depth * np.minimum(pulls[table, arm], limit)).astype(np.int64)
        return Entries(whole.tables, whole.seeds, table, pull, arm)

    def _ladders(self, scenario: Scenario, rng: np.random.Generator, entries: Entries) -> Floats:
        """Ascending values for each entry: its own, others like it, and two far away."""
        bench, own = self._bench, entries.values[:, None]
        if bench.domain is Domain.BINARY:
            return np.tile([0.0, 1.0], (len(own), 1))
        flat = entries.tables.reshape(len(entries.tables), -1)
        alike = flat[
            entries.table[:, None], rng.integers(flat.shape[1], size=(len(own), _RUNGS - 3))
        ]
        reach = scenario.scale * rng.choice([1, 4, 30], (len(own), 2)) * [-1, 1]
        return np.sort(within(bench.domain, np.hstack([own, alike, own + reach])), axis=1)

    def _climb(
        self,
        scenario: Scenario,
        limit: int,
        rng: np.random.Generator,
        tables: Floats,
        seeds: NDArray[np.int64],
    ) -> tuple[bool, Entries, Floats]:
        """Whether a claim broke, and the entries and values at which runs change."""
        bench, harness = self._bench, scenario.harness
        lines = self._read_entries(scenario, limit, rng, whole_tables(tables, seeds))
        ladders = self._ladders(scenario, rng, lines)
        grid = np.arange(ladders.size).reshape(len(ladders), -1)
        entries, values = lines[grid.ravel() // grid.shape[1]], ladders.ravel()
        seen = bench.see(harness, limit, entries, values)
        below, above = grid[:, :-1].ravel(), grid[:, 1:].ravel()
        raises = values[below] < values[above]
        below, above = below[raises], above[raises]
        entries, low, high = entries[below], values[below], values[above]
        lower, higher = seen[below], seen[above]
        failed = False
        for halving in range(_HALVINGS + 1):
            changed = lower.decisions != higher.decisions
            failed |= self._record(harness, limit, entries, low, high, lower, higher, halving > 0)
            middle = within(bench.domain, (low + high) / 2)
            split = changed & (low < middle) & (middle < high)
            if failed or halving == _HALVINGS or not split.any():
                break
            entries, middle = entries[split], middle[split]
            between = bench.see(harness, limit, entries, middle)
            entries = entries[np.tile(np.arange(len(middle)), 2)]
            low, high = np.concatenate([low[split], middle]), np.concatenate([middle, high[split]])
            lower, higher = lower[split] + between, between + higher[split]
        return failed, entries[changed], np.where(rng.random(len(low)) < 0.5, low, high)[changed]

    def _record(
        self,
        harness: int,
        limit: int,
        entries: Entries,
        low: Floats,
        high: Floats,
        lower: Seen,
        higher: Seen,
        are_halves: bool,
    ) -> bool:
        findings, n_arms = self._findings, self._bench.n_arms
        # Two halves share one new run, so they count as one perturbation.
        new = len(low) // 2 if are_halves else len(low)
        counted = lower.complete & higher.complete & (np.arange(len(low)) < new)
        changed = counted & (lower.decisions != higher.decisions)
        findings.tried += np.bincount(entries.arm[counted], minlength=n_arms)
        findings.changed += np.bincount(entries.arm[changed], minlength=n_arms)
        self._left -= new
        lengths = np.zeros(len(low), dtype=np.int64)
        for number, claim in enumerate(PATHWISE if len(low) else ()):
            rounds = self._bench.judge.violations(claim, lower, higher)
            findings.broken[claim][entries.arm[rounds > 0]] = True
            lengths = np.where(self._claims[entries.arm] == number, rounds, lengths)
        if not lengths.any():
            return False
        best = np.where(lengths > 0, lengths, limit + 1).argmin()
        if not findings.witness or lengths[best] < findings.witness.length:
            entry = entries[best]
            table = entries.tables[entry.table].copy()
            table[entry.pull, entry.arm] = low[best]
            place = (int(entries.seeds[entry.table]), int(entry.pull), int(entry.arm))
            findings.witness = Witness(
                harness, limit, table, *place, float(high[best]), int(lengths[best])
            )
        return True


def _pathwise_number(claim: Monotonicity | None) -> int:
    if claim is not None and claim.blind:
        return 0
    return PATHWISE.index(claim) if claim in PATHWISE else -1


def _tour(bench: Bench) -> list[Scenario]:
    """Each time that the rule names, and then rewards about each of its numbers, largest first."""
    late = sorted({horizon for horizon in bench.horizons if horizon > bench.horizon})
    centres = [mark * sign for mark in reversed(bench.landmarks) for sign in (1, -1)]
    return [Scenario(horizon, gap=1.0) for horizon in late] + [
        Scenario(bench.horizon, centre=centre) for centre in centres
    ]


def _scenarios(bench: Bench):  # type: ignore[no-untyped-def]
    from hypothesis import strategies as st

    # Only small integers are drawn. Hypothesis mixes constants from whatever modules are loaded
    # into larger ones, and the same seed would then not give the same search.
    digits = st.tuples(*[st.integers(0, 99)] * 4)
    marks = [mark * sign for mark in bench.landmarks for sign in (1, -1)]
    return st.builds(
        Scenario,
        horizon=st.sampled_from(bench.horizons),
        harness=st.sampled_from(range(len(bench.harnesses))),
        shape=st.sampled_from(SHAPES),
        scale=st.sampled_from(SCALES),
        gap=st.sampled_from(GAPS),
        centre=st.just(0.0) | st.sampled_from([0.0, *marks]),
        near_ties=st.booleans(),
        seed=digits.map(lambda four: sum(digit * 100**i for i, digit in enumerate(four))),
    )


@contextlib.contextmanager
def _no_files() -> Iterator[None]:
    """Hypothesis writes to .hypothesis/ even with no database, so point it elsewhere."""
    from hypothesis import configuration

    before = vars(configuration).get("__hypothesis_home_directory")
    with tempfile.TemporaryDirectory() as folder:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(before)
