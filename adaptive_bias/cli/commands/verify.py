"""``adaptive-bias verify``."""

import contextlib
import sys
from collections.abc import Iterator

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.options import WholeNumber
from adaptive_bias.cli.outputs import Outputs

EXIT_CODES = {"passed": 0, "refuted": 1, "inconclusive": 3}


@click.command()
@click.argument("target")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="A parameter of the rule, as in TOML: --set delta=0.1. Repeatable.",
)
@click.option(
    "--arms",
    "arm_counts",
    type=WholeNumber(1),
    multiple=True,
    help="The number of arms. By default the file's, or else 3. Repeatable.",
)
@click.option(
    "--claim",
    "claims",
    multiple=True,
    metavar="WORD",
    help="Test this, such as optimistic, in place of what is declared. One, or one for each arm.",
)
@click.option("--budget", type=WholeNumber(1), help="Perturbations for each check.")
@click.option("--horizon", type=WholeNumber(1), help="The longest run to search.")
@click.option("--seed", type=WholeNumber(0), help="By default the file's, or else a fresh one.")
@options.json_path
def command(
    target: str,
    settings: tuple[str, ...],
    arm_counts: tuple[int, ...],
    claims: tuple[str, ...],
    budget: int | None,
    horizon: int | None,
    seed: int | None,
    json_path: str | None,
) -> None:
    """Search for a counterexample to a declaration.

    TARGET is a rule's name, module:Class, or a TOML experiment file. Exits with 1 if a claim is
    refuted, and with 3 if the search is inconclusive.
    """
    from adaptive_bias.cli.targets import find_target, is_file
    from adaptive_bias.cli.verifications import verify_at

    outputs = Outputs(json_path, inputs=[target] if is_file(target) else [])
    claim = claims[0] if len(claims) == 1 else claims or None
    with _without_bytecode():
        found = find_target(target, settings)
        result = verify_at(found, arm_counts, seed, claim=claim, budget=budget, horizon=horizon)
    outputs.deliver(result)
    raise click.exceptions.Exit(EXIT_CODES[result.status.value])


@contextlib.contextmanager
def _without_bytecode() -> Iterator[None]:
    """Leave no __pycache__ beside the user's modules, which a rule may import at any time."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before
