"""What gets compiled, what falls back to Python, and that the cache is never stale."""

import enum
import json
import math
import multiprocessing
import os
import subprocess
import sys
import types

import attrs
import numba
import numpy as np
import pytest

import adaptive_bias as ab
from adaptive_bias.engine import cache

ARMS = [ab.Gaussian(1), ab.Gaussian(2), ab.Gaussian(3)]


def bias(sampler, **options):
    result = ab.Experiment(sampler, ab.FixedHorizon(25)).simulate(ARMS, 70, rng=3, **options)
    return result.bias.value.tolist(), dict(result.fallbacks)


class Mood(enum.Enum):
    BOLD = 1
    SHY = 2


class Tuning:
    POWER = 0.5


@numba.njit(fastmath=True)
def jitted_root(x):
    return math.sqrt(x)


def factorial(n):
    return 1 if n <= 1 else n * factorial(n - 1)


@attrs.frozen
class Everything(ab.IndexSampler):
    """Uses each sort of thing that a rule may lean on."""

    label: str = "bold"
    mood: Mood = Mood.BOLD
    nothing: None = None
    boosts: tuple = (0.5, 0.25, 1)
    grid: np.ndarray = attrs.field(default=np.eye(3), eq=False)
    shape: object = staticmethod(lambda x: x * x).__func__
    inner: ab.IndexSampler = attrs.Factory(lambda: ab.UCB(0.2))
    scale = 2

    @property
    def doubled(self):
        return [2 * boost for boost in self.boosts]

    @staticmethod
    def half(x):
        return x / 2

    def bonus(self, pulls, extra=1.0):
        return self.scale / jitted_root(pulls + extra) / pulls**Tuning.POWER

    def index(self, stats, t, random):
        value = self.inner.index(stats, t, random) + self.bonus(stats.pulls) + stats.variance
        if self.label == "bold" and self.mood == Mood.BOLD and self.nothing is None:
            value += self.doubled[stats.arm] * self.grid[stats.arm, 1] + self.half(self.shape(0.3))
        return value + np.zeros(2).sum() + 1 / factorial(min(stats.pulls, 4))


def test_helpers_properties_arrays_and_nested_rules_compile():
    compiled, fallbacks = bias(Everything())
    assert fallbacks == {}
    assert compiled == bias(Everything(), compiled=False)[0]
    assert compiled != bias(Everything(boosts=(0.5, 9.0, 1)))[0]


LOOKUP = {1: 2.0}


class UsesDict(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean + 0 * LOOKUP[1]


class UsesImport(ab.IndexSampler):
    def index(self, stats, t, random):
        import fractions

        return float(fractions.Fraction(stats.mean))


class UsesSuper(ab.Greedy):
    def index(self, stats, t, random):
        return super().index(stats, t, random)


@pytest.mark.parametrize(
    ("rule", "cause"), [(UsesDict, "LOOKUP"), (UsesImport, "IMPORT"), (UsesSuper, "super")]
)
def test_fallback_gives_the_same_result_and_says_why(rule, cause):
    value, fallbacks = bias(rule())
    assert value == bias(ab.Greedy())[0]
    assert cause in fallbacks[rule.__name__]


@attrs.frozen
class Optimist(ab.IndexSampler):
    bonus: float = 1.0

    def index(self, stats, t, random):
        return stats.mean + self.bonus / math.sqrt(stats.pulls)


def test_new_values_and_combinations_compile_nothing():
    ab.Experiment(Optimist(), ab.FixedHorizon(5) | ab.MeanBoundary(0, 1)).simulate(ARMS, 5)
    ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(5), ab.BestMean()).simulate(ARMS, 5)
    before = set(cache._LOADED)
    stopping = ab.MeanBoundary(None, [3, 2, 9], side="lower", slope=2) | ab.FixedHorizon(77)
    for sampler in (Optimist(2), Optimist(0.5, ties="first", initial_pulls=3), ab.UCB(0.3, sd=2)):
        ab.Experiment(sampler, stopping, ab.BestMean()).simulate([ab.Gaussian(0, 2)] * 7, 5)
    assert set(cache._LOADED) == before


NOTEBOOK = """
import adaptive_bias as ab

BONUS = 1.0
def helper(n):
    return BONUS * settings.scale / n
class Rule(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean + helper(stats.pulls)
"""


def test_each_edit_in_a_running_process_changes_the_result():
    scope = {"__name__": "__main__", "settings": types.ModuleType("settings")}
    scope["settings"].scale = np.ones(1)[0]
    seen = []
    for cell in (
        NOTEBOOK,
        "BONUS = 4.0",
        "settings.scale = -1.0",
        "def helper(n):\n    return 3.0 / n**2",
        "Rule.index = lambda self, stats, t, random: -stats.mean",
    ):
        exec(cell, scope)
        value, fallbacks = bias(scope["Rule"]())
        assert not fallbacks
        assert value == bias(scope["Rule"](), compiled=False)[0]
        assert value not in seen
        seen.append(value)


