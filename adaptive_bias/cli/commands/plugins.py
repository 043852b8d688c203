"""``adaptive-bias plugins``."""

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs

FAULTY = 1


@click.command()
@options.json_path
def command(json_path: str | None) -> None:
    """List the installed rules, arms, strategies and estimators.

    Shows each one's origin and what it declares, and exits with 1 if a plugin is disabled or two
    names clash.
    """
    outputs = Outputs(json_path)

    from adaptive_bias.analysis.lookup import catalogue
    from adaptive_bias.registry.listing import Listing

    listing = Listing.of(catalogue())
    outputs.deliver(listing)
    if listing.broken or listing.clashes:
        raise click.exceptions.Exit(FAULTY)
