"""``adaptive-bias compare``."""

from pathlib import Path
from typing import Any

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs
from adaptive_bias.errors import InputError


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False))
@options.show
@options.json_path
@options.csv_path
@options.plot_path
@options.simulation
def command(
    files: tuple[str, ...],
    show: tuple[str, ...],
    json_path: str | None,
    csv_path: str | None,
    plot_path: str | None,
    **given: Any,
) -> None:
    """Compare designs on the same rewards.

    FILES are two or more TOML experiment files with the same arms. The first is the baseline, and
    gives the runs, the seed and the other settings.
    """
    outputs = Outputs(json_path, plot_path, files, csv_path)
    if len(files) < 2 or len(set(files)) < len(files):
        raise InputError(f"The files are {', '.join(files)}. Give two or more, each once.")

    from adaptive_bias.experiment_files import read_experiment
    from adaptive_bias.planning.comparisons import compare

    plans = [read_experiment(file) for file in files]
    arms = plans[0].distributions
    for plan in plans[1:]:
        if plan.arms != len(arms) and plan.arms != arms:
            raise InputError(
                f"{plan.path} has other arms than {files[0]}, so they cannot share rewards. Give "
                f"it the same arms, or only the line arms = {len(arms)}."
            )
    stems = [Path(file).stem for file in files]
    names = stems if len(set(stems)) == len(stems) else files
    designs = {name: plan.experiment for name, plan in zip(names, plans, strict=True)}
    settings = plans[0].settings(**options.as_keywords(given))
    with options.limits_explained():
        result = compare(designs, arms, show=show or None, **settings)
    outputs.deliver(result)
