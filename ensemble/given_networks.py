"""Whatever `measure` and `score` are given as networks, as a Dataset of edges.

Such a Dataset has `edges` (..., step, end), perhaps `edge_weights` (..., step) and `state`, and the
coordinates `node_count` and `is_directed`. With a coordinate `edge_count`, each network is only
that many of the first edges.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

import netensemble
from netensemble.analysis.measures import Measure, custom_measure
from netensemble.ensemble.chunks import CHUNK_BYTES
from netensemble.ensemble.inputs import Data, Inputs, load
from netensemble.ensemble.inputs.labels import Nodes, as_labels
from netensemble.ensemble.user_functions import listed, name_of
from netensemble.models.errors import InputError
from netensemble.models.graphs import ABSENT, DONE, Graphs


def gathered(networks: Any, data: Data) -> tuple[xr.Dataset, Inputs]:
    """The networks as a Dataset of edges, and their labels and distances in its order of nodes."""
    if isinstance(networks, str | os.PathLike) and _is_store(os.fspath(networks)):
        networks = netensemble.open(networks)
    is_labelled = isinstance(networks, xr.Dataset | xr.DataArray)
    if isinstance(networks, xr.Dataset) and "edges" in networks and "node_count" not in networks:
        raise InputError("This result has lost `node_count`. Select from it without drop=True.")
    if not (is_labelled and "node_count" in networks.coords):
        return read_networks(networks, data)
    if extra := data.preparation():
        raise InputError(f"`{min(extra)}` prepares observed networks, but these were grown.")
    dataset = _from_matrices(networks) if isinstance(networks, xr.DataArray) else networks
    if "edges" not in dataset:
        raise InputError('This result has no networks. Run with `networks = "edges"` under [keep].')
    require_nodes_as_grown(dataset)
    n_nodes = int(dataset["node_count"].max())
    labels = as_labels(networks["source"].values) if "source" in networks.coords else None
    own = Inputs(labels=labels if labels and len(labels) == n_nodes else None)
    if "distance" in dataset and dataset["distance"].shape == (n_nodes, n_nodes):
        distance = dataset["distance"]
        own = replace(own, distance=distance.values, distance_unit=distance.attrs.get("unit"))
    return dataset, aligned(load(data), own, dataset)


def _is_store(path: str) -> bool:
    if "://" in path:
        return path.rstrip("/").endswith(".zarr")
    return os.path.exists(os.path.expanduser(f"{path}/zarr.json"))


def read_networks(source: Any, data: Data) -> tuple[xr.Dataset, Inputs]:
    """Anything that `read` takes as a Dataset of edges, with its labels and distances."""
    like = None
    if isinstance(source, xr.DataArray) and source.ndim > 2:
        last = ("source", "target") if "source" in source.dims else source.dims[-2:]
        if set(source.dims) - set(last) != {"subject"} and "subject" not in last:
            source = source.transpose(..., *last)
            like = source.isel(dict.fromkeys(last, 0), drop=True)
            labels = {dim: source[dim].values for dim in last if dim in source.coords}
            stack = source.values.reshape(-1, *source.shape[-2:])
            source = xr.DataArray(stack, labels, ("subject", *last), attrs=source.attrs)
    inputs = load(data.model_copy(update={"observed": source}))
    if inputs.observed is None:
        raise InputError("`networks` is None. Give a network, a stack, a file or a result.")
    if like is None or data.consensus:
        subjects = xr.DataArray(np.zeros(len(inputs.subjects)), {"subject": list(inputs.subjects)})
        like = subjects if inputs.cohort else xr.DataArray(0)
    elif inputs.has_own_distances:
        raise InputError("A `distance` for each network needs networks along `subject` alone.")
    return _as_dataset(inputs.observed, like), inputs


def aligned(given: Inputs, own: Inputs, networks: xr.Dataset) -> Inputs:
    """`given` in the networks' order of nodes. Their `own` labels and distances fill its gaps."""
    n_nodes = int(networks["node_count"].max())
    if given.n_nodes == n_nodes or given.distance is not None:
        given = given.in_order_of(Nodes(n_nodes, own.labels, "`networks`"))
    distance = given.distance
    if distance is None and given.n_nodes in (None, n_nodes):
        distance = own.distance
        given = replace(given, distance_unit=given.distance_unit or own.distance_unit)
    return replace(given, distance=distance, labels=own.labels or given.labels)


