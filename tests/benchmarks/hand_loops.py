"""What an expert would write for one experiment: a scalar numba loop that keeps only sums.

`loop` inlines a few pieces into one function, with every parameter a constant. The state has a row
for each of PULLS, TOTAL and so on, and a column for each arm. Ties go to the first arm.
"""

import math

import numba
import numpy as np

PULLS, TOTAL, INDEX, SPREAD, SEEN_PULLS, SEEN_TOTAL, DROPPED, SCORE, KEPT, ERROR = range(10)
WIDTH = 2 * math.log(10)

piece = numba.njit(inline="always", error_model="numpy")


@piece
def nothing(state, arm, t, reward):
    pass


@piece
def never(rng, state, t):
    return False


@piece
def gaussian(rng, mean, t):
    return mean + rng.standard_normal()


@piece
def bernoulli(rng, mean, t):
    return 1.0 if rng.random() < mean else 0.0


@piece
def poisson(rng, mean, t):
    count, mass = 0, math.exp(-mean)
    left = rng.random() - mass
    while left > 0:
        count += 1
        mass *= mean / count
        left -= mass
    return count


@piece
def exponential(rng, mean, t):
    return mean * rng.standard_exponential()


def loop(pick, update=nothing, *, draw=gaussian, stop=never, choose=None, score=None, opening=1):
    """A function of (rng, means, horizon, runs) that gives the mean errors and the pulls made."""

    @numba.njit(error_model="numpy", _nrt=False)
    def play(rng, means, horizon, runs, state, spare):
        n_arms, pulls = len(means), 0
        for _ in range(runs):
            for row in range(ERROR):
                for arm in range(n_arms):
                    state[row, arm] = -math.inf if row == SCORE else 0.0
            for t in range(horizon):
                arm = t % n_arms if t < opening * n_arms else pick(rng, state, t)
                reward = draw(rng, means[arm], t)
                state[PULLS, arm] += 1
                state[TOTAL, arm] += reward
                update(state, arm, t, reward)
                if score is not None:
                    mean = state[TOTAL, arm] / state[PULLS, arm]
                    value = score(mean, state[PULLS, arm], t + 1)
                    if value >= state[SCORE, arm]:
                        state[SCORE, arm], state[KEPT, arm] = value, mean
                if stop(rng, state, t + 1):
                    break
            pulls += t + 1
            for arm in range(n_arms):
                mean = state[TOTAL, arm] / max(state[PULLS, arm], 1)
                state[ERROR, arm] += (mean if score is None else state[KEPT, arm]) - means[arm]
            if choose is not None:
                spare[choose(rng, state)] += 1
        return pulls

    def run(rng, means, horizon, runs):
        state = np.zeros((ERROR + 1, len(means)))
        pulls = play(rng, means, horizon, runs, state, np.zeros(len(means)))
        return state[ERROR] / runs, pulls

    return run


def largest(value):
    """Pick the arm with the largest ``value(rng, state, arm, t)``."""
    value = piece(value)

    @piece
    def pick(rng, state, t):
        leader, best = 0, -math.inf
        for arm in range(state.shape[1]):
            candidate = value(rng, state, arm, t)
            if candidate > best:
                leader, best = arm, candidate
        return leader

    return pick


def stored(index):
    """Keep ``index(mean, pulls)`` of the arm that was pulled, for `by_index`."""
    index = piece(index)

    @piece
    def update(state, arm, t, reward):
        state[INDEX, arm] = index(state[TOTAL, arm] / state[PULLS, arm], state[PULLS, arm])

    return update


by_index = largest(lambda rng, state, arm, t: state[INDEX, arm])
greedy = stored(lambda mean, n: mean)
ucb = stored(lambda mean, n: mean + math.sqrt(WIDTH / n))
moss = stored(lambda mean, n: mean + 2 * math.sqrt(math.log(max(66 / n, 1.0)) / n))
commit = stored(lambda mean, n: math.inf if n > 10 else mean)
lil_ucb = stored(
    lambda mean, n: mean + 2.2 * math.sqrt(2.02 * math.log(math.log(1.01 * n) / 0.005) / n)
)
thompson = largest(
    lambda rng, state, arm, t: state[INDEX, arm] + state[SPREAD, arm] * rng.standard_normal()
)
beta_thompson = largest(
    lambda rng, s, arm, t: rng.beta(1 + s[TOTAL, arm], 1 + s[PULLS, arm] - s[TOTAL, arm])
)
poisson_thompson = largest(
    lambda rng, s, arm, t: rng.standard_gamma(1 + s[TOTAL, arm]) / (1 + s[PULLS, arm])
)
exponential_thompson = largest(
    lambda rng, s, arm, t: (1 + s[TOTAL, arm]) / rng.standard_gamma(1 + s[PULLS, arm])
)
ucb1 = largest(lambda rng, s, arm, t: s[INDEX, arm] + math.sqrt(2 * math.log(t) / s[PULLS, arm]))


@piece
def posterior(state, arm, t, reward):
    state[INDEX, arm] = state[TOTAL, arm] / (state[PULLS, arm] + 1)
    state[SPREAD, arm] = 1 / math.sqrt(state[PULLS, arm] + 1)


