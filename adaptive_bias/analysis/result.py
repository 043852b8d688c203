"""The analysis of one log: raw figures, adjusted ones, intervals, and why they differ."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.analysis.design_check import DesignCheck
from adaptive_bias.analysis.drift import DriftCheck
from adaptive_bias.analysis.recommendation import Recommendation
from adaptive_bias.logs.estimator import Estimator, Figures, Study, Validity, over_control
from adaptive_bias.logs.log import Floats
from adaptive_bias.parameters import LEAST_BASE
from adaptive_bias.report.document import Bullets, Document, Table
from adaptive_bias.report.page import Page
from adaptive_bias.report.result import Result
from adaptive_bias.rules import Design
from adaptive_bias.theory.prediction import Prediction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from adaptive_bias.report.interval_plots import IntervalPanel

_ROWS_SHOWN = 15


@attrs.frozen(eq=False)
class Interval:
    """Limits for each arm. One that the data do not set is infinite."""

    low: Floats
    high: Floats


@attrs.frozen(eq=False)
class Reported:
    """One quantity for each arm. A figure is NaN only where it does not exist: with no pulls."""

    raw: Floats
    adjusted: Floats
    interval: Interval

    def cells(self, arm: int, *, percent: bool = False, signed: bool = False) -> list[str]:
        """The raw figure, the adjusted one and the interval, to the digits that matter."""
        low, high = self.interval.low[arm], self.interval.high[arm]
        scale = 100 if percent else 1
        sizes = (high - low, abs(self.raw[arm]), 1.0)
        size = scale * next(size for size in sizes if 0 < size < np.inf)
        decimals = int(np.clip(2 - np.floor(np.log10(size)), 0, 12))

        def text(value: float) -> str:
            if np.isinf(value):
                return "∞" if value > 0 else "-∞"
            shown = f"{scale * value:{'+' * signed}.{decimals}f}{'%' * percent}"
            return "none" if np.isnan(value) else shown

        return [text(self.raw[arm]), text(self.adjusted[arm]), f"{text(low)} to {text(high)}"]


def _reported(raw: Floats, value: Floats, limits: Figures | None) -> Reported:
    low, high = np.full(len(raw), -np.inf), np.full(len(raw), np.inf)
    if limits and limits.low is not None and limits.high is not None:
        low, high = np.fmax(limits.low, low), np.fmin(limits.high, high)
    # A correction is noisy, and must not carry a figure to where the interval rules out.
    return Reported(raw, np.clip(value, low, high), Interval(low, high))


def _or(figures: Figures | None, otherwise: Floats) -> Floats:
    """A method's values, where it gives any."""
    if figures is None or figures.value is None:
        return otherwise
    return np.where(np.isnan(figures.value), otherwise, figures.value)


def reported(
    study: Study, picked: Recommendation
) -> tuple[Reported, Reported | None, Reported | None]:
    """The means, and the lifts and relative lifts if there is a control."""
    raw, estimates, intervals = study.log.means, picked.estimates, picked.intervals
    means = _reported(raw, _or(estimates.means, raw), intervals.means if intervals else None)
    if study.control is None:
        return means, None, None
    raw_lift, raw_relative = over_control(raw, study.control)
    lift = _or(estimates.lifts, over_control(means.adjusted, study.control)[0])
    lifts = _reported(raw_lift, lift, intervals.lifts if intervals else None)
    base = means.adjusted[study.control]
    if not (base > LEAST_BASE and raw[study.control] > LEAST_BASE):
        return means, lifts, None
    limits = intervals.relative_lifts if intervals else None
    return means, lifts, _reported(raw_relative, lifts.adjusted / base, limits)


@attrs.frozen
class Method:
    """How a figure was made."""

    name: str
    validity: Validity
    assumptions: Sequence[str]
    summary: str
    """What the method is, in a sentence."""

    @classmethod
    def of(cls, estimator: Estimator, assumptions: Sequence[str]) -> "Method":
        """Describe an estimator."""
        name = str(estimator).removesuffix("()")
        return cls(name, estimator.validity, tuple(assumptions), estimator._doc_sentence())

    def __str__(self) -> str:
        return f"{self.name} ({self.validity.value})"


