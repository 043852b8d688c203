"""The arguments and options that several commands share."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any

import click

from adaptive_bias.errors import InputError, LimitError


class WholeNumber(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """A whole number, which may be written as ``1e6`` or ``1_000_000``."""

    name = "N"

    def __init__(self, least: int) -> None:
        self.least = least

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> int:
        from adaptive_bias.parameters import check_whole

        number = value
        for parse in (float, int):  # The later wins, since a float would round a large seed.
            with contextlib.suppress(ValueError):
                number = parse(str(value))
        try:
            return check_whole("It", number, least=self.least, most=2**63 - 1)
        except InputError as error:
            self.fail(str(error), param, ctx)


experiment_file = click.argument("file", type=click.Path(readable=False))
json_path = click.option(
    "--json",
    "json_path",
    metavar="PATH",
    help="Save the result as JSON. With -, print JSON in place of the tables.",
)
plot_path = click.option(
    "--plot", "plot_path", metavar="PATH", help="Save a plot, as .png, .svg or .pdf."
)
report_path = click.option(
    "--report", "report_path", metavar="PATH", help="Save a report, as one HTML page."
)
markdown_path = click.option(
    "--markdown",
    "markdown_path",
    metavar="PATH",
    help="Save the tables as Markdown. With -, print them so.",
)
workers = click.option(
    "--workers", type=WholeNumber(1), help="Threads to use. By default, one for each core."
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Simulate on a Dask cluster, such as tcp://HOST:8786."
)
checkpoint = click.option(
    "--checkpoint",
    metavar="PATH",
    help="Keep finished work in this file. The same command resumes, and more runs extend it.",
)
runs = click.option(
    "--runs", type=WholeNumber(1), help="Runs. By default the file's, or else 10,000."
)
seed = click.option(
    "--seed", type=WholeNumber(0), help="By default the file's, or else a fresh one."
)
max_pulls = click.option(
    "--max-pulls", type=WholeNumber(1), help="Fail if a run is still going after this many pulls."
)

csv_path = click.option(
    "--csv", "csv_path", metavar="PATH", help="Save every figure as CSV. With -, print it instead."
)
control = click.option("--control", type=WholeNumber(0), help="The arm to measure lifts from.")
show = click.option(
    "--show", multiple=True, metavar="QUANTITY", help="Print and plot only this. Repeatable."
)


def simulation(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `Experiment.simulate`. Each is None unless it is given."""
    given = click.option(
        "--given",
        metavar="EVENT",
        help="Also give the biases in runs with this event: stopped_early or rejected, or either "
        "with not_ in front.",
    )
    se = click.option(
        "--se", type=float, metavar="X", help="Run to this standard error. --runs is then the cap."
    )
    reduce_variance = click.option(
        "--reduce-variance/--no-reduce-variance",
        default=None,
        help="Sharpen each arm's bias with control variates.",
    )
    running = (max_pulls, checkpoint, scheduler, workers)
    for option in (*running, reduce_variance, se, given, control, seed, runs):
        command = option(command)
    return command


def as_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """The options of `simulation` that were given, as the library names them.

    A scheduler becomes a client, which lasts as long as the command.
    """
    keywords = {"rng" if k == "seed" else k: v for k, v in given.items() if v is not None}
    context = click.get_current_context()
    if path := keywords.get("checkpoint"):
        _check_not_an_output(path, context.params)
    if "scheduler" in keywords:
        from adaptive_bias.cli.scheduler import connected

        keywords["executor"] = context.with_resource(connected(keywords.pop("scheduler")))
    return keywords


def _check_not_an_output(path: str, parameters: dict[str, Any]) -> None:
    for name, other in parameters.items():
        if name.endswith("_path") and other and os.path.realpath(other) == os.path.realpath(path):
            raise InputError(
                f"--{name.removesuffix('_path')} is {other!r}, which would overwrite the "
                "checkpoint. Choose another place."
            )


@contextlib.contextmanager
def limits_explained() -> Iterator[None]:
    """Put the advice about a run that does not end in the terms of files and options."""
    try:
        yield
    except LimitError as error:
        if "max_pulls" not in str(error):
            raise
        raise LimitError(
            f'{error} In a file, a horizon is a [[stopping]] table with name = "FixedHorizon", '
            "and max_pulls is the option --max-pulls."
        ) from error
