"""From a matrix as it was saved to a simple network: clean, symmetrise, threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from netensemble.ensemble.inputs.items import Matrix
from netensemble.ensemble.inputs.settings import Data, setting
from netensemble.models.arrays import Array, Floats, Ints
from netensemble.models.errors import InputError

ROUNDING = 1e-6  # relative; float32 and text leave differences of this size across the diagonal
NEARLY_FULL = 0.8
FEW_NODES = 10  # with fewer, a full matrix is no sign of a missing threshold


@dataclass(frozen=True)
class Network:
    n_nodes: int
    pairs: Ints  # source * n_nodes + target, ascending; source < target if undirected
    weights: Floats
    directed: bool
    origin: str
    n_loops: int = 0  # entries dropped from the diagonal
    note: str | None = None

    @property
    def n_pairs(self) -> int:
        return self.n_nodes * (self.n_nodes - 1) // (1 if self.directed else 2)

    @property
    def weighted(self) -> bool:
        return bool((self.weights != 1).any())

    def edges(self) -> Ints:
        return np.stack(np.divmod(self.pairs, self.n_nodes), axis=1).astype(np.int32)

    def only(self, kept: Array) -> "Network":
        return replace(self, pairs=self.pairs[kept], weights=self.weights[kept])


def network_of(matrix: Matrix, order: Ints | None, data: Data, undirected: bool) -> Network:
    """`order` is the matrix's index of each node; `undirected` is what the model needs."""
    n_nodes = len(matrix)
    source, target, weights, back = _entries(matrix)
    loops = source == target
    n_loops = int(np.count_nonzero(~np.isnan(weights[loops])))
    if loops.any():
        source, target, weights, back = (a[~loops] for a in (source, target, weights, back))

    undirected = undirected or data.directed is False or data.symmetrise is not None
    above = source < target
    filled = above[~np.isnan(weights)]
    triangle = bool(len(filled) and (filled.all() or not filled.any()))
    if triangle and np.count_nonzero(above != filled[0]) == n_nodes * (n_nodes - 1) // 2:
        kept = above == filled[0]  # the other triangle is all blank: it was left out
        source, target, weights, above = source[kept], target[kept], weights[kept], above[kept]
        back, undirected = np.zeros(len(weights)), undirected or not data.directed
    if not (weights.min(initial=1) > 0 and weights.max(initial=1) < np.inf):
        _check_values(matrix, source, target, weights, data)
        weights, back = _cleaned(weights, data), _cleaned(back, data)

    agree = np.abs(weights - back) <= ROUNDING * weights
    directed = bool(data.directed) or not (undirected or agree.all())
    note = None
    if directed:
        if triangle and data.directed is None and matrix.directed is None:
            note = _doubt_about_triangle(matrix, weights)
    else:
        mirror = triangle and not matrix.directed and data.symmetrise != "min"
        if not (mirror or data.symmetrise or agree.all()):
            raise _asymmetric(matrix, source, target, weights, back, agree)
        once = above | (back == 0) if agree.all() or not (weights == 0).any() else None
        if once is None:  # a dropped entry still stands for its pair
            once = np.where(above, weights != 0, (back == 0) & (weights != 0))
        source, target, weights, back = source[once], target[once], weights[once], back[once]
        if data.symmetrise == "min":
            weights = np.minimum(weights, back)
        elif data.symmetrise == "mean" and not mirror and (weights[weights > 0] != 1).any():
            weights = (weights + back) / 2
        else:
            weights = np.maximum(weights, back)

    if order is not None:
        place = np.argsort(order)
        source, target = place[source], place[target]
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    network = Network(
        n_nodes, source * n_nodes + target, weights, directed, matrix.origin, n_loops, note
    )
    kept = np.flatnonzero(weights)
    return network.only(kept[np.argsort(network.pairs[kept], kind="stable")])


def _entries(matrix: Matrix) -> tuple[Ints, Ints, Floats, Floats]:
    """The source, target and value of each entry but zeros, and the value across the diagonal."""
    values = matrix.values
    if isinstance(values, np.ndarray):
        source, target = np.divmod(np.flatnonzero(values != 0), len(values))
        weights, back = values[source, target], values[target, source]
    else:
        entries = values.tocoo()
        kept = entries.data != 0
        source, target = entries.row[kept].astype(np.int64), entries.col[kept].astype(np.int64)
        weights = entries.data[kept]
        back = np.asarray(values[target, source]).ravel() if len(weights) else weights
    return source, target, weights.astype(np.float64), back.astype(np.float64)


def place_text(matrix: Matrix, source: int, target: int) -> str:
    if matrix.labels:
        return f"row {matrix.labels[source]!r}, column {matrix.labels[target]!r}"
    return f"row {source + 1}, column {target + 1}"


