"""A resumed or extended run has the bits of an unbroken one, and repeats no finished work."""

import concurrent.futures as cf
import json
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import attrs
import numpy as np
import pytest
from scipy import stats

import adaptive_bias as ab
from adaptive_bias.arms import ScipyArm
from adaptive_bias.cli import execute
from adaptive_bias.engine import build, play
from adaptive_bias.engine.identity import identity_of
from adaptive_bias.experiment import checkpoint, checkpoint_file, settings

ARMS = [ab.Gaussian(1), ab.Gaussian(2), ab.Gaussian(3)]
UNEVEN = ab.Experiment(
    ab.UCB(0.1), ab.MeanBoundary(0, 1.5) | ab.FixedHorizon(60), ab.BestMean(), ab.Peak()
)
UCB = str(Path(__file__).parents[1] / "docs/examples/ucb.toml")
PATH = Path("run.ckpt")
CHUNK = 256


@attrs.define
class Meter:
    """Counts the runs that are played, and interrupts when they pass a limit."""

    runs: int = 0
    limit: float = np.inf

    def measure(self, call, *arguments, **options):
        self.runs, self.limit = 0, np.inf
        return call(*arguments, workers=1, **options).to_json(), self.runs

    def interrupt(self, after, call, *arguments, **options):
        self.runs, self.limit = 0, after
        with pytest.raises(KeyboardInterrupt):
            call(*arguments, workers=1, **options)
        return self.runs


@pytest.fixture(autouse=True)
def meter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(settings, "chunk_size", lambda program: CHUNK)
    counter, allocate = Meter(), play.allocate

    def counted(program, batch, *rest):
        if counter.runs >= counter.limit:
            raise KeyboardInterrupt
        counter.runs += len(batch.run_numbers)
        return allocate(program, batch, *rest)

    monkeypatch.setattr(play, "allocate", counted)
    return counter


PLAIN = ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(20))
CALLS = {
    "simulate": lambda **o: UNEVEN.simulate(ARMS, control=0, given="stopped_early", **o),
    "keep_runs": lambda **o: UNEVEN.simulate(ARMS, keep_runs=True, **o),
    "reduce_variance": lambda **o: UNEVEN.simulate(ARMS, reduce_variance=True, **o),
    "risk": lambda **o: UNEVEN.risk(ARMS, **o),
    "breakdown": lambda **o: UNEVEN.breakdown(ARMS, **o),
    "sweep": lambda **o: ab.sweep(UNEVEN, ARMS, {"n": [10, 20, 30]}, **o),
    "calibrate": lambda **o: ab.calibrate(
        PLAIN, ARMS, "n", (5, 20), 9, quantity="stopping_time", **o
    ),
    "compare": lambda **o: ab.compare({"a": PLAIN, "b": UNEVEN}, ARMS, **o),
}


@pytest.mark.parametrize("name", CALLS)
def test_an_interrupted_call_resumes_and_repeats_nothing(name, meter):
    call = CALLS[name]
    expected, work = meter.measure(call, runs=2500, rng=4)
    done = meter.interrupt(0.6 * work, call, runs=2500, rng=4, checkpoint=PATH)
    found, rest = meter.measure(call, runs=2500, checkpoint=PATH)
    assert found == expected
    # A breakdown plays each chunk four times, and may be interrupted between them.
    assert 0 <= done + rest - work <= 3 * CHUNK * (name == "breakdown")
    assert meter.measure(call, runs=2500, checkpoint=PATH) == (expected, 0)
    assert os.listdir() == [PATH.name]


@pytest.mark.parametrize("name", ["simulate", "keep_runs", "risk"])
def test_more_runs_extend_and_fewer_lose_nothing(name, meter):
    # Only a last, partial chunk is played twice.
    for runs, work in ((600, 600), (1024, 512), (1500, 476), (300, 300), (1100, 76), (1500, 0)):
        expected = CALLS[name](runs=runs, rng=4).to_json()
        assert meter.measure(CALLS[name], runs=runs, rng=4, checkpoint=PATH) == (expected, work)


def test_control_variates_are_refitted_only_while_their_pilot_grows(meter):
    call = CALLS["reduce_variance"]
    for runs in (600, 2560, 3072):
        found, work = meter.measure(call, runs=runs, rng=4, checkpoint=PATH)
        assert found == call(runs=runs, rng=4).to_json()
    assert work == 512


def test_a_target_error_stops_where_an_unbroken_run_would(meter):
    UNEVEN.simulate(ARMS, 3072, rng=4, checkpoint=PATH)
    stops, works = [], []
    for se in (0.012, 0.01, 0.012, 0.011, 0.5, 0.01):
        found, work = meter.measure(UNEVEN.simulate, ARMS, se=se, checkpoint=PATH)
        assert found == UNEVEN.simulate(ARMS, se=se, rng=4, workers=1).to_json()
        stops.append(json.loads(found)["runs"])
        works.append(work)
    assert 3072 < stops[0] < stops[3] < stops[1]
    assert works == [stops[0] - 3072, stops[1] - stops[0], 0, stops[3] - stops[0], 2048, 0]


