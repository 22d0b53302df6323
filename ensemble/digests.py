"""The hashes by which a store knows its study again. Stores hold them, so they must not change."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from netensemble.ensemble.inputs import Inputs
from netensemble.models.arrays import Array
from netensemble.models.graphs import Graphs


def _digest(*arrays: Any) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(np.shape(array)).encode())
        digest.update(np.ascontiguousarray(array, np.float64).data)
    return digest.hexdigest()[:16]


def input_digests(inputs: Inputs, matrices: Mapping[str, Array]) -> dict[str, str]:
    """A hash of each input, by what a message would call it."""
    distance, observed = None if inputs.has_own_distances else inputs.distance, inputs.observed
    shared = {**matrices, "distance": distance, "coordinates": inputs.coordinates}
    digests = {f"`{name}`": _digest(x) for name, x in shared.items() if x is not None}
    if observed is None:
        return digests
    for number, name in enumerate(inputs.subjects):
        edges = observed.edges[number, : observed.counts[number]]
        edges = edges if observed.directed else np.sort(edges)
        order = np.lexsort(edges.T)
        parts: list[Any] = [observed.n_nodes, observed.directed, edges[order]]
        # A binary subject has weights of 1 once a weighted one has joined its cohort.
        if observed.weights is not None and (observed.weights[number, order] != 1).any():
            parts.append(observed.weights[number, order])
        if inputs.has_own_distances:
            parts.append(inputs.distance_of(number))
        digests[f"subject {name}"] = _digest(*parts)
    return digests


def function_digest(function: Callable[[Array], Any], n_nodes: int) -> str:
    """Of what a user's function returns for a fixed network."""
    output = np.asarray(function(Graphs.probe(n_nodes).matrices(dtype=np.float64)[0]), np.float64)
    # Single precision hides the last bits, in which two linear algebra libraries differ.
    with np.errstate(over="ignore"):
        return hashlib.sha256((output.astype(np.float32) + 0).tobytes()).hexdigest()[:16]


def json_digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