def facts_of(networks: xr.Dataset) -> dict[str, Any]:
    """The keywords of `require_measurable`."""
    return {
        "node_counts": np.unique(networks["node_count"]).tolist(),
        "directed": bool(networks["is_directed"].any()),
        "weighted": "edge_weights" in networks,
    }


def named_measures(names: Any, networks: xr.Dataset) -> tuple[list[str], dict[str, Measure]]:
    """The names, and the measures of those that are functions."""
    if isinstance(names, Mapping):
        pairs = list(names.items())
    else:
        pairs = [(name_of(x).strip("<>") if callable(x) else str(x), x) for x in listed(names)]
    functions = {name: function for name, function in pairs if callable(function)}
    for name, function in pairs:
        if callable(function) and functions[name] is not function:
            raise InputError(f"Two functions are named {name}. Give a dict of names and functions.")
    n_nodes = int(networks["node_count"].max())
    custom = {name: custom_measure(function, n_nodes) for name, function in functions.items()}
    return list(dict(pairs)), custom


def _as_dataset(graphs: Graphs, like: xr.DataArray) -> xr.Dataset:
    """The networks laid out over the dimensions of `like`, with its coordinates."""
    n_steps = graphs.edges.shape[1]
    edges = graphs.edges.reshape(*like.shape, n_steps, 2)
    variables = {"edges": ((*like.dims, "step", "end"), edges)}
    if graphs.weights is not None:
        weights = graphs.weights.reshape(*like.shape, n_steps)
        variables["edge_weights"] = ((*like.dims, "step"), weights)  # type: ignore[assignment]
    facts = {"node_count": graphs.n_nodes, "is_directed": graphs.directed}
    return xr.Dataset(variables, {**facts, **like.coords})


def require_nodes_as_grown(networks: xr.Dataset) -> None:
    """`edges` holds positions, which no selection along `source` or `target` changes."""
    if "node_index" not in networks.coords or "node_count" not in networks.coords:
        return
    places, n_nodes = networks["node_index"].values, int(networks["node_count"].max())
    in_order = places.ndim == 1 and np.array_equal(places[:n_nodes], np.arange(n_nodes))
    if not (in_order and np.array_equal(networks["source"], networks.get("target", places))):
        raise InputError(
            "Nodes were cut from this result or reordered, and `edges` does not follow that. "
            "Give the result with its nodes as they were, or the `.values` of its `adjacency`."
        )


def _from_matrices(matrices: xr.DataArray) -> xr.Dataset:
    """From a result's `adjacency` or `weights`, in which an absent network is NaN."""
    if not {"source", "target"} <= set(matrices.dims):
        raise InputError(f"`{matrices.name}` holds no matrices. Give the whole result instead.")
    matrices = matrices.transpose(..., "source", "target")
    like, size = matrices.isel(source=0, target=0, drop=True), matrices.sizes["source"]
    counts, flags = (
        like[name].broadcast_like(like).values for name in ("node_count", "is_directed")
    )
    if matrices.sizes["target"] != size or counts.max() > size:
        raise InputError("Some nodes were cut from these matrices. Give their `.values` instead.")
    flat, step = matrices.data.reshape(-1, size, size), max(CHUNK_BYTES // size**2 // 8, 1)
    members = (m for at in range(0, len(flat), step) for m in np.asarray(flat[at : at + step]))
    edges, weights, state = [], [], np.full(like.size, DONE)
    for at, padded in enumerate(members):
        matrix, directed = padded[: counts.flat[at], : counts.flat[at]], flags.flat[at]
        if not np.isfinite(matrix).all():
            matrix, state[at] = np.zeros_like(matrix), ABSENT
        if matrix.min() < 0 or not (directed or np.array_equal(matrix, matrix.T)):
            raise InputError("These matrices are no longer as grown. Give their `.values` instead.")
        edges.append(Graphs.from_matrices(matrix[None], directed).edges[0])
        weights.append(matrix[tuple(edges[-1].T)])
    weighted = any((each != 1).any() for each in weights)
    networks = _as_dataset(
        Graphs.from_lists(size, edges, False, weights if weighted else None), like
    )
    return networks.assign(state=(like.dims, state.reshape(like.shape)))
