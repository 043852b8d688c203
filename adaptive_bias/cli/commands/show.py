"""``adaptive-bias show``."""

import click

from adaptive_bias.cli import options
from adaptive_bias.cli.outputs import Outputs
from adaptive_bias.errors import InputError


@click.command()
@click.argument("result", type=click.Path(readable=False))
@options.report_path
@options.plot_path
@options.csv_path
@options.markdown_path
@options.json_path
def command(result: str, **paths: str | None) -> None:
    """Print a saved result, or make a report of it.

    RESULT is a file that --json saved. Nothing is simulated again.
    """
    outputs = Outputs(inputs=[result], **paths)

    from adaptive_bias.saved_results.reader import read_result

    loaded = read_result(result)
    for option, method in (("plot", "plot"), ("csv", "to_csv")):
        if paths[f"{option}_path"] and not hasattr(loaded, method):
            raise InputError(
                f"--{option} does not apply to {result!r}, whose kind is {loaded.kind!r}. Leave it "
                "out, or use --report."
            )
    outputs.deliver(loaded)
