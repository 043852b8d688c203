"""``adaptive-bias risk``."""

from typing import Any

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs


@click.command()
@options.experiment_file
@options.json_path
@options.runs
@options.seed
@options.workers
@options.scheduler
@options.checkpoint
@options.max_pulls
@click.option(
    "--r", default=0.5, metavar="R", help="The r of the risks (E loss^r)^(1/r). By default 0.5."
)
def command(
    file: str,
    json_path: str | None,
    runs: int | None,
    seed: int | None,
    r: float,
    **given: Any,
) -> None:
    """Measure each risk, beside the bounds that apply.

    FILE is a TOML experiment file.
    """
    outputs = Outputs(json_path, inputs=[file])

    from adaptive_bias.experiment_files import read_experiment

    planned = read_experiment(file)
    with options.limits_explained():
        result = planned.experiment.risk(
            planned.distributions,
            runs or planned.runs or 10_000,
            rng=planned.seed if seed is None else seed,
            r=r,
            **options.as_keywords(given),
        )
    outputs.deliver(result)
