"""Executors give the local bits: threads, processes, and a real Dask cluster on loopback."""

import _thread
import concurrent.futures as cf
import importlib
import json
import multiprocessing
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import distributed
import pytest
from scipy import stats

import adaptive_bias as ab
from adaptive_bias.cli import execute
from adaptive_bias.engine import build, kernels, tasks
from adaptive_bias.experiment import settings

ARMS = [ab.Gaussian(1), ab.Gaussian(2), ab.Gaussian(3)]
UNEVEN = ab.Experiment(
    ab.UCB(0.1), ab.MeanBoundary(0, 1.5) | ab.FixedHorizon(60), ab.BestMean(), ab.Peak()
)
UCB = str(Path(__file__).parents[1] / "docs/examples/ucb.toml")

NOTEBOOK = """
import os, signal
import adaptive_bias as ab

BONUS = 1.0
def helper(n):
    return BONUS / n
class Rule(ab.IndexSampler):
    def index(self, stats, t, random):
        return stats.mean + helper(stats.pulls)

class Coin(ab.Arm):
    mean = 0.5
    def draw(self, random):
        return random.uniform()

def even(runs):
    return runs.pulls[:, 0] % 2 == 0

class Complaint(Exception):
    pass
def complain(runs):
    raise Complaint("my own words")

def killer(marker, home=os.getpid()):
    chunks = []
    def even(runs):
        chunks.append(None)
        if os.getpid() != home and len(chunks) == 10 and not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return runs.pulls[:, 0] % 2 == 0
    return even
"""


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr(settings, "chunk_size", lambda program: 256)


@pytest.fixture
def notebook():
    scope = {"__name__": "__main__"}
    exec(NOTEBOOK, scope)
    return scope


def processes(method, count=2):
    return cf.ProcessPoolExecutor(count, multiprocessing.get_context(method))


def local_cluster(n_workers):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def client():
    UNEVEN.simulate(ARMS, 1)  # Or each worker would compile the same kernels.
    with local_cluster(2) as local, distributed.Client(local, set_as_default=False) as connected:
        yield connected


@pytest.fixture(scope="module", params=["threads", "fork", "spawn", "dask"])
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("client").get_executor()
        return
    pool = cf.ThreadPoolExecutor(2) if request.param == "threads" else processes(request.param, 1)
    with pool:
        yield pool


class Watched(cf.Executor):
    """Runs nothing until ``wanted`` tasks are waiting, and keeps their futures."""

    def __init__(self, wanted=1):
        self.wanted, self.tasks, self.futures = wanted, [], []

    def submit(self, function, *arguments):
        self.futures.append(cf.Future())
        self.tasks.append((self.futures[-1], function, arguments))
        while len(self.futures) >= self.wanted and self.tasks:
            future, function, arguments = self.tasks.pop()  # The last ends first.
            future.set_result(function(*arguments))
        return self.futures[-1]


def summaries_of(future):
    return tasks.reply_from(future.result()).summaries


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("simulate", {"control": 0, "given": "stopped_early", "keep_runs": True}),
        ("simulate", {"se": 0.022, "reduce_variance": True}),
        ("risk", {}),
        ("breakdown", {}),
    ],
)
def test_results_are_the_local_ones(executor, verb, options):
    measure = getattr(UNEVEN, verb)
    local = measure(ARMS, 5000, rng=1, **options)
    assert measure(ARMS, 5000, rng=1, executor=executor, **options).to_json() == local.to_json()


def test_a_notebook_s_rules_arms_and_events_travel_and_so_do_its_edits(executor, notebook):
    experiment = ab.Experiment(notebook["Rule"](), ab.FixedHorizon(25))
    arms, seen = [notebook["Coin"](), ab.Gaussian(0.5)], []
    for bonus, compiled in ((1.0, True), (4.0, False), (1.0, False)):
        notebook["BONUS"] = bonus
        options = {"rng": 0, "given": notebook["even"], "compiled": compiled}
        seen.append(experiment.simulate(arms, 300, executor=executor, **options).to_json())
        assert seen[-1] == experiment.simulate(arms, 300, **options).to_json()
    assert seen[0] == seen[2] != seen[1]


def test_errors_arrive_as_they_do_locally(executor, notebook):
    endless = ab.Experiment(ab.UCB(0.1), ab.MeanBoundary(0, 50))
    exec("Rule.index = lambda self, stats, t, random: 1 / (t - 70)", notebook)
    late_fault = ab.Experiment(notebook["Rule"](), ab.FixedHorizon(80))
    for kind, experiment, options in (
        (ab.LimitError, endless, {"max_pulls": 50}),
        (ab.RuleError, late_fault, {"compiled": False}),
        (notebook["Complaint"], UNEVEN, {"given": notebook["complain"]}),
    ):
        errors = []
        for place in (None, executor):
            with pytest.raises(kind) as caught:
                experiment.simulate(ARMS, 20, rng=0, executor=place, **options)
            errors.append((str(caught.value), repr(caught.value.__cause__)))
        assert errors[0] == errors[1]


