"""Seeds, workers, limits, interrupts, and rules that break their contract."""

import _thread
import math
import threading
import time
import tracemalloc

import attrs
import numpy as np
import pytest

import adaptive_bias as ab
from adaptive_bias.engine import workers

ARMS = [ab.Gaussian(1), ab.Gaussian(2), ab.Gaussian(3)]
UNEVEN = ab.Experiment(
    ab.UCB(0.1), ab.MeanBoundary(0, 1.5) | ab.FixedHorizon(60), ab.BestMean(), ab.Peak()
)


def test_workers_do_not_change_a_bit():
    one, two, five = (UNEVEN.simulate(ARMS, 70_000, rng=5, workers=n) for n in (1, 2, 5))
    assert one.to_json() == two.to_json() == five.to_json()
    assert one.bias.value[0] != UNEVEN.simulate(ARMS, 70_000, rng=6).bias.value[0]


def test_a_drawn_seed_is_recorded_and_repeats_the_result():
    for rng in (None, np.random.default_rng(1), np.random.SeedSequence(1)):
        result = UNEVEN.simulate(ARMS, 50, rng=rng)
        assert result.to_json() == UNEVEN.simulate(ARMS, 50, rng=result.seed).to_json()


def test_any_run_replays_alone():
    result = UNEVEN.simulate(ARMS, 40_000, rng=2, keep_runs=True)
    for number in (0, 17, 255, 256, 16_384, 39_999):
        run = result.replay(number)
        assert run.chosen == result.per_run.chosen[number]
        np.testing.assert_array_equal(run.reported_means, result.per_run.reported_means[number])
    with pytest.raises(ab.InputError, match="39,999"):
        result.replay(40_000)


def test_memory_does_not_grow_with_the_runs():
    experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(3))
    experiment.simulate(ARMS, 10)

    def peak(runs):
        tracemalloc.start()
        experiment.simulate(ARMS, runs, workers=1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(2_000_000) < 1.2 * peak(200_000)


def test_a_run_that_never_stops_raises():
    endless = ab.Experiment(ab.RoundRobin(), ab.MeanBoundary(0, 50))
    with pytest.raises(ab.LimitError, match=r"10,000,000 pulls.*FixedHorizon"):
        endless.simulate(ARMS, 1000, rng=0)
    with pytest.raises(ab.LimitError, match="after 3,000 pulls"):
        endless.simulate(ARMS, 1000, rng=0, max_pulls=3000, compiled=False)


def test_long_runs_are_not_cut():
    result = ab.Experiment(ab.RoundRobin(), ab.GeometricHorizon(1 / 3000)).simulate(
        ARMS, 2000, rng=0
    )
    assert abs(result.stopping_time.value - 3000) < 4 * result.stopping_time.se


class FalseHorizon(ab.StoppingRule):
    def should_stop(self, history, random):
        return history.t >= 9

    def horizon(self):
        return 5


def test_a_false_horizon_cuts_nothing():
    with pytest.raises(ab.LimitError):
        ab.Experiment(ab.RoundRobin(), FalseHorizon()).simulate(ARMS, 3)


@pytest.mark.parametrize("compiled", [True, False])
def test_an_interrupt_stops_the_work(compiled):
    experiment = ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(2_000_000_000))
    ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(2)).simulate(ARMS, 1)
    experiment = (
        experiment if compiled else attrs.evolve(experiment, stopping=ab.FixedHorizon(10**7))
    )
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        experiment.simulate(ARMS, 1000, compiled=compiled)
    # Left alone, each worker's first chunk would take minutes.
    for thread in threading.enumerate():
        if thread.name.startswith("adaptive-bias"):
            thread.join(20)
            assert not thread.is_alive()


def test_a_long_simulation_shows_a_bar(monkeypatch, capsys):
    monkeypatch.setattr(workers, "_QUIET_SECONDS", -time.get_clock_info("monotonic").resolution)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    UNEVEN.simulate(ARMS, 50_000)
    assert capsys.readouterr() == ("", "")
    UNEVEN.simulate(ARMS, 50_000, progress=True)
    assert "Simulating" in capsys.readouterr().err


