"""Conditions that several bounds share."""

from adaptive_bias.arms.tails import Tail
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_whole

LEAST_DISCOUNTED_PULLS = 3
"""From here on, ``log log N`` is positive and ``N / log N`` grows."""


def check_discounted_pulls(b: object) -> int:
    """The sure least pulls of a bound that discounts by ``log N`` or ``log log N``."""
    pulls = check_whole("b", b)
    if pulls < LEAST_DISCOUNTED_PULLS:
        raise InputError(
            f"b is {pulls}, but a discounted bound needs at least 3 sure pulls at the reported "
            "time. Use the sampler's initial_pulls or stopping.after_pulls(3), and min_pulls=3 "
            "in any rewinder."
        )
    return pulls


def check_stopping_time(rewound: bool) -> None:
    """Refuse a time that was picked with hindsight."""
    if rewound:
        raise InputError(
            "The time is rewound, and a rewound time is not a stopping time. Drop the rewinder, "
            "or use a discounted bound, which holds at any time."
        )


def check_nonadaptive(adaptive: bool) -> None:
    """Refuse a count that depends on the rewards."""
    if adaptive:
        raise InputError(
            "The number of pulls may depend on the rewards, but this result needs it not to. "
            "Use a bound for a stopping time or for any time."
        )


def check_sub_psi(tail: object) -> Tail:
    """Refuse a tail class that has no Bregman loss."""
    if not isinstance(tail, Tail) or not tail.is_sub_psi:
        raise InputError(
            f"The tail class is {'unknown' if tail is None else tail}, which is not sub-ψ. If the "
            "rewards have light tails, give their class; otherwise use a finite-moment bound."
        )
    return tail
