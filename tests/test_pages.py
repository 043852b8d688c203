"""Reports as HTML pages: what they say, and that text stays text."""

import base64
from pathlib import Path
from xml.etree import ElementTree

import attrs
import matplotlib.pyplot as plt
import numpy as np
import pytest
from saved_examples import ARMS, DESIGN, LOG, SAVED
from scipy import stats

import adaptive_bias as ab
from adaptive_bias.arms import ScipyArm
from adaptive_bias.cli import execute
from adaptive_bias.rules.wording import arms_in_words, design_in_words
from adaptive_bias.theory.prediction import SignPrediction
from adaptive_bias.theory.wording import signs_in_words

EXAMPLES = Path(__file__).parents[1] / "docs/examples"
PARTS = {"The design", "The predicted sign, and why", "Figures", "Plots", "Assumptions", "Methods"}
TAGS = "html head meta title style body section div h1 h2 h3 p ul li dl dt dd blockquote pre"
TAGS += " table thead tbody tr th td figure figcaption img"


def parsed(text):
    """A page, once it is shown to run nothing and fetch nothing."""
    page = ElementTree.fromstring(text)
    assert {node.tag for node in page.iter()} <= set(TAGS.split())
    assert not [key for node in page.iter() for key in node.attrib if key.startswith("on")]
    assert all(img.get("src").startswith("data:image/svg+xml;") for img in page.iter("img"))
    assert "url(" not in page.find(".//style").text
    return page


def words(node):
    return "".join(node.itertext()).replace("\N{NO-BREAK SPACE}", " ")


def methods(result):
    return result.page().sections["Methods"][0].text


def stored(kind):
    return ab.read_result(SAVED / f"format-1/{kind}.json")


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        (["run", str(EXAMPLES / "ucb.toml"), "--runs", "2000"], "too low for arms 0"),
        (["analyze", str(EXAMPLES / "daily-counts.csv")], "Report the lift of 'green'"),
    ],
    ids=["run", "analyze"],
)
def test_a_report_has_every_part(command, answer, tmp_path):
    html, saved, figures = tmp_path / "out.html", tmp_path / "out.json", plt.get_fignums()
    assert execute([*command, "--seed", "71", "--report", str(html), "--json", str(saved)]) == 0
    page, result = parsed(html.read_text(encoding="utf-8")), ab.read_result(saved)
    sections = {one.find("h2").text: words(one) for one in page.iter("section")}
    assert set(sections) >= PARTS
    assert answer in words(page.find(".//div[@class='answer']"))
    table = next(part for part in result.document().parts if hasattr(part, "rows"))
    assert all(cell in sections["Figures"] for row in table.rows for cell in row)
    assert "Seed71" in sections["Seed and versions"]
    assert f"numpy {np.__version__}" in sections["Seed and versions"]
    assert len(page.findall(".//img")) >= 2
    assert result.to_html() == html.read_text(encoding="utf-8")
    assert plt.get_fignums() == figures


@pytest.mark.parametrize("kind", ["prediction", "risk", "counterexample", "calibration", "plugins"])
def test_other_results_have_a_page_too(kind):
    result = stored(kind)
    page = parsed(result.to_html())
    assert page.find(".//h1").text == result.document().title
    assert len(page.findall(".//img")) == hasattr(result, "plot")
    assert page.find(".//table") is not None
    assert ("Seed" in words(page)) == hasattr(result, "seed")


def test_labels_stay_text():
    labels = [
        "<script>x</script>",
        '"><img onerror=x>',
        r"$\oops$",
        "a\x00\x1b\udc80",
        "対照",
        "W" * 9999,
    ]
    log = attrs.evolve(
        ab.Log.of_pulls(list(range(6)) * 50, [0, 1, 1, 1, 0] * 60, n_arms=6, is_binary=True),
        labels=tuple(labels),
    )
    text = ab.analyze(log, control=labels[0], chosen=labels[1]).to_html()
    page = parsed(text.encode())
    shown = [r"$\oops$", r"a\x00\x1b\udc80", "対照"]
    assert {f"{labels[0]} (control)", *shown} <= {cell.text for cell in page.iter("td")}
    assert "W" * 81 not in text
    image = base64.b64decode(page.find(".//img").get("src").partition(",")[2])
    assert set(shown) <= {node.text for node in ElementTree.fromstring(image).iter()}


