"""Predicted signs: against the theory's tables, and against simulation."""

import collections
import math
import random

import attrs
import catalogue
import pytest

import adaptive_bias as ab
from adaptive_bias import Monotonicity as M
from adaptive_bias.rules.joined import declared
from adaptive_bias.theory import signs

HORIZON = ab.FixedHorizon(30)
UPPER, LOWER = ab.MeanBoundary(0, 1), ab.MeanBoundary(0, -1, side="lower")
POOLED = ab.SumBoundary(None, 2)
LIL = (ab.LilUCB(0.01, 1, 0.005), ab.LilUCBStop(9), ab.MostPulled())
TURNS, UCB = ab.RoundRobin(), ab.UCB(0.1)
SYMBOLS = {"negative": "-", "positive": "+", "zero": "0", "undetermined": "?"}


def symbols(prediction):
    """Such as '+00 ?++ ?': the fixed arms, each arm if chosen, and the chosen arm."""
    groups = [prediction.arms]
    if prediction.chosen:
        groups += [prediction.conditional, [prediction.chosen]]
    return " ".join("".join(SYMBOLS[one.sign.value] for one in group) for group in groups)


def every_sign(prediction):
    chosen = [*prediction.conditional, prediction.chosen] if prediction.chosen else []
    return [*prediction.arms, *chosen]


PROVED = [
    # The composition table.
    ((TURNS, HORIZON, ab.RandomArm()), "000 000 0"),
    ((UCB, HORIZON, ab.RandomArm()), "--- --- -"),
    ((UCB, ab.GeometricHorizon(0.1), ab.FixedArm(1)), "--- ?-? -"),
    ((TURNS, POOLED, ab.FixedArm(2)), "+++ ??+ +"),
    ((TURNS, HORIZON, ab.BestMean()), "000 +++ +"),
    ((ab.UniformSampler(), HORIZON, ab.WorstMean()), "000 --- -"),
    ((TURNS, HORIZON, ab.RankWeighted([0.6, 0.4])), "000 +++ +"),
    (LIL, "??? +++ +"),
    # Arm by arm, and rules joined by |.
    ((TURNS, UPPER), "+00"),
    ((TURNS, LOWER | HORIZON), "-00"),
    ((TURNS, UPPER | POOLED), "+++"),
    ((TURNS, UPPER | LOWER), "?00"),
    ((TURNS, LOWER | POOLED), "?++"),
    ((TURNS, UPPER | ab.MeanBoundary(1, 0, side="lower")), "+-0"),
    ((TURNS, ab.SLRT(0.1, 10) | HORIZON, ab.RandomArm()), "+- +- ?"),
    ((TURNS, UPPER | HORIZON, ab.BestMean()), "+00 ?++ ?"),
    # Opposing forces.
    ((UCB, POOLED), "???"),
    ((UCB, HORIZON, ab.BestMean()), "--- ??? ?"),
    # Tempting: two pushes the same way.
    ((TURNS, POOLED, ab.BestMean()), "+++ ??? ?"),
    ((UCB, HORIZON, ab.WorstMean()), "--- ??? ?"),
    ((UCB, LOWER | HORIZON), "???"),
    # Tempting: counts are harmless only while everything before them is nonadaptive.
    ((ab.UniformSampler(), ab.PullCount(0, 3), ab.MostPulled()), "000 000 0"),
    ((ab.UniformSampler(), ab.LilUCBStop(1), ab.BestMean()), "000 +++ +"),
    ((UCB, ab.PullCount(0, 3) | HORIZON), "???"),
    ((UCB, HORIZON, ab.MostPulled()), "--- ??? ?"),
    ((TURNS, POOLED, ab.MostPulled()), "+++ ??? ?"),
    # Tempting: anything but exactly lil'UCB.
    ((LIL[0], LIL[1] | HORIZON, LIL[2]), "??? ??? ?"),
    ((LIL[0], LIL[1], ab.BestMean()), "??? ??? ?"),
    ((ab.UCB1(), LIL[1], LIL[2]), "??? ??? ?"),
    (LIL[:2], "???"),
    # A random choice among the pulled arms reads the counts, unless all are sure to be pulled.
    ((TURNS, POOLED, ab.RandomArm()), "+++ ??? ?"),
    ((TURNS, ab.SumBoundary(None, 2, min_pulls=3), ab.RandomArm()), "+++ +++ +"),
    ((ab.Greedy(), ab.RandomHorizon([2, 30]), ab.RandomArm()), "--- ??? ?"),
    ((ab.GaussianThompson(initial_pulls=0), HORIZON, ab.RandomArm()), "-- ?? ?"),
    # A sampler adapts only after its initial pulls.
    ((ab.Greedy(), ab.FixedHorizon(3), ab.BestMean()), "000 +++ +"),
    ((ab.Greedy(), ab.FixedHorizon(4), ab.BestMean()), "--- ??? ?"),
    ((ab.ExploreThenCommit(10), UPPER | HORIZON), "+00"),
    ((ab.ExploreThenCommit(10), ab.RandomHorizon([30, 31])), "---"),
    # With one arm there is nothing to sample or to choose.
    ((UCB, HORIZON, ab.BestMean()), "0 0 0"),
    ((UCB, UPPER | HORIZON, ab.WorstMean()), "+ + +"),
    # Rewinding: the peak over all pulls, or over pulls that the arm is sure to have.
    ((UCB, LOWER, None, ab.Peak()), "+++"),
    ((UCB, POOLED, None, ab.Trough()), "---"),
    ((UCB, HORIZON, None, ab.Peak(2)), "???"),
    ((ab.UCB(0.1, initial_pulls=2), HORIZON, None, ab.Peak(2)), "+++"),
    ((ab.Greedy(initial_pulls=2), ab.RandomHorizon([5, 30]), None, ab.Peak(2)), "++?"),
    # Rewinding otherwise keeps only a sign that it shares.
    ((UCB, HORIZON, None, ab.Trough(2)), "---"),
    ((TURNS, UPPER | HORIZON, None, ab.Peak(5)), "+++"),
    ((TURNS, UPPER | HORIZON, None, ab.Trough(5)), "?--"),
    ((TURNS, HORIZON, ab.BestMean(), ab.Peak()), "+++ +++ +"),
    ((TURNS, HORIZON, ab.WorstMean(), ab.Peak()), "+++ ??? ?"),
    ((UCB, HORIZON, ab.FixedArm(0), ab.Peak()), "+++ +?? +"),
    ((UCB, HORIZON, ab.MostPulled(), ab.Peak()), "+++ ??? ?"),
    ((*LIL, ab.Peak(2)), "??? +++ +"),
    ((*LIL, ab.Trough()), "--- ??? ?"),
]


