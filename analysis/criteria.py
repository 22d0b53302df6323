"""Ways to compare networks with observed ones.

Each function prepares the observed side once, and returns a `Criterion`.
"""

from collections.abc import Callable, Sequence

import numpy as np

from netensemble.analysis.ks import ks_distances, reference
from netensemble.analysis.measures import Measured, find_measure
from netensemble.analysis.measures.batch import pearson, ratio
from netensemble.analysis.measures.measure import EDGE
from netensemble.analysis.measures.weights import relative_strength
from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs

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
    n_nodes, directed = observed.graphs.n_nodes, observed.graphs.directed
    theirs = []  # per subject: its pairs, and (pair, length class) membership
    for edges, lengths, count in zip(
        observed.graphs.edges, observed["edge_length"], observed.graphs.counts, strict=True
    ):
        lengths = lengths[:count]
        thirds = distance_unit != "mm" and count > 0
        low, high = np.quantile(lengths, [1 / 3, 2 / 3]) if thirds else (30, 90)
        short, long = lengths < low, lengths > high
        theirs.append((edges[:count], np.stack([short | ~short, short, ~short & ~long, long], 1)))

    def shares(measured: Measured, subjects: Sequence[int]) -> Floats:
        graphs = measured.graphs
        result = np.empty((len(graphs), len(subjects), len(LENGTHS)))
        step = max(1, 2**22 // n_nodes**2)  # networks whose matrices fit in the cache
        for start in range(0, len(graphs), step):
            part = graphs[start : start + step]
            wired = Graphs(n_nodes, part.edges, part.counts, directed and part.directed).matrices()
            for row, subject in enumerate(subjects):
                pairs, classes = theirs[subject]
                found = wired[:, pairs[:, 0], pairs[:, 1]] @ classes.astype(np.float64)
                result[start : start + step, row] = ratio(found, classes.sum(axis=0))
        return result

    return shares
