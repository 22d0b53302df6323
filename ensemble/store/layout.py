"""Decides what a store holds for an experiment: its variables, sizes and blocks."""

import json
import math
import platform
from importlib.metadata import version
from typing import Any

import numpy as np

import netensemble
from netensemble.analysis.measures import find_measure
from netensemble.ensemble.experiment import Experiment
from netensemble.ensemble.measurable import require_measurable
from netensemble.ensemble.points import Grid, Points, setting_of
from netensemble.ensemble.store.costs import network_bytes, network_seconds
from netensemble.ensemble.store.manifest import Manifest, Shape, Variable
from netensemble.models.errors import InputError
from netensemble.models.kinds import KINDS
from netensemble.models.streams import STREAM_VERSION

# A task costs a few milliseconds, so blocks are long; yet a short study needs several to share.
BLOCK_SECONDS = 0.25, 2.0
MIN_BLOCKS = 64
BLOCK_BYTES = 2**25

_PARAMETERS = {"kind", *(name for model in KINDS.values() for name in model.parameters)}
_RESERVED = {
    *("state", "edges", "edge_weights", "adjacency", "weights", "distance", "revisions"),
    *("energy", "ks", "correlation", "fingerprint", "edge_recovery", "setting", "sample"),
    *("point", "replicate", "subject", "step", "end", "node", "source", "target", "criterion"),
    *("correlated", "length", "node_count", "node_index", "is_directed", "edge_count"),
}


def lay_out(
    experiment: Experiment,
    points: Points,
    grid: Grid,
    old: Manifest | None = None,
    *,
    same_inputs: bool = False,
) -> Manifest:
    """The next revision. `points` starts with those of `old`, whose inputs may serve again."""
    _check_measures(experiment)
    study = experiment.study
    shown = dict(filter(None, study.score.variables().values()))
    if experiment.inputs.observed is not None and not experiment.separate:
        shown["subject"] = list(experiment.inputs.subjects)
    labels = {
        dim: list(dict.fromkeys([*(old.labels.get(dim, []) if old else []), *names]))
        for dim, names in shown.items()
    }
    shapes = _shapes(experiment, points)
    n_nodes = max(shape.n_nodes for shape in shapes)
    sizes = {
        "point": len(points),
        "replicate": study.replicates,
        "step": max(shape.max_edges for shape in shapes),
        "end": 2,
        **dict.fromkeys(("node", "source", "target"), n_nodes),
        **{dim: len(names) for dim, names in labels.items()},
    }
    variables, retired = _variables(experiment, old)
    revision = old.revision + 1 if old else 0
    counts, block_size = experiment.edge_counts, _networks_per_block(experiment, sizes, variables)
    return Manifest(
        revision=revision,
        fingerprint=experiment.fingerprint,
        study=experiment.record(),
        versions=versions(),
        stream_version=old.stream_version if old else STREAM_VERSION,
        digests=experiment.input_digests,
        inputs_revision=old.inputs_revision if old and same_inputs else revision,
        block=old.block if old else _block(block_size, study.replicates),
        sizes=sizes,
        labels=labels,
        shown=shown,
        variables=variables,
        retired=retired,
        settings=points.settings,
        shapes=shapes,
        floats=list(points.floats),
        coords=grid.coords,
        scalars=experiment.scalars,
        cohort=experiment.inputs.cohort,
        edge_counts=None if counts is None else counts.tolist(),
    )


def versions() -> dict[str, str]:
    libraries = ("numpy", "numba", "scipy", "dask", "xarray", "zarr")
    own = {"netensemble": netensemble.__version__, "python": platform.python_version()}
    return own | {name: version(name) for name in libraries}


def _shapes(experiment: Experiment, points: Points) -> list[Shape]:
    by_setting = {}
    for (_, values), size in zip(experiment.combinations(), experiment.sizes, strict=True):
        by_setting[json.dumps(setting_of(values), sort_keys=True)] = Shape.of(size)
    return [by_setting[json.dumps(setting, sort_keys=True)] for setting in points.settings]


def _check_measures(experiment: Experiment) -> None:
    study, inputs = experiment.study, experiment.inputs
    # A scorer refuses criteria that the observed networks cannot serve.
    scorer = None if inputs.observed is None else experiment.scorer(0)
    for size in set(experiment.sizes):
        require_measurable(
            [*study.keep.measures, *study.score.measures],
            inputs,
            experiment.custom_measures,
            node_counts=[size.n_nodes],
            directed=size.directed,
            weighted=size.weighted,
        )
        if scorer:
            scorer.require_comparable(size.n_nodes)


def _variables(
    experiment: Experiment, old: Manifest | None
) -> tuple[dict[str, Variable], list[Variable]]:
    keep, scoring = experiment.study.keep, experiment.study.score
    variables = {}

    def add(name: str, role: Any, dims: tuple[str, ...], text: str, dtype: Any = "float64") -> None:
        array = f"measured_{name}" if name in _PARAMETERS else name
        variables[name] = Variable(array=array, role=role, dims=dims, dtype=dtype, description=text)

    weighted = any(size.weighted for size in experiment.sizes)
    by_count = ("subject",) * (experiment.edge_counts is not None)
    if keep.networks != "none":
        add("edges", "network", ("step", "end"), "Nodes of each edge, in order of growth", "int32")
        if weighted:
            add("edge_weights", "network", ("step",), "Weight of each edge")
    if keep.networks == "dense":
        add("adjacency", "measure", (*by_count, "source", "target"), "Adjacency matrix", "int8")
    for name in keep.measures:
        if name in _RESERVED or not name.isidentifier():
            raise InputError(f"A stored measure cannot be named {name}. Rename the function.")
        measure = find_measure(name, experiment.custom_measures)
        add(name, "measure", (*by_count, *measure.dims), measure.description)
    for name, own in scoring.variables().items():
        dims = ("subject",) * (not experiment.separate) + (own[:1] if own else ())
        add(name, "score", dims, scoring.energy_definition if name == "energy" else "")
    # Last, since a block writes its variables in this order.
    add("state", "network", (), "0 absent, 1 done, 2 weights diverged or all zero", "uint8")

    retired = list(old.retired) if old else []
    if old and "energy" in old.variables:
        earlier = old.variables["energy"]
        if earlier.description != variables["energy"].description:
            retired.append(earlier)
        array = f"energy_{len(retired) + 1}" if retired else "energy"
        variables["energy"] = variables["energy"].model_copy(update={"array": array})
    return variables, retired


def _networks_per_block(
    experiment: Experiment, sizes: dict[str, int], variables: dict[str, Variable]
) -> int:
    """From the study alone, so that the parts of a job array agree on it."""
    seconds = network_seconds(experiment)
    total = float(np.mean(seconds)) * sizes["point"] * sizes["replicate"]
    by_time = np.clip(total / MIN_BLOCKS, *BLOCK_SECONDS) / max(seconds)
    held = 8 * sizes["step"] + sum(network_bytes(sizes, kept) for kept in variables.values())
    return max(int(min(by_time, BLOCK_BYTES / held)), 1)


def _block(n_networks: int, replicates: int) -> tuple[int, int]:
    n_replicates = math.ceil(replicates / math.ceil(replicates / n_networks))
    return max(n_networks // n_replicates, 1), n_replicates
