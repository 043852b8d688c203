"""The command, in this process where that will do, and in its own where signals and pipes count."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import adaptive_bias as ab
from adaptive_bias.cli import execute

UCB = str(Path(__file__).parents[1] / "docs/examples/ucb.toml")
COMMAND = [sys.executable, "-m", "adaptive_bias"]
ENDLESS = """
format = 1
sampler = { name = "RoundRobin" }
stopping = { name = "MeanBoundary", arm = 0, threshold = 100 }
arms = [{ name = "Gaussian", mean = 0 }]
"""


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("endless.toml").write_text(ENDLESS)


def test_predict(capsys):
    assert execute(["predict", UCB]) == 0
    assert "negative (proved)" in capsys.readouterr().out
    assert execute(["predict", UCB, "--json", "-"]) == 0
    assert json.loads(capsys.readouterr().out) == ab.read_experiment(UCB).predict().to_dict()


def test_run_gives_what_the_library_does(capsys):
    seed = 2**62 + 1  # Which a float would round.
    options = f"--runs 1e3 --seed {seed} --workers 1 --json out.json --plot out.PNG"
    assert execute(["run", UCB, *options.split()]) == 0
    experiment = ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(200))
    expected = experiment.simulate([ab.Gaussian(mean) for mean in (1, 2, 3)], 1000, rng=seed)
    assert capsys.readouterr().out == f"{expected}\n"
    assert json.loads(Path("out.json").read_text()) == expected.to_dict()
    assert Path("out.PNG").read_bytes().startswith(b"\x89PNG")
    assert sorted(os.listdir()) == ["endless.toml", "out.PNG", "out.json"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Commands:"),
        ("simulate", "No such command"),
        ("run", "Missing argument"),
        ("run absent.toml", "absent.toml: Cannot read"),
        ("run \x1b[2J.toml", r"\x1b[2J.toml"),
        ("run endless.toml \x1b[2J\x07", r"\x07"),
        ("run endless.toml --runs many", "'many'. Give a whole number"),
        ("run endless.toml --runs 1.5", "whole number"),
        ("run endless.toml --runs nan", "whole number"),
        ("run endless.toml --seed -1", "out of range"),
        ("run endless.toml --workers 1e6", "workers is 1000000"),
        ("run endless.toml --runs 2 --max-pulls 50", "[[stopping]] table"),
        # The run would end in another error, so these show that paths are checked first.
        ("run endless.toml --json absent/out.json", "folder does not exist"),
        ("run endless.toml --json .", "is a folder"),
        ("run endless.toml --json ./endless.toml", "overwrite the input file"),
        ("run endless.toml --json a.png --plot a.png", "overwrite the file of --json"),
        ("run endless.toml --plot out.txt", ".png, .svg, .pdf"),
        ("reproduce figure1", "Did you mean 'figure-1'"),
        ("reproduce --runs 10", "runs is 10"),
    ],
)
def test_bad_input_gets_a_message(capsys, line, message):
    assert execute(line.split()) == 2
    out, error = capsys.readouterr()
    assert message in error
    assert "\x1b" not in error
    assert not out
    assert os.listdir() == ["endless.toml"]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "numba", "scipy", "matplotlib", "rich"}
    assert all(name in done.stdout for name in ("predict", "run", "reproduce"))


def test_an_ascii_terminal():
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    command = [*COMMAND, "run", UCB, "--runs", "100"]
    done = subprocess.run(command, capture_output=True, env=environment, check=True)
    assert "200 +/- 0" in done.stdout.decode("ascii")


def test_a_closed_pipe_is_quiet_and_loses_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "predict", UCB, "--json", "out.json"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    assert json.loads(Path("out.json").read_text())["kind"] == "prediction"


STUCK = """
import ctypes, os, signal, threading
from adaptive_bias.cli import program

def stuck(arguments):
    threading.Thread(target=threading.Event().wait).start()
    libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(256)
    libc.pthread_mutex_init(mutex, None)
    libc.pthread_mutex_lock(mutex)
    print("stuck", flush=True)
    libc.pthread_mutex_lock(mutex)  # Native code that never returns, like an endless kernel.

signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may start us with it ignored.
program.execute = stuck
program.main()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals and pthreads")
def test_ctrl_c_ends_the_process_even_if_its_threads_are_stuck():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STUCK], **pipes) as process:
        try:
            assert process.stdout.readline() == b"stuck\n"
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=5) == 130
            assert process.stderr.read() == b"Interrupted.\n"
        finally:
            process.kill()
