"""The loops of exact enumeration: asking a rule about many states, and moving states on.

A state is one integer. Its digits, of ``bits`` bits each, are arm 0's successes and pulls, then
arm 1's, and so on. The last arm's pulls follow from ``t`` and are left out.
"""

from typing import Any

import attrs

from adaptive_bias.compilable import as_truth, as_whole, record, reject, struct, window
from adaptive_bias.rules.views import TotalsHistory

KEY_BITS = 62
NO_KEY = 1 << KEY_BITS
"""Above every state. It ends a list of them."""


def counts_in(key: Any, arm: int, bits: int, last: int, left: Any) -> tuple[Any, Any]:
    """An arm's pulls and successes in a state, or in an array of them.

    ``left`` is ``t`` less the pulls of the arms before it.
    """
    digits, mask = key >> (2 * arm * bits), (1 << bits) - 1
    return left if arm == last else (digits >> bits) & mask, digits & mask


def key_of(pulls: tuple[int, ...], successes: tuple[int, ...], bits: int) -> int:
    """The state with these counts. Adding two states adds their counts."""
    digits = [digit for pair in zip(successes, pulls, strict=True) for digit in pair]
    return sum(digit << (place * bits) for place, digit in enumerate(digits[:-1]))


@struct
@attrs.define
class NoRandom:
    """The ``random`` of a rule that is taken to draw nothing, so that a draw cannot go unseen."""

    _t: int

    def __getattr__(self, name: str) -> None:
        reject("it uses random.{}, so its chances are unknown. Use simulate.", name)


def _history(work: Any, state: int, t: int) -> TotalsHistory:
    n_arms, room, left = work.n_arms, work.room, t
    for arm in range(n_arms):
        pulls, total = counts_in(work.keys[state], arm, work.bits, n_arms - 1, left)
        left -= pulls
        room[arm], room[n_arms + arm] = float(pulls), float(total)
        room[2 * n_arms + arm] = total * (pulls - total) / max(pulls * (pulls - 1), 1)
    for cell in range(3 * n_arms, 3 * n_arms + work.n_scratch):
        room[cell] = 0.0
    return TotalsHistory(
        t,
        window(room, 0, n_arms),
        window(room, n_arms, n_arms),
        window(room, 2 * n_arms, n_arms),
        window(room, 3 * n_arms, work.n_scratch),
    )


def _row(work: Any, state: int) -> Any:
    return window(work.out, state * work.n_arms, work.n_arms)


def _check_row(work: Any, state: int) -> None:
    total = 0.0
    for cell in range(state * work.n_arms, (state + 1) * work.n_arms):
        if not work.out[cell] >= 0:
            reject("it gave an arm a chance of {}. Give chances from 0 to 1.", work.out[cell])
        total += work.out[cell]
    if not abs(total - 1) < 1e-8:
        reject("its chances sum to {}. Make them sum to 1.", total)
    for cell in range(state * work.n_arms, (state + 1) * work.n_arms):
        work.out[cell] /= total


def _mark(work: Any, state: int, arm: int) -> None:
    if not 0 <= arm < work.n_arms:
        reject("it returned arm {}. Return an arm from 0 to {}.", arm, work.n_arms - 1)
    work.out[state * work.n_arms + arm] = 1.0


def probabilities(_: Any, works: Any, t: int, count: int, part: int) -> int:
    """Each state's chance of pulling each arm."""
    work = record(works, 0)
    for state in range(count):
        work.rule.probabilities(_history(work, state, t), _row(work, state))
        _check_row(work, state)
    return 0


def select(_: Any, works: Any, t: int, count: int, part: int) -> int:
    """`probabilities`, for a sampler that draws nothing."""
    work = record(works, 0)
    for state in range(count):
        _mark(work, state, as_whole(work.rule.select(_history(work, state, t), NoRandom(t))))
    return 0


def chances(_: Any, works: Any, t: int, count: int, part: int) -> int:
    """Each state's chance of choosing each arm."""
    work = record(works, 0)
    for state in range(count):
        work.rule.chances(_history(work, state, t), _row(work, state))
        _check_row(work, state)
    return 0


def choose(_: Any, works: Any, t: int, count: int, part: int) -> int:
    """`chances`, for a chooser that draws nothing."""
    work = record(works, 0)
    for state in range(count):
        _mark(work, state, as_whole(work.rule.choose(_history(work, state, t), NoRandom(t))))
    return 0


def should_stop(_: Any, works: Any, t: int, count: int, part: int) -> int:
    """1 for each state at which the rule stops."""
    work = record(works, 0)
    for state in range(count):
        if as_truth(work.rule.should_stop(_history(work, state, t), NoRandom(t))):
            work.out[state] = 1.0
    return 0


def merge(_: Any, works: Any, part: int, n_moves: int, turns: int) -> int:
    """Find the next states in order, for so many turns. Return how many were kept.

    A move adds the same number to every state, so each move's results are already sorted, and
    merging them needs neither a sort nor a hash table. ``heads`` is how far each has got.
    """
    work, kept = record(works, 0), 0
    key = NO_KEY
    for move in range(n_moves):
        key = min(key, work.keys[work.heads[move]] + work.offsets[move])
    for _turn in range(turns):
        if key >= NO_KEY:
            break
        mass, following = 0.0, NO_KEY
        for move in range(n_moves):
            state = work.heads[move]
            if work.keys[state] + work.offsets[move] == key:
                share = work.mass[state] * work.weights[move]
                for arm in range(work.n_arms):
                    pulls = work.pulls[move * work.n_arms + arm]
                    if pulls > 0:
                        chance = work.chances[state * work.n_arms + arm]
                        share *= chance if pulls == 1 else chance**pulls
                mass += share
                work.heads[move] = state + 1
            following = min(following, work.keys[work.heads[move]] + work.offsets[move])
        if mass > work.negligible:
            work.new_keys[kept], work.new_mass[kept] = key, mass
            kept += 1
        else:
            work.lost[0] = work.lost[0] + mass
        key = following
    return kept
