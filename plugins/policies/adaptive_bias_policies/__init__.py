"""Stateful policy objects, which choose and then update, as samplers."""

import adaptive_bias as ab
from adaptive_bias_policies.generic import PolicySampler
from adaptive_bias_policies.mab_wiser import MABWiser

__all__ = ["MABWiser", "PolicySampler"]


@ab.hookimpl
def adaptive_bias_rules() -> list[type[ab.Rule]]:
    # Not PolicySampler: it takes code, and an experiment file may hold only data.
    return [MABWiser]
