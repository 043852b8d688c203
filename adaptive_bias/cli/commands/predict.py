"""``adaptive-bias predict``."""

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs


@click.command()
@options.experiment_file
@options.json_path
@options.control
@click.option(
    "--verify", is_flag=True, help="First verify the declarations of third parties' rules."
)
def command(file: str, json_path: str | None, control: int | None, verify: bool) -> None:
    """Predict the sign of each bias, without simulating.

    FILE is a TOML experiment file. It may give only the number of arms.
    """
    outputs = Outputs(json_path, inputs=[file])

    from adaptive_bias.experiment_files import read_experiment

    given = options.as_keywords({"control": control})
    outputs.deliver(read_experiment(file).predict(verify=verify, **given))
