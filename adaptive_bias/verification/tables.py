"""Tables of rewards to search on: ties, heavy tails, several scales, and a rule's own numbers."""

import math
import types
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Domain
from adaptive_bias.engine.fingerprint import digest, globals_of, unwrapped
from adaptive_bias.engine.records import record_of
from adaptive_bias.rules import Rule

Floats = NDArray[np.float64]

# Each list starts with its simplest member, which is where shrinking leads.
SHAPES = ("normal", "steps", "heavy", "coins", "spikes", "landmarks")
SCALES = (1.0, 1.0, 1.0, 0.3, 3.0, 0.03, 30.0, 1e-3, 1e3)
GAPS = (0.0, 0.3, 1.0, 4.0)
MAX_LANDMARKS = 30

_NARROWEST_FIRST = (Domain.BINARY, Domain.UNIT, Domain.COUNT, Domain.NONNEGATIVE, Domain.REAL)
_EXTENT = {
    Domain.REAL: (-math.inf, math.inf, False),
    Domain.NONNEGATIVE: (0, math.inf, False),
    Domain.COUNT: (0, math.inf, True),
    Domain.UNIT: (0, 1, False),
    Domain.BINARY: (0, 1, True),
}


def narrowest(low: float, high: float, whole: bool) -> Domain:
    """The smallest domain that holds such rewards."""
    return next(domain for domain in _NARROWEST_FIRST if domain.covers(low, high, whole))


def domain_of(rules: Iterable[Rule], *others: Domain) -> Domain:
    """The rewards that all of the rules accept, within any other domains."""
    domains = [Domain.REAL, *others, *(rule.domain for rule in rules)]
    lows, highs, wholes = zip(*(_EXTENT[domain] for domain in domains), strict=True)
    return narrowest(max(lows), min(highs), any(wholes))


def within(domain: Domain, values: Any) -> Floats:
    """The nearest rewards in a domain."""
    low, high, whole = _EXTENT[domain]
    return np.asarray(np.clip(np.round(values) if whole else values, low, high) + 0.0)


def _numbers_in(value: Any, seen: set[int]) -> Iterator[float]:
    value = unwrapped(value)
    if isinstance(value, int | float):
        yield float(value)
    elif isinstance(value, np.ndarray | tuple):
        for item in value.ravel()[:8].tolist() if isinstance(value, np.ndarray) else value:
            yield from _numbers_in(item, seen)
    elif isinstance(value, types.CodeType):
        yield from _numbers_in(value.co_consts, seen)
    elif isinstance(value, types.FunctionType) and id(value) not in seen:
        seen.add(id(value))
        if not value.__module__.startswith("adaptive_bias."):
            yield from _numbers_in((value.__code__, *dict(globals_of(value)).values()), seen)


def landmarks_of(rules: Iterable[Rule], methods: Sequence[str]) -> tuple[float, ...]:
    """The numbers in the rules' parameters and code. Behaviour tends to change at them."""
    found: set[float] = set()
    for rule in rules:
        record = record_of(rule, methods)
        found.update(_numbers_in((*record.values, *record.layout.methods.values()), set()))
    usable = (number for number in found if 1e-9 < abs(number) < 1e9)
    return tuple(sorted(usable, key=lambda number: (abs(number), number))[:MAX_LANDMARKS])


@attrs.frozen
class Scenario:
    """A recipe for a batch of tables, seeds and raises. Hypothesis generates and shrinks these."""

    horizon: int
    harness: int = 0
    shape: str = SHAPES[0]
    scale: float = SCALES[0]
    gap: float = GAPS[0]
    """The spread of the arms' means, in units of the scale."""
    centre: float = 0.0
    near_ties: bool = False
    """Whether to search again from tables in which a decision all but ties."""
    seed: int = 0

    def generator(self, purpose: int) -> np.random.Generator:
        """Seeded by every field: Hypothesis often keeps the seed and varies only the others."""
        return np.random.default_rng([int(digest(repr(self)), 16), purpose])

    def values(
        self, rng: np.random.Generator, landmarks: Sequence[float], size: tuple[int, ...]
    ) -> Floats:
        """Rewards before any domain is imposed."""
        match self.shape:
            case "steps":
                noise = rng.integers(-2, 3, size).astype(float)
            case "coins":
                noise = (rng.random(size) < rng.uniform(0.1, 0.9)).astype(float)
            case "heavy":
                noise = np.clip(rng.standard_cauchy(size), -1e3, 1e3)
            case "spikes":
                noise = rng.normal(size=size) * np.where(rng.random(size) < 0.3, 10, 0.5)
            case "landmarks":
                marks = np.array([0, 1, *landmarks, *(-mark for mark in landmarks)])
                nudges = rng.choice([0, 0, 0.001, 0.03, 1], size) * rng.normal(size=size)
                return np.asarray(rng.choice(marks, size) + nudges)
            case _:
                noise = rng.normal(size=size)
        return np.asarray(self.centre + self.scale * noise)

    def tables(
        self, domain: Domain, landmarks: Sequence[float], count: int, rows: int, n_arms: int
    ) -> Floats:
        """Tables of the shape (count, rows, arms)."""
        rng, size = self.generator(0), (count, rows, n_arms)
        if domain is Domain.BINARY:
            chance = rng.random((count, 1, n_arms if self.gap else 1))
            return (rng.random(size) < chance).astype(float)
        means = self.gap * rng.normal(size=(count, 1, n_arms))
        if self.shape in ("steps", "coins"):
            means = np.round(means)
        values = self.values(rng, landmarks, size) + self.scale * means
        if domain is Domain.UNIT and self.shape not in ("coins", "landmarks"):
            values = 0.5 + values / 4
        return within(domain, values if domain is Domain.REAL else np.abs(values))