@pytest.mark.parametrize(
    ("rules", "expected"), PROVED, ids=[str(ab.Experiment(*rules)) for rules, _ in PROVED]
)
def test_composition(rules, expected):
    prediction = ab.Experiment(*rules).predict(len(expected.split()[0]))
    assert symbols(prediction) == expected
    for one in every_sign(prediction):
        is_known = one.sign is not ab.Sign.UNDETERMINED
        assert one.basis is (ab.Basis.PROVED if is_known else ab.Basis.NONE)
        assert one.guaranteed == is_known


@pytest.mark.parametrize(
    ("sampler", "with_more"),
    [
        (ab.Greedy(), "proved"),
        (ab.ExploreThenCommit(2), "proved"),
        (ab.Softmax(1), "proved"),
        (ab.EpsilonGreedy(0), "proved"),
        (UCB, "proved"),
        (LIL[0], "proved"),
        (ab.UCB1(), "expected"),
        (ab.EpsilonGreedy(0.1), "expected"),
        (ab.GaussianThompson(), "expected"),
        (ab.BetaThompson(), "expected"),
    ],
    ids=str,
)
def test_which_samplers_are_optimistic_path_by_path(sampler, with_more):
    experiment = ab.Experiment(sampler, HORIZON, ab.RandomArm())
    assert {one.label for one in every_sign(experiment.predict(2))} == {"negative (proved)"}
    for one in every_sign(experiment.predict(3)):
        assert one.label == f"negative ({with_more})"
        assert one.guaranteed == (with_more == "proved")


def test_raising_a_reward_can_cost_an_arm_pulls_under_ucb1():
    def pulls(first):
        columns = [(10, 10, 10, -30, -50), (5, 5, -10.4839, 50, 50), (first, 0.1459, 50, 0, 0)]
        table = list(zip(*columns, strict=True))
        return ab.Experiment(ab.UCB1(), ab.FixedHorizon(11)).replay(table, rng=0).pulls.tolist()

    assert (pulls(-1.0233), pulls(-1.0184)) == ([5, 3, 3], [4, 5, 2])


