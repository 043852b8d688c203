"""The measured risks of one reported mean, and a bound set beside one of them."""

import math
from collections.abc import Mapping, Sequence

import attrs

from adaptive_bias.errors import InputError, suggestion
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.theory.adaptivity import Adaptivity
from adaptive_bias.theory.sample_sizes import SampleSizes

FORMULAS = {
    "absolute_bias": "|bias|",
    "mse": "E e²",
    "normalised_l2": "E N e²",
    "log_l2": "E N e²/log N",
    "loglog_l2": "E N e²/loglog N",
    "l2r": "(E |e|^2r)^(1/r)",
    "bregman": "E D",
    "normalised_bregman": "E N D",
    "loglog_bregman": "E N D/loglog N",
    "bregman_r": "(E D^r)^(1/r)",
}
"""Each attribute of `Measures` that can be bounded. e is the error and D its Bregman loss."""


@attrs.frozen(eq=False, kw_only=True)
class Measures:
    """Simulated risks at the reported time, over the runs in which there is a mean.

    A discounted risk is None if any of those runs had under 3 pulls, a Bregman risk is None
    unless the tails are sub-ψ, and everything is None if there are no such runs.
    """

    share_with_mean: Estimate
    sizes: SampleSizes | None = None
    bias: Estimate | None = None
    mse: Estimate | None = None
    normalised_l2: Estimate | None = None
    log_l2: Estimate | None = None
    loglog_l2: Estimate | None = None
    l2r: Estimate | None = None
    bregman: Estimate | None = None
    normalised_bregman: Estimate | None = None
    loglog_bregman: Estimate | None = None
    bregman_r: Estimate | None = None
    kl: Estimate | None = None
    """``E KL(m, μ)``, which is the Bregman risk. None outside exponential families."""

    @property
    def absolute_bias(self) -> Estimate | None:
        """The size of the bias."""
        return Estimate(abs(self.bias.value), self.bias.se) if self.bias else None

    @property
    def n_eff(self) -> Estimate | None:
        """``1 / E[1/N]``. `sizes` has the other effective sample sizes."""
        return self.sizes.effective() if self.sizes else None


@attrs.frozen(eq=False, kw_only=True)
class Bound:
    """An upper bound on one risk, and that risk as measured."""

    name: str
    arm: int | None
    """None for the chosen arm."""
    risk: str
    """The attribute of `Measures` that it bounds."""
    value: float
    measured: Estimate
    estimated_from: Sequence[str] = ()
    """The simulated figures that went into the value, if any did."""
    sure_value: float | None = None
    """For an estimate, a looser value that needs no simulation, if there is one."""
    is_equality: bool = False
    """Whether the risk equals the value, so that noise puts it above half the time."""
    limits: tuple[float, float] | None = None
    """For a bound on the bias, its least and greatest value. They need not be symmetric."""

    @property
    def is_estimate(self) -> bool:
        """Whether the value is itself subject to Monte Carlo error."""
        return bool(self.estimated_from)

    @property
    def slack(self) -> float:
        """The bound as a multiple of the measured risk."""
        if self.measured.value == 0:
            return math.inf if self.value else 1.0
        return float(self.value / self.measured.value)


@attrs.frozen
class BiasInterval:
    """Where theory puts the true bias. It is not a confidence interval."""

    low: float
    high: float
    sources: Sequence[str]
    """The sign and the bounds that set its ends."""
    is_estimate: bool


@attrs.frozen(eq=False, kw_only=True)
class ArmRisk(Measures):
    """The measured risks of a fixed arm or of the chosen arm, and what theory says of them."""

    arm: int | None
    """None for the chosen arm."""
    adaptivity: Adaptivity
    bounds: Sequence[Bound]
    """Those that apply, the tightest first."""
    refused: Mapping[str, str]
    """Each result that does not apply, and why."""
    bias_interval: BiasInterval

    def bound(self, name: str, risk: str | None = None) -> Bound:
        """One bound by name. A result that bounds several risks needs the ``risk`` too."""
        named = {bound.risk: bound for bound in self.bounds if bound.name == name}
        if risk in named or (risk is None and len(named) == 1):
            return named[risk or next(iter(named))]
        if named:
            raise InputError(f"risk is {risk!r}. For {name}, give one of: {', '.join(named)}.")
        if name in self.refused:
            raise InputError(f"{name} does not apply. {self.refused[name]}")
        known = [*self.refused, *(bound.name for bound in self.bounds)]
        raise InputError(f"There is no result {name!r}. {suggestion(str(name), known)}")
