"""Classification: grow models matched to a network, and judge it against them."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from netensemble.analysis.classification import MATCHED, MEASURES, Reading, classification
from netensemble.analysis.classification_summary import headline
from netensemble.analysis.mahalanobis import LEVEL, MIN_REALIZATIONS
from netensemble.analysis.measures import Measured, find_measure
from netensemble.ensemble.axes import read_axes, rounded
from netensemble.ensemble.errors import Unfinished
from netensemble.ensemble.inputs import Data, Inputs, load
from netensemble.ensemble.running.runner import run
from netensemble.ensemble.store import result as stores
from netensemble.models.errors import InputError, InputWarning, unknown
from netensemble.models.graphs import Graphs
from netensemble.models.kinds import KINDS

TAG = "classify"
DEFAULT_KINDS = (
    "apa",
    "apa_prime",
    "erdos_renyi",
    "watts_strogatz",
    "barabasi_albert",
    "geographical",
)
# The other readings of the parameters that the paper does not state.
_ALTERNATIVES = {"reciprocated": (0.0, 1.0), "rewiring": (0.3,)}
_RUN_OPTIONS = ("workers", "client", "scheduler", "cluster", "max_time", "progress")


def classify(
    observed: Any,
    *,
    kinds: Sequence[str] | None = None,
    measures: Sequence[str] = MEASURES,
    replicates: int = 100,
    seed: int = 0,
    sensitivity: bool = True,
    store: Any = None,
    **options: Any,
) -> xr.Dataset:
    """Which kind of model is this network most like, and is it like any of them?

    Read `outside` first: where it is true, no model fits, and `verdict` need not be the nearest.
    `sensitivity` repeats the verdict under the other readings of the method, along `reading`.

    `options` are the keys that read a network (`distance`, `threshold`, ...), parameters of the
    models (`rewiring`; `rule`, `eta` and `gamma` add a GNM), and `run`'s `workers`, `client`,
    `scheduler`, `cluster`, `max_time` and `progress`.
    """
    running = {key: options.pop(key) for key in _RUN_OPTIONS if key in options}
    keys = {key: options.pop(key) for key in Data.model_fields if key in options}
    data = Data.of(observed=observed, **keys)
    names = _checked_measures(measures)
    if not isinstance(replicates, int | np.integer) or replicates < MIN_REALIZATIONS:
        raise InputError(
            f"`replicates` is {replicates!r}, but it takes at least {MIN_REALIZATIONS} to estimate "
            f"a model's covariance and reject it at p ≤ {LEVEL}. The default is 100."
        )
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # `run` gives them
        inputs = load(data)
    model = _matched_models(_one_network(inputs), kinds, options)
    first = {name: model[name] for name in _ALTERNATIVES if name in model}
    for name, value in first.items():
        others = _ALTERNATIVES[name] if sensitivity else ()
        model[name] = [value, *(x for x in others if x != value and _fits(model | {name: x}))]
    study = {
        "seed": seed,
        "replicates": int(replicates),
        "tag": TAG,
        "notes": {TAG: {"measures": names, "first_reading": first, "sensitivity": sensitivity}},
        "data": data,
        "model": model,
        "score": {"ks": []},
        "keep": {"networks": "none", "measures": names},
    }
    return _classified(run(study, store, **running), inputs)


def open_classification(store: Any) -> xr.Dataset:
    """What `classify` returned when it wrote this store. Nothing is grown."""
    result = stores.open(store)
    if not is_classification(result):
        raise InputError(f"{store} was not written by `classify`. Classify a network into a store.")
    if not result.state.all():
        raise Unfinished(f"{store} is unfinished. Run the same classification again to finish it.")
    return _classified(result, stores.open_inputs(store))


def is_classification(result: xr.Dataset) -> bool:
    """Whether an opened store is one that `classify` wrote."""
    return TAG in json.loads(result.attrs["study"])["notes"]


def _checked_measures(measures: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys([measures] if isinstance(measures, str) else measures))
    for name in names:
        if dims := find_measure(name).dims:
            raise InputError(
                f"The measure `{name}` has a value per {dims[0]}. Classification needs measures "
                "with one value per network, such as `mean_clustering`."
            )
    if not set(names) - set(MATCHED):
        raise InputError(
            "`measures` needs one that the models are not matched in, such as `mean_clustering`."
        )
    return names


def _one_network(inputs: Inputs) -> Graphs:
    network = inputs.observed
    if network is None:
        raise InputError("There is no network to classify. Give a file or a matrix.")
    if len(network) > 1:
        raise InputError(
            f"Classification takes one network, and there are {len(network)}. Give one subject, "
            "or reduce them to one with `consensus`."
        )
    if network.n_nodes < 3:
        raise InputError(f"The models need at least 3 nodes, and there are {network.n_nodes}.")
    if not network.counts[0]:
        raise InputError("The network has no edges, so there is nothing to classify.")
    if network.counts[0] == network.n_nodes * (network.n_nodes - 1) / (2 - network.directed):
        raise InputError(
            "Every pair of nodes is linked, so every model would give this same network. "
            "Keep the strongest edges, with `threshold`, `density` or `edge_count`."
        )
    return network


def _matched_models(
    network: Graphs, kinds: Sequence[str] | None, given: dict[str, Any]
) -> dict[str, Any]:
    """A `[model]` table of single values, but for `kind`."""
    n_nodes, n_edges = network.n_nodes, int(network.counts[0])
    matched = {
        "n_nodes": n_nodes,
        "n_edges": n_edges,
        "mean_degree": (2 - network.directed) * n_edges / n_nodes,
        "directed": network.directed,
    }
    for name in given.keys() & {"kind", *matched}:
        remedy = "Write `kinds`" if name == "kind" else "It is taken from the network"
        raise InputError(f"`{name}` cannot be set in a classification. {remedy}.")
    kinds = _candidates(kinds, matched, given)
    open_choices = {"rewiring": KINDS["watts_strogatz"].parameters["rewiring"].default}
    if network.directed:
        source, target = network.edges[0, :n_edges].astype(np.int64).T
        has_reverse = np.isin(source * n_nodes + target, target * n_nodes + source)
        open_choices["reciprocated"] = has_reverse.mean()
    elif "reciprocated" in given:
        raise InputError("`reciprocated` is for directed networks, and this one is undirected.")
    known = {name for kind in kinds for name in KINDS[kind].parameters}
    model = {name: value for name, value in (matched | open_choices).items() if name in known}
    axes = read_axes({"kind": kinds} | model | {k: x for k, x in given.items() if x is not None})
    for name in set(axes.swept) - {"kind"}:
        raise InputError(f"`{name}` has several values, but a candidate is one model. Give one.")
    return axes.record() | axes.sources


def _candidates(
    kinds: Sequence[str] | None, matched: dict[str, Any], given: dict[str, Any]
) -> list[str]:
    apa_is_barabasi_albert = not matched["directed"] and given.get("walk_steps") is None
    if kinds is None:
        kinds = [kind for kind in DEFAULT_KINDS if not (kind == "apa" and apa_is_barabasi_albert)]
        kinds += ["gnm"] * (given.get("rule") is not None)
        if matched["directed"] and matched["mean_degree"] < 2:
            kinds = [kind for kind in kinds if kind not in ("apa", "apa_prime")]
            warnings.warn(
                "`apa` and `apa_prime` are left out: directed, they need at least 2 edges per "
                f"node, and the network has {matched['mean_degree']:.3g}.",
                InputWarning,
                stacklevel=4,
            )
    kinds = list(dict.fromkeys([kinds] if isinstance(kinds, str) else kinds))
    for kind in kinds:
        if kind not in KINDS:
            raise unknown("kind", kind, KINDS)
        if matched["directed"] and "directed" not in KINDS[kind].parameters:
            raise InputError(
                f"`{kind}` is undirected, and the network is directed. Leave it out, or drop "
                "the directions with `symmetrise`."
            )
    if len(kinds) < 2:
        raise InputError("A classification needs at least two kinds to choose between.")
    if apa_is_barabasi_albert and {"apa", "barabasi_albert"} <= set(kinds):
        raise InputError("Undirected, `apa` is `barabasi_albert`. Choose one of the two.")
    return kinds


def _fits(model: dict[str, Any]) -> bool:
    """Edges without a reverse each take a pair of their own, and a dense network has too few."""
    reciprocated = np.min(model.get("reciprocated", 1))
    return bool(rounded(model["mean_degree"] * (2 - reciprocated)) <= model["n_nodes"] - 1)


def _classified(result: xr.Dataset, inputs: Inputs) -> xr.Dataset:
    asked, network = json.loads(result.attrs["study"])["notes"][TAG], _one_network(inputs)
    names, first = asked["measures"], asked["first_reading"]
    coords = {"measure": names}
    # A measure that shares its name with a parameter is stored with a prefix.
    stored = [f"measured_{name}" if f"measured_{name}" in result else name for name in names]
    cubes = result[stored].to_dataarray("measure").assign_coords(coords).compute()

    def measured(graphs: Graphs) -> xr.DataArray:
        values = Measured(graphs, inputs.distance)
        return xr.DataArray([values[name][0] for name in names], coords)

    cube, observed = cubes.sel(first), measured(network)
    readings: dict[str, Reading] = {"as given": (cube, observed)}
    if asked["sensitivity"]:
        for name in sorted(first):
            for value in cubes[name].values[cubes[name].values != first[name]]:
                readings[f"{name} {value:g}"] = cubes.sel(first | {name: value}), observed
        if network.directed:
            reverse = replace(network, edges=network.edges[:, :, ::-1])
            readings["edges reversed"] = cube, measured(reverse)
        if "mean_degree" in names:
            unmatched = [name for name in names if name not in MATCHED]
            readings["mean degree left out"] = cube.sel(measure=unmatched), observed
    classified = classification(readings)
    return classified.assign_attrs(summary=headline(classified), **first)
