"""Time `risk` against `simulate` on the same runs.

Run it with nothing else busy: python tests/benchmarks/risk.py
"""

from functools import partial

from speed import best_seconds

import adaptive_bias as ab

GAUSSIAN = [ab.Gaussian(mean) for mean in (1, 2, 3)]
BERNOULLI = [ab.Bernoulli(p) for p in (0.3, 0.4, 0.5)]
HEAVY = [ab.StudentT(5), ab.Pareto(4.5), ab.Exponential(1)]

UCB, HORIZON = ab.UCB(0.1, initial_pulls=3), ab.FixedHorizon(200)
HOSTILE = ab.Experiment(UCB, HORIZON, ab.BestMean(), ab.Peak(3))
CASES = {
    "UCB, Gaussian": (ab.Experiment(ab.UCB(0.1), HORIZON), GAUSSIAN),
    "UCB, Bernoulli": (ab.Experiment(UCB, HORIZON), BERNOULLI),
    "UCB, best mean, peak, Gaussian": (HOSTILE, GAUSSIAN),
    "UCB, best mean, peak, heavy tails": (HOSTILE, HEAVY),
    "Round robin, best mean, Gaussian": (
        ab.Experiment(ab.RoundRobin(), HORIZON, ab.BestMean()),
        GAUSSIAN,
    ),
    "UCB, best mean, 10 Gaussian arms": (
        ab.Experiment(UCB, HORIZON, ab.BestMean()),
        [ab.Gaussian(arm / 10) for arm in range(10)],
    ),
    "UCB, best mean, Gaussian, 30 pulls": (
        ab.Experiment(UCB, ab.FixedHorizon(30), ab.BestMean()),
        GAUSSIAN,
    ),
}


def main():
    print("| Design and arms | Runs | `simulate`, ms | `risk`, ms | Ratio |")
    print("|---|--:|--:|--:|--:|")
    for name, (experiment, arms) in CASES.items():
        for runs in (10_000, 100_000):
            verbs = (experiment.simulate, experiment.risk)
            plain, risk = best_seconds(*(partial(v, arms, runs, rng=0, workers=1) for v in verbs))
            print(
                f"| {name} | {runs:,} | {plain * 1e3:.1f} | {risk * 1e3:.1f} | {risk / plain:.2f} |"
            )


if __name__ == "__main__":
    main()
