"""Time `simulate` against hand-written loops, and a start from cold and warm.

Run it with nothing else busy: python tests/benchmarks/speed.py
"""

import math
import os
import subprocess
import sys
import tempfile
import time

import attrs
import hand_loops
import numpy as np

import adaptive_bias as ab

MEANS, HORIZON, RUNS = np.array([1.0, 2.0, 3.0]), 200, 100_000

FIRST_RESULT = """
import adaptive_bias as ab
experiment = ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(200))
print(experiment.simulate([ab.Gaussian(mean) for mean in (1, 2, 3)], 10_000, rng=0))
"""


@attrs.frozen
class OwnUCB(ab.IndexSampler):
    width: float = hand_loops.WIDTH

    def index(self, stats, t, random):
        return (stats.total + math.sqrt(self.width * stats.pulls)) / stats.pulls


def best_seconds(*jobs, repeats=7):
    """The least time of each job. They take turns, so that noise falls on all alike."""
    best = [math.inf] * len(jobs)
    for _ in range(repeats + 1):
        for number, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[number] = min(best[number], time.perf_counter() - start)
    return best


def compare(name, sampler, loop):
    experiment, rng = ab.Experiment(sampler, ab.FixedHorizon(HORIZON)), np.random.default_rng(0)
    arms = [ab.Gaussian(mean) for mean in MEANS]
    by_hand, ours, two = best_seconds(
        lambda: loop(rng, MEANS, HORIZON, RUNS),
        lambda: experiment.simulate(arms, RUNS, rng=0, workers=1),
        lambda: experiment.simulate(arms, RUNS, rng=0, workers=2),
    )
    per_pull = 1e9 / (RUNS * HORIZON)
    figures = f"{by_hand * per_pull:.1f} | {ours * per_pull:.1f} | {by_hand / ours:.1f}"
    print(f"| {name} | {figures} | {two * per_pull:.1f} |")


def main():
    print("| Sampler | Hand loop, ns per pull | `simulate` | Times as fast | Two threads |")
    print("|---|--:|--:|--:|--:|")
    ucb = hand_loops.gaussian_loop(hand_loops.ucb, False)
    compare("`Greedy`", ab.Greedy(), hand_loops.gaussian_loop(hand_loops.greedy, False))
    compare("`UCB`", ab.UCB(0.1), ucb)
    compare("a user's copy of `UCB`", OwnUCB(), ucb)
    thompson = hand_loops.gaussian_loop(hand_loops.thompson, True)
    compare("`GaussianThompson`", ab.GaussianThompson(), thompson)
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "ADAPTIVE_BIAS_CACHE": folder}
        for start in ("cold", "warm"):
            began = time.perf_counter()
            command = [sys.executable, "-c", FIRST_RESULT]
            subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
            print(f"First result, {start}: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    main()
