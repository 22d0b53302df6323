"""`netensemble export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import netensemble as ne
from netensemble.ensemble.cli.common import Overwrite, StorePath, note, split_names
from netensemble.models.errors import InputError


def export(
    store: StorePath,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Ends in .csv, .nc, .npy, .mat or .graphml.")
    ],
    variables: Annotated[
        list[str] | None, typer.Option(metavar="A,B,...", help="Write only these variables.")
    ] = None,
    select: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B,...", help="Keep these values of a dimension; may repeat."),
    ] = None,
    best: Annotated[
        int | None, typer.Option(metavar="N", help="Keep the N networks of lowest energy.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a table (CSV), the results (NetCDF) or chosen networks (NumPy, MATLAB, GraphML)."""
    chosen: dict[str, list[str]] = {}
    for text in select or []:
        name, equals, values = text.partition("=")
        if not equals:
            raise InputError(f"--select {text} has no value. Write NAME=VALUE, such as eta=-2.")
        chosen.setdefault(name.strip(), []).extend(map(str.strip, values.split(",")))
    labels: dict[str, Any] = {name: x if len(x) > 1 else x[0] for name, x in chosen.items()}
    names = split_names(variables)
    ne.export(store, file, variables=names, select=labels, best=best, overwrite=overwrite)
    note(f"Wrote {file}.")
