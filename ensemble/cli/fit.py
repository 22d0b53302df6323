"""`netensemble fit` and `netensemble report`."""

from pathlib import Path, PurePath
from typing import Annotated, Any

import typer

import netensemble as ne
from netensemble.ensemble.cli.common import (
    AsJson,
    Cluster,
    Coordinates,
    Distance,
    Overwrite,
    Scheduler,
    StorePath,
    Workers,
    note,
    print_json,
    split_names,
)
from netensemble.ensemble.cli.input_options import with_input_options
from netensemble.models.errors import InputError

Networks = Annotated[
    int | None, typer.Option(help="Fresh networks per fit and parameter. Default: 1200.")
]

_GRID = 57


@with_input_options
def fit(
    sources: Annotated[
        list[str], typer.Argument(metavar="FILE... | STORE", help="Networks, or a finished store.")
    ],
    coordinates: Coordinates = None,
    distance: Distance = None,
    distance_unit: Annotated[
        str | None, typer.Option(metavar="mm", help="Class edge lengths at 30 and 90 mm.")
    ] = None,
    participants: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A participants.tsv, joined to the table.")
    ] = None,
    rules: Annotated[
        list[str] | None, typer.Option(metavar="A,B,...", help="Default: all.")
    ] = None,
    grid: Annotated[
        int | None, typer.Option(min=2, help=f"Values of η and of γ to sweep. Default: {_GRID}.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Default: 0.")] = None,
    networks: Networks = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="Default: netensemble-fit, or STORE-fit."
        ),
    ] = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
    *,
    preparation: dict[str, Any],
) -> None:
    """Fit every rule to every subject, and write a table and a report."""
    from netensemble.ensemble.fit import checked_effort, table, workflow

    effort = checked_effort(**_given(networks=networks))
    where = {"workers": workers, "scheduler": scheduler, "cluster": cluster}
    data = _given(coordinates=coordinates, distance=distance, distance_unit=distance_unit)
    store: str | Path = sources[0]
    if len(sources) == 1 and _is_store(sources[0], has_geometry=bool(coordinates or distance)):
        for name in _given(**data, **preparation, rules=rules, grid=grid, seed=seed):
            raise InputError(f"A store has its study already: drop --{name.replace('_', '-')}.")
        folder = output or Path(f"{PurePath(store).stem}-fit")
        work = workflow.Workflow(folder, participants, overwrite, where)
    elif not (coordinates or distance):
        raise InputError(
            f"{sources[0]} is not a store. To fit networks, add --coordinates or --distance."
        )
    else:
        work = workflow.Workflow(output or Path("netensemble-fit"), participants, overwrite, where)
        data = {"observed": sources if sources[1:] else sources[0]} | data | preparation
        store = work.sweep(data, split_names(rules), grid or _GRID, seed or 0)
    fitted = work.fit(store, **effort)

    paths = {
        "store": str(store),
        "table": str(work.folder / workflow.TABLE),
        "report": str(work.folder / workflow.REPORT),
    }
    if as_json:
        ranks = table.ranking_names(fitted)
        ranking = [
            {"model": name} | {key: own[key].item() for key in ranks}
            for name, own in table.ranked(fitted).items()
        ]
        fits = table.fit_table(fitted).to_dict("records")
        return print_json(paths | {"ranking": ranking, "fits": fits})
    print(table.headline(fitted), table.ranking_table(fitted).to_string(index=False), sep="\n\n")
    note(f"Table: {paths['table']}\nReport: {paths['report']}")


def report(
    store: StorePath,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: STORE.html.")
    ] = None,
    networks: Networks = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Write a store's fit, or its classification, as one HTML page."""
    options = _given(networks=networks, workers=workers, scheduler=scheduler, cluster=cluster)
    path = ne.report(store, output, overwrite=overwrite, **options)
    print_json({"report": str(path)}) if as_json else print(path)


def _is_store(source: str, *, has_geometry: bool) -> bool:
    return not has_geometry if "://" in source else Path(source, "zarr.json").is_file()


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
