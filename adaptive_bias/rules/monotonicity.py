"""What a rule can declare about how it responds to one arm's rewards."""

import enum
from collections.abc import Iterable


class Monotonicity(enum.Enum):
    """How a rule responds when one of an arm's rewards is raised and all else is held fixed.

    Optimistic means: a sampler never pulls that arm less, a stopping rule never stops later, a
    chooser never drops that arm, a rewinder never lowers its mean. Pessimistic is the mirror.
    """

    NONADAPTIVE = "nonadaptive"
    """Reads no rewards and no counts of any arm. A chooser or rewinder ignores ``t`` too."""
    COUNTS_ONLY = "counts-only"
    """Never reads this arm's rewards, but may read counts and other arms' rewards."""
    OPTIMISTIC = "optimistic"
    PESSIMISTIC = "pessimistic"
    OPTIMISTIC_ON_AVERAGE = "optimistic on average"
    PESSIMISTIC_ON_AVERAGE = "pessimistic on average"
    UNKNOWN = "unknown"

    @property
    def direction(self) -> int:
        """1 if optimistic, -1 if pessimistic, else 0."""
        return self.value.startswith("optimistic") - self.value.startswith("pessimistic")

    @property
    def on_average(self) -> bool:
        """Whether the direction is claimed only on average, not path by path."""
        return self.value.endswith("on average")

    @property
    def blind(self) -> bool:
        """Whether the rule never reads this arm's rewards."""
        return self in (Monotonicity.NONADAPTIVE, Monotonicity.COUNTS_ONLY)

    @classmethod
    def towards(cls, direction: int, *, on_average: bool = False) -> "Monotonicity":
        """Optimistic for a positive direction, pessimistic for a negative one."""
        word = "optimistic" if direction > 0 else "pessimistic"
        return cls(f"{word} on average" if on_average else word)


def of_first_to_stop(parts: Iterable[Monotonicity]) -> Monotonicity:
    """The monotonicity of stopping as soon as any of several rules does."""
    claims = set(parts)
    directions = {claim.direction for claim in claims if not claim.blind}
    if not directions:
        nonadaptive = claims == {Monotonicity.NONADAPTIVE}
        return Monotonicity.NONADAPTIVE if nonadaptive else Monotonicity.COUNTS_ONLY
    if directions not in ({1}, {-1}):
        return Monotonicity.UNKNOWN
    # A stopping rule is judged on a fixed order of pulls, where a blind rule's time is fixed too.
    on_average = any(claim.on_average for claim in claims)
    return Monotonicity.towards(directions.pop(), on_average=on_average)