@piece
def kl_bound(mean, divergence):
    """Newton's steps from Pinsker's bound, which is several times faster than bisection."""
    if mean >= 1 or mean <= 0:
        return 1 - (1 - mean) * math.exp(-divergence)
    level = divergence - mean * math.log(mean) - (1 - mean) * math.log(1 - mean)
    q = min(mean + math.sqrt(divergence / 2), 1 - math.exp(-level / (1 - mean)))
    for _ in range(30):
        excess = -mean * math.log(q) - (1 - mean) * math.log(1 - q) - level
        step = excess * q * (1 - q) / (q - mean)
        q -= step
        if not step > 1e-7:
            break
    return q


kl_ucb = largest(lambda rng, s, arm, t: kl_bound(s[INDEX, arm], math.log(t) / s[PULLS, arm]))


@piece
def in_turn(rng, state, t):
    return t % state.shape[1]


@piece
def at_random(rng, state, t):
    return int(rng.random() * state.shape[1])


def mixed(share, one, other):
    """Follow ``one`` in this share of the rounds."""
    return piece(lambda rng, s, t: one(rng, s, t) if rng.random() < share else other(rng, s, t))


def weighted(weight):
    """Pick in proportion to ``weight(state, arm, t)``."""
    weight = piece(weight)

    @piece
    def pick(rng, state, t):
        total = 0.0
        for arm in range(state.shape[1]):
            total += weight(state, arm, t)
            state[SPREAD, arm] = total
        level, arm = rng.random() * total, 0
        while state[SPREAD, arm] <= level:
            arm += 1
        return arm

    return pick


by_weight = weighted(lambda state, arm, t: state[INDEX, arm])
softmax = stored(lambda mean, n: math.exp(mean / 0.5))
fixed_shares = weighted(lambda state, arm, t: (0.5, 0.3, 0.2)[arm])
permuted_blocks = weighted(lambda state, arm, t: (t // 6 + 1) * 2 - state[PULLS, arm])
urn = weighted(lambda state, arm, t: 1 + state[INDEX, arm])


@piece
def add_balls(state, arm, t, reward):
    for other in range(state.shape[1]):
        state[INDEX, other] += reward if other == arm else (1 - reward) / (state.shape[1] - 1)


@piece
def exp3(rng, state, t):
    n_arms, total = state.shape[1], 0.0
    for arm in range(n_arms):
        total += 1 + state[INDEX, arm]
    left, arm = rng.random(), 0
    while True:
        state[SPREAD, arm] = 0.7 * (1 + state[INDEX, arm]) / total + 0.3 / n_arms
        left -= state[SPREAD, arm]
        if left < 0 or arm == n_arms - 1:
            return arm
        arm += 1


@piece
def reweigh(state, arm, t, reward):
    if reward > 0:
        gain = 0.3 / state.shape[1] * reward / state[SPREAD, arm]
        state[INDEX, arm] = (1 + state[INDEX, arm]) * math.exp(gain) - 1


@piece
def posterior_by_batch(state, arm, t, reward):
    if (t + 1) % 12 == 0 or t < state.shape[1]:
        for other in range(state.shape[1]):
            posterior(state, other, t, reward)


@piece
def lil_ucb_stop(rng, state, t):
    for arm in range(state.shape[1]):
        if t > state.shape[1] and state[PULLS, arm] >= 1 + 9 * (t - state[PULLS, arm]):
            return True
    return False


SLRT_TIMES = np.arange(1.0, 1001)
SLRT_SPANS = SLRT_TIMES + 20
SLRT_GAPS = np.sqrt(2 * SLRT_SPANS * np.log(np.sqrt(SLRT_SPANS / 20) / 0.1 + 1))


@piece
def slrt(rng, state, t):
    return t % 2 == 0 and state[TOTAL, 0] - state[TOTAL, 1] >= SLRT_GAPS[t - 1]


@piece
def z_of(state, arm):
    gap = state[TOTAL, arm] / state[PULLS, arm] - state[TOTAL, 0] / state[PULLS, 0]
    return gap / math.sqrt(1 / state[PULLS, arm] + 1 / state[PULLS, 0])


@piece
def next_active(rng, state, t):
    chosen = 0
    for arm in range(1, state.shape[1]):
        if not state[DROPPED, arm] and state[PULLS, arm] < state[PULLS, chosen]:
            chosen = arm
    return chosen


@piece
def drop_by_z(rng, state, t):
    if t % 30:
        return False
    left = 0
    for arm in range(1, state.shape[1]):
        if z_of(state, arm) <= 0:
            state[DROPPED, arm] = 1
        left += not state[DROPPED, arm]
    return left == 0


best_mean = largest(lambda rng, state, arm, t: state[TOTAL, arm] / state[PULLS, arm])
most_pulled = largest(lambda rng, state, arm, t: state[PULLS, arm])


def vectorised_ucb(rng, means, horizon, runs):
    """The same experiment in NumPy, with all the runs side by side."""
    n_arms, starts = len(means), np.arange(runs) * len(means)
    pulls, total, index = np.zeros((3, runs * n_arms))
    for t in range(horizon):
        arm = t if t < n_arms else index.reshape(runs, n_arms).argmax(axis=1)
        cells = starts + arm
        pulls[cells] = n = pulls[cells] + 1
        total[cells] = sums = total[cells] + means[arm] + rng.standard_normal(runs)
        index[cells] = sums / n + np.sqrt(WIDTH / n)
    return (total / pulls).reshape(runs, n_arms).mean(axis=0) - means, runs * horizon
