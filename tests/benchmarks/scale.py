"""How the time grows with arms, pulls and runs, and falls with threads."""

from functools import partial

import attrs
import numpy as np
import workloads
from against_loops import against_hand
from timing import best_seconds, heading, in_child, row

import adaptive_bias as ab

_MANY_RUNS = """
import adaptive_bias as ab
experiment = ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(10))
experiment.simulate([ab.Gaussian(mean) for mean in (1, 2, 3)], 100_000_000, rng=0)
"""


def _job(sampler, n_arms, horizon, runs, workers=1):
    arms = [ab.Gaussian(mean) for mean in np.linspace(0, 1, n_arms)]
    experiment = ab.Experiment(sampler, ab.FixedHorizon(horizon))
    return partial(experiment.simulate, arms, runs, rng=0, workers=workers)


def arms():
    heading("Arms, with 100,000 pulls and 256 runs", "Greedy, ns a pull", "UCB")
    for n_arms in (2, 5, 50, 500, 5000):
        jobs = (_job(sampler, n_arms, 100_000, 256) for sampler in (ab.Greedy(), ab.UCB(0.1)))
        row(n_arms, *(seconds * 1e9 / 25_600_000 for seconds in best_seconds(*jobs, repeats=2)))


def lengths():
    heading("A million pulls", "Runs", "Hand loop, ns a pull", "`simulate`", "Times as fast")
    for workload in workloads.headlines():
        if workload.name in ("UCB", "GaussianThompson"):
            long = attrs.evolve(workload.experiment, stopping=ab.FixedHorizon(10**6))
            for runs in (1, 10):
                theirs, ours = against_hand(attrs.evolve(workload, experiment=long), runs)
                row(workload.name, runs, theirs, ours, theirs / ours)
    for title, sizes in (
        ("Runs of 200 pulls", [(10**power, 200, 10**power) for power in range(8)]),
        ("Pulls in 256 runs", [(10**power, 10**power, 256) for power in range(1, 7)]),
    ):
        heading(title, "UCB, ms", "Times the row above")
        times = best_seconds(*(_job(ab.UCB(0.1), 3, *size[1:]) for size in sizes), repeats=2)
        for size, seconds, before in zip(sizes, times, [None, *times], strict=False):
            row(size[0], seconds * 1e3, before and seconds / before)
    heading("UCB for 10 pulls", "Seconds", "Peak MB")
    row("100 million runs", *in_child("-c", _MANY_RUNS))


def threads():
    heading("500,000 runs of 200 pulls", "One thread, ms", "Two", "Ratio")
    for sampler in (ab.Greedy(), ab.UCB(0.1), ab.GaussianThompson()):
        one, two = best_seconds(*(_job(sampler, 3, 200, 500_000, workers) for workers in (1, 2)))
        row(type(sampler).__name__, one * 1e3, two * 1e3, one / two)
