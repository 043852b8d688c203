"""Whether a log could have come from the design that is declared for it."""

import contextlib
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from adaptive_bias.analysis.allocation_fit import allocation_p_value, worst_misfit
from adaptive_bias.analysis.retracing import Retracing, Untestable
from adaptive_bias.analysis.steps import MAX_TABLE, count_steps
from adaptive_bias.errors import InputError
from adaptive_bias.logs.log import Floats, Grain, Log
from adaptive_bias.rules import Batched, Design, Sampler, UniformSampler, WeightedSampler
from adaptive_bias.rules.base import is_built_in, is_deaf
from adaptive_bias.rules.samplers.wrapper import Wrapper

FALSE_ALARM_RATE = 0.001

_SLACK = 0.05
"""The share by which an aggregated log may miss a planned number of pulls."""
_ABOUT = 1.5
"""The factor within which real batches are taken to be the declared ones."""


@attrs.frozen(eq=False)
class DesignCheck:
    """The verdict on a design. Its own logs fail with a chance of at most 0.001."""

    contradicted: bool
    findings: Sequence[str]
    """What contradicts the design, and then what was tested and what could not be."""
    p_value: float | None = None
    """Of the allocation, if that could be tested."""
    chances: Floats | None = None
    """Shape (steps, arms): the sampler's propensities, if rebuilt and not contradicted."""


def check_design(log: Log, design: Design, chosen: int | None = None) -> DesignCheck:
    """Test a log's allocation, its stop and the arm that was ``chosen`` against a design.

    A log of more than 2 million steps times arms is tested by its totals alone.
    """
    if chosen is not None and not 0 <= chosen < log.n_arms:
        raise InputError(f"chosen is {chosen}. Give an arm from 0 to {log.n_arms - 1}.")
    if not len(log.arm):
        return DesignCheck(False, ("The log has no rewards, so the design was not tested.",))
    if misfit := _misfit(log, design):
        return DesignCheck(True, (misfit,))
    check = _Check(log, design)
    with check.testing("stop"):
        check.stop()
    with check.testing("allocation"):
        check.allocation()
    if chosen is not None and design.chooser is not None:
        with check.testing("choice"):
            check.choice(chosen)
    keeps_chances = not check.against and check.trace.log is log
    return DesignCheck(
        bool(check.against),
        (*check.against, *check.notes),
        check.p_value,
        check.chances if keeps_chances else None,
    )


def _misfit(log: Log, design: Design) -> str | None:
    """Why the design cannot be run on such arms at all."""
    try:
        design.check(log.n_arms)
    except InputError as error:
        return f"The design does not suit the log's {log.n_arms} arms. {error}"
    means = log.total / log.count
    is_whole = bool(np.allclose(log.total, np.round(log.total), rtol=0, atol=1e-6))
    for rule in design.rules:
        if not rule.domain.covers(float(means.min()), float(means.max()), is_whole):
            return f"{rule} takes rewards that are {rule.domain.value}, and the log's are not."
    return None


def _as_totals(log: Log) -> Log:
    arms = np.flatnonzero(log.pulls)
    squares = None if log.variances is None else (log.variances * (log.pulls - 1))[arms]
    return attrs.evolve(
        log,
        grain=Grain.TOTALS,
        step=np.zeros_like(arms),
        arm=arms,
        count=log.pulls[arms],
        total=log.totals[arms],
        squares=squares,
        propensity=None,
    )


def _layers(sampler: Sampler) -> list[Sampler]:
    return [sampler, *(_layers(sampler.sampler) if isinstance(sampler, Wrapper) else ())]


def _rebatched(sampler: Sampler, sizes: list[int]) -> Sampler:
    """The sampler with its updates moved to the ends of these batches."""
    if isinstance(sampler, Batched):
        return attrs.evolve(sampler, size=sizes)
    if isinstance(sampler, Wrapper):
        return attrs.evolve(sampler, sampler=_rebatched(sampler.sampler, sizes))
    return Batched(sampler, sizes)


