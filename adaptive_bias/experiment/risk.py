"""The measured risk of an experiment, beside the bounds on it."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from adaptive_bias.arms import Arm
from adaptive_bias.arms.tails import Tail
from adaptive_bias.engine.moments import Floats
from adaptive_bias.errors import InputError, RuleError
from adaptive_bias.experiment import risk_report
from adaptive_bias.experiment.risk_tally import RiskSummariser, RiskTally
from adaptive_bias.experiment.settings import Settings
from adaptive_bias.experiment.simulation import notes_on
from adaptive_bias.parameters import check_list, check_real
from adaptive_bias.report.document import Bullets, Document, Part
from adaptive_bias.report.estimate import Estimate, share
from adaptive_bias.report.result import Result, arms_text, listed, plain
from adaptive_bias.rules import Design
from adaptive_bias.rules.base import is_built_in
from adaptive_bias.theory import adaptivity
from adaptive_bias.theory.adaptivity import Adaptivity
from adaptive_bias.theory.applicable import Case, assess
from adaptive_bias.theory.bounds.choice import FIXED_ARM, Choice
from adaptive_bias.theory.prediction import Prediction
from adaptive_bias.theory.risks import ArmRisk, Bound, Measures

_FEW_CHOICES = 30


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Risk(Result):
    """How far off each sample mean is. What concerns the chosen arm is None without a chooser."""

    kind: ClassVar[str] = "risk"

    design: Design
    distributions: Sequence[Arm]
    tails: Sequence[Tail | None]
    runs: int
    seed: int
    r: float
    prediction: Prediction
    arms: Sequence[ArmRisk]
    """For each arm, whatever is chosen."""
    chosen: ArmRisk | None
    chance_chosen: Estimate | None
    information: Estimate | None
    """The mutual information ``I`` of the choice and the data: a limit, if chance plays a part."""
    fallbacks: Mapping[str, str]
    notes: Sequence[str]
    _choice: Choice | None

    @property
    def _rows(self) -> list[ArmRisk]:
        return [*self.arms, *filter(None, [self.chosen])]

    @property
    def bounds(self) -> tuple[Bound, ...]:
        """Every bound that applies, to any arm or the chosen one, the tightest first."""
        found = (bound for row in self._rows for bound in row.bounds)
        return tuple(sorted(found, key=lambda bound: (bound.slack, bound.value)))

    def dependence(self, q: float = 2.0) -> Estimate:
        """``I_q``: like `information`, an upper limit if the chooser is randomised."""
        choice = self._choice
        if choice is None:
            raise InputError("There is no chooser, so no dependence to measure. Add one.")
        value = choice.dependence(q)
        if choice.is_independent:
            return Estimate(0.0, 0.0)
        if q > 2 and choice.rough:
            raise InputError(
                f"q is {q}, but above 2 the rarest choices dominate I_q, and some arm was chosen "
                f"in under {_FEW_CHOICES} runs. Use more runs, or q of at most 2."
            )
        p = choice.weights
        with np.errstate(over="ignore", invalid="ignore"):
            slopes = (1 / p - 1) ** (q - 1) * (2 * (1 - p) - q) - 2 * p
            se = _error_from_chances(choice, slopes, self.runs)
        return Estimate(value, se if math.isfinite(value) else math.inf)

    def to_dict(self) -> dict[str, Any]:
        dependence = self.dependence() if self._choice else None
        return {**Result.to_dict(self), "dependence": plain(dependence)}

    def document(self) -> Document:
        rows = self._rows
        parts: list[Part] = [
            f"{self.runs:,} runs, seed {self.seed}. Figures are ± one standard error. N is the "
            f"pulls at the reported time, e the error, D its Bregman loss, and r = {self.r:g}.",
            risk_report.bias_table(rows),
            *risk_report.bound_tables(rows),
            *risk_report.measure_tables(rows),
        ]
        if self.information:
            parts.append(
                f"Dependence of the choice on the data: I = {self.information} and I_2 = "
                f"{self.dependence()}. These are upper limits if chance plays a part in choosing."
            )
        parts += [risk_report.refusals(rows), Bullets("Notes", self.notes)]
        return Document(f"Risk of {self.design}", parts)


def _error_from_chances(choice: Choice, slopes: Floats, runs: int) -> float:
    """The standard error of a function of the chances, by the delta method."""
    centred = slopes - (choice.weights * slopes).sum()
    return math.sqrt((choice.weights * centred**2).sum() / (runs - 1)) if runs > 1 else math.nan


def _information(choice: Choice, runs: int) -> Estimate:
    if choice.is_independent:
        return Estimate(0.0, 0.0)
    # At equal chances the slope vanishes, and the second-order term is all of the error.
    curvature = math.sqrt((len(choice.chances) - 1) / 2) / runs
    se = _error_from_chances(choice, np.log(choice.weights), runs)
    return Estimate(choice.information, math.hypot(se, curvature))


def _tails(arms: Sequence[Arm], given: Iterable[Tail | None] | None) -> tuple[Tail | None, ...]:
    offered = [None] * len(arms) if given is None else check_list("tails", given)
    if len(offered) != len(arms):
        raise InputError(
            f"There are {len(offered)} tails for {len(arms)} arms. Give one for each arm, with "
            "None to keep an arm's own."
        )
    tails = tuple(arm.tail if t is None else t for arm, t in zip(arms, offered, strict=True))
    for number, tail in enumerate(tails):
        if not isinstance(tail, Tail | None):
            raise InputError(
                f"Arm {number}'s tail is {reprlib.repr(tail)}, which is not a tail class. Give one "
                "such as tails.SubGaussian(1), or tails.CustomTail(psi)."
            )
    return tails


def _observed_choice(design: Design, chosen: Adaptivity, tally: RiskTally) -> Choice:
    every, with_mean = tally.times_chosen[:, list(chosen.arms)]
    if every.sum() < tally.runs:
        raise RuleError(
            f"{design.chooser} chose an arm that its can_choose rules out, so no bound would "
            "hold. Correct that declaration."
        )
    # An arm counts in I_2 however rarely it is chosen, so one that was never seen counts once.
    counts = np.maximum(every, 1) if chosen.adaptive_choice or not with_mean.any() else with_mean
    is_rough = bool(counts.min() < _FEW_CHOICES)
    return Choice(counts / counts.sum(), adaptive=chosen.adaptive_choice, rough=is_rough)


def _check_least_pulls(arm: int, declared: Adaptivity, measures: Measures) -> None:
    is_always_pulled = measures.sizes and measures.share_with_mean.value == 1
    seen = int(measures.sizes.pulls[0]) if measures.sizes and is_always_pulled else 0
    if seen < declared.least_pulls:
        raise RuleError(
            f"Arm {arm} was reported with {seen} pulls, but the rules declare at least "
            f"{declared.least_pulls}. Correct their least_pulls, earliest or least_kept."
        )


def _notes(design: Design, arms: Sequence[Arm], fixed: Sequence[ArmRisk]) -> Iterable[str]:
    if heavy := [k for k, arm in enumerate(arms) if _lacks_fourth_moment(arm)]:
        yield (
            f"No fourth moment is known to be finite for {arms_text(heavy)}, so the standard "
            "errors of squared-error risks may be too small."
        )
    if absent := [k for k, row in enumerate(fixed) if row.share_with_mean.value < 1]:
        yield f"Some runs never pulled {arms_text(absent)}. Risks are over the runs that did."
    parts = (*design.rules, *arms)
    if others := sorted({type(part).__name__ for part in parts if not is_built_in(part)}):
        yield f"The bounds rest on the declarations of {listed(others)}."


def _lacks_fourth_moment(arm: Arm) -> bool:
    return arm.variance != math.inf and arm.tail_index <= 4 and not arm.central_norm(4) < math.inf


def measure_risk(
    design: Design,
    arms: Sequence[Arm],
    settings: Settings,
    prediction: Prediction,
    r: float,
    given_tails: Iterable[Tail | None] | None,
) -> Risk:
    """Play the runs, and set each bound that applies beside its measured risk."""
    for number, arm in enumerate(arms):
        if arm.drifts:
            raise InputError(
                f"Arm {number}, {arm}, drifts, and the risk bounds need rewards from one "
                "distribution. Use simulate, which measures its bias and MSE."
            )
    r, tails = check_real("r", r, above=0, below=1), _tails(arms, given_tails)
    fixed = adaptivity.of_fixed_arms(design, len(arms))
    chosen = adaptivity.of_chosen_arm(design, fixed)
    program = settings.program(design, arms)
    tally = settings.total(program, RiskSummariser.of(arms, tails, r))
    choice = _observed_choice(design, chosen, tally) if chosen else None
    targets = [*fixed, *filter(None, [chosen])]
    signs = [*prediction.arms, *filter(None, [prediction.chosen])]
    classes = [[tails[k] for k in target.arms] for target in targets]
    rows = []
    for row, measures in enumerate(tally.measures(classes, r)):
        is_fixed = row < len(arms)
        if is_fixed:
            _check_least_pulls(row, fixed[row], measures)
        case = Case(
            arm=row if is_fixed else None,
            adaptivity=targets[row],
            arms=[arms[k] for k in targets[row].arms],
            tails=classes[row],
            choice=choice if choice and not is_fixed else FIXED_ARM,
            measures=measures,
            r=r,
        )
        rows.append(assess(case, signs[row]))
    by_arm = tuple(rows[: len(arms)])
    return Risk(
        design=design,
        distributions=arms,
        tails=tails,
        runs=settings.runs,
        seed=settings.seed,
        r=r,
        prediction=prediction,
        arms=by_arm,
        chosen=rows[-1] if chosen else None,
        chance_chosen=share(tally.times_chosen[0], settings.runs) if chosen else None,
        information=_information(choice, settings.runs) if choice else None,
        fallbacks=program.fallbacks,
        notes=(*notes_on(program.fallbacks, arms), *_notes(design, arms, by_arm)),
        choice=choice,
    )