def test_optimistic_stopping_with_optimistic_choosing_is_not_increasing():
    experiment = ab.Experiment(TURNS, POOLED, ab.BestMean())
    # Raising arm 0's first reward stops the run before its best reward is seen.
    before = experiment.replay([[0.1, 1.5], [3.0, 0.0]], rng=0)
    after = experiment.replay([[0.6, 1.5], [3.0, 0.0]], rng=0)
    assert (before.chosen, after.chosen) == (0, 1)


def test_a_stop_that_reads_only_another_arm_can_reverse_an_optimistic_sampler():
    look = ab.SumBoundary(0, [-math.inf, -math.inf, 7.5, -math.inf], side="lower")
    experiment = ab.Experiment(ab.EpsilonGreedy(0.3), look | ab.FixedHorizon(200))
    result = experiment.simulate([ab.Gaussian(5)] * 2, 100_000, rng=0)
    assert symbols(result.prediction) == "??"
    assert abs(result.bias[1].value - 0.070) < 4 * result.bias[1].se + 0.0005


def test_heavy_tails_with_no_horizon_are_not_guaranteed():
    endless, arms = ab.Experiment(TURNS, POOLED), [ab.Pareto(1.5), ab.StudentT(2), ab.StudentT(3)]
    assert [one.guaranteed for one in endless.predict(arms).arms] == [False, False, True]
    assert any("finite expected pulls" in line for line in endless.predict(3).assumptions)
    bounded = ab.Experiment(TURNS, POOLED | HORIZON).predict(arms)
    assert all(one.guaranteed for one in bounded.arms)
    assert not any("finite expected pulls" in line for line in bounded.assumptions)


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ((UCB, HORIZON), ["UCB pulls this arm more after high rewards", "Theorem 7"]),
        ((UCB, UPPER), ["UCB", "bias down", "MeanBoundary", "bias up", "oppose"]),
        ((UCB, ab.PullCount(1, 3)), ["PullCount", "counts", "either way"]),
        ((UCB, LOWER), ["need not add up"]),
        ((UCB, HORIZON, None, ab.Peak(2)), ["Before rewinding the bias is negative", "oppose"]),
        ((ab.UCB1(), HORIZON), ["on average", "expected, not guaranteed"]),
    ],
)
def test_reasons_name_the_forces(rules, words):
    reason = ab.Experiment(*rules).predict(3).arms[0].reason
    assert [word for word in words if word not in reason] == []


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ((TURNS, POOLED), "sure to stop"),
        ((ab.UniformSampler(), HORIZON), "the runs that pull it"),
        ((ab.BetaThompson(), HORIZON), "Rewards are 0 and 1"),
        ((UCB, ab.FixedHorizon(2)), "never adapts"),
    ],
)
def test_assumptions_are_listed_only_where_they_are_used(rules, words):
    assert words in " ".join(ab.Experiment(*rules).predict(3).assumptions)
    assert words not in " ".join(ab.Experiment(UCB, HORIZON).predict(3).assumptions)


# Third parties.


@attrs.frozen
class Contrarian(ab.IndexSampler):
    """Pessimistic, whatever it claims for each arm."""

    claims: tuple = (M.OPTIMISTIC,)

    def index(self, stats, t, random):
        return -stats.mean

    def monotonicity(self, arm, n_arms):
        return self.claims[min(arm, len(self.claims) - 1)]


@pytest.mark.parametrize(
    ("claim", "label"),
    [
        (M.PESSIMISTIC, "positive (declared)"),
        (M.PESSIMISTIC_ON_AVERAGE, "positive (expected)"),
        (M.COUNTS_ONLY, "zero (declared)"),
        (M.UNKNOWN, "undetermined"),
    ],
)
def test_a_third_partys_word_is_never_called_proved(claim, label):
    prediction = ab.Experiment(Contrarian((claim,)), HORIZON, ab.FixedArm(0)).predict(2)
    assert prediction.arms[0].label == prediction.chosen.label == label
    assert prediction.arms[0].guaranteed == ("declared" in label)
    assert "The declarations of Contrarian are true." in prediction.assumptions