class _Check:
    """The three tests. The stop comes first, as it finds the arms that were dropped."""

    def __init__(self, log: Log, design: Design) -> None:
        self.design, self.acting, self.labels = design, design.acting, log.labels
        self.against: list[str] = []
        self.notes: list[str] = []
        self.p_value: float | None = None
        self.chances: Floats | None = None
        if count_steps(log) * log.n_arms > MAX_TABLE:
            self.notes.append(
                f"The log has over {MAX_TABLE:,} steps times arms, so only its totals were tested."
            )
            log = _as_totals(log)
        self.trace = Retracing(log)
        self.missing = np.zeros_like(log.pulls) if log.missing is None else log.missing
        self.t = int(self.trace.times[-1])
        self.knows_drops = not design.stopping.drops_arms

    @contextlib.contextmanager
    def testing(self, what: str) -> Iterator[None]:
        try:
            yield
        except Untestable as reason:
            self.notes.append(f"The {what} could not be tested: {reason}.")

    def _need_rewards(self) -> None:
        if self.missing.any():
            raise Untestable("some rewards are missing, so what the rule saw is unknown")

    def _need_drops(self) -> None:
        if not self.knows_drops:
            raise Untestable("the log does not show which arms were dropped, and when")

    def stop(self) -> None:
        trace, t, horizon = self.trace, self.t, self.design.stopping.horizon()
        last = t - int(trace.times[-2])
        slack = 0 if trace.by_round else min(int(_SLACK * t), last // 2)
        # A real batch is finished even if the horizon falls inside it.
        if horizon and t - (last - 1 if trace.steps > 1 else slack) > horizon:
            self.against.append(f"The log has {t:,} pulls, but the design ends by {horizon:,}.")
            return
        self._need_rewards()
        stops, unknown = self._stops()
        if early := [(step, name) for step, name in stops if 0 < step < trace.steps]:
            step, name = min(early)
            self.against.append(
                f"{name} stops after {trace.times[step]:,} pulls, but the log goes on to {t:,}."
            )
        elif any(step for step, _ in stops):
            self.notes.append(f"The log ends where the design stops, after {t:,} pulls.")
        elif unknown:
            raise unknown
        elif any(
            rule.next_look(t - 1) != t and rule.next_look(max(t - last, t - slack - 1)) <= t + slack
            for rule in self.acting.stopping.parts
        ) or (trace.steps > 1 and self._looks_inside_last_batch()):
            raise Untestable(f"the log's {t:,} pulls end near a look of the design, not at one")
        else:
            self.against.append(
                f"The log ends after {t:,} pulls, where {self.design.stopping} does not stop. "
                "It may be an interim log: if so, declare the stop that really ended it."
            )

    def _looks_inside_last_batch(self) -> bool:
        start, parts = int(self.trace.times[-2]), self.acting.stopping.parts
        return any(rule.next_look(start) < self.t != rule.next_look(self.t - 1) for rule in parts)

    def _stops(self) -> tuple[list[tuple[int, str]], Untestable | None]:
        """Each rule's first stop and its name, and why any rule's is unknown."""
        parts, names = self.acting.stopping.parts, self.design.stopping.parts
        droppers = [place for place, rule in enumerate(parts) if rule.drops_arms]
        if len(droppers) > 1 or not all(self.trace.sees_every_look(parts[i]) for i in droppers):
            self._need_drops()
        stops = [(self.trace.first_stop(parts[i]), str(names[i])) for i in droppers]
        self.knows_drops, unknown = True, None
        for place, rule in enumerate(parts):
            try:
                if place not in droppers:
                    step = self.trace.first_stop(rule, place < max(droppers, default=0))
                    stops.append((step, str(names[place])))
            except Untestable as reason:
                unknown = reason
        return stops, unknown

    def allocation(self) -> None:
        trace, sampler = self.trace, self.design.sampler.simplified()
        self._need_drops()
        self._need_rewards()
        if self._lacks_initial_pulls(sampler):
            return
        is_sure = True
        if not trace.by_round:
            sampler, is_sure = self._in_batches(sampler)
        core = _layers(sampler)[-1]
        if core.scratch_size(len(self.labels)) and not (
            trace.by_round and (isinstance(core, WeightedSampler) or is_built_in(core))
        ):
            raise Untestable("it keeps a memory that the log cannot rebuild")
        chances = trace.chances(attrs.evolve(self.design, sampler=sampler).acting.sampler)
        p_value, misfit = self._fit(chances, sampler.initial_pulls * len(self.labels))
        if misfit and not is_sure:
            raise Untestable(
                "the sampler does not update when the log's batches end, and the order inside a "
                "batch is unknown. If it did update then, declare it as Batched, and the log "
                f"contradicts it. {misfit.rstrip('.')}"
            )
        self.p_value, self.chances = p_value, chances
        if misfit:
            self.against.append(misfit)
        else:
            when = "" if is_sure else ", taken to update only between the log's batches"
            self.notes.append(
                f"The allocation fits the sampler{when} (p = {p_value:.2g}; it is refused at "
                f"{FALSE_ALARM_RATE})."
            )

    def _lacks_initial_pulls(self, sampler: Sampler) -> bool:
        """Their order is not tested, as the log may number the arms differently."""
        trace, each = self.trace, sampler.initial_pulls
        initial = each * len(self.labels)
        if self.t < initial or self.design.stopping.drops_arms:
            return False
        pulls = trace.counts[: initial if trace.by_round else None].sum(axis=0)
        if pulls.min() < each:
            self.against.append(
                f"The sampler starts with {each:,} of each arm's pulls in turn, but "
                f"{self.labels[int(pulls.argmin())]} has {pulls.min():,.0f}"
                + f" in the first {initial:,} rounds" * trace.by_round
                + ". If there were no such pulls, declare initial_pulls=0."
            )
        return bool(pulls.min() < each)

    def _in_batches(self, sampler: Sampler) -> tuple[Sampler, bool]:
        """The sampler as it acts on the log's batches, and whether the design says so."""
        n_arms, spans = len(self.labels), self.trace.spans
        if sampler.balanced_every(n_arms):
            return UniformSampler(), True  # Balanced counts only vary less than these.
        if is_deaf(sampler) and type(sampler).allocate is Sampler.allocate:
            return sampler, all(sampler.steady_until(a, n_arms) >= b for a, b in spans)
        if self.trace.steps == 1:
            raise Untestable("totals do not show what an adaptive sampler saw along the way")
        sizes = [end - start for start, end in spans]
        batched = next((rule for rule in _layers(sampler) if isinstance(rule, Batched)), None)
        if batched is None:
            return _rebatched(sampler, sizes), False
        if all(batched.steady_until(start, n_arms) >= end for start, end in spans):
            return sampler, True
        planned = np.atleast_1d(batched.size)
        ratio = np.median(sizes / planned[np.minimum(np.arange(len(sizes)), len(planned) - 1)])
        return _rebatched(sampler, sizes), bool(1 / _ABOUT <= ratio <= _ABOUT)

    def _fit(self, chances: Floats, initial: int) -> tuple[float, str | None]:
        """The p-value, and a sentence if it is too small."""
        trace, sampler = self.trace, self.design.sampler
        for step, arm in np.argwhere((trace.counts > 0) & (chances == 0))[:1]:
            where = f"{'round' if trace.by_round else 'batch'} {step + 1:,} of {trace.steps:,}"
            return 0.0, f"{self.labels[arm]} was pulled in {where}, where {sampler} never pulls it."
        is_drawn = trace.times[1:] > initial
        counts, chances = trace.counts[is_drawn], chances[is_drawn]
        p_value = allocation_p_value(counts, chances) if len(counts) else 1.0
        if p_value > FALSE_ALARM_RATE:
            return p_value, None
        arm, is_rare, seen, due = worst_misfit(counts, chances)
        return p_value, (
            f"The allocation does not fit {sampler} (p ≤ {max(p_value, 1e-300):.1g}): "
            f"{self.labels[arm]} got {seen:,} pulls{' while its chance was low,' * is_rare} "
            f"where {due:,.1f} were expected."
        )

    def choice(self, chosen: int) -> None:
        self._need_rewards()
        self._need_drops()
        assert self.acting.chooser is not None
        chances, chooser = self.trace.choices(self.acting.chooser), self.design.chooser
        if chances[chosen] > 0:
            self.notes.append(f"{chooser} can choose {self.labels[chosen]}, as was reported.")
        else:
            self.against.append(
                f"{self.labels[chosen]} is reported, but {chooser} chooses "
                f"{self.labels[int(chances.argmax())]}."
            )