def test_an_executor_and_a_local_run_share_a_checkpoint_and_its_plot(meter):
    with cf.ThreadPoolExecutor(2) as pool:
        seed = CALLS["sweep"](runs=1024, checkpoint=PATH, executor=pool).seed
        UNEVEN.simulate(ARMS, 1024, rng=1, checkpoint="other", executor=pool)
    expected = CALLS["sweep"](runs=1100, rng=seed).to_json()
    assert meter.measure(CALLS["sweep"], runs=1100, checkpoint=PATH) == (expected, 3 * 76)
    assert UNEVEN.simulate(ARMS, 1024, checkpoint="other").plot([0]).axes


def refused(message, call, *arguments, **options):
    before = PATH.read_bytes()
    with pytest.raises(ab.InputError, match=message):
        call(*arguments, checkpoint=PATH, **options)
    assert PATH.read_bytes() == before


def test_the_checkpoint_of_another_call_is_refused(monkeypatch):
    UNEVEN.simulate(ARMS, 300, rng=4, checkpoint=PATH)
    refused("differs in the design", attrs.evolve(UNEVEN, sampler=ab.UCB(0.2)).simulate, ARMS)
    refused("differs in the arms", UNEVEN.simulate, ARMS[::-1])
    refused("seed 4, not 5", UNEVEN.simulate, ARMS, rng=5)
    refused("of a simulation, not a risk", UNEVEN.risk, ARMS)
    refused("not a sweep", CALLS["sweep"])
    options = {"control": 0, "given": "stopped_early", "keep_runs": True, "by_batch": False}
    for name, value in {**options, "reduce_variance": True}.items():
        refused(f"differs in {name}", UNEVEN.simulate, ARMS, **{name: value})
    monkeypatch.setattr(settings, "chunk_size", lambda program: 128)
    refused("chunks of 256 runs, not 128", UNEVEN.simulate, ARMS)
    monkeypatch.setitem(build.this_build(), "adaptive_bias", "9.9")
    refused("but this is adaptive_bias 9.9", UNEVEN.simulate, ARMS)
    monkeypatch.setattr(checkpoint_file, "CHECKPOINT_FORMAT", 2)
    refused("has format 1", UNEVEN.simulate, ARMS)


NOTEBOOK = """
import functools, math, types
import attrs
from scipy import stats
import adaptive_bias as ab

LOOKUP, helpers = {"bonus": [1.0]}, types.ModuleType("helpers")
helpers.power = 1

@functools.cache
def root(n):
    return math.sqrt(n)

class Rule(ab.IndexSampler):
    scale = 1
    def __init__(self, shift=0):
        super().__init__()
        object.__setattr__(self, "_shift", shift)
    @functools.cached_property
    def twice(self):
        return 2 * self.scale
    def index(self, stats, t, random):
        bonus = LOOKUP["bonus"][0] * self.twice / root(stats.pulls) ** helpers.power
        return stats.mean + bonus + self._shift

def below(n):
    return lambda runs: runs.pulls[:, 0] < n

rule, given, arm = Rule(), below(3), stats.rv_discrete(values=([0, 1, 2], [0.25, 0.5, 0.25]))()
"""


def in_notebook(cell="", **options):
    scope = {"__name__": "__main__"}
    exec(NOTEBOOK + cell, scope)
    experiment = ab.Experiment(scope["rule"], ab.FixedHorizon(6))
    options |= {"rng": 0, "given": scope["given"], "compiled": False}
    return experiment.simulate([scope["arm"], ab.Gaussian(1)], 5, **options)


@pytest.mark.parametrize(
    ("cell", "part"),
    [
        ("LOOKUP['bonus'][0] = 2.0", "rules' code"),
        ("helpers.power = 2", "rules' code"),
        ("root = functools.cache(lambda n: n)", "rules' code"),
        ("Rule.scale = 3", "rules' code"),
        ("rule = Rule(shift=1)", "rules' code"),
        ("given = below(4)", "given"),
        ("arm = stats.rv_discrete(values=([0, 1, 2], [0.4, 0.2, 0.4]))()", "arms"),
    ],
)
def test_an_edit_is_refused_and_a_rerun_of_the_same_cell_is_not(cell, part):
    in_notebook(checkpoint=PATH)
    in_notebook("rule.twice, root(2), arm.rvs(), arm.mean()", checkpoint=PATH)
    refused(f"differs in .*{part}", in_notebook, cell)


