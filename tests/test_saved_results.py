"""Saved results load again, and a failed write spoils nothing."""

import errno
import functools
import importlib
import json
import math
import os
import pickle
import pkgutil
import sys
from collections.abc import Mapping
from pathlib import Path

import attrs
import catalogue
import numpy as np
import pytest
from saved_examples import ARMS, DESIGN, EXAMPLES, SAVED
from scipy import stats

import adaptive_bias as ab
from adaptive_bias.cli import execute
from adaptive_bias.parameterised import Parameterised
from adaptive_bias.report.result import Result, plain
from adaptive_bias.saved_results import parts
from adaptive_bias.saved_results.absent import Absent
from adaptive_bias.saved_results.reader import KINDS

STORED = sorted(SAVED.glob("*/*.json"))
SIMULATION = SAVED / "format-1/simulation.json"


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@functools.cache
def example(kind):
    return EXAMPLES[kind]()


def reloaded(result):
    text = result.to_json("result.json")
    loaded = ab.read_result("result.json")
    assert type(loaded) is type(result)
    assert str(loaded) == str(result)
    assert loaded.to_json() == text
    return loaded


def edited(change, path=SIMULATION):
    data = json.loads(Path(path).read_text())
    change(data)
    Path("edited.json").write_text(json.dumps(data))
    return "edited.json"


def assert_alike(one, other):
    if isinstance(one, ab.Design | Parameterised):
        assert repr(one).partition("(")[2] == repr(other).partition("(")[2]
    elif attrs.has(type(one)):
        assert type(one) is type(other)
        for name in attrs.fields_dict(type(one)):
            if not name.startswith("_"):
                assert_alike(getattr(one, name), getattr(other, name))
    elif isinstance(one, Mapping):
        assert list(one) == list(other)
        assert_alike(list(one.values()), list(other.values()))
    elif isinstance(one, list | tuple):
        for pair in zip(one, other, strict=True):
            assert_alike(*pair)
    else:
        assert isinstance(one, np.ndarray) == isinstance(other, np.ndarray)
        np.testing.assert_array_equal(one, other)


def test_every_kind_of_result_has_a_loader_an_example_and_a_stored_file():
    for module in pkgutil.walk_packages(ab.__path__, "adaptive_bias."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)

    def kinds(cls):
        return {getattr(cls, "kind", None)}.union(*map(kinds, cls.__subclasses__())) - {None}

    assert kinds(Result) == set(KINDS) == set(EXAMPLES) == {path.stem for path in STORED}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_a_result_loads_as_it_was(kind):
    assert_alike(example(kind), reloaded(example(kind)))


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_what_earlier_releases_stored_still_loads(path):
    def holds(now, then):
        """A later release may add keys, but must lose nothing."""
        if isinstance(then, dict):
            return all(key == "format" or holds(now[key], then[key]) for key in then)
        if isinstance(then, list):
            return all(holds(*pair) for pair in zip(now, then, strict=True))
        return now == (pytest.approx(then) if isinstance(then, float) else then)

    loaded = ab.read_result(path)
    assert holds(loaded.to_dict(), json.loads(path.read_text()))
    if hasattr(loaded, "design"):
        loaded.design.check(2)  # Its rules are still found, and are not mere descriptions.


def test_a_loaded_result_keeps_its_versions_and_refuses_to_replay_on_another():
    loaded = ab.read_result(edited(lambda data: data["versions"].update(adaptive_bias="0.0.1")))
    assert pickle.loads(pickle.dumps(loaded)).to_dict()["versions"]["adaptive_bias"] == "0.0.1"
    with pytest.raises(ab.InputError, match=r"made by adaptive-bias 0\.0\.1"):
        loaded.replay(0)


@pytest.mark.parametrize("by_batch", [False, True])
def test_a_loaded_simulation_replays_its_runs(by_batch):
    design = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(100))
    result = design.simulate(ARMS, 5, rng=3, by_batch=by_batch, keep_runs=True, max_pulls=500)
    loaded = reloaded(result)
    assert (loaded.by_batch, loaded.max_pulls) == (by_batch, 500)
    assert loaded.replay(4).to_json() == result.replay(4).to_json()
    assert_alike(loaded.per_run, result.per_run)


def test_a_loaded_simulation_plots_only_the_arms_that_were_saved():
    result = DESIGN.simulate(ARMS * 7, 30, rng=0)
    loaded = reloaded(result)
    assert math.isnan(loaded.bias.value[13])
    assert_alike(loaded._panels([3, 1]), result._panels([3, 1]))
    with pytest.raises(ab.InputError, match=r"first 11 arms only.*arm 12.*rng=0"):
        loaded.plot([12])


