"""The sign of the bias, by Theorem 7 of Shin, Ramdas and Rinaldo (2019).

The theorem: if raising any one reward of arm k never lowers ``1(k is chosen) / N_k(T)``, then the
bias of arm k, given that it is chosen, is at least zero; and likewise the other way round. This
module works out when the rules' own declarations imply that, one arm at a time.
"""

import functools
from collections.abc import Iterable, Sequence

import attrs

from adaptive_bias.arms import Arm, Domain
from adaptive_bias.errors import InputError
from adaptive_bias.report.result import arms_text, listed
from adaptive_bias.rules import Design, Monotonicity, Rule, StoppingRule, Strategy
from adaptive_bias.rules.base import is_built_in
from adaptive_bias.rules.joined import declared
from adaptive_bias.rules.mirrors import name_of
from adaptive_bias.theory.prediction import HOW_TO_READ, Basis, Prediction, Sign, SignPrediction

_NONADAPTIVE = Monotonicity.NONADAPTIVE

# What each kind of rule does when it is optimistic, and when it is pessimistic.
_BEHAVIOUR = {
    "sampler": (
        "pulls this arm more after high rewards, diluting lucky means and leaving unlucky ones",
        "pulls this arm more after low rewards, diluting unlucky means and leaving lucky ones",
    ),
    "stopping rule": (
        "stops sooner after this arm's high rewards, locking in lucky means",
        "stops sooner after this arm's low rewards, locking in unlucky means",
    ),
    "chooser": (
        "favours this arm when its rewards were high",
        "favours this arm when its rewards were low",
    ),
    "rewinder": ("never lowers the mean", "never raises the mean"),
    "strategy": (
        "is increasing as a whole: higher rewards make this arm chosen, with no more pulls",
        "is decreasing as a whole: lower rewards make this arm chosen, with no more pulls",
    ),
}


@attrs.frozen
class _Claim:
    """One rule's declaration for the arm in question."""

    kind: str
    name: str
    monotonicity: Monotonicity
    third_parties: frozenset[str]

    @property
    def push(self) -> int:
        """The way in which the rule alone would move the bias."""
        return self.monotonicity.direction * (-1 if self.kind == "sampler" else 1)

    def __str__(self) -> str:
        claim, who = self.monotonicity, f"the {self.kind} {self.name}"
        if claim.direction:
            behaviour = _BEHAVIOUR[self.kind][claim.direction < 0]
            return f"{who} {'on average ' * claim.on_average}{behaviour}"
        if claim is Monotonicity.UNKNOWN:
            return f"{who} has no known direction for this arm"
        if claim is _NONADAPTIVE:
            return f"{who} reads no data"
        return f"{who} ignores this arm's rewards but may read counts or other arms"


@attrs.frozen
class _Finding:
    """A sign (None if undetermined) and the claims that it rests on."""

    direction: int | None
    reason: str
    claims: tuple[_Claim, ...] = ()
    needs_integrability: bool = False


@attrs.frozen
class _Situation:
    """All that the signs of one arm depend on."""

    sampler: _Claim
    stopping: _Claim
    chooser: _Claim | None
    rewinder: _Claim | None
    strategies: tuple[_Claim, ...]
    can_be_chosen: bool
    dominated_pulls: int | None
    """The rewinder beats the mean of this many pulls, which the arm is sure to have."""
    may_not_be_integrable: bool


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _compose(claims: tuple[_Claim, ...]) -> _Finding:
    """The composition table: one rule may respond to the arm, with only blind rules before it."""
    responsive = [claim for claim in claims if not claim.monotonicity.blind]
    if not responsive:
        kinds = listed(f"the {claim.kind}" for claim in claims)
        return _Finding(0, f"{_capital(kinds)} never respond to this arm's rewards.", claims)
    first = responsive[0]
    later = [c for c in claims[claims.index(first) + 1 :] if c.monotonicity is not _NONADAPTIVE]
    if first.push and not later:
        reason = f"{_capital(str(first))}. No other rule interferes, so Theorem 7 applies."
        return _Finding(first.push, reason, claims, needs_integrability=True)
    return _Finding(None, _obstacle([first, *later]))


