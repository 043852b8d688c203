"""Estimators that undo adaptive sampling by weighting with the chance of each pull."""

import attrs
import numpy as np

from adaptive_bias.analysis.estimators.wald import wald
from adaptive_bias.analysis.steps import (
    MAX_TABLE,
    by_step,
    count_steps,
    first_means,
    running,
    squares_about,
)
from adaptive_bias.logs.estimator import Estimates, Estimator, Study, Validity
from adaptive_bias.logs.log import Floats, Grain
from adaptive_bias.parameters import one_of, real

_LEAST_CHANCE = 1e-50
"""A smaller one counts as 0, as its squared weight could overflow."""

_ASSUMPTIONS = (
    "The propensities are the chances that the arms really had.",
    "The number of pulls did not depend on the rewards.",
    "It does not allow for choosing a winner.",
)
_NOT_TINY = "No propensity is close to 0, or the interval is too short."


def _own_chances(study: Study) -> Floats:
    """Each cell's propensity."""
    log = study.log
    return np.asarray(log.propensity if study.chances is None else study.chances[log.step, log.arm])


def _all_chances(study: Study) -> Floats | None:
    """Every arm's propensity in every step, if the study tells."""
    if study.chances is not None:
        return study.chances
    log, own = study.log, _own_chances(study)
    table = np.zeros((count_steps(log), log.n_arms))
    table[log.step, log.arm] = own
    gaps = table == 0
    if gaps.sum(axis=1).max() > 1 or not np.allclose(table[log.step, log.arm], own):
        return None
    # One arm that is absent from a step had the chance that the others leave.
    return np.where(gaps, 1 - table.sum(axis=1, keepdims=True), table)


def _no_chance(study: Study, chances: Floats) -> str | None:
    for step, arm in np.argwhere(~(chances >= _LEAST_CHANCE))[:1]:
        return f"{study.log.labels[arm]} had no chance of being pulled in step {step + 1:,}"
    return None


def _obstacle(study: Study) -> str | None:
    log = study.log
    if study.chances is None and log.propensity is None:
        return "it needs propensities, logged or rebuilt from a design"
    if log.grain is Grain.TOTALS or not len(log.arm):
        return "it needs pulls or batches"
    own = _own_chances(study)
    if not np.all((own >= _LEAST_CHANCE) & (own <= 1 + 1e-9)):
        return "a pull has a propensity that is 0, missing or above 1"
    if log.n_arms > 1 and np.mean(own >= 1) > 0.5:
        return "the sampler is deterministic, so some arms had no chance of being pulled"
    if study.chances is not None:
        return _no_chance(study, study.chances)
    if log.n_arms > 1 and np.any(own >= 1):
        return "a pull has a propensity of 1, so the other arms had no chance then"
    return None


def _estimates(
    study: Study, value: Floats, variance: Floats, covariance: Floats | float, *assumed: str
) -> Estimates:
    """``covariance`` is each arm's with the control."""
    known, control, lifts = study.log.pulls > 0, study.control, None
    if control is not None:
        spread = variance + variance[control] - 2 * covariance
        lifts = wald(study, value - value[control], spread, known & known[control], lifts=True)
    if study.log.missing is not None and study.log.missing.any():
        assumed += ("Rewards are missing at random, and as often in every arm.",)
    means = wald(study, value, variance, known)
    return Estimates(means, lifts, assumptions=(*_ASSUMPTIONS, *assumed))


@attrs.frozen
class IPW(Estimator):
    """Each arm's mean, with a pull weighted by one over its propensity. The weights sum to 1."""

    validity = Validity.ASYMPTOTIC

    def obstacle(self, study: Study) -> str | None:
        return _obstacle(study)

    def estimate(self, study: Study) -> Estimates:
        log, weights = study.log, 1 / _own_chances(study)
        weights /= np.bincount(log.arm, weights * log.count)[log.arm]
        value = np.asarray(np.bincount(log.arm, weights * log.total, log.n_arms), np.float64)
        squares = weights**2 * squares_about(log, value[log.arm])
        variance = np.asarray(np.bincount(log.arm, squares, log.n_arms), np.float64)
        return _estimates(study, value, variance, 0.0, _NOT_TINY)


