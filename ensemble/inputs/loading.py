"""Reading all of a study's inputs, and making them agree."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from netensemble.ensemble.inputs import datasets
from netensemble.ensemble.inputs.items import Coordinates, Matrix, Request
from netensemble.ensemble.inputs.labels import Nodes, best_labels, distinct
from netensemble.ensemble.inputs.limits import check_dense
from netensemble.ensemble.inputs.loaded import Inputs
from netensemble.ensemble.inputs.pair_values import symmetric, warn_of_diagonal
from netensemble.ensemble.inputs.prepare import Network, network_of
from netensemble.ensemble.inputs.settings import READING, Data, setting
from netensemble.ensemble.inputs.sources import contents, matrices
from netensemble.ensemble.inputs.subjects import paired, stem
from netensemble.ensemble.inputs.thresholds import consensus, thresholded
from netensemble.models.arrays import Floats
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs


def load(
    data: Data, base: Path = Path(), *, undirected: bool = False, nodes: Nodes | None = None
) -> Inputs:
    """Read, check, align by label and prepare. Paths are relative to `base`.

    `undirected` says that the model is: a single triangle is then mirrored, and an asymmetric
    matrix refused. Otherwise a symmetric matrix is undirected and any other directed.
    `nodes` are those of an edge list, where the data has no distances or coordinates to tell.
    """
    if undirected and data.directed:
        raise InputError(
            "The data are declared directed, but the model is undirected. "
            f"In place of `directed`, write {setting('symmetrise', 'max')}."
        )
    preparation = data.preparation()
    points = None if data.coordinates is None else _points(data, base)
    nodes = nodes if points is None else Nodes.of(points)
    distances: list[Matrix] = []
    if data.distance is not None:
        found = matrices(data.distance, base, Request("distance", data), nodes, directed=False)
        distances = [symmetric(matrix) for matrix in found]
        if nodes is None or distances[0].labels or not nodes.labels:
            nodes = Nodes.of(distances[0])

    networks: list[Network] = []
    names: list[str | None] = []
    if data.observed is not None:
        networks, names, nodes = _observed(data, base, nodes, undirected)
    elif unused := preparation.keys() - set(READING):
        raise InputError(f"`{min(unused)}` prepares the observed network, but none is given.")
    if nodes is None:
        return Inputs(distance_unit=data.distance_unit)

    cohort = bool(names) and names[0] is not None
    subjects = distinct(tuple(name or stem(data.observed, "observed") for name in names))
    coordinates = distance = members = None
    if points is not None:
        order = nodes.order(points)
        coordinates = points.values if order is None else points.values[order]
    if len(distances) > 1:
        distance = np.stack([nodes.arrange(each) for each in paired(distances, subjects, data)])
    elif distances:
        distance = nodes.arrange(distances[0])
    elif coordinates is not None:
        distance = _euclidean(coordinates)
    if data.consensus is not None:
        if not cohort:
            raise InputError("`consensus` needs a cohort: a stack, list, folder or pattern.")
        members, networks = _graphs(networks), [consensus(networks, data.consensus)]
        subjects, cohort = ("consensus",), False
        if distance is not None and distance.ndim == 3:
            distance = distance.mean(axis=0)

    credits = datasets.credits(data.observed, data.distance, data.coordinates)
    notes = dict.fromkeys(network.note for network in networks if network.note)
    return Inputs(
        observed=_graphs(networks) if networks else None,
        subjects=subjects,
        cohort=cohort,
        labels=best_labels(nodes.labels, *_labels_in_order(nodes, [*distances[:1], points])),
        distance=distance,
        coordinates=coordinates,
        distance_unit=data.distance_unit,
        members=members,
        notes=(*notes, *(f"Please cite the makers of {credit}." for credit in credits)),
        reading={key: value for key, value in preparation.items() if key in READING},
    )


def _points(data: Data, base: Path) -> Coordinates:
    first, *others = contents(data.coordinates, base, Request("coordinates", data), None, False)
    if others or not isinstance(first, Coordinates):
        raise InputError(
            f"{first.origin} is not a single table of x, y and z. For distances that differ "
            "between subjects, give `distance` a matrix for each."
        )
    return first


def _observed(
    data: Data, base: Path, known: Nodes | None, undirected: bool
) -> tuple[list[Network], list[str | None], Nodes | None]:
    """Each subject's network and name, and their nodes: those of the first, in its order."""
    directed = False if undirected or data.symmetrise else data.directed
    networks: list[Network] = []
    names, nodes = [], None
    for matrix in matrices(data.observed, base, Request("observed", data), known, directed):
        if nodes is None or (matrix.labels and not nodes.labels and len(matrix) == nodes.count):
            nodes = Nodes.of(matrix)
        network = network_of(matrix, nodes.order(matrix), data, undirected)
        if networks and network.directed != networks[0].directed:
            one, other = (networks[0], network) if network.directed else (network, networks[0])
            raise InputError(
                f"{one.origin} is symmetric, but {other.origin} is not. "
                f"Add {setting('symmetrise', 'mean')}, or {setting('directed', True)}."
            )
        networks.append(thresholded(network, data, matrix.prepared))
        names.append(matrix.subject)
    if looped := [network for network in networks if network.n_loops]:
        more = f" and {len(looped) - 1} more" if len(looped) > 1 else ""
        warn_of_diagonal(looped[0].origin + more, sum(network.n_loops for network in looped))
    if nodes is not None and nodes.labels is None and known and known.count == nodes.count:
        nodes = Nodes(nodes.count, known.labels, known.origin if known.labels else nodes.origin)
    return networks, names, nodes


def _labels_in_order(nodes: Nodes, items: Sequence[Matrix | Coordinates | None]) -> list[Any]:
    return [item.labels for item in items if item is not None and nodes.order(item) is None]


def _euclidean(coordinates: Floats) -> Floats:
    check_dense(len(coordinates), "`coordinates`")
    squares = np.zeros((len(coordinates),) * 2)
    for axis in coordinates.T:
        squares += np.subtract.outer(axis, axis) ** 2
    return np.sqrt(squares, out=squares)


def _graphs(networks: Sequence[Network]) -> Graphs:
    weighted = any(network.weighted for network in networks)
    weights = [network.weights for network in networks] if weighted else None
    edges = [network.edges() for network in networks]
    return Graphs.from_lists(networks[0].n_nodes, edges, networks[0].directed, weights)
