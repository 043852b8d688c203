"""Which bounds apply to a reported mean, and what they come to."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from adaptive_bias.arms import Arm
from adaptive_bias.arms.tails import SubGaussian, Tail
from adaptive_bias.errors import InputError
from adaptive_bias.theory import bounds
from adaptive_bias.theory.adaptivity import Adaptivity
from adaptive_bias.theory.bounds import conditions
from adaptive_bias.theory.prediction import Sign, SignPrediction
from adaptive_bias.theory.risks import ArmRisk, BiasInterval, Bound, Measures
from adaptive_bias.theory.sample_sizes import SampleSizes

_ORDERS = (1.1, 1.25, 1.5, 1.75, 2.0, 2.25, 2.5, 3.0, 3.5, 4.0, 5.0, 6.5, 8.0, 11.0, 16.0)
_SHARES_OF_RANGE = (0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 0.96)
_C_R = {r: bounds.c_r(r) for r in (1 + np.geomspace(0.15, 300, 24)).tolist()}


@attrs.frozen(eq=False, slots=False, kw_only=True)
class Case:
    """One reported mean, with all that the bounds ask about it."""

    arm: int | None
    adaptivity: Adaptivity
    arms: Sequence[Arm]
    """Those that it can belong to, in the same order as the tails and the choice's chances."""
    tails: Sequence[Tail | None]
    choice: bounds.Choice
    measures: Measures
    r: float

    @property
    def sizes(self) -> SampleSizes:
        assert self.measures.sizes is not None
        return self.measures.sizes

    @functools.cached_property
    def variances(self) -> list[float]:
        for arm in self.arms:
            if not math.isfinite(arm.variance):
                state = "unknown" if math.isnan(arm.variance) else "infinite"
                raise InputError(
                    f"The variance of {arm} is {state}, which is too few moments. Use an arm that "
                    "declares a finite one."
                )
        return [arm.variance for arm in self.arms]

    @functools.cached_property
    def known_moments(self) -> dict[float, list[float]]:
        """v by arm, at each p that is worth trying."""
        limit = min(arm.tail_index for arm in self.arms) / 2
        orders = [p for p in _ORDERS if p <= limit]
        if limit < _ORDERS[-1]:  # The best p may lie just under the limit, however low that is.
            orders += [1 + share * (limit - 1) for share in _SHARES_OF_RANGE if limit > 1]
        found = {p: [arm.central_norm(2 * p) ** 2 for arm in self.arms] for p in orders}
        return {p: v for p, v in found.items() if all(map(math.isfinite, v))}

    @property
    def moments(self) -> dict[float, list[float]]:
        if not self.known_moments:
            raise InputError(
                "No moment above the second is known and finite, which is too few moments. Use "
                "arms with lighter tails, or give your own arm a tail_index and a higher_norm."
            )
        return self.known_moments

    @property
    def tail(self) -> Tail:
        """One class that covers every arm, for turning a Bregman loss into an error."""
        tails = self.check_sub_psi()
        if all(tail == tails[0] for tail in tails):
            return tails[0]
        widest = max(tails, key=lambda tail: tail.sub_gaussian_sd)
        if widest.sub_gaussian_sd == math.inf:
            raise InputError(
                f"The arms have different tail classes and {widest} is not sub-Gaussian, so no "
                "one inverse covers them. Use the bound for each arm."
            )
        return SubGaussian(widest.sub_gaussian_sd)

    def check_sub_psi(self) -> list[Tail]:
        return [conditions.check_sub_psi(tail) for tail in self.tails]

    def check_fair_choice(self) -> None:
        if self.adaptivity.adaptive_choice:
            raise InputError(
                "The choice may depend on the data, but this result needs it not to. Use a bound "
                "that allows for choosing."
            )

    @functools.cached_property
    def log_risk(self) -> float:
        """Theorem 4.3's B."""
        return bounds.finite_moment_risk(self.adaptivity.least_pulls, self.moments, self.choice)

    @functools.cached_property
    def log_risk_by_arm(self) -> float:
        return bounds.arm_by_arm_risk(self.adaptivity.least_pulls, self.moments, self.choice)

    def bound(self, risk: str, value: Any, *, uses: str = "", **details: Any) -> Bound:
        """A bound that has no name yet. ``uses`` lists which of p_k and n_eff went into it."""
        is_simulated = {"p_k": len(self.arms) > 1, "n_eff": not self.adaptivity.pulls_are_fixed}
        if risk == "absolute_bias":
            low, high = details["limits"] = value if isinstance(value, tuple) else (-value, value)
            value = max(-low, high)
        return Bound(
            name="",
            arm=self.arm,
            risk=risk,
            value=value,
            measured=getattr(self.measures, risk),
            estimated_from=tuple(name for name in uses.split() if is_simulated[name]),
            **details,
        )


