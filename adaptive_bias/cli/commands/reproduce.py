"""``adaptive-bias reproduce``."""

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.options import WholeNumber
from adaptive_bias.cli.outputs import Outputs

DISAGREES = 1


@click.command()
@click.argument("cases", nargs=-1)
@options.json_path
@options.plot_path
@click.option(
    "--runs", type=WholeNumber(1), default=100_000, show_default=True, help="Runs of each design."
)
@click.option("--seed", type=WholeNumber(0), default=0, show_default=True, help="The seed.")
@options.workers
def command(
    cases: tuple[str, ...],
    json_path: str | None,
    plot_path: str | None,
    runs: int,
    seed: int,
    workers: int | None,
) -> None:
    """Check the published examples and experiments.

    Sets each prediction beside its measurement and its reference value or bound, and exits with 1
    if any disagree. CASES are names such as example-1, figure-3 or lemma-4.4. By default, all are
    run.
    """
    outputs = Outputs(json_path, plot_path)

    from adaptive_bias.reproduction import reproduce

    result = reproduce(cases, runs=runs, rng=seed, workers=workers)
    outputs.deliver(result)
    if not result.agrees:
        raise click.exceptions.Exit(DISAGREES)
