"""Timing jobs and child processes, and printing the figures as Markdown."""

import math
import os
import subprocess
import sys
import time


def best_seconds(*jobs, repeats=5):
    """The least time of each job, after a call to warm it. They take turns, to share noise."""
    best = [math.inf] * len(jobs)
    for repeat in range(repeats + 1):
        for number, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            if repeat:
                best[number] = min(best[number], time.perf_counter() - start)
    return best


# A child's peak memory starts from its parent's, so the parent must be small.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def in_child(*arguments, **environment):
    """The seconds and peak megabytes of a new Python process."""
    command = [sys.executable, "-c", _LAUNCHER, *arguments]
    output = subprocess.check_output(command, env={**os.environ, **environment})
    return tuple(map(float, output.split()))


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def row(*cells):
    print(f"| {' | '.join(map(_text, cells))} |", flush=True)


def _text(cell):
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.1f}" if cell >= 2 else f"{cell:.2f}"
    return f"{cell:,}" if isinstance(cell, int) else cell or ""
