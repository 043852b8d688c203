"""Reading a whole experiment file."""

import os
import reprlib
import tomllib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from adaptive_bias.arms import Arm, as_arms
from adaptive_bias.arms.scipy_arm import MAX_ARMS
from adaptive_bias.engine.seeds import seed_from
from adaptive_bias.errors import InputError
from adaptive_bias.experiment import Experiment, Simulation
from adaptive_bias.experiment.events import event_of
from adaptive_bias.experiment.settings import MAX_RUNS
from adaptive_bias.experiment_files.grids import grid_of
from adaptive_bias.experiment_files.parts import build
from adaptive_bias.experiment_files.places import OPTIONS, SETTINGS, check_keys, located
from adaptive_bias.parameters import check_flag, check_real, check_whole
from adaptive_bias.rules import Chooser, Rewinder, Sampler, StoppingRule
from adaptive_bias.rules.joined import FirstOf
from adaptive_bias.theory.prediction import Prediction

FILE_FORMAT = 1
"""The newest version of the experiment file that can be read."""

_RULES = {"sampler": Sampler, "stopping": StoppingRule, "chooser": Chooser, "rewinder": Rewinder}
_REQUIRED = {
    "sampler": 'a table [sampler] with, for example, name = "Greedy"',
    "stopping": 'a table [stopping] with, for example, name = "FixedHorizon" and n = 200',
    "arms": "a table [[arms]] for each arm or, only to predict, a line such as arms = 3 at the top",
}


@attrs.frozen
class ExperimentFile:
    """What an experiment file holds. ``runs`` and ``seed`` are None if it leaves them out."""

    path: Path
    experiment: Experiment
    arms: tuple[Arm, ...] | int
    """The reward distributions, or only how many there are."""
    runs: int | None
    seed: int | None
    options: Mapping[str, Any] = attrs.field(factory=dict, hash=False)
    """Those of ``control``, ``given``, ``se`` and ``reduce_variance`` that it gives."""
    over: Mapping[str, Any] = attrs.field(factory=dict, hash=False)
    """Its table ``[sweep]``: values by name."""

    @property
    def distributions(self) -> tuple[Arm, ...]:
        """The arms, for work that needs more than their number."""
        if isinstance(self.arms, int):
            raise InputError(
                f"{self.path}: arms = {self.arms} is enough to predict, but not to simulate. "
                'Replace it with a table [[arms]] for each arm, such as name = "Gaussian" and '
                "mean = 0.5."
            )
        return self.arms

    def predict(self, **options: Any) -> Prediction:
        """`Experiment.predict` on the file's arms, by default with its control."""
        options.setdefault("control", self.options.get("control"))
        return self.experiment.predict(self.arms, **options)

    def settings(self, **overrides: Any) -> dict[str, Any]:
        """Keywords for `Experiment.simulate`: the file's, and any overrides that are not None."""
        own = {"runs": self.runs, "rng": self.seed, **self.options}
        return {k: v for k, v in (*own.items(), *overrides.items()) if v is not None}

    def simulate(self, runs: int | None = None, *, rng: Any = None, **options: Any) -> Simulation:
        """`Experiment.simulate` on the file's arms, by default with its settings."""
        settings = self.settings(runs=runs, rng=rng) | options
        return self.experiment.simulate(self.distributions, **settings)


def read_experiment(path: str | os.PathLike[str]) -> ExperimentFile:
    """Read and check a TOML experiment file.

    Raises
    ------
    InputError
        If the file cannot be used. The message says where in it the fault is.
    """
    with located(os.fspath(path)):
        try:
            return _interpreted(Path(path), _parsed(Path(path)))
        except RecursionError:
            raise InputError("Its lists or tables are nested too deeply. Flatten them.") from None


def _parsed(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read it: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError("It is not UTF-8 text. Save it with the encoding UTF-8.") from error
    except ValueError as error:
        raise InputError(f"It is not valid TOML: {error}. Correct the syntax there.") from error


def _interpreted(path: Path, data: dict[str, Any]) -> ExperimentFile:
    # The version comes first, since a newer format may have keys that this one lacks.
    _check_format(data.get("format"))
    check_keys("An experiment file", data, [*SETTINGS, *_RULES, "sweep"])
    rules = {key: _rule(key, data[key]) for key in _RULES if key in data}
    arms = _arms(data["arms"]) if "arms" in data else 0
    for key, wanted in _REQUIRED.items():
        if key not in data:
            raise InputError(f"{key!r} is missing. Add {wanted}.")
    experiment = Experiment(
        **rules, lower_is_better=check_flag("lower_is_better", data.get("lower_is_better", False))
    )
    experiment.check(arms)
    runs = check_whole("runs", data["runs"], least=1, most=MAX_RUNS) if "runs" in data else None
    seed = seed_from(data["seed"]) if "seed" in data else None
    options = _options(data, experiment, arms if isinstance(arms, int) else len(arms))
    with located("[sweep]"):
        over = grid_of(data.get("sweep", {}))
    return ExperimentFile(path, experiment, arms, runs, seed, options, over)


def _options(data: dict[str, Any], experiment: Experiment, n_arms: int) -> dict[str, Any]:
    checks: dict[str, Callable[[str, Any], object]] = {
        "control": partial(check_whole, most=n_arms - 1),
        "given": lambda _, value: event_of(value, experiment).name,
        "se": partial(check_real, above=0),
        "reduce_variance": check_flag,
    }
    return {key: checks[key](key, data[key]) for key in OPTIONS if key in data}


def _check_format(version: object) -> None:
    if version is None:
        raise InputError(f"It has no format version. Make its first line: format = {FILE_FORMAT}")
    if type(version) is not int or version < 1:
        raise InputError(f"format is {reprlib.repr(version)}. Write format = {FILE_FORMAT}")
    if version > FILE_FORMAT:
        raise InputError(
            f"It has format {version}, but this version of adaptive-bias reads only format "
            f"{FILE_FORMAT}. Upgrade adaptive-bias."
        )


def _rule(key: str, value: object) -> Any:
    if key != "stopping" or not isinstance(value, list):
        with located(f"[{key}]"):
            return build(value, _RULES[key])
    parts = []
    for number, table in enumerate(value, start=1):
        with located(f"[[stopping]] table {number}"):
            parts.append(build(table, StoppingRule))
    with located("[[stopping]]"):
        return parts[0] if len(parts) == 1 else FirstOf(tuple(parts))


def _arms(value: object) -> tuple[Arm, ...] | int:
    if isinstance(value, dict):
        raise InputError("[arms] is a single table. Write [[arms]] above each arm.")
    if not isinstance(value, list):
        return check_whole("arms", value, least=1, most=MAX_ARMS)
    arms = []
    for number, table in enumerate(value):
        with located(f"[[arms]] table {number + 1} (arm {number})"):
            arms.append(build(table, Arm))
    return as_arms(arms)
