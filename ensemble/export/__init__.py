"""`export`: results in the formats of other tools."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import xarray as xr

from netensemble.ensemble.export import network_files, results
from netensemble.ensemble.export.choice import lowest_energy, selected
from netensemble.models.errors import InputError, unknown

WRITERS = {
    ".csv": results.write_table,
    ".nc": results.write_netcdf,
    ".npy": network_files.write_npy,
    ".mat": network_files.write_matlab,
    ".graphml": network_files.write_graphml,
}


def export(
    result: Any,
    path: str | os.PathLike[str],
    *,
    variables: str | Sequence[str] | None = None,
    select: Mapping[str, Any] | None = None,
    best: int | None = None,
    overwrite: bool = False,
) -> None:
    """Write a store, Dataset or DataArray in the format that the ending of `path` names.

    .csv is a table and .nc the labelled arrays; .npy, .mat and .graphml hold networks. `select`
    picks by label, as in `{"rule": "matching", "replicate": [0, 1]}`, and `best` then keeps that
    many networks of lowest energy. A file appears whole or not at all.
    """
    target = Path(path).expanduser()
    if target.suffix.lower() not in WRITERS:
        raise unknown("file ending", target.suffix, WRITERS)
    dataset = selected(_as_dataset(result), select or {})
    if best is not None:
        dataset = lowest_energy(dataset, best)
    names = [variables] if isinstance(variables, str) else list(variables or ())
    for name in names:
        if name not in dataset.data_vars:
            raise unknown("variable", name, map(str, dataset.data_vars))
    WRITERS[target.suffix.lower()](dataset, names, target, overwrite)


def _as_dataset(result: Any) -> xr.Dataset:
    if isinstance(result, xr.Dataset):
        return result
    if isinstance(result, xr.DataArray):
        name = "value" if result.name is None else result.name
        return result.to_dataset(name=name).assign_attrs(result.attrs)
    if not isinstance(result, str | os.PathLike):
        raise InputError("Give `export` a store, a Dataset or a DataArray. `read` makes the last.")
    from netensemble.ensemble.store.result import open

    return open(result)
