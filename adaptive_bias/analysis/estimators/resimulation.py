"""Correcting the bias by running the declared design again, on arms like those observed."""

from collections.abc import Callable, Sequence
from typing import ClassVar

import attrs
import numpy as np

from adaptive_bias.arms import Arm, Bernoulli, Domain, Exponential, Gaussian, Poisson
from adaptive_bias.engine.batch import Batch
from adaptive_bias.engine.leaping import leap_times
from adaptive_bias.engine.play import play
from adaptive_bias.engine.program import Program
from adaptive_bias.engine.replay import means_of
from adaptive_bias.logs.estimator import (
    Estimates,
    Estimator,
    Figures,
    Study,
    Validity,
    over_control,
)
from adaptive_bias.logs.log import Floats, Log
from adaptive_bias.parameters import MAX_PULLS, whole
from adaptive_bias.rules import Design, FixedHorizon
from adaptive_bias.verification.contracts import check_first_use
from adaptive_bias.verification.tables import domain_of

MAX_ARMS = 200
_WORK = 600_000_000
"""The most pulls times arms that one estimate may simulate."""
_LEAST_RUNS = 400
_PULLS_PER_LEAP = 100
_LONGEST = 10
"""With no horizon, runs end at this many times the log's length."""
_BY_MEAN: dict[str, Callable[[float], Arm]] = {
    "Bernoulli": Bernoulli,
    "Poisson": Poisson,
    "exponential": Exponential,
}


@attrs.frozen
class _Model:
    """A family of arms that can be given any means."""

    name: str
    low: Floats
    high: Floats
    sds: Floats

    def arms(self, means: Floats) -> list[Arm]:
        pairs = zip(np.clip(means, self.low, self.high).tolist(), self.sds.tolist(), strict=True)
        if self.name == "Gaussian":
            return [Gaussian(mean, sd) for mean, sd in pairs]
        return [_BY_MEAN[self.name](mean) for mean, _ in pairs]


def _model(study: Study, design: Design) -> _Model | str:
    log, domain = study.log, domain_of(design.rules)
    # A rate of exactly 0 or 1 would resimulate with no variation, and so with no bias.
    margin, anywhere = 0.5 / (log.pulls + 1), np.full(log.n_arms, np.inf)
    if log.is_binary:
        return _Model("Bernoulli", margin, 1 - margin, margin)
    if domain in (Domain.COUNT, Domain.NONNEGATIVE):
        name = "Poisson" if domain is Domain.COUNT else "exponential"
        return _Model(name, margin if domain is Domain.COUNT else 1e-9 * margin, anywhere, margin)
    if domain is not Domain.REAL:
        return f"it has no model for rewards that are {domain.value}"
    sds = np.full(log.n_arms, study.sd) if study.sd else _moderated_sds(log)
    if sds is None:
        return "it needs the spread of the rewards, which the log does not show (give sd)"
    return _Model("Gaussian", -anywhere, anywhere, sds)


def _moderated_sds(log: Log) -> Floats | None:
    """Each arm's own, pulled towards the pooled one by ten pulls' worth."""
    freedom = np.maximum(log.pulls - 1, 0)
    if log.variances is None or not (squares := log.variances * freedom).any():
        return None
    return np.asarray(np.sqrt((squares + 10 * squares.sum() / freedom.sum()) / (freedom + 10)))


def _as_run(study: Study) -> Design:
    """The design without rewinding, since the log has every pull, and with an end."""
    assert study.design is not None
    design, length = attrs.evolve(study.design, rewinder=None), int(study.log.pulls.sum())
    if study.chosen is None:
        design = attrs.evolve(design, chooser=None)
    if length < design.stopping.earliest(study.log.n_arms):  # An interim log.
        return attrs.evolve(design, stopping=FixedHorizon(length))
    if design.stopping.horizon() is None:
        end = FixedHorizon(min(_LONGEST * length, MAX_PULLS))
        return attrs.evolve(design, stopping=design.stopping | end)
    return design