def _obstacle(claims: list[_Claim]) -> str:
    pushes = {claim.push for claim in claims}
    effects = {1: ": that pushes the bias up", -1: ": that pushes the bias down", 0: ""}
    forces = " ".join(f"{_capital(str(claim))}{effects[claim.push]}." for claim in claims)
    if pushes >= {1, -1}:
        verdict = "These forces oppose each other"
    elif any(claim.monotonicity is Monotonicity.UNKNOWN for claim in claims):
        verdict = "Without a direction, Theorem 7 does not apply"
    elif 0 in pushes:
        verdict = (
            "After an adaptive rule those depend on this arm's rewards too, so the bias can go "
            "either way"
        )
    else:
        verdict = "Each push is proved only with no other adaptive rule, so they need not add up"
    return f"{forces} {verdict}."


def _with_strategies(finding: _Finding, strategies: tuple[_Claim, ...]) -> _Finding:
    if finding.direction is not None or len({claim.push for claim in strategies}) != 1:
        return finding
    best = min(strategies, key=lambda c: (c.monotonicity.on_average, len(c.third_parties)))
    reason = f"{_capital(str(best))} (Theorem 7)."
    return _Finding(best.push, reason, (best,), needs_integrability=True)


def _rewound(finding: _Finding, rewinder: _Claim | None) -> _Finding:
    if rewinder is None or finding.direction is None:
        return finding
    keeps_zero = finding.direction == 0 and rewinder.monotonicity.blind
    if keeps_zero or (rewinder.push and finding.direction in (0, rewinder.push)):
        reason = f"{finding.reason} Then {rewinder}."
        claims = (*finding.claims, rewinder)
        return attrs.evolve(finding, direction=rewinder.push, reason=reason, claims=claims)
    before = ("zero", "positive", "negative")[finding.direction]
    after = "These forces oppose each other" if rewinder.push else "That need not keep the sign"
    return _Finding(None, f"Before rewinding the bias is {before}, but {rewinder}. {after}.")


def _fixed_arm(case: _Situation) -> _Finding:
    finding = _compose((case.sampler, case.stopping))
    if case.chooser is None:
        finding = _with_strategies(finding, case.strategies)
    rewinder, pulls = case.rewinder, case.dominated_pulls
    if rewinder is None or pulls is None or not rewinder.push:
        return _rewound(finding, rewinder)
    first = "first reward" if pulls == 1 else f"mean over its first {pulls} pulls"
    reason = (
        f"The rewinder {rewinder.name} reports at {'least' if rewinder.push > 0 else 'most'} "
        f"this arm's {first}, which is unbiased under any design."
    )
    # That the arm has more than one pull is the word of the sampler and the stopping rule.
    witnesses = [attrs.evolve(c, monotonicity=_NONADAPTIVE) for c in (case.sampler, case.stopping)]
    return _Finding(rewinder.push, reason, (rewinder, *witnesses * (pulls > 1)))


def _given_chosen(case: _Situation, chooser: _Claim) -> _Finding:
    if not case.can_be_chosen:
        return _Finding(None, "It is never chosen.")
    if chooser.monotonicity is _NONADAPTIVE:
        fixed = _fixed_arm(case)
        if fixed.direction is not None:
            reason = "The choice does not depend on the data, so the sign is the arm's own."
            return attrs.evolve(fixed, reason=reason, claims=(*fixed.claims, chooser))
    finding = _with_strategies(_compose((case.sampler, case.stopping, chooser)), case.strategies)
    return _rewound(finding, case.rewinder)


