"""What an expert would write for one experiment: a scalar numba loop that keeps only sums."""

import math

import numba
import numpy as np

WIDTH = 2 * math.log(10)


@numba.njit(inline="always")
def greedy(total, pulls):
    return total / pulls, 0.0


@numba.njit(inline="always")
def ucb(total, pulls):
    return total / pulls + math.sqrt(WIDTH / pulls), 0.0


@numba.njit(inline="always")
def thompson(total, pulls):
    return total / (pulls + 1), 1 / math.sqrt(pulls + 1)


def gaussian_loop(summary, noisy):
    """A loop over unit Gaussian arms. ``summary`` gives an arm's index, and its noise's size."""

    @numba.njit(error_model="numpy")
    def mean_errors(rng, means, horizon, runs):
        state = np.zeros((5, len(means)))
        pulls, totals, centres, spreads, errors = state[0], state[1], state[2], state[3], state[4]
        for _ in range(runs):
            state[:2] = 0
            for t in range(horizon):
                pick, top = t, -math.inf
                for arm in range(len(means) if t >= len(means) else 0):
                    score = centres[arm]
                    if noisy:
                        score += spreads[arm] * rng.standard_normal()
                    if score > top:
                        pick, top = arm, score
                pulls[pick] += 1
                totals[pick] += means[pick] + rng.standard_normal()
                centres[pick], spreads[pick] = summary(totals[pick], pulls[pick])
            for arm in range(len(means)):
                errors[arm] += totals[arm] / pulls[arm] - means[arm]
        return errors / runs

    return mean_errors
