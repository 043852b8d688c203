"""Making a counterexample small enough to check by hand: fewer rounds, then rounder numbers."""

from collections.abc import Iterator

import attrs
import numpy as np

from adaptive_bias.rules import Monotonicity
from adaptive_bias.verification.bench import Bench, Entries, Witness
from adaptive_bias.verification.tables import within

_MAX_ENTRIES = 150
_PASSES = 3


def simplify(bench: Bench, claim: Monotonicity, witness: Witness) -> Witness:
    """A witness that breaks the same claim, is no longer, and has plainer rewards."""
    witness = _trimmed(bench, claim, witness)
    for _ in range(_MAX_ENTRIES):
        shorter = _first_failing(bench, claim, list(_shortened(bench, witness)), witness.length - 1)
        if shorter is None:
            break
        witness = _trimmed(bench, claim, shorter)
    for _ in range(_PASSES):
        before = witness
        for place in [None, *map(tuple, np.argwhere(witness.table)[:_MAX_ENTRIES])]:
            candidates = list(_rounded(bench, witness, place))
            witness = _first_failing(bench, claim, candidates, witness.length) or witness
        if witness is before:
            break
    return _trimmed(bench, claim, witness)


def _entries(witnesses: list[Witness]) -> Entries:
    tables, seeds, pulls, arms = (
        np.array([getattr(witness, name) for witness in witnesses])
        for name in ("table", "seed", "pull", "arm")
    )
    return Entries(tables, seeds, np.arange(len(tables)), pulls, arms)


def _first_failing(
    bench: Bench, claim: Monotonicity, candidates: list[Witness], longest: int
) -> Witness | None:
    """The first candidate that still breaks the claim within so many rounds."""
    for limit in dict.fromkeys(candidate.limit for candidate in candidates):
        group = [candidate for candidate in candidates if candidate.limit == limit]
        entries, raised = _entries(group), np.array([candidate.raised for candidate in group])
        lower, higher = (
            bench.see(group[0].harness, limit, entries, values)
            for values in (entries.values, raised)
        )
        lengths = bench.judge.violations(claim, lower, higher) * (entries.values < raised)
        for number in np.flatnonzero((lengths > 0) & (lengths <= longest))[:1].tolist():
            found: Witness = group[number]
            return attrs.evolve(found, length=int(lengths[number]))
    return None


def _trimmed(bench: Bench, claim: Monotonicity, witness: Witness) -> Witness:
    """End at the violation, and set the entries that neither run reads to 0."""
    cut = attrs.evolve(witness, limit=witness.length)
    witness = _first_failing(bench, claim, [cut], witness.length) or witness
    entries = _entries([witness, witness])
    values = np.array([entries.values[0], witness.raised])
    read = bench.play(witness.harness, witness.limit, entries, values).pulls.max(axis=1)
    rows = np.arange(len(witness.table))[:, None]
    return attrs.evolve(witness, table=np.where(rows < read, witness.table, 0.0))


def _shortened(bench: Bench, witness: Witness) -> Iterator[Witness]:
    """The witness with one entry or one row taken out, or with another seed."""
    rows = min(int(np.argwhere(witness.table)[:, 0].max(initial=0)) + 1, 40)
    columns: list[int | slice] = [slice(None), *range(min(bench.n_arms, 8))]
    for limit in {witness.limit, witness.limit - 1, witness.limit - bench.n_arms} - {0}:
        for column in columns if limit > 0 else ():
            for row in range(rows):
                moves_raise = column in (slice(None), witness.arm)
                if moves_raise and row == witness.pull:
                    continue
                table = witness.table.copy()
                table[row:-1, column] = table[row + 1 :, column]
                pull = witness.pull - (moves_raise and row < witness.pull)
                yield attrs.evolve(witness, table=table, pull=pull, limit=limit)


def _rounded(bench: Bench, witness: Witness, place: tuple[int, ...] | None) -> Iterator[Witness]:
    """The witness with one reward made plainer, the plainest first. None is the raised value."""
    value = witness.raised if place is None else witness.table[place]
    options = [0.0, np.sign(value), float(f"{value:.1g}")]
    for digits in range(7):
        options += [round(value, digits) + step * 10.0**-digits for step in (0, 1, -1)]
    for option in dict.fromkeys(within(bench.domain, np.round(options, 7)).tolist()):
        if option == value:
            return
        if place is None:
            yield attrs.evolve(witness, raised=option)
        else:
            table = witness.table.copy()
            table[place] = option
            yield attrs.evolve(witness, table=table)
