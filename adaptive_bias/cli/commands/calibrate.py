"""``adaptive-bias calibrate``."""

from typing import Any

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs


@click.command()
@options.experiment_file
@click.argument("name")
@click.option(
    "--between", type=float, nargs=2, required=True, metavar="LOW HIGH", help="The range to search."
)
@click.option("--target", type=float, required=True, metavar="X", help="The figure wanted.")
@click.option(
    "--quantity", default="rejection_rate", metavar="QUANTITY", help="By default, rejection_rate."
)
@click.option("--arm", type=options.WholeNumber(0), help="For a quantity that each arm has.")
@options.json_path
@options.csv_path
@options.plot_path
@options.simulation
def command(
    file: str,
    name: str,
    json_path: str | None,
    csv_path: str | None,
    plot_path: str | None,
    **given: Any,
) -> None:
    """Tune one parameter to a target error rate, or another figure.

    FILE is a TOML experiment file. For a type I error, its arms must not differ. NAME is a
    parameter, such as stopping.alpha.
    """
    outputs = Outputs(json_path, plot_path, [file], csv_path)

    from adaptive_bias.experiment_files import read_experiment
    from adaptive_bias.planning.calibration import calibrate

    planned = read_experiment(file)
    settings = planned.settings(**options.as_keywords(given))
    with options.limits_explained():
        result = calibrate(planned.experiment, planned.distributions, name, **settings)
    outputs.deliver(result)
