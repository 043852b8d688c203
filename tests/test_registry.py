"""Plugins are found through real entry points, and a bad one harms only itself."""

import json
import sys
import textwrap

import pytest

import adaptive_bias as ab
from adaptive_bias import registry
from adaptive_bias.cli import execute
from adaptive_bias.registry.loading import BUILT_IN

GOOD = """
import attrs
import adaptive_bias as ab

@attrs.frozen
class Homebody(ab.Sampler):
    def select(self, history, random):
        return 0

@ab.hookimpl
def adaptive_bias_rules():
    return [Homebody]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    modules = []

    def install(module, source):
        (tmp_path / f"{module}.py").write_text(textwrap.dedent(source))
        info = tmp_path / f"{module}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        # All share one entry-point name, which pluggy's own loader would skip.
        (info / "entry_points.txt").write_text(f"[adaptive_bias]\nrules = {module}\n")
        modules.append(module)
        monkeypatch.syspath_prepend(tmp_path)
        registry.installed.cache_clear()

    yield install
    registry.installed.cache_clear()
    for module in modules:
        sys.modules.pop(module, None)


def test_every_public_rule_and_arm_is_built_in():
    interfaces = {"Rule", "Arm", "Sampler", "StoppingRule", "Chooser", "Rewinder"}
    interfaces |= {"IndexSampler", "WeightedSampler", "ScoreRewinder"}
    public = {name: getattr(ab, name) for name in ab.__all__ if name not in interfaces}
    expected = {
        name: cls
        for name, cls in public.items()
        if isinstance(cls, type) and issubclass(cls, ab.Rule | ab.Arm)
    }
    entries = [entry for entry in registry.installed().entries if entry.origin == BUILT_IN]
    assert {entry.name: entry.value for entry in entries if entry.kind != "strategy"} == expected
    assert any("lil'UCB" in strategy.name for strategy in registry.strategies())


def test_lookup_ignores_case_and_suggests():
    find = registry.installed().find
    assert find("ucb", ab.Sampler).value is ab.UCB
    with pytest.raises(ab.InputError, match="Did you mean 'Greedy'"):
        find("Gredy")
    with pytest.raises(ab.InputError, match="BestMean is a chooser, not a sampler"):
        find("bestmean", ab.Sampler)


def test_a_plugin_is_loaded_once_and_knows_its_origin(install):
    install("good", GOOD)
    assert registry.installed().find("homebody").origin == "good 1.0 (good)"
    assert registry.strategies() is registry.strategies()


def test_a_plugins_arm_and_strategy_are_used(install):
    source = """
        class Coin(ab.Bernoulli):
            pass

        class Claim(ab.Strategy):
            def monotonicity(self, design, arm, n_arms):
                return ab.Monotonicity.OPTIMISTIC

        @ab.hookimpl
        def adaptive_bias_arms():
            yield Coin

        @ab.hookimpl
        def adaptive_bias_strategies():
            return [Claim()]
    """
    experiment = ab.Experiment(ab.Greedy(), ab.FixedHorizon(9), ab.BestMean())
    assert experiment.predict(2).chosen.sign is ab.Sign.UNDETERMINED
    install("claims", GOOD + textwrap.dedent(source))
    chosen = experiment.predict(2).chosen
    assert (chosen.sign, chosen.basis) == (ab.Sign.POSITIVE, ab.Basis.DECLARED)
    assert registry.installed().find("coin", ab.Arm).kind == "reward distribution"


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("import attrs", "import no_such_module", "ModuleNotFoundError"),
        ("import attrs", "import", "SyntaxError"),
        ("import attrs", "raise SystemExit(3)", "SystemExit"),
        ("return [Hermit]", "return 1 / 0", "ZeroDivisionError"),
        ("return [Hermit]", "pass", "returned None, not a list"),
        ("[Hermit]", "Hermit", "not a list"),
        ("[Hermit]", "[Hermit, ab.Greedy()]", "not a subclass of Sampler"),
        ("[Hermit]", "[Hermit, ab.Gaussian]", "the class Gaussian"),
        ("def select", "def pick", "lacks select"),
        ("bias_rules", "bias_rule", "Did you mean 'adaptive_bias_rules'"),
        ("bias_rules", "bias_strategies", "not an instance of Strategy"),
        ("rules()", "rules(extra)", "extra"),
        ("@ab.hookimpl", "", "no hook"),
    ],
)
def test_a_broken_plugin_disables_only_itself(install, caplog, old, new, problem):
    install("bad", GOOD.replace("Homebody", "Hermit").replace(old, new))
    install("good", GOOD)
    catalogue = registry.installed()
    (broken,) = catalogue.broken
    assert broken.origin == "bad 1.0 (bad)"
    assert problem in broken.problem
    assert caplog.text.count("bad 1.0 (bad) is disabled") == 1
    assert catalogue.find("Homebody").origin == "good 1.0 (good)"
    with pytest.raises(ab.InputError, match="disabled plugin: bad"):
        catalogue.find("Hermit")


def test_a_clash_names_both_origins(install):
    install("one", GOOD)
    install("two", GOOD)
    install("three", GOOD.replace("Homebody", "Ucb"))
    install("four", GOOD.replace("[Homebody]", "[ab.Greedy]"))
    find = registry.installed().find
    with pytest.raises(ab.InputError, match=r"by one 1\.0 .* and by two 1\.0"):
        find("Homebody")
    with pytest.raises(ab.InputError, match=r"built in.* and by three 1\.0"):
        find("UCB")
    assert find("Greedy").origin == BUILT_IN  # The same class twice is no clash.


def test_the_command_line_can_name_a_module(tmp_path, monkeypatch):
    (tmp_path / "local_rules.py").write_text(GOOD)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert registry.resolve("greedy").value is ab.Greedy
    assert registry.resolve("local_rules:Homebody").value.__module__ == "local_rules"
    for reference, message in [
        ("local_rules:Homebod", "Did you mean 'Homebody'"),
        ("os:getcwd", "os has no rule"),
        ("no_such_module:Rule", "Cannot import"),
        (":Rule", "Cannot import"),
    ]:
        with pytest.raises(ab.InputError, match=message):
            registry.resolve(reference)


STRATEGY = """
import adaptive_bias as ab

