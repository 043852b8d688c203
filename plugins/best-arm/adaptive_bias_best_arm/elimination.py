"""Successive elimination: pull the surviving arms in turn, and drop those clearly behind."""

import math

import attrs

import adaptive_bias as ab
from adaptive_bias_best_arm import fields
from adaptive_bias_best_arm.explorer import Explorer
from adaptive_bias_best_arm.standings import radius


def _next_survivor(history: ab.History) -> int:
    """The first of the surviving arms with the fewest pulls."""
    found = -1
    for arm in range(history.n_arms):
        if not history.scratch[arm] and (found < 0 or history.pulls(arm) < history.pulls(found)):
            found = arm
    return found


def _eliminate(history: ab.History, delta: float, sd: float) -> None:
    """If a round is complete, mark in the scratch each arm whose interval is below another's."""
    dropped, first, best = history.scratch, _next_survivor(history), -math.inf
    for arm in range(history.n_arms):
        if not dropped[arm]:
            if not 0 < history.pulls(arm) == history.pulls(first):
                return
            best = max(best, history.mean(arm))
    margin = 2 * radius(history, first, delta, sd)
    for arm in range(history.n_arms):
        if best - history.mean(arm) > margin:
            dropped[arm] = 1


@attrs.frozen
class SuccessiveElimination(fields.AtConfidence, Explorer):
    """Pulls the surviving arms in turn. After each round, drops those that are clearly behind."""

    def scratch_size(self, n_arms: int) -> int:
        return n_arms

    def select(self, history: ab.History, random: ab.Random) -> int:
        _eliminate(history, self.delta, self.sd)
        return _next_survivor(history)

    def monotonicity(self, arm: int, n_arms: int) -> ab.Monotonicity:
        # A raise drops the arm no sooner, and a lone rival no later. With more arms, the rival
        # that goes sooner may be the one that would have dropped a third.
        return ab.Monotonicity.OPTIMISTIC if n_arms <= 2 else ab.Monotonicity.UNKNOWN


@attrs.frozen
class OneArmLeft(fields.AtConfidence, ab.StoppingRule):
    """Stops when successive elimination has dropped all arms but one."""

    def scratch_size(self, n_arms: int) -> int:
        return n_arms

    def should_stop(self, history: ab.History, random: ab.Random) -> bool:
        # Rules share no memory, so this one repeats the sampler's eliminations.
        _eliminate(history, self.delta, self.sd)
        left = 0
        for arm in range(history.n_arms):
            left += history.scratch[arm] == 0
        return left == 1

    def earliest(self, n_arms: int) -> int:
        return n_arms

    def check_sampler(self, sampler: ab.Sampler, n_arms: int) -> None:
        own = SuccessiveElimination(self.delta, self.sd)
        if sampler != own and sampler.balanced_every(n_arms) is None:
            raise ab.InputError(
                f"{self!r} looks only when its surviving arms have equal pulls, which {sampler!r} "
                f"may never give. Use {own!r} or RoundRobin()."
            )


@attrs.frozen
class Survivor(ab.Chooser):
    """Reports the best mean among the most pulled arms, which elimination leaves standing."""

    def choose(self, history: ab.History, random: ab.Random) -> int:
        chosen, best = 0, (0.0, -math.inf, 0.0)
        for arm in range(history.n_arms):
            standing = (float(history.pulls(arm)), history.mean(arm), random.uniform_at(arm))
            if history.pulls(arm) > 0 and standing > best:
                chosen, best = arm, standing
        return chosen

    def monotonicity(self, arm: int, n_arms: int) -> ab.Monotonicity:
        # With the counts fixed, a raise improves this arm's standing and no other's.
        return ab.Monotonicity.OPTIMISTIC
