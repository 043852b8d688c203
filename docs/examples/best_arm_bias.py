"""Prints the tables of docs/best-arm-identification.md. It needs plugins/best-arm installed."""

import adaptive_bias_best_arm as best_arm

import adaptive_bias as ab

DELTA, RUNS = 0.1, 40_000
EXPERIMENTS = {
    "successive elimination": best_arm.successive_elimination(DELTA),
    "LUCB": best_arm.lucb(DELTA),
    "top-two Thompson": best_arm.top_two_thompson(DELTA),
    "Track-and-Stop": best_arm.track_and_stop(DELTA),
    "Track-and-Stop, heuristic": best_arm.track_and_stop(DELTA, heuristic=True),
}
MEANS = [(1, 0), (2, 1, 0), (1, 0.5, 0), (1, 0, 0, 0, 0), (4, 0, -4)]


def gaussians(means):
    return [ab.Gaussian(mean) for mean in means]


def print_table(head, rows):
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def verdicts(experiment):
    for means in MEANS[:2]:
        yield ab.verify(experiment, len(means), claim="optimistic", rng=0).status.value
        claim, arms = "optimistic on average", gaussians(means)
        yield ab.verify(experiment, arms=arms, claim=claim, rng=0, budget=200_000).status.value


def figures(experiment):
    for means in MEANS:
        result = experiment.simulate(gaussians(means), RUNS, rng=0)
        yield f"{result.chosen_bias.text(signed=True)} ({result.stopping_time.value:.0f})"


if __name__ == "__main__":
    claims = [f"{n} arms, {how}" for n in (2, 3) for how in ("path by path", "on average")]
    for head, cells in ((claims, verdicts), (map(str, MEANS), figures)):
        print_table(["", *head], [[name, *cells(one)] for name, one in EXPERIMENTS.items()])