def test_use_does_not_change_an_identity():
    arms = [ScipyArm(stats.gamma(2)), ab.Bernoulli(0.5), ab.Gaussian(0)]
    before = identity_of([UNEVEN, arms])
    UNEVEN.risk(arms, 10)
    assert identity_of([UNEVEN, arms]) == before


def test_other_files_and_bad_paths_are_refused(meter):
    UNEVEN.simulate(ARMS, 300, checkpoint=PATH)
    whole, middle = PATH.read_bytes(), PATH.stat().st_size // 2
    with zipfile.ZipFile("other.zip", "w") as archive:
        archive.writestr("notes.txt", "mine")
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    meter.limit = 0  # Each is refused before any work.
    for content in (b"", b"notes", Path("other.zip").read_bytes(), whole[:middle], flipped):
        PATH.write_bytes(content)
        refused("not a checkpoint, or is damaged", UNEVEN.simulate, ARMS)
    for path, message in ((".", "not a file"), ("absent/a", "Cannot write"), (True, "file's path")):
        with pytest.raises(ab.InputError, match=message):
            UNEVEN.simulate(ARMS, checkpoint=path)


def test_a_call_that_fails_at_once_leaves_nothing_in_the_way():
    with pytest.raises(ab.LimitError):
        UNEVEN.simulate(ARMS, max_pulls=2, checkpoint=PATH)
    assert not os.listdir()


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_write_that_fails_half_way_leaves_the_last_one_usable(meter):
    import resource

    expected = UNEVEN.simulate(ARMS, 1024, rng=4).to_json()
    UNEVEN.simulate(ARMS, 512, rng=4, checkpoint=PATH)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (PATH.stat().st_size // 2, limits[1]))
    try:
        refused("Cannot write 'run.ckpt': File too large", UNEVEN.simulate, ARMS, 1024)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert os.listdir() == [PATH.name]
    assert meter.measure(UNEVEN.simulate, ARMS, 1024, checkpoint=PATH) == (expected, 512)


def test_the_file_is_as_documented():
    UNEVEN.simulate(ARMS, 300, rng=4, checkpoint=PATH)
    page = (Path(__file__).parents[1] / "docs/file-formats.md").read_text(encoding="utf-8")
    with zipfile.ZipFile(PATH) as archive:
        header = json.loads(archive.read("checkpoint.json"))
        (entry,) = json.loads(archive.read("simulations.json")).values()
        names = [*archive.namelist(), *header, *entry]
    assert (header["format"], header["seed"], entry["marks"][-1]["runs"]) == (1, 4, 300)
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_file_that_appears_meanwhile_is_not_overwritten():
    def given(runs):
        Path("run.ckpt").write_text("another's")
        return runs.stopping_time < 9

    with pytest.raises(ab.InputError, match="changed by another process"):
        UNEVEN.simulate(ARMS, 10, given=given, checkpoint=PATH)
    assert PATH.read_text() == "another's"


SIGNALLED = """
import os, signal, sys, threading
from adaptive_bias.cli import program
from adaptive_bias.experiment import checkpoint, settings

number, checkpoint._SAVE_SECONDS = int(sys.argv.pop()), float(sys.argv.pop())
settings.chunk_size, checkpoint._WORK_PER_SAVE = lambda program: 256, 0
record = checkpoint.Checkpoint.record

def record_then_stick(self, key, size, mark, replaced):
    record(self, key, size, mark, replaced)
    if mark.runs == 768:
        os.kill(os.getpid(), number)
        threading.Event().wait()

checkpoint.Checkpoint.record = record_then_stick
signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may start us with it ignored.
program.main()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("name", "interval", "code"), [("SIGINT", 1e9, 130), ("SIGKILL", 0, -9)])
def test_the_command_resumes_after_a_signal(name, interval, code, meter, capsys):
    line = ["run", UCB, "--runs", "1000", "--workers", "1", "--json", "-"]
    assert execute(line) == 0
    expected, line = capsys.readouterr().out, [*line, "--checkpoint", str(PATH)]
    extras = [str(interval), str(int(getattr(signal, name)))]
    done = subprocess.run([sys.executable, "-c", SIGNALLED, *line, *extras], timeout=60)
    assert done.returncode == code
    meter.runs = 0
    assert execute(line) == 0
    assert (capsys.readouterr().out, meter.runs) == (expected, 1000 - 768)


def test_the_command_does_not_write_a_result_over_its_checkpoint(capsys):
    assert execute(["run", UCB, "--checkpoint", "a.json", "--json", "./a.json"]) == 2
    assert "overwrite the checkpoint" in capsys.readouterr().err


def test_saving_waits_for_its_interval(monkeypatch):
    writes, write = [], checkpoint.write_whole
    monkeypatch.setattr(checkpoint, "write_whole", lambda *file: writes.append(write(*file)))
    UNEVEN.simulate(ARMS, 10 * CHUNK, checkpoint=PATH)
    assert len(writes) == 1
