"""The median-unbiased estimate and the stagewise interval after a group-sequential test.

Outcomes are ranked by when and how they stopped, then by z (Jennison and Turnbull 2000, chapter
8). The estimate and the limits are the effects that put the one observed at given quantiles.
"""

import functools
import math
from typing import ClassVar

import attrs
import numpy as np

from adaptive_bias.analysis.estimators.raw import counts_of, limits_of, squares_of
from adaptive_bias.errors import InputError
from adaptive_bias.logs.estimator import Estimates, Estimator, Figures, Study, Validity, only
from adaptive_bias.logs.log import Floats, Log
from adaptive_bias.parameters import check_flag, checked
from adaptive_bias.rules.base import is_deaf
from adaptive_bias.rules.stopping.crossing import check_information, crossing_chances
from adaptive_bias.rules.stopping.horizons import FixedHorizon
from adaptive_bias.rules.stopping.z_tests import GroupSequential

_REACHES = (0.0, 3.0, 6.0, 12.0, 18.0, 24.0, 30.0)
"""Standard errors from the raw estimate, to search in turn. Further out, chances underflow."""
_FAR = 1e6
_SLACK = 1e-3
"""Published boundaries are rounded, so a z this close to one may be on either side."""


@attrs.frozen(eq=False)
class Path:
    """The looks up to the stop, with boundaries as z values, and the z at the stop."""

    information: tuple[float, ...]
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    z: float
    is_last: bool

    def _at_stop(self, drift: float, z: float, side: int) -> float:
        """The chance of reaching the last look seen, and being above (1) or below (-1) z."""
        # A finite boundary makes the integration keep the far tail, which may be all there is.
        lower = [*(max(bound, -_FAR) for bound in self.lower[:-1]), z]
        upper = [*(min(bound, _FAR) for bound in self.upper[:-1]), z]
        return float(crossing_chances(self.information, upper, lower, drift)[side < 0][-1])

    def tail(self, drift: float) -> float:
        """The chance of an outcome that ranks at least as high."""
        upper, lower = (*self.upper[:-1], self.z), (*self.lower[:-1], self.z)
        return float(crossing_chances(self.information, upper, lower, drift)[0].sum())

    def tail_given_stage(self, drift: float) -> float:
        """The same among runs that end at this look, on this side. NaN if too few do to tell."""
        if self.is_last:
            part = self._at_stop(drift, self.z, 1)
            whole = part + self._at_stop(drift, self.z, -1)
            return part / whole if whole > 1e-280 else math.nan
        side = 1 if self.z >= self.upper[-1] - _SLACK else -1
        whole = self._at_stop(drift, self.upper[-1] if side > 0 else self.lower[-1], side)
        share = self._at_stop(drift, self.z, side) / whole if whole > 1e-280 else math.nan
        return share if side > 0 else 1 - share


def effect_at(path: Path, chance: float, given_stage: bool) -> tuple[float, bool]:
    """The effect that gives the outcome this tail, and True; or the furthest tried, and False."""
    from scipy.optimize import brentq
    from scipy.special import ndtri

    tail, se = path.tail_given_stage if given_stage else path.tail, path.information[-1] ** -0.5

    @functools.cache
    def excess(z: float) -> float:
        # Nearly a straight line on this scale, so a few steps find the root.
        return float(ndtri(np.clip(tail(z * se), 1e-300, 1 - 1e-16)) - ndtri(chance))

    side, near = (1 if excess(path.z) < 0 else -1), path.z
    for reach in _REACHES:
        far = path.z + side * reach
        if math.isnan(excess(far)):
            break
        if side * excess(far) >= 0:
            return se * (far if far == near else brentq(excess, near, far, xtol=1e-8)), True
        near = far
    return se * near, False


class _Unsuited(Exception):
    """Carries the obstacle."""


def _rule_of(study: Study) -> GroupSequential:
    design = study.design
    rules = design.stopping.written if design else ()
    tests = [rule for rule in rules if isinstance(rule, GroupSequential)]
    if design is None or not tests:
        raise _Unsuited("no group-sequential design is declared")
    rule, others = tests[0], [other for other in rules if other is not tests[0]]
    if not all(isinstance(other, FixedHorizon) and other.n >= rule.looks[-1] for other in others):
        raise _Unsuited("another rule can stop the group-sequential test")
    if design.rewinder is not None or not is_deaf(design.sampler):
        raise _Unsuited("the design also samples adaptively or rewinds")
    if rule.sides == 2 and max(rule.futility_values) >= 0:
        raise _Unsuited("a two-sided test with a futility bound has no stagewise order")
    return rule


def _arms_of(study: Study, rule: GroupSequential) -> list[int]:
    """The tested arm, then the control if there is one."""
    tested = [a for a in range(study.log.n_arms) if a != rule.control and rule.arm in (None, a)]
    if len(tested) != 1:
        raise _Unsuited("the group-sequential test is not of exactly one arm")
    if rule.control is None:
        return tested
    if study.control != rule.control:
        raise _Unsuited("the control is not the one that the group-sequential test uses")
    return [*tested, rule.control]