def test_thousands_of_arms_make_a_short_page():
    arms = np.tile(np.arange(5000), 4)
    log = ab.Log.of_pulls(arms, np.arange(20_000) % 3 == 0, n_arms=5000, is_binary=True)
    text = words(parsed(ab.analyze(log, estimator="Raw").to_html()).find("body"))
    assert "4,992 more" in text
    assert len(text) < 6000
    assert arms_in_words([ab.Gaussian(k // 2) for k in range(5000)]).endswith(
        "for arms 10 to 11, and further distributions for the other 4,988."
    )


def test_arms_in_words_state_their_defaults():
    assert arms_in_words([ab.Gaussian(1), ab.Gaussian(1), ab.Bernoulli(0.25)]) == (
        "There are 3 arms, with rewards drawn from Gaussian(mean = 1, sd = 1) for arms 0 to 1, "
        "Bernoulli(p = 0.25) for arm 2."
    )
    assert "scipy.stats.gamma(2) for" in arms_in_words([ScipyArm(stats.gamma(2))])


def test_a_design_in_words():
    @attrs.frozen
    class Median(ab.BestMean):
        """Reports the best median of ``n`` pulls. This sentence is left out."""

        n: int = 5
        trim: float = 0.25

    @attrs.frozen
    class Undocumented(ab.Peak):
        pass

    sampler = ab.Batched(ab.EpsilonGreedy(0.1, initial_pulls=2), 1000)
    stopping = ab.FixedHorizon(200) | ab.SLRT(0.05, 10)
    said = design_in_words(ab.Experiment(sampler, stopping, Median(), Undocumented(3)))
    assert "updates EpsilonGreedy only after each batch of 1,000 pulls" in said["Sampling"]
    assert "With probability 0.1, EpsilonGreedy pulls" in said["Sampling"]
    assert "pulling each arm 2 times" in said["Sampling"]
    assert "FixedHorizon stops after 200 pulls" in said["Stopping"]
    assert "SLRT is a one-sided" in said["Stopping"]
    assert said["Arm reported"] == (
        "The chooser Median reports the best median of 5 pulls. Here trim = 0.25."
    )
    assert said["Time reported"] == "The rewinder Undocumented is used. Here min_pulls = 3."
    lower = design_in_words(attrs.evolve(DESIGN, lower_is_better=True))
    mirrored = [heading for heading, text in lower.items() if "on the reversed rewards" in text]
    assert mirrored == ["Sampling", "Arm reported"]


def test_signs_are_kept_apart_by_what_they_rest_on():
    signs = [ab.Sign.NEGATIVE, ab.Sign.POSITIVE, ab.Sign.NEGATIVE, ab.Sign.UNDETERMINED]
    named = ["arm 0", "arm 1, if chosen", "arm 2, less arm 0", "the chosen arm"]
    found = [SignPrediction(*pair, "") for pair in zip(signs, ab.Basis, strict=True)]
    assert signs_in_words(zip(named, found, strict=True)) == (
        "The bias is proved to be at most zero for arm 0. If what third parties declare of their "
        "own rules is true, the bias is at least zero for arm 1 when chosen. The bias is expected, "
        "but not proved, to be at most zero for the lift of arm 2 over arm 0. The theory leaves "
        "the sign undetermined for the chosen arm."
    )


@pytest.mark.parametrize(
    ("value", "runs", "verdict"),
    [
        (0.1, 10_000, "too high"),
        (-0.1, 10_000, "too low"),
        (0.03, 10_000, "no clear"),
        (0.1, 31, "no clear"),
    ],
)
def test_the_answer_claims_only_a_clear_bias(value, runs, verdict):
    by_arm = ab.Estimate(np.array([0, value]), np.array([0.01, 0.01]))
    result = attrs.evolve(stored("simulation"), runs=runs, bias=by_arm, chosen_bias=by_arm[1])
    chosen, _, arms, *_ = result.page().answer
    assert verdict in chosen
    assert ("no arm's own" if verdict == "no clear" else f"{verdict} for arm 1.") in arms


def test_the_methods_of_a_simulation_say_what_was_done():
    in_turn = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(100))
    plain = methods(in_turn.simulate(ARMS, 1200, rng=5))
    assert "1,200 independent runs" in plain
    assert "(seed 5)" in plain
    for phrase, result in {
        "Whole batches": in_turn.simulate(ARMS, 20, rng=0, by_batch=True),
        "Control variates": DESIGN.simulate(ARMS, 500, rng=0, reduce_variance=True),
        "arm 1, the control": DESIGN.simulate(ARMS, 20, rng=0, control=1),
        "The chosen arm's bias": DESIGN.simulate(ARMS, 1, rng=0),
    }.items():
        assert phrase in methods(result)
        assert phrase not in plain


def test_the_methods_of_an_analysis_say_what_was_done():
    result = ab.analyze(LOG, level=0.9, estimator="HybridWinner", rng=4)
    text = methods(result)
    assert "asymptotic method HybridWinner" in text
    assert "90% intervals come from the same method" in text
    assert "is not declared" in text
    assert all(f"({i}) {line}" in text for i, line in enumerate(result.method.assumptions, 1))
    contradicted = methods(ab.analyze(LOG, DESIGN))
    assert "the log contradicts it, so it was not used" in contradicted
    assert "95% intervals come from the exact method BinarySequence" in contradicted
    assert "theory" not in text + contradicted
    assert "The bias is proved to be" in methods(stored("analysis"))
