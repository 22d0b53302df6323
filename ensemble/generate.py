"""Networks in this process, with no cluster and no store."""

from typing import Any

import numpy as np
import xarray as xr

from netensemble.ensemble.dataset import Frame, in_memory, labelled
from netensemble.ensemble.experiment import Experiment, prepare
from netensemble.ensemble.inputs import Data
from netensemble.ensemble.points import warn_of_divergence
from netensemble.ensemble.resources import require_memory
from netensemble.ensemble.store.manifest import Shape
from netensemble.models.graphs import DIVERGED, DONE, NO_NODE


def generate(
    kind: str | list[str] = "gnm",
    *,
    replicates: int = 1,
    seed: int = 0,
    tag: str = "",
    **parameters: Any,
) -> xr.Dataset:
    """Grow networks: the same ones that `run` grows for these values and this seed.

    `parameters` are those of a study's `[model]` and `[data]` tables, such as `distance`, `rule`
    and `eta`. A list or a range becomes a dimension. The result has `edges` (..., replicate, step,
    end) in order of growth, and a lazy `adjacency`; a weighted model adds `edge_weights` and
    `weights`.
    """
    study = {"replicates": replicates, "seed": seed, "tag": tag}
    experiment = from_keywords(study, {"kind": kind, **parameters})
    points, grid = experiment.expand()
    replicates, sizes = experiment.study.replicates, experiment.sizes
    n_steps = max(size.max_edges for size in sizes)
    weighted = any(size.weighted for size in sizes)
    held = (2 * len(points) + grid.index.size) * replicates * n_steps * (16 if weighted else 8)
    require_memory(held + max(size.memory for size in sizes), "Use `run`, which writes to a store.")

    shapes, grown = {}, []
    for rows, values in points.by_setting(replicates):
        graphs = experiment.grow(values, np.tile(np.arange(replicates), rows.stop - rows.start))
        shapes[points.setting[rows.start]] = Shape.of(experiment.size(values))
        grown.append((slice(rows.start * replicates, rows.stop * replicates), graphs))
    n_networks, n_steps = len(points) * replicates, max(g.edges.shape[1] for _, g in grown)
    edges = np.full((n_networks, n_steps, 2), NO_NODE, np.int32)
    weights = np.full((n_networks, n_steps * weighted), np.nan)
    state = np.empty(n_networks, np.uint8)
    for networks, graphs in grown:
        edges[networks, : graphs.edges.shape[1]] = graphs.edges
        state[networks] = np.where(graphs.diverged, DIVERGED, DONE)
        if graphs.weights is not None:
            weights[networks, : graphs.edges.shape[1]] = graphs.weights
    warn_of_divergence(points, (state == DIVERGED).reshape(len(points), replicates).any(axis=1))

    arrays = {"edges": (edges, ("step", "end")), "state": (state, ())}
    arrays |= {"edge_weights": (weights, ("step",))} if weighted else {}
    sources = {
        name: in_memory(values.reshape(len(points), replicates, *values.shape[1:]), dims)
        for name, (values, dims) in arrays.items()
    }
    counts, inputs = experiment.edge_counts, experiment.inputs
    shared = counts is not None and inputs.cohort
    frame = Frame(
        grid,
        replicates,
        experiment.scalars,
        [shapes[setting] for setting in range(len(shapes))],
        points.setting,
        inputs,
        {"subject": list(inputs.subjects)} if shared else {},
        counts.tolist() if counts is not None and shared else None,
    )
    return labelled(frame, sources, lazy=False)


def from_keywords(study: dict[str, Any], parameters: dict[str, Any]) -> Experiment:
    """An unscored experiment from keywords of the `[model]` and `[data]` tables."""
    is_data = set(Data.model_fields) - {"directed"}  # which both have
    data = {name: value for name, value in parameters.items() if name in is_data}
    model = {name: value for name, value in parameters.items() if name not in is_data}
    return prepare({**study, "data": data, "model": model, "score": {"ks": []}})