def _verdict(finding: _Finding, case: _Situation) -> SignPrediction:
    if finding.direction is None:
        return SignPrediction(Sign.UNDETERMINED, Basis.NONE, finding.reason)
    basis, reason = Basis.PROVED, finding.reason
    if third_parties := sorted({name for c in finding.claims for name in c.third_parties}):
        basis = Basis.DECLARED
        reason += f" This rests on the word of {listed(third_parties)}, which verify can test."
    if any(claim.monotonicity.on_average for claim in finding.claims):
        basis = Basis.EXPECTED
        reason += " A claim on average is not proved, so the sign is expected, not guaranteed."
    if finding.needs_integrability and case.may_not_be_integrable:
        basis = Basis.EXPECTED
        reason += (
            " With no horizon and no known moment above the second, this needs a finite "
            "expected number of pulls, which is not established."
        )
    sign = (Sign.ZERO, Sign.POSITIVE, Sign.NEGATIVE)[finding.direction]
    return SignPrediction(sign, basis, reason)


def _chosen(conditional: dict[int, SignPrediction]) -> SignPrediction:
    """The chosen arm's bias is an average of the conditional ones."""
    by_sign: dict[Sign, list[int]] = {}
    for arm, prediction in conditional.items():
        by_sign.setdefault(prediction.sign, []).append(arm)
    summary = listed(f"{sign.value} for {arms_text(arms)}" for sign, arms in by_sign.items())
    reason = f"It averages the biases given the choice, which are {summary}."
    signs = set(by_sign) - {Sign.ZERO} or {Sign.ZERO}
    if len(signs) > 1 or Sign.UNDETERMINED in signs:
        return SignPrediction(Sign.UNDETERMINED, Basis.NONE, reason)
    basis = max({prediction.basis for prediction in conditional.values()}, key=list(Basis).index)
    if basis is Basis.DECLARED:
        reason += " That rests on a third party's word."
    elif basis is Basis.EXPECTED:
        reason += " That is expected, not guaranteed."
    return SignPrediction(signs.pop(), basis, reason)


def _third_parties(parts: Iterable[object]) -> frozenset[str]:
    return frozenset(name_of(part) for part in parts if not is_built_in(part))


def _claims(rule: Rule, n_arms: int, *, nonadaptive: bool = False) -> list[_Claim]:
    parts = rule.parts if isinstance(rule, StoppingRule) else (rule,)
    name = " | ".join(dict.fromkeys(map(name_of, parts)))
    authors = _third_parties([rule, *parts])
    if nonadaptive:
        return [_Claim(rule.kind, name, _NONADAPTIVE, authors)] * n_arms
    by_value = functools.cache(lambda value: _Claim(rule.kind, name, value, authors))
    return [by_value(value) for value in declared(rule, n_arms)]


def _strategy_claims(
    strategies: Sequence[Strategy], design: Design, arm: int, n_arms: int
) -> tuple[_Claim, ...]:
    claims = []
    for strategy in strategies:
        value = strategy.monotonicity(design, arm, n_arms)
        if not isinstance(value, Monotonicity):
            raise InputError(
                f"{type(strategy).__name__}.monotonicity returned {value!r}. "
                "Return a member of Monotonicity, such as Monotonicity.UNKNOWN."
            )
        if value.direction:
            claims.append(_Claim("strategy", strategy.name, value, _third_parties([strategy])))
    return tuple(claims)


def _ends_in_initial_pulls(design: Design, n_arms: int) -> bool:
    horizon = design.stopping.horizon()
    return horizon is not None and horizon <= design.sampler.initial_pulls * n_arms


