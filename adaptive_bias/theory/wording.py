"""Predicted signs in sentences, which keep apart what is proved, declared and only expected."""

import re
from collections.abc import Iterable

from adaptive_bias.report.document import Table
from adaptive_bias.report.page import Block, Facts
from adaptive_bias.report.result import listed, numbered
from adaptive_bias.theory.prediction import Basis, Prediction, Sign, SignPrediction

PAPER = "Shin, Ramdas and Rinaldo (NeurIPS 2019, arXiv 1905.11397)"

_SIGNS = {Sign.NEGATIVE: "at most zero", Sign.POSITIVE: "at least zero", Sign.ZERO: "zero"}
_CLAIMS = {
    Basis.PROVED: "The bias is proved to be {}.",
    Basis.DECLARED: "If what third parties declare of their own rules is true, the bias is {}.",
    Basis.EXPECTED: "The bias is expected, but not proved, to be {}.",
}
_MEANINGS = {
    Basis.PROVED: "It follows from a theorem, and from properties proved for the built-in rules.",
    Basis.DECLARED: "It follows from a theorem, if a third party's word on its own rule is true.",
    Basis.EXPECTED: "It rests on a property that holds only on average, or on a condition that "
    "these arms may not meet. It is not guaranteed.",
    Basis.NONE: "The theory gives no sign. That does not mean that there is no bias.",
}


def signs_in_words(signs: Iterable[tuple[str, SignPrediction]]) -> str:
    """A sentence for each basis, about the means that are named."""
    whose: dict[Basis, dict[Sign, list[str]]] = {basis: {} for basis in Basis}
    for who, one in signs:
        basis = Basis.NONE if one.sign is Sign.UNDETERMINED else one.basis
        who = re.sub(r"(.*), less", r"the lift of \1 over", who).replace(", if", " when")
        whose[basis].setdefault(one.sign, []).append(f"for {who}")
    said = [
        claim.format(
            "; and ".join(f"{_SIGNS[sign]} {listed(who)}" for sign, who in whose[basis].items())
        )
        for basis, claim in _CLAIMS.items()
        if whose[basis]
    ]
    if unknown := [who for names in whose[Basis.NONE].values() for who in names]:
        said.append(f"The theory leaves the sign undetermined {listed(unknown)}.")
    return " ".join(said)


def signs_for_methods(prediction: Prediction) -> str:
    """Where the signs come from, what they are and what they assume, for a paper."""
    return (
        f"The sign of the sample means' bias was predicted from the theory of {PAPER}. "
        f"{signs_in_words(prediction.grouped())} "
        f"{numbered('The predictions assume the following', prediction.conditions)}"
    )


def signs_and_reasons(prediction: Prediction) -> list[Block]:
    """Each sign with its reason, and what the words for their bases mean."""
    signs = list(prediction.grouped())
    rows = [(who, one.label, one.reason) for who, one in signs]
    used = {one.basis for _, one in signs}
    meanings = {
        ("undetermined" if basis is Basis.NONE else basis.value).capitalize(): meaning
        for basis, meaning in _MEANINGS.items()
        if basis in used
    }
    return [
        Table("", ["sample mean of", "sign of its bias", "why"], rows, labels=3),
        Facts(meanings),
        f"Theorems are numbered as in {PAPER}.",
    ]
