"""`simulate` against what an expert would write, other libraries, and the random numbers alone."""

import importlib.util
import math
import os
import subprocess
from functools import partial

import attrs
import hand_loops as hand
import numba
import numpy as np
import workloads
from timing import best_seconds, heading, row

import adaptive_bias as ab
from adaptive_bias.engine import picking
from adaptive_bias.engine.batch import Batch
from adaptive_bias.engine.play import play
from adaptive_bias.engine.program import Program

RUNS = 100_000
MEANS = np.array([1.0, 2.0, 3.0])


def against_hand(workload, runs=RUNS, repeats=5):
    """Nanoseconds for each pull, by hand (or None) and by `simulate`."""
    experiment, rng = workload.experiment, np.random.default_rng(0)
    ours = partial(experiment.simulate, workload.arms, runs, rng=0, workers=1)
    result = ours()
    assert not result.fallbacks
    pulls = runs * result.stopping_time.value
    if not workload.by_hand:
        return None, best_seconds(ours, repeats=2)[0] * 1e9 / pulls
    means, horizon = np.array([arm.mean for arm in result.arms]), experiment.stopping.horizon()
    share = 0.25 if runs == RUNS else 1
    by_hand = partial(workload.by_hand, rng, means, horizon, int(share * runs))
    hand_pulls = by_hand()[1]
    assert math.isclose(hand_pulls / share, pulls, rel_tol=0.05), "not the same experiment"
    theirs, mine = best_seconds(by_hand, ours, repeats=repeats)
    return theirs * 1e9 / hand_pulls, mine * 1e9 / pulls


def _compare(title, cases, repeats=5):
    heading(title, "Hand loop, ns a pull", "`simulate`", "Times as fast")
    for workload in cases:
        integrates = isinstance(
            workload.experiment.sampler, ab.ProbabilityOfBest | ab.ExplorationSampling
        )
        theirs, ours = against_hand(workload, 1000 if integrates else RUNS, repeats)
        row(workload.name, theirs, ours, theirs and theirs / ours)


def headlines():
    _compare("Design", workloads.headlines(), repeats=15)


def rules():
    _compare("Sampler", workloads.samplers())
    _compare("Stopping rule", workloads.stopping_rules())
    _compare("Chooser or rewinder", workloads.reporters())
    _compare("Arms", workloads.arm_types())


@numba.njit
def _sum_of_normals(rng, count):
    total = 0.0
    for _ in range(count):
        total += rng.standard_normal()
    return total


def floor():
    """The engine's own step for drawing normals, with nothing else but a horizon to end it."""
    program = Program(ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(2000)), workloads.FIGURE_1)
    kept = [step for step in program.round_steps if step.stage.kernel is picking.draw_normals]
    # Three rows of the index's draws, whose keys move with t.
    program.steps = program.round_steps = [attrs.evolve(kept[0], part=1), program.round_steps[-1]]
    rng, runs, count = np.random.default_rng(0), 2048, 2048 * 2000 * 3
    buffer = np.empty(2048 * 3)
    times = best_seconds(
        lambda: play(program, Batch(0, np.arange(runs))),
        lambda: _sum_of_normals(rng, count),
        lambda: [rng.standard_normal(out=buffer) for _ in range(2000)],
    )
    heading("A normal draw alone", "ns")
    for name, seconds in zip(("The engine", "A numba loop", "NumPy"), times, strict=True):
        row(name, seconds * 1e9 / count)


@attrs.frozen
class PythonIndex(ab.IndexSampler):
    widths = {"ucb": hand.WIDTH}  # noqa: RUF012  A dict keeps it from compiling.

    def index(self, stats, t, random):
        return stats.mean + math.sqrt(self.widths["ucb"] / stats.pulls)


@attrs.frozen
class PythonSelect(ab.Sampler):
    initial_pulls = 1

    def select(self, history, random):
        def index(arm):
            return history.mean(arm) + math.sqrt(hand.WIDTH / history.pulls(arm))

        return max(range(history.n_arms), key=index)


def _with_mabwiser(rng):
    from mabwiser.mab import MAB, LearningPolicy

    bandit = MAB([0, 1, 2], LearningPolicy.UCB1())
    bandit.fit([0, 1, 2], rng.normal(MEANS))
    for _ in range(2000):
        arm = bandit.predict()
        bandit.partial_fit([arm], [rng.normal(MEANS[arm])])


_WITH_SMPYBANDITS = """
import time, numpy as np
from SMPyBandits.Policies import UCB
rng, policy, best = np.random.default_rng(0), UCB(3), float("inf")
for _ in range(5):
    start = time.perf_counter()
    for run in range(50):
        policy.startGame()
        for t in range(200):
            arm = policy.choice()
            policy.getReward(arm, rng.normal(1.0 + arm))
    best = min(best, time.perf_counter() - start)
print(50 * 200 / best)
"""


def libraries():
    """SMPyBandits needs scipy<1.14 and numpy<2: name such a Python in SMPYBANDITS_PYTHON."""

    def ours(sampler, runs, compiled):
        experiment = ab.Experiment(sampler, ab.FixedHorizon(200))
        job = partial(experiment.simulate, workloads.FIGURE_1, runs, rng=0, workers=1)
        assert bool(job().fallbacks) != compiled
        return job, 200 * runs

    rng = np.random.default_rng(0)
    jobs = {
        "`simulate`": ours(ab.UCB(0.1), RUNS, True),
        "Vectorised NumPy": (partial(hand.vectorised_ucb, rng, MEANS, 200, 10_000), 2_000_000),
        "`simulate`, an index that cannot compile": ours(PythonIndex(), 500, False),
        "`simulate`, a select that cannot compile": ours(PythonSelect(), 500, False),
    }
    if importlib.util.find_spec("mabwiser"):
        jobs["MABWiser"] = partial(_with_mabwiser, rng), 2000
    heading("UCB by", "Thousand pulls a second")
    times = best_seconds(*(job for job, _ in jobs.values()))
    for (name, (_, pulls)), seconds in zip(jobs.items(), times, strict=True):
        row(name, pulls / seconds / 1000)
    if python := os.environ.get("SMPYBANDITS_PYTHON"):
        output = subprocess.run([python, "-c", _WITH_SMPYBANDITS], capture_output=True, check=True)
        row("SMPyBandits", float(output.stdout.split()[-1]) / 1000)
