"""How a case runs its designs."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np

from adaptive_bias.arms import Arm
from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.moments import Moments
from adaptive_bias.engine.seeds import seed_from
from adaptive_bias.experiment import Experiment, Simulation
from adaptive_bias.experiment.settings import Settings
from adaptive_bias.rules import Design


@attrs.frozen
class Simulated:
    """What is needed to repeat one of a case's simulations."""

    design: Design
    arms: Sequence[Arm]
    seed: int


@attrs.frozen
class Simulator:
    """Simulates with the user's settings. Each simulation is independent of the others."""

    runs: int
    seeds: np.random.Generator
    workers: int | None
    simulated: list[Simulated] = attrs.Factory(list)

    def _new_seed(self, experiment: Experiment, arms: Sequence[Arm]) -> int:
        self.simulated.append(Simulated(experiment, arms, seed_from(self.seeds)))
        return self.simulated[-1].seed

    def __call__(self, experiment: Experiment, arms: Sequence[Arm]) -> Simulation:
        seed = self._new_seed(experiment, arms)
        return experiment.simulate(arms, self.runs, rng=seed, workers=self.workers)

    def moments(
        self, experiment: Experiment, arms: Sequence[Arm], of: Callable[[Outcomes], Moments]
    ) -> Moments:
        """Statistics of the case's own, summed chunk by chunk so that no run is kept."""
        experiment.check(arms)
        settings = Settings(self.runs, self._new_seed(experiment, arms), self.workers)
        return settings.total(settings.program(experiment, arms), of)
