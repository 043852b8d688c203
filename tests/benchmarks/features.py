"""Each verb of the library and each command, small and large, and a start from cold."""

import tempfile
from functools import partial
from pathlib import Path

import attrs
import duckdb
from timing import best_seconds, heading, in_child, row
from workloads import COINS, FIGURE_1

import adaptive_bias as ab

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
UCB = ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(200))
HOSTILE = ab.Experiment(ab.UCB(0.1, initial_pulls=3), UCB.stopping, ab.BestMean(), ab.Peak(3))
OVER = {
    "arms.2.mean": [step / 10 for step in range(10)],
    "sampler.delta": [step / 20 for step in range(1, 11)],
}
LOGS = {
    "10 million rows": "SELECT i AS t, 'arm ' || (hash(i) % 5) AS variant, "
    "(random() < 0.1)::INT AS converted FROM range(10000000) AS rows(i)",
    "5,000 arms in 20 batches": "SELECT i // 5000 AS batch, 'arm ' || (i % 5000) AS variant, "
    "50 + hash(i) % 50 AS users, hash(i + 1) % 20 AS conversions FROM range(100000) AS rows(i)",
}


def overheads():
    """What each feature costs beyond plain simulation of the same runs."""

    def call(verb, arms, runs):
        return partial(verb, arms, runs, rng=0, workers=1)

    def risk(experiment, arms, runs):
        return call(experiment.simulate, arms, runs), call(experiment.risk, arms, runs)

    def sweep(runs):
        cases = [
            call(s.design.simulate, s.arms, runs)
            for s in ab.sweep(UCB, FIGURE_1, OVER, 9).scenarios
        ]
        swept = partial(ab.sweep, UCB, FIGURE_1, OVER, runs, rng=0, workers=1)
        return lambda: [case() for case in cases], lambda: swept().rows

    peak, short = (
        attrs.evolve(UCB, rewinder=ab.Peak()),
        attrs.evolve(HOSTILE, stopping=ab.FixedHorizon(30)),
    )
    heading("Feature", "Runs", "`simulate`, ms", "With it", "Ratio")
    for name, runs, jobs in (
        ("Peak rewinding", 100_000, lambda n: [call(e.simulate, FIGURE_1, n) for e in (UCB, peak)]),
        ("`risk`", 100_000, partial(risk, UCB, FIGURE_1)),
        ("`risk`, winner at its peak", 10_000, partial(risk, HOSTILE, FIGURE_1)),
        ("`risk`, winner at its peak", 100_000, partial(risk, HOSTILE, FIGURE_1)),
        ("The same, Bernoulli arms", 100_000, partial(risk, HOSTILE, COINS)),
        ("The same, Gaussian, 30 pulls", 100_000, partial(risk, short, FIGURE_1)),
        ("`sweep` of 100 scenarios", 1000, sweep),
        ("`sweep` of 100 scenarios", 10_000, sweep),
    ):
        plain, featured = best_seconds(*jobs(runs))
        row(name, runs, plain * 1e3, featured * 1e3, featured / plain)


def calls():
    def exact(sampler, horizon):
        return partial(ab.Experiment(sampler, ab.FixedHorizon(horizon)).exact, COINS[:2])

    def batches(sampler, make):
        experiment = ab.Experiment(ab.Batched(sampler, 100_000), ab.FixedHorizon(3_000_000))
        return partial(
            experiment.simulate, [make(0.05 + arm / 5000) for arm in range(5)], 10_000, rng=0
        )

    def verify(budget):
        return partial(ab.verify, ab.UCB(0.1), n_arms=3, horizon=40, budget=budget, rng=0)

    log = ab.read_log(EXAMPLES / "daily-counts.csv")
    design = ab.read_experiment(EXAMPLES / "daily-counts.toml").experiment
    heading("Call, warm, on all cores", "ms")
    for name, job in {
        "`predict`": partial(UCB.predict, 3),
        "`simulate`, 100 runs": partial(UCB.simulate, FIGURE_1, 100, rng=0),
        "`simulate`, 10,000 runs of 30 batches of 100,000 on 5 arms, Beta Thompson": batches(
            ab.BetaThompson(), ab.Bernoulli
        ),
        "The same, Gaussian Thompson": batches(ab.GaussianThompson(), ab.Gaussian),
        "`verify`, 10,000 raises at a horizon of 40": verify(10_000),
        "The same, a million raises": verify(1_000_000),
        "`exact`, UCB on 2 arms, 20 pulls": exact(ab.UCB(0.1), 20),
        "The same, 150 pulls": exact(ab.UCB(0.1), 150),
        "The same, Beta Thompson": exact(ab.BetaThompson(), 150),
        "`analyze`, 30 rows": partial(ab.analyze, log),
        "The same, with its design": partial(ab.analyze, log, design, rng=0),
    }.items():
        row(name, best_seconds(job, repeats=2)[0] * 1e3)


def commands():
    def command(line, **environment):
        words = (
            EXAMPLES / word if word.endswith((".toml", ".csv")) else word for word in line.split()
        )
        return in_child("-m", "adaptive_bias", *words, **environment)

    heading("Command", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        row(
            "`run ucb.toml`, on an empty cache",
            *command("run ucb.toml", ADAPTIVE_BIAS_CACHE=folder),
        )
        for line in (
            "--help",
            "predict ucb.toml",
            "run ucb.toml --runs 1000",
            "run ucb.toml --runs 10000000",
            "run multi-arm-trial.toml",
            "risk winner-at-its-peak.toml",
            "sweep ucb.toml --over arms.0.mean=[0,1,2,3]",
            "verify UCB --set delta=0.1",
            "analyze daily-counts.csv",
        ):
            row(f"`{line}`", *min(command(line) for _ in range(3)))
        trial = Path(folder) / "coins.toml"
        trial.write_text(_COINS, encoding="utf-8")
        row("`exact`, Beta Thompson, 150 pulls", *min(command(f"exact {trial}") for _ in range(2)))
        for name, query in LOGS.items():
            log = Path(folder) / "log.csv"
            duckdb.sql(query).write_csv(str(log))
            row(f"`analyze`, {name}", *command(f"analyze {log}"))


_COINS = """format = 1
sampler = { name = "BetaThompson" }
stopping = { name = "FixedHorizon", n = 150 }
arms = [{ name = "Bernoulli", p = 0.3 }, { name = "Bernoulli", p = 0.4 }]
"""
