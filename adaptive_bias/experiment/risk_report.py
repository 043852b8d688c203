"""The tables and sentences that a `Risk` prints."""

import math
from collections.abc import Iterator, Sequence

from adaptive_bias.report.document import Bullets, Table
from adaptive_bias.report.estimate import Estimate
from adaptive_bias.report.result import arms_text, listed
from adaptive_bias.theory.risks import FORMULAS, ArmRisk, Bound

MOST_BOUND_TABLES = 8

_SQUARED = ("mse", "normalised_l2", "log_l2", "loglog_l2", "l2r")
_BREGMAN = ("bregman", "normalised_bregman", "loglog_bregman", "bregman_r")


def _label(row: ArmRisk) -> str:
    return "chosen" if row.arm is None else str(row.arm)


def _text(figure: Estimate | None, *, signed: bool = False) -> str:
    return "-" if figure is None else figure.text(signed=signed)


def _who(rows: Sequence[ArmRisk]) -> str:
    fixed = [row.arm for row in rows if row.arm is not None]
    return listed([arms_text(fixed)] * bool(fixed) + ["the chosen arm"] * (len(fixed) < len(rows)))


def bias_table(rows: Sequence[ArmRisk]) -> Table:
    """Each measured bias, beside the interval that theory gives it."""
    lines = []
    for row in rows:
        span = row.bias_interval
        source = listed(span.sources or ["no result"]) + " (estimate)" * span.is_estimate
        ends = (f"{end:+.3g}" if end else "0" for end in (span.low, span.high))
        lines.append((_label(row), source, " to ".join(ends), _text(row.bias, signed=True)))
    return Table("Bias", ["arm", "interval from", "interval", "measured"], lines, 2)


def measure_tables(rows: Sequence[ArmRisk]) -> Iterator[Table]:
    """The measured risks and sample sizes."""
    bregman = "Bregman risks" + " (D is the KL divergence)" * all(row.kl for row in rows)
    for title, names in (("Squared-error risks", _SQUARED), (bregman, _BREGMAN)):
        if shown := [name for name in names if any(getattr(row, name) for row in rows)]:
            lines = [[_label(row), *(_text(getattr(row, name)) for name in shown)] for row in rows]
            yield Table(title, ["arm", *(FORMULAS[name] for name in shown)], lines)
    lines = []
    for row in rows:
        sizes = row.sizes
        figures = [row.n_eff, sizes.effective(2) if sizes else None]
        figures += [
            sizes.effective(1, discount) if sizes and sizes.can_discount else None
            for discount in ("log", "loglog")
        ]
        lines.append([_label(row), str(row.adaptivity.least_pulls), *map(_text, figures)])
    columns = ["arm", "sure pulls b", "n_eff", "n_eff,2", "of N/log N", "of N/loglog N"]
    yield Table("Effective sample sizes", columns, lines)


def _bound_line(bound: Bound) -> list[str]:
    remarks = ["equality"] * bound.is_equality
    if bound.is_estimate:
        remarks.append(f"estimate from {listed(bound.estimated_from)}")
    if bound.sure_value is not None:
        remarks.append(f"surely {bound.sure_value:.4g}")
    slack = f"{bound.slack:,.1f}" if math.isfinite(bound.slack) else "-"
    figures = [f"{bound.value:.4g}", bound.measured.text(), slack]
    return [bound.name, FORMULAS[bound.risk], "; ".join(remarks), *figures]


def bound_tables(rows: Sequence[ArmRisk]) -> Iterator[Table | str]:
    """A table for the chosen arm, and for each of the first few arms."""
    bounded = sorted((row for row in rows if row.bounds), key=lambda row: row.arm is not None)
    columns = ["result", "risk", "remarks", "bound", "measured", "ratio"]
    for row in bounded[:MOST_BOUND_TABLES]:
        title = f"Bounds for {_who([row])}, the tightest first"
        yield Table(title, columns, [_bound_line(bound) for bound in row.bounds], 3)
    if not bounded:
        yield "No bound applies."
    elif hidden := bounded[MOST_BOUND_TABLES:]:
        yield f"The bounds for {_who(hidden)} are not shown. The result and its JSON hold them."


def refusals(rows: Sequence[ArmRisk]) -> Bullets:
    """Why results do not apply, with those that share a reason together."""
    alike: dict[tuple[str, tuple[str, ...]], list[ArmRisk]] = {}
    for row in rows:
        by_reason: dict[str, list[str]] = {}
        for name, reason in row.refused.items():
            by_reason.setdefault(reason, []).append(name)
        for reason, names in by_reason.items():
            alike.setdefault((reason, tuple(names)), []).append(row)
    items = [f"{'; '.join(names)}, for {_who(who)}: {why}" for (why, names), who in alike.items()]
    return Bullets("Results that do not apply", items)
