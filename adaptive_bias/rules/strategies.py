"""The built-in declarations about whole strategies."""

import attrs

from adaptive_bias.rules.choosers import MostPulled
from adaptive_bias.rules.design import Design, Strategy
from adaptive_bias.rules.monotonicity import Monotonicity
from adaptive_bias.rules.samplers.ucb import LilUCB
from adaptive_bias.rules.stopping.counts import LilUCBStop


@attrs.frozen
class LilUCBStrategy(Strategy):
    """lil'UCB's own sampler, stopping rule and choice are increasing. A horizon breaks this."""

    @property
    def name(self) -> str:
        return "lil'UCB (Corollary 8)"

    def monotonicity(self, design: Design, arm: int, n_arms: int) -> Monotonicity:
        # Exact types, since a subclass may decide differently.
        kinds = [type(rule) for rule in (design.sampler, *design.stopping.parts, design.chooser)]
        if kinds == [LilUCB, LilUCBStop, MostPulled]:
            return Monotonicity.OPTIMISTIC
        return Monotonicity.UNKNOWN
