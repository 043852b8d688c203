"""Arms named after a distribution of scipy.stats."""

import reprlib
from collections.abc import Mapping

from adaptive_bias.arms import ScipyArm
from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.experiment_files.places import check_keys
from adaptive_bias.parameters import check_real, check_reals

SCIPY_PREFIX = "scipy.stats."


def scipy_arm(name: str, given: Mapping[str, object]) -> ScipyArm:
    """The arm for a name such as ``scipy.stats.gamma``, with ``args`` and keywords."""
    from scipy import stats

    # Only distributions can be named, so a file cannot call anything else in scipy.
    families = {
        key: value
        for key, value in vars(stats).items()
        if isinstance(value, stats.rv_continuous | stats.rv_discrete)
    }
    wanted = name.lower().removeprefix(SCIPY_PREFIX)
    if wanted not in families:
        raise InputError(
            f"{reprlib.repr(wanted)} is not a univariate distribution of scipy.stats. "
            f"{suggestion(wanted, families)}"
        )
    family, title = families[wanted], SCIPY_PREFIX + wanted
    known = [*(family.shapes or "").replace(",", " ").split(), "loc"]
    if isinstance(family, stats.rv_continuous):
        known.append("scale")
    check_keys(title, given, ["args", *known])
    listed = given.get("args", [])
    if not isinstance(listed, list):
        raise InputError(f"args is {reprlib.repr(listed)}. Give a list, such as args = [2.0].")
    args = [_numbers(f"args[{i}]", value) for i, value in enumerate(listed)]
    keywords = {key: _numbers(key, value) for key, value in given.items() if key != "args"}
    try:
        return ScipyArm(family(*args, **keywords))
    except InputError:
        raise
    except Exception as error:  # scipy's own messages name its private functions.
        raise InputError(
            f"{title} cannot take {reprlib.repr(given)}. Its parameters are {', '.join(known)}: "
            "give each once, in that order in args or by its name."
        ) from error


def _numbers(name: str, value: object) -> object:
    """The value as it was written, once it has proved to be a number or a list of them."""
    if isinstance(value, list):
        check_reals(name, value)
    elif value not in (float("inf"), float("-inf")):  # Truncated distributions have open ends.
        check_real(name, value)
    return value
