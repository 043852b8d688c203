"""Rules that seek high rewards, turned to seek low ones by showing them ``-x`` or ``1 - x``."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Domain
from adaptive_bias.errors import InputError
from adaptive_bias.randomness import Random
from adaptive_bias.rules.base import Chooser, Rule, Sampler, StoppingRule
from adaptive_bias.rules.history import ArmStats, History
from adaptive_bias.rules.joined import FirstOf, StopWrapper
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.shortcuts import IndexSampler, WeightedSampler
from adaptive_bias.rules.stopping.looks import Ending
from adaptive_bias.rules.views import MirrorView, Reflection


class Mirror:
    """What the mirrors of all kinds share. Each class's body repeats `monotonicity` to claim it."""

    __slots__ = ()

    rule: Any

    @property
    def domain(self) -> Domain:
        domain: Domain = self.rule.domain
        return domain

    @property
    def _ceiling(self) -> float:
        return 0.0 if self.rule.domain is Domain.REAL else 1.0

    def scratch_size(self, n_arms: int) -> int:
        return int(self.rule.scratch_size(n_arms))

    def _flipped(self, arm: int, n_arms: int) -> Monotonicity:
        claim: Monotonicity = self.rule.monotonicity(arm, n_arms)
        if not claim.direction:
            return claim
        return Monotonicity.towards(-claim.direction, on_average=claim.on_average)


@attrs.frozen
class MirroredIndex(Mirror, IndexSampler):  # type: ignore[override]
    """Kept an `IndexSampler`, so that the engine draws its ties monotonically."""

    rule: IndexSampler

    @property
    def has_prior(self) -> bool:  # type: ignore[override]
        return self.rule.has_prior

    @property
    def exploration(self) -> float:
        return self.rule.exploration

    def index(self, stats: ArmStats, t: int, random: Random) -> float:
        return self.rule.index(Reflection(self._ceiling).of(stats), t, random)

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        self.rule.probabilities(MirrorView(history, self._ceiling), out)

    def has_probabilities(self) -> bool:
        return self.rule.has_probabilities()

    monotonicity = Mirror._flipped


@attrs.frozen
class MirroredWeights(Mirror, WeightedSampler):  # type: ignore[override]
    """Kept a `WeightedSampler`, so that the engine draws from it monotonically."""

    rule: WeightedSampler

    def weigh(self, history: History, weights: NDArray[np.float64]) -> None:
        self.rule.weigh(MirrorView(history, self._ceiling), weights)

    monotonicity = Mirror._flipped


@attrs.frozen
class MirroredSampler(Mirror, Sampler):  # type: ignore[override]
    """Any other sampler."""

    rule: Sampler

    @property
    def initial_pulls(self) -> int:
        return self.rule.initial_pulls

    def select(self, history: History, random: Random) -> int:
        return self.rule.select_active(MirrorView(history, self._ceiling), random)

    def probabilities(self, history: History, out: NDArray[np.float64]) -> None:
        self.rule.probabilities(MirrorView(history, self._ceiling), out)

    def has_probabilities(self) -> bool:
        return self.rule.has_probabilities()

    def allocate(
        self, history: History, rounds: int, counts: NDArray[np.float64], random: Random
    ) -> None:
        self.rule.allocate(MirrorView(history, self._ceiling), rounds, counts, random)

    def steady_until(self, t: int, n_arms: int) -> int:
        return self.rule.steady_until(t, n_arms)

    def least_pulls(self, t: int, arm: int, n_arms: int) -> int:
        return self.rule.least_pulls(t, arm, n_arms)

    monotonicity = Mirror._flipped


@attrs.frozen
class MirroredStop(Mirror, StopWrapper):  # type: ignore[override]
    """A test that an arm is better."""

    rule: StoppingRule

    def should_stop(self, history: History, random: Random) -> bool:
        return self.rule.should_stop(MirrorView(history, self._ceiling), random)

    def horizon(self) -> int | None:
        return self.rule.horizon()

    def earliest(self, n_arms: int) -> int:
        return self.rule.earliest(n_arms)

    def least_pulls(self) -> int:
        return self.rule.least_pulls()

    def next_look(self, t: int) -> int:
        return self.rule.next_look(t)

    monotonicity = Mirror._flipped


@attrs.frozen
class MirroredChooser(Mirror, Chooser):  # type: ignore[override]
    """A choice of the best arm."""

    rule: Chooser

    def choose(self, history: History, random: Random) -> int:
        return self.rule.choose(MirrorView(history, self._ceiling), random)

    def chances(self, history: History, out: NDArray[np.float64]) -> None:
        self.rule.chances(MirrorView(history, self._ceiling), out)

    def has_chances(self) -> bool:
        return self.rule.has_chances()

    def can_choose(self, arm: int, n_arms: int) -> bool:
        return self.rule.can_choose(arm, n_arms)

    monotonicity = Mirror._flipped


def mirrored(rule: Any) -> Any:
    """The rule for an experiment in which lower rewards are better."""
    if isinstance(rule, FirstOf) or (isinstance(rule, StoppingRule) and len(rule.parts) > 1):
        return FirstOf(tuple(map(mirrored, rule.parts)))
    if not isinstance(rule, Rule) or not rule.seeks_high_rewards:
        return rule
    if rule.domain in (Domain.COUNT, Domain.NONNEGATIVE):
        raise InputError(
            f"{rule} cannot seek low rewards: it is defined for {rule.domain.value}, which have no "
            "mirror image. Use a rule that is defined for any number, such as GaussianThompson."
        )
    inner: Any = rule.reflected()
    select = getattr(type(rule), "select", None)
    if select is IndexSampler.select:
        return MirroredIndex(inner, initial_pulls=inner.initial_pulls, ties=inner.ties)
    if select is WeightedSampler.select and isinstance(rule, WeightedSampler):
        return MirroredWeights(inner, initial_pulls=inner.initial_pulls)
    kinds = {"sampler": MirroredSampler, "stopping rule": MirroredStop, "chooser": MirroredChooser}
    return kinds[rule.kind](inner)


def name_of(part: object) -> str:
    """The name of a rule's class, or of the rule that it mirrors or is a part of."""
    part = part.rule if isinstance(part, Mirror) else part
    return type(part.test if isinstance(part, Ending) else part).__name__