def test_a_rule_that_adapts_to_one_arm_is_not_nonadaptive_for_another():
    class WatchesArmZero(ab.StoppingRule):
        def should_stop(self, history, random):
            return history.mean(0) > 1

        def monotonicity(self, arm, n_arms):
            return M.OPTIMISTIC if arm == 0 else M.NONADAPTIVE

    assert symbols(ab.Experiment(UCB, WatchesArmZero()).predict(2)) == "??"
    assert symbols(ab.Experiment(UCB, WatchesArmZero() | HORIZON).predict(2)) == "??"
    assert symbols(ab.Experiment(TURNS, WatchesArmZero()).predict(2)) == "+0"


def test_a_third_partys_word_that_all_arms_are_pulled_is_credited():
    class Late(ab.StoppingRule):
        def should_stop(self, history, random):
            return history.t >= 9

        def earliest(self, n_arms):
            return 9

    prediction = ab.Experiment(UCB, Late(), ab.RandomArm(), ab.Peak()).predict(3)
    assert prediction.arms[0].label == "positive (proved)"
    assert prediction.chosen.label == "positive (declared)"
    two_each = ab.Experiment(TURNS, Late(), None, ab.Peak(2)).predict(3)
    assert two_each.arms[0].label == "positive (declared)"


@pytest.mark.parametrize(
    ("claim", "expected"),
    [(M.NONADAPTIVE, "?00"), (M.COUNTS_ONLY, "?00"), (M.OPTIMISTIC, "+++"), (M.UNKNOWN, "???")],
)
def test_a_rewinder_that_reads_no_rewards_keeps_only_zero(claim, expected):
    class Claims(ab.Rewinder):
        def rewind(self, history, arm, random):
            return history.t

        def monotonicity(self, arm, n_arms):
            return claim

    assert symbols(ab.Experiment(TURNS, UPPER, None, Claims()).predict(3)) == expected
    assert symbols(ab.Experiment(UCB, HORIZON, None, Claims()).predict(3)) == "???"


def test_whole_strategies_count_unless_they_disagree():
    @attrs.frozen
    class Whole(ab.Strategy):
        claim: M

        def monotonicity(self, design, arm, n_arms):
            return self.claim

    design, up, down = ab.Experiment(UCB, HORIZON, ab.BestMean()), M.OPTIMISTIC, M.PESSIMISTIC
    prediction = signs.predict(design, 2, [Whole(up), Whole(M.UNKNOWN)])
    assert symbols(prediction) == "-- ++ +"
    assert prediction.chosen.basis is ab.Basis.DECLARED
    assert "The declarations of Whole are true." in prediction.assumptions
    assert symbols(signs.predict(design, 2, [Whole(up), Whole(down)])) == "-- ?? ?"
    with pytest.raises(ab.InputError, match=r"Whole\.monotonicity returned 'up'"):
        signs.predict(design, 2, [Whole("up")])


def test_a_declaration_must_be_a_monotonicity():
    with pytest.raises(ab.InputError, match=r"Contrarian\.monotonicity returned True"):
        ab.Experiment(Contrarian((True,)), HORIZON).predict(2)


def _other(self, *arguments):
    return 0


@pytest.mark.parametrize(
    ("parent", "arguments", "name", "value"),
    [
        (ab.Greedy, (), "index", _other),
        (ab.Greedy, (), "select", _other),
        (ab.Greedy, (), "exploration", 0.5),
        (ab.Greedy, (), "has_prior", True),
        (ab.UCB, (0.1,), "_width", property(_other)),
        (ab.Softmax, (1,), "weigh", _other),
        (ab.RoundRobin, (), "select", _other),
        (ab.FixedHorizon, (5,), "should_stop", _other),
        (ab.MeanBoundary, (0, 1), "statistic", _other),
        (ab.BestMean, (), "_merit", _other),
        (ab.RankWeighted, ([1],), "_shortlist_size", _other),
        (ab.Peak, (), "score", _other),
        (ab.Peak, (), "rewind", _other),
    ],
)
def test_a_subclass_that_decides_differently_inherits_no_declaration(
    parent, arguments, name, value
):
    same = type("Same", (parent,), {"helper": _other})
    changed = type("Changed", (parent,), {name: value})
    assert declared(same(*arguments), 2) == declared(parent(*arguments), 2)
    for cls in (
        changed,
        attrs.frozen(type("Slotted", (parent,), {name: value})),
        type("Grandchild", (changed,), {}),
        type("Mixed", (type("Mixin", (), {name: value}), parent), {}),
        type("Diamond", (same, changed), {}),
    ):
        assert set(declared(cls(*arguments), 2)) == {M.UNKNOWN}, cls


