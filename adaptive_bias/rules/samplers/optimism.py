"""The declaration that samplers with a clock or fresh noise share."""

from adaptive_bias.rules.monotonicity import Monotonicity


def optimistic_with_two_arms(n_arms: int) -> Monotonicity:
    """Optimistic path by path with two arms, and only on average with more.

    The proof needs the other arms to be pulled in the same order whatever one arm does. That is
    automatic with two arms, but fails with more if the rule reads the round or draws afresh.
    """
    return Monotonicity.towards(1, on_average=n_arms > 2)
