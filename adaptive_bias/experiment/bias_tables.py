"""The tables that simulated and exact results share."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from adaptive_bias.report.document import Table

if TYPE_CHECKING:
    from adaptive_bias.experiment.exact import Exact
    from adaptive_bias.experiment.simulation import Simulation


def bias_tables(result: "Simulation | Exact", text: Callable[..., str]) -> list[Table]:
    """Each arm's figures, then those given the choice. ``text`` is like `Estimate.text`."""
    numbers, signs = range(len(result.arms)), result.prediction
    columns = {
        "arm": [f"{k} {arm}" for k, arm in enumerate(result.arms)],
        "predicted": [sign.label for sign in signs.arms],
        "bias": [text(result.bias[k], signed=True) for k in numbers],
        "MSE": [text(result.mse[k]) for k in numbers],
        "pulls": [text(result.pulls[k]) for k in numbers],
    }
    if result.never_pulled.value.any():
        columns["never pulled"] = [text(result.never_pulled[k]) for k in numbers]
    tables = [Table("", list(columns), list(zip(*columns.values(), strict=True)), 2)]
    chance, bias = result.chance_chosen, result.conditional_bias
    if chance and bias and result.chosen_bias and signs.chosen:
        rows = [
            (str(k), sign.label, text(bias[k], signed=True), text(chance[k]))
            for k, sign in enumerate(signs.conditional or ())
        ]
        rows.append(("whichever", signs.chosen.label, text(result.chosen_bias, signed=True), "1"))
        tables.append(Table("When chosen", ["arm", "predicted", "bias", "chance"], rows, 2))
    return tables