@pytest.mark.parametrize("rule", [*catalogue.RULES, *catalogue.ARMS, *catalogue.DRIFTING], ids=str)
def test_every_built_in_rule_is_rebuilt(rule):
    rebuilt = parts.part(json.loads(json.dumps(plain(rule))))
    assert (type(rebuilt), repr(rebuilt)) == (type(rule), repr(rule))


def test_infinities_gates_and_scipy_arms_are_rebuilt():
    test = ab.GroupSequential([10, 20], futility=0).after_pulls(2)
    stopping = test | ab.MeanBoundary(0, [math.inf, 9.0])
    design = ab.Experiment(ab.Greedy(), stopping, ab.BestMean(), ab.Peak(), lower_is_better=True)
    loaded = reloaded(design.predict([stats.gamma(2, scale=3), stats.truncnorm(0, math.inf)]))
    assert loaded.design == design
    assert loaded.distributions[0].mean == 6


@attrs.frozen
class UCB(ab.RoundRobin):
    """Shares a name, and its parameter's, with a built-in rule."""

    delta: float = 0.2


@attrs.frozen
class MyTest(ab.GroupSequential):
    """Stops at a boundary of my own."""

    note: object = math.sqrt


@attrs.frozen
class Coin(ab.Bernoulli):
    pass


@pytest.mark.parametrize("sampler", [UCB(0.1), ab.BurnIn(UCB(), 1)], ids=str)
def test_a_rule_that_is_not_installed_loads_as_a_description(sampler):
    stopping = MyTest([4, 8], futility=0) | ab.FixedHorizon(6)
    design = ab.Experiment(sampler, stopping, lower_is_better=True)
    result = design.simulate([Coin(0.5), ab.Gaussian(0)], 3, rng=0, compiled=False)
    loaded = reloaded(result)
    assert isinstance(loaded.design.sampler, Absent)
    assert "MyTest: futility" in " ".join(str(loaded).split())
    assert loaded.page().sections["The design"] == result.page().sections["The design"]
    for attempt in (
        lambda: loaded.replay(0),
        lambda: loaded.design.predict(2),
        lambda: DESIGN.simulate(loaded.arms),
    ):
        with pytest.raises(ab.InputError, match="is only a description"):
            attempt()


def test_a_counterexample_prints_without_its_rule():
    @attrs.frozen
    class Contrary(ab.IndexSampler):
        def index(self, stats, t, random):
            return -stats.mean

    report = ab.verify(Contrary(), 2, claim="optimistic", budget=2000, rng=0)
    loaded = reloaded(report).counterexample
    before, after = loaded.replay()
    assert after.pulls[loaded.arm] < before.pulls[loaded.arm]


def test_tails_load_even_from_a_function():
    given = [ab.tails.CustomTail(lambda rate: rate**2 / 8), ab.tails.SubGaussian(0.5)]
    result = DESIGN.risk(ARMS, 40, rng=0, tails=given)
    loaded = reloaded(result)
    assert loaded.tails[1] == given[1]
    assert loaded.dependence(1.5).value == result.dependence(1.5).value


def test_a_sweep_over_any_values_loads():
    def design(sampler, label):
        return ab.Experiment(sampler, ab.FixedHorizon(6))

    over = {"sampler": [ab.Greedy()], "label": [{"name": "x"}, [1, math.inf], None, design]}
    result = ab.sweep(design, ARMS, over, 5, rng=0)
    assert reloaded(result).to_csv() == result.to_csv()


