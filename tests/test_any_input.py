"""Whatever a user gives, it ends in a result or in one of the library's own errors.

Each case is made from its own seed. ``CASES=100 pytest tests/test_any_input.py`` tries 100 times
as many, and also checks that compiled kernels agree.
"""

import copy
import csv
import datetime
import io
import json
import math
import os
import random
import tomllib
import traceback
from pathlib import Path

import attrs
import catalogue
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from saved_examples import SAVED
from scipy import stats
from test_experiment_files import as_toml

import adaptive_bias as ab
from adaptive_bias.report.result import plain

CASES = float(os.environ.get("CASES", "1"))
PLOTTED = 0.03
"""The share of saved results whose plots are drawn, which is slow."""
FILES = sorted((Path(__file__).parents[1] / "docs/examples").glob("*.toml"))
PARTS = [*catalogue.RULES, *catalogue.ARMS[:-1], *catalogue.DRIFTING]
HORIZON = ab.FixedHorizon(24)

SIZES = [5e-324, 1e-300, 1e-160, 1e-50, 1e-17, 1e-9, 0.01, 0.5, 1 - 1e-16, 1.0, 1 + 3e-16, 2.5]
SIZES += [40.0, 750.0, 1e9, 1e17, 1e50]
REALS = [0.0, *SIZES, *(-size for size in SIZES[::2])]
WHOLES = [0, 1, 2, 3, 7, 24, 25, 1000, 2_000_000_000]
JUNK = [None, True, -1, 0, 2**31, 2**63, 10**400, math.nan, math.inf, -math.inf, 1e300, 0.5]
JUNK += ["", "none", "x", "é\n\x00", [], [[]], [0], ["x"], [0.5, 0.5], {}, {"name": "UCB1"}]


def ends_well(case, count):
    """Try ``case(rng, tried)``, which lists its inputs in ``tried``. Report each fault once."""
    faults, results = {}, 0
    for seed in range(math.ceil(count * CASES)):
        tried = []
        try:
            case(random.Random(seed), tried)
            results += 1
        except ab.AdaptiveBiasError:
            pass
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if "adaptive_bias" in Path(frame.filename).parts]
            frame = (own or frames)[-1]
            place = f"{Path(frame.filename).name}:{frame.lineno}"
            faults.setdefault(place, f"{place}: {error!r:.200}\n  seed {seed}: {tried!r:.700}")
    assert not faults, "\n".join(faults.values())
    assert results, "Every case was refused, so nothing past the first checks was tried."


def check_simulation(result):
    pulled = result.never_pulled.value < 1
    for figure in (result.bias, result.mse):
        assert np.isfinite(figure.value[pulled]).all()
    for figure in (result.pulls, result.stopping_time, result.regret):
        assert np.isfinite([figure.value, figure.se]).all()
    for figure in attrs.asdict(result, recurse=False).values():
        assert not isinstance(figure, ab.Estimate) or not np.isinf([figure.value, figure.se]).any()
    assert result.pulls.value.sum() == pytest.approx(result.stopping_time.value)
    assert json.loads(result.to_json())["runs"] == result.runs
    assert result.document().as_markdown()


