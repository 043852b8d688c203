"""The entry point of verification."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs

from adaptive_bias import registry
from adaptive_bias.arms import Arm, as_arms
from adaptive_bias.engine.seeds import Seedlike, seed_from
from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.parameters import check_whole
from adaptive_bias.rules import Design, Monotonicity, Rule
from adaptive_bias.rules.joined import declared
from adaptive_bias.theory import signs
from adaptive_bias.theory.prediction import Sign
from adaptive_bias.verification.bench import Bench
from adaptive_bias.verification.checks import Case, run_checks
from adaptive_bias.verification.properties import property_of
from adaptive_bias.verification.report import Check, Status, Verification

MAX_ARMS = 200
MAX_HORIZON = 2_000
MAX_BUDGET = 10**11

Claim = Monotonicity | str


def verify(
    subject: Rule | Design,
    n_arms: int | None = None,
    *,
    arms: Iterable[Any] | None = None,
    claim: Claim | Sequence[Claim] | None = None,
    rng: Seedlike = None,
    budget: int | None = None,
    horizon: int | None = None,
) -> Verification:
    """Search for a counterexample to what a rule or an experiment declares.

    Parameters
    ----------
    subject
        A rule of any kind, or an experiment: then each of its rules, and the whole strategy.
    n_arms
        The number of arms; 3 by default.
    arms
        Distributions instead. Claims "on average" are tested on them, and tables keep to their
        kind of reward.
    claim
        A monotonicity to test in place of the declared one, or one for each arm. For an experiment,
        optimistic means increasing as a whole, and pessimistic decreasing.
    rng
        The seed of the search.
    budget
        The perturbations for each check: by default a million, or fewer for a slow rule.
    horizon
        The longest run to search. By default 40, or more for a rule that starts late.

    Examples
    --------
    >>> import adaptive_bias as ab
    >>> ab.verify(ab.Greedy(), claim=ab.Monotonicity.PESSIMISTIC, rng=0).status
    <Status.REFUTED: 'refuted'>
    """
    property_of(subject)
    known = None if arms is None else as_arms(arms)
    if known and n_arms not in (None, len(known)):
        raise InputError(f"n_arms is {n_arms}, but {len(known)} arms are given. Give only one.")
    wanted = len(known) if known else 3 if n_arms is None else n_arms
    count = check_whole("The number of arms to verify", wanted, least=1, most=MAX_ARMS)
    if budget is not None:
        budget = check_whole("budget", budget, least=100, most=MAX_BUDGET)
    if horizon is not None:
        horizon = check_whole("horizon", horizon, least=1, most=MAX_HORIZON)
    seed, checks = seed_from(rng), list[Check]()
    for part, name, claims in _claims(subject, known or count, _given(claim, count)):
        bench = Bench(property_of(part), count, known, horizon)
        checks += run_checks(Case(bench, claims, budget, seed, name))
        if checks[-1].status is Status.REFUTED:
            break
    return Verification(
        subject=subject, n_arms=count, arms=known, seed=seed, budget=budget, checks=checks
    )


def _given(claim: Claim | Sequence[Claim] | None, n_arms: int) -> list[Monotonicity] | None:
    if claim is None:
        return None
    items = list(claim) if isinstance(claim, list | tuple) else [claim] * n_arms
    if len(items) != n_arms:
        raise InputError(f"claim has {len(items)} items for {n_arms} arms. Give one for each arm.")
    words = {member.value.replace("-", " "): member for member in Monotonicity}
    claims = []
    for item in items:
        word = str(getattr(item, "value", item)).lower().replace("_", " ").replace("-", " ")
        if word not in words:
            raise InputError(f"The claim {item!r} is not a monotonicity. {suggestion(word, words)}")
        claims.append(words[word])
    return claims


def _claims(
    subject: Rule | Design, arms: int | Sequence[Arm], given: list[Monotonicity] | None
) -> Iterator[tuple[Rule | Design, str, Sequence[Monotonicity]]]:
    """Each thing to judge, its name, and its claim for each arm."""
    n_arms = arms if isinstance(arms, int) else len(arms)
    if isinstance(subject, Rule):
        yield subject, type(subject).__name__, given or declared(subject, n_arms)
        return
    subject.check(arms)
    if given is None:
        for rule in subject.rules:
            yield rule, type(rule).__name__, declared(rule, n_arms)
    yield subject, "the whole strategy", given or _implied(subject, n_arms)


def _implied(design: Design, n_arms: int) -> list[Monotonicity]:
    """What the predicted signs say of the strategy, before any rewinding."""
    prediction = signs.predict(attrs.evolve(design, rewinder=None), n_arms, registry.strategies())
    fixed = {Sign.ZERO: Monotonicity.COUNTS_ONLY, Sign.UNDETERMINED: Monotonicity.UNKNOWN}
    return [
        fixed.get(verdict.sign)
        or Monotonicity.towards(
            1 if verdict.sign is Sign.POSITIVE else -1, on_average=not verdict.guaranteed
        )
        for verdict in prediction.conditional or prediction.arms
    ]
