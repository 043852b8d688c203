"""Experiment files mean what they say, and a fault is reported with its place."""

import json

import attrs
import pytest

import adaptive_bias as ab
from adaptive_bias import registry

FILE = """\
format = 1
runs = 50
seed = 7

[sampler]
name = "UCB"
delta = 0.1

[stopping]
name = "FixedHorizon"
n = 20

[[arms]]
name = "Gaussian"
mean = 1

[[arms]]
name = "Bernoulli"
p = 0.5
"""
SAMPLER, ARM = 'name = "UCB"\ndelta = 0.1', 'name = "Bernoulli"\np = 0.5'
NO_ARMS = FILE[: FILE.index("[[arms]]")]
EXPERIMENT = ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(20))
ARMS = (ab.Gaussian(1), ab.Bernoulli(0.5))


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "design.toml").write_bytes(text.encode(encoding))
        return ab.read_experiment(tmp_path / "design.toml")

    return read


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.lower(),
        FILE.replace("[stopping]", "[[stopping]]"),
        FILE.replace("runs = 50", "runs = 5e1"),
    ],
    ids=["plain", "windows", "lower case", "one of a list", "exponent"],
)
def test_a_file_is_read(read, text):
    file = read(text)
    assert (file.experiment, file.arms, file.runs, file.seed) == (EXPERIMENT, ARMS, 50, 7)


def test_simulating_uses_the_files_settings_unless_told_otherwise(read):
    file = read(FILE)
    assert file.simulate().to_dict() == EXPERIMENT.simulate(ARMS, 50, rng=7).to_dict()
    other = file.simulate(9, rng=0)
    assert (other.runs, other.seed) == (9, 0)
    assert read(FILE.replace("runs = 50", "")).simulate().runs == 10_000


def test_a_number_of_arms_is_enough_only_to_predict(read):
    file = read("arms = 3\n" + NO_ARMS)
    assert [arm.sign for arm in file.predict().arms] == [ab.Sign.NEGATIVE] * 3
    with pytest.raises(ab.InputError, match="enough to predict, but not to simulate"):
        file.simulate()


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    if isinstance(value, float) or value in ("inf", "-inf"):
        return str(value)
    return json.dumps("none" if value is None else value)


def test_a_results_design_has_the_shape_of_a_file(read):
    from scipy import stats

    stopping = ab.MeanBoundary(None, [float("inf"), 2.0]) | ab.RandomHorizon([5, 9])
    experiment = ab.Experiment(ab.EpsilonGreedy(0.2), stopping, ab.BestMean(), ab.Peak(2))
    arms = [ab.Finite([0, 3]), stats.gamma(2, scale=3), stats.binom(n=4, p=0.5)]
    saved = experiment.predict(arms).to_dict()
    data = {"format": 1, **saved["design"], "arms": saved["distributions"]}
    file = read("\n".join(f"{key} = {as_toml(value)}" for key, value in data.items()))
    assert file.experiment == experiment
    assert [arm.mean for arm in file.arms] == [1.5, 6, 2]


@attrs.frozen
class Wrapper(ab.Sampler):
    inner: ab.Sampler
    size: int = attrs.field(default=1, validator=attrs.validators.gt(0))

    def select(self, history, random):
        return 0


