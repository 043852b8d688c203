"""Results as text, HTML, Markdown, JSON and plots."""

import json
import math
import platform
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import adaptive_bias as ab
from adaptive_bias.report.document import MAX_ROWS, Bullets, Code, Document, Table
from adaptive_bias.report.histogram import Histogram
from adaptive_bias.report.plots import ErrorPanel, plot_errors
from adaptive_bias.report.result import arms_text

STOP = ab.MeanBoundary(0, [math.inf, 9.0]) | ab.FixedHorizon(200)
EXPERIMENT = ab.Experiment(ab.UCB(0.1), STOP, ab.BestMean())
ARMS = [ab.Gaussian(-9), ab.Gaussian(2), ab.Gaussian(2.5)]


@pytest.fixture(scope="module")
def result():
    return EXPERIMENT.simulate(ARMS, 3000, rng=11)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def strict(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.mark.parametrize(
    ("value", "se", "text"),
    [
        (-0.27784, 0.00741, "-0.2778 ± 0.0074"),
        (1234.56, 27, "+1235 ± 27"),
        (200, 0, "+200 ± 0"),
        (3.2e-12, 4.1e-13, "+3.2e-12 ± 4.1e-13"),
        (0.5, math.nan, "+0.5 (1 run)"),
        (math.nan, math.nan, "no runs"),
    ],
)
def test_a_figure_is_shown_to_the_second_digit_of_its_error(value, se, text):
    assert ab.Estimate(value, se).text(signed=True) == text


def test_lists_of_arms_are_short():
    assert arms_text([3]) == "arm 3"
    assert arms_text([0, 2, 3, 4, 7]) == "arms 0, 2-4, 7"
    assert arms_text(range(0, 1000, 2)).endswith("14, ...")


@pytest.mark.parametrize("columns", ["40", "200"])
def test_a_simulation_prints_every_figure_whole(result, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", columns)
    text = str(result)
    for k in range(3):
        assert result.bias[k].text(signed=True) in text
        assert result.pulls[k].text() in text
    assert result.chosen_bias.text(signed=True) in text
    assert "3,000 runs, seed 11" in text
    assert "no runs" in text
    assert "nan" not in text
    assert max(map(len, text.splitlines())) <= 100


def test_a_prediction_groups_arms_that_are_alike():
    text = str(ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(10_000)).predict(500))
    assert "arms 0-499" in text
    assert len(text.splitlines()) < 20


def test_a_long_table_is_cut_without_widening_its_columns(result):
    lines = str(result.replay(3)).partition("Path\n")[2].splitlines()
    assert lines[0].startswith("  t  arm")
    assert lines[-2].startswith("200")
    assert lines[-1] == "(161 of 200 rows are not shown.)"
    assert len(lines) == MAX_ROWS + 3
    assert lines[-1] in result.replay(3)._repr_html_()
    assert lines[-1] in result.replay(3).to_markdown()
    assert len(result.replay(3).to_dict()["path"]) == 200


MARKUP = "<b>a|b</b> & [red]*x*_y_ $z$ \x1b[2J\nnext"
MARKED_UP = Document(
    MARKUP, [MARKUP, Table(MARKUP, [MARKUP, "n"], [[MARKUP, "1"]]), Bullets(MARKUP, [MARKUP])]
)


def test_text_is_never_read_as_markup_in_a_terminal():
    text = MARKED_UP.as_text(200)
    assert text.count(r"<b>a|b</b> & [red]*x*_y_ $z$ \x1b[2J\nnext") == 7
    assert "\x1b" not in text


def test_text_is_never_read_as_html():
    document = Document(MARKED_UP.title, [*MARKED_UP.parts, Code("", "if a <b> c:\n    pass")])
    page = ElementTree.fromstring(document.as_html())
    assert page.find(".//b") is None
    assert page.find(".//td").text.startswith("<b>a|b</b> & [red]")
    assert page.find(".//pre").text == "if a <b> c:\n    pass"


def test_text_is_never_read_as_markdown():
    from markdown_it import MarkdownIt  # Comes with rich.

    rendered = MarkdownIt().enable("table").render(MARKED_UP.as_markdown())
    page = ElementTree.fromstring(f"<div>{rendered}</div>")
    assert [page.find(f".//{tag}") for tag in ("b", "em", "a")] == [None] * 3
    cells = [cell.text for cell in page.iter("td")]
    assert cells == [r"<b>a|b</b> & [red]*x*_y_ $z$ \x1b[2J\nnext", "1"]


def test_a_notebook_gets_the_same_figures(result):
    cells = [cell.text for cell in ElementTree.fromstring(result._repr_html_()).iter("td")]
    assert result.bias[1].text(signed=True) in cells


def test_json_is_strict_and_records_where_it_came_from(result):
    data = strict(result.to_json())
    assert (data["format"], data["kind"], data["seed"], data["runs"]) == (1, "simulation", 11, 3000)
    assert data["design"]["sampler"].items() >= {"name": "UCB", "delta": 0.1, "sd": 1.0}.items()
    assert data["design"]["stopping"][0]["threshold"] == ["inf", 9.0]
    assert data["arms"][2] == {"name": "Gaussian", "mean": 2.5, "sd": 1.0}
    assert data["bias"] == {"value": result.bias.value.tolist(), "se": result.bias.se.tolist()}
    assert data["conditional_bias"]["value"][0] is None
    assert data["prediction"]["chosen"]["sign"] == "undetermined"
    versions = data["versions"]
    assert (versions["adaptive_bias"], versions["numpy"]) == (ab.__version__, np.__version__)
    assert versions["python"] == platform.python_version()
    assert not [key for key in data if key.startswith("_")]


def test_a_drawn_seed_is_recorded_and_repeats_the_result():
    data = strict(EXPERIMENT.simulate(ARMS, 50).to_json())
    assert strict(EXPERIMENT.simulate(ARMS, 50, rng=data["seed"]).to_json()) == data


def test_every_kind_of_result_exports_even_from_one_run():
    experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(1), ab.FixedArm(1), ab.Peak())
    single = experiment.simulate(
        [stats.gamma(2, scale=3), ab.Gaussian(0)], 1, rng=0, keep_runs=True
    )
    assert single.to_dict()["arms"][0] == {"name": "scipy.stats.gamma", "args": [2], "scale": 3}
    kinds = {"simulation": single, "prediction": single.prediction, "run": single.replay(0)}
    for kind, one in kinds.items():
        data = strict(one.to_json())
        assert (data["kind"], data["design"]["rewinder"]["name"]) == (kind, "Peak")
        assert "nan" not in (str(one) + one.to_markdown() + one._repr_html_()).split()
    single.plot().canvas.draw()


