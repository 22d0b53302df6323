"""`read`: any source as a labelled array."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from netensemble.ensemble.inputs import datasets
from netensemble.ensemble.inputs.items import Coordinates, Labels, Matrix, Request
from netensemble.ensemble.inputs.labels import Nodes, best_labels, distinct
from netensemble.ensemble.inputs.limits import check_dense, check_unpacked
from netensemble.ensemble.inputs.loading import load
from netensemble.ensemble.inputs.settings import READING, SOURCES, Data
from netensemble.ensemble.inputs.sources import contents
from netensemble.models.arrays import Array
from netensemble.models.errors import InputError

if TYPE_CHECKING:
    import xarray as xr


def read(source: Any, **options: Any) -> "xr.DataArray":
    """Read a network, a cohort, any other matrix, or a table of coordinates.

    `source` is a path ("file.mat#name" picks a variable or sheet), a folder, a pattern, a list,
    "dataset:name", or an array, DataFrame or graph. `options` are the keys of a study's [data]
    table. Values are those in the file, unless an option such as `density` or `symmetrise` asks
    for the prepared network.

    The result has the dimensions (source, target), (subject, source, target) or (node, axis).
    """
    for key in options.keys() & {*SOURCES, "distance_unit"}:
        raise InputError(f"`read` takes one source. Read `{key}` with a call of its own.")
    data = Data.of(observed=source, **options)
    if data.preparation().keys() - {*READING, "directed"}:
        inputs = load(data)
        assert inputs.observed is not None
        check_dense(inputs.observed.n_nodes, "The network")
        values = inputs.observed.matrices(weighted=True)
        subjects = inputs.subjects if inputs.cohort else None
        array = _labelled(values if subjects else values[0], inputs.labels, subjects)
        array.attrs["preparation"] = json.dumps(data.preparation())
    else:
        array = _as_saved(data)
    if data.directed:
        array.attrs["directed"] = True
    if credits := datasets.credits(source):
        array.attrs["credit"] = "; ".join(credits)
    return array


def _as_saved(data: Data) -> "xr.DataArray":
    found, names, nodes, n_bytes = [], [], None, 0
    for item in contents(data.observed, Path(), Request(None, data), None, data.directed):
        nodes = nodes or Nodes.of(item)
        if isinstance(item, Coordinates):
            if item.subject is not None:
                raise InputError(f"{item.origin} holds coordinates. Read it by itself.")
            return _labelled(item.values, best_labels(item.labels), None, points=True)
        if not isinstance(item.values, np.ndarray):
            check_dense(len(item), item.origin)
            n_bytes += 8 * len(item) ** 2
            check_unpacked(n_bytes, n_bytes, item.origin)  # only the free memory limits it
        found.append(nodes.arrange(_undirected(item) if data.directed is False else item))
        names.append(item.subject)
    assert nodes is not None
    if names[0] is None:
        # A copy, unless the values were just read from a file and are nobody else's.
        values = found[0] if isinstance(data.observed, str | Path) else found[0].copy()
        return _labelled(np.require(values, requirements="W"), best_labels(nodes.labels), None)
    return _labelled(np.stack(found), best_labels(nodes.labels), distinct(tuple(map(str, names))))


def _undirected(matrix: Matrix) -> Matrix:
    return matrix if matrix.directed is not None else matrix.mirrored()


def _labelled(
    values: Array, labels: Labels | None, subjects: Labels | None, points: bool = False
) -> "xr.DataArray":
    import xarray as xr

    dims = ["node", "axis"] if points else ["source", "target"]
    coords: dict[str, Any] = {"axis": ["x", "y", "z"]} if points else {}
    if labels:
        coords |= dict.fromkeys(dims[:1] if points else dims, np.array(labels))
    if subjects:
        dims, coords = ["subject", *dims], {"subject": np.array(subjects), **coords}
    return xr.DataArray(values, coords, dims)
