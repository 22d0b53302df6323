"""How other libraries compute each measure of one network. Their graph objects are ready made."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

import igraph as ig
import numpy as np
from scipy import linalg, sparse

from netensemble.analysis.measures.small_world import N_CONTROLS
from netensemble.models.graphs import Graphs

Jobs = dict[str, Callable[[], object]]

ig.set_random_number_generator(None)  # its own, which is faster than Python's


def jobs_by_peer(graphs: Graphs, distance: np.ndarray | None) -> dict[str, Jobs]:
    """For the first of `graphs`. A peer that is not installed is left out."""
    one = graphs[:1].first(int(graphs.counts[0]))
    peers = {"igraph": _igraph(one), "NumPy and SciPy": _numpy(one, distance)}
    if find_spec("networkit"):
        peers["NetworKit"] = _networkit(one)
    if find_spec("bct") and one.n_nodes <= 400 and not one.directed:
        peers["bctpy"] = _bctpy(one)
    return peers


def _igraph(one: Graphs) -> Jobs:
    graph = ig.Graph(one.n_nodes, one.edges[0].tolist(), directed=one.directed)
    if one.directed:
        # ARPACK can fail on small networks, where a dense solver is faster anyway.
        walk = {"activity": lambda: graph.pagerank(damping=1, implementation="arpack")}
        return (walk if one.n_nodes > 400 else {}) | {
            "betweenness": graph.betweenness,
            "path_length": graph.average_path_length,
            "reciprocity": graph.reciprocity,
        }
    lengths = (1 / one.weights[0]).tolist()

    def small_world(weights=None):
        """igraph has only Barrat's weighted clustering, which costs what Onnela's does."""
        for control in range(N_CONTROLS + 1):
            each = ig.Graph.Erdos_Renyi(one.n_nodes, m=graph.ecount()) if control else graph
            each.transitivity_local_undirected(mode="zero", weights=weights)
            each.average_path_length(weights=weights)

    jobs = {
        "clustering": lambda: graph.transitivity_local_undirected(mode="zero"),
        "betweenness": graph.betweenness,
        "weighted_betweenness": lambda: graph.betweenness(weights=lengths),
        "path_length": graph.average_path_length,
        "closeness": graph.harmonic_centrality,
        "shortest_paths": graph.distances,
        "mean_matching": graph.similarity_jaccard,
        "in_assortativity": graph.assortativity_degree,
        "convergence_ratio": lambda: graph.neighborhood(order=2, mindist=2),  # the rings alone
    }
    if one.n_nodes <= 1000:
        jobs["small_worldness"] = small_world
    if one.n_nodes <= 400:
        jobs["weighted_small_worldness"] = lambda: small_world(lengths)
    return jobs


def _numpy(one: Graphs, distance: np.ndarray | None) -> Jobs:
    """From the edge list, as ours do."""
    ends, n_nodes = one.edges[0], one.n_nodes
    if one.directed:
        walk = one.matrices(dtype=np.float64)[0]
        walk /= np.maximum(walk.sum(axis=1, keepdims=True), 1)
        system = np.eye(n_nodes) - walk.T + 1
        return {"activity": lambda: np.linalg.solve(system, np.ones(n_nodes))}
    weights = one.weights[0]
    links = sparse.csr_array((np.ones(len(ends)), ends.T), shape=(n_nodes, n_nodes))
    jobs = {
        "degree": lambda: np.bincount(ends.ravel(), minlength=n_nodes),
        "strength": lambda: np.bincount(ends.ravel(), np.repeat(weights, 2), n_nodes),
        "shortest_paths": lambda: sparse.csgraph.shortest_path(links, "D", False, unweighted=True),
    }
    if distance is not None:
        jobs["edge_length"] = lambda: distance[ends[:, 0], ends[:, 1]]
    if n_nodes <= 1000:
        matrix = one.matrices(weighted=True)[0]
        scales = 1 / np.sqrt(np.maximum(matrix.sum(axis=1), 1e-300))
        jobs["communicability"] = lambda: linalg.expm(matrix * scales * scales[:, None])
    return jobs


def _networkit(one: Graphs) -> Jobs:
    nk = import_module("networkit")
    nk.setNumberOfThreads(1)
    graph = nk.Graph(one.n_nodes, directed=one.directed)
    for u, v in one.edges[0].tolist():
        graph.addEdge(u, v)
    jobs = {"betweenness": lambda: nk.centrality.Betweenness(graph).run()}
    if not one.directed:
        jobs["clustering"] = lambda: nk.centrality.LocalClusteringCoefficient(graph).run()
        jobs["closeness"] = lambda: nk.centrality.HarmonicCloseness(graph).run()
        jobs["shortest_paths"] = lambda: nk.distance.APSP(graph).run()
    return jobs


def _bctpy(one: Graphs) -> Jobs:
    bct = import_module("bct")
    adjacency, weights = one.matrices(dtype=np.float64)[0], one.matrices(weighted=True)[0]
    return {
        "betweenness": lambda: bct.betweenness_bin(adjacency),
        "shortest_paths": lambda: bct.distance_bin(adjacency),
        "local_efficiency": lambda: bct.efficiency_bin(adjacency, local=True),
        "weighted_clustering": lambda: bct.clustering_coef_wu(weights),
    }
