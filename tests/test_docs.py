"""Every example in the README, the docs and the docstrings runs."""

import doctest
import importlib
import re
import runpy
import shutil
import textwrap
from pathlib import Path

import pytest

import adaptive_bias as ab

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WITH_DOCTESTS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("adaptive_bias/**/*.py"))
    if re.search(r"^\s*>>> ", path.read_text(encoding="utf-8"), re.MULTILINE)
]


def blocks(page, language):
    """Each fenced block in this language, with the number of lines above it."""
    text = page.read_text(encoding="utf-8")
    fence = rf"^ *```{language}\n(.*?)^ *```$"
    return [
        (text.count("\n", 0, found.start(1)), textwrap.dedent(found[1]))
        for found in re.finditer(fence, text, re.MULTILINE | re.DOTALL)
    ]


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    from matplotlib import pyplot

    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path):
    # One real script, as a reader would have it, with the page's own line numbers.
    script = ""
    for above, code in blocks(page, "python"):
        script += "\n" * (above - script.count("\n")) + code
    path = tmp_path / f"{page.name}.py"
    path.write_text(script, encoding="utf-8")
    runpy.run_path(str(path), run_name="__main__")


@pytest.mark.parametrize("name", WITH_DOCTESTS)
def test_docstring_examples_hold(name):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    outcome = doctest.testmod(importlib.import_module(name), optionflags=flags, verbose=False)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("path", sorted(ROOT.glob("docs/examples/*.toml")), ids=lambda p: p.name)
def test_example_files_run(path):
    file = ab.read_experiment(path)
    assert file.predict().arms
    if not isinstance(file.arms, int):
        assert file.simulate(200).stopping_time.value >= 1


def test_experiment_files_on_pages_can_be_read(tmp_path):
    files = [code for p in PAGES for _, code in blocks(p, "toml") if code.startswith("format")]
    assert files
    for code in files:
        (tmp_path / "page.toml").write_text(code, encoding="utf-8")
        ab.read_experiment("page.toml").predict()


def test_the_readme_shows_what_make_run_prints():
    printed = ab.read_experiment("docs/examples/ucb.toml").simulate().document().as_text(100)
    assert blocks(ROOT / "README.md", "text")[0][1] in printed


def test_every_key_of_a_result_is_documented():
    page = (ROOT / "docs/file-formats.md").read_text(encoding="utf-8")
    data = ab.read_experiment("docs/examples/ucb.toml").simulate(10).to_dict()
    assert [key for key in [*data, *data["prediction"]] if f"`{key}`" not in page] == []
