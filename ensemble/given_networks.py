"""What `measure` and `score` share: any networks in, labelled numbers out."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

import netensemble
from netensemble.analysis.measures import (
    Measure,
    custom_measure,
)
from netensemble.analysis.networks import (
    Output,
    as_dataset,
    from_matrices,
    map_networks,
    require_nodes_as_grown,
)
from netensemble.ensemble.inputs import Data, Inputs, load
from netensemble.ensemble.inputs.labels import Nodes, as_labels
from netensemble.ensemble.resources import require_memory
from netensemble.models.arrays import Floats
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs


def gathered(networks: Any, data: Data) -> tuple[xr.Dataset, Inputs]:
    """The networks as a Dataset of edges, and their labels and distances in its order of nodes."""
    if isinstance(networks, str | os.PathLike) and os.path.exists(f"{networks}/zarr.json"):
        networks = netensemble.open(networks)
    is_labelled = isinstance(networks, xr.Dataset | xr.DataArray)
    if isinstance(networks, xr.Dataset) and "edges" in networks and "node_count" not in networks:
        raise InputError("This result has lost `node_count`. Select from it without drop=True.")
    if not (is_labelled and "node_count" in networks.coords):
        return read_networks(networks, data)
    if extra := data.preparation():
        raise InputError(f"`{min(extra)}` prepares observed networks, but these were grown.")
    dataset = from_matrices(networks) if isinstance(networks, xr.DataArray) else networks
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
    elif inputs.distance is not None and inputs.distance.ndim == 3:
        raise InputError("A `distance` for each network needs networks along `subject` alone.")
    return as_dataset(inputs.observed, like), inputs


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


def facts_of(networks: xr.Dataset, inputs: Inputs) -> dict[str, Any]:
    return {
        "n_nodes": int(networks["node_count"].max()),
        "directed": bool(networks["is_directed"].any()),
        "weighted": "edge_weights" in networks,
        "has_distance": inputs.distance is not None,
    }


def named_measures(names: Any, networks: xr.Dataset) -> tuple[list[str], dict[str, Measure]]:
    """The names, and the measures of those that are functions."""
    if isinstance(names, Mapping):
        pairs = list(names.items())
    else:
        listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        pairs = [(getattr(x, "__name__", str(x)).strip("<>"), x) for x in listed]
    functions = {name: function for name, function in pairs if callable(function)}
    for name, function in pairs:
        if callable(function) and functions[name] is not function:
            raise InputError(f"Two functions are named {name}. Give a dict of names and functions.")
    n_nodes = int(networks["node_count"].max())
    custom = {name: custom_measure(function, n_nodes) for name, function in functions.items()}
    return list(dict(pairs)), custom


def mapped(
    networks: xr.Dataset,
    evaluate: Callable[[Graphs, dict[str, Any]], dict[str, Floats]],
    outputs: dict[str, Output],
    settings: dict[str, xr.DataArray],
    labels: dict[str, list[str]],
) -> xr.Dataset:
    if not networks["edges"].chunks:
        leading = {*networks["edges"].dims, "subject"} - {"step", "end"}
        count = math.prod(networks.sizes.get(dim, 1) for dim in leading)
        n_bytes = count * sum(output.n_bytes for output in outputs.values())
        require_memory(n_bytes, "Take fewer networks at a time, or `run` them into a store.")
    computed = map_networks(networks, evaluate, outputs, settings)
    dims = {dim for variable in computed.values() for dim in variable.dims}
    own_dims = {dim for output in outputs.values() for dim in output.sizes}
    # A measure may have the name of a parameter, as `loss` and `mean_degree` do.
    variables = {f"measured_{name}" if name in dims else name: x for name, x in computed.items()}
    coords = {
        name: coord.variable
        for name, coord in networks.coords.items()
        if set(coord.dims) <= dims - own_dims and name not in {*variables, *own_dims}
    }
    return xr.Dataset(variables, coords | {dim: x for dim, x in labels.items() if dim in own_dims})
