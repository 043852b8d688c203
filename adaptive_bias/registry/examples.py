"""Something to read a declaration from, since a class alone declares nothing."""

import inspect
from typing import Any

from adaptive_bias import rules
from adaptive_bias.registry.catalogue import Entry
from adaptive_bias.rules.strategies import LilUCBStrategy

_LIL_UCB = rules.LilUCB(epsilon=0.01, beta=1, delta=0.005)

# The built-ins that have a parameter with no default.
_BUILT_IN: dict[type, rules.Rule | rules.Design] = {
    type(rule): rule
    for rule in (
        rules.FixedAllocation([0.5, 0.3, 0.2]),
        rules.EpsilonGreedy(0.1),
        rules.ExploreThenCommit(10),
        rules.Softmax(0.5),
        rules.UCB(0.1),
        _LIL_UCB,
        rules.MOSS(100),
        rules.EXP3(0.1),
        rules.ProbabilityOfBest(rules.BetaThompson()),
        rules.ExplorationSampling(rules.BetaThompson()),
        rules.Batched(rules.BetaThompson(), 100),
        rules.Delayed(rules.BetaThompson(), 10),
        rules.BurnIn(rules.BetaThompson(), 10),
        rules.AdditiveFloor(rules.BetaThompson(), 0.1),
        rules.ClippedFloor(rules.BetaThompson(), 0.1),
        rules.ControlShare(rules.BetaThompson(), 0.3),
        rules.FixedHorizon(200),
        rules.RandomHorizon([100, 200]),
        rules.GeometricHorizon(0.01),
        rules.MeanBoundary(0, 1),
        rules.SumBoundary(0, 10),
        rules.SLRT(0.05, 10),
        rules.RepeatedZTest(100, sd=1),
        rules.GroupSequential([100, 200, 300], boundary=[3.471, 2.454, 2.004], sd=1),
        rules.SPRT(0, 1),
        rules.PosteriorThreshold(100, rules.BetaThompson(), control=0),
        rules.DropByZ(100),
        rules.DropByPosterior(100, rules.BetaThompson()),
        rules.KeepBest([100]),
        rules.PullCount(0, 50),
        rules.LilUCBStop(9),
        rules.AfterPulls(rules.MeanBoundary(0, 1), 5),
        rules.FixedArm(0),
        rules.RankWeighted([0.7, 0.3]),
        rules.FixedTime(50),
        rules.LastCrossing(0),
        rules.LargestDeviation(0),
    )
}
_BUILT_IN[LilUCBStrategy] = rules.Design(_LIL_UCB, rules.LilUCBStop(9), rules.MostPulled())


def example_of(entry: Entry) -> Any:
    """An instance of a rule, or a design that a strategy covers. None if none is known."""
    if entry.cls in _BUILT_IN:
        return _BUILT_IN[entry.cls]
    is_strategy = isinstance(entry.value, rules.Strategy)
    if hasattr(entry.value, "example"):
        example, wanted = entry.value.example(), rules.Design if is_strategy else entry.cls
        if not isinstance(example, wanted):
            raise TypeError(f"example() returned {example!r}. Return a {wanted.__name__}")
        return example
    try:
        inspect.signature(entry.cls).bind()
    except TypeError:
        return None
    return None if is_strategy else entry.cls()
