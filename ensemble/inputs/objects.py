"""Python objects: arrays, sparse matrices, DataArrays, DataFrames and graphs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from netensemble.ensemble.inputs.arrays import from_array, numeric
from netensemble.ensemble.inputs.cells import Table, table_of
from netensemble.ensemble.inputs.graph_files import from_igraph, from_networkx
from netensemble.ensemble.inputs.items import Item, Labels, Request
from netensemble.ensemble.inputs.labels import as_labels, distinct, labelled
from netensemble.ensemble.inputs.layouts import from_table


def from_object(source: Any, request: Request) -> Iterator[Item]:
    # Told by what they can do, so that no library is imported to ask.
    if hasattr(source, "get_edgelist"):
        yield from_igraph(source, request)
    elif hasattr(source, "is_multigraph"):
        yield from_networkx(source, request)
    elif hasattr(source, "data_vars"):
        raise request.error("is a Dataset. Give one of its variables, such as `.adjacency`.")
    elif hasattr(source, "dims"):
        yield from _from_data_array(source, request)
    elif hasattr(source, "columns") and hasattr(source, "index"):
        yield _from_frame(source, request)
    else:
        yield from from_array(source, request, axis="first")


def _from_data_array(array: Any, request: Request) -> Iterator[Item]:
    def along(dim: str) -> Labels | None:
        return as_labels(array[dim].values) if dim in array.coords else None

    if {"source", "target"} <= set(array.dims):
        array = array.transpose(..., "source", "target")
    elif "subject" in array.dims:
        array = array.transpose("subject", ...)
    elif "axis" in array.dims:
        array = array.transpose(..., "axis")
    if {"step", "end"} <= set(array.dims):
        raise request.error("is a result's `edges`. Give its `.adjacency` instead.")
    values = numeric(array.values, request)
    if request.layout or values.ndim not in (2, 3) or values.shape[-1] != values.shape[-2]:
        n_nodes = values.shape[0] if values.ndim == 2 and values.shape[1] <= 3 else None
        yield from from_array(values, request, along(array.dims[0]) if n_nodes else None, "first")
        return
    rows, columns = map(along, array.dims[-2:])
    facts = {"directed": array.attrs.get("directed"), "prepared": "preparation" in array.attrs}
    if values.ndim == 2:
        yield replace(labelled(values, rows, columns, request.origin), **facts)
        return
    subjects = along(array.dims[0]) or as_labels(range(len(values)))
    for subject, member in zip(distinct(subjects), values, strict=True):
        matrix = labelled(member, rows, columns, f"{request.origin}[{subject}]")
        yield replace(matrix, subject=subject, **facts)


def _from_frame(frame: Any, request: Request) -> Item:
    all_numbers = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    rows, columns = as_labels(frame.index), as_labels(frame.columns)
    is_list = {"source", "target"} <= {name.lower() for name in columns}
    if all_numbers and len(rows) == len(columns) and not request.layout and not is_list:
        return labelled(frame.to_numpy(float, na_value=np.nan), rows, columns, request.origin)
    if frame.index.dtype.kind not in "iu":
        frame = frame.reset_index().rename(columns=lambda n: n if isinstance(n, str) else f"V{n}")
    if not frame.size:
        raise request.error("holds no data.")
    head = [[str(name) for name in frame]] if any(isinstance(n, str) for n in frame) else []
    lines = np.arange(len(head) + len(frame))
    if all(dtype.kind in "biuf" for dtype in frame.dtypes):
        table = Table.around(frame.to_numpy(float, na_value=np.nan), head, [], lines, request)
    else:
        cells = frame.astype(object).where(frame.notna(), "").astype(str).to_numpy().tolist()
        table = table_of(head + cells, lines, request)
    return from_table(table, request)
