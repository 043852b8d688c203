"""The exact bias of an experiment with Bernoulli arms."""

import collections
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from adaptive_bias.arms import Arm
from adaptive_bias.engine.exact_plan import Plan
from adaptive_bias.engine.exact_walk import Endings, Walk
from adaptive_bias.engine.moments import Floats
from adaptive_bias.experiment.bias_tables import bias_tables
from adaptive_bias.experiment.simulation import notes_on
from adaptive_bias.parameters import check_flag, check_whole
from adaptive_bias.report.document import Bullets, Document
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.report.result import Result, arms_text
from adaptive_bias.rules import Design
from adaptive_bias.theory.prediction import Prediction
from adaptive_bias.verification.contracts import check_first_use

_DECIMALS = 8


def _text(figure: Estimate, *, signed: bool = False) -> str:
    # Rounding may leave -0.0, and adding 0.0 drops its sign.
    value, sign = round(figure.value, _DECIMALS) + 0.0, "+" * signed
    return "never" if math.isnan(value) else f"{value:{sign}.{_DECIMALS}f}"


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Exact(Result):
    """The figures of a `Simulation`, with no Monte Carlo error: each ``se`` is 0.

    A figure is NaN if it is conditional on something that never happens. Those about the chosen
    arm are None without a chooser.
    """

    kind: ClassVar[str] = "exact"

    design: Design
    arms: Sequence[Arm]
    prediction: Prediction
    bias: Estimate
    """By arm: its sample mean less its true mean, given that it was pulled."""
    mse: Estimate
    pulls: Estimate
    never_pulled: Estimate
    stopping_time: Estimate
    stopped_by: Estimate
    """For each stopping rule, the chance that it fires. Several can fire at once."""
    chance_chosen: Estimate | None
    conditional_bias: Estimate | None
    chosen_bias: Estimate | None
    chosen_mse: Estimate | None
    states: int
    """How many states were followed, over all times."""
    pruned: float
    """The total chance of the states that were left out as negligible: at most 1e-14."""
    fallbacks: Mapping[str, str]
    """Each rule that ran as Python because it did not compile, and why."""
    notes: Sequence[str]

    def document(self) -> Document:
        stops = f"Mean stopping time: {self.stopping_time.value:.10g}."
        if len(rules := self.design.stopping.parts) > 1:
            shares = (f"{rule}: {_text(self.stopped_by[i])}" for i, rule in enumerate(rules))
            stops += f" Chance of being stopped by {'; by '.join(shares)}."
        summary = f"Summed over {self.states:,} states, with no Monte Carlo error."
        if self.pruned:
            summary += f" Those left out have a chance of {self.pruned:.1e} in all."
        return Document(
            f"Exact bias of {self.design}",
            [
                summary,
                *bias_tables(self, _text),
                stops,
                *self.prediction.explanation(),
                Bullets("Notes", self.notes),
            ],
        )


def _sums(endings: Endings, means: Floats) -> dict[str, Any]:
    """What these endings add to each expectation."""
    chance, is_pulled = endings.chance, endings.pulls > 0
    error = (endings.successes / np.maximum(endings.pulls, 1) - means) * is_pulled
    # A row for each of 1, the error and its square, all 0 for an arm that has no mean.
    powers = np.array([is_pulled.T, error.T, error.T**2]) * chance
    sums = {
        "powers": powers.sum(axis=-1),
        "pulls": (endings.pulls.T * chance).sum(axis=-1),
        "unpulled": (~is_pulled.T * chance).sum(axis=-1),
        "time": endings.t * chance.sum(),
        "fired": np.ascontiguousarray(endings.fired.T).sum(axis=-1),
    }
    if endings.chosen is not None:
        chosen = np.ascontiguousarray(endings.chosen.T)
        sums["chosen"] = (chosen * chance).sum(axis=-1)
        sums["chosen powers"] = (powers * chosen).sum(axis=-1)
    return sums


def _known(value: Any) -> Estimate:
    return Estimate(value, np.zeros_like(value)) if np.ndim(value) else Estimate(float(value), 0.0)


def _given(powers: Floats, power: int) -> Estimate:
    with np.errstate(invalid="ignore"):
        return _known(powers[power] / powers[0])


def _notes_on_rare_events(sums: Mapping[str, Any], pruned: float) -> list[str]:
    """Pruning shifts a conditional figure by up to ``2 * pruned`` over its condition's chance."""
    notes = []
    for name, verb in (("powers", "pulling"), ("chosen powers", "choosing")):
        if name in sums:
            rare = (sums[name][0] > 0) & (sums[name][0] < 2 * pruned * 10**_DECIMALS)
            if rare.any():
                notes.append(
                    f"The chance of {verb} {arms_text(np.flatnonzero(rare).tolist())} is so small "
                    "that the states left out may affect the figures that are conditional on it."
                )
    return notes


def exact(
    design: Design, arms: Sequence[Arm], prediction: Prediction, workers: int | None, compiled: bool
) -> Exact:
    """Follow every state and work out the figures."""
    check_flag("compiled", compiled)
    threads = None if workers is None else check_whole("workers", workers, least=1)
    plan, means = Plan.of(design, arms), np.array([arm.mean for arm in arms], float)
    check_first_use(design, arms)
    walk = Walk(plan, means.tolist(), compiled, threads)
    sums: dict[str, Any] = collections.defaultdict(float)
    for endings in walk.endings():
        for name, value in _sums(endings, means).items():
            sums[name] += value
    chosen: Any = sums.get("chosen powers")
    chooses = chosen is not None
    return Exact(
        design=design,
        arms=arms,
        prediction=prediction,
        bias=_given(sums["powers"], 1),
        mse=_given(sums["powers"], 2),
        pulls=_known(sums["pulls"]),
        never_pulled=_known(sums["unpulled"]),
        stopping_time=_known(sums["time"]),
        stopped_by=_known(sums["fired"]),
        chance_chosen=_known(sums["chosen"]) if chooses else None,
        conditional_bias=_given(chosen, 1) if chooses else None,
        chosen_bias=_given(chosen.sum(axis=1), 1) if chooses else None,
        chosen_mse=_given(chosen.sum(axis=1), 2) if chooses else None,
        states=walk.states,
        pruned=walk.pruned,
        fallbacks=walk.fallbacks,
        notes=(*notes_on(walk.fallbacks, arms), *_notes_on_rare_events(sums, walk.pruned)),
    )