def _nonadaptive(case: Case) -> Iterator[Bound]:
    case.check_fair_choice()
    adaptive = case.adaptivity.adaptive_pulls
    risk = bounds.nonadaptive_risk(case.variances, case.choice, adaptive=adaptive)
    yield case.bound("normalised_l2", risk, uses="p_k", is_equality=True)
    if len(case.arms) == 1:
        yield case.bound("mse", risk / case.sizes.effective().value, uses="n_eff", is_equality=True)


def _jiao(case: Case) -> Iterator[Bound]:
    if not case.adaptivity.pulls_are_fixed:
        raise InputError(
            "The arms are not sure to have one fixed number of pulls each. Use round robin to a "
            "horizon that is a multiple of the number of arms, with no rewinder."
        )
    bias = bounds.chosen_bias(case.adaptivity.b, case.variances, case.choice, case.known_moments)
    yield case.bound("absolute_bias", bias, uses="p_k")


def _only_choice_adaptive(case: Case) -> Iterator[Bound]:
    conditions.check_nonadaptive(case.adaptivity.adaptive_pulls)
    risk = bounds.chosen_risk(case.variances, case.moments, case.choice)
    # The bound counts a run with no mean as no loss, but the measure leaves it out.
    risk /= case.measures.share_with_mean.value
    yield case.bound("normalised_l2", risk, uses="p_k")
    bias = math.sqrt(bounds.power_risk(risk, case.sizes.effective().value))
    yield case.bound("absolute_bias", bias, uses="p_k n_eff")


def _finite_moments(case: Case) -> Iterator[Bound]:
    yield case.bound("log_l2", case.log_risk, uses="p_k")


def _arm_by_arm(case: Case) -> Iterator[Bound]:
    yield case.bound("log_l2", case.log_risk_by_arm, uses="p_k")


def _powers_of_error(case: Case) -> Iterator[Bound]:
    r = case.r
    risk = case.log_risk_by_arm if case.adaptivity.adaptive_choice else case.log_risk
    with contextlib.suppress(InputError):  # Rough chances can rule Theorem 4.3 out.
        risk = min(risk, case.log_risk)
    size = case.sizes.effective(r / (1 - r), "log").value
    yield case.bound("l2r", bounds.power_risk(risk, size, r), uses="p_k n_eff")
    squared_bias = bounds.power_risk(risk, case.sizes.effective(1, "log").value)
    yield case.bound("absolute_bias", math.sqrt(squared_bias), uses="p_k n_eff")


def _nonadaptive_bregman(case: Case) -> Iterator[Bound]:
    case.check_sub_psi()
    case.check_fair_choice()
    risk = bounds.nonadaptive_bregman_risk(adaptive=case.adaptivity.adaptive_pulls)
    yield case.bound("normalised_bregman", risk)


def _when_stopped(case: Case) -> dict[str, Any]:
    # U is concave in the law of N, so it also covers an arm that is chosen blindly.
    case.check_sub_psi()
    conditions.check_stopping_time(case.adaptivity.rewound)
    case.check_fair_choice()
    sizes = case.sizes.by_power((1.0, *_C_R))
    best = min(_C_R, key=lambda r: _C_R[r] / sizes[r])
    return {"b": case.adaptivity.b, "n_eff": sizes[1.0], "n_eff_r": {best: sizes[best]}}


def _stopped_risk(case: Case) -> Iterator[Bound]:
    yield case.bound("bregman", bounds.stopped_risk(**_when_stopped(case)), uses="n_eff")