def test_saving(result, tmp_path):
    path = tmp_path / "result.json"
    path.write_text("old")
    assert result.to_json(path) == path.read_text()
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(ab.InputError, match=r"Cannot write .*missing.*Choose another place"):
        result.to_json(tmp_path / "missing" / "result.json")


def test_each_panel_marks_its_bias_clear_of_the_legend(result):
    figure = result.plot()
    figure.canvas.draw()
    biases = [*result.bias.value, result.chosen_bias.value]
    for axes, bias in zip(figure.axes, biases, strict=True):
        assert [line.get_xdata()[0] for line in axes.lines] == [0, bias]
        assert axes.get_xlim()[0] < bias < axes.get_xlim()[1]
        assert sum(bar.get_height() for bar in axes.patches) == pytest.approx(1, abs=0.005)
        legend = axes.get_legend().get_window_extent()
        assert not legend.overlaps(axes.bbox)
        assert not legend.overlaps(axes.title.get_window_extent())


def test_choosing_the_panels(result):
    assert [axes.get_title()[:5] for axes in result.plot([2, 0]).axes] == ["Arm 2", "Arm 0"]
    with pytest.raises(ab.InputError, match="arm is 3"):
        result.plot([3])
    with pytest.raises(ab.InputError, match="0 panels"):
        result.plot([])


def test_odd_panels_can_be_drawn():
    exact, none = ab.Estimate(0.0, 0.0), ab.Estimate(math.nan, math.nan)
    panels = [
        ErrorPanel(Histogram.of(np.zeros(5), 0.0), r"costs $\oops$", exact, "zero"),
        ErrorPanel(Histogram.of(np.full(5, np.nan), math.nan), "unpulled", none, "zero"),
    ]
    figure = plot_errors(r"$\oops$", panels)
    figure.canvas.draw()
    assert [text.get_text() for text in figure.axes[1].texts] == ["no runs"]
