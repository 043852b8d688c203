"""Every built-in has an example, and docs/rules.md describes them all."""

import inspect

import catalogue
import rules_page

import adaptive_bias as ab
from adaptive_bias.rules.joined import declared


def test_every_public_rule_and_arm_has_an_example():
    public = [getattr(ab, name) for name in ab.__all__]
    concrete = {
        cls
        for cls in public
        if inspect.isclass(cls) and issubclass(cls, ab.Rule | ab.Arm) and cls is not ab.Rule
        if not inspect.isabstract(cls)
    }
    assert ab.Greedy in concrete
    missing = concrete - set(
        catalogue.by_class(catalogue.RULES + catalogue.ARMS + catalogue.DRIFTING)
    )
    assert not missing, "Add an example of each to tests/catalogue.py."


def test_the_page_is_current():
    text = rules_page.PAGE.read_text(encoding="utf-8")
    assert text == rules_page.updated(text), "Run: python tests/rules_page.py"
    for cls in catalogue.by_class(catalogue.RULES + catalogue.ARMS + catalogue.DRIFTING):
        assert f"| `{cls.__name__}(" in text


def test_declarations_at_three_arms_hold_for_more_as_the_page_says():
    for rule in catalogue.RULES:
        if catalogue.suits(rule, 3) and catalogue.suits(rule, 7):
            at_three = declared(rule, 3)
            assert declared(rule, 7) == (*at_three, *[at_three[-1]] * 4)
