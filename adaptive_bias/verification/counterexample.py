"""A table and a raise that break a claim, in a form that can be checked by hand."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.engine.replay import Run, checked_table, replay_table
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_real, check_whole
from adaptive_bias.report.document import Code, Document, Part, Table
from adaptive_bias.report.result import RESULT_FORMAT, UNSAVED, Result
from adaptive_bias.rules import Design, Monotonicity, Rule
from adaptive_bias.verification.properties import Property, property_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _source(value: Any) -> str:
    """Python that makes a rule again."""
    if len(getattr(value, "parts", ())) > 1:
        return " | ".join(map(_source, value.written))
    if not isinstance(value, Rule):
        return repr(value.tolist() if isinstance(value, np.ndarray) else value)
    given = ", ".join(f"{name}={_source(item)}" for name, item in value._given().items())
    prefix = "ab." if type(value).__module__.startswith("adaptive_bias.") else ""
    return f"{prefix}{type(value).__name__}({given})"


@attrs.frozen(eq=False)
class Evidence:
    """All that it takes the rule's own code to work out, so that a saved one prints without it."""

    before: Run
    after: Run
    is_one_run: bool
    """Whether the run after the raise breaks the claim by itself."""
    statement: str
    test: str


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Counterexample(Result):
    """Raising ``table[pull][arm]`` to ``raised`` breaks the claim, with all else held fixed."""

    kind: ClassVar[str] = "counterexample"

    claim: Monotonicity
    design: Design
    """The experiment that was run: the subject, with the rules that it was judged under."""
    harness: int
    """0 for round robin or the subject's own sampler, 1 for unequal random allocation."""
    rounds: int
    seed: int
    table: NDArray[np.float64]
    pull: int
    arm: int
    raised: float
    _judge: Property | None = attrs.field(default=None, metadata=UNSAVED)
    _evidence: Evidence | None = None

    def __attrs_post_init__(self) -> None:
        if self._judge is None and self._evidence is None:
            raise InputError("The counterexample has no evidence. Get one from verify.")

    @property
    def evidence(self) -> Evidence:
        """The two runs, and what they show."""
        if self._evidence:
            return self._evidence
        judge, runs = self._judge, self.replay()
        assert judge
        is_one_run = not (judge.compares_two_runs or self.claim.blind)
        statement = self._statement(judge, runs, is_one_run)
        return Evidence(*runs, is_one_run, statement, self._test(judge, is_one_run))

    @property
    def raised_table(self) -> NDArray[np.float64]:
        """The table after the raise."""
        table = self.table.copy()
        table[self.pull, self.arm] = self.raised
        return table

    def replay(self) -> tuple[Run, Run]:
        """The runs before and after the raise. From `read_result`, they are the saved ones."""
        if self._evidence:
            return self._evidence.before, self._evidence.after
        before, after = (
            replay_table(self.design, table, self.seed, True)
            for table in (self.table, self.raised_table)
        )
        return before, after

    @classmethod
    def load(cls, path: str | os.PathLike[str], subject: Rule | Design) -> "Counterexample":
        """Read what `to_json` saved, to replay it on a rule or experiment, perhaps a mended one."""
        judge = property_of(subject)
        try:
            saved = json.loads(Path(path).read_text("utf-8-sig"))
            saved = saved.get("counterexample") or saved if "table" not in saved else saved
            if saved.get("format", RESULT_FORMAT) > RESULT_FORMAT:
                raise ValueError(f"its format, {saved['format']}, needs a newer release")
            n_arms, rounds = len(saved["table"][0]), check_whole("rounds", saved["rounds"], least=1)
            design = judge.replayable(judge.harnesses(n_arms)[saved["harness"]], rounds)
            table = checked_table(design, saved["table"])
            return cls(
                claim=Monotonicity(saved["claim"]),
                design=design,
                harness=saved["harness"],
                rounds=rounds,
                seed=check_whole("seed", saved["seed"], most=2**63 - 1),
                table=table,
                pull=check_whole("pull", saved["pull"], most=len(table) - 1),
                arm=check_whole("arm", saved["arm"], most=n_arms - 1),
                raised=check_real("raised", saved["raised"]),
                judge=judge,
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{os.fspath(path)!r} cannot be read as a counterexample "
                f"({type(error).__name__}: {error}). Give a file saved by its to_json method."
            ) from error

    @property
    def statement(self) -> str:
        """What goes wrong, in a sentence."""
        return self.evidence.statement

    def _statement(self, judge: Property, runs: tuple[Run, Run], is_one_run: bool) -> str:
        old = _number(self.table[self.pull, self.arm])
        quantity = judge.quantity.format(arm=self.arm)
        before, after = (judge.value(run, self.arm) for run in runs)
        if is_one_run:
            return f"Rewinding changes {quantity} by {after:+.6g}."
        change = f"Raising pull {self.pull} of arm {self.arm} from {old} to {_number(self.raised)}"
        if self.claim.blind and (before == after or not judge.compares_two_runs):
            return f"{change} changes what is decided."
        return f"{change} takes {quantity} from {before:.6g} to {after:.6g}."

    def as_test(self) -> str:
        """A test to paste. It fails until the rule, or its claim, is mended."""
        return self.evidence.test

    def _test(self, judge: Property, is_one_run: bool) -> str:
        rules = attrs.asdict(self.design, recurse=False).items()
        code = judge.decision if self.claim.blind else judge.expression
        before, after = (code.format(run=run, arm=self.arm) for run in ("before", "after"))
        sign = ("==", ">=", "<=")[self.claim.direction * judge.orientation]
        lines = [
            "experiment = ab.Experiment(",
            *(f"    {name}={_source(rule)}," for name, rule in rules if rule),
            ")",
            "table = [",
            *(f"    [{', '.join(map(_number, row))}]," for row in self.table),
            "]",
            *([] if is_one_run else [f"before = experiment.replay(table, rng={self.seed})"]),
            f"table[{self.pull}][{self.arm}] = {_number(self.raised)}",
            f"after = experiment.replay(table, rng={self.seed})",
            f"assert {after} {sign} {0 if is_one_run else before}",
        ]
        name = self.claim.name.lower()
        return "\n    ".join([f"def test_{name}_for_arm_{self.arm}():", *lines]) + "\n"

    def _rounds(self, before: Run, after: Run, is_one_run: bool) -> Iterator[list[str]]:
        parted = False
        for t in range(max(before.stopping_time, after.stopping_time)):
            one, other = (
                [str(run.path[t]), _number(run.rewards[t])]
                if t < len(run.path)
                else ["stopped", ""]
                for run in (before, after)
            )
            note = "" if parted or one == other else "raised" if one[0] == other[0] else "runs part"
            parted |= one[0] != other[0]
            yield [str(t + 1), *other] if is_one_run else [str(t + 1), *one, *other, note]

    def parts(self) -> list[Part]:
        """The statement, the runs side by side, and the test."""
        evidence = self.evidence
        runs, is_one_run = (evidence.before, evidence.after), evidence.is_one_run
        columns = ["t", "arm", "reward", "arm after the raise", "reward", ""]
        names = ("before the raise", "after the raise")
        ends = [
            f"{'' if is_one_run else f'{name}: '}pulls {run.pulls.tolist()}"
            + ("" if run.chosen is None else f", arm {run.chosen} chosen")
            + (f", rewound to t = {run.reported_times.tolist()}" if self.design.rewinder else "")
            for name, run in zip(names, runs, strict=True)
        ][is_one_run:]
        return [
            f"{evidence.statement} The experiment is {self.design}, with seed {self.seed}.",
            Table(
                "", columns[: 3 if is_one_run else None], list(self._rounds(*runs, is_one_run)), 0
            ),
            f"At the end, {'; '.join(ends)}.",
            Code("A test to paste, after `import adaptive_bias as ab`:", evidence.test),
        ]

    def plot(self) -> "Figure":
        """The arm's pulls and its sample mean over time, before and after the raise."""
        from adaptive_bias.report.run_plots import plot_runs

        evidence = self.evidence
        runs = {"before the raise": evidence.before, "after the raise": evidence.after}
        if evidence.is_one_run:
            runs = {"the run": evidence.after}
        paths = {name: (run.path, run.rewards) for name, run in runs.items()}
        return plot_runs(evidence.statement, self.arm, paths)

    def document(self) -> Document:
        return Document(f"A counterexample to: {self.claim.value} for arm {self.arm}", self.parts())
