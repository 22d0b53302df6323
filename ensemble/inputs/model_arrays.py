"""The arrays that a model takes: a start network and its weights, similarity, heterochrony."""

import json
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from netensemble.ensemble.inputs.items import Request
from netensemble.ensemble.inputs.labels import Nodes
from netensemble.ensemble.inputs.limits import check_dense
from netensemble.ensemble.inputs.loaded import Inputs
from netensemble.ensemble.inputs.pair_values import symmetric
from netensemble.ensemble.inputs.settings import Data, describe_source
from netensemble.ensemble.inputs.sources import matrices
from netensemble.models.arrays import Floats, Ints
from netensemble.models.errors import InputError, unknown
from netensemble.models.graphs import NO_NODE, Graphs


def load_matrix(name: str, source: Any, base: Path, inputs: Inputs) -> Floats:
    """A model's array, in the node order of `inputs`: (node, node), or (step, node, node)."""
    if name == "start":
        return _start(source if isinstance(source, Mapping) else {"source": source}, base, inputs)
    return _read(name, source, base, inputs)


def _read(name: str, source: Any, base: Path, inputs: Inputs) -> Floats:
    nodes = inputs.nodes
    is_network = name in ("start", "start_weights")
    found = []
    for matrix in matrices(source, base, Request(name, Data(**inputs.reading)), nodes, False):
        nodes = nodes or Nodes.of(matrix)
        checked = symmetric(matrix, signed=name == "similarity", hollow=is_network)
        found.append(nodes.arrange(checked))
    if name in ("heterochrony", "growing_distance"):
        return np.stack(found)
    if len(found) > 1:
        raise InputError(f"`{name}` must be one matrix, but it is a stack of {len(found)}.")
    return found[0]


def _start(table: Mapping[str, Any], base: Path, inputs: Inputs) -> Floats:
    for key in table.keys() - {"source", "shared_by", "absent"}:
        raise unknown("key of `start`", key, ["source", "shared_by", "absent"])
    absent = table.get("absent")
    if absent not in (None, "drop", "keep"):
        raise unknown("value of `absent`", absent, ["drop", "keep"])
    if ("source" in table) == ("shared_by" in table):
        raise InputError("`start` needs either `source` or `shared_by`.")
    if "source" in table:
        start = _read("start", table["source"], base, inputs) != 0
    else:
        start = _shared(table["shared_by"], inputs)
    if inputs.observed is not None and absent != "keep":
        # Subjects differ, so of a cohort only this is asked: that one of them has the edge.
        strays = start & (_holders(inputs.observed) == 0)
        if strays.any() and absent is None:
            raise _stray_edges(table, np.argwhere(np.triu(strays)), inputs)
        start &= ~strays
    return np.asarray(start, np.float64)


def _shared(share: object, inputs: Inputs) -> Any:
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 < float(share) <= 1:
        raise InputError(
            f"`shared_by` is a share above 0 and up to 1, such as 0.95, not {share!r}."
        )
    cohort = inputs.observed if inputs.cohort else inputs.members
    if cohort is None:
        raise InputError("`shared_by` needs a cohort as `observed`: a stack, list or pattern.")
    return _holders(cohort) >= np.ceil(round(float(share) * len(cohort), 9))


def _holders(graphs: Graphs) -> Ints:
    """How many of the networks link each pair of nodes."""
    n_nodes = graphs.n_nodes
    check_dense(n_nodes, "`observed`")
    source, target = graphs.edges[graphs.edges[:, :, 0] != NO_NODE].astype(np.int64).T
    counts = np.bincount(source * n_nodes + target, minlength=n_nodes**2).reshape(n_nodes, -1)
    return counts + counts.T


def _stray_edges(table: Mapping[str, Any], strays: Ints, inputs: Inputs) -> InputError:
    key = "source" if "source" in table else "shared_by"
    value = describe_source(table[key]) if key == "source" else table[key]
    written = "..." if value == "array" else json.dumps(value, ensure_ascii=False)
    first = " and ".join(repr(inputs.labels[at]) if inputs.labels else str(at) for at in strays[0])
    where = "any subject's network" if inputs.cohort else "the observed network"
    return InputError(
        f"{len(strays)} of the edges of `start` are not in {where} (the first links nodes "
        f'{first}). To leave them out, write `start = {{ {key} = {written}, absent = "drop" }}` '
        f'(Python: start={{"{key}": {written}, "absent": "drop"}}); or use "keep".'
    )
