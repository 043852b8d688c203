"""Putting a third party's word to the test before a prediction rests on it."""

from collections.abc import Sequence

import attrs

from adaptive_bias.engine.seeds import Seedlike
from adaptive_bias.theory.prediction import Basis, Prediction, Sign, SignPrediction
from adaptive_bias.verification.report import Status
from adaptive_bias.verification.verify import verify


def verified(prediction: Prediction, rng: Seedlike) -> Prediction:
    """The prediction with a verification, and without the signs that this undermines."""
    signs = [*prediction.arms, *(prediction.conditional or ())]
    if all(sign.basis in (Basis.PROVED, Basis.NONE) for sign in signs):
        note = "No sign rests on anything but proof, so nothing needed verifying."
        if any(sign.basis is Basis.NONE for sign in signs):
            note = (
                "No sign rests on a declaration, so nothing was verified. For a rule that declares "
                "nothing, verify(rule, n_arms) lists what it could declare."
            )
        return attrs.evolve(prediction, assumptions=(*prediction.assumptions, note))
    report = verify(prediction.design, len(prediction.arms), arms=prediction.distributions, rng=rng)
    assumptions = (*prediction.assumptions, f"Verification: {report.summary}")
    prediction = attrs.evolve(prediction, assumptions=assumptions, verification=report)
    if report.status is not Status.REFUTED:
        return prediction
    doubted = SignPrediction(Sign.UNDETERMINED, Basis.NONE, report.summary)

    def trusted(some: Sequence[SignPrediction]) -> tuple[SignPrediction, ...]:
        return tuple(s if s.basis in (Basis.PROVED, Basis.NONE) else doubted for s in some)

    return attrs.evolve(
        prediction,
        arms=trusted(prediction.arms),
        conditional=prediction.conditional and trusted(prediction.conditional),
        chosen=trusted([prediction.chosen])[0] if prediction.chosen else None,
    )
