"""``adaptive-bias run``."""

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.options import WholeNumber
from adaptive_bias.cli.outputs import Outputs
from adaptive_bias.errors import LimitError


@click.command()
@options.experiment_file
@options.json_path
@options.plot_path
@click.option("--runs", type=WholeNumber(1), help="Runs. By default the file's, or else 10,000.")
@click.option("--seed", type=WholeNumber(0), help="By default the file's, or else a fresh one.")
@options.workers
@click.option(
    "--max-pulls", type=WholeNumber(1), help="Fail if a run is still going after this many pulls."
)
def command(
    file: str,
    json_path: str | None,
    plot_path: str | None,
    runs: int | None,
    seed: int | None,
    workers: int | None,
    max_pulls: int | None,
) -> None:
    """Measure each bias, beside its predicted sign.

    FILE is a TOML experiment file.
    """
    outputs = Outputs(json_path, plot_path, inputs=[file])

    from adaptive_bias.experiment_files import read_experiment

    planned = read_experiment(file)
    try:
        result = planned.simulate(runs, rng=seed, workers=workers, max_pulls=max_pulls)
    except LimitError as error:
        if "max_pulls" not in str(error):
            raise
        raise LimitError(
            f'{error} In a file, a horizon is a [[stopping]] table with name = "FixedHorizon", '
            "and max_pulls is the option --max-pulls."
        ) from error
    outputs.deliver(result)