def extreme(rng, value):
    """A value of the same type, at or near the end of some range."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return rng.choice(WHOLES)
    if isinstance(value, tuple):
        items = [extreme(rng, item) if rng.random() < 0.5 else item for item in value]
        return rng.choice([items, items, items[:1], items * 2])
    if isinstance(value, ab.Sampler | ab.StoppingRule):
        return rng.choice([varied(rng, value), rng.choice(catalogue.RULES)])
    if isinstance(value, str):
        return rng.choice([value, "lower", "first", "pocock", "obrien-fleming"])
    return rng.choice(REALS + [None] * 2)


def varied(rng, part):
    given = part._parameters()
    names = rng.sample(list(given), min(len(given), rng.choice([1, 1, 2, 3])))
    return attrs.evolve(part, **{name: extreme(rng, given[name]) for name in names})


def setting(rng, part):
    """An experiment and arms in which the rule or arm has its place."""
    if isinstance(part, ab.Arm):
        sampler = rng.choice([ab.RoundRobin(), ab.UCB(0.3), ab.GaussianThompson(), ab.Softmax(1)])
        return ab.Experiment(sampler, HORIZON), [part, rng.choice([part, ab.Gaussian(0)])]
    place = {"stopping rule": "stopping"}.get(part.kind, part.kind)
    rules = {"sampler": ab.RoundRobin(), "stopping": HORIZON}
    rules[place] = part | HORIZON if place == "stopping" else part
    kinds = [ab.Gaussian(0.5), ab.Exponential(1), ab.Bernoulli(0.5), ab.Bernoulli(1)]
    kinds += [ab.Gaussian(-1e50, 1e49), ab.Exponential(1e-300), ab.Poisson(1e9)]
    arm = rng.choice([arm for arm in kinds if part.domain.covers(*arm.support, arm.whole_valued)])
    counts = [n_arms for n_arms in (1, 2, 3) if catalogue.suits(part, n_arms)]
    return ab.Experiment(**rules), [arm] * rng.choice(counts or [2])


@pytest.mark.parametrize("cls", catalogue.by_class(PARTS), ids=lambda cls: cls.__name__)
def test_any_parameters(cls):
    def case(rng, tried):
        part = next(unchanged, None) or varied(rng, rng.choice(examples))
        experiment, arms = setting(rng, part)
        tried += [part, arms]
        assert experiment.predict(arms).document().as_markdown()
        options = {"rng": 0, "control": rng.choice([None, 0])}
        in_python = experiment.simulate(arms, 3, compiled=False, **options)
        check_simulation(in_python)
        if CASES > 1:  # Most cases need a kernel of their own.
            compiled = experiment.simulate(arms, 3, **options)
            np.testing.assert_array_equal(compiled.bias.value, in_python.bias.value)

    examples = catalogue.by_class(PARTS)[cls]
    unchanged = iter(examples)  # These come first, so that some case is accepted.
    ends_well(case, 12)


def places(data):
    """Every container in nested data, with each of its keys."""
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def damage(rng, data, tried):
    """Remove, replace, repeat or move one value."""
    everywhere = list(places(data))
    (holder, key), (source, other) = rng.choices(everywhere, k=2)
    old, how = holder[key], rng.random()
    if how < 0.15:
        tried.append(f"without {key}")
        del holder[key]
        return
    if how < 0.3:
        new = source[other]
    elif how < 0.5:
        new = rng.choice(JUNK)
    elif isinstance(old, list):
        new = rng.choice([[], old[:1], old[1:], old * 2])
    elif isinstance(old, dict):
        new = plain(rng.choice(PARTS)) if "name" in old else {}
    else:
        new = extreme(rng, old)
    holder[key] = copy.deepcopy(new)
    tried.append(f"{key} = {new!r:.150}")


def test_any_experiment_file(tmp_path):
    families = ["gamma", "binom", "truncnorm", "beta", "t", "randint", "lognorm", "poisson"]

    def case(rng, tried):
        path = rng.choice(FILES)
        data = tomllib.loads(path.read_text())
        tried.append(path.name)
        if rng.random() < 0.2:
            family = rng.choice(families)
            args = rng.choices([0.5, 2, 3, *REALS], k=getattr(stats, family).numargs)
            data["arms"] = [{"name": f"scipy.stats.{family}", "args": args}] * 2
            tried.append(data["arms"][0])
        else:
            for _ in range(rng.randint(1, 2)):
                damage(rng, data, tried)
        text = "\n".join(f"{key} = {as_toml(value)}" for key, value in data.items()).encode()
        if rng.random() < 0.1:
            at = rng.randrange(len(text))
            text = text[:at] + rng.randbytes(rng.randrange(3)) + text[at + 1 :]
        (tmp_path / "design.toml").write_bytes(text)
        file = ab.read_experiment(tmp_path / "design.toml")
        assert file.predict().document().as_markdown()
        # A file may rightly ask for hours of work.
        brief = attrs.evolve(file.experiment, stopping=file.experiment.stopping | HORIZON)
        settings = file.settings(runs=3) | {"se": None, "reduce_variance": False}
        check_simulation(brief.simulate(file.distributions, **settings, compiled=False))

    ends_well(case, 200)


LOGS = [
    "day,variant,users,conversions\n2019-06-28,a,100,10\n2019-06-28,b,100,14\n"
    "2019-06-29,a,60,5\n2019-06-29,b,140,20\n2019-06-30,b,200,31",
    "arm,n,mean,sd\na,40,1.25,0.5\nb,60,1.75,0.25",
    "batch,arm,n,sum,variance\n1,a,9,4,1\n1,b,9,7,2\n2,a,4,3,1\n2,b,14,9,3",
    "batch,arm,cumulative_trials,cumulative_mean,se\n"
    "1,a,10,1,0.5\n1,b,10,2,0.5\n2,a,16,1.5,0.5\n2,b,24,2,0.4",
    "day,a_users,a_conversions,b_users,b_conversions\n1,100,10,100,14\n2,160,15,240,34",
    "t,arm,reward,propensity\n1,a,0.3,0.5\n2,b,1.5,0.5\n3,b,2,0.8\n4,a,-1,0.1\n5,b,1,0.9",
    "experiment,batch,arm,converted\nx,1,a,yes\nx,1,b,no\nx,2,a,0\nx,2,b,1\nx,3,b,1",
]
CELLS = ["", " ", "NaN", "inf", "1e400", "9" * 30, '"', "x", "1,2", "1.000", "5%", "\x00", "a"]
CELLS += ["2019", "1/2/2019", "9999-12-31", "0000-00-00", "yes", "n", "reward", "é\n", "\udce9"]
OPTIONS = {
    "cumulative": [True, False],
    "pool": [True],
    "bounds": [(0, 1), (-1e50, 1e50), (0, 5e-324), (-5, 5)],
    "decimal": [",", "."],
    "day_first": [True, False],
    "encoding": ["utf-16", "cp1252", "hex", "idna"],
    "where": [{"arm": "a"}, {"batch": 1}, {"n": 10**400}, {3: 3}],
    **{role: [False, "n", "arm", {"a": "n"}, 3] for role in ("arm", "time", "count", "mean", "sd")},
}
DESIGNS = [None] * 3 + [
    ab.Experiment(sampler, ab.FixedHorizon(n), ab.BestMean())
    for sampler, n in [(ab.UniformSampler(), 100), (ab.Softmax(1), 5), (ab.Greedy(), 5)]
]


def damaged_rows(rng):
    rows = [line.split(",") for line in rng.choice(LOGS).splitlines()]
    for _ in range(rng.randint(1, 3)):
        row, column, how = rng.choice(rows), rng.randrange(len(rows[0])), rng.random()
        value = rng.choice(rng.choice([CELLS, [*map(str, REALS + WHOLES)]]))
        if how < 0.6:
            row[column] = value
        elif how < 0.75:
            for row in rows[1:]:
                row[column] = value
        elif how < 0.85:
            rows.insert(rng.randint(1, len(rows)), list(row))
        elif how < 0.95:
            rows = rows[: rng.randint(1, len(rows))]
        else:
            rows = [row[:column] + row[column + 1 :] for row in rows]
    return rows


def typed(text):
    for kind in (int, float, datetime.date.fromisoformat):
        try:
            return kind(text) if len(text) < 18 else float(text)
        except ValueError:
            continue
    return ascii(text)[1:-1] or None


def source_of(rng, rows, folder, tried):
    """The rows as a file or a data frame."""
    form = rng.choice(["csv", "csv", "csv", "xlsx", "pandas", "polars", "parquet"])
    header = [ascii(name)[1:-1] for name in rows[0]]
    values = [[*map(typed, row)] for row in rows[1:]]
    frame, path = pd.DataFrame(values, columns=header), folder / f"log.{form}"
    tried.append(form)
    if form == "pandas":
        return frame
    if form == "csv":
        text = io.StringIO()
        csv.writer(text, delimiter=rng.choice(",;\t")).writerows(rows)
        path.write_bytes(text.getvalue().encode(errors="surrogateescape"))
    elif form == "xlsx":
        book = openpyxl.Workbook()
        for row in (header, *values):
            book.active.append(row)
        book.save(path)
    else:
        columns = {
            name: cells if len({*map(type, cells)} - {type(None)}) < 2 else [*map(str, cells)]
            for i, name in enumerate(header)
            for cells in [[row[i] for row in values]]
        }
        if form == "polars":
            return pl.DataFrame(columns)
        pl.DataFrame(columns).write_parquet(path)
    if rng.random() < 0.1:
        content = path.read_bytes()
        path.write_bytes(content[: rng.randrange(len(content))])
        tried.append("cut short")
    return path


def test_any_log(tmp_path):
    def case(rng, tried):
        rows = damaged_rows(rng)
        names = rng.sample(list(OPTIONS), rng.choice([0, 0, 0, 1, 2]))
        options = {name: rng.choice(OPTIONS[name]) for name in names}
        tried += ["\n".join(map(",".join, rows)), options]
        source = source_of(rng, rows, tmp_path, tried)
        if rng.random() < 0.15:
            log, *_ = ab.read_logs(source, rng.choice(["experiment", "batch"]), **options).values()
        else:
            log = ab.read_log(source, **options)
        assert (log.count > 0).all()
        assert np.isfinite(log.total).all()
        assert log.squares is None or (np.isfinite(log.squares) & (log.squares >= 0)).all()
        design, control = rng.choice(DESIGNS), rng.choice([None, log.labels[0]])
        tried += [design, control]
        analysis = ab.analyze(log, design, control=control)
        assert np.isfinite(analysis.adjusted[analysis.pulls > 0]).all()
        assert json.loads(analysis.to_json())["labels"] == list(log.labels)
        assert analysis.document().as_markdown()

    ends_well(case, 80)


@pytest.mark.parametrize("path", sorted(SAVED.glob("format-1/*.json")), ids=lambda path: path.stem)
def test_any_saved_result(path, tmp_path):
    def case(rng, tried):
        data = json.loads(path.read_text())
        damage(rng, data, tried)
        (tmp_path / "result.json").write_text(json.dumps(data))
        result = ab.read_result(tmp_path / "result.json")
        assert json.loads(result.to_json())["kind"] == data["kind"]
        assert result.to_markdown()
        assert result._repr_html_()
        assert result.page().title
        if hasattr(result, "to_csv"):
            assert result.to_csv()
        if rng.random() < PLOTTED:
            assert result.to_html()

    ends_well(case, 15)