def test_the_other_declarations_are_not_inherited_either():
    def changed(parent, method):
        return type("Changed", (parent,), {method: _other})

    horizon = changed(ab.FixedHorizon, "should_stop")(5)
    assert (horizon.horizon(), horizon.earliest(2)) == (None, 1)
    turns = changed(ab.RoundRobin, "select")()
    assert (turns.least_pulls(10, 0, 2), turns.balanced_every(2)) == (0, None)
    assert changed(ab.Peak, "score")().dominates_mean_at() is None
    assert changed(ab.FixedArm, "choose")(0).can_choose(1, 2)
    assert not changed(ab.RandomArm, "_merit").nonadaptive_once_all_pulled
    lookalike = changed(ab.LilUCB, "index")(0.01, 1, 0.005)
    assert symbols(ab.Experiment(lookalike, *LIL[1:]).predict(2)) == "?? ?? ?"


def test_a_declaration_on_an_abstract_class_stops_at_the_first_override():
    class Optimists(ab.IndexSampler):
        def monotonicity(self, arm, n_arms):
            return M.OPTIMISTIC

    class Honest(Optimists):
        def index(self, stats, t, random):
            return stats.mean

    class Flipped(Honest):
        def index(self, stats, t, random):
            return -stats.mean

    assert symbols(ab.Experiment(Honest(), HORIZON).predict(2)) == "--"
    assert symbols(ab.Experiment(Flipped(), HORIZON).predict(2)) == "??"


def test_a_subclass_that_drops_a_check_gets_no_sign_for_values_it_lets_in():
    @attrs.frozen
    class AnyTemperature(ab.Softmax):
        temperature: float

    class AnyOrder(ab.RankWeighted):
        def __attrs_post_init__(self):
            pass

    assert symbols(ab.Experiment(AnyTemperature(-1.0), HORIZON).predict(2)) == "??"
    assert symbols(ab.Experiment(TURNS, HORIZON, AnyOrder([0, 1])).predict(2)) == "00 ?? ?"


# The property: simulation contradicts no predicted sign.

RUNS, ENOUGH_RUNS = 4000, 200


def compositions(seed, rules):
    """Endless random experiments with arms. Each can run, and has at least one predicted sign."""
    rng = random.Random(seed)
    samplers, stops, choosers, rewinders = (
        [rule for rule in rules if isinstance(rule, kind)]
        for kind in (ab.Sampler, ab.StoppingRule, ab.Chooser, ab.Rewinder)
    )
    binary = [arm for arm in catalogue.ARMS if arm.support == (0, 1) and arm.whole_valued]
    while True:
        # Few mixes have a sign, so draw often from the rules that leave room for one.
        sampler = rng.choice([TURNS] if rng.random() < 0.15 else samplers)
        stopping = rng.choice([HORIZON] if rng.random() < 0.3 else stops)
        if rng.random() < 0.25:
            stopping |= rng.choice(stops)
        if stopping.horizon() is None and not isinstance(stopping, ab.GeometricHorizon):
            stopping |= HORIZON
        chooser = rng.choice(choosers) if rng.random() < 0.8 else None
        rewinder = rng.choice(rewinders) if rng.random() < 0.3 else None
        pool = binary if rng.random() < 0.2 else catalogue.ARMS
        arms = rng.choices(pool, k=rng.choice([1, 2, 2, 2, 3, 3, 3, 4]))
        if isinstance(sampler, ab.LilUCB) and rng.random() < 0.3:
            stopping, chooser = ab.LilUCBStop(rng.choice([0.2, 1, 2])), ab.MostPulled()
            arms = [ab.Gaussian(-0.8 * k) for k in range(len(arms))]
        experiment = ab.Experiment(sampler, stopping, chooser, rewinder)
        try:
            prediction = experiment.predict(arms)
        except ab.InputError:
            continue
        if set(symbols(prediction)) & set("+-0"):
            yield experiment, arms


