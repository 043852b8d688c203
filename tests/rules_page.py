"""Writes the tables of docs/rules.md from the rules' own docstrings and declarations.

Run `python tests/rules_page.py` after adding or changing a built-in.
"""

import inspect
import re
from pathlib import Path

import attrs
import catalogue

import adaptive_bias as ab
from adaptive_bias.report.result import arms_text
from adaptive_bias.rules.joined import declared

PAGE = Path(__file__).parents[1] / "docs" / "rules.md"
KINDS = {kind.__name__: kind for kind in (ab.Sampler, ab.StoppingRule, ab.Chooser, ab.Rewinder)}


def signature(cls):
    def shown(field):
        return field.alias + ("" if field.default is attrs.NOTHING else f"={field.default!r}")

    fields = [field for field in attrs.fields(cls) if field.init]
    by_place = [shown(field) for field in fields if not field.kw_only]
    by_name = [shown(field) for field in fields if field.kw_only]
    return f"`{cls.__name__}({', '.join(by_place + ['*'] * bool(by_name) + by_name)})`"


def description(cls):
    prose = inspect.getdoc(cls).partition("\nParameters\n")[0]
    return " ".join(prose.split()).replace("``", "`").replace("|", r"\|")


def declaration(examples, n_arms):
    rule = next((rule for rule in examples if catalogue.suits(rule, n_arms)), None)
    if rule is None:
        return "refused"
    arms = {}
    for arm, claim in enumerate(declared(rule, n_arms)):
        arms.setdefault(claim.value, []).append(arm)
    if len(arms) == 1:
        return next(iter(arms))
    return "; ".join(f"{arms_text(numbers)}: {claim}" for claim, numbers in arms.items())


def table(name):
    if name == "Arm":
        head = ["Arm", "Rewards"]
        rows = [
            [signature(cls), description(cls)]
            for cls in catalogue.by_class(catalogue.ARMS + catalogue.DRIFTING)
        ]
    else:
        head = ["Rule", "What it does", "2 arms", "3 or more arms"]
        rows = [
            [signature(cls), description(cls), declaration(examples, 2), declaration(examples, 3)]
            for cls, examples in catalogue.by_class(catalogue.of_kind(KINDS[name])).items()
        ]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *rows))


def updated(text):
    return re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{table(found[2])}\n{found[3]}",
        text,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