@pytest.mark.parametrize("name", ["this:s", "this", "scipy.stats.test"])
def test_a_file_cannot_import_anything(name):
    about = {"package": "this", "text": "Odd()", "summary": "", "seeks_high_rewards": False}
    table = {"name": name, "_about": about}
    loaded = ab.read_result(edited(lambda data: data["design"].update(sampler=table)))
    assert isinstance(loaded.design.sampler, Absent)
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format=2), "format 2.*Upgrade"),
        (lambda d: d.pop("format"), "has no result's format"),
        (lambda d: d.update(kind="novel"), "kind 'novel'"),
        (lambda d: d.pop("runs"), "damaged simulation: the key 'runs' is missing"),
        (lambda d: d.pop("versions"), "'versions' is missing"),
        (lambda d: d["versions"].clear(), "'versions' is missing"),
        (lambda d: d.update(runs=2.5), r"2\.5 is not a whole number, at runs"),
        (lambda d: d.update(notes="ab"), "'ab' is not a list, at notes"),
        (lambda d: d["bias"].update(value=["1", 2]), "'1' is not a number, at bias"),
        (lambda d: d["bias"]["se"].pop(), "differ in length, at bias"),
        (lambda d: d["prediction"]["arms"][1].update(sign="up"), r"at prediction\.arms\[1\]\.sign"),
        (lambda d: d["prediction"]["arms"].pop(), "do not fit together"),
        (lambda d: d["design"].update(sampler=3), "3 is not a table .* at design"),
        (lambda d: d["design"].update(stopping=3), "malformed, at design"),
        (lambda d: d["arms"][0].update(name=None), r"whose name is text, at arms\[0\]"),
        (lambda d: d["regret"].update(se=-1), "error -1 is negative, at regret"),
        (lambda d: d.update(format="1"), "has the format '1'"),
    ],
)
def test_a_damaged_file_is_explained(change, message):
    with pytest.raises(ab.InputError, match=rf"'edited\.json'.*{message}"):
        ab.read_result(edited(change))


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("sweep", lambda d: d["over"].clear(), "over does not list"),
        ("sweep", lambda d: d.update(over=["other"]), "over does not list"),
        ("consistency", lambda d: d["horizons"].pop(), "each arm and horizon"),
        ("consistency", lambda d: d["arms"].pop(), "each arm and horizon"),
        ("analysis", lambda d: d["adjusted"].append(0.5), "do not fit together"),
        ("simulation", lambda d: d["histograms"]["0"].update(low="inf"), "not a finite range"),
        (
            "reproduction",
            lambda d: d["cases"][0]["comparisons"][0]["reference"].update(se=-1),
            "'se' must be >= 0",
        ),
    ],
)
def test_damage_that_only_a_plot_or_a_page_would_meet_is_found_on_loading(kind, change, message):
    with pytest.raises(ab.InputError, match=f"damaged {kind}.*{message}"):
        ab.read_result(edited(change, SAVED / f"format-1/{kind}.json"))


@pytest.mark.parametrize(
    "content", [b"", b"[1]", b'{"format": 1, "ki', b"\xff\xfe\x00", b"[" * 9999]
)
def test_other_files_are_refused(content, capsys):
    Path("other.json").write_bytes(content)
    assert execute(["show", "other.json"]) == 2
    assert "saved by --json or to_json" in capsys.readouterr().err


def test_a_file_that_windows_saved_again_loads():
    Path("again.json").write_text(SIMULATION.read_text(), encoding="utf-16", newline="\r\n")
    assert str(ab.read_result("again.json")) == str(ab.read_result(SIMULATION))


def test_show(capsys):
    sweep = SAVED / "format-1/sweep.json"
    assert execute(["show", str(sweep), "--report", "a.html", "--csv", "a.csv"]) == 0
    assert capsys.readouterr().out == f"{ab.read_result(sweep)}\n"
    assert Path("a.csv").read_text() == ab.read_result(sweep).to_csv()
    assert "<img" in Path("a.html").read_text(encoding="utf-8")
    for options, message in [
        (["--csv", "b.csv"], "--csv does not apply"),
        (["--report", "b.pdf"], "End it with .html"),
    ]:
        assert execute(["show", str(SIMULATION), *options]) == 2
        assert message in capsys.readouterr().err


@pytest.fixture(params=["while writing", "on syncing"])
def _full_disk(request, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def opened(path, mode="r", *rest, real=Path.open, **options):
        if "w" in mode and Path.cwd() in path.resolve().parents:
            with real(path, "wb") as file:
                file.write(b"half")
            fail()
        return real(path, mode, *rest, **options)

    for name in ("old.json", "old.html", "old.svg"):
        Path(name).write_text("precious")
    if request.param == "on syncing":
        monkeypatch.setattr(os, "fsync", fail)
    else:
        monkeypatch.setattr(Path, "open", opened)


@pytest.mark.usefixtures("_full_disk")
@pytest.mark.parametrize("output", ["--json old.json", "--report old.html", "--plot old.svg"])
def test_a_full_disk_leaves_existing_files_whole(output, capsys):
    assert execute(["show", str(SAVED / "format-1/analysis.json"), *output.split()]) == 2
    printed = capsys.readouterr()
    assert "No space left" in printed.err
    assert "Analysis of" in printed.out
    assert [path.read_text() for path in Path().iterdir()] == ["precious"] * 3


@pytest.mark.usefixtures("_full_disk")
@pytest.mark.parametrize("form", ["json", "html"])
def test_so_it_does_in_python(form):
    with pytest.raises(ab.InputError, match=f"Cannot write 'old.{form}'"):
        getattr(DESIGN.predict(2), f"to_{form}")(f"old.{form}")
    assert [path.read_text() for path in Path().iterdir()] == ["precious"] * 3