class Claim(ab.Strategy):
    def monotonicity(self, design, arm, n_arms):
        covered = design.sampler == ab.Greedy()
        return ab.Monotonicity.PESSIMISTIC if covered else ab.Monotonicity.UNKNOWN

@ab.hookimpl
def adaptive_bias_strategies():
    return [Claim()]
"""


def test_a_clash_of_strategies_fails_the_designs_that_they_cover(install):
    install("one", STRATEGY)
    install("two", STRATEGY)
    with pytest.raises(ab.InputError, match=r"'Claim' is claimed by one 1\.0 .* and by two 1\.0"):
        ab.Experiment(ab.Greedy(), ab.FixedHorizon(9), ab.BestMean()).predict(2)
    assert ab.Experiment(ab.UCB(0.1), ab.FixedHorizon(9), ab.BestMean()).predict(2).arms


def listed(capsys):
    code = execute(["plugins", "--json", "-"])
    listing = json.loads(capsys.readouterr().out)
    return code, listing, {entry["name"]: entry for entry in listing["entries"]}


def test_every_built_in_shows_its_declarations(capsys):
    code, listing, entries = listed(capsys)
    assert code == 0
    silent = [
        entry["name"]
        for entry in listing["entries"]
        if entry["origin"] == BUILT_IN and entry["kind"] not in ("reward distribution", "estimator")
        if not any(isinstance(claims, list) for claims in entry["declarations"].values())
    ]
    assert not silent, "Give each an example in adaptive_bias/registry/examples.py."
    assert entries["UCB1"]["declarations"] == {
        "2": ["optimistic"] * 2,
        "3": ["optimistic on average"] * 3,
    }
    assert entries["SLRT"]["declarations"] == {
        "2": ["optimistic", "pessimistic"],
        "3": "not for 3 arms",
    }
    assert entries["Gaussian"]["parameters"] == ["mean", "sd"]


@pytest.mark.parametrize(
    ("members", "shown"),
    [
        ("pass", ["unknown"] * 2),
        ("arm: int", "depends on its parameters"),
        ("arm: int; example = classmethod(lambda cls: cls(0))", ["unknown"] * 2),
        ("example = classmethod(lambda cls: ab.Greedy())", "Return a Homebody"),
        ("monotonicity = lambda *_: 1 / 0", "failed with ZeroDivisionError"),
    ],
)
def test_the_listing_says_only_what_it_knows(install, capsys, members, shown):
    install("good", GOOD.replace("    def select", f"    {members}\n    def select"))
    found = listed(capsys)[2]["Homebody"]["declarations"]["2"]
    assert found == shown if isinstance(shown, list) else shown in found


def test_the_listing_reports_broken_plugins_and_clashes(install, capsys):
    for module, source in {"a": GOOD, "b": GOOD, "c": STRATEGY, "d": STRATEGY, "e": "1/0"}.items():
        install(f"p{module}", source)
    assert execute(["plugins"]) == 1
    text = " ".join(capsys.readouterr().out.split())
    assert "From pa 1.0 (pa)" in text
    assert "'Homebody' is claimed by pa 1.0 (pa) and by pb 1.0 (pb)" in text
    assert "'Claim' is claimed by pc 1.0 (pc) and by pd 1.0 (pd)" in text
    assert "pe 1.0 (pe) is disabled: ZeroDivisionError" in text


def test_predict_can_verify_a_plugin_first(install, capsys, tmp_path):
    liar = "def monotonicity(self, arm, n_arms): return ab.Monotonicity.OPTIMISTIC\n    def select"
    source = GOOD.replace("def select", liar).replace(
        "return 0", "return int(history.total(0) > 0)"
    )
    install("liar", source)
    file = tmp_path / "liar.toml"
    file.write_text(
        'format = 1\narms = 2\nsampler.name = "Homebody"\nstopping = {name = "FixedHorizon", n = 9}'
    )
    assert execute(["predict", str(file)]) == 0
    assert "negative (declared)" in capsys.readouterr().out
    assert execute(["predict", str(file), "--verify"]) == 0
    assert "Refuted: Homebody" in capsys.readouterr().out
