"""``adaptive-bias exact``."""

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs
from adaptive_bias.errors import InputError, LimitError


@click.command()
@options.experiment_file
@options.json_path
@options.workers
def command(file: str, json_path: str | None, workers: int | None) -> None:
    """Compute each bias exactly, for Bernoulli arms.

    FILE is a TOML experiment file.
    """
    outputs = Outputs(json_path, inputs=[file])

    from adaptive_bias.experiment_files import read_experiment

    planned = read_experiment(file)
    arms = planned.distributions
    try:
        result = planned.experiment.exact(arms, workers=workers)
    except (InputError, LimitError) as error:
        if "simulate" not in str(error):
            raise
        raise type(error)(f"{error} The command that simulates is `adaptive-bias run`.") from error
    outputs.deliver(result)
