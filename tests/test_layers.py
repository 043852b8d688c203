"""Imports point one way."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "adaptive_bias"

# Each may import only what comes after it. A new package needs a place here.
LAYERS = [
    "__main__",
    "cli",
    "testing",
    "results",
    "saved_results",
    "reproduction",
    "experiment_files",
    "planning",
    "analysis",
    "experiment",
    "verification",
    "registry",
    "theory",
    "logs",
    "engine",
    "report",
    "rules",
    "arms",
    "randomness",
    "elementary",
    "compilable",
    "parameterised",
    "parameters",
    "errors",
    "version",
]


def imported(source, package):
    """The layers that a module imports, even inside functions. "" is the public surface."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = package[: len(package) - node.level + 1] if node.level else []
            module = [*parents, *(node.module.split(".") if node.module else [])]
            names += [[*module, alias.name] for alias in node.names]
    return {"".join(name[1:2]) for name in names if name[0] == "adaptive_bias"}


@pytest.mark.parametrize(
    ("source", "layer"),
    [
        ("import adaptive_bias.cli.options", "cli"),
        ("def f():\n    from adaptive_bias import cli", "cli"),
        ("from ..cli import main", "cli"),
        ("from . import base", "rules"),
        ("import adaptive_bias as ab", ""),
    ],
)
def test_every_form_of_import_is_seen(source, layer):
    assert imported(source, ["adaptive_bias", "rules"]) == {layer}


def test_imports_point_down():
    upward = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        assert parts[1] in LAYERS, f"Give {parts[1]} a place in LAYERS."
        allowed = LAYERS[LAYERS.index(parts[1]) :]
        found = imported(path.read_text(encoding="utf-8"), parts[:-1])
        upward += [f"{'.'.join(parts)} imports {name!r}" for name in found if name not in allowed]
    assert not upward
