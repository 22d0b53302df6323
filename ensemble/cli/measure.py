"""`netensemble measure`."""

import sys
from typing import Annotated, Any

import typer

from netensemble.ensemble.cli.common import (
    AsJson,
    Coordinates,
    Distance,
    note,
    print_json,
    split_names,
)
from netensemble.ensemble.cli.input_options import with_input_options
from netensemble.models.errors import InputError


@with_input_options
def measure(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="A network, or those of a cohort.")
    ],
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--measure",
            "-m",
            metavar="NAME",
            help="Repeat it, or use commas. Default: all with one value per network.",
        ),
    ] = None,
    distance: Distance = None,
    coordinates: Coordinates = None,
    as_json: AsJson = False,
    *,
    preparation: dict[str, Any],
) -> None:
    """Print measures of a network or a cohort, as CSV."""
    from netensemble.ensemble.given_networks import read_networks
    from netensemble.ensemble.inputs import Data
    from netensemble.ensemble.measure import measure_dataset
    from netensemble.ensemble.tables import write_csv

    wanted = split_names(names)
    data = Data.of(distance=distance, coordinates=coordinates, **preparation)
    networks, inputs = read_networks(files if len(files) > 1 else files[0], data)
    note(inputs.describe())
    result = measure_dataset(networks, inputs, wanted or None, {})
    result = result.drop_vars(["node_count", "is_directed"])
    if as_json:
        print_json({name: variable.values for name, variable in result.variables.items()})
        return
    if len({"node", "step", "source"} & set(result.dims)) > 1:
        raise InputError(
            "Values per node, per edge and per pair do not fit in one table. "
            "Ask for one kind at a time, or add --json."
        )
    if not result.dims:
        write_csv(result.to_dataarray("measure").to_dataframe("value"), sys.stdout)
        return
    frame = result.to_dataframe(sorted(result.dims, key=lambda dim: dim != "subject"))
    write_csv(frame[frame["edge_source"] >= 0] if "step" in result.dims else frame, sys.stdout)
