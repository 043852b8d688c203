"""Every example in the README, the docs and the docstrings runs.

With UPDATE_PICTURES=1, the pictures that the examples make replace those in docs/images.
"""

import doctest
import importlib
import os
import re
import runpy
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest
from matplotlib.image import imread

import adaptive_bias as ab
from adaptive_bias.cli import execute

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TUTORIALS = sorted(ROOT.glob("docs/tutorials/*.md"))
SHOWING_OUTPUT = [ROOT / "README.md", *TUTORIALS]
# Added to each command on a page, to keep this quick. The last of a repeated option counts.
LESS_WORK = {
    **dict.fromkeys(["run", "risk", "sweep", "compare", "calibrate", "reproduce"], "--runs 1000"),
    "verify": "--budget 30000 --seed 0",
}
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
    monkeypatch.setenv("COLUMNS", "100")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path, capsys):
    # One real script, as a reader would have it, with the page's own line numbers.
    script = ""
    for above, code in blocks(page, "python"):
        script += "\n" * (above - script.count("\n")) + code
    path = tmp_path / f"{page.name}.py"
    path.write_text(script, encoding="utf-8")
    runpy.run_path(str(path), run_name="__main__")
    if page in SHOWING_OUTPUT:
        printed = capsys.readouterr().out
        for _, shown in blocks(page, "text"):
            assert is_excerpt(shown, printed), f"The page shows\n{shown}\nbut prints\n{printed}"
        for link in re.findall(r"!\[.*?\]\((.+?)\)", page.read_text(encoding="utf-8")):
            picture = page.parent / link
            if os.environ.get("UPDATE_PICTURES"):
                shutil.copy(picture.name, picture)
            assert imread(picture.name).shape == imread(picture).shape


def is_excerpt(shown, printed):
    """Whether this is part of what was printed. Three dots stand for anything."""
    pieces = (r"\s+".join(map(re.escape, piece.split())) for piece in shown.split("..."))
    return bool(re.search(r"(?<!\S)" + ".*".join(pieces) + r"(?!\S)", printed, re.DOTALL))


def test_an_excerpt_must_match_to_the_digit():
    assert is_excerpt("a 0.12\n...\nc", "title\na  0.12\nb\nc\n")
    assert not any(is_excerpt(shown, "a -0.123 c") for shown in ("a -0.12", "0.123", "c ... a"))


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda p: p.name)
def test_a_job_takes_at_most_15_lines(page):
    assert len([line for line in blocks(page, "python")[0][1].splitlines() if line]) <= 15


def commands(page):
    """The arguments of each adaptive-bias command, but for those that need a cluster."""
    text = "".join(code for _, code in blocks(page, "sh")).replace("\\\n", " ")
    lines = [line for line in text.splitlines() if line.startswith("adaptive-bias ")]
    return [shlex.split(line, comments=True)[1:] for line in lines if "--scheduler" not in line]


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_commands_run(page, capsys):
    if page.name == "plugins.md":  # Its commands are for the template's folder, once installed.
        pytest.importorskip("adaptive_bias_minimal")
        shutil.copy(ROOT / "plugins/minimal/experiment.toml", ".")
    for arguments in commands(page):
        is_refuted = "--claim" in arguments  # The pages use it to show counterexamples.
        # A search that refutes stops early, and may need its whole budget to be sure to.
        extra = "--seed 0" if is_refuted else LESS_WORK.get(arguments[0], "")
        code = execute([*arguments, *extra.split()])
        assert code == is_refuted, (arguments, capsys.readouterr().err)


def test_the_tutorials_spreadsheet_is_the_simulated_one():
    made = Path("docs/examples/checkout-test.csv")
    made.unlink()
    runpy.run_path("docs/examples/checkout_test.py")
    assert made.read_text() == (ROOT / made).read_text()
    ((_, shown),) = blocks(ROOT / "docs/tutorials/report-a-lift.md", "csv")
    assert is_excerpt(shown, made.read_text())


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
