"""Ways to compare networks with observed ones.

Each function prepares the observed side once, and returns a `Criterion`.
"""

from collections.abc import Callable, Sequence

import numpy as np

from netensemble.analysis.ks import ks_distances, reference
from netensemble.analysis.measures import Measured, find_measure
from netensemble.analysis.measures.batch import pearson
from netensemble.analysis.measures.measure import EDGE
from netensemble.analysis.measures.weights import relative_strength
from netensemble.models import simd
from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError
from netensemble.models.jit import kernel

# From a batch and the subjects to compare it with, to an array (network, subject[, label]).
Criterion = Callable[[Measured, Sequence[int]], Floats]

FINGERPRINT = [
    "degree",
    "clustering",
    "betweenness",
    "mean_edge_length",
    "closeness",
    "mean_matching",
]
LENGTHS = ["all", "short", "middle", "long"]


def ks(observed: Measured, names: Sequence[str]) -> Criterion:
    references = {}
    for name in names:
        for subject, (values, count) in enumerate(zip(*samples(observed, name), strict=True)):
            if count == 0 or np.isnan(values[:count]).any():
                raise InputError(
                    f"`{name}` has {'NaN among its' if count else 'no'} values on observed network "
                    f"{subject}, so nothing can be compared with it. Leave it out of `ks`."
                )
            references[name, subject] = reference(values[:count])

    def distances(measured: Measured, subjects: Sequence[int]) -> Floats:
        result = np.empty((len(measured.graphs), len(subjects), len(names)))
        for column, name in enumerate(names):
            values, counts = samples(measured, name)
            for row, subject in enumerate(subjects):
                result[:, row, column] = ks_distances(values, counts, references[name, subject])
        return result

    return distances


def samples(measured: Measured, name: str) -> tuple[Floats, Array]:
    """The values that KS compares, and how many of them each network has."""
    graphs = measured.graphs
    values = relative_strength(measured) if name == "strength" else measured[name]
    per_edge = find_measure(name, measured.custom).dims == EDGE
    return values, graphs.counts if per_edge else np.full(len(graphs), graphs.n_nodes)


def correlation(observed: Measured, names: Sequence[str], smoothing: float | None) -> Criterion:
    smoother = None
    if smoothing:
        if observed.distance is None:
            raise InputError("`smoothing` needs distances: give `distance` or `coordinates`.")
        smoother = np.exp(-0.5 * (observed.distance / smoothing) ** 2)
        np.fill_diagonal(smoother, 1)
        smoother /= smoother.sum(axis=1, keepdims=True)

    def maps(measured: Measured) -> Floats:
        values = np.stack([measured[name] for name in names], axis=1)
        # Not a matrix product, whose rounding would depend on the size of the batch.
        return values if smoother is None else np.einsum("nmj,ij->nmi", values, smoother)

    theirs = maps(observed)

    def correlations(measured: Measured, subjects: Sequence[int]) -> Floats:
        ours = maps(measured)
        return np.stack([pearson(ours, theirs[subject]) for subject in subjects], axis=1)

    return correlations


def fingerprint(observed: Measured) -> Criterion:
    def fingerprints(measured: Measured) -> Floats:
        values = np.stack([measured[name] for name in FINGERPRINT], axis=1)
        return pearson(values[:, :, None], values[:, None])

    theirs = fingerprints(observed)

    def dissimilarities(measured: Measured, subjects: Sequence[int]) -> Floats:
        difference = fingerprints(measured)[:, None] - theirs[list(subjects)]
        norms = np.abs(np.linalg.eigvalsh(np.nan_to_num(difference))).max(axis=-1)
        return np.where(np.isnan(difference).any(axis=(2, 3)), np.nan, norms)

    return dissimilarities


def edge_recovery(observed: Measured, distance_unit: str | None) -> Criterion:
    graphs, n_nodes = observed.graphs, observed.graphs.n_nodes
    pairs = graphs.edges[..., 0].astype(np.int64) * n_nodes + graphs.edges[..., 1]
    ends = np.zeros((len(graphs), len(LENGTHS)), np.int64)  # 0, then of each class in `pairs`
    for subject, count in enumerate(graphs.counts):
        lengths = observed["edge_length"][subject, :count]
        thirds = distance_unit != "mm" and count > 0
        low, high = np.quantile(lengths, [1 / 3, 2 / 3]) if thirds else (30, 90)
        pairs[subject, :count] = pairs[subject, np.argsort(lengths)]
        ends[subject, 1:] = (lengths < low).sum(), (lengths <= high).sum(), count

    def shares(measured: Measured, subjects: Sequence[int]) -> Floats:
        ours, chosen = measured.graphs, np.array(subjects, np.int64)
        both_ways = not (graphs.directed and ours.directed)
        result = np.empty((len(ours), len(chosen), len(LENGTHS)))
        _recover(ours.edges, ours.counts, n_nodes, both_ways, pairs, ends, chosen, result)
        return result

    return shares


@kernel
def _recover(
    edges: Array,
    counts: Array,
    n_nodes: int,
    both_ways: bool,
    pairs: Array,
    ends: Array,
    subjects: Array,
    result: Floats,
) -> None:
    """A pair is marked with the number of the network that has it, so few marks are wiped."""
    marks = np.zeros(n_nodes * n_nodes, np.uint8)
    for network in range(len(counts)):
        mark = network % 255 + 1
        if network and mark == 1:
            marks.fill(0)
        for step in range(counts[network]):
            u, v = edges[network, step, 0], edges[network, step, 1]
            simd.put(marks, u * n_nodes + v, mark)
            if both_ways:
                simd.put(marks, v * n_nodes + u, mark)
        for row, subject in enumerate(subjects):
            in_all = 0
            for length in range(1, ends.shape[1]):
                first, last, found = ends[subject, length - 1], ends[subject, length], 0
                for place in range(first, last):
                    found += simd.get(marks, pairs[subject, place]) == mark
                result[network, row, length] = found / (last - first)
                in_all += found
            result[network, row, 0] = in_all / ends[subject, -1]
