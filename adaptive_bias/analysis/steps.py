"""A log as tables with a row for each step and a column for each arm."""

from typing import Any

import numpy as np

from adaptive_bias.logs.log import Floats, Log

MAX_TABLE = 2_000_000
"""The most steps times arms that are laid out as a table."""


def count_steps(log: Log) -> int:
    """The number of batches, or else of rounds."""
    return int(log.step.max(initial=-1)) + 1


def is_by_round(log: Log) -> bool:
    """Whether every step is one pull, so that the whole order is known."""
    return count_steps(log) == int(log.pulls.sum())


def by_step(log: Log, values: Any, merged: int = 1) -> Floats:
    """The sum of the cells' values for each arm, in each run of ``merged`` steps."""
    rows = -(-count_steps(log) // merged)
    places = log.step // merged * log.n_arms + log.arm
    sums = np.bincount(places, values, rows * log.n_arms)
    return np.asarray(sums, dtype=np.float64).reshape(rows, log.n_arms)


def running(table: Floats) -> Floats:
    """The sums before each step, and in one more row, after the last."""
    return np.concatenate([np.zeros_like(table[:1]), table.cumsum(axis=0)])


def first_means(log: Log) -> Floats:
    """By arm, the mean of its first step; 0 for an arm with no pulls."""
    counts = by_step(log, log.count)
    first = (counts > 0).argmax(axis=0), np.arange(log.n_arms)
    return np.asarray(by_step(log, log.total)[first] / np.maximum(counts[first], 1))


def squares_about(log: Log, centres: Floats) -> Floats:
    """Each cell's squared deviations from its centre. Unknown ones within it count as 0."""
    within = 0.0 if log.squares is None else log.squares
    return np.asarray(within + log.count * (log.total / log.count - centres) ** 2)