@attrs.frozen(repr=False, eq=False, kw_only=True)
class Analysis(Result):
    """What to report of a real log. Arrays are by arm, in the order of ``labels``."""

    kind: ClassVar[str] = "analysis"

    labels: Sequence[str]
    pulls: NDArray[np.int64]
    raw: Floats
    adjusted: Floats
    interval: Interval
    level: float
    chosen: int | None
    """The winner's place in ``labels``. None if the design chooses none."""
    control: int | None
    lift: Reported | None
    """Each arm's mean less the control's."""
    relative_lift: Reported | None
    """The lift over the control's mean. None unless that is positive."""
    explanation: str
    method: Method
    interval_method: Method | None
    """None if the log shows nothing of the rewards' spread; the limits are then infinite."""
    design: Design | None
    design_check: DesignCheck | None
    prediction: Prediction | None
    """None without a design, or if the log contradicts it."""
    drift: DriftCheck | None
    lower_is_better: bool
    missing: NDArray[np.int64] | None
    columns: Mapping[str, str]
    notes: Sequence[str]
    seed: int

    @property
    def _means(self) -> Reported:
        return Reported(self.raw, self.adjusted, self.interval)

    def _shown(self) -> list[int]:
        """Every arm, or else the best few with the winner and the control."""
        if len(self.labels) <= _ROWS_SHOWN:
            return list(range(len(self.labels)))
        ranked = np.argsort(self.raw if self.lower_is_better else -self.raw, kind="stable")
        special = [arm for arm in (self.chosen, self.control) if arm is not None]
        return list(dict.fromkeys([*special, *ranked.tolist()]))[:_ROWS_SHOWN]

    def _name(self, arm: int) -> str:
        roles = [role for role in ("chosen", "control") if getattr(self, role) == arm]
        return self.labels[arm] + (f" ({', '.join(roles)})" if roles else "")

    @property
    def _interval_name(self) -> str:
        return f"{100 * self.level:g}% interval"

    @property
    def headline(self) -> str:
        """The one figure to report, in a sentence."""
        arm, level = self.chosen, self._interval_name
        if arm is None:
            return "No winner is chosen: report each arm's adjusted figure and its interval."
        what, quantity = f"the mean of {self.labels[arm]!r}", self._means
        if self.lift and self.control is not None and arm != self.control:
            what = f"the lift of {self.labels[arm]!r} over {self.labels[self.control]!r}"
            quantity = self.lift
        raw, adjusted, limits = quantity.cells(arm, signed=quantity is self.lift)
        return f"Report {what} as {adjusted} ({level} {limits}). The raw figure is {raw}."

    def _tables(self) -> list[Table]:
        arms, heads = self._shown(), ["raw", "adjusted", self._interval_name]
        rows = [[self._name(k), f"{self.pulls[k]:,}", *self._means.cells(k)] for k in arms]
        some = f", for {len(arms)} of {len(self.labels):,} arms" * (len(arms) < len(self.labels))
        parts = [Table(f"Means{some}", ["arm", "pulls", *heads], rows)]
        for title, lifts in (("Lift", self.lift), ("Relative lift", self.relative_lift)):
            if lifts and self.control is not None and len(self.labels) > 1:
                rows = [
                    [self._name(k), *lifts.cells(k, percent=lifts is not self.lift, signed=True)]
                    for k in arms
                    if k != self.control
                ]
                parts.append(
                    Table(f"{title} over {self.labels[self.control]}", ["arm", *heads], rows)
                )
        return parts

    def _assumptions(self) -> list[Bullets]:
        parts = [Bullets(f"Adjusted by {self.method}, assuming", self.method.assumptions)]
        if self.interval_method and self.interval_method != self.method:
            title = f"Intervals by {self.interval_method}, assuming"
            parts.append(Bullets(title, self.interval_method.assumptions))
        return parts

    def _checks(self) -> list[str]:
        findings = self.design_check.findings if self.design_check else ()
        return [*findings, *([self.drift.finding] if self.drift else ())]

    def document(self) -> Document:
        design = f" under {self.design}" if self.design else ""
        return Document(
            f"Analysis of {self.pulls.sum():,} pulls{design}",
            [
                self.headline,
                self.explanation,
                *self._tables(),
                *self._assumptions(),
                Bullets("Checks", self._checks()),
                Bullets("Notes", self.notes),
            ],
        )

    def page(self) -> Page:
        from adaptive_bias.analysis.page import analysis_page

        return analysis_page(self)

    def plot(self) -> "Figure":
        """Each arm's raw mean against its adjusted one and its interval; likewise the lifts."""
        from adaptive_bias.report.interval_plots import plot_intervals

        names = [self._name(arm) for arm in self._shown()]
        return plot_intervals(self.headline, names, self._panels(), self._interval_name)

    def _panels(self) -> list["IntervalPanel"]:
        from adaptive_bias.report.interval_plots import IntervalPanel

        arms, panels = self._shown(), []
        quantities = {"mean": self._means, "lift over the control": self.lift}
        for title, one in quantities.items():
            if one:
                arrays = np.array([one.raw, one.adjusted, one.interval.low, one.interval.high])
                if one is self.lift:
                    arrays[:, self.control] = np.nan
                panels.append(IntervalPanel(title, *arrays[:, arms], zero=one is self.lift))
        return panels