def _stopped_bias(case: Case) -> Iterator[Bound]:
    sizes = _when_stopped(case)
    yield case.bound("absolute_bias", bounds.stopped_bias(case.tail, **sizes), uses="n_eff")


def _any_time(formula: Callable[[int, float], float], case: Case) -> Iterator[Bound]:
    case.check_sub_psi()
    b = case.adaptivity.least_pulls
    if not case.adaptivity.adaptive_choice:
        yield case.bound("loglog_bregman", formula(b, 0))
        return
    risk = formula(b, case.choice.information)
    sure = formula(b, bounds.largest_information(len(case.arms)))
    yield case.bound("loglog_bregman", risk, uses="p_k", sure_value=sure)


def _least_loglog_risk(case: Case) -> tuple[float, str]:
    case.check_sub_psi()
    risk = bounds.sharper_risk(case.adaptivity.least_pulls, case.choice.information)
    return risk, "p_k n_eff" if case.adaptivity.adaptive_choice else "n_eff"


def _powers_of_loss(case: Case) -> Iterator[Bound]:
    (risk, uses), r = _least_loglog_risk(case), case.r
    size = case.sizes.effective(r / (1 - r), "loglog").value
    yield case.bound("bregman_r", bounds.power_risk(risk, size, r), uses=uses)


def _sub_gaussian_bias(case: Case) -> Iterator[Bound]:
    risk, uses = _least_loglog_risk(case)
    bias = bounds.sub_gaussian_bias(case.tail, risk, case.sizes.effective(1, "loglog").value)
    yield case.bound("absolute_bias", bias, uses=uses)


_RESULTS: dict[str, Callable[[Case], Iterator[Bound]]] = {
    "Proposition 4.1": _nonadaptive,
    "Jiao et al.": _jiao,
    "Proposition 4.2": _only_choice_adaptive,
    "Theorem 4.3": _finite_moments,
    "Arm by arm": _arm_by_arm,
    "Corollary 4.5": _powers_of_error,
    "Nonadaptive Bregman risk": _nonadaptive_bregman,
    "Risk when stopped": _stopped_risk,
    "Bias when stopped": _stopped_bias,
    "Theorem 5.7": functools.partial(_any_time, bounds.bregman_risk),
    "Sharper bound": functools.partial(_any_time, bounds.sharper_risk),
    "Bregman corollary": _powers_of_loss,
    "Sub-Gaussian bias": _sub_gaussian_bias,
}
_ABOUT_CHOOSING = (_jiao, _only_choice_adaptive, _arm_by_arm)


def _interval(sign: SignPrediction, found: Sequence[Bound]) -> BiasInterval:
    lows, highs = [(-math.inf, False, "")], [(math.inf, False, "")]
    if sign.guaranteed:
        end = (0.0, False, f"the {sign.sign.value} sign")
        lows += [end] * (sign.sign in (Sign.POSITIVE, Sign.ZERO))
        highs += [end] * (sign.sign in (Sign.NEGATIVE, Sign.ZERO))
    for bound in found:
        if bound.limits:
            lows.append((bound.limits[0], bound.is_estimate, bound.name))
            highs.append((bound.limits[1], bound.is_estimate, bound.name))
    low, high = max(lows, key=lambda end: end[0]), min(highs, key=lambda end: end[0])
    sources = tuple(dict.fromkeys(filter(None, (low[2], high[2]))))
    return BiasInterval(low[0], high[0], sources, low[1] or high[1])


def assess(case: Case, sign: SignPrediction) -> ArmRisk:
    """Try every result on one reported mean."""
    found: list[Bound] = []
    refused = {}
    for name, result in _RESULTS.items():
        if result in _ABOUT_CHOOSING and not case.adaptivity.adaptive_choice:
            continue
        try:
            if case.measures.sizes is None:
                raise InputError("No run has a mean to measure. Use more runs or a later stop.")
            found += [attrs.evolve(bound, name=name) for bound in result(case)]
        except InputError as error:
            refused[name] = str(error)
    return ArmRisk(
        **attrs.asdict(case.measures, recurse=False),
        arm=case.arm,
        adaptivity=case.adaptivity,
        bounds=tuple(sorted(found, key=lambda bound: (bound.slack, bound.value))),
        refused=refused,
        bias_interval=_interval(sign, found),
    )
