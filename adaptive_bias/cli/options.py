"""The arguments and options that several commands share."""

import contextlib
from collections.abc import Iterator

import click

from adaptive_bias.errors import InputError, LimitError


class WholeNumber(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """A whole number, which may be written as ``1e6`` or ``1_000_000``."""

    name = "N"

    def __init__(self, least: int) -> None:
        self.least = least

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> int:
        from adaptive_bias.parameters import check_whole

        number = value
        for parse in (float, int):  # The later wins, since a float would round a large seed.
            with contextlib.suppress(ValueError):
                number = parse(str(value))
        try:
            return check_whole("It", number, least=self.least, most=2**63 - 1)
        except InputError as error:
            self.fail(str(error), param, ctx)


experiment_file = click.argument("file", type=click.Path(readable=False))
json_path = click.option(
    "--json",
    "json_path",
    metavar="PATH",
    help="Save the result as JSON. With -, print JSON in place of the tables.",
)
plot_path = click.option(
    "--plot", "plot_path", metavar="PATH", help="Save a plot, as .png, .svg or .pdf."
)
workers = click.option(
    "--workers", type=WholeNumber(1), help="Threads to use. By default, one for each core."
)
runs = click.option(
    "--runs", type=WholeNumber(1), help="Runs. By default the file's, or else 10,000."
)
seed = click.option(
    "--seed", type=WholeNumber(0), help="By default the file's, or else a fresh one."
)
max_pulls = click.option(
    "--max-pulls", type=WholeNumber(1), help="Fail if a run is still going after this many pulls."
)


@contextlib.contextmanager
def limits_explained() -> Iterator[None]:
    """Put the advice about a run that does not end in the terms of files and options."""
    try:
        yield
    except LimitError as error:
        if "max_pulls" not in str(error):
            raise
        raise LimitError(
            f'{error} In a file, a horizon is a [[stopping]] table with name = "FixedHorizon", '
            "and max_pulls is the option --max-pulls."
        ) from error