SCRIPT = """
import json, sys
import adaptive_bias as ab
import helpers

class Rule(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean + helpers.bonus(stats.pulls)

experiment = ab.Experiment(Rule(), ab.FixedHorizon(25))
results = [
    experiment.simulate([ab.Gaussian(1), ab.Gaussian(2)], 50, rng=0, compiled=compiled)
    for compiled in (True, False)
]
assert not results[0].fallbacks
assert results[0].bias.value.tolist() == results[1].bias.value.tolist()
print(json.dumps([results[0].bias.value.tolist(), "numba" in sys.modules]))
"""


@pytest.fixture
def in_new_process(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(helpers, **environment):
        (tmp_path / "helpers.py").write_text(helpers)
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **environment}
        done = subprocess.run(
            [sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout)

    return run


def test_edits_between_processes_change_the_result_and_a_repeat_needs_no_compiler(in_new_process):
    helpers = "import numpy as np\nC = {}\ndef bonus(n):\n    return C / n + np.zeros(2)[0]"
    first, _ = in_new_process(helpers.format(1.0))
    assert in_new_process(helpers.format(5.0))[0] != first
    assert in_new_process(helpers.format(1.0))[0] == first
    simple = "def bonus(n):\n    return 1.0 / n"
    assert in_new_process(simple)[0] == first
    assert in_new_process(simple) == [first, False]


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    bias(ab.Greedy())  # The engine's own kernels are then in memory.
    monkeypatch.setenv("ADAPTIVE_BIAS_CACHE", str(tmp_path / "cache"))

    def afresh():
        before = dict(cache._LOADED)
        monkeypatch.setattr(cache, "_LOADED", dict(before))
        try:
            return bias(Tiny())
        finally:
            monkeypatch.setattr(cache, "_LOADED", before)

    return tmp_path / "cache", afresh


class Tiny(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean + 0.0


def test_a_damaged_entry_is_compiled_again(empty_cache):
    folder, afresh = empty_cache
    expected = bias(ab.Greedy())
    assert afresh() == expected
    (entry,) = folder.iterdir()
    assert folder.stat().st_mode & 0o077 == 0
    whole = entry.read_bytes()
    entry.write_bytes(whole[:-900] + bytes(900))
    assert afresh() == expected
    assert entry.read_bytes()[-900:] != bytes(900)


def in_forks(count, function):
    """What a function returns in each of several processes, which all start it at once."""
    context = multiprocessing.get_context("fork")
    barrier, answers = context.Barrier(count), context.SimpleQueue()

    def answer():
        barrier.wait()
        answers.put(function())

    children = [context.Process(target=answer, daemon=True) for _ in range(count)]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
        assert child.exitcode == 0
    return [answers.get() for _ in children]


def test_processes_that_start_on_one_empty_cache_all_get_right_answers(empty_cache, monkeypatch):
    folder, afresh = empty_cache
    expected = bias(ab.Greedy())
    assert in_forks(3, afresh) == [expected] * 3
    assert [entry.suffix for entry in folder.iterdir()] == [".kernel"]
    monkeypatch.delattr(cache, "_compile")
    assert afresh() == expected


def test_a_read_only_cache_is_only_read(empty_cache, monkeypatch):
    folder, afresh = empty_cache
    expected = afresh()
    (entry,) = folder.iterdir()
    entry.chmod(0o444)

    def as_a_reader():
        os.chdir(folder)  # Another user could not reach it through pytest's folders.
        os.environ["ADAPTIVE_BIAS_CACHE"] = "."
        folder.chmod(0o555)
        if os.geteuid() == 0:  # Root can write anywhere.
            os.seteuid(65534)
        with pytest.raises(PermissionError):
            os.mkdir("anything")
        return afresh()

    with monkeypatch.context() as patch:
        patch.delattr(cache, "_compile")
        assert in_forks(1, as_a_reader) == [expected]
    folder.chmod(0o700)
    entry.write_bytes(b"")  # Damaged too, and it cannot be mended.
    assert in_forks(1, as_a_reader) == [bias(ab.Greedy())]
    assert [file.read_bytes() for file in folder.iterdir()] == [b""]


def test_an_entry_under_another_s_name_is_not_run(empty_cache):
    folder, afresh = empty_cache
    afresh()
    (entry,) = folder.iterdir()
    assert cache._read(entry)
    assert cache._read(entry.rename(folder / "another.kernel")) is None


def test_an_unusable_or_shared_folder_is_left_alone(empty_cache):
    folder, afresh = empty_cache
    folder.write_text("a file, not a folder")
    assert afresh() == bias(ab.Greedy())
    folder.unlink()
    folder.mkdir()
    folder.chmod(0o777)
    assert afresh() == bias(ab.Greedy())
    assert not list(folder.iterdir())


def test_the_whole_engine_runs_without_numba(in_new_process, tmp_path):
    helpers = "def bonus(n):\n    return 1.0 / n"
    expected, _ = in_new_process(helpers)
    (tmp_path / "script.py").write_text(SCRIPT.replace("assert not results[0].fallbacks", ""))
    value, imported_numba = in_new_process(helpers, NUMBA_DISABLE_JIT="1")
    assert (value, imported_numba) == (expected, False)
