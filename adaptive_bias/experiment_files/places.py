"""Saying where in a file something is wrong."""

import contextlib
import reprlib
from collections.abc import Collection, Iterable, Iterator

from adaptive_bias.errors import InputError, suggestion

OPTIONS = ("control", "given", "se", "reduce_variance")
"""The top-level keys that are passed to `Experiment.simulate`."""

SETTINGS = ("format", "runs", "seed", "arms", "lower_is_better", *OPTIONS)
"""The top-level keys that can be plain values, and so can land in a table by mistake."""


@contextlib.contextmanager
def located(place: str) -> Iterator[None]:
    """Put a place in front of any `InputError`. Places nest from the outside in."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__


def check_keys(
    owner: str, given: Iterable[str], known: Collection[str], *, in_file: bool = True
) -> None:
    """Refuse a key that ``owner`` does not have."""
    for key in given:
        if key not in known:
            misplaced = "Move it to the top of the file, above the first table."
            fix = misplaced if in_file and key in SETTINGS else suggestion(key, known)
            raise InputError(f"{owner} has no key {reprlib.repr(key)}. {fix}")
