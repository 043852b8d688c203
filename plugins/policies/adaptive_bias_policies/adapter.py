"""What all adapters share: one policy for each run, told of every pull."""

import abc
import numbers
import reprlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import attrs

import adaptive_bias as ab
from adaptive_bias_policies.global_randomness import seeded_globals

Declaration = str | Callable[[int, int], ab.Monotonicity]

_SEEDS = 2**32  # The most that NumPy's legacy generator accepts.


def _as_labels(labels: Iterable[Hashable] | None) -> tuple[Hashable, ...] | None:
    if labels is None:
        return None
    items = tuple(labels)
    if isinstance(labels, str) or len(set(items)) != len(items):
        raise ab.InputError(
            f"labels is {reprlib.repr(labels)}. Give a list with a different label for each arm."
        )
    return items


def _as_declaration(declares: Declaration | ab.Monotonicity) -> Declaration:
    """A function, or a monotonicity as its word, which prints as it can be typed."""
    if callable(declares):
        return declares
    try:
        return str(ab.Monotonicity(declares).value)
    except ValueError:
        words = ", ".join(repr(member.value) for member in ab.Monotonicity)
        raise ab.InputError(f"declares is {declares!r}. Use one of: {words}.") from None


@attrs.frozen(kw_only=True)
class Adapter(ab.Sampler):
    """A sampler that leaves each decision to a policy object.

    Parameters
    ----------
    labels
        What the policy calls the arms, in order. By default 0, 1, ...
    initial_pulls
        Pulls of each arm, in turn, that the policy learns from before it first chooses.
    declares
        The policy's monotonicity, or a function of ``(arm, n_arms)`` that gives it.
    """

    labels: tuple[Hashable, ...] | None = attrs.field(default=None, converter=_as_labels)
    initial_pulls: int = 0
    declares: Declaration = attrs.field(default="unknown", converter=_as_declaration)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.initial_pulls, numbers.Integral) or self.initial_pulls < 0:
            raise ab.InputError(
                f"initial_pulls is {self.initial_pulls!r}. Give a whole number from 0 up."
            )

    @abc.abstractmethod
    def _start(self, labels: Sequence[Any], seed: int, pulls: Sequence[tuple[Any, float]]) -> Any:
        """A new policy that has learnt from the initial pulls, each a label and a reward."""

    @abc.abstractmethod
    def _learn(self, policy: Any, label: Any, reward: float) -> None:
        """Tell the policy of one more pull."""

    @abc.abstractmethod
    def _ask(self, policy: Any) -> Any:
        """The label of the arm that the policy wants next."""

    def select(self, history: ab.History, random: ab.Random) -> int:
        labels: Sequence[Hashable] = self.labels or range(history.n_arms)
        memory = history.memory
        rounds = range(memory.get("rounds_learnt", 0), history.t)
        pulls = [(labels[history.arm_at(s)], history.reward_at(s)) for s in rounds]
        # Seeded in each round, so that a change to one reward shifts no later draws.
        with seeded_globals(random.integer(_SEEDS)):
            if "policy" not in memory:
                memory["policy"] = self._start(labels, random.integer(_SEEDS), pulls)
            else:
                for label, reward in pulls:
                    self._learn(memory["policy"], label, reward)
            wanted = self._ask(memory["policy"])
        memory["rounds_learnt"] = history.t
        try:
            return labels.index(wanted)
        except ValueError:
            raise ab.RuleError(
                f"the policy chose {reprlib.repr(wanted)}, but the arms are "
                f"{reprlib.repr(list(labels))}. Give `labels` if it has other names for them."
            ) from None

    def monotonicity(self, arm: int, n_arms: int) -> ab.Monotonicity:
        declares = self.declares
        return declares(arm, n_arms) if callable(declares) else ab.Monotonicity(declares)

    def check(self, n_arms: int) -> None:
        if self.labels is not None and len(self.labels) != n_arms:
            raise ab.InputError(
                f"{type(self).__name__} has {len(self.labels)} labels, but there are {n_arms} "
                "arms. Give one label for each arm."
            )
