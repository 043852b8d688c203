"""Inference on the arm with the best mean (Andrews, Kitagawa and McCloskey).

Given that it won, the winner's estimate is a normal cut off below at the value where it would
have lost. The estimate and the limits are the means that put it at given quantiles of that law.
"""

import abc
import math
from collections.abc import Callable
from typing import ClassVar

import attrs
import numpy as np

from adaptive_bias.analysis.estimators.raw import NO_NOISE, control_of, limits_of, noise_of
from adaptive_bias.logs.estimator import Estimates, Estimator, Figures, Study, Validity, only
from adaptive_bias.parameters import real

Triple = tuple[float, float, float]
"""An estimate, its lower limit and its upper limit."""

_TIE = 1e-9
"""A lead of fewer standard errors than this is rounding."""


def _solve(survival: Callable[[float], float], alpha: float, least: float, most: float) -> Triple:
    from scipy.optimize import brentq

    def shift(chance: float) -> float:
        return -float(brentq(lambda z: survival(z) - chance, least, most, maxiter=500))

    return shift(0.5), shift(alpha / 2), shift(1 - alpha / 2)


def conditional_shifts(lead: float, alpha: float) -> Triple:
    """What to add to an estimate that won by ``lead``, all in standard errors."""
    from scipy.special import erfcx, log_ndtr

    def survival(z: float) -> float:
        if z <= lead:
            return math.exp(log_ndtr(-z) - log_ndtr(lead - z))
        # Both tails are tiny, so their exponents are cancelled by hand.
        scaled = erfcx(z / math.sqrt(2)) / erfcx((z - lead) / math.sqrt(2))
        return float(scaled * math.exp(-lead * (z - lead / 2)))

    return _solve(survival, alpha, -10, 10 + 50 / lead)


def hybrid_shifts(lead: float, alpha: float, beta: float, rivals: int) -> Triple:
    """The same, also given that all ``rivals`` estimates are in a band of level 1 − ``beta``."""
    from scipy.special import ndtr, ndtri

    # Šidák's band: exact for independent estimates, and conservative for lifts.
    band = -float(ndtri(-math.expm1(math.log1p(-beta) / rivals) / 2))
    outside = ndtr(-band)

    def survival(z: float) -> float:
        return float((ndtr(-z) - outside) / (ndtr(-max(z - lead, -band)) - outside))

    return _solve(survival, (alpha - beta) / (1 - beta), -band, band)


@attrs.frozen
class _Winner(Estimator):
    validity: ClassVar[Validity] = Validity.ASYMPTOTIC

    @abc.abstractmethod
    def _shifts(self, lead: float, alpha: float, rivals: int) -> Triple:
        """What to add to the estimate, in standard errors."""

    def obstacle(self, study: Study) -> str | None:
        log, noise = study.log, noise_of(study)
        if study.chosen is None:
            return "no arm was chosen"
        if np.count_nonzero(log.pulls) < 2:
            return "fewer than two arms have pulls"
        if noise is None:
            return NO_NOISE
        scores = -log.means if study.lower_is_better else log.means
        if not np.nanmax(scores) - scores[study.chosen] <= _TIE * math.sqrt(noise[study.chosen]):
            return "the chosen arm does not have the best mean"
        return None

    def estimate(self, study: Study) -> Estimates:
        log, winner, control, noise = study.log, study.chosen, control_of(study), noise_of(study)
        assert winner is not None
        assert noise is not None
        sign, se = (-1 if study.lower_is_better else 1), math.sqrt(noise[winner])
        rivals = log.pulls > 0
        rivals[winner] = False
        n_rivals, (least, most) = int(rivals.sum()), limits_of(log)
        leads = sign * (log.means[winner] - log.means)
        # A lead of 0 would send the estimate to infinity. Only discrete rewards tie, and for
        # them the cut is half a step further down: the usual continuity correction.
        step = (1 if log.is_binary else se * math.sqrt(log.pulls[winner])) / log.pulls[winner]
        is_tied = rivals & (leads < (step / 2 if log.is_binary else _TIE * se))
        leads = np.where(is_tied, step / 2, leads)

        def figures(raw: float, sd: float, lead: float, count: int, *limits: float) -> Figures:
            shifts = np.array(self._shifts(lead / sd, 1 - study.level, count))
            value, *ends = np.clip(raw + sign * sd * shifts, limits[0], limits[1])
            low, high = (only(winner, end, log.n_arms) for end in sorted(ends))
            return Figures(only(winner, value, log.n_arms), low=low, high=high)

        means = figures(log.means[winner], se, leads[rivals].min(), n_rivals + 1, least, most)
        lifts = None
        if control is not None and control != winner:
            variance = noise[winner] + noise[control]
            # With all that is independent of the lift held fixed, the winner's mean moves by
            # only its share of the lift's variance, and the other treatments' not at all.
            slack = leads * variance / noise[winner]
            slack[control] = leads[control]
            lift, span = log.means[winner] - log.means[control], most - least
            lifts = figures(lift, math.sqrt(variance), slack[rivals].min(), n_rivals, -span, span)
        assumptions = [
            "The winner was chosen for having the best mean.",
            "The sample sizes did not depend on the rewards, and the means are nearly normal.",
        ]
        if is_tied.any():
            assumptions.append("A tie for first place is taken as a lead of half a step.")
        return Estimates(means, lifts, assumptions=tuple(assumptions))


@attrs.frozen
class ConditionalWinner(_Winner):
    """Median-unbiased given which arm won. After a narrow win its interval is very wide."""

    def _shifts(self, lead: float, alpha: float, rivals: int) -> Triple:
        return conditional_shifts(lead, alpha)


@attrs.frozen
class HybridWinner(_Winner):
    """Nearly median-unbiased on average over winners, with an interval of limited width.

    Parameters
    ----------
    share
        The part of the error rate spent on the band that limits the width: β / α.
    """

    share: float = attrs.field(default=0.1, validator=real(least=1e-6, most=0.9))

    def _shifts(self, lead: float, alpha: float, rivals: int) -> Triple:
        return hybrid_shifts(lead, alpha, self.share * alpha, rivals)
