"""``adaptive-bias run``."""

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs


@click.command()
@options.experiment_file
@options.json_path
@options.plot_path
@options.runs
@options.seed
@options.workers
@options.max_pulls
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
    with options.limits_explained():
        result = planned.simulate(runs, rng=seed, workers=workers, max_pulls=max_pulls)
    outputs.deliver(result)
