"""Confidence sequences: intervals that hold at every sample size, for all arms at once.

Each arm gets an equal share of the error, and its interval holds after any number of its own
pulls. So nothing need be known of how the pulls were allotted, stopped, chosen or rewound.
"""

import abc
import math
from typing import ClassVar

import attrs
import numpy as np

from adaptive_bias.analysis.estimators.raw import (
    control_of,
    counts_of,
    limits_of,
    squares_of,
    without,
)
from adaptive_bias.logs.estimator import Estimates, Estimator, Figures, Study, Validity
from adaptive_bias.logs.log import Floats
from adaptive_bias.parameters import LEAST_BASE, real

Limits = tuple[Floats, Floats]

_HALVINGS = 40
_BETS = 0.8 * 0.5 ** np.arange(-3, 12)
"""Stakes for the empirical Bernstein bound. The best one falls as 1 / sqrt(pulls)."""


def prior_weight(tuned_to: float, alpha: float) -> float:
    """The mixture's ρ, in pulls, that makes it about tightest after ``tuned_to`` pulls."""
    cost = -2 * math.log(alpha)
    return tuned_to / (cost + math.log1p(cost))


def normal_mixture(v: Floats, rho: float, alpha: float) -> Floats:
    """What a centred sum of variance ``v`` ever exceeds in size with chance ``alpha`` at most."""
    return np.sqrt((v + rho) * (np.log1p(v / rho) - 2 * math.log(alpha)))


def beta_binomial(totals: Floats, counts: Floats, rho: float, alpha: float) -> Limits:
    """Limits for the mean of rewards from 0 to 1."""
    from scipy.special import betaln

    weight = max(rho - 1, 1e-3)
    # The upper limit for successes is one less the lower limit for failures.
    wins = np.stack([totals, counts - totals])
    losses = wins[::-1]
    rejected, step = np.zeros_like(wins), wins / counts
    for _ in range(_HALVINGS):
        step = step / 2
        p = np.clip(rejected + step, 1e-300, 1 - 1e-16)
        a, b = weight * p, weight * (1 - p)
        mixture = betaln(a + wins, b + losses) - betaln(a, b)
        evidence = mixture - wins * np.log(p) - losses * np.log1p(-p)
        rejected += step * (evidence >= -math.log(alpha))
    return rejected[0], 1 - rejected[1]


def bernstein_reach(room: Floats, squares: Floats, counts: Floats, alpha: float) -> Floats:
    """How far the true mean can be towards a bound ``room`` away, for rewards from 0 to 1.

    For y ≥ −b and λb < 1, log(1 + λy) ≥ λy − ψy² with ψ = (−log(1 − λb) − λb) / b². So the wealth
    from betting λ against a mean is at least a quadratic in its distance, in any order of rewards.
    """
    bets, room = _BETS[:, None], np.maximum(room, 1e-3)
    is_allowed = bets * room < 1
    stake = np.where(is_allowed, bets * room, 0)
    psi = (-np.log1p(-stake) - stake) / room**2
    needed = (psi * squares + math.log(len(_BETS) / alpha)) / counts
    discriminant = bets**2 - 4 * psi * needed
    roots = 2 * needed / (bets + np.sqrt(np.abs(discriminant)))
    return np.asarray(np.where(is_allowed & (discriminant >= 0), roots, np.inf).min(axis=0))


def student_radius(squares: Floats, counts: Floats, rho: float, alpha: float) -> Floats:
    """The reach of the scale-invariant normal mixture; infinite until the rewards set a scale."""
    spent = -(counts + rho) * np.expm1((2 * math.log(alpha) - np.log1p(counts / rho)) / counts)
    is_set = (counts > spent) & (squares > 0)
    square = squares / counts * spent / np.where(is_set, counts - spent, 1)
    return np.where(is_set, np.sqrt(square), np.inf)


def relative_limits(low: Floats, high: Floats, base_low: float, base_high: float) -> Limits:
    """The range of (mean − base) / |base|, when each is in an interval."""
    if base_low < 0 and base_high <= 0:
        below, above = relative_limits(-high, -low, -base_high, -base_low)
        return -above, -below
    if base_low < 0 or base_high == 0:
        return np.where(np.isnan(low), np.nan, -np.inf), np.where(np.isnan(low), np.nan, np.inf)

    def most(top: Floats) -> Floats:
        over_least = top / base_low if base_low > 0 else np.inf
        return np.where(top > 0, over_least, np.minimum(top, 0) / base_high)

    return -most(-low) - 1, most(high) - 1


