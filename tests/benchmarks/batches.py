"""Time 10,000 runs of a 5-arm test with 30 batches of 100,000 users."""

import time

import adaptive_bias as ab

RATES = [0.0500, 0.0502, 0.0504, 0.0506, 0.0508]

if __name__ == "__main__":
    for sampler, arms in (
        (ab.BetaThompson(), [ab.Bernoulli(rate) for rate in RATES]),
        (ab.GaussianThompson(), [ab.Gaussian(5 * rate) for rate in RATES]),
        (ab.EpsilonGreedy(0.1), [ab.Bernoulli(rate) for rate in RATES]),
    ):
        experiment = ab.Experiment(ab.Batched(sampler, 100_000), ab.FixedHorizon(3_000_000))
        experiment.simulate(arms, 2)
        wall, cpu = time.perf_counter(), time.process_time()
        experiment.simulate(arms, 10_000, rng=0)
        print(
            f"{sampler}: {time.perf_counter() - wall:.2f} s, {time.process_time() - cpu:.2f} CPU s"
        )
