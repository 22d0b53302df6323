"""Each measure straight from its definition, on one dense matrix of weights."""

from itertools import combinations, permutations

import numpy as np
from scipy.linalg import expm
from scipy.sparse.csgraph import shortest_path


def linked(w):
    return ((w != 0) | (w.T != 0)).astype(float)


def hops(w):
    return shortest_path(np.ascontiguousarray(w != 0, float), unweighted=True)


def efficiency(w):
    n = len(w)
    return (1 / hops(w)[~np.eye(n, dtype=bool)]).mean() if n > 1 else 0.0


def local_efficiency(w):
    a = linked(w)
    return [efficiency(a[np.ix_(row > 0, row > 0)]) for row in a]


def mean_matching(w):
    sets = [set(np.flatnonzero(row)) for row in linked(w)]
    result = np.zeros(len(w))
    for i, j in permutations(range(len(w)), 2):
        result[i] += len(sets[i] & sets[j]) / max(len(sets[i] | sets[j]), 1)
    return result / (len(w) - 1)


def ring_measures(w):
    a, densities, ratios = linked(w), [], []
    for row in hops(a):
        first, second = row == 1, row == 2
        if (size := second.sum()) > 0:
            ratios.append(a[np.ix_(first, second)].sum() / size)
        if size > 1:
            densities.append(a[np.ix_(second, second)].sum() / (size * (size - 1)))
    return [np.mean(values) if values else np.nan for values in (densities, ratios)]


def weighted_clustering(w):
    w, result = w / (w.max() or 1), []
    for node, row in enumerate(w):
        pairs = list(combinations(np.flatnonzero(row), 2))
        result.append(np.mean([np.cbrt(w[node, i] * w[node, j] * w[i, j]) for i, j in pairs] or 0))
    return result


def weighted_path_length(w):
    lengths = shortest_path(np.divide(1, w, out=np.zeros_like(w), where=w > 0))
    return lengths[np.isfinite(lengths) & (lengths > 0)].mean()


def communicability(w):
    root = np.sqrt(np.outer(w.sum(axis=1), w.sum(axis=1)))
    return expm(np.divide(w, root, out=np.zeros_like(w), where=root > 0))


def activity(w):
    """Square the lazy walk until it has settled."""
    a = (w != 0).astype(float)
    out = a.sum(axis=1, keepdims=True)
    start = out[:, 0] / out.sum()
    walk = (np.where(out > 0, a / np.maximum(out, 1), start) + np.eye(len(a))) / 2
    for _ in range(45):
        walk = walk @ walk
        walk /= walk.sum(axis=1, keepdims=True)
    return start @ walk
