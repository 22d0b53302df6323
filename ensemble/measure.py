"""`measure`: any networks to labelled measures, with no cluster and no store."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from netensemble.analysis.measures import MEASURES, Measured, find_measure
from netensemble.ensemble.given_networks import facts_of, gathered, named_measures
from netensemble.ensemble.inputs import Data, Inputs
from netensemble.ensemble.map_networks import Output, map_networks
from netensemble.ensemble.measurable import require_measurable
from netensemble.ensemble.user_functions import Function
from netensemble.models.arrays import Floats
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs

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
    dataset, inputs = gathered(networks, data)
    return measure_dataset(dataset, inputs, names, {"loss": loss, "omega": omega})


def measure_dataset(
    networks: xr.Dataset, inputs: Inputs, names: Names | None, model: dict[str, Any]
) -> xr.Dataset:
    """`inputs` has the labels and distances; `model` overrides the coordinates of that name."""
    facts = facts_of(networks)
    named, custom = named_measures(_applicable(facts) if names is None else names, networks)
    if not named:
        raise InputError(f"No measure is named. Choose from: {', '.join(MEASURES)}.")
    require_measurable(named, inputs, custom, **facts)
    settings = _loss_settings(networks, model) if "loss" in named else {}
    if inputs.has_own_distances:
        settings["subject"] = xr.DataArray(np.arange(len(inputs.subjects)), dims="subject")

    def evaluate(graphs: Graphs, shared: dict[str, Any]) -> dict[str, Floats]:
        values = {"omega": shared.get("omega", 1.0), "loss": _parsed(shared.get("loss"))}
        measured = Measured(graphs, inputs.distance_of(shared.get("subject")), values, custom)
        return {name: measured[name] for name in named}

    sizes = dict.fromkeys(_NODE_DIMS, max(facts["node_counts"])) | {"step": networks.sizes["step"]}
    outputs = {}
    for name in named:
        each = find_measure(name, custom)
        outputs[name] = Output({d: sizes[d] for d in each.dims}, {"description": each.description})
    labels = {dim: list(inputs.labels) for dim in _NODE_DIMS if inputs.labels}
    result = map_networks(networks, evaluate, outputs, settings, labels)
    if "step" in result.dims:
        ends = networks["edges"].variable
        result.coords.update({"edge_source": ends.isel(end=0), "edge_target": ends.isel(end=1)})
    return result


def _applicable(facts: dict[str, Any]) -> list[str]:
    return [
        name
        for name, each in MEASURES.items()
        if not each.dims
        and name != "loss"
        and max(facts["node_counts"]) <= each.cost.max_nodes
        and facts["weighted"] >= each.uses_weights
        and not (facts["directed"] and each.undirected_only)
    ]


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
