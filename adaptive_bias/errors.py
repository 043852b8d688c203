"""The errors that the library raises on purpose. Each names a value, a cause and a fix."""

import difflib
from collections.abc import Iterable


class AdaptiveBiasError(Exception):
    """The base of every error that the library raises on purpose."""


class InputError(AdaptiveBiasError, ValueError):
    """A parameter, argument or file that cannot be used."""


class RuleError(AdaptiveBiasError, ValueError):
    """A rule or an arm broke its contract while it ran."""


class LimitError(AdaptiveBiasError, RuntimeError):
    """The work would pass a stated limit of size."""


class ExecutorError(AdaptiveBiasError, RuntimeError):
    """An executor broke, or one of its workers cannot do the work."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them all."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower, n=1)
    if nearest:
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    if not by_lower:
        return "Remove it."
    return f"Use one of: {', '.join(sorted(by_lower.values()))}."
