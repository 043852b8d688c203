"""Drawing from an arm through the engine, and testing the fit of a sample."""

import numpy as np
from scipy import stats

import adaptive_bias as ab

LEVEL = 6e-5
"""The chance of a figure beyond four standard errors."""


def first_rewards(arms, runs=100_000, seed=0, **options):
    """One reward of each arm in each run, in the shape (runs, arms)."""
    experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(len(arms)))
    result = experiment.simulate(arms, runs, rng=seed, keep_runs=True, **options)
    assert not result.fallbacks or options
    return result.per_run.means


def fit(sample, distribution):
    """The p-value of Kolmogorov and Smirnov's test, made exact for discrete laws too."""
    shares = distribution.cdf(sample)
    if hasattr(distribution.dist, "pmf"):
        masses = distribution.pmf(sample)
        assert masses.min() > 0
        shares -= masses * np.random.default_rng(0).random(len(sample))
    return stats.kstest(shares, "uniform", method="asymp").pvalue
