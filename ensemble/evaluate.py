"""`measure` and `score`: from any networks to labelled numbers, with no cluster and no store."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from pydantic import ValidationError

from netensemble.analysis.measures import (
    MEASURES,
    Measure,
    Measured,
    check_measures,
    custom_measure,
    find_measure,
)
from netensemble.analysis.networks import Output, as_dataset, from_matrices, map_networks
from netensemble.analysis.scoring import Scorer, Scoring
from netensemble.ensemble.inputs import Data, Inputs, load
from netensemble.ensemble.inputs.items import Matrix
from netensemble.ensemble.inputs.labels import Nodes, as_labels, some
from netensemble.ensemble.resources import require_memory
from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError, unknown
from netensemble.models.graphs import NO_NODE, Graphs

Function = Callable[[Array], Any]
Names = str | Function | Iterable[str | Function] | Mapping[str, Function]

_NODE_DIMS = ("node", "source", "target")


def measure(
    networks: Any,
    names: Names | None = None,
    *,
    distance: Any = None,
    coordinates: Any = None,
    loss: str | dict[str, float] | None = None,
    omega: float | None = None,
    **preparation: Any,
) -> xr.Dataset:
    """A variable for each of `names`, over the dimensions of `networks` and the measure's own.

    `networks` is a Dataset from `generate` or `open` (which stays lazy if it is), one of its
    matrices, or anything that `read` takes; `preparation` has keys of a study's [data] table.
    `names` may include your own functions of an adjacency matrix. By default it is every measure
    with one value per network that applies. `distance`, and `loss` and `omega` for the measure
    `loss`, default to the Dataset's own.
    """
    data = Data.of(distance=distance, coordinates=coordinates, **preparation)
    dataset, inputs = _gathered(networks, data)
    return measure_dataset(dataset, inputs, names, {"loss": loss, "omega": omega})


def measure_dataset(
    networks: xr.Dataset, inputs: Inputs, names: Names | None, model: dict[str, Any]
) -> xr.Dataset:
    """`inputs` has the labels and distances; `model` overrides the coordinates of that name."""
    facts = _facts(networks, inputs)
    named, custom = _named(_applicable(facts) if names is None else names, networks)
    if not named:
        raise InputError(f"No measure is named. Choose from: {', '.join(MEASURES)}.")
    check_measures(named, **facts, custom=custom)
    settings = _loss_settings(networks, model) if "loss" in named else {}
    distance = inputs.distance
    if distance is not None and distance.ndim == 3:
        settings["subject"] = xr.DataArray(np.arange(len(distance)), dims="subject")

    def evaluate(graphs: Graphs, shared: dict[str, Any]) -> dict[str, Floats]:
        values = {"omega": shared.get("omega", 1.0), "loss": _parsed(shared.get("loss"))}
        own = (
            distance[shared["subject"]] if distance is not None and distance.ndim == 3 else distance
        )
        measured = Measured(graphs, own, values, custom)
        return {name: measured[name] for name in named}

    sizes = dict.fromkeys(_NODE_DIMS, facts["n_nodes"]) | {"step": networks.sizes["step"]}
    outputs = {}
    for name in named:
        each = find_measure(name, custom)
        outputs[name] = Output({d: sizes[d] for d in each.dims}, {"description": each.description})
    labels = {dim: list(inputs.labels) for dim in _NODE_DIMS if inputs.labels}
    result = _result(networks, evaluate, outputs, settings, labels)
    if "step" in result.dims:
        ends = networks["edges"].variable
        result.coords.update({"edge_source": ends.isel(end=0), "edge_target": ends.isel(end=1)})
    return result


def score(
    networks: Any, observed: Any, *, distance: Any = None, coordinates: Any = None, **options: Any
) -> xr.Dataset:
    """Each network's criteria and `energy` against the observed network, or each of a cohort.

    `networks` is as for `measure`. `options` are the keys of a study's [score] table, and those of
    its [data] table, which prepare `observed`. Networks that were grown for the subjects of a
    cohort are each scored against their own.
    """
    for key in options.keys() - {*Scoring.model_fields, *Data.model_fields}:
        raise unknown("option", key, [*Scoring.model_fields, *Data.model_fields])
    table = {key: options.pop(key) for key in Scoring.model_fields if key in options}
    was_grown = "node_count" in getattr(networks, "coords", ())
    dataset, own = _gathered(networks, Data())
    directed = dataset["is_directed"].values
    data = Data.of(
        observed=observed,
        distance=distance,
        coordinates=coordinates,
        **({"directed": True} if directed.all() else {}) | options,
    )
    inputs = _aligned(load(data, undirected=not directed.any()), own, dataset)
    assert inputs.observed is not None
    theirs, distance = inputs.observed, inputs.distance

    custom: dict[str, Measure] = {}
    for key in "ks", "correlation":
        if table.get(key) is not None:
            table[key], own_measures = _named(table[key], dataset)
            custom |= own_measures
    facts = _facts(dataset, inputs)
    scoring = _scoring(table).resolved(weighted=facts["weighted"] and theirs.weights is not None)
    if not scoring.variables():
        raise InputError("No criterion is named: leave out `ks`, or list some in it.")
    check_measures(scoring.measures, **facts, custom=custom)

    if inputs.cohort and "subject" in dataset.coords and not was_grown:
        dataset = dataset.rename(subject="network")
    each_own = distance is not None and distance.ndim == 3
    distances = list(distance) if each_own else [distance]
    scorers = [
        Scorer(
            scoring, theirs[at : at + 1] if each_own else theirs, d, inputs.distance_unit, custom
        )
        for at, d in enumerate(distances)
    ]
    if each_own and "subject" not in dataset.coords:
        dataset = dataset.assign_coords(subject=list(inputs.subjects))
    paired = inputs.cohort and "subject" in dataset.coords
    crossed = inputs.cohort and not paired

    def evaluate(graphs: Graphs, shared: dict[str, Any]) -> dict[str, Floats]:
        subject = shared.get("subject", 0)
        which, subject = (subject, 0) if each_own else (0, subject)
        measured = Measured(graphs, distances[which], custom=custom)
        scores = scorers[which](measured, range(len(theirs)) if crossed else [subject])
        return scores if crossed else {name: values[:, 0] for name, values in scores.items()}

    labels, outputs = {"subject": list(inputs.subjects)} if crossed else {}, {}
    by_subject = {"subject": len(theirs)} if crossed else {}
    for name, own_dim in scoring.variables().items():
        labels |= dict([own_dim] if own_dim else [])
        outputs[name] = Output(by_subject | ({own_dim[0]: len(own_dim[1])} if own_dim else {}))
    settings = {"subject": _subject_numbers(dataset, inputs)} if paired else {}
    return _result(dataset, evaluate, outputs, settings, labels)


def _gathered(networks: Any, data: Data) -> tuple[xr.Dataset, Inputs]:
    """The networks as a Dataset of edges, and their labels and distances in its order of nodes."""
    is_labelled = isinstance(networks, xr.Dataset | xr.DataArray)
    if not (is_labelled and "node_count" in networks.coords):
        return read_networks(networks, data)
    if extra := data.preparation():
        raise InputError(f"`{min(extra)}` prepares observed networks, but these were grown.")
    dataset = from_matrices(networks) if isinstance(networks, xr.DataArray) else networks
    if "edges" not in dataset:
        raise InputError('This result has no networks. Run with `networks = "edges"` under [keep].')
    n_nodes = int(dataset["node_count"].max())
    labels = as_labels(networks["source"].values) if "source" in networks.coords else None
    own = Inputs(labels=labels if labels and len(labels) == n_nodes else None)
    if "distance" in dataset and dataset["distance"].shape == (n_nodes, n_nodes):
        distance = dataset["distance"]
        own = replace(own, distance=distance.values, distance_unit=distance.attrs.get("unit"))
    return dataset, _aligned(load(data), own, dataset)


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


def _aligned(given: Inputs, own: Inputs, networks: xr.Dataset) -> Inputs:
    """`given` in the networks' order of nodes. Their `own` labels and distances fill its gaps."""
    n_nodes = int(networks["node_count"].max())
    distance, observed = given.distance, given.observed
    if given.n_nodes == n_nodes or distance is not None:
        origin = "`distance`" if observed is None else "`observed`"
        blank = np.broadcast_to(0, (given.n_nodes or 0,) * 2)
        order = Nodes(n_nodes, own.labels, "`networks`").order(Matrix(blank, origin, given.labels))
        if order is not None and distance is not None:
            distance = distance[..., order, :][..., order]
        if order is not None and observed is not None:
            renamed = np.append(np.argsort(order), NO_NODE).astype(np.int32)
            observed = replace(observed, edges=renamed[observed.edges])
    if distance is None and given.n_nodes in (None, n_nodes):
        distance = own.distance
        given = replace(given, distance_unit=given.distance_unit or own.distance_unit)
    return replace(given, observed=observed, distance=distance, labels=own.labels or given.labels)


