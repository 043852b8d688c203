"""Finding the commands, and turning their outcomes into messages and exit codes."""

import importlib
import io
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

import click

from adaptive_bias.cli import commands
from adaptive_bias.cli.terminal import INTERRUPTED, exit_on_interrupt, spell_out_unencodable
from adaptive_bias.errors import AdaptiveBiasError
from adaptive_bias.report.document import printable
from adaptive_bias.version import __version__

NAME = "adaptive-bias"
UNUSABLE, BROKEN_PIPE = 2, 141


def _program() -> click.Group:
    @click.group(context_settings={"help_option_names": ["-h", "--help"]})
    @click.version_option(__version__, prog_name=NAME)
    def program() -> None:
        """Which way, and by how much, an adaptive experiment biases its sample means."""

    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        program.add_command(module.command, found.name.replace("_", "-"))
    return program


def execute(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    program = _program()
    try:
        # Not program.main, which exits with 1, our code for a failed check, on a broken pipe.
        with program.make_context(NAME, list(arguments)) as context:
            program.invoke(context)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.ClickException as error:
        text = io.StringIO()
        error.show(text)
        click.echo("\n".join(map(printable, text.getvalue().split("\n"))), err=True, nl=False)
        return error.exit_code
    except AdaptiveBiasError as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("There is not enough memory. Use fewer arms, workers or pulls.")
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError:
        raise  # For `main`, which must also silence the broken stream.
    except Exception as error:  # A plugin can raise anything, and Python's exit code 1 is taken.
        place = traceback.extract_tb(error.__traceback__)[-1]
        return _refuse(
            f"{type(error).__name__}: {error}, in {place.name} at {place.filename}:{place.lineno}. "
            "Fix that code, or report this to its author."
        )
    return 0


def _refuse(message: str) -> int:
    click.echo(f"Error: {printable(message)}", err=True)
    return UNUSABLE


def main() -> NoReturn:
    """The entry point, which owns the process."""
    exit_on_interrupt()
    spell_out_unencodable()
    try:
        code = execute(sys.argv[1:])
    except OSError as error:
        is_pipe = isinstance(error, BrokenPipeError)
        code = BROKEN_PIPE if is_pipe else _refuse(f"{error}. Check the disk and its permissions.")
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(code)
