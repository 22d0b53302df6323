"""Rough time, memory and disk, from formulas: for sizing blocks, planning and refusing."""

import math

import numpy as np

from netensemble.analysis.measures import measure_seconds
from netensemble.ensemble.experiment import Experiment
from netensemble.ensemble.store.manifest import Manifest, Variable


def network_seconds(experiment: Experiment) -> list[float]:
    """Roughly what one network takes to grow, measure and score, for each combination."""
    study, counts = experiment.study, experiment.edge_counts
    names = [*study.keep.measures, *study.score.measures]
    n_counts = 1 if counts is None else len(np.unique(counts))
    n_scores = len(study.score.terms) * (
        1 if experiment.separate else len(experiment.inputs.subjects)
    )
    return [
        size.seconds
        + n_counts * measure_seconds(names, size.n_nodes, size.max_edges)
        + n_scores * 5e-9 * (size.n_nodes + size.max_edges)
        for size in experiment.sizes
    ]


def network_bytes(sizes: dict[str, int], variable: Variable) -> int:
    """Of one network's values, in memory."""
    return math.prod(sizes[dim] for dim in variable.dims) * np.dtype(variable.dtype).itemsize


def worker_bytes(experiment: Experiment, manifest: Manifest) -> int:
    """A block is held as it is grown, as it is written, and compressed."""
    held = sum(network_bytes(manifest.sizes, kept) for kept in manifest.variables.values())
    n_networks = min(math.prod(manifest.block), manifest.n_networks)
    working = max(size.memory for size in experiment.sizes)
    return working + n_networks * (8 * manifest.sizes["step"] + 3 * held)


def disk_bytes(manifest: Manifest) -> float:
    """Of one network, compressed."""
    per_entry = {
        "int32": math.log2(manifest.sizes["node"]) / 8,
        "float64": 4,
        "int8": 0.1,
        "uint8": 0,
    }
    return sum(
        per_entry[variable.dtype] * math.prod(manifest.shape(variable)[2:])
        for variable in manifest.variables.values()
    )
