"""A small result of every kind. Run this file to store those that tests/saved/ still lacks.

A stored file stands for the files that users hold: never replace or edit one.
"""

from pathlib import Path

import adaptive_bias as ab
from adaptive_bias import registry
from adaptive_bias.registry.listing import Listing
from adaptive_bias.report.result import RESULT_FORMAT
from adaptive_bias.reproduction.runner import reproduce
from adaptive_bias.verification.report import Verifications

SAVED = Path(__file__).parent / "saved"
DESIGN = ab.Experiment(ab.Greedy(), ab.FixedHorizon(12), ab.BestMean())
ARMS = [ab.Bernoulli(0.4), ab.Bernoulli(0.6)]
LOG = ab.Log.of_pulls([0, 1] * 50, [0, 1, 1, 1, 0] * 20, n_arms=2, is_binary=True)


def _refuted():
    return ab.verify(ab.Greedy(), 2, claim=ab.Monotonicity.PESSIMISTIC, budget=2000, rng=0)


def _simulation():
    return DESIGN.simulate(ARMS, 40, rng=0, control=0, reduce_variance=True)


_PLAIN = ab.Experiment(ab.Greedy(), ab.FixedHorizon(12))
_IN_TURN = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(100), ab.BestMean())
_FEW = ("UCB", "Gaussian", "SLRT")
EXAMPLES = {
    "prediction": lambda: DESIGN.predict(ARMS, control=0),
    "simulation": _simulation,
    "run": lambda: _simulation().replay(3),
    "exact": lambda: DESIGN.exact(ARMS),
    "breakdown": lambda: DESIGN.breakdown(ARMS, 40, rng=0),
    "risk": lambda: DESIGN.risk(ARMS, 40, rng=0),
    "consistency": lambda: ab.consistency(DESIGN, ARMS, [6, 12], 40, rng=0),
    "sweep": lambda: ab.sweep(_PLAIN, ARMS, {"stopping.n": [6, 12]}, 40, rng=0, show=["bias"]),
    "comparison": lambda: ab.compare({"a": _PLAIN, "b": DESIGN}, ARMS, 40, rng=0, show=["bias"]),
    "calibration": lambda: ab.calibrate(
        _PLAIN, ARMS[:1], "stopping.n", [4, 6], 5, 40, quantity="stopping_time", rng=0
    ),
    "analysis": lambda: ab.analyze(LOG, _IN_TURN, control="0", estimator="HybridWinner"),
    "estimator_comparison": lambda: ab.compare_estimators(
        DESIGN, ARMS, 5, estimators=["Raw"], recommended=False, rng=0
    ),
    "verification": _refuted,
    "verifications": lambda: Verifications(ab.Status.REFUTED, [_refuted()]),
    "counterexample": lambda: _refuted().counterexample,
    "plugins": lambda: Listing.of(
        registry.Catalogue(tuple(e for e in registry.installed().entries if e.name in _FEW))
    ),
    "reproduction": lambda: reproduce(["example-1"], runs=1000, rng=0),
}

if __name__ == "__main__":
    folder = SAVED / f"format-{RESULT_FORMAT}"
    folder.mkdir(exist_ok=True)
    for kind, make in EXAMPLES.items():
        if not (path := folder / f"{kind}.json").exists():
            make().to_json(path)
