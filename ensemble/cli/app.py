"""The `netensemble` command: its table of subcommands, and what becomes of errors."""

import sys
import warnings
from collections.abc import Callable
from typing import Annotated

import typer

import netensemble
from netensemble.ensemble.cli import classify, export, fit, measure, score, sweeps
from netensemble.ensemble.cli.common import note
from netensemble.ensemble.cli.sigterm import stopping_on_sigterm
from netensemble.ensemble.errors import RunError, Unfinished
from netensemble.models.errors import InputError, InputWarning

COMMANDS: list[Callable[..., None]] = [
    sweeps.demo,
    sweeps.plan,
    sweeps.run,
    sweeps.status,
    sweeps.plot,
    score.score,
    fit.fit,
    fit.report,
    classify.classify,
    measure.measure,
    export.export,
]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in COMMANDS:
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(netensemble.__version__)
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Which growth rule explains this network?"""
    from netensemble.ensemble.notes import announcing

    context.with_resource(announcing())


def main() -> None:
    warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
    warnings.simplefilter("default", InputWarning)
    try:
        with stopping_on_sigterm():
            app(prog_name="netensemble")
    except Unfinished as stop:
        note(f"{stop} Run the same command again to go on.")
        sys.exit(stop.exit_status)
    except (InputError, RunError) as error:
        note(f"Error: {error}")
        sys.exit(error.exit_status if isinstance(error, RunError) else 2)
    except MemoryError:
        note("Error: out of memory. Use fewer workers, or smaller networks.")
        sys.exit(1)
    except OSError as error:
        note(f"Error: {error}")
        sys.exit(1)