def _check_values(matrix: Matrix, source: Ints, target: Ints, weights: Floats, data: Data) -> None:
    faults = []
    if not data.missing:
        remedy = f"To read them as no edge, add {setting('missing', 'drop')}."
        faults.append((~np.isfinite(weights), "missing (NaN) or infinite", remedy))
    if not data.negative:
        remedy = f'To read them as no edge, add {setting("negative", "drop")}; or use "absolute".'
        faults.append((np.isfinite(weights) & (weights < 0), "negative", remedy))
    causes = [
        f"has {wrong.sum():,} {kind} value{'s' * (int(wrong.sum()) > 1)}, the first at "
        f"{place_text(matrix, source[wrong.argmax()], target[wrong.argmax()])}. {remedy}"
        for wrong, kind, remedy in faults
        if wrong.any()
    ]
    if causes:
        raise InputError(f"{matrix.origin} {' It also '.join(causes)}")


def _cleaned(weights: Floats, data: Data) -> Floats:
    weights = np.where(np.isfinite(weights), weights, 0)
    return np.abs(weights) if data.negative == "absolute" else np.maximum(weights, 0)


def _doubt_about_triangle(matrix: Matrix, weights: Floats) -> str:
    """A food web can be triangular, but none is weighted and links most pairs of its species."""
    n_nodes = len(matrix)
    mirror = f"If it is half of an undirected network, add {setting('directed', False)}"
    if n_nodes >= FEW_NODES and 4 * len(weights) > n_nodes * (n_nodes - 1) and (weights != 1).any():
        raise InputError(
            f"{matrix.origin} has only one triangle filled. {mirror}; if it is directed, "
            f"{setting('directed', True)}."
        )
    return f"All edges lie in one triangle and are read as directed. {mirror}."


def _asymmetric(
    matrix: Matrix, source: Ints, target: Ints, weights: Floats, back: Floats, agree: Array
) -> InputError:
    at = agree.argmin()
    return InputError(
        f"{matrix.origin} is not symmetric ({place_text(matrix, source[at], target[at])} is "
        f"{weights[at]:g}, and the reverse {back[at]:g}), but an undirected network is needed. "
        f'Add {setting("symmetrise", "mean")}; or use "max" or "min".'
    )


def thresholded(network: Network, data: Data) -> Network:
    if data.threshold is not None:
        kept = network.only(network.weights >= data.threshold)
        if len(network.pairs) and not len(kept.pairs):
            raise InputError(
                f"threshold = {data.threshold:g} leaves no edge in {network.origin}, whose "
                f"largest weight is {network.weights.max():g}. Lower it."
            )
        return kept
    if data.edge_count is not None:
        return strongest(network, data.edge_count, [network.weights], "edge_count")
    if data.density is not None:
        count = int(round(data.density * network.n_pairs, 6) + 0.5)
        return strongest(network, count, [network.weights], "density")
    full = network.n_nodes >= FEW_NODES and len(network.pairs) > NEARLY_FULL * network.n_pairs
    if full and network.weighted and data.consensus is None:
        raise InputError(
            f"{network.origin} is weighted and links {len(network.pairs) / network.n_pairs:.0%} "
            "of all pairs, so its wiring says little. To keep the strongest tenth, add "
            f"{setting('density', 0.1)}; to keep every edge, {setting('threshold', 0)}."
        )
    return network


def strongest(network: Network, count: int, merits: Sequence[Array], key: str) -> Network:
    """Exactly `count` edges: the best by each merit in turn, and then the first in node order."""
    available = len(network.pairs)
    if not 0 < count <= available:
        raise InputError(
            f"`{key}` asks for {count:,} edges, but {network.origin} has {available:,}. "
            f"{'Lower' if count else 'Raise'} it."
        )
    kept, tied = np.zeros(available, bool), np.arange(available)
    for merit in merits:
        values = merit[tied]
        cut = np.partition(values, len(values) - count)[len(values) - count]
        kept[tied[values > cut]] = True
        count -= int(np.count_nonzero(values > cut))
        tied = tied[values == cut]
    if count < len(tied) == available:
        raise InputError(
            f"All {available:,} edges of {network.origin} are equally strong, so `{key}` has "
            "nothing to choose by. Give the weighted network, or leave it out."
        )
    kept[tied[:count]] = True
    if count < len(tied):
        network = replace(network, note="Edges that tie at the cut were kept in node order.")
    return network.only(kept)


def consensus(networks: Sequence[Network], count: int) -> Network:
    """The edges that most subjects have, each with its mean weight among those subjects."""
    pairs, which = np.unique(np.concatenate([each.pairs for each in networks]), return_inverse=True)
    holders = np.bincount(which)
    weights = np.bincount(which, np.concatenate([each.weights for each in networks])) / holders
    pooled = Network(networks[0].n_nodes, pairs, weights, networks[0].directed, "the cohort")
    return strongest(pooled, count, [holders, weights], "consensus")
