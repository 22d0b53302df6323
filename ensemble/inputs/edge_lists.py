"""Settling the nodes and the direction of edge lists."""

from collections.abc import Iterator, Sequence
from unicodedata import normalize

import numpy as np

from netensemble.ensemble.inputs.items import EdgeList, Labels, Matrix
from netensemble.ensemble.inputs.labels import Nodes, are_positions, some
from netensemble.ensemble.inputs.limits import MAX_NODES
from netensemble.ensemble.inputs.settings import Data, setting
from netensemble.models.arrays import Floats, Ints
from netensemble.models.errors import InputError


def as_matrices(
    lists: Sequence[EdgeList], data: Data, nodes: Nodes | None, directed: bool | None
) -> Iterator[Matrix]:
    """The lists of a cohort share their nodes: those of `nodes`, or else all that they mention."""
    named = nodes is not None and nodes.labels is not None and not are_positions(nodes.labels)
    coded = named and nodes is not None and all(label.isdecimal() for label in nodes.labels or ())
    by_name = data.numbering == "names" or (coded and data.numbering is None)
    labels: Labels | None
    if by_name or any(each.ends.dtype == object for each in lists):
        labels = _names(lists, nodes)
        if nodes is None and data.numbering is None:
            _check_spelling(labels, lists[0].origin)
        n_nodes, place = len(labels), {label: at for at, label in enumerate(labels)}
        indices = (
            np.array([place[str(name)] for name in each.ends.flat]).reshape(-1, 2) for each in lists
        )
    else:
        first, n_nodes = _numbering(lists, data, nodes)
        labels = None
        indices = (each.ends - first for each in lists)
    for each, ends in zip(lists, indices, strict=True):
        stated = directed if each.directed is None else each.directed
        if stated is None and not _has_pair_both_ways(ends, n_nodes):
            raise InputError(
                f"{each.origin} lists each pair of nodes once, which an undirected network and a "
                f"food web both do. Add {setting('directed', False)}, or "
                f"{setting('directed', True)}."
            )
        # A list that gives some pairs both ways is directed, whatever is asked of it later.
        mirror = stated is False and (
            each.directed is False or not _has_pair_both_ways(ends, n_nodes)
        )
        values = sparse_matrix(ends, each.weights, n_nodes, mirror, each.origin, labels)
        yield Matrix(values, each.origin, labels, not mirror, each.subject)


def _names(lists: Sequence[EdgeList], nodes: Nodes | None) -> Labels:
    mentioned = dict.fromkeys(str(name) for each in lists for name in each.ends.flat)
    if nodes is None:
        return tuple(sorted(mentioned, key=lambda name: (name.isdecimal() and len(name), name)))
    if nodes.labels is None or len(set(nodes.labels)) < nodes.count:
        raise InputError(
            f"{lists[0].origin} names its nodes, but {nodes.origin} has no distinct labels to "
            "match them by. Add the labels, or number the nodes of the edge list."
        )
    known = set(nodes.labels)
    if strangers := [name for name in mentioned if name not in known]:
        raise InputError(
            f"{lists[0].origin} has nodes that are not in {nodes.origin}: {some(strangers)}. "
            "Make the labels agree."
        )
    return nodes.labels


def _check_spelling(names: Labels, origin: str) -> None:
    """A slip in a name would silently make a node of its own."""
    spellings: dict[str, str] = {}
    for name in names:
        other = spellings.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name:
            raise InputError(
                f"{origin} has both {other!r} and {name!r}. If they are one node, make them "
                f"agree; if they are two, add {setting('numbering', 'names')}."
            )


def _numbering(lists: Sequence[EdgeList], data: Data, nodes: Nodes | None) -> tuple[int, int]:
    """The number of the first node, and how many nodes there are."""
    origin = lists[0].origin
    low, high = min(each.ends.min() for each in lists), max(each.ends.max() for each in lists)
    as_names = f"If the numbers are only names, add {setting('numbering', 'names')}."
    if high > MAX_NODES:
        raise InputError(
            f"{origin} has the node number {high:,}, and the limit is {MAX_NODES:,}. {as_names}"
        )
    if data.numbering:
        first = int(data.numbering == "from_1")
    else:
        first = int(low > 0)
        if nodes is None:
            used = np.zeros(high + 1, bool)
            for each in lists:
                used[each.ends] = True
            clear = low <= 1 and 2 * used.sum() > high
        else:
            clear = low == 0 or high >= nodes.count
        if not clear:
            raise InputError(
                f"{origin} has node numbers from {low} to {high}, and leaves some out. If those "
                f'are nodes with no edge, add {setting("numbering", "from_0")}, or "from_1". '
                + as_names
            )
    n_nodes = int(high + 1 - first) if nodes is None else nodes.count
    if low < first or high - first >= n_nodes:
        there = f"{nodes.origin} has {n_nodes} nodes, and they" if nodes else "they"
        raise InputError(
            f"{origin} has node numbers from {low} to {high}, but {there} count from {first}. "
            + as_names
        )
    return first, n_nodes


def _has_pair_both_ways(ends: Ints, n_nodes: int) -> bool:
    source, target = ends.T
    keys = np.minimum(source, target) * n_nodes + np.maximum(source, target)
    keys = np.sort(2 * keys + (source > target))
    return bool(((keys[1:] ^ keys[:-1]) == 1).any())


def sparse_matrix(
    ends: Ints, weights: Floats, n_nodes: int, mirror: bool, origin: str, labels: Labels | None
) -> object:
    """An edge that is listed again with the same weight counts once."""
    from scipy.sparse import csr_array

    source, target = ends.astype(np.int64).T
    keys = source * n_nodes + target
    if mirror:
        keys, weights = np.concatenate([keys, target * n_nodes + source]), np.tile(weights, 2)
    order = np.argsort(keys)
    keys, weights = keys[order], weights[order]
    again = np.flatnonzero(keys[1:] == keys[:-1])
    clashes = again[~np.isclose(weights[again], weights[again + 1], 1e-9, 0, equal_nan=True)]
    if len(clashes):
        at = clashes[0]
        pair = [labels[node] if labels else int(node) for node in divmod(keys[at], n_nodes)]
        counted = "" if labels else " (counting from 0)"
        raise InputError(
            f"{origin} has the edge from {pair[0]!r} to {pair[1]!r}{counted} twice, with the "
            f"weights {weights[at]:g} and {weights[at + 1]:g}. Keep one, or add them up."
        )
    keys, weights = np.delete(keys, again), np.delete(weights, again)
    starts = np.searchsorted(keys, np.arange(n_nodes + 1) * n_nodes)
    return csr_array((weights, keys % n_nodes, starts), shape=(n_nodes, n_nodes))