def comparisons(result):
    """Each predicted sign with enough runs behind it: which bias, the sign, and the measurement."""
    prediction, pulled = result.prediction, 1 - result.never_pulled.value
    rows = [(("fixed", k), one, result.bias[k], pulled[k]) for k, one in enumerate(prediction.arms)]
    if prediction.chosen:
        shares = result.chance_chosen.value.clip(max=pulled)
        for k, one in enumerate(prediction.conditional):
            rows.append((("conditional", k), one, result.conditional_bias[k], shares[k]))
        rows.append((("chosen", 0), prediction.chosen, result.chosen_bias, shares.sum()))
    return [
        (which, SYMBOLS[one.sign.value], measured)
        for which, one, measured, share in rows
        if one.sign is not ab.Sign.UNDETERMINED and share * result.runs >= ENOUGH_RUNS
    ]


def against(symbol, measured):
    wrong_way = {"+": -measured.value, "-": measured.value, "0": abs(measured.value)}[symbol]
    return wrong_way > 4 * measured.se + 1e-12


def contradictions(result):
    """Among thousands of comparisons one may stray by chance, so a larger rerun must agree."""
    suspects = {which for which, *row in comparisons(result) if against(*row)}
    if not suspects:
        return set()
    again = result.design.simulate(result.arms, 10 * result.runs, rng=result.seed + 10**6)
    return suspects & {which for which, *row in comparisons(again) if against(*row)}


def test_no_sign_of_a_random_composition_is_contradicted():
    used, compared = set(), collections.Counter()
    everything = set(catalogue.by_class(catalogue.RULES + catalogue.ARMS))
    everything.remove(ab.LargestDeviation)  # It has no direction, so nothing has a sign after it.
    for seed, (experiment, arms) in enumerate(compositions(0, catalogue.RULES)):
        # Some rules rarely leave room for a sign, so go on until each has been seen.
        kinds = {type(getattr(part, "test", part)) for part in (*experiment.rules, *arms)}
        if seed >= 700 and (used == everything or seed > 20_000):
            break
        if seed >= 700 and kinds <= used:
            continue
        result = experiment.simulate(arms, RUNS, rng=seed, workers=1)
        assert not contradictions(result), str(result)
        used |= kinds
        compared.update((which, symbol) for (which, _), symbol, _ in comparisons(result))
    assert used == everything
    assert len(compared) == 9, compared
    assert min(compared.values()) >= 30, compared


@attrs.frozen
class SaysNonadaptive(ab.MeanBoundary):
    def monotonicity(self, arm, n_arms):
        return M.NONADAPTIVE


@attrs.frozen
class SaysOptimistic(ab.WorstMean):
    def monotonicity(self, arm, n_arms):
        return M.OPTIMISTIC


@pytest.mark.parametrize(
    ("liar", "where"),
    [
        (Contrarian(), {"fixed", "conditional", "chosen"}),
        (SaysNonadaptive(0, 0.8), {"fixed"}),
        (SaysOptimistic(), {"conditional", "chosen"}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_property_catches_a_lying_rule(liar, where):
    caught, rules = set(), [*catalogue.RULES, liar]
    for seed, (experiment, arms) in zip(range(700), compositions(0, rules), strict=False):
        if liar in experiment.rules:
            result = experiment.simulate(arms, RUNS, rng=seed, workers=1)
            caught |= {which for which, _ in contradictions(result)}
        if caught >= where:
            break
    assert caught >= where


def test_a_declaration_made_twice_is_still_not_inherited_by_an_override():
    class First(ab.IndexSampler):
        def index(self, stats, t, random):
            return stats.mean

        def monotonicity(self, arm, n_arms):
            return ab.Monotonicity.OPTIMISTIC

    class Second(First):
        def monotonicity(self, arm, n_arms):
            return ab.Monotonicity.OPTIMISTIC

    class Reversed(Second):
        def index(self, stats, t, random):
            return -stats.mean

    assert Second().monotonicity(0, 2) is ab.Monotonicity.OPTIMISTIC
    assert Reversed().monotonicity(0, 2) is ab.Monotonicity.UNKNOWN
    assert issubclass(Second, Second)
    assert not issubclass(ab.Sampler, Second)
