"""``adaptive-bias run``."""

from typing import Any

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs
from adaptive_bias.errors import InputError


@click.command()
@options.experiment_file
@options.json_path
@options.plot_path
@options.report_path
@options.simulation
@click.option(
    "--breakdown", is_flag=True, help="Split each bias among the rules that cause it, instead."
)
def command(
    file: str,
    json_path: str | None,
    plot_path: str | None,
    report_path: str | None,
    breakdown: bool,
    **given: Any,
) -> None:
    """Measure each bias, beside its predicted sign.

    FILE is a TOML experiment file.
    """
    outputs = Outputs(json_path, plot_path, inputs=[file], report_path=report_path)

    from adaptive_bias.experiment_files import read_experiment
    from adaptive_bias.experiment_files.places import OPTIONS

    planned, asked = read_experiment(file), options.as_keywords(given)
    settings = planned.settings(**asked)
    measure: Any = planned.experiment.simulate
    if breakdown:
        if unused := [name for name in OPTIONS if name in asked] + ["plot"] * bool(plot_path):
            raise InputError(
                f"--{unused[0].replace('_', '-')} does not apply to a breakdown. Leave out either "
                "that or --breakdown."
            )
        measure = planned.experiment.breakdown
        settings = {name: value for name, value in settings.items() if name not in OPTIONS}
    with options.limits_explained():
        result = measure(planned.distributions, **settings)
    outputs.deliver(result)
