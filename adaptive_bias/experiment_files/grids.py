"""The table ``[sweep]``: values by name."""

import reprlib
from collections.abc import Iterator
from typing import Any

from adaptive_bias.errors import InputError
from adaptive_bias.experiment_files.parts import argument
from adaptive_bias.experiment_files.places import SETTINGS
from adaptive_bias.parameters import check_list


def grid_of(table: object) -> dict[str, Any]:
    """A list of values for each dotted name, whether or not the name was in quotes."""
    if not isinstance(table, dict):
        raise InputError(
            f"{reprlib.repr(table)} is not a table. Give one table, with lines such as "
            "arms.1.mean = [0, 0.5, 1]."
        )
    grid = {}
    for name, values in _flattened(table):
        if name in grid:
            raise InputError(f"{name} is given twice. Give it once.")
        if name in SETTINGS and not isinstance(values, list):
            raise InputError(f"{name} is not a list to sweep. Move it above the first table.")
        grid[name] = argument(name, check_list(name, values))
    return grid


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
