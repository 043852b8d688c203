"""What the manual says of the code is so. `make docs` checks its links and its API reference."""

import ast
import pkgutil
import re
from pathlib import Path

import pytest
from test_layers import LAYERS

import adaptive_bias as ab

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "adaptive_bias"

LIMITS = {
    "Pulls in a run with no horizon": "engine.play:SAFETY_LIMIT",
    "The same, if a rule or arm runs as Python": "engine.play:SAFETY_LIMIT_WITH_PYTHON",
    "Pulls in any run": "parameters:MAX_PULLS",
    "Arms": "arms.scipy_arm:MAX_ARMS",
    "Runs": "experiment.settings:MAX_RUNS",
    "Runs times arms, with `keep_runs`": "experiment.simulation:MAX_KEPT_CELLS",
    "Workers": "experiment.settings:MAX_WORKERS",
    "Stopping rules joined in one": "rules.joined:MAX_STOPPING_RULES",
    "One run's path, for a rule that reads it": "engine.allocation:MAX_PATH_BYTES",
    "Scratch numbers for a rule": "engine.program:MAX_SCRATCH",
    "Size of a parameter or a reward": "parameters:MAX_MAGNITUDE",
    "Batches drawn whole in a run": "engine.leaping:MAX_LEAPS",
    "Scenarios in a sweep": "planning.sweeps:MAX_SCENARIOS",
    "Runs times arms, in `consistency`": "planning.consistency:MAX_CELLS",
    "Panels in a plot": "report.plots:MAX_PANELS",
    "Rows of a printed table": "report.document:MAX_ROWS",
    "States at one time": "engine.exact_plan:MAX_STATES",
    "Transitions": "engine.exact_plan:MAX_TRANSITIONS",
    "States in all, if a rule runs as Python": "engine.exact_plan:MAX_PYTHON_STATES",
    "Bits to a state": "engine.exact_kernels:KEY_BITS",
    "Arms to verify": "verification.verify:MAX_ARMS",
    "The search's `horizon`": "verification.verify:MAX_HORIZON",
    "The search's `budget`": "verification.verify:MAX_BUDGET",
    "Arms tested on average": "verification.on_average:_MAX_ARMS_TESTED",
    "Pulls in a run, in the test on average": "verification.on_average:_LONGEST_RUN",
    "Steps times arms, to follow a log step by step": "analysis.steps:MAX_TABLE",
    "Arms, for `Resimulation`": "analysis.estimators.resimulation:MAX_ARMS",
    "Simulated pulls times arms, for `Resimulation`": "analysis.estimators.resimulation:_WORK",
    "Logs in `compare_estimators`": "analysis.comparison:MAX_RUNS",
    "Runs scored for coverage, in a sweep": "analysis.coverage:MAX_LOGS",
}
NOT_LIMITS_ON_INPUT = {"verification.tables:MAX_LANDMARKS"}


def rows(page, first_columns):
    """The cells of each row, in every table of the page whose header starts so."""
    text = (ROOT / page).read_text(encoding="utf-8")
    tables = re.findall(rf"^{re.escape(first_columns)}.*\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    assert tables, f"{page} has no table that starts with {first_columns}"
    lines = "".join(tables).splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def number(text):
    if power := re.fullmatch(r"10([⁰¹²³⁴⁵⁶⁷⁸⁹]+)", text):
        return float("1e" + power[1].translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")))
    digits, _, unit = text.partition(" ")
    scale = {"": 1, "million": 10**6, "billion": 10**9, "GiB": 2**30}[unit]
    return int(digits.replace(",", "")) * scale


def test_the_limits_are_the_constants():
    stated = {row[0]: number(row[1]) for row in rows("docs/limits.md", "| What | At most |")}
    assert stated == {
        what: pkgutil.resolve_name(f"adaptive_bias.{name}") for what, name in LIMITS.items()
    }


def test_no_limit_is_left_out():
    constants = {
        f"{'.'.join(path.relative_to(PACKAGE).with_suffix('').parts)}:{name}"
        for path in PACKAGE.rglob("*.py")
        for name in re.findall(r"^(MAX_\w+)\b.*=", path.read_text(encoding="utf-8"), re.MULTILINE)
    }
    assert constants - set(LIMITS.values()) == NOT_LIMITS_ON_INPUT, "Add it to docs/limits.md."


RESULTS = rows("docs/theory.md", "| Result | Code | Test |")


@pytest.mark.parametrize(("result", "code", "tests"), RESULTS, ids=[row[0] for row in RESULTS])
def test_each_result_names_code_and_tests_that_exist(result, code, tests):
    assert quoted(code)
    for name in quoted(code):
        pkgutil.resolve_name(f"adaptive_bias.{name}")
    file, *names = quoted(tests)
    module = ast.parse((ROOT / "tests" / file).read_text(encoding="utf-8"))
    assert names
    assert set(names) <= {node.name for node in module.body if isinstance(node, ast.FunctionDef)}


def test_every_bound_is_mapped_to_a_result():
    mapped = {name for _, code, _ in RESULTS for name in quoted(code)}
    unmapped = {name for name in ab.bounds.__all__ if f"bounds.{name}" not in mapped}
    assert unmapped == {"c_b", "c_r", "largest_dependence", "largest_information"}  # Constants.


def test_the_guide_lists_the_layers_in_order():
    listed = [name for row in rows("CONTRIBUTING.md", "| Layer |") for name in quoted(row[0])]
    assert listed == LAYERS


def test_the_files_that_the_guide_names_exist():
    text = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    paths = [name for name in quoted(text) if re.fullmatch(r"[\w/]+/\w+\.pyi?", name)]
    assert paths
    assert [
        path for path in paths if not ((ROOT / path).exists() or (PACKAGE / path).exists())
    ] == []
