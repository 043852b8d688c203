"""The one list of checks, behind `verify`, the pytest helper and the command."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np

from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.errors import RuleError
from adaptive_bias.report.result import arms_text, listed
from adaptive_bias.rules import Design, Monotonicity
from adaptive_bias.verification import facts, on_average
from adaptive_bias.verification.bench import Bench, Witness, whole_tables
from adaptive_bias.verification.contracts import CONTRACTS, trial_on_tables
from adaptive_bias.verification.counterexample import Counterexample
from adaptive_bias.verification.report import Check, Status, survivors_text
from adaptive_bias.verification.search import PATHWISE, Search
from adaptive_bias.verification.simplify import simplify
from adaptive_bias.verification.tables import SHAPES, Floats, Scenario


@attrs.frozen
class Case:
    """One rule, or one whole strategy, and what it claims for each arm."""

    bench: Bench
    claims: Sequence[Monotonicity]
    given_budget: int | None
    seed: int
    name: str

    @property
    def is_whole(self) -> bool:
        """Whether the subject is a whole strategy."""
        return isinstance(self.bench.judge.subject, Design)

    @property
    def budget(self) -> int:
        """The perturbations that one check may spend."""
        return self.given_budget or self.bench.usual_budget

    def arms_where(self, wanted: Callable[[Monotonicity], bool]) -> list[int]:
        """The arms whose claim is of some sort."""
        return [arm for arm, claim in enumerate(self.claims) if wanted(claim)]

    def claims_text(self, arms: Sequence[int]) -> str:
        """Such as ``optimistic for arm 0 and counts-only for arms 1-2``."""
        alike: dict[Monotonicity, list[int]] = {}
        for arm in arms:
            alike.setdefault(self.claims[arm], []).append(arm)
        return listed(f"{claim.value} for {arms_text(arms)}" for claim, arms in alike.items())


def contracts(case: Case) -> Iterator[Check]:
    """The same inputs give the same run, with outputs in range, compiled or not."""
    bench = case.bench
    runs = max(2, min(4 if bench.runs_python else 12, 2000 // bench.horizon))
    trials = [
        trial_on_tables(harness, bench.n_arms, scenario, runs, bench.domain)
        for harness in bench.harnesses
        for shape in ("normal", "steps")
        for scenario in [Scenario(bench.horizon, shape=shape, gap=0.3, seed=case.seed)]
    ]
    for name, contract in CONTRACTS.items():
        try:
            fault = next(filter(None, map(contract, trials)), "")
        except RuleError as error:
            fault = str(error)
        yield Check(case.name, name, Status.REFUTED if fault else Status.PASSED, fault)


def _plain_runs(case: Case) -> Iterator[tuple[int, Floats, list[Outcomes]]]:
    """Unchanged tables, played under each harness with the same seeds at several horizons."""
    bench, count = case.bench, 4 if case.bench.runs_python else 60
    horizons = sorted({*bench.horizons, *range(1, min(bench.horizon, 40))})
    for horizon, shape in zip(horizons, itertools.cycle(SHAPES)):
        scenario = Scenario(horizon, shape=shape, gap=horizon % 3, seed=case.seed + horizon)
        tables = scenario.tables(bench.domain, bench.landmarks, count, horizon, bench.n_arms)
        whole = whole_tables(tables, np.arange(count))
        harnesses = range(len(bench.harnesses))
        yield horizon, tables, [bench.play(h, horizon, whole, whole.values) for h in harnesses]


def counts_and_times(case: Case) -> Iterator[Check]:
    """Declared horizons, least counts and the like hold, and a nonadaptive rule reads no counts."""
    rule = case.bench.judge.subject
    if case.is_whole:
        return
    faults = (
        fault
        for horizon, tables, played in _plain_runs(case)
        for outcomes in played
        for fault in facts.contradictions(rule, outcomes, tables, horizon)
    )
    fault = next(faults, "")
    if not fault and Monotonicity.NONADAPTIVE in case.claims:
        fault = _reads_counts(case, all_pulled=False)
    if not fault and getattr(rule, "nonadaptive_once_all_pulled", False):
        fault = _reads_counts(case, all_pulled=True)
    status = Status.REFUTED if fault else Status.PASSED
    yield Check(case.name, "what it declares of counts and times", status, fault)


def _reads_counts(case: Case, all_pulled: bool) -> str:
    rule, earlier = case.bench.judge.subject, None
    for _, _, played in _plain_runs(case):
        pairs = [(played[0], other, True) for other in played[1:]]
        pairs += [(earlier, played[0], False)] if earlier else []
        for one, other, same_length in pairs:
            if fault := facts.reads_counts(rule, one, other, same_length, all_pulled):
                return fault
        earlier = played[0]
    return ""


def path_by_path(case: Case) -> Iterator[Check]:
    """No raise of one entry breaks a claim. For undeclared arms, which claims would survive."""
    bench = case.bench
    claimed = case.arms_where(lambda claim: claim.blind or claim in PATHWISE)
    undeclared = case.arms_where(lambda claim: claim is Monotonicity.UNKNOWN)
    if not claimed and not undeclared:
        return
    findings = Search(bench, case.claims, case.budget).run(case.seed)
    if claimed:
        tried, changed = findings.tried[claimed], findings.changed[claimed]
        check = Check(case.name, case.claims_text(claimed), Status.PASSED)
        check = attrs.evolve(check, perturbations=int(tried.sum()), changed=int(changed.sum()))
        untested = [
            arm
            for arm in claimed
            if not findings.tried[arm]
            or (case.claims[arm].direction and not findings.changed.any())
        ]
        if findings.witness:
            found = _counterexample(case, findings.witness)
            yield attrs.evolve(
                check, status=Status.REFUTED, detail=found.statement, counterexample=found
            )
            return
        if untested and bench.n_arms > 1:
            detail = (
                f"No raise for {arms_text(untested)} changed a run that finished within "
                f"{bench.judge.limit(max(bench.horizons))} rounds. Raise the horizon or budget."
            )
            yield attrs.evolve(check, status=Status.INCONCLUSIVE, detail=detail)
        else:
            detail = (
                f"Searched runs of up to {bench.judge.limit(max(bench.horizons))} rounds, "
                f"on rewards that are {bench.domain.value}."
            )
            yield attrs.evolve(check, detail=detail)
    if undeclared:
        surviving = _surviving(case, findings.broken, findings.tried > 0)
        yield Check(
            case.name,
            f"nothing declared for {arms_text(undeclared)}",
            Status.PASSED if case.is_whole else Status.INCONCLUSIVE,
            f"Not refuted: {survivors_text(surviving)}.",
            int(findings.tried[undeclared].sum()),
            int(findings.changed[undeclared].sum()),
            surviving=surviving,
        )


def _counterexample(case: Case, witness: Witness) -> Counterexample:
    bench, claim = case.bench, case.claims[witness.arm]
    witness = simplify(bench, claim, witness)
    found = Counterexample(
        claim=claim,
        design=bench.judge.replayable(bench.harnesses[witness.harness], witness.limit),
        harness=witness.harness,
        rounds=witness.limit,
        seed=witness.seed,
        table=witness.table,
        pull=witness.pull,
        arm=witness.arm,
        raised=witness.raised,
        judge=bench.judge,
    )
    rows = max(run.pulls.max() for run in found.replay())
    return attrs.evolve(found, table=found.table[: max(rows, witness.pull + 1)])


def _comparisons(case: Case, tested: Sequence[int]) -> tuple[str, list[on_average.Comparison]]:
    bench = case.bench
    arms = bench.arms or on_average.usual_arms(bench.domain, bench.n_arms)
    budget = case.budget
    found = list(on_average.comparisons(bench, arms, tested, budget, case.seed))
    return ", ".join(map(str, arms[:6])) + ", ..." * (len(arms) > 6), found


def _surviving(
    case: Case, broken: dict[Monotonicity, np.ndarray], tried: np.ndarray
) -> list[tuple[Monotonicity, ...]]:
    arms = range(case.bench.n_arms)
    surviving = [tuple(c for c in PATHWISE if tried[arm] and not broken[c][arm]) for arm in arms]
    if all(Monotonicity.COUNTS_ONLY in claims for claims in surviving) and not case.is_whole:
        if not _reads_counts(case, all_pulled=False):
            return [(Monotonicity.NONADAPTIVE, *claims) for claims in surviving]
    elif lost := [arm for arm in arms if tried[arm] and not surviving[arm]]:
        _, found = _comparisons(case, lost)
        for arm in {comparison.arm for comparison in found}:
            surviving[arm] = tuple(
                Monotonicity.towards(direction, on_average=True)
                for direction in (1, -1)
                if not on_average.refuting(found, arm, direction)
            )
    return surviving


def on_average_claims(case: Case) -> Iterator[Check]:
    """No paired comparison goes significantly against a claim that is made on average."""
    claimed = case.arms_where(lambda claim: claim.on_average)
    if not claimed:
        return
    arms, found = _comparisons(case, claimed)
    changed = sum(comparison.changed for comparison in found)
    status = Status.PASSED if changed else Status.INCONCLUSIVE
    detail = "" if changed else "No raise changed a finished run. "
    for arm in claimed:
        if worst := on_average.refuting(found, arm, case.claims[arm].direction):
            change = (
                f"Raising pull {worst.pull} of arm {arm} from {worst.low:.4g} to {worst.high:.4g}"
            )
            cause = change if worst.pull >= 0 else f"Rewinding arm {arm}"
            size = worst.change.text(signed=True)
            status = Status.REFUTED
            detail = f"{cause} has a mean effect of {size}, where optimistic is positive. "
    detail += (
        f"Made {len(found)} paired comparisons on {arms}, at a false-alarm rate of "
        f"{on_average.FALSE_ALARM_RATE} in all. Other arms may behave otherwise."
    )
    pairs = sum(comparison.pairs for comparison in found)
    yield Check(case.name, case.claims_text(claimed), status, detail, pairs, changed)


CHECKS = (contracts, counts_and_times, path_by_path, on_average_claims)


def run_checks(case: Case) -> Iterator[Check]:
    """Every check in turn, up to the first refutation."""
    try:
        for check in itertools.chain.from_iterable(step(case) for step in CHECKS):
            yield check
            if check.status is Status.REFUTED:
                return
    except RuleError as error:
        yield Check(case.name, "outputs are in range on every table", Status.REFUTED, str(error))
