"""How far off a sample mean can be: the results of Shin, Ramdas and Rinaldo (arXiv 1902.00746).

The numbers of the results are the paper's, but the constants are re-derived. ``N`` is an arm's
pulls and ``m`` its sample mean at the reported time, ``μ`` its true mean, ``D`` the Bregman loss of
its tail class, and ``b`` a number of pulls that it is sure to have then. A function whose
conditions fail raises `InputError`.
"""

from adaptive_bias.theory.bounds.choice import Choice, largest_dependence, largest_information
from adaptive_bias.theory.bounds.finite_moments import (
    arm_by_arm_risk,
    chosen_bias,
    chosen_risk,
    finite_moment_risk,
    nonadaptive_risk,
    polynomial_tail_bound,
    power_risk,
    undiscounted_risk_floor,
)
from adaptive_bias.theory.bounds.sharper import sharper_risk, sharper_tail_bound
from adaptive_bias.theory.bounds.sub_psi import (
    bregman_risk,
    c_b,
    c_r,
    deviation_bound,
    exponential_tail_bound,
    nonadaptive_bregman_risk,
    stopped_bias,
    stopped_risk,
    sub_gaussian_bias,
)

__all__ = [
    "Choice",
    "arm_by_arm_risk",
    "bregman_risk",
    "c_b",
    "c_r",
    "chosen_bias",
    "chosen_risk",
    "deviation_bound",
    "exponential_tail_bound",
    "finite_moment_risk",
    "largest_dependence",
    "largest_information",
    "nonadaptive_bregman_risk",
    "nonadaptive_risk",
    "polynomial_tail_bound",
    "power_risk",
    "sharper_risk",
    "sharper_tail_bound",
    "stopped_bias",
    "stopped_risk",
    "sub_gaussian_bias",
    "undiscounted_risk_floor",
]
