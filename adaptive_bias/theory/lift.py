"""The sign of the bias of a lift: an arm's reported mean less the control's.

Over all runs that bias is a difference of two biases, so it has a sign when they point apart.
Nothing here is conditional on a choice, since the theorem does not give the control's bias in the
runs that choose another arm.
"""

import attrs

from adaptive_bias.parameters import check_whole
from adaptive_bias.theory.prediction import Basis, Prediction, Sign, SignPrediction

_DIRECTION = {Sign.ZERO: 0, Sign.POSITIVE: 1, Sign.NEGATIVE: -1}
_ITSELF = SignPrediction(Sign.ZERO, Basis.PROVED, "The control has no lift over itself.")
_UNPULLED = SignPrediction(
    Sign.UNDETERMINED,
    Basis.NONE,
    "An arm may go unpulled, and keeping only the runs that have a lift can bias the other mean.",
)


def _difference(own: SignPrediction, control: SignPrediction) -> SignPrediction:
    reason = f"It is this bias ({own.sign.value}) less the control's ({control.sign.value})."
    if Sign.UNDETERMINED in (own.sign, control.sign):
        return SignPrediction(Sign.UNDETERMINED, Basis.NONE, reason)
    pushes = {_DIRECTION[own.sign], -_DIRECTION[control.sign]} - {0}
    if len(pushes) > 1:
        return SignPrediction(Sign.UNDETERMINED, Basis.NONE, f"{reason} Either may be the larger.")
    sign = (Sign.ZERO, Sign.POSITIVE, Sign.NEGATIVE)[sum(pushes)]
    return SignPrediction(sign, max(own.basis, control.basis, key=list(Basis).index), reason)


def with_lifts(prediction: Prediction, control: int | None) -> Prediction:
    """The prediction, with the sign for each absolute lift over the control if there is one."""
    if control is None:
        return prediction
    n_arms = len(prediction.arms)
    control = check_whole("control", control, most=n_arms - 1)
    least, baseline = prediction.design.acting.least_pulls(n_arms), prediction.arms[control]

    def of_arm(arm: int) -> SignPrediction:
        if arm == control:
            return _ITSELF
        own = prediction.arms[arm]
        # If no rule responds to either arm, their rewards do not decide which runs have a lift.
        is_ignored = own.sign is baseline.sign is Sign.ZERO
        is_defined = least[arm] and least[control]
        return _difference(own, baseline) if is_defined or is_ignored else _UNPULLED

    chosen = prediction.chosen
    if chosen:
        # A run that chooses the control has no lift and no error, so the difference still holds.
        chosen = _difference(chosen, baseline) if min(least) else _UNPULLED
    lift = tuple(map(of_arm, range(n_arms)))
    return attrs.evolve(prediction, control=control, lift=lift, chosen_lift=chosen)
