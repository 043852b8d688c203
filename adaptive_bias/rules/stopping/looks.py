"""What rules that act at looks share, and how a test is split into its reasons to stop."""

import abc
import functools
import itertools
import numbers
import reprlib
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Domain
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import MAX_PULLS, check_list, check_whole, checked
from adaptive_bias.randomness import Random
from adaptive_bias.rules.base import StoppingRule
from adaptive_bias.rules.history import History
from adaptive_bias.rules.monotonicity import Monotonicity, of_first_to_stop

GO_ON, REJECT, GIVE_UP, RUN_OUT = range(4)

_WORDS = {REJECT: "efficacy", GIVE_UP: "futility", RUN_OUT: "last look, no crossing"}


def check_times(name: str, values: object) -> tuple[int, ...]:
    """Rising values of ``t``."""
    items = check_list(name, values)
    times = tuple(check_whole(f"{name}[{i}]", item, least=1) for i, item in enumerate(items))
    for before, after in itertools.pairwise(times):
        if after <= before:
            raise InputError(
                f"{name} has {before} and then {after}. Give the pulls so far at each look, "
                "over all arms, so that they rise."
            )
    return times


def check_looks(name: str, value: object) -> int | tuple[int, ...]:
    """The pulls between looks, or the time of each."""
    if isinstance(value, numbers.Real | str):
        return check_whole(name, value, least=1)
    return check_times(name, value)


@attrs.frozen
class AtLooks(StoppingRule):
    """Acts every ``looks`` pulls, or at each of a list of times.

    A subclass's body repeats ``next_look`` and ``earliest`` to claim them.
    """

    looks: int | Sequence[int] = attrs.field(validator=checked(check_looks), repr=reprlib.repr)

    seeks_high_rewards = True

    @property
    def _every(self) -> int:
        return self.looks if isinstance(self.looks, int) else 0

    @functools.cached_property
    def _times(self) -> NDArray[np.int64]:
        return np.atleast_1d(np.array(self.looks, dtype=np.int64))

    def _look_at(self, t: int) -> int:
        """The number of the look at this time, or -1 if there is none."""
        if self._every == 1:
            return t - 1
        if self._every > 0:
            return t // self._every - 1 if t % self._every == 0 else -1
        look = int(np.searchsorted(self._times, t))
        return look if look < len(self._times) and self._times[look] == t else -1

    def _next_look(self, t: int) -> int:
        if self._every:
            return t + self._every - t % self._every
        look = np.searchsorted(self._times, t, side="right")
        return int(self._times[look]) if look < len(self._times) else MAX_PULLS

    def _first_look(self, n_arms: int) -> int:
        return self._next_look(0)


@attrs.frozen
class SequentialTest(AtLooks):
    """A test with a part for each way that it can end. A list of looks ends at the last."""

    rejects = True

    @abc.abstractmethod
    def _verdict(self, history: History, look: int) -> int:
        """`REJECT`, `GIVE_UP` or `GO_ON`."""

    @abc.abstractmethod
    def _rejecting(self, arm: int) -> Monotonicity:
        """How rejecting responds to the arm's rewards. Giving up does the opposite."""

    @abc.abstractmethod
    def _can_give_up(self) -> bool:
        """Whether the test has a lower boundary."""

    def _word(self, ending: int) -> str:
        return _WORDS[ending]

    @property
    def _last(self) -> int:
        return MAX_PULLS + 1 if self._every else int(self._times[-1])

    def _ending(self, history: History) -> int:
        look = self._look_at(history.t)
        verdict = self._verdict(history, look) if look >= 0 else GO_ON
        return RUN_OUT if verdict == GO_ON and history.t >= self._last else verdict

    def should_stop(self, history: History, random: Random) -> bool:
        return self._ending(history) != GO_ON

    def _endings(self) -> list[int]:
        return [REJECT] + [GIVE_UP] * self._can_give_up() + [RUN_OUT] * (not self._every)

    @property
    def parts(self) -> tuple[StoppingRule, ...]:
        endings = self._endings()
        # Endings ask for the verdict, so they would pass over a subclass's own should_stop.
        is_whole = len(endings) == 1 or not self._is_as_recent("parts", "should_stop")
        return (self,) if is_whole else tuple(Ending(self, code) for code in endings)

    def _claim(self, ending: int, arm: int) -> Monotonicity:
        if ending == RUN_OUT:
            return Monotonicity.NONADAPTIVE
        claim = self._rejecting(arm)
        is_opposite = ending == GIVE_UP and claim.direction
        return Monotonicity.towards(-claim.direction) if is_opposite else claim

    def _declare(self, arm: int, n_arms: int) -> Monotonicity:
        return of_first_to_stop(self._claim(ending, arm) for ending in self._endings())

    def _horizon(self) -> int | None:
        return None if self._every else self._last


@attrs.frozen
class Ending(StoppingRule):
    """One of the ways in which a test can end. Exactly one fires when the test stops.

    Its declarations hold beside the test's other endings, and not alone: running out of looks is
    a fixed horizon only because a crossing at the last look stops the run as well.
    """

    test: SequentialTest
    code: int

    def __str__(self) -> str:
        return f"{type(self.test).__name__}: {self.test._word(self.code)}"

    def _described(self) -> dict[str, Any]:
        return {**self.test._described(), "ending": self.test._word(self.code)}

    @property
    def written(self) -> tuple[StoppingRule, ...]:
        return (self.test,) if self.code == REJECT else ()

    @property
    def rejects(self) -> bool:  # type: ignore[override]
        return self.code == REJECT

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return self.test.domain

    @property
    def seeks_high_rewards(self) -> bool:  # type: ignore[override]
        return self.test.seeks_high_rewards

    def should_stop(self, history: History, random: Random) -> bool:
        if self.code == RUN_OUT and history.t < self.test._last:
            return False
        return self.test._ending(history) == self.code

    def monotonicity(self, arm: int, n_arms: int) -> Monotonicity:
        # A subclass that decides differently has lost its parent's claims.
        if type(self.test).monotonicity is not SequentialTest._declare:
            return self.test.monotonicity(arm, n_arms)
        return self.test._claim(self.code, arm)

    def horizon(self) -> int | None:
        return self.test.horizon()

    def earliest(self, n_arms: int) -> int:
        return self.test.earliest(n_arms)

    def next_look(self, t: int) -> int:
        return self.test.next_look(t)

    def check(self, n_arms: int) -> None:
        self.test.check(n_arms)
