"""Makes the tables of docs/analysis.md: python docs/examples/estimator_evidence.py [logs]"""

import sys

import adaptive_bias as ab

G, B, BEST = ab.Gaussian, ab.Bernoulli, ab.BestMean()
TURNS, THOMPSON = ab.RoundRobin(), ab.Batched(ab.BetaThompson(), 50)
LIL_UCB = ab.LilUCB(epsilon=0, beta=0.5, delta=0.01, offset=2)

# Each has a chooser, or else is scored on arm 0.
DESIGNS = {
    "Batched Thompson, winner": (
        ab.Experiment(THOMPSON, ab.FixedHorizon(300), BEST),
        [B(0.3), B(0.3), B(0.3)],
    ),
    "Batched Thompson, a losing arm": (
        ab.Experiment(ab.AdditiveFloor(THOMPSON, 0.03), ab.FixedHorizon(300)),
        [B(0.3), B(0.35), B(0.4)],
    ),
    "UCB, a losing arm": (ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(100)), [G(2), G(1), G(3)]),
    "Greedy": (ab.Experiment(ab.Greedy(), ab.FixedHorizon(50)), [G(0), G(0.3)]),
    "Peeking, winner": (
        ab.Experiment(TURNS, ab.RepeatedZTest(40, sd="binary") | ab.FixedHorizon(400), BEST),
        [B(0.3), B(0.4)],
    ),
    "Group-sequential": (
        ab.Experiment(
            TURNS, ab.GroupSequential([20, 40, 60], boundary="pocock", control=None, sd=1)
        ),
        [G(0.35)],
    ),
    "Best of 10": (ab.Experiment(TURNS, ab.FixedHorizon(300), BEST), [G(0)] * 10),
    "lil'UCB, winner": (
        ab.Experiment(LIL_UCB, ab.LilUCBStop(4), ab.MostPulled()),
        [G(1), G(0), G(-1)],
    ),
    "Peak of the winner": (
        ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(100), BEST, ab.Peak(3)),
        [G(0), G(0.3)],
    ),
}


def line(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def scored(row):
    return row.bias.text(signed=True), row.rmse


if __name__ == "__main__":
    logs = int(sys.argv[1]) if len(sys.argv) > 1 else 1200
    for declared in (True, False):
        print(line("Design", "Raw bias", "Raw RMSE", "Bias", "RMSE", "Coverage", "Width"))
        print(line("---", *["--:"] * 6))
        for name, (experiment, arms) in DESIGNS.items():
            is_slow = declared and "Thompson" in name
            result = ab.compare_estimators(
                experiment,
                arms,
                logs // 3 if is_slow else logs,
                estimators=[],
                declared=declared,
                rng=0,
            )
            raw, ours = result.find("as the design reports"), result.find("recommended")
            print(line(name, *scored(raw), *scored(ours), ours.coverage, ours.width), flush=True)
        print()