def _facts(networks: xr.Dataset, inputs: Inputs) -> dict[str, Any]:
    return {
        "n_nodes": int(networks["node_count"].max()),
        "directed": bool(networks["is_directed"].any()),
        "weighted": "edge_weights" in networks,
        "has_distance": inputs.distance is not None,
    }


def _applicable(facts: dict[str, Any]) -> list[str]:
    return [
        name
        for name, each in MEASURES.items()
        if not each.dims
        and name != "loss"
        and facts["n_nodes"] <= each.cost.max_nodes
        and facts["weighted"] >= each.uses_weights
        and not (facts["directed"] and each.undirected_only)
    ]


def _named(names: Any, networks: xr.Dataset) -> tuple[list[str], dict[str, Measure]]:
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
    # A function may hold arrays with a value per node, so it is tried on as many nodes.
    nodes = np.arange(int(networks["node_count"].max()) if functions else 0)
    band = np.concatenate([np.column_stack([nodes[:-gap], nodes[gap:]]) for gap in (1, 2)])
    probe = Graphs.from_lists(len(nodes), [band])
    custom = {name: custom_measure(function, probe) for name, function in functions.items()}
    return list(dict(pairs)), custom


def _loss_settings(networks: xr.Dataset, model: dict[str, Any]) -> dict[str, xr.DataArray]:
    settings = {name: networks[name] for name in ("loss", "omega") if name in networks.coords}
    for name, value in model.items():
        if value is not None:
            settings[name] = xr.DataArray(json.dumps(value) if isinstance(value, dict) else value)
    if "loss" not in settings:
        raise InputError('The measure `loss` needs to know which: add, say, loss="weight".')
    return settings


def _parsed(loss: str | None) -> Any:
    """A table of losses stands in a coordinate as JSON."""
    return json.loads(loss) if loss and loss.startswith("{") else loss


def _scoring(table: dict[str, Any]) -> Scoring:
    try:
        return Scoring(**table)
    except ValidationError as error:
        key, problems = str(error.errors()[0]["loc"][0]), [e["msg"] for e in error.errors()]
        raise InputError(f"{key} = {table[key]!r}: {'; or: '.join(problems)}.") from None


def _subject_numbers(networks: xr.Dataset, inputs: Inputs) -> xr.DataArray:
    numbers = {name: number for number, name in enumerate(inputs.subjects)}
    subjects = networks["subject"]
    if missing := [str(name) for name in subjects.values.flat if name not in numbers]:
        raise InputError(
            f"These networks were grown for subjects that `observed` lacks: {some(missing)}. "
            "Give the same cohort, or one network."
        )
    return xr.DataArray(np.vectorize(numbers.get)(subjects.values), dims=subjects.dims)


def _result(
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
