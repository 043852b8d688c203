"""Simulates a two-week test, and writes checkout-test.csv as a spreadsheet program would save it.

Thompson sampling is updated each night. The traffic is uneven, and the true rates are known.
"""

import csv
import datetime
from pathlib import Path

import numpy as np

import adaptive_bias as ab

RATES = {"Control": 0.040, "One click": 0.047, "Short form": 0.043}
VISITORS = [5200, 4800, 4650, 4900, 4100, 2300, 2050, 5600, 5100, 4700, 9800, 4300, 2200, 1900]
FIRST_DAY = datetime.date(2026, 3, 2)

sampler = ab.Batched(ab.BetaThompson(initial_pulls=0), size=VISITORS)
test = ab.Experiment(sampler, ab.FixedHorizon(sum(VISITORS)))
run = test.simulate(map(ab.Bernoulli, RATES.values()), 1, rng=0, by_batch=False).replay(0)
day_of = np.repeat(np.arange(len(VISITORS)), VISITORS)


def cells(among):
    for arm in range(len(RATES)):
        rewards = run.rewards[among & (run.path == arm)]
        rate = f"{rewards.mean():.2%}" if len(rewards) else "#DIV/0!"
        yield from (f"{len(rewards):,}", f"{rewards.sum():,.0f}", rate)


rows = [
    ["Checkout test (simulated data)", *[""] * 3 * len(RATES)],
    ["", *(cell for label in RATES for cell in (label, "", ""))],
    ["Date", *["Visitors", "Orders", "Rate"] * len(RATES)],
    *([FIRST_DAY + datetime.timedelta(day), *cells(day_of == day)] for day in range(len(VISITORS))),
    ["Total", *cells(day_of >= 0)],
]
with Path(__file__).with_name("checkout-test.csv").open("w", encoding="utf-8", newline="") as file:
    csv.writer(file, lineterminator="\n").writerows(rows)
