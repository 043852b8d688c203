"""Top-two Thompson sampling, for Gaussian arms with a flat prior."""

import math

import attrs

import adaptive_bias as ab
from adaptive_bias_best_arm import fields
from adaptive_bias_best_arm.explorer import Explorer
from adaptive_bias_best_arm.normal_tail import draw_above, log_tail

_MAX_TRIES_PER_ARM = 50


@attrs.frozen
class TopTwoThompson(Explorer):
    """Draws a leader from the posterior, and pulls it with chance ``beta``.

    Otherwise it pulls a challenger: the best arm of a second draw, given that it is another arm.
    """

    beta: float = attrs.field(default=0.5, validator=fields.chance)
    sd: float = attrs.field(default=1.0, validator=fields.spread)

    def _best_draw(
        self, history: ab.History, random: ab.Random, skipped: tuple[int, int]
    ) -> tuple[int, float]:
        """The best arm of a posterior draw that leaves out two arms, and its value."""
        best, highest = -1, -math.inf
        for arm in range(history.n_arms):
            if arm != skipped[0] and arm != skipped[1]:
                draw = random.normal(history.mean(arm), self.sd / math.sqrt(history.pulls(arm)))
                if draw > highest:
                    best, highest = arm, draw
        return best, highest

    def _lead(self, history: ab.History, leader: int, arm: int) -> float:
        """By how many posterior standard deviations the leader's mean is ahead of the arm's."""
        spread = self.sd * math.sqrt(1 / history.pulls(leader) + 1 / history.pulls(arm))
        return (history.mean(leader) - history.mean(arm)) / spread

    def _challenger(self, history: ab.History, random: ab.Random, leader: int) -> int:
        # Redrawing until the leader loses takes ever longer as the posterior settles. This has the
        # same law: propose an arm by its chance of beating the leader, draw given that it does,
        # and accept if it beats the rest too. At least one try in K - 1 succeeds on average.
        rival = leader
        for _ in range(_MAX_TRIES_PER_ARM * history.n_arms):
            highest = -math.inf
            for arm in range(history.n_arms):
                if arm != leader:
                    key = log_tail(self._lead(history, leader, arm)) - math.log(
                        random.exponential()
                    )
                    if key > highest:
                        rival, highest = arm, key
            # The rival's posterior, split into its part in the difference and an independent rest.
            share = history.pulls(leader) / (history.pulls(leader) + history.pulls(rival))
            z = math.sqrt(share) * draw_above(self._lead(history, leader, rival), random)
            z += math.sqrt(1 - share) * random.normal()
            value = history.mean(rival) + z * self.sd / math.sqrt(history.pulls(rival))
            if value >= self._best_draw(history, random, (leader, rival))[1]:
                break
        return rival

    def select(self, history: ab.History, random: ab.Random) -> int:
        if history.n_arms == 2:
            # The same law from one uniform, which makes the draw monotone.
            chance_best = math.exp(log_tail(self._lead(history, 1, 0)))
            return 0 if random.bernoulli(0.5 + (2 * self.beta - 1) * (chance_best - 0.5)) else 1
        leader, _ = self._best_draw(history, random, (-1, -1))
        if history.n_arms == 1 or random.bernoulli(self.beta):
            return leader
        return self._challenger(history, random, leader)

    def monotonicity(self, arm: int, n_arms: int) -> ab.Monotonicity:
        if n_arms > 2:
            return ab.Monotonicity.UNKNOWN
        # Whenever two runs have equal counts, the raised one gives the arm a higher chance if
        # beta > 1/2 and a lower one if beta < 1/2. So their counts never cross.
        if self.beta == 0.5:
            return ab.Monotonicity.NONADAPTIVE
        return ab.Monotonicity.towards(1 if self.beta > 0.5 else -1)
