"""What the rules' declarations say about each reported mean, as the risk bounds need it."""

from collections.abc import Sequence

import attrs

from adaptive_bias.rules import Design, Monotonicity
from adaptive_bias.rules.joined import declared


@attrs.frozen
class Adaptivity:
    """How one reported mean comes about: a fixed arm's, or the chosen arm's."""

    arms: Sequence[int]
    """The arms that it can belong to."""
    least_pulls: int
    """The pulls that it is sure to rest on. If 0, risks are over the runs in which it has any."""
    pulls_are_fixed: bool
    """Whether it rests on exactly ``least_pulls`` pulls in every run."""
    adaptive_pulls: bool
    """Whether the number of an arm's pulls may depend on that arm's rewards."""
    adaptive_choice: bool
    rewound: bool

    @property
    def b(self) -> int:
        """The sure least pulls, given that there is a mean.

        Whether an arm is pulled is settled before its first reward, so that does not bias it.
        """
        return max(self.least_pulls, 1)


def of_fixed_arms(design: Design, n_arms: int) -> list[Adaptivity]:
    """For each arm, whatever is chosen."""
    least, rewinder = design.least_pulls(n_arms), design.rewinder
    # If the sure pulls use up the horizon, the sampler and the stopping rule decide no count.
    is_settled = sum(least) == design.stopping.horizon()
    sampling = [design.sampler] * (n_arms > 1)
    deciding = [] if is_settled else [*sampling, design.stopping]
    if rewinder:
        # A blind rewinder can still read the order of the pulls, which the sampler decides.
        deciding = [*sampling, design.stopping, rewinder]
    claims = [declared(rule, n_arms) for rule in deciding]
    return [
        Adaptivity(
            arms=(arm,),
            least_pulls=min(least[arm], rewinder.least_kept()) if rewinder else least[arm],
            pulls_are_fixed=is_settled and not rewinder,
            adaptive_pulls=not all(claim[arm].blind for claim in claims),
            adaptive_choice=False,
            rewound=rewinder is not None,
        )
        for arm in range(n_arms)
    ]


def of_chosen_arm(design: Design, fixed: Sequence[Adaptivity]) -> Adaptivity | None:
    """For the chosen arm, if there is a chooser."""
    chooser, n_arms = design.chooser, len(fixed)
    if chooser is None:
        return None
    arms = tuple(arm for arm in range(n_arms) if chooser.can_choose(arm, n_arms))
    least = {fixed[arm].least_pulls for arm in arms}
    is_fair = set(declared(chooser, n_arms)) == {
        Monotonicity.NONADAPTIVE
    } or design.chooses_at_random(n_arms)
    return Adaptivity(
        arms=arms,
        least_pulls=min(least, default=0),
        pulls_are_fixed=len(least) == 1 and fixed[0].pulls_are_fixed,
        adaptive_pulls=any(fixed[arm].adaptive_pulls for arm in arms),
        adaptive_choice=len(arms) > 1 and not is_fair,
        rewound=design.rewinder is not None,
    )