@attrs.frozen
class FaultySampler(ab.Sampler):
    fault: int

    def select(self, history, random):
        if history.t < 4:
            return 0
        if self.fault == 0:
            return 7
        if self.fault == 1:
            return history.pulls(-1)
        if self.fault == 2:
            return int(history.reward(1, 0))
        if self.fault == 3:
            return history.arm_at(history.t)
        if self.fault == 4:
            return int(history.scratch[0])
        raise ValueError("my own words")


class ReturnsFloat(ab.Sampler):
    def select(self, history, random):
        return 0.5


class NanIndex(ab.IndexSampler):
    def index(self, stats, t, random):
        return math.nan if stats.pulls == 3 else stats.mean


class NegativeWeight(ab.WeightedSampler):
    def weigh(self, history, weights):
        weights[1] = -1.0


class ForgetsToReturn(ab.StoppingRule):
    def should_stop(self, history, random):
        if history.t > 3:
            return True


class ChoosesNothing(ab.Chooser):
    def choose(self, history, random):
        return -1


class RewindsTooFar(ab.Rewinder):
    def rewind(self, history, arm, random):
        return 1


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sampler": FaultySampler(0)}, r"FaultySampler.select failed at t = 4: .*arm 7.*0 to 2"),
        ({"sampler": FaultySampler(1)}, "asked about arm -1"),
        ({"sampler": FaultySampler(2)}, "pull 0 of arm 1, which has 0 pulls"),
        ({"sampler": FaultySampler(3)}, "round 4"),
        ({"sampler": FaultySampler(4)}, "IndexError"),
        ({"sampler": FaultySampler(5)}, "ValueError: my own words"),
        ({"sampler": ReturnsFloat()}, r"returned 0\.5\. Return an integer"),
        ({"sampler": NanIndex()}, r"NanIndex\.index.*NaN"),
        ({"sampler": NegativeWeight()}, r"weight of -1\.0"),
        ({"stopping": ForgetsToReturn()}, "returned None"),
        ({"chooser": ChoosesNothing()}, "arm -1"),
        ({"rewinder": RewindsTooFar()}, "rewound arm 1 to t = 1"),
    ],
)
def test_a_broken_contract_is_a_clear_error(change, message, compiled):
    experiment = attrs.evolve(ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(12)), **change)
    with pytest.raises(ab.RuleError, match=message):
        experiment.simulate(ARMS, 20, rng=0, compiled=compiled)


class NanArm(ab.Arm):
    mean = 0.0

    def draw(self, random):
        return math.nan


@pytest.mark.parametrize("sampler", [ab.RoundRobin(), ab.Greedy()])
def test_an_arm_that_draws_nan_is_named(sampler):
    experiment = ab.Experiment(sampler, ab.FixedHorizon(9), ab.BestMean())
    with pytest.raises(ab.RuleError, match="rewards of arm 1"):
        experiment.simulate([ab.Gaussian(0), NanArm()], 5)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[1, 0], [1, 0]], r"too short: it has 2 rows.*arm 0"),
        ([[1, 0], [1]], "rows of equal length"),
        ([1, 2], "rows of equal length"),
        ([[1, math.nan]], "nan at pull 0 of arm 1"),
    ],
)
def test_a_bad_table_is_refused(table, message):
    with pytest.raises(ab.InputError, match=message):
        ab.Experiment(ab.Greedy(), ab.FixedHorizon(5)).replay(table)


@pytest.mark.parametrize(
    "options",
    [{"runs": 0}, {"runs": 2.5}, {"workers": 0}, {"rng": -1}, {"rng": "a"}, {"max_pulls": 0}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(ab.InputError, match=next(iter(options))):
        UNEVEN.simulate(ARMS, **options)


def test_limits_of_size():
    with pytest.raises(ab.LimitError, match="keep_runs"):
        UNEVEN.simulate(ARMS, 10**9, keep_runs=True)
    with pytest.raises(ab.LimitError, match="path"):
        ab.Experiment(ab.Delayed(ab.Greedy(), 3), ab.FixedHorizon(10**9)).simulate(ARMS, 1)