def _lifts(means: Floats, low: Floats, high: Floats, control: int) -> tuple[Figures, Figures]:
    """Absolute and relative. They hold whenever the means' intervals do, at no further cost."""
    base, base_low, base_high = means[control], low[control], high[control]
    means, low, high = (without(control, values) for values in (means, low, high))
    least, most = relative_limits(low, high, base_low, base_high)
    relative = (means - base) / abs(base) if abs(base) > LEAST_BASE else None
    return (
        Figures(means - base, low=low - base_high, high=high - base_low),
        Figures(relative, low=least, high=most),
    )


@attrs.frozen
class ConfidenceSequence(Estimator):
    """What the four forms share.

    Parameters
    ----------
    tuned_to
        The pulls of one arm at which the interval is tightest. Fix it before seeing the data.
    """

    tuned_to: float = attrs.field(default=100.0, validator=real(least=1))

    _rewards: ClassVar[str]

    @abc.abstractmethod
    def _limits(self, study: Study, rho: float, alpha: float) -> Limits:
        """Each arm's interval, which ever misses with chance ``alpha`` at most."""

    def estimate(self, study: Study) -> Estimates:
        log, control = study.log, control_of(study)
        alpha = (1 - study.level) / log.n_arms
        limits = self._limits(study, prior_weight(self.tuned_to, alpha), alpha)
        low, high = np.clip(limits, *limits_of(log))
        lifts, relative = (None, None) if control is None else _lifts(log.means, low, high, control)
        return Estimates(
            Figures(log.means, low=low, high=high),
            lifts,
            relative,
            assumptions=("Each arm's mean stays the same over time.", self._rewards),
            simultaneous=True,
        )


@attrs.frozen
class BinarySequence(ConfidenceSequence):
    """The beta-binomial mixture, for rewards of 0 and 1."""

    validity: ClassVar[Validity] = Validity.EXACT
    _rewards: ClassVar[str] = "Every reward is 0 or 1."

    def obstacle(self, study: Study) -> str | None:
        return None if study.log.is_binary else "the rewards are not all 0 or 1"

    def _limits(self, study: Study, rho: float, alpha: float) -> Limits:
        return beta_binomial(study.log.totals, counts_of(study.log), rho, alpha)


@attrs.frozen
class BoundedSequence(ConfidenceSequence):
    """For rewards within known bounds: beta-binomial, cut down by an empirical Bernstein bound."""

    validity: ClassVar[Validity] = Validity.EXACT
    _rewards: ClassVar[str] = "No reward, seen or not, can be outside the bounds."

    def obstacle(self, study: Study) -> str | None:
        least, most = limits_of(study.log)
        return None if 0 < most - least < math.inf else "no bounds on the rewards are given"

    def _limits(self, study: Study, rho: float, alpha: float) -> Limits:
        least, most = limits_of(study.log)
        span, counts, squares = most - least, counts_of(study.log), squares_of(study.log)
        rates = np.clip((study.log.means - least) / span, 0, 1)
        share = alpha if squares is None else alpha / 2
        low, high = beta_binomial(rates * counts, counts, rho, share)
        if squares is not None:
            spread = (squares / span**2, counts, share / 2)
            low = np.maximum(low, rates - bernstein_reach(rates, *spread))
            high = np.minimum(high, rates + bernstein_reach(1 - rates, *spread))
        return least + span * low, least + span * high


@attrs.frozen
class SubGaussianSequence(ConfidenceSequence):
    """The two-sided normal mixture, for rewards with a known sub-Gaussian scale."""

    validity: ClassVar[Validity] = Validity.EXACT
    _rewards: ClassVar[str] = "The rewards are sub-Gaussian, with a scale of at most the given sd."

    def obstacle(self, study: Study) -> str | None:
        return "no sd is given" if study.sd is None else None

    def _limits(self, study: Study, rho: float, alpha: float) -> Limits:
        assert study.sd is not None
        counts = counts_of(study.log)
        radius = study.sd * normal_mixture(counts, rho, alpha) / counts
        return study.log.means - radius, study.log.means + radius


@attrs.frozen
class UnknownVarianceSequence(ConfidenceSequence):
    """The mixture t-test: exact for normal rewards, and asymptotic for others."""

    validity: ClassVar[Validity] = Validity.ASYMPTOTIC
    _rewards: ClassVar[str] = (
        "The rewards are normal, or each arm has enough pulls for its mean to be nearly so."
    )

    def obstacle(self, study: Study) -> str | None:
        return "the log gives no spread of rewards" if squares_of(study.log) is None else None

    def _limits(self, study: Study, rho: float, alpha: float) -> Limits:
        squares = squares_of(study.log)
        assert squares is not None
        radius = student_radius(squares, counts_of(study.log), rho, alpha)
        return study.log.means - radius, study.log.means + radius