@attrs.frozen
class _Scored(Estimator):
    """A weighted average over all rounds of ``m + 1(pulled) (reward - m) / propensity``."""

    baseline: str = attrs.field(
        default="running", kw_only=True, validator=one_of("running", "zero")
    )

    validity = Validity.ASYMPTOTIC

    def obstacle(self, study: Study) -> str | None:
        if (obstacle := _obstacle(study)) or count_steps(study.log) * study.log.n_arms <= MAX_TABLE:
            return obstacle
        return f"the log has over {MAX_TABLE:,} steps times arms"

    def _averaged(self, study: Study, weights: Floats | float, *assumed: str) -> Estimates:
        log, own = study.log, _own_chances(study)
        counts = by_step(log, log.count)
        sizes, baseline = counts.sum(axis=1, keepdims=True), np.zeros_like(counts)
        if self.baseline == "running":
            pulls, totals = running(counts)[:-1], running(by_step(log, log.total))[:-1]
            # Starting from 0 instead would make the estimate depend on the rewards' origin.
            baseline = np.where(pulls > 0, totals / np.maximum(pulls, 1), first_means(log))
        expected = baseline[log.step, log.arm]
        surprise = by_step(log, (log.total - log.count * expected) / own)
        squares = by_step(log, squares_about(log, expected) / own**2)
        shares = weights / (weights * sizes).sum(axis=0)
        value = (shares * (sizes * baseline + surprise)).sum(axis=0)
        gap = baseline - value
        variance = (shares**2 * (sizes * gap**2 + 2 * gap * surprise + squares)).sum(axis=0)
        shares, base = np.broadcast_to(shares, gap.shape), [study.control or 0]
        products = gap[:, base] * (sizes * gap + surprise) + gap * surprise[:, base]
        covariance = (shares * shares[:, base] * products).sum(axis=0)
        return _estimates(study, value, variance, covariance, *assumed)


@attrs.frozen
class AIPW(_Scored):
    """Augmented inverse-propensity weighting, with the same weight for every round.

    Parameters
    ----------
    baseline
        What a reward is compared with: the arm's ``"running"`` mean so far, or ``"zero"``.
    """

    def estimate(self, study: Study) -> Estimates:
        return self._averaged(study, 1.0, _NOT_TINY)


@attrs.frozen
class AdaptivelyWeighted(_Scored):
    """AIPW with weights that steady its variance (Hadad et al. 2021).

    Parameters
    ----------
    allocation
        ``"constant"`` weights a round by the root of its propensity. ``"two-point"`` expects each
        propensity either to rise to 1 or to fall like ``t ** -decay``, as in Thompson sampling.
    baseline
        As for `AIPW`.
    """

    allocation: str = attrs.field(default="constant", validator=one_of("constant", "two-point"))
    decay: float = attrs.field(default=0.7, validator=real(least=0, below=1))

    def obstacle(self, study: Study) -> str | None:
        if obstacle := _Scored.obstacle(self, study):
            return obstacle
        if (chances := _all_chances(study)) is None:
            return "it needs every arm's propensity in every step, not only the pulled arm's"
        return _no_chance(study, chances)

    def estimate(self, study: Study) -> Estimates:
        chances = _all_chances(study)
        assert chances is not None
        if self.allocation == "two-point":
            sizes = np.bincount(study.log.step, study.log.count).astype(np.float64)[:, None]
            chances = chances * self._two_point(chances, sizes) / sizes
        slowly = "Propensities fall more slowly than 1 / t."
        return self._averaged(study, np.sqrt(chances), slowly)

    def _two_point(self, chances: Floats, sizes: Floats) -> Floats:
        """Each step's share of the variance, broken off what the earlier steps left."""
        t, power = sizes.cumsum(axis=0), 1 - self.decay
        now, later = sizes * t**-self.decay, (t[-1] ** power - t**power) / power
        rate = chances * sizes / (t[-1] - t + sizes) + (1 - chances) * now / (now + later)
        left = np.cumprod(np.concatenate([np.ones_like(rate[:1]), 1 - rate[:-1]]), axis=0)
        return np.asarray(rate * left)
