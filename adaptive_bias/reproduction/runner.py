"""Running the cases."""

import zlib
from collections.abc import Iterable

import numpy as np

from adaptive_bias.engine.seeds import Seedlike, seed_from
from adaptive_bias.experiment.settings import MAX_RUNS
from adaptive_bias.parameters import check_choice, check_whole
from adaptive_bias.reproduction import risk_and_consistency, sign_of_bias
from adaptive_bias.reproduction.cases import Case
from adaptive_bias.reproduction.result import CaseResult, Reproduction
from adaptive_bias.reproduction.simulator import Simulator

CASES = {case.name: case for paper in (sign_of_bias, risk_and_consistency) for case in paper.CASES}
"""Every case by name. Each paper has a module."""

MIN_RUNS = 1000
"""With fewer, standard errors are too rough to judge by."""


def reproduce(
    names: Iterable[str] = (), *, runs: int, rng: Seedlike = None, workers: int | None = None
) -> Reproduction:
    """Run the named cases, or all of them, with this many runs of each design."""
    wanted = [check_choice("The case", name.lower(), list(CASES)) for name in names]
    runs, seed = check_whole("runs", runs, least=MIN_RUNS, most=MAX_RUNS), seed_from(rng)
    cases = [_run(CASES[name], runs, seed, workers) for name in dict.fromkeys(wanted or CASES)]
    return Reproduction(runs, seed, cases)


def _run(case: Case, runs: int, seed: int, workers: int | None) -> CaseResult:
    # Keyed by name, so that a case gives the same figures alone as among the others.
    seeds = np.random.default_rng([seed, zlib.crc32(case.name.encode())])
    simulate = Simulator(runs, seeds, workers)
    comparisons = list(case.compare(simulate))
    return CaseResult(case.name, case.description, comparisons, simulate.simulated)
