"""Chosen networks as .npy, .mat and GraphML."""

import math
import re
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import xarray as xr

from netensemble.ensemble.export.networks import CHOOSE_FEWER, Networks
from netensemble.ensemble.new_file import new_file
from netensemble.models.arrays import Array
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs

MAX_MATLAB_BYTES = 2**30
MAX_GRAPHML_FILES = 10_000


def write_npy(dataset: xr.Dataset, names: list[str], path: Path, overwrite: bool) -> None:
    """(network, source, target): the weights if there are any, else the adjacency."""
    if len(names) > 1:
        raise InputError("A .npy file holds one variable. Name one, or write a .mat file.")
    networks = Networks(dataset, names)
    name, n_nodes = networks.names[-1], networks.n_nodes
    binary = networks.from_edges and name == "adjacency"
    dtype = np.dtype(np.uint8 if binary else dataset[name].dtype if name in dataset else float)
    shape = (networks.count, n_nodes, n_nodes) if networks.sizes else (n_nodes, n_nodes)
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    n_bytes = math.prod(shape) * dtype.itemsize
    with new_file(path, overwrite, n_bytes) as scratch, scratch.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for matrix in networks.matrices(name):
            file.write(np.ascontiguousarray(matrix, dtype).data)


def write_matlab(dataset: xr.Dataset, names: list[str], path: Path, overwrite: bool) -> None:
    """Doubles with the networks along the last axis, as the Brain Connectivity Toolbox has them."""
    import scipy.io

    networks = Networks(dataset, names)
    shape = (networks.count, networks.n_nodes, networks.n_nodes)
    if 8 * math.prod(shape) * len(networks.names) > MAX_MATLAB_BYTES:
        raise InputError(
            f"{networks.count:,} networks of {networks.n_nodes:,} nodes are past the limit of "
            f"1 GiB for a .mat file. {CHOOSE_FEWER}, or write a .nc file, which MATLAB reads too."
        )
    with new_file(path, overwrite) as scratch:
        content: dict[str, Any] = {}
        for name in networks.names:
            stack = np.empty(shape)
            for index, matrix in enumerate(networks.matrices(name)):
                stack[index] = matrix.T
            content[name] = stack.T if networks.sizes else stack[0].T
        if networks.labels is not None:
            content["labels"] = networks.labels.astype(object)
        if facts := networks.facts():
            cells = {k: x.astype(object) if x.dtype.kind == "U" else x for k, x in facts.items()}
            content["parameters"] = cells
        with scratch.open("wb") as file:
            scipy.io.savemat(
                file, content, long_field_names=True, do_compression=True, oned_as="column"
            )


def write_graphml(dataset: xr.Dataset, names: list[str], path: Path, overwrite: bool) -> None:
    """A file per network, since few programs read past the first graph of a file."""
    networks = Networks(dataset, names)
    if networks.count > MAX_GRAPHML_FILES:
        raise InputError(f"GraphML takes up to {MAX_GRAPHML_FILES:,} networks. {CHOOSE_FEWER}.")
    if networks.count > 1 and "{}" not in path.name:
        raise InputError(
            f"A GraphML file holds one network, and {networks.count:,} are chosen. "
            f'{CHOOSE_FEWER}; or name the files "{path.stem}-{{}}{path.suffix}", where {{}} '
            "becomes a number."
        )
    digits = len(str(networks.count - 1))
    paths = [
        path.with_name(path.name.replace("{}", f"{at:0{digits}}")) for at in range(networks.count)
    ]
    with ExitStack() as stack:  # no file appears until all are written
        scratches = [stack.enter_context(new_file(each, overwrite)) for each in paths]
        facts = networks.facts()
        for index, (scratch, graph) in enumerate(zip(scratches, networks.graphs(), strict=True)):
            with scratch.open("w", encoding="utf-8") as file:
                _graphml(file, graph, networks.labels, {k: x[index] for k, x in facts.items()})


def _graphml(file: IO[str], graph: Graphs, labels: Array | None, facts: dict[str, Any]) -> None:
    """Written here because igraph rounds weights to 15 digits."""
    types = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
    keys = [("node", "name", "string")] * (labels is not None)
    keys += [("edge", "weight", "double")] * (graph.weights is not None)
    keys += [("graph", k, types.get(np.asarray(x).dtype.kind, "string")) for k, x in facts.items()]
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for scope, name, kind in keys:
        named = f"id={quoteattr(f'{scope}_{name}')} attr.name={quoteattr(name)}"
        file.write(f'<key {named} for="{scope}" attr.type="{kind}"/>\n')
    file.write(f'<graph edgedefault="{"directed" if graph.directed else "undirected"}">\n')
    for name, value in facts.items():
        text = str(value).lower() if isinstance(value, np.bool_) else _xml_text(value)
        file.write(f"<data key={quoteattr(f'graph_{name}')}>{text}</data>\n")
    for node in range(graph.n_nodes):
        data = "" if labels is None else f'<data key="node_name">{_xml_text(labels[node])}</data>'
        file.write(f'<node id="n{node}">{data}</node>\n')
    edges = graph.edges[0, : graph.counts[0]].tolist()
    weights = [] if graph.weights is None else graph.weights[0].tolist()
    for step, (source, target) in enumerate(edges):
        data = f'<data key="edge_weight">{weights[step]!r}</data>' if weights else ""
        file.write(f'<edge source="n{source}" target="n{target}">{data}</edge>\n')
    file.write("</graph>\n</graphml>\n")


def _xml_text(value: object) -> str:
    return escape(re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "\ufffd", str(value)))  # XML has no such
