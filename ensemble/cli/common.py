"""Options and output that the commands share."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="A study file (TOML).")]
StorePath = Annotated[str, typer.Argument(metavar="STORE", help="A Zarr store: a path or URL.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed of all random streams.")]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Workers on this machine. Default: one per core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Use this running Dask scheduler.")
]
Cluster = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Start workers on the batch system in this file."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
Distance = Annotated[str | None, typer.Option(metavar="FILE", help="The distances between nodes.")]
Coordinates = Annotated[
    str | None, typer.Option(metavar="FILE", help="The positions of the nodes.")
]


def names_option(text: str) -> Any:
    return typer.Option(metavar="NAMES", help=f"{text} Repeat it, or separate names by commas.")


def split_names(given: list[str] | None) -> list[str]:
    """Of an option that may be repeated, or hold several names with commas between."""
    return ",".join(given or []).replace(",", " ").split()


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_json(result: Any) -> None:
    """Print strict JSON: arrays become lists, and NaN and infinity become null."""
    text = json.dumps(result, default=lambda value: value.tolist())
    print(json.dumps(json.loads(text, parse_constant=lambda _: None)))
