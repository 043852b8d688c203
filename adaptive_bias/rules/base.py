"""The four kinds of rule. A rule is frozen parameters and one plain method."""

import abc
import functools
import inspect
from typing import TYPE_CHECKING, Any, ClassVar

import attrs

from adaptive_bias.arms import Domain
from adaptive_bias.errors import InputError
from adaptive_bias.parameterised import Parameterised
from adaptive_bias.parameters import checked, whole
from adaptive_bias.randomness import Random
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity, of_first_to_stop

MAX_STOPPING_RULES = 30


class Rule(Parameterised, abc.ABC):
    """What samplers, stopping rules, choosers and rewinders have in common.

    A subclass that overrides the deciding method, or a helper of it, decides differently from
    its parent. So it inherits none of the parent's declarations and must make its own.
    """

    __slots__ = ()

    kind: ClassVar[str]
    """The kind of rule, in words."""
    domain: ClassVar[Domain] = Domain.REAL
    """The rewards that the rule is defined for."""

    _declarations: ClassVar[tuple[str, ...]] = ("monotonicity",)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in cls._declarations:
            owners = [base for base in cls.__mro__ if name in vars(base)]
            default = vars(owners[-1])[name]
            # It was made for the class that wrote it, and for each that has inherited it since.
            heirs = [base for base in cls.__mro__[1:] if owners[0] in base.__mro__]
            is_declared = vars(owners[0])[name] is not default
            if is_declared and any(_changes_behaviour(cls, heir) for heir in heirs):
                setattr(cls, name, default)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        """Declare how the rule responds to this arm's rewards, among this many arms."""
        return Monotonicity.UNKNOWN

    def scratch_size(self, n_arms: int) -> int:
        """How many numbers of per-run memory the rule needs in ``history.scratch``."""
        return 0

    def check(self, n_arms: int) -> None:
        """Raise `InputError` if the rule cannot be used with this many arms."""


def _changes_behaviour(cls: type[Rule], owner: type) -> bool:
    """Whether ``cls`` replaces any code or setting that ``owner``'s decisions may use."""
    harmless = {*cls._declarations, "check", "check_sampler", "scratch_size", "domain"}
    for name in dir(owner):
        if name in harmless or name.startswith(("__", "_abc_")):
            continue
        before = inspect.getattr_static(owner, name)
        after = inspect.getattr_static(cls, name)
        is_field = inspect.ismemberdescriptor(before) and inspect.ismemberdescriptor(after)
        is_abstract = getattr(before, "__isabstractmethod__", False)
        if after is not before and not is_field and not is_abstract:
            return True
    return False


def is_built_in(part: object) -> bool:
    """Whether a rule or arm is the library's own, so that its declarations are proved."""
    if type(part).__module__.partition(".")[0] != "adaptive_bias":
        return False
    held = part._parameters().values() if isinstance(part, Rule) else ()
    return all(is_built_in(item) for item in held if isinstance(item, Rule))


class Sampler(Rule):
    """Decides which arm to pull next."""

    __slots__ = ()

    kind = "sampler"
    _declarations = ("monotonicity", "least_pulls", "balanced_every")

    if TYPE_CHECKING:

        @property
        def initial_pulls(self) -> int:
            """Pulls of each arm, in turn, that the engine makes before it asks the rule."""

    else:
        initial_pulls = 0

    @abc.abstractmethod
    def select(self, history: History, random: Random) -> int:
        """The arm to pull in round ``history.t``."""

    def least_pulls(self, t: int, arm: int, n_arms: int) -> int:
        """Declare how many pulls the arm is sure to have after ``t`` rounds."""
        return min(self.initial_pulls, pulls_in_turn(t, arm, n_arms))

    def balanced_every(self, n_arms: int) -> int | None:
        """Declare that all counts are equal whenever ``t`` is a multiple of this number."""
        return None


def pulls_in_turn(t: int, arm: int, n_arms: int) -> int:
    """An arm's pulls after ``t`` rounds of taking the arms in turn."""
    return (t - arm + n_arms - 1) // n_arms


class StoppingRule(Rule):
    """Decides, after every pull, whether the run is over. ``a | b`` stops at the first."""

    __slots__ = ()

    kind = "stopping rule"
    _declarations = ("monotonicity", "horizon", "earliest", "least_pulls")

    @abc.abstractmethod
    def should_stop(self, history: History, random: Random) -> bool:
        """Whether to stop now, after ``history.t`` pulls."""

    def horizon(self) -> int | None:
        """Declare a time by which the rule is sure to have stopped."""
        return None

    def earliest(self, n_arms: int) -> int:
        """Declare a time before which the rule never stops."""
        return 1

    def least_pulls(self) -> int:
        """Declare how many pulls every arm has whenever the rule stops."""
        return 0

    def after_pulls(self, pulls: int) -> "StoppingRule":
        """This rule, but never stopping until every arm has so many pulls."""
        gated = tuple(AfterPulls(rule, pulls) for rule in self.parts)
        return gated[0] if len(gated) == 1 else FirstOf(gated)

    def check_sampler(self, sampler: Sampler, n_arms: int) -> None:
        """Raise `InputError` if the rule is not valid after this sampler."""

    @property
    def parts(self) -> tuple["StoppingRule", ...]:
        """The single rules that this one is made of."""
        return (self,)

    def __or__(self, other: "StoppingRule") -> "FirstOf":
        return FirstOf((self, other))