def test_a_parameter_can_be_a_rule(read, monkeypatch):
    entries = (*registry.installed().entries, registry.Entry("Wrapper", Wrapper, "a test"))
    monkeypatch.setattr(registry, "installed", lambda: registry.Catalogue(entries))
    text = FILE.replace(SAMPLER, f'name = "Wrapper"\nsize = 5\n[sampler.inner]\n{SAMPLER}')
    assert read(text).experiment.sampler == Wrapper(ab.UCB(0.1), 5)
    with pytest.raises(ab.InputError, match=r"\[sampler\]: inner: UCB's delta is 3"):
        read(text.replace("0.1", "3"))
    with pytest.raises(ab.InputError, match=r"\[sampler\]: Wrapper refused .*'size' must be > 0"):
        read(text.replace("size = 5", "size = 0"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (FILE, "", "no format version"),
        ("format = 1", "format = 2\nnovelty = 1", "format 2.*Upgrade"),
        ("format = 1", "format = true", "format is True"),
        ("runs", "run", "no key 'run'. Did you mean 'runs'"),
        ("runs = 50", "runs = 0", "runs is 0"),
        ("seed = 7", "seed = -1", "seed.* is -1"),
        ("0.1", "0,1", "not valid TOML.*line 7"),
        ("0.1", "[" * 2000 + "]" * 2000, "nested"),
        ("0.1", "nan", r"\[sampler\]: UCB's delta is nan"),
        ("0.1", '"none"', "not a number"),
        ("0.1", "2024-01-01", "not a number"),
        ("delta", "detla", r"\[sampler\]: UCB has no key 'detla'. Did you mean 'delta'"),
        ("delta = 0.1", "", "UCB needs delta"),
        ('"UCB"', '"UBC"', "Did you mean 'UCB'"),
        ('"UCB"', "3", "name is 3"),
        ('"UCB"', '"scipy.stats.norm"', "No sampler is named"),
        ('name = "UCB"', "", "'name' is missing"),
        (f"[sampler]\n{SAMPLER}", "", "'sampler' is missing"),
        (f"[sampler]\n{SAMPLER}", 'sampler = "UCB"', "'UCB' is not a table"),
        ("p = 0.5", "p = 0.5\nruns = 3", "above the first table"),
        ("[stopping]", '[[stopping]]\nname = "Peak"\n[[stopping]]', "table 1: Peak is a rewinder"),
        ('"FixedHorizon"', '"PullCount"\narm = 2', "names arm 2"),
        ("p = 0.5", "p = 2", r"\[\[arms\]\] table 2 \(arm 1\): Bernoulli's p is 2"),
        ("runs = 50", "sweep = 3", r"\[sweep\]: 3 is not a table"),
        (FILE, FILE + '[sweep]\na.b = [1]\n"a.b" = [2]', "a.b is given twice"),
        (FILE, FILE + "[sweep]\nruns = 5", "runs is not a list to sweep"),
        (FILE, NO_ARMS, "'arms' is missing"),
        (FILE, "arms = []\n" + NO_ARMS, "one or more"),
        (FILE, "arms = [0.1, 0.2]\n" + NO_ARMS, "0.1 is not a table"),
        (FILE, NO_ARMS + "[arms]\n" + ARM, r"Write \[\[arms\]\]"),
        (ARM, 'name = "scipy.stats.gama"', "Did you mean 'gamma'"),
        (ARM, 'name = "scipy.stats.describe"', "not a univariate distribution"),
        (ARM, 'name = "scipy.stats.gamma"', "parameters are a, loc, scale"),
        (ARM, 'name = "scipy.stats.gamma"\nargs = 2', "Give a list"),
        (ARM, 'name = "scipy.stats.gamma"\na = "2"', "not a number"),
        (ARM, 'name = "scipy.stats.gamma"\na = 2\nscal = 1', "Did you mean 'scale'"),
        (ARM, 'name = "scipy.stats.cauchy"', "no finite mean"),
    ],
    ids=lambda text: text[:25],
)
def test_a_fault_is_named(read, old, new, message):
    with pytest.raises(ab.InputError, match=rf"design\.toml: .*({message})"):
        read(FILE.replace(old, new))


def test_unreadable_files(read, tmp_path):
    with pytest.raises(ab.InputError, match="not UTF-8"):
        read(FILE, "utf-16")
    for path in (tmp_path, tmp_path / "absent.toml"):
        with pytest.raises(ab.InputError, match="Cannot read"):
            ab.read_experiment(path)


@pytest.mark.parametrize("name", ["trap:Rule", "trap.Rule", "trap"])
def test_a_file_never_imports_what_it_names(read, tmp_path, monkeypatch, name):
    (tmp_path / "trap.py").write_text("open(__file__ + '.sprung', 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    for old, new in [('"UCB"', f'"{name}"'), ("0.1", f'{{ name = "{name}" }}')]:
        with pytest.raises(ab.InputError):
            read(FILE.replace(old, new))
    assert not (tmp_path / "trap.py.sprung").exists()
