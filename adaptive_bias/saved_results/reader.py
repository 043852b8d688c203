"""From a JSON file to the result that was saved in it."""

import json
import os
import reprlib
from pathlib import Path
from typing import Any

import cattrs

from adaptive_bias.analysis.comparison import EstimatorComparison
from adaptive_bias.analysis.result import Analysis
from adaptive_bias.errors import InputError
from adaptive_bias.experiment import Breakdown, Exact, Risk, Run, Simulation
from adaptive_bias.planning.calibration import Calibration
from adaptive_bias.planning.comparisons import Comparison
from adaptive_bias.planning.consistency import Consistency
from adaptive_bias.planning.sweeps import Sweep
from adaptive_bias.registry.listing import Listing
from adaptive_bias.report.result import RESULT_FORMAT, Result
from adaptive_bias.reproduction.result import Reproduction
from adaptive_bias.saved_results.fields import converter
from adaptive_bias.theory.prediction import Prediction
from adaptive_bias.verification.counterexample import Counterexample
from adaptive_bias.verification.report import Verification, Verifications

KINDS: dict[str, type[Result]] = {
    cls.kind: cls
    for cls in (
        *(Prediction, Simulation, Run, Exact, Breakdown, Risk, Consistency),
        *(Sweep, Comparison, Calibration, Analysis, EstimatorComparison),
        *(Verification, Verifications, Counterexample, Listing, Reproduction),
    )
}

_WANTED = "Give a file that was saved by --json or to_json."


def read_result(path: str | os.PathLike[str]) -> Any:
    """Load a result of any kind that ``to_json`` or ``--json`` saved.

    Rules and arms are found by name among those installed. One that is not becomes a description,
    which prints and saves the same but cannot be run.

    Examples
    --------
    >>> import adaptive_bias as ab
    >>> _ = ab.Experiment(ab.Greedy(), ab.FixedHorizon(50)).predict(2).to_json("signs.json")
    >>> ab.read_result("signs.json").arms[0].sign
    <Sign.NEGATIVE: 'negative'>
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path is {reprlib.repr(path)}, which is not a path. {_WANTED}")
    name = repr(os.fspath(path))
    try:
        data = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON, or is damaged: {error}. {_WANTED}") from error
    cls = _kind_of(data, name)
    try:
        result = converter().structure(data, cls)
    except Exception as error:
        problem = cattrs.transform_error(error, "", _in_words)[0].replace(" @ .", ", at ")
        raise InputError(
            f"{name} is a damaged {cls.kind}: {problem.removesuffix(' @ ')}. {_WANTED}"
        ) from error
    try:
        result.document().as_html()
        result.page()
        result.to_dict()
    except Exception as error:  # Each value has the right type, so some list has a wrong length.
        raise InputError(
            f"{name} is a damaged {cls.kind}: its figures do not fit together. {_WANTED}"
        ) from error
    return result


def _kind_of(data: Any, name: str) -> type[Result]:
    version, kind = map(data.get, ("format", "kind")) if isinstance(data, dict) else (None, None)
    if version is None or not isinstance(kind, str):
        raise InputError(f"{name} is JSON, but has no result's format and kind. {_WANTED}")
    if type(version) is not int or version < 1:
        raise InputError(
            f"{name} has the format {reprlib.repr(version)}, where a result has a whole number, "
            f"such as {RESULT_FORMAT}. Another program may have rewritten its numbers. {_WANTED}"
        )
    if version > RESULT_FORMAT:
        raise InputError(
            f"{name} is in format {version}, and this release reads up to {RESULT_FORMAT}. "
            "Upgrade adaptive-bias."
        )
    if kind not in KINDS:
        raise InputError(
            f"{name} holds a result of the kind {reprlib.repr(kind)}, which this release does not "
            "know. If a newer one saved it, upgrade adaptive-bias."
        )
    return KINDS[kind]


def _in_words(error: BaseException, _: object) -> str:
    if isinstance(error, KeyError):
        return f"the key {error} is missing"
    return str(error).rstrip(".") if isinstance(error, ValueError) else "a value is malformed"