def test_studies_give_the_local_results(client):
    plain = ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(20))
    arms = [ab.Gaussian(0), stats.gamma(2)]
    for study in (
        lambda **o: ab.sweep(plain, arms, {"n": range(10, 22)}, 600, **o),
        lambda **o: ab.compare({"a": plain, "b": UNEVEN}, ARMS, 300, **o),
        lambda **o: ab.calibrate(plain, ARMS, "n", (5, 20), 9, 300, quantity="stopping_time", **o),
    ):
        assert study(rng=2, executor=client).to_json() == study(rng=2).to_json()


def test_dask_makes_up_for_a_killed_worker(client, notebook, tmp_path):
    experiment = ab.Experiment(notebook["Rule"](), ab.FixedHorizon(25))
    options = {"rng": 3, "given": notebook["killer"](str(tmp_path / "killed"))}
    result = experiment.simulate(ARMS, 20_000, executor=client, **options)
    assert (tmp_path / "killed").exists()
    assert result.to_json() == experiment.simulate(ARMS, 20_000, **options).to_json()


def test_a_result_does_not_hold_on_to_its_executor_or_checkpoint(client, tmp_path):
    result = UNEVEN.simulate(ARMS, 10, executor=client, checkpoint=tmp_path / "run.ckpt")
    assert pickle.loads(pickle.dumps(result)).replay(7).chosen == result.replay(7).chosen


def test_a_new_pool_carries_on_from_a_broken_one(notebook, tmp_path):
    options = {"rng": 3, "given": notebook["killer"](str(tmp_path / "killed"))}
    path = tmp_path / "run.ckpt"
    with processes("fork", 1) as pool, pytest.raises(ab.ExecutorError, match="BrokenProcessPool"):
        UNEVEN.simulate(ARMS, 5000, executor=pool, checkpoint=path, **options)
    result = UNEVEN.simulate(ARMS, 5000, executor=(pool := Watched()), checkpoint=path, **options)
    # The worker died in its tenth chunk, after two tasks of four.
    assert sum(t.runs for f in pool.futures for t in summaries_of(f)) == 5000 - 8 * 256
    assert result.to_json() == UNEVEN.simulate(ARMS, 5000, **options).to_json()


def test_workers_unroll_a_big_job_and_give_the_same_bits(monkeypatch, tmp_path):
    experiment, unroll = ab.Experiment(ab.EXP3(0.1), ab.FixedHorizon(20)), kernels.unrolled
    arms = [ab.Bernoulli(0.3), ab.Bernoulli(0.5), ab.Bernoulli(0.6)]
    expected = experiment.simulate(arms, 1000, rng=0).to_json()

    def noted(kernel, n_arms):
        (tmp_path / str(os.getpid())).touch()
        return unroll(kernel, n_arms)

    monkeypatch.setattr(kernels, "unrolled", noted)
    monkeypatch.setattr(settings, "_WORTH_UNROLLING", 0)
    with processes("fork", 1) as pool:
        assert experiment.simulate(arms, 1000, rng=0, executor=pool).to_json() == expected
        assert (tmp_path / str(pool.submit(os.getpid).result())).exists()


def test_a_python_rule_is_never_called_from_two_threads():
    notes = {}

    class Unsafe(ab.Sampler):
        def select(self, history, random):
            notes["arm"] = int(random.uniform() < 0.5)
            time.sleep(0)  # Another thread may run now.
            return notes["arm"]

    experiment = ab.Experiment(Unsafe(), ab.FixedHorizon(5))
    with cf.ThreadPoolExecutor(4) as pool:
        shared = experiment.simulate(ARMS, 1024, rng=0, compiled=False, executor=pool)
    assert shared.to_json() == experiment.simulate(ARMS, 1024, rng=0, compiled=False).to_json()


def test_a_closed_pool_is_a_clear_error():
    with cf.ThreadPoolExecutor() as pool:
        pass
    with pytest.raises(ab.ExecutorError, match=r"after shutdown.*still open"):
        UNEVEN.simulate(ARMS, 10, executor=pool)


def test_a_worker_with_another_version_refuses(monkeypatch):
    with processes("fork", 1) as pool:
        with monkeypatch.context() as patch:
            patch.setitem(build.this_build(), "adaptive_bias", "0.0.1")
            pool.submit(int).result()
        with pytest.raises(ab.ExecutorError, match=r"A worker has adaptive_bias 0\.0\.1, but"):
            UNEVEN.simulate(ARMS, 10, executor=pool)


def test_a_worker_with_other_code_for_a_rule_refuses(tmp_path, monkeypatch):
    (tmp_path / "my_rules.py").write_text(NOTEBOOK)
    with processes("fork", 1) as before, processes("fork", 1) as after:
        before.submit(int).result()
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setitem(sys.modules, "my_rules", module := importlib.import_module("my_rules"))
        after.submit(int).result()
        module.BONUS = 4.0
        experiment = ab.Experiment(module.Rule(), ab.FixedHorizon(9))
        for pool, message in ((before, "No module named 'my_rules'"), (after, "code for Rule")):
            with pytest.raises(ab.ExecutorError, match=message):
                experiment.simulate(ARMS, 10, executor=pool, compiled=False)


