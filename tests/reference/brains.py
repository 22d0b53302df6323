"""Small made-up inputs for tests."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

import netensemble as ne


def coordinates(n_nodes, seed=0):
    return np.random.default_rng(seed).uniform(0, 100, (n_nodes, 3))


def distances(n_nodes, seed=0):
    return squareform(pdist(coordinates(n_nodes, seed)))


def network(distance, n_edges, seed=0):
    parameters = {"rule": "matching", "eta": -2, "gamma": 0.3, "tag": "observed"}
    grown = ne.generate(distance=distance, n_edges=n_edges, seed=seed, **parameters)
    return grown.adjacency.values[0]


def from_edges(n_nodes, edges):
    A = np.zeros((n_nodes, n_nodes), np.uint8)
    for i, j in edges:
        A[i, j] = A[j, i] = 1
    return A


def study(observed=None, distance=None, *, replicates=2, keep=None, score=None, **model):
    distance = distances(24) if distance is None else distance
    observed = network(distance, 60) if observed is None else observed
    defaults = {"rule": ["spatial", "matching"], "eta": [-3, -2, -1], "gamma": [0.1, 0.3]}
    return {
        "replicates": replicates,
        "data": {"observed": observed, "distance": distance},
        "model": defaults | model,
        "keep": keep or {},
        "score": score or {},
    }
