"""Time a sweep of 100 scenarios against its simulations alone.

Run it with nothing else busy: python tests/benchmarks/sweep.py
"""

from functools import partial

from speed import best_seconds

import adaptive_bias as ab

EXPERIMENT = ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(200), ab.BestMean())
ARMS = [ab.Gaussian(0)] * 3
OVER = {
    "arms.2.mean": [step / 10 for step in range(10)],
    "sampler.delta": [step / 20 for step in range(1, 11)],
}


def swept(runs):
    return ab.sweep(EXPERIMENT, ARMS, OVER, runs, rng=0, workers=1).rows


def alone(scenarios, runs):
    for scenario in scenarios:
        scenario.design.simulate(scenario.arms, runs, rng=0, workers=1)


def main():
    scenarios = ab.sweep(EXPERIMENT, ARMS, OVER, 10, rng=0).scenarios
    print("| Runs | 100 simulations, s | `sweep`, s | Ratio |")
    print("|--:|--:|--:|--:|")
    for runs in (1_000, 10_000):
        plain, sweep = best_seconds(
            partial(alone, scenarios, runs), partial(swept, runs), repeats=3
        )
        print(f"| {runs:,} | {plain:.2f} | {sweep:.2f} | {sweep / plain:.2f} |")


if __name__ == "__main__":
    main()