def test_what_cannot_travel_is_refused_except_by_threads():
    lock = threading.Lock()

    def given(runs):
        with lock:
            return runs.stopping_time < 9

    with pytest.raises(ab.InputError, match=r"cannot be sent.*lock"):
        UNEVEN.simulate(ARMS, 10, given=given, executor=Watched())
    with cf.ThreadPoolExecutor(1) as pool:
        assert UNEVEN.simulate(ARMS, 10, given=given, executor=pool).given
    with pytest.raises(ab.InputError, match="executor is 4"):
        UNEVEN.simulate(ARMS, 10, executor=4)


def test_a_big_cluster_is_filled_with_tasks_of_several_chunks():
    pool = Watched(wanted=100)
    timer = threading.Timer(20, _thread.interrupt_main)
    timer.start()
    result = UNEVEN.simulate(ARMS, 256 * 500, rng=0, executor=pool, workers=100)
    timer.cancel()
    assert result.to_json() == UNEVEN.simulate(ARMS, 256 * 500, rng=0).to_json()
    replies = [summaries_of(future) for future in pool.futures]
    assert len(replies[0]) > 1
    # Only the runs that the plot shows come back.
    assert sum(t.runs for reply in replies for t in reply if t.outcomes) == 79 * 256


def test_small_scenarios_fill_a_cluster_too_and_send_back_no_runs():
    pool = Watched(wanted=30)
    timer = threading.Timer(20, _thread.interrupt_main)
    timer.start()
    ab.sweep(UNEVEN, ARMS, {"n": range(10, 40)}, 10, executor=pool, workers=30)
    timer.cancel()
    assert not any(summaries_of(f)[0].outcomes for f in pool.futures)


@pytest.mark.parametrize("is_sweep", [False, True])
def test_ctrl_c_cancels_our_tasks(is_sweep):
    class Stalled(Watched):
        def submit(self, *task):
            if len(self.futures) == 3:
                threading.Timer(0.05, _thread.interrupt_main).start()
            return super().submit(*task)

    pool, options = Stalled(wanted=10**6), {"runs": 10**6, "workers": 2}
    study = (ab.sweep, UNEVEN, ARMS, {"n": range(10, 40)}) if is_sweep else (UNEVEN.simulate, ARMS)
    with pytest.raises(KeyboardInterrupt):
        study[0](*study[1:], executor=pool, **options)
    assert all(future.cancelled() for future in pool.futures)


def test_the_command_says_when_there_are_no_workers_and_when_the_scheduler_is_lost():
    with local_cluster(0) as local:
        line = ["-m", "adaptive_bias", "run", UCB, "--scheduler", local.scheduler_address]
        command = subprocess.Popen([sys.executable, *line], stderr=subprocess.PIPE, text=True)
        (watchdog := threading.Timer(60, command.kill)).start()
        warning = command.stderr.readline()
    error = command.communicate()[1]
    watchdog.cancel()
    assert "no workers" in warning
    assert "its scheduler is running" in error
    assert error.count("\n") == 1, error
    assert command.returncode == 2


@pytest.mark.parametrize("line", ["run", "risk", "sweep --over n=[9,12]"])
def test_the_command_takes_a_scheduler(client, line, capsys):
    name, *rest = line.split()
    command = [name, UCB, *rest, "--runs", "600", "--json", "-"]
    assert execute(command) == 0
    local, scheduler = json.loads(capsys.readouterr().out), client.cluster.scheduler
    before = scheduler.n_tasks
    assert execute([*command, "--scheduler", scheduler.address]) == 0
    assert json.loads(capsys.readouterr().out) == local
    assert scheduler.n_tasks > before


def test_a_bad_scheduler_is_a_quick_error(capsys, monkeypatch):
    def refusal(address):
        assert execute(["run", UCB, "--scheduler", address]) == 2
        return capsys.readouterr().err

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        address, began = f"tcp://127.0.0.1:{closed.getsockname()[1]}", time.monotonic()
        assert f"No Dask scheduler answers at '{address}'" in refusal(address)
        assert time.monotonic() - began < 4
        assert "Give a host and a port" in refusal("tcp://127.0.0.1:port")
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "adaptive-bias[dask]" in refusal(address)


def test_a_silent_server_does_not_hang_the_command():
    script = "from adaptive_bias.cli import main, scheduler; scheduler._CONNECT_SECONDS = 1; main()"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        line = ["run", UCB, "--scheduler", f"127.0.0.1:{silent.getsockname()[1]}"]
        done = subprocess.run(
            [sys.executable, "-c", script, *line], capture_output=True, text=True, timeout=30
        )
    assert done.returncode == 2
    assert done.stderr.startswith("Error: No Dask scheduler answers")
    assert done.stderr.count("\n") == 1
