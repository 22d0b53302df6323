"""Results as a CSV table or a NetCDF file."""

import json
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from netensemble.ensemble.export.choice import slabs
from netensemble.ensemble.new_file import new_file
from netensemble.ensemble.tables import write_csv
from netensemble.models.errors import InputError
from netensemble.models.graphs import NO_NODE

PAIRWISE = {"step", "source", "target"}
AS_COLUMNS = ("criterion", "correlated", "length")  # a column for each of their few labels
BYTES_PER_CELL = 64  # while pandas turns it into text


def write_table(dataset: xr.Dataset, names: list[str], path: Path, overwrite: bool) -> None:
    """A row per network; or per node, edge or pair, for variables that go by those."""
    chosen = dataset[names or _default_variables(dataset)]
    if [x.dims for x in chosen.values()] == [("source", "target")]:
        write_csv(
            next(iter(chosen.values())).to_pandas().rename_axis("node"), path, overwrite=overwrite
        )
        return
    dims = _row_dims(chosen)
    chosen = chosen.assign_coords({dim: chosen[dim] for dim in dims})  # so that slabs count on
    n_columns = len(chosen.variables) + sum(chosen.sizes.get(dim, 0) for dim in AS_COLUMNS)
    labels = dataset["source"].values if "source" in dataset.coords else None
    with (
        new_file(path, overwrite) as scratch,
        scratch.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        for number, slab in enumerate(slabs(chosen, dims, BYTES_PER_CELL * n_columns)):
            write_csv(_frame(slab, dims, labels), file, header=number == 0)


def _default_variables(dataset: xr.Dataset) -> list[str]:
    """What fits in a row per network, or per fit; failing those, in a row per node."""
    main = next((dataset[name] for name in ("energy", "state") if name in dataset), None)
    if main is not None:
        return [
            str(name) for name, x in dataset.items() if set(x.dims) <= {*main.dims, *AS_COLUMNS}
        ]
    names = [str(name) for name, x in dataset.items() if not PAIRWISE & set(x.dims)]
    return names or list(map(str, dataset))


def _row_dims(chosen: xr.Dataset) -> list[Hashable]:
    dims = {
        name: [dim for dim in x.dims if dim not in (*AS_COLUMNS, "end")]
        for name, x in chosen.items()
    }
    if not dims:
        raise InputError("This result has no variables to write.")
    widest = max(dims, key=lambda name: len(dims[name]))
    for name in dims:
        if not set(dims[name]) <= set(dims[widest]):
            raise InputError(
                f"{name} goes by {', '.join(map(str, dims[name]))} and {widest} by "
                f"{', '.join(map(str, dims[widest]))}, so they do not fit in one table. Choose "
                f'with --variables {name} (Python: variables="{name}"), or write a .nc file.'
            )
    return dims[widest]


def _frame(slab: xr.Dataset, dims: list[Hashable], labels: Any) -> Any:
    import pandas as pd

    columns = {name: x.variable for name, x in slab.coords.items() if set(x.dims) <= set(dims)}
    columns = {dim: columns[dim] for dim in dims} | columns
    for name, array in slab.items():
        variable = array.variable
        if "end" in variable.dims:
            columns |= {"source": variable.isel(end=0), "target": variable.isel(end=1)}
            continue
        spread = [dim for dim in variable.dims if dim in AS_COLUMNS]
        for place in np.ndindex(*(slab.sizes[dim] for dim in spread)):
            at = dict(zip(spread, place, strict=True))
            title = "_".join(map(str, [name, *(slab[dim].values[at[dim]] for dim in spread)]))
            columns[title] = variable.isel(at)
    sizes = {dim: slab.sizes[dim] for dim in dims}
    frame = pd.DataFrame({name: x.set_dims(sizes).values.ravel() for name, x in columns.items()})
    if "end" in slab.dims:
        frame = frame[frame["source"] != NO_NODE]
        if labels is not None:
            frame = frame.assign(source=labels[frame["source"]], target=labels[frame["target"]])
    return frame


def write_netcdf(dataset: xr.Dataset, names: list[str], path: Path, overwrite: bool) -> None:
    """All but the dense matrices, which are large and follow from `edges`, unless named."""
    derived = ["adjacency", "weights"] if "edges" in dataset else []
    chosen = dataset[names] if names else dataset.drop_vars(derived, errors="ignore")
    chosen = chosen.drop_encoding()
    chosen.attrs = _plain({key: x for key, x in chosen.attrs.items() if key != "store"})
    for variable in chosen.variables.values():
        variable.attrs = _plain(variable.attrs)
    with new_file(path, overwrite, chosen.nbytes) as scratch:
        # On threads here: a cluster's workers may not see this disk.
        chosen.to_netcdf(scratch, engine="h5netcdf", compute=False).compute(scheduler="threads")


def _plain(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    """NetCDF's attributes are text and numbers. Anything else is kept as JSON."""
    return {
        key: value
        if isinstance(value, str | int | float | np.number) and not isinstance(value, bool)
        else json.dumps(value, default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x))
        for key, value in attrs.items()
    }
