"""The four kinds of rule. A rule is frozen parameters and one plain method."""

import abc
import functools
import inspect
from typing import TYPE_CHECKING, Any, ClassVar, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Domain
from adaptive_bias.compilable import reject
from adaptive_bias.errors import InputError
from adaptive_bias.parameterised import Parameterised
from adaptive_bias.randomness import Random
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.sharing import pulls_in_turn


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

    seeks_high_rewards: ClassVar[bool] = False
    """Whether the rule takes higher to be better, so that ``lower_is_better`` must mirror it."""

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

    def reflected(self) -> Self:
        """The rule with any parameter that is a reward, such as a prior's mean, mirrored."""
        held = {name: item for name, item in self._parameters().items() if isinstance(item, Rule)}
        changes = {name: rule.reflected() for name, rule in held.items()}
        return attrs.evolve(self, **changes) if changes else self  # type: ignore[misc]


def _changes_behaviour(cls: type[Rule], owner: type) -> bool:
    """Whether ``cls`` replaces any code or setting that ``owner``'s decisions may use."""
    harmless = {*cls._declarations, "check", "check_sampler", "scratch_size", "domain"}
    harmless |= {"check_wrapped", "probabilities", "has_probabilities", "reflected", "rejects"}
    harmless |= {"chances", "has_chances"}
    for name in dir(owner):
        if name in harmless or name.startswith(("__", "_abc_")):
            continue
        before = inspect.getattr_static(owner, name)
        after = inspect.getattr_static(cls, name)
        # A new default for a field is only another value of a parameter.
        is_code = callable(after) or isinstance(after, property | functools.cached_property)
        is_field = inspect.ismemberdescriptor(before) and not is_code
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
    seeks_high_rewards = True
    _declarations = (
        "monotonicity",
        "least_pulls",
        "balanced_every",
        "steady_until",
        "optimistic_when_lagged",
    )

    optimistic_when_lagged: ClassVar[bool] = False
    """Declares that in batches or with delays the rule keeps its direction on average."""

    if TYPE_CHECKING:

        @property
        def initial_pulls(self) -> int:
            """Pulls of each arm, in turn, that the engine makes before it asks the rule."""

    else:
        initial_pulls = 0

    @abc.abstractmethod
    def select(self, history: History, random: Random) -> int:
        """The arm to pull in round ``history.t``."""

    def select_active(self, history: History, random: Random) -> int:
        """`select` when arms may have been dropped. By default it asks until one is active."""
        for _ in range(10_000):
            arm = self.select(history, random)
            if not 0 <= arm < history.n_arms or history.is_active(arm):
                return arm
        reject("it keeps pulling arm {}, which was dropped. Check history.is_active.", arm)
        return arm

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        """Optional: fill ``out`` with each arm's chance of being pulled next.

        It is asked only after the initial pulls, and must give a dropped arm 0.
        """
        raise NotImplementedError

    def has_probabilities(self) -> bool:
        """Whether `probabilities` describes this sampler."""
        is_given = type(self).probabilities is not Sampler.probabilities
        return is_given and self._is_as_recent("probabilities", "select")

    def steady_until(self, t: int, n_arms: int) -> int:
        """Declare that from round ``t`` up to this time the rule takes in nothing new."""
        return t + 1

    def allocate(
        self, history: History, rounds: int, counts: NDArray[np.float64], random: Random
    ) -> None:
        """Fill ``counts`` with each arm's pulls in the coming steady rounds."""
        self.probabilities(history, counts)
        for arm in range(history.n_arms):
            later = 0.0
            for other in range(arm, history.n_arms):
                later += counts[other]
            counts[arm] = random.binomial(rounds, counts[arm] / later if later > 0 else 0.0)
            rounds -= int(counts[arm])

    def simplified(self) -> "Sampler":
        """A sampler with the same law, which the engine runs in this one's place."""
        return self

    def check_wrapped(self, wrapper: Rule, n_arms: int) -> None:
        """Raise `InputError` if the rule would go wrong inside this wrapper."""
        code = getattr(type(self).select, "__code__", None)
        remembers = self.scratch_size(n_arms) or "memory" in getattr(code, "co_names", ())
        if remembers and getattr(wrapper, "lags", False) and not is_deaf(self):
            raise InputError(
                f"{self} keeps a memory that may rely on seeing one new reward each round, which "
                f"{type(wrapper).__name__} does not give it. Use a sampler that reads only totals, "
                "or override its check_wrapped method if it copes."
            )

    def least_pulls(self, t: int, arm: int, n_arms: int) -> int:
        """Declare how many pulls the arm is sure to have after ``t`` rounds."""
        return min(self.initial_pulls, pulls_in_turn(t, arm, n_arms))

    def balanced_every(self, n_arms: int) -> int | None:
        """Declare that all counts are equal whenever ``t`` is a multiple of this number."""
        return None