def _flatten(rules: tuple[StoppingRule, ...]) -> tuple[StoppingRule, ...]:
    for rule in rules:
        if not isinstance(rule, StoppingRule):
            raise InputError(f"{rule!r} is not a stopping rule. Join only stopping rules with |.")
    parts = tuple(part for rule in rules for part in rule.parts)
    if not 1 <= len(parts) <= MAX_STOPPING_RULES:
        raise InputError(f"{len(parts)} stopping rules are joined. Use 1 to {MAX_STOPPING_RULES}.")
    return parts


@attrs.frozen(repr=False)
class FirstOf(StoppingRule):
    """Stops as soon as any of its rules does. Write it as ``a | b``."""

    rules: tuple[StoppingRule, ...] = attrs.field(converter=_flatten)

    def __repr__(self) -> str:
        return " | ".join(map(repr, self.rules))

    def __str__(self) -> str:
        return " | ".join(map(str, self.rules))

    @property
    def parts(self) -> tuple[StoppingRule, ...]:
        return self.rules

    def should_stop(self, history: History, random: Random) -> bool:
        return any(rule.should_stop(history, random) for rule in self.rules)

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        return of_first_to_stop(declared(rule, n_arms)[arm] for rule in self.rules)

    def horizon(self) -> int | None:
        return min(filter(None, (rule.horizon() for rule in self.rules)), default=None)

    def earliest(self, n_arms: int) -> int:
        return min(rule.earliest(n_arms) for rule in self.rules)


def _check_single(name: str, rule: object) -> object:
    if not isinstance(rule, StoppingRule) or len(rule.parts) > 1:
        raise InputError(f"{name} is {rule!r}. Give one stopping rule, or call its after_pulls.")
    return rule


@attrs.frozen
class AfterPulls(StoppingRule):
    """Follows ``rule`` once every arm has ``pulls`` pulls. Write ``rule.after_pulls(pulls)``."""

    rule: StoppingRule = attrs.field(validator=checked(_check_single))
    pulls: int = attrs.field(validator=whole(least=1))

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return self.rule.domain

    def should_stop(self, history: History, random: Random) -> bool:
        if not self.rule.should_stop(history, random):
            return False
        fewest = self.pulls
        for arm in range(history.n_arms):
            fewest = min(fewest, history.pulls(arm))
        return fewest >= self.pulls

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        claim = self.rule.monotonicity(arm, n_arms)
        if claim.blind:
            return Monotonicity.COUNTS_ONLY
        # A claim is about a rule's first stop. The built-in rules are monotone at later ones too.
        return claim if is_built_in(self.rule) else Monotonicity.UNKNOWN

    def earliest(self, n_arms: int) -> int:
        return max(self.rule.earliest(n_arms), self.pulls * n_arms)

    def least_pulls(self) -> int:
        return max(self.pulls, self.rule.least_pulls())

    def scratch_size(self, n_arms: int) -> int:
        return self.rule.scratch_size(n_arms)

    def check(self, n_arms: int) -> None:
        self.rule.check(n_arms)

    def check_sampler(self, sampler: Sampler, n_arms: int) -> None:
        self.rule.check_sampler(sampler, n_arms)


class Chooser(Rule):
    """Decides which arm is reported, once the run has stopped."""

    __slots__ = ()

    kind = "chooser"
    _declarations = ("monotonicity", "can_choose", "nonadaptive_once_all_pulled")

    nonadaptive_once_all_pulled: ClassVar[bool] = False
    """Declares that the rule reads nothing but which arms have been pulled at all."""

    @abc.abstractmethod
    def choose(self, history: History, random: Random) -> int:
        """The arm to report."""

    def can_choose(self, arm: int, n_arms: int) -> bool:
        """Declare False for an arm that is never chosen."""
        return True


class Rewinder(Rule):
    """Decides at what time an arm's mean is reported, once the run has stopped."""

    __slots__ = ()

    kind = "rewinder"
    _declarations = ("monotonicity", "dominates_mean_at", "least_kept")

    @abc.abstractmethod
    def rewind(self, history: History, arm: int, random: Random) -> int:
        """A value of ``t``, at most ``history.t``, by which the arm had been pulled."""

    def dominates_mean_at(self) -> int | None:
        """Declare the peak's stronger property, at a number of pulls ``n``.

        An optimistic rewinder then never reports less than the mean of the arm's first ``n``
        rewards, if it has that many. A pessimistic one never reports more.
        """
        return None

    def least_kept(self) -> int:
        """Declare how many of an arm's pulls are always kept, if it has that many."""
        return 1


def declared(rule: Rule, n_arms: int) -> tuple[Monotonicity, ...]:
    """A rule's checked declaration for each arm."""
    if isinstance(rule, FirstOf):
        by_part = [declared(part, n_arms) for part in rule.parts]
        return tuple(map(functools.cache(of_first_to_stop), zip(*by_part, strict=True)))
    claims = tuple(rule.monotonicity(arm, n_arms) for arm in range(n_arms))
    for claim in claims:
        if not isinstance(claim, Monotonicity):
            raise InputError(
                f"{type(rule).__name__}.monotonicity returned {claim!r}. "
                "Return a member of Monotonicity, such as Monotonicity.UNKNOWN."
            )
    if set(claims) == {Monotonicity.NONADAPTIVE}:
        return claims
    # A rule that adapts to any arm is not nonadaptive for the others: it only ignores them.
    weaker = {Monotonicity.NONADAPTIVE: Monotonicity.COUNTS_ONLY}
    return tuple(weaker.get(claim, claim) for claim in claims)