def _logs_at_looks(log: Log, rule: GroupSequential) -> list[Log]:
    times = np.cumsum(np.bincount(log.step, log.count))
    looks = [t for t in rule.looks if t <= log.pulls.sum()]
    if not looks or looks[-1] != times[-1]:
        raise _Unsuited("the log does not end at one of the design's looks")
    if not np.isin(looks, times).all():
        raise _Unsuited("the log does not give the results at every look")
    return [
        attrs.evolve(
            log,
            step=log.step[:end],
            arm=log.arm[:end],
            count=log.count[:end],
            total=log.total[:end],
            squares=None if log.squares is None else log.squares[:end],
            propensity=None,
        )
        for end in np.searchsorted(log.step, np.searchsorted(times, looks), side="right")
    ]


def _variances(log: Log, rule: GroupSequential, arms: list[int]) -> Floats:
    """Of one reward of each arm, as the data and the test have it."""
    if not isinstance(rule.sd, str):
        return np.full(len(arms), rule.sd**2)
    if rule.sd == "binary":
        pooled = np.full(len(arms), log.totals[arms].sum() / log.pulls[arms].sum())
        rates = pooled if rule.null == 0 else log.means[arms]
        return rates * (1 - rates)
    squares = squares_of(log)
    if squares is None:
        raise _Unsuited("the log gives no spread of rewards")
    return np.asarray((squares / np.maximum(counts_of(log) - 1, 1))[arms])


def _is_rising(information: Floats) -> bool:
    try:
        return bool(check_information("information", information))
    except InputError:
        return False


def _read(study: Study) -> tuple[GroupSequential, int, int, Path]:
    """The test, its arm, the direction in which it rejects, and the path that it took."""
    rule = _rule_of(study)
    arms, logs = _arms_of(study, rule), _logs_at_looks(study.log, rule)
    pulls = np.array([log.pulls[arms] for log in logs])
    if not pulls.all():
        raise _Unsuited("an arm has no pulls at the first look")
    each = np.array([_variances(log, rule, arms) for log in logs])
    if not each[-1].sum() > 0:
        raise _Unsuited("the rewards do not vary")
    noise = tested = (each / pulls).sum(axis=1)
    if not (noise.min() > 0 and _is_rising(1 / noise)):
        # An early variance can be so far off that information seems to fall.
        noise = (each[-1] / pulls).sum(axis=1)
        if not _is_rising(1 / noise):
            raise _Unsuited("the tested arms gain too few pulls between looks")
    if rule.sd == "binary" and rule.control is None:
        tested = rule.null * (1 - rule.null) / pulls[:, 0]
    # The test has its own standard error, and with none it cannot stop.
    scale, can_stop = np.sqrt(np.where(tested > 0, tested, noise) / noise), tested > 0
    upper = np.array(rule.critical_values[: len(logs)])
    lower = -upper if rule.sides == 2 else np.array(rule.futility_values[: len(logs)])
    lower, upper = np.where(can_stop, [lower * scale, upper * scale], [[-np.inf], [np.inf]])
    sign = -1 if study.design and study.design.lower_is_better else 1
    effects = np.array([log.means[arms[0]] - log.means[arms[1:]].sum() for log in logs])
    z, is_last = sign * (effects - rule.null) / np.sqrt(noise), len(logs) == len(rule.looks)
    if ((z > upper + _SLACK) | (z < lower - _SLACK))[:-1].any():
        raise _Unsuited("the experiment went on after crossing a boundary")
    if not is_last and lower[-1] + _SLACK < z[-1] < upper[-1] - _SLACK:
        raise _Unsuited("the group-sequential test has not stopped yet")
    return rule, arms[0], sign, Path(tuple(1 / noise), tuple(lower), tuple(upper), z[-1], is_last)


@attrs.frozen
class MedianUnbiased(Estimator):
    """After a `GroupSequential` test: one arm's mean, or its lift if the test has a control.

    Parameters
    ----------
    given_stage
        Whether to be unbiased among the runs that stop at this look, instead of over all runs.
    """

    given_stage: bool = attrs.field(default=False, validator=checked(check_flag))

    validity: ClassVar[Validity] = Validity.ASYMPTOTIC

    def obstacle(self, study: Study) -> str | None:
        try:
            _read(study)
        except _Unsuited as unsuited:
            return str(unsuited)
        return None

    def estimate(self, study: Study) -> Estimates:
        rule, arm, sign, path = _read(study)
        tail, n_arms = (1 - study.level) / 2, study.log.n_arms
        (value, is_found), (low, has_low), (high, has_high) = (
            effect_at(path, chance, self.given_stage) for chance in (0.5, tail, 1 - tail)
        )
        # A limit beyond the search is moved outwards, so that the interval only grows.
        raw = path.z / math.sqrt(path.information[-1])
        low = low if has_low or low > raw else -math.inf
        high = high if has_high or high < raw else math.inf
        least, most = limits_of(study.log)
        limits = (least, most) if rule.control is None else (least - most, most - least)
        value, *ends = np.clip(rule.null + sign * np.array([value, low, high]), *limits)
        lows, highs = (only(arm, end, n_arms) for end in sorted(ends))
        figures = Figures(only(arm, value, n_arms), low=lows, high=highs)
        assumptions = [
            "The experiment followed the declared boundaries, those for futility included.",
            "The estimates at the looks are normal, with the variances that the test uses.",
        ]
        if not is_found:
            assumptions.append(
                "The result is so near a boundary that the estimate given the stage is further "
                "out than can be computed; the furthest value tried is shown."
            )
        if rule.control is None:
            return Estimates(figures, assumptions=tuple(assumptions))
        return Estimates(Figures(), figures, assumptions=tuple(assumptions))