def _situations(
    design: Design, arms: Sequence[Arm] | None, n_arms: int, strategies: Sequence[Strategy]
) -> Iterable[_Situation]:
    chooser, rewinder, least = design.chooser, design.rewinder, design.least_pulls(n_arms)
    # With one arm there is nothing to sample or choose.
    is_idle = n_arms == 1 or _ends_in_initial_pulls(design, n_arms)
    sampling = _claims(design.sampler, n_arms, nonadaptive=is_idle)
    stopping = _claims(design.stopping, n_arms)
    fair = n_arms == 1 or design.chooses_at_random(n_arms)
    choosing = _claims(chooser, n_arms, nonadaptive=fair) if chooser else None
    if choosing and chooser and chooser.nonadaptive_once_all_pulled and fair:
        # That every arm is pulled is the word of the sampler and the stopping rule.
        authors = choosing[0].third_parties | sampling[0].third_parties | stopping[0].third_parties
        choosing = [attrs.evolve(choosing[0], third_parties=authors)] * n_arms
    rewinding = _claims(rewinder, n_arms) if rewinder else None
    dominated = rewinder.dominates_mean_at() if rewinder else None
    is_unbounded = design.stopping.horizon() is None
    for arm in range(n_arms):
        yield _Situation(
            sampling[arm],
            stopping[arm],
            choosing[arm] if choosing else None,
            rewinding[arm] if rewinding else None,
            _strategy_claims(strategies, design, arm, n_arms),
            chooser is not None and chooser.can_choose(arm, n_arms),
            dominated if dominated and dominated <= max(least[arm], 1) else None,
            is_unbounded and arms is not None and arms[arm].tail_index <= 2,
        )


def _assumptions(
    design: Design, arms: Sequence[Arm] | None, cases: Sequence[_Situation]
) -> list[str]:
    n_arms = len(cases)
    assumptions = ["Each arm's rewards are independent draws from one distribution with a mean."]
    assumptions += [
        f"Rewards are {rule.domain.value}, as {type(rule).__name__} needs."
        for rule in design.rules
        if arms is None and rule.domain is not Domain.REAL
    ]
    if _ends_in_initial_pulls(design, n_arms):
        assumptions.append("The run ends within the initial pulls, so the sampler never adapts.")
    if design.stopping.horizon() is None:
        assumptions.append("The run is sure to stop, though it has no horizon.")
        if arms is None or any(arm.tail_index <= 2 for arm in arms):
            assumptions.append(
                "Each arm has finite expected pulls, or a finite moment above the second."
            )
    if min(design.least_pulls(n_arms)) == 0:
        assumptions.append("An arm's bias is taken over the runs that pull it.")
    strategists = {name for case in cases for c in case.strategies for name in c.third_parties}
    if third_parties := _third_parties([design.stopping, *design.rules]) | strategists:
        assumptions.append(f"The declarations of {listed(sorted(third_parties))} are true.")
    assumptions.append(HOW_TO_READ)
    return assumptions


def predict(
    design: Design, arms: int | Sequence[Arm], strategies: Sequence[Strategy]
) -> Prediction:
    """The sign of each bias of a design, given declarations about whole strategies."""
    known, n_arms = (None, arms) if isinstance(arms, int) else (arms, len(arms))
    cases = list(_situations(design.acting, known, n_arms, strategies))

    @functools.cache
    def signs(case: _Situation) -> tuple[SignPrediction, SignPrediction | None]:
        given = _verdict(_given_chosen(case, case.chooser), case) if case.chooser else None
        return _verdict(_fixed_arm(case), case), given

    fixed, conditional = zip(*map(signs, cases), strict=True)
    if drifting := [number for number, arm in enumerate(known or ()) if arm.drifts]:
        reason = f"The mean drifts for {arms_text(drifting)}, and no theorem here covers that."
        fixed = conditional = (SignPrediction(Sign.UNDETERMINED, Basis.NONE, reason),) * n_arms
    possible = {arm: conditional[arm] for arm, case in enumerate(cases) if case.can_be_chosen}
    return Prediction(
        design=design,
        distributions=known,
        arms=fixed,
        conditional=conditional if design.chooser else None,
        chosen=_chosen(possible) if possible else None,
        assumptions=tuple(_assumptions(design, known, cases)),
    )
