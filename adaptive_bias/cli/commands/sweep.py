"""``adaptive-bias sweep``."""

from typing import Any

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs
from adaptive_bias.errors import InputError


@click.command()
@options.experiment_file
@click.option(
    "--over",
    multiple=True,
    metavar="NAME=[A,B,...]",
    help="Values to try, in place of the file's [sweep]. Repeat it for every combination.",
)
@click.option(
    "--interval",
    metavar="NAME",
    help="Measure the coverage of this estimator's interval, such as Raw, or recommended.",
)
@click.option("--level", default=0.95, metavar="X", help="That interval's level. By default 0.95.")
@options.show
@options.json_path
@options.csv_path
@options.plot_path
@options.simulation
def command(
    file: str,
    over: tuple[str, ...],
    interval: str | None,
    level: float,
    show: tuple[str, ...],
    json_path: str | None,
    csv_path: str | None,
    plot_path: str | None,
    **given: Any,
) -> None:
    """Simulate a design across true means or parameters.

    FILE is a TOML experiment file. A NAME is one such as means, arms.1.mean or sampler.delta.
    """
    outputs = Outputs(json_path, plot_path, [file], csv_path)

    from adaptive_bias.cli.targets import assignments
    from adaptive_bias.experiment_files import read_experiment
    from adaptive_bias.experiment_files.grids import grid_of
    from adaptive_bias.planning.sweeps import sweep

    planned, example = read_experiment(file), "'arms.1.mean=[0, 0.5, 1]'"
    grid = grid_of(assignments(over, "--over", example)) or planned.over
    if not grid:
        raise InputError(
            f"{file} has no table [sweep], so nothing varies. Add one, or give --over {example}"
        )
    settings = planned.settings(**options.as_keywords(given))
    with options.limits_explained():
        result = sweep(
            planned.experiment,
            planned.distributions,
            grid,
            show=show or None,
            interval=interval,
            level=level,
            **settings,
        )
    outputs.deliver(result)
