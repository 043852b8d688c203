"""``adaptive-bias analyze``."""

import re
from collections.abc import Callable
from typing import Any

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs
from adaptive_bias.errors import InputError

_COLUMNS = {
    "arm": "each row's arm",
    "reward": "each pull's reward",
    "time": "when each row happened",
    "batch": "each row's batch",
    "count": "the pulls in each row",
    "successes": "the successes in each row",
    "mean": "each row's mean reward",
    "total": "each row's sum of rewards",
    "sd": "each row's standard deviation",
    "variance": "each row's variance",
    "se": "each row's standard error",
    "propensity": "the chance that each row's arm had",
}
_READING = ("cumulative", "pool", "bounds", "sheet", "encoding", "decimal", "day_first")


def _column_options(command: Callable[..., None]) -> Callable[..., None]:
    for role, meaning in reversed(_COLUMNS.items()):
        option = click.option(f"--{role}", metavar="COLUMN", help=f"The column with {meaning}.")
        command = option(command)
    return command


def _conditions(given: tuple[str, ...]) -> dict[str, str] | None:
    for condition in given:
        if "=" not in condition:
            raise InputError(f"--where is {condition!r}. Write it as COLUMN=VALUE.")
    return dict(condition.split("=", 1) for condition in given) or None


@click.command()
@click.argument("log", type=click.Path(readable=False))
@click.option("--design", metavar="FILE", help="The experiment file that the log came from.")
@click.option("--control", metavar="LABEL", help="The arm to measure lifts from.")
@click.option("--chosen", metavar="LABEL", help="The winner. By default, the design's or the best.")
@click.option("--order", multiple=True, metavar="LABEL", help="The design's arm 0, then 1, ...")
@click.option("--lower-is-better", is_flag=True, help="The best mean is the lowest.")
@click.option("--level", default=0.95, metavar="X", help="The intervals' level. By default 0.95.")
@click.option("--known-sd", type=float, metavar="X", help="A bound on the rewards' spread.")
@click.option("--estimator", metavar="NAME", help="Use this one, not the recommended one.")
@_column_options
@click.option("--where", multiple=True, metavar="COLUMN=VALUE", help="Keep only such rows.")
@click.option("--cumulative/--per-batch", default=None, help="Whether counts are running totals.")
@click.option("--bounds", type=(float, float), metavar="LOW HIGH", help="Limits of any reward.")
@click.option("--pool", is_flag=True, default=None, help="Read several experiments as one.")
@click.option("--encoding", metavar="NAME", help="The text's encoding, if it is not UTF-8.")
@click.option("--decimal", metavar="MARK", help="The decimal mark, where the file leaves it open.")
@click.option("--day-first/--month-first", default=None, help="The order in dates, likewise.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--seed", "rng", type=options.WholeNumber(0), default=0, help="Of any resimulation.")
@options.json_path
@options.markdown_path
@options.plot_path
@options.report_path
def command(
    log: str,
    design: str | None,
    where: tuple[str, ...],
    order: tuple[str, ...],
    known_sd: float | None,
    json_path: str | None,
    markdown_path: str | None,
    plot_path: str | None,
    report_path: str | None,
    **given: Any,
) -> None:
    """Say what to report of a real experiment.

    LOG is a CSV, TSV, Parquet or xlsx file: one row for each pull, or counts. The usual column
    names are guessed.
    """
    inputs = [log, *filter(None, [design])]
    outputs = Outputs(
        json_path, plot_path, inputs, markdown_path=markdown_path, report_path=report_path
    )

    from adaptive_bias.analysis.analyze import analyze
    from adaptive_bias.experiment_files import read_experiment
    from adaptive_bias.logs.reader import read_log

    reading = {name: given.pop(name) for name in (*_COLUMNS, *_READING)}
    experiment = read_experiment(design).experiment if design else None
    try:
        data = read_log(log, where=_conditions(where), **reading)
    except InputError as error:
        if not re.search(r"\b[a-z_]+=", str(error)):
            raise
        raise InputError(
            f"{error} Here such keywords are options, as in --arm COLUMN or --where COLUMN=VALUE."
        ) from error
    outputs.deliver(analyze(data, experiment, order=order or None, sd=known_sd, **given))
