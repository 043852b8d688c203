"""Whether a design can be enumerated, in which steps, and at what cost."""

import math
from collections.abc import Iterator, Sequence
from typing import NoReturn

import attrs

from adaptive_bias.arms import Arm, Bernoulli
from adaptive_bias.engine import exact_kernels
from adaptive_bias.engine.chances import READS_ORDER
from adaptive_bias.engine.kernels import KernelFunction
from adaptive_bias.engine.records import record_of
from adaptive_bias.errors import InputError, LimitError
from adaptive_bias.randomness import Random
from adaptive_bias.rules import (
    Batched,
    Chooser,
    Design,
    GeometricHorizon,
    RandomHorizon,
    Rule,
    Sampler,
    StoppingRule,
)
from adaptive_bias.rules.mirrors import Mirror, name_of
from adaptive_bias.rules.samplers.wrapper import Wrapper

MAX_STATES = 10_000_000
"""The most states at one time."""
MAX_TRANSITIONS = 4_000_000_000
MAX_PYTHON_STATES = 2_000_000
"""The most states in all, if a rule runs as Python."""

_DRAWS = frozenset(name for name in vars(Random) if not name.startswith("_"))


def _refuse(rule: Rule, reason: str, fix: str = "Use simulate") -> NoReturn:
    raise InputError(f"exact cannot follow {name_of(rule)}: {reason}. {fix}.")


def too_large(what: str, limit: int) -> LimitError:
    """The error for a design past one of the limits."""
    return LimitError(
        f"exact could need {what}; the limit is {limit:,}. "
        "Use simulate, or a shorter horizon or fewer arms."
    )


def hazard(rule: StoppingRule, t: int) -> float | None:
    """A random horizon's chance of ending at ``t`` if it has not yet. None for any other rule."""
    if type(rule) is GeometricHorizon:
        return rule.probability
    if type(rule) is not RandomHorizon:
        return None
    law = list(zip(rule.times, rule.probabilities or [1.0] * len(rule.times), strict=True))
    left = sum(chance for time, chance in law if time >= t)
    return sum(chance for time, chance in law if time == t) / left if left else 1.0


def kernel_for(rule: Rule) -> KernelFunction:
    """The kernel that gives a rule's exact chances."""
    if isinstance(rule, Sampler):
        return exact_kernels.probabilities if rule.has_probabilities() else exact_kernels.select
    if isinstance(rule, Chooser):
        return exact_kernels.chances if rule.has_chances() else exact_kernels.choose
    return exact_kernels.should_stop


def _batching(sampler: Sampler, n_arms: int) -> Batched | None:
    """The `Batched` that holds the chances steady, if its snapshot is all the sampler's memory."""
    while isinstance(sampler, Wrapper | Mirror) and type(sampler) is not Batched:
        is_own = type(sampler).__module__.startswith("adaptive_bias.")
        if not is_own or getattr(sampler, "lags", False):
            return None
        sampler = sampler.rule if isinstance(sampler, Mirror) else sampler.sampler
    if type(sampler) is Batched and not sampler.sampler.scratch_size(n_arms):
        return sampler
    return None


def _check_rule(rule: Rule, n_arms: int, is_batched: bool) -> None:
    if isinstance(rule, StoppingRule):
        if rule.drops_arms:
            _refuse(rule, "it drops arms, and counts do not say which are left")
        if hazard(rule, 1) is not None:
            return
    method = kernel_for(rule).__name__
    names = record_of(rule, (method,)).names
    if names & READS_ORDER:
        _refuse(rule, "it reads the order of the pulls, which counts do not give")
    if "memory" in names or (rule.scratch_size(n_arms) and not is_batched):
        _refuse(rule, "it keeps a memory, which counts do not give")
    if method in ("select", "choose", "should_stop") and names & _DRAWS:
        wanted = {"select": "probabilities", "choose": "chances"}.get(method)
        if rule._method_reads(method, 2):
            fix = f"Use simulate, or give it a {wanted} method" if wanted else "Use simulate"
            _refuse(rule, "it draws random numbers, with chances that it does not give", fix)


