"""Pajek, GraphML and GML files, and the graphs of igraph and networkx."""

import html
import re
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from netensemble.ensemble.inputs.arrays import numeric, points
from netensemble.ensemble.inputs.edge_lists import sparse_matrix
from netensemble.ensemble.inputs.items import UNWEIGHTED, Item, Labels, Matrix, Request
from netensemble.ensemble.inputs.labels import are_positions, as_labels
from netensemble.ensemble.inputs.limits import check_nodes
from netensemble.ensemble.inputs.text import decoded


def read_graphml(path: Path, request: Request) -> Iterator[Item]:
    graph = _parsed("Read_GraphML", path)
    if "id" in graph.vs.attributes():  # igraph leaves this one entity as it is
        graph.vs["id"] = [_text(name).replace("&#38;", "&") for name in graph.vs["id"]]
    yield from_igraph(graph, request)


def read_gml(path: Path, request: Request) -> Iterator[Item]:
    graph = _parsed_text("Read_GML", decoded(path, request))
    if "label" in graph.vs.attributes():
        graph.vs["label"] = [html.unescape(_text(label)) for label in graph.vs["label"]]
    yield from_igraph(graph, request)


def read_pajek(path: Path, request: Request) -> Iterator[Item]:
    text = "\n".join(filter(None, map(str.strip, decoded(path, request).splitlines()))) + "\n"
    start = re.search(r"(?im)^\*vertices\s+(\d+)", text)
    if start is None:
        raise request.error("is not a Pajek network: it has no line *Vertices.")
    check_nodes(int(start[1]), request.origin)
    vertices, *sections = re.split(r"(?im)^(?=\*(?:arcs|edges|matrix))", text[start.start() :])
    if not sections:
        raise request.error("has no *Arcs, *Edges or *Matrix. Is it cut short?")
    # igraph gives all sections the direction of the last, so each is read by itself.
    graph, *others = [_parsed_text("Read_Pajek", vertices + section) for section in sections]
    others = [other for other in (graph, *others) if other.ecount()] or [graph]
    if any(other.is_directed() for other in others):
        for other in others:
            other.to_directed()
    graph, *others = others
    for other in others:
        graph.add_edges(other.get_edgelist(), {key: other.es[key] for key in other.es.attributes()})
    if "weight" in graph.es.attributes():  # a line with no weight has the weight 1
        graph.es["weight"] = [1 if w is None or w != w else w for w in graph.es["weight"]]
    for key in set(graph.es.attributes()) - {"weight"}:  # the rest is about drawing
        del graph.es[key]
    yield from_igraph(graph, request)


def _parsed(reader: str, path: Path) -> Any:
    import igraph

    with warnings.catch_warnings(action="ignore"):  # about attributes that it passes over
        return getattr(igraph.Graph, reader)(str(path))


def _parsed_text(reader: str, text: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:  # igraph reads only files, and only UTF-8
        path = Path(folder, "graph")
        path.write_text(text, encoding="utf-8")
        return _parsed(reader, path)


def from_igraph(graph: Any, request: Request) -> Item:
    nodes = {key: graph.vs[key] for key in graph.vs.attributes()}
    edges = {key: graph.es[key] for key in graph.es.attributes()}
    names = next((nodes[key] for key in ("name", "label", "id") if _all(nodes.get(key))), None)
    labels = None if names is None else as_labels(map(_text, names))
    ends = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2)
    return _item(graph.vcount(), labels, nodes, ends, edges, graph.is_directed(), request)


def from_networkx(graph: Any, request: Request) -> Item:
    place = {node: at for at, node in enumerate(graph)}
    listed = list(graph.edges(data=True))
    ends = np.array([(place[u], place[v]) for u, v, _ in listed], np.int64).reshape(-1, 2)
    nodes = _by_key([attributes for _, attributes in graph.nodes(data=True)])
    edges = _by_key([attributes for _, _, attributes in listed])
    return _item(len(place), as_labels(place), nodes, ends, edges, graph.is_directed(), request)


def _by_key(records: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}


def _all(names: list[Any] | None) -> bool:
    return names is not None and all(name is not None and name != "" for name in names)


def _text(name: object) -> str:
    return f"{name:.15g}" if isinstance(name, float) else str(name)


def _item(
    n_nodes: int,
    labels: Labels | None,
    nodes: dict[str, list[Any]],
    ends: Any,
    edges: dict[str, list[Any]],
    directed: bool,
    request: Request,
) -> Item:
    # Nodes called 0…n−1 or 1…n are meant in that order, whichever edge happened to add them first.
    order = np.arange(n_nodes)
    if labels and all(label.isdecimal() and len(label) < 10 for label in labels):
        by_number = np.argsort([int(label) for label in labels])
        if are_positions(numbered := tuple(labels[at] for at in by_number)):
            order, labels, ends = by_number, numbered, np.argsort(by_number)[ends]
    if request.layout == "coordinates":
        axes = [nodes[axis] for axis in "xyz" if axis in nodes]
        if len(axes) < 2:
            raise request.error("has no node attributes x, y and z to take coordinates from.")
        return points(numeric(axes, request).T[order], request, labels)
    weights = _weights(edges, len(ends), request)
    values = sparse_matrix(ends, weights, n_nodes, not directed, request.origin, labels)
    return Matrix(values, request.origin, labels, directed)


def _weights(edges: dict[str, list[Any]], n_edges: int, request: Request) -> Any:
    names = [key for key, values in edges.items() if any(isinstance(v, Real) for v in values)]
    names = [name for name in names if name not in ("id", "key")]
    usual = [name for name in edges if str(name).lower() in ("weight", "value")]
    name = request.part or min(usual, key=lambda key: key.lower() != "weight", default=None)
    if name in edges:
        return numeric(np.array(edges[name], object), request).astype(float)
    in_memory = request.origin.startswith("`")  # its own library takes only `weight` as weight
    if name == UNWEIGHTED or (name is None and (in_memory or not names)):
        return np.ones(n_edges)
    raise request.choose("reading of its edges", [*names, UNWEIGHTED])
