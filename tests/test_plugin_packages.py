"""What holds for the packages in plugins/, whether or not they are installed."""

import ast
import re
from pathlib import Path

import pytest

import adaptive_bias as ab

ROOT = Path(__file__).parents[1]
TEMPLATE = ROOT / "plugins/minimal"


def test_the_tutorial_lists_the_templates_files():
    page = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
    listings = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```$", page, re.MULTILINE | re.DOTALL))
    files = [path for path in TEMPLATE.rglob("*") if path.suffix in (".py", ".toml")]
    assert files
    assert listings == {
        path.relative_to(TEMPLATE).as_posix(): path.read_text(encoding="utf-8") for path in files
    }


def library_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "ab":
            yield f"adaptive_bias.{node.attr}"


@pytest.mark.parametrize(
    "project", sorted(ROOT.glob("plugins/*/pyproject.toml")), ids=lambda p: p.parent.name
)
def test_plugins_use_only_the_public_api(project):
    used = {
        name.split(".")[1]
        for path in project.parent.glob("*/*.py")
        for name in library_names(path.read_text(encoding="utf-8"))
        if name.startswith("adaptive_bias.")
    }
    assert used
    assert used <= {*ab.__all__, "testing"}