def _most_states(t: int, least: Sequence[int]) -> int:
    """How many ways there are to have ``t`` pulls and their successes, with ``least`` of each."""
    # The coefficient of x^free in the product over arms of (n + 1) / (1 - x) + x / (1 - x)^2.
    terms = [1]
    for n in least:
        terms = [a * (n + 1) + b for a, b in zip([*terms, 0], [0, *terms], strict=True)]
    n_arms, free = len(least), max(t - sum(least), 0)
    return sum(term * math.comb(free + n_arms - 1, n_arms + j - 1) for j, term in enumerate(terms))


@attrs.frozen
class Plan:
    """A design that can be enumerated within the limits."""

    design: Design
    """As it acts."""
    n_arms: int
    horizon: int
    batching: Batched | None

    @classmethod
    def of(cls, design: Design, arms: Sequence[Arm]) -> "Plan":
        """Raise `InputError` or `LimitError` unless the design suits exact enumeration."""
        for number, arm in enumerate(arms):
            if type(arm) is not Bernoulli:
                raise InputError(
                    f"exact takes only Bernoulli arms, but arm {number} is {arm}. Use simulate."
                )
        design, n_arms = design.acting, len(arms)
        if design.rewinder:
            _refuse(design.rewinder, "rewinding needs the path, which counts do not give")
        batching = _batching(design.sampler, n_arms)
        for rule in design.rules:
            _check_rule(rule, n_arms, batching is not None and rule is design.sampler)
        horizon = design.stopping.horizon()
        if horizon is None:
            names = " | ".join(map(name_of, design.stopping.parts))
            raise InputError(
                f"exact needs a horizon, and {names} has none. "
                "Add a FixedHorizon to the stopping rules, or use simulate."
            )
        plan = cls(design, n_arms, int(horizon), batching)
        plan.check_size(runs_python=False)
        return plan

    @property
    def bits(self) -> int:
        """The width of one count in a state."""
        return self.horizon.bit_length()

    @property
    def opening(self) -> int:
        """The rounds of initial pulls."""
        return self.n_arms * int(self.design.sampler.initial_pulls)

    def steps(self) -> Iterator[tuple[int, int]]:
        """The start and the end of each round, or of each batch."""
        t = 0
        while t < self.horizon:
            end = t + 1
            if self.batching and t >= self.opening:
                end = min(self.batching.steady_until(t, self.n_arms), self.horizon)
                for rule in self.design.stopping.parts:
                    if (look := rule.next_look(t)) < end:
                        reason = f"it can stop at t = {look}, inside a batch of the sampler"
                        _refuse(rule, reason, "Look only at the ends of batches, or use simulate")
            yield t, end
            t = end

    def check_size(self, *, runs_python: bool) -> None:
        """Raise `LimitError` if the worst case, with no early stop, is past a limit."""
        size = f"for {self.n_arms:,} arm{'s' * (self.n_arms > 1)} and a horizon of {self.horizon:,}"
        if (bits := (2 * self.n_arms - 1) * self.bits) > exact_kernels.KEY_BITS:
            raise too_large(f"{bits:,} bits to a state {size}", exact_kernels.KEY_BITS)
        sampler, arms, in_all, transitions = self.design.sampler, range(self.n_arms), 0, 0
        for t, end in self.steps():
            states = _most_states(end, [sampler.least_pulls(end, k, self.n_arms) for k in arms])
            in_all += states
            transitions += states * _most_states(end - t, [0] * self.n_arms)
            if states > MAX_STATES:
                raise too_large(f"{states:,} states at once by t = {end:,}, {size}", MAX_STATES)
            if transitions > MAX_TRANSITIONS:
                what = f"{transitions:,} transitions by t = {end:,}, {size}"
                raise too_large(what, MAX_TRANSITIONS)
            if runs_python and in_all > MAX_PYTHON_STATES:
                what = f"{in_all:,} states by t = {end:,}, {size}, with a rule that runs as Python"
                raise too_large(what, MAX_PYTHON_STATES)
