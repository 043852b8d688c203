"""A sampler's chance of pulling each arm, from given counts and totals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from adaptive_bias.engine.records import record_of
from adaptive_bias.engine.seeds import Seedlike, seed_from
from adaptive_bias.errors import InputError
from adaptive_bias.parameters import check_list, check_reals, check_whole
from adaptive_bias.randomness import keys
from adaptive_bias.randomness.stream import random_at
from adaptive_bias.report.estimate import Estimate, share
from adaptive_bias.rules import Design, FixedHorizon, Sampler
from adaptive_bias.rules.samplers.wrapper import Wrapper
from adaptive_bias.rules.views import TotalsHistory

READS_ORDER = frozenset({"reward", "reward_at", "arm_at", "time_of", "last_arm"})


def allocation_probabilities(
    sampler: Sampler,
    pulls: Sequence[int],
    totals: Sequence[float],
    variances: Sequence[float] | None = None,
    *,
    lower_is_better: bool = False,
    draws: int = 10_000,
    rng: Seedlike = None,
) -> Estimate:
    """Each arm's chance of being pulled next, when the sampler sees this data.

    A built-in sampler gives these itself, with a standard error of 0. For one that does not, they
    are estimated from ``draws`` calls of its ``select``.

    Examples
    --------
    >>> import adaptive_bias as ab
    >>> ab.allocation_probabilities(ab.BetaThompson(), pulls=[1, 1], totals=[0, 1]).value.round(4)
    array([0.1667, 0.8333])
    """
    counts = [check_whole(f"pulls[{k}]", n) for k, n in enumerate(check_list("pulls", pulls))]
    design = Design(sampler, FixedHorizon(1), lower_is_better=lower_is_better)
    design.check(len(counts))
    sums, acting = check_reals("totals", totals), design.acting.sampler
    names = record_of(acting, ("select",)).names
    core = sampler.core if isinstance(sampler, Wrapper) else sampler
    if names & (READS_ORDER | {"memory"}) or core.scratch_size(len(counts)):
        raise InputError(f"{sampler} depends on the order of the pulls, which totals do not give.")
    if variances is None and "variance" in names:
        raise InputError(f"{sampler} reads variances. Give each arm's sample variance too.")
    spreads = (
        [0.0] * len(counts) if variances is None else check_reals("variances", variances, least=0)
    )
    if not len(counts) == len(sums) == len(spreads):
        raise InputError("pulls, totals and variances differ in length. Give one for each arm.")
    for arm, (count, total) in enumerate(zip(counts, sums, strict=True)):
        mean = total / count if count else 0.0
        if (total and not count) or not sampler.domain.covers(mean, mean, True):
            raise InputError(
                f"Arm {arm} has a total of {total:g} from {count} pulls, but {sampler} takes "
                f"rewards that are {sampler.domain.value}. Check the totals."
            )
    data = np.array([counts, sums, spreads], dtype=np.float64)
    return _chances(acting, data, check_whole("draws", draws, least=2, most=10**7), seed_from(rng))


def _chances(sampler: Sampler, data: Any, draws: int, seed: int) -> Estimate:
    t, n_arms = int(data[0].sum()), data.shape[1]
    history: Any = TotalsHistory(
        t, data[0], data[1], data[2], np.zeros(sampler.scratch_size(n_arms))
    )
    chances = np.zeros(n_arms)
    if t < sampler.initial_pulls * n_arms:
        chances[t % n_arms] = 1
    elif sampler.has_probabilities():
        sampler.probabilities(history, chances)
    else:
        for key in (keys.run_key(seed, draw) for draw in range(draws)):
            chances[sampler.select(history, random_at(key, key, [0]))] += 1
        return share(chances, draws)
    return Estimate(chances, np.zeros(n_arms))
