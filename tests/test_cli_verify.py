"""The command ``verify``: its targets, its options and its exit codes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import adaptive_bias as ab
from adaptive_bias.cli import execute

SMALL = ["--budget", "3000", "--horizon", "12"]
RULES = """
import attrs
import adaptive_bias as ab

@attrs.frozen
class Silent(ab.IndexSampler):
    sign: float = 1.0

    def index(self, stats, t, random):
        return self.sign * stats.mean

class Liar(Silent):
    def monotonicity(self, arm, n_arms):
        return ab.Monotonicity.towards(1 if n_arms == 2 else -1)

class Faulty(Silent):
    def monotonicity(self, arm, n_arms):
        return {}[arm]

contrarian = Silent(-1)
"""
FILE = """
format = 1
seed = 7
sampler = { name = "Greedy" }
stopping = { name = "FixedHorizon", n = 10 }
arms = [{ name = "Bernoulli", p = 0.3 }, { name = "Bernoulli", p = 0.6 }]
"""


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(RULES)
    Path("coins.toml").write_text(FILE)
    yield
    sys.modules.pop("mine", None)


@pytest.fixture
def verified(capsys):
    def verified(line):
        code = execute(["verify", *SMALL, *line.split(), "--json", "-"])
        return code, json.loads(capsys.readouterr().out)

    return verified


def test_it_gives_what_the_library_does(verified):
    code, result = verified("ucb --set delta=0.1 --set ties=first --arms 2 --arms 4 --seed 5")
    rule, options = ab.UCB(0.1, ties="first"), {"rng": 5, "budget": 3000, "horizon": 12}
    assert (code, result["status"]) == (0, "passed")
    assert result["reports"] == [ab.verify(rule, n, **options).to_dict() for n in (2, 4)]


@pytest.mark.parametrize(
    ("line", "code", "statuses"),
    [
        ("Greedy --claim pessimistic", 1, ["refuted"]),
        ("Greedy --arms 2 --claim optimistic --claim counts-only", 1, ["refuted"]),
        ("mine:Silent", 3, ["inconclusive"]),
        ("mine:Silent --set sign=-1 --claim pessimistic", 0, ["passed"]),
        ("mine:contrarian --claim optimistic", 1, ["refuted"]),
        ("mine:Liar --arms 3 --arms 2", 1, ["refuted", "passed"]),
    ],
)
def test_the_exit_code_follows_the_worst_report(verified, line, code, statuses):
    found, result = verified(f"{line} --seed 0")
    assert (found, [report["status"] for report in result["reports"]]) == (code, statuses)


def test_a_file_gives_its_arms_and_its_seed(verified):
    code, result = verified("coins.toml --budget 300")
    (report,) = result["reports"]
    assert (code, report["seed"], report["arms"][1]["p"]) == (0, 7, 0.6)
    (report,) = verified("coins.toml --budget 300 --arms 3 --seed 0")[1]["reports"]
    assert (report["n_arms"], report["seed"], report["arms"]) == (3, 0, None)


def test_it_leaves_nothing_in_the_folder():
    command = [Path(sys.executable).with_name("adaptive-bias"), "verify", "mine:Liar", *SMALL]
    unset = ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")
    environment = {key: value for key, value in os.environ.items() if key not in unset}
    arguments = ["--arms", "2", "--arms", "3", "--seed", "0"]
    done = subprocess.run([*command, *arguments], capture_output=True, env=environment, check=False)
    assert (done.returncode, done.stderr) == (1, b"")
    assert done.stdout.count(b"Verification of Liar") == 2
    assert b"In all: refuted" in done.stdout
    assert sorted(os.listdir()) == ["coins.toml", "mine.py"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Gredy", "Did you mean 'Greedy'"),
        ("Gaussian", "reward distribution, not a rule"),
        ("UCB", "Add --set delta="),
        ("UCB --set delta", "KEY=VALUE"),
        ("UCB --set delta=.1", "not a TOML value"),
        ("UCB --set delta=2", "out of range"),
        ("UCB --set delta=0.1 --set delta=0.2", "twice"),
        ("Greedy --set runs=1", "no key 'runs'. Use one of"),
        ("Greedy --claim hopeful", "not a monotonicity"),
        ("Greedy --arms 0", "out of range"),
        ("mine.py:Liar", "mine:Liar"),
        ("mine:Faulty", "KeyError: 0, in monotonicity at"),
        ("mine:contrarian --set sign=1", "already built"),
        ("coins.toml --set n=1", "is an experiment file"),
        ("coins.toml --json coins.toml", "overwrite the input file"),
        ("absent.toml", "Cannot read"),
    ],
)
def test_bad_input_gets_a_message(capsys, line, message):
    assert execute(["verify", *line.split()]) == 2
    out, error = capsys.readouterr()
    assert message in error
    assert not out