def is_deaf(sampler: Sampler) -> bool:
    """Whether a sampler reads no data, so that batches and delays make no difference to it."""
    claims = (sampler.monotonicity(arm, n_arms) for n_arms in (2, 3) for arm in range(n_arms))
    return set(claims) == {Monotonicity.NONADAPTIVE}


class StoppingRule(Rule):
    """Decides, after every pull, whether the run is over. ``a | b`` stops at the first."""

    __slots__ = ()

    kind = "stopping rule"
    _declarations = ("monotonicity", "horizon", "earliest", "least_pulls", "next_look")

    drops_arms: ClassVar[bool] = False
    """Whether the rule calls ``history.drop``. That changes the sampling, so no sign follows."""
    rejects: ClassVar[bool] = False
    """Whether a stop by this rule rejects a null hypothesis. Ask each of `parts`."""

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

    def next_look(self, t: int) -> int:
        """Declare the first time after ``t`` at which the rule could stop, or need to be asked."""
        return t + 1

    def after_pulls(self, pulls: int) -> "StoppingRule":
        """This rule, but never stopping until every arm has so many pulls."""
        from adaptive_bias.rules.joined import AfterPulls, FirstOf

        joined = self.parts if isinstance(self, FirstOf) else (self,)
        gated = tuple(AfterPulls(rule, pulls) for rule in joined)
        return gated[0] if len(gated) == 1 else FirstOf(gated)

    def check_sampler(self, sampler: Sampler, n_arms: int) -> None:
        """Raise `InputError` if the rule is not valid after this sampler."""

    @property
    def parts(self) -> tuple["StoppingRule", ...]:
        """The single rules that this one is made of."""
        return (self,)

    @property
    def written(self) -> tuple["StoppingRule", ...]:
        """The rules as the user joined them, where a test of several parts is one."""
        return (self,)

    def __or__(self, other: "StoppingRule") -> "StoppingRule":
        from adaptive_bias.rules.joined import FirstOf

        return FirstOf((self, other))


class Chooser(Rule):
    """Decides which arm is reported, once the run has stopped."""

    __slots__ = ()

    kind = "chooser"
    seeks_high_rewards = True
    _declarations = ("monotonicity", "can_choose", "nonadaptive_once_all_pulled")

    nonadaptive_once_all_pulled: ClassVar[bool] = False
    """Declares that the rule reads nothing but which arms have been pulled at all."""

    @abc.abstractmethod
    def choose(self, history: History, random: Random) -> int:
        """The arm to report."""

    def chances(self, history: History, out: NDArray[np.float64]) -> None:
        """Optional: fill ``out`` with each arm's chance of being reported.

        Exact results need it only from a chooser that uses ``random``.
        """
        raise NotImplementedError

    def has_chances(self) -> bool:
        """Whether `chances` describes this chooser."""
        is_given = type(self).chances is not Chooser.chances and callable(self.chances)
        return is_given and self._is_as_recent("chances", "choose")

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