@attrs.frozen
class Resimulation(Estimator):
    """The raw means less their bias under the declared design, by a double parametric bootstrap.

    The design is run at the observed means. That bias is itself biased, since the observed means
    are not the true ones; running again from ``restarts`` of the simulated outcomes measures by
    how much. The winner is corrected by the bias of whichever arm is chosen. There is no interval,
    because a bootstrap's would not cover.
    """

    runs: int = attrs.field(default=4_000, validator=whole(least=100, most=10**7))
    restarts: int = attrs.field(default=20, validator=whole(most=10_000))

    validity: ClassVar[Validity] = Validity.MODEL_BASED

    def _affordable_runs(self, design: Design, arms: Sequence[Arm], length: int) -> int:
        leaps = leap_times(design.acting, arms, always=False)
        cost = length if isinstance(leaps, str) else _PULLS_PER_LEAP * len(leaps)
        return min(self.runs, _WORK // (2 * cost * len(arms)))

    def obstacle(self, study: Study) -> str | None:
        log = study.log
        if study.design is None:
            return "it needs the design"
        if log.n_arms > MAX_ARMS:
            return f"it takes at most {MAX_ARMS} arms"
        design = _as_run(study)
        if isinstance(model := _model(study, design), str):
            return model
        arms, length = model.arms(_observed(log)), int(log.pulls.sum())
        if self._affordable_runs(design, arms, length) < min(_LEAST_RUNS, self.runs):
            return f"runs of {length:,} pulls, one by one, would take too long"
        return None

    def estimate(self, study: Study) -> Estimates:
        log, design = study.log, _as_run(study)
        model = _model(study, design)
        assert isinstance(model, _Model)
        observed = _observed(log)
        check_first_use(design, model.arms(observed))
        runs = self._affordable_runs(design, model.arms(observed), int(log.pulls.sum()))
        bias, outcomes = _bias(study, design, model.arms(observed), np.arange(runs))
        if restarts := min(self.restarts, runs // 10):
            others = np.arange(runs, 2 * runs)[: runs // restarts * restarts].reshape(restarts, -1)
            starts = np.where(np.isnan(outcomes), observed[:, None], outcomes).T
            again = [
                _bias(study, design, model.arms(start), numbers)[0]
                for start, numbers in zip(starts, others, strict=False)
            ]
            bias = 2 * bias - np.mean(again, axis=0)
        means = log.means - bias
        if log.bounds:
            means = np.clip(means, *log.bounds)
        assumptions = [
            f"The design ran as declared, on {model.name} arms that did not drift.",
            f"The correction comes from {runs * (1 + bool(restarts)):,} simulated runs. It removes "
            "most of the bias, not all, and can raise the mean squared error.",
        ]
        if study.design and design.stopping != study.design.stopping:
            assumptions.append(f"Simulated runs ended by {design.stopping.horizon():,} pulls.")
        lifts = None if study.control is None else Figures(over_control(means, study.control)[0])
        return Estimates(Figures(means), lifts, assumptions=assumptions)


def _observed(log: Log) -> Floats:
    return np.where(log.pulls > 0, log.means, log.totals.sum() / log.pulls.sum())


def _bias(
    study: Study, design: Design, arms: Sequence[Arm], numbers: np.ndarray
) -> tuple[Floats, Floats]:
    """Each arm's bias, with the chosen arm's in the winner's place; and each run's means."""
    outcomes = play(Program(design, arms, by_batch=None), Batch(study.seed, numbers))
    means, pulled = means_of(outcomes.total, outcomes.pulls), outcomes.pulls > 0
    errors = np.where(pulled, means - np.array([[arm.mean] for arm in arms]), 0.0)
    bias = errors.sum(axis=1) / np.maximum(pulled.sum(axis=1), 1)
    if outcomes.chosen is not None:
        cells = (outcomes.chosen, np.arange(len(numbers)))
        bias[study.chosen] = errors[cells].sum() / max(pulled[cells].sum(), 1)
    return bias, means
