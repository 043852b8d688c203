"""Planning from files and the command line gives what the library does."""

import json
from pathlib import Path

import pytest

import adaptive_bias as ab
from adaptive_bias.cli import execute

FILE = """\
format = 1
runs = 500
seed = 4
lower_is_better = true
control = 0
given = "rejected"
sampler = { name = "RoundRobin" }
stopping = { name = "RepeatedZTest", looks = [10, 20], sd = 1 }
arms = [{ name = "Gaussian", mean = 0 }, { name = "Gaussian", mean = 0 }]
"""
TEST = ab.RepeatedZTest([10, 20], sd=1)
DESIGN, ARMS = ab.Experiment(ab.RoundRobin(), TEST, lower_is_better=True), [ab.Gaussian(0)] * 2
SETTINGS = {"runs": 500, "rng": 4, "control": 0, "given": "rejected"}
FORMATS = (Path(__file__).parents[1] / "docs/file-formats.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.toml").write_text(FILE)
    Path("b.toml").write_text(FILE.replace("[10, 20]", "[20]"))
    Path("other.toml").write_text(FILE.replace("mean = 0", "mean = 1"))
    Path("grid.toml").write_text(FILE + "[sweep]\narms.1.mean = [0, -1]\n")


def swept(over):
    return ab.sweep(DESIGN, ARMS, over, **SETTINGS)


def compared():
    once = ab.Experiment(ab.RoundRobin(), ab.RepeatedZTest([20], sd=1), lower_is_better=True)
    return ab.compare({"a": DESIGN, "b": once}, ARMS, **SETTINGS)


CASES = {
    "predict a.toml": lambda: DESIGN.predict(ARMS, control=0),
    "run a.toml": lambda: DESIGN.simulate(ARMS, **SETTINGS),
    "run a.toml --se 0.1 --control 1 --seed 0": lambda: DESIGN.simulate(
        ARMS, **SETTINGS | {"se": 0.1, "control": 1, "rng": 0}
    ),
    "run a.toml --breakdown": lambda: DESIGN.breakdown(ARMS, 500, rng=4),
    "sweep grid.toml": lambda: swept({"arms.1.mean": [0, -1]}),
    "sweep grid.toml --over alpha=[0.1,0.2]": lambda: swept({"alpha": [0.1, 0.2]}),
    "compare a.toml b.toml": compared,
    "calibrate a.toml alpha --between 0.01 0.3 --target 0.1": lambda: ab.calibrate(
        DESIGN, ARMS, "alpha", (0.01, 0.3), 0.1, **SETTINGS
    ),
}


@pytest.mark.parametrize("line", CASES)
def test_a_command_gives_what_the_library_does(line, capsys):
    expected = CASES[line]()
    is_table = hasattr(expected, "rows")
    saves = "--json out.json" + " --csv out.csv --plot out.svg" * is_table
    assert execute(f"{line} {saves}".split()) == 0
    assert json.loads(Path("out.json").read_text()) == expected.to_dict()
    assert capsys.readouterr().out.startswith(str(expected)[:60])
    assert [key for key in expected.to_dict() if f"`{key}`" not in FORMATS] == []
    if is_table:
        assert Path("out.csv").read_text() == expected.to_csv()
        assert "standard errors" in Path("out.svg").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep a.toml", "no table [sweep]"),
        ("sweep a.toml --over alpha=0.1,0.2", "--over alpha is '0.1,0.2'"),
        ("sweep grid.toml --show regrt", "Did you mean 'regret'"),
        ("sweep grid.toml --csv grid.toml", "overwrite the input"),
        ("sweep grid.toml --csv - --json -", "would be mixed"),
        ("compare a.toml", "two or more"),
        ("compare a.toml other.toml", "other arms"),
        ("calibrate a.toml alpha --between 0.2 0.3 --target 0.01", "not bracketed"),
        ("run a.toml --breakdown --se 0.1", "--se does not apply"),
    ],
)
def test_a_bad_command_is_explained(line, message, capsys):
    assert execute(line.split()) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("control = 0", "control = 2", "control is 2"),
        ('"rejected"', '"rejectd"', "Did you mean 'rejected'"),
        ("true", '"yes"', "true or false"),
        ("seed = 4", "se = 0", "se is 0"),
        ("seed = 4", "sweep = { alpha = 0.1 }", r"\[sweep\]: alpha is 0.1"),
    ],
)
def test_a_bad_setting_is_refused_on_reading(old, new, message):
    Path("bad.toml").write_text(FILE.replace(old, new))
    with pytest.raises(ab.InputError, match=message):
        ab.read_experiment("bad.toml")


def test_wrappers_nest_and_arms_drift():
    inner = '{ name = "BurnIn", pulls = 2, sampler = { name = "Greedy" } }'
    text = FILE.replace('"RoundRobin"', f'"Batched", size = [4, 8], sampler = {inner}')
    drifting = '"DriftingGaussian", start = 0, end = 1, rounds = 20'
    Path("deep.toml").write_text(text.replace('"Gaussian", mean = 0', drifting))
    file = ab.read_experiment("deep.toml")
    assert file.experiment.sampler == ab.Batched(ab.BurnIn(ab.Greedy(), 2), [4, 8])
    assert file.arms == (ab.DriftingGaussian(0, 1, 20),) * 2
