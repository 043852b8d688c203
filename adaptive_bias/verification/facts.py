"""Declarations about counts and times, which a single run can contradict."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.block import CUT
from adaptive_bias.rules import Chooser, Rewinder, Sampler, StoppingRule
from adaptive_bias.rules.joined import declared
from adaptive_bias.verification.tables import Floats


def contradictions(rule: Any, outcomes: Outcomes, tables: Floats, limit: int) -> Iterator[str]:
    """What these runs, played on these tables for ``limit`` rounds at most, show to be false."""
    if isinstance(rule, Sampler):
        yield from _of_sampler(rule, outcomes, limit)
    elif isinstance(rule, StoppingRule):
        yield from _of_stopping_rule(rule, outcomes, limit)
    elif isinstance(rule, Chooser):
        assert outcomes.chosen is not None
        for arm in np.unique(outcomes.chosen).tolist():
            if not rule.can_choose(arm, len(outcomes.pulls)):
                yield f"It chose arm {arm}, for which can_choose is False."
    elif isinstance(rule, Rewinder):
        yield from _of_rewinder(rule, outcomes, tables)


def _of_sampler(rule: Sampler, outcomes: Outcomes, t: int) -> Iterator[str]:
    n_arms = len(outcomes.pulls)
    for arm, fewest in enumerate(outcomes.pulls.min(axis=1)):
        if fewest < (least := rule.least_pulls(t, arm, n_arms)):
            yield f"Arm {arm} had {fewest} pulls at t = {t}, but least_pulls declares {least}."
    period = rule.balanced_every(n_arms)
    if period and t % period == 0 and np.ptp(outcomes.pulls, axis=0).any():
        yield f"The counts were unequal at t = {t}, but balanced_every declares {period}."


def _of_stopping_rule(rule: StoppingRule, outcomes: Outcomes, limit: int) -> Iterator[str]:
    stopped = outcomes.reasons & CUT == 0
    earliest, horizon = rule.earliest(len(outcomes.pulls)), rule.horizon()
    if (first := outcomes.stop_time[stopped].min(initial=earliest)) < earliest:
        yield f"It stopped at t = {first}, but earliest declares {earliest}."
    if (fewest := outcomes.pulls[:, stopped].min(initial=rule.least_pulls())) < rule.least_pulls():
        yield f"It stopped with {fewest} pulls of an arm, but least_pulls declares more."
    if horizon and np.any(outcomes.stop_time + ~stopped > horizon):
        yield f"It had not stopped at t = {horizon}, which it declares as its horizon."


def _of_rewinder(rule: Rewinder, outcomes: Outcomes, tables: Floats) -> Iterator[str]:
    least = rule.least_kept()
    for arm, run in np.argwhere(outcomes.kept_pulls < np.minimum(outcomes.pulls, least))[:1]:
        kept = outcomes.kept_pulls[arm, run]
        yield f"It kept {kept} pulls of arm {arm}, but least_kept declares {least}."
    pulls = rule.dominates_mean_at()
    if pulls and pulls <= tables.shape[1]:
        claims = declared(rule, len(outcomes.pulls))
        direction = np.array([0 if c.on_average else c.direction for c in claims])[:, None]
        reported = outcomes.kept_total / np.maximum(outcomes.kept_pulls, 1)
        first = tables[:, :pulls].mean(axis=1).T
        slack = 1e-9 * np.abs(tables[:, :pulls]).max(axis=1).T
        wrong = (direction * (reported - first) < -slack) & (outcomes.pulls >= pulls)
        for arm, run in np.argwhere(wrong)[:1]:
            yield (
                f"It reported {reported[arm, run]:.6g} for arm {arm}, whose first {pulls} rewards "
                f"average {first[arm, run]:.6g}, but dominates_mean_at declares {pulls}."
            )


def reads_counts(
    rule: Any, one: Outcomes, other: Outcomes, same_length: bool, all_pulled: bool
) -> str | None:
    """Evidence against "nonadaptive" from runs with the same seeds but other counts or lengths."""
    if isinstance(rule, StoppingRule) and same_length:
        for run in np.flatnonzero(one.stop_time != other.stop_time)[:1]:
            return (
                f"With one seed it stopped at t = {one.stop_time[run]} after one sampler and at "
                f"t = {other.stop_time[run]} after another, so it reads counts."
            )
    if isinstance(rule, Chooser):
        assert one.chosen is not None
        assert other.chosen is not None
        differs = one.chosen != other.chosen
        if all_pulled:
            differs &= one.pulls.all(axis=0) & other.pulls.all(axis=0)
        for run in np.flatnonzero(differs)[:1]:
            return (
                f"With one seed it chose arm {one.chosen[run]} after pulls "
                f"{one.pulls[:, run].tolist()} and arm {other.chosen[run]} after "
                f"{other.pulls[:, run].tolist()}, so it reads counts or t."
            )
    return None
