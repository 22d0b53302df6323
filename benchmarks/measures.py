"""Measures and scores on one core, beside igraph, bctpy and NetworKit.

Peers get their own graph objects ready made; our times start from edge lists. A peer that is not
installed is left out.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec

import igraph as ig
import numpy as np
from harness import Figure, connectome, data_folder, seconds
from threadpoolctl import threadpool_limits

import netensemble as ne
from netensemble.analysis.classification import MEASURES as NINE
from netensemble.analysis.measures import Measured
from netensemble.analysis.scoring import Scorer, Scoring
from netensemble.models.graphs import Graphs

BATCH = 256

Jobs = dict[str, Callable[[], object]]


def measure() -> Iterator[Figure]:
    with threadpool_limits(1):
        yield from _scoring()
        for label, graphs in _networks():
            yield from _beside_peers(label, graphs)
        yield _nine()


def _grown(data: dict[str, np.ndarray], n_edges: int) -> Graphs:
    networks = ne.generate(
        "gnm",
        distance=data["distance"],
        n_edges=n_edges,
        rule="matching_dice",
        eta=-2,
        gamma=0.3,
        replicates=BATCH,
    )
    return Graphs.from_padded(len(data["distance"]), networks.edges.values)


def _scoring() -> Iterator[Figure]:
    calm = connectome("calm90")
    graphs, distance = _grown(calm, 400), calm["distance"]
    scorer = Scorer(Scoring(), Graphs.from_matrices(calm["adjacency"][None]), distance)
    each = seconds(lambda: scorer(Measured(graphs, distance), [0]), 15) / BATCH
    yield Figure("Measure and score, calm90", each * 1e6, "µs")


def _networks() -> Iterator[tuple[str, Graphs]]:
    """Small networks come as a batch of relabelled copies, so that no branch can be learnt."""
    rng = np.random.default_rng(0)
    for name, copies in ("calm90", BATCH), ("schaefer400", 8), ("hagmann998", 1):
        weights = connectome(name)["weights"].astype(np.float64)
        orders = [rng.permutation(len(weights)) for _ in range(copies)]
        yield name, Graphs.from_matrices(np.array([weights[o][:, o] for o in orders]), False, True)
    random = np.unique(np.sort(rng.integers(5000, size=(15000, 2))), axis=0)
    for label, n_nodes, edges in (
        ("50 × 50 grid", 2500, ig.Graph.Lattice([50, 50], circular=False).get_edgelist()),
        ("ring of 2,000", 2000, ig.Graph.Ring(2000).get_edgelist()),
        ("random, 5,000 nodes", 5000, random[random[:, 0] != random[:, 1]]),
    ):
        weights = rng.lognormal(size=len(edges))
        yield label, Graphs.from_lists(n_nodes, [np.array(edges)], False, [weights])


def _beside_peers(label: str, graphs: Graphs) -> Iterator[Figure]:
    peers = {"igraph": _igraph(graphs)}
    if find_spec("networkit"):
        peers["NetworKit"] = _networkit(graphs)
    if find_spec("bct") and graphs.n_nodes <= 400:
        peers["bctpy"] = _bctpy(graphs)
    for name in dict.fromkeys(name for jobs in peers.values() for name in jobs):
        ours = seconds(lambda name=name: Measured(graphs)[name]) / len(graphs)
        repeats = 1 if ours > 0.01 else 5
        times = {peer: seconds(jobs[name], repeats) for peer, jobs in peers.items() if name in jobs}
        best = min(times, key=times.get)
        title = f"`{name}`, {label} ({ours * 1e3:.3g} ms), against {best}"
        yield Figure(title, times[best] / ours, "×", at_least=2)


def _igraph(graphs: Graphs) -> Jobs:
    graph = ig.Graph(graphs.n_nodes, graphs.edges[0].tolist())
    lengths = (1 / graphs.weights[0]).tolist()
    return {
        "clustering": lambda: graph.transitivity_local_undirected(mode="zero"),
        "betweenness": graph.betweenness,
        "path_length": graph.average_path_length,
        "global_efficiency": graph.harmonic_centrality,
        "weighted_betweenness": lambda: graph.betweenness(weights=lengths),
    }


def _networkit(graphs: Graphs) -> Jobs:
    nk = import_module("networkit")
    nk.setNumberOfThreads(1)
    graph = nk.Graph(graphs.n_nodes)
    for u, v in graphs.edges[0].tolist():
        graph.addEdge(u, v)
    return {
        "clustering": lambda: nk.centrality.LocalClusteringCoefficient(graph).run(),
        "betweenness": lambda: nk.centrality.Betweenness(graph).run(),
        "global_efficiency": lambda: nk.centrality.HarmonicCloseness(graph).run(),
    }


def _bctpy(graphs: Graphs) -> Jobs:
    bct = import_module("bct")
    adjacency, weights = graphs[:1].matrices(dtype=np.float64)[0], graphs[:1].matrices(True)[0]
    return {
        "betweenness": lambda: bct.betweenness_bin(adjacency),
        "global_efficiency": lambda: bct.efficiency_bin(adjacency),
        "local_efficiency": lambda: bct.efficiency_bin(adjacency, local=True),
        "weighted_clustering": lambda: bct.clustering_coef_wu(weights),
    }


def _nine() -> Figure:
    matrix = np.loadtxt(data_folder() / "directed" / "roget.csv", delimiter=",")
    graphs = Graphs.from_matrices(matrix[None], directed=True)
    graph = ig.Graph(len(matrix), graphs.edges[0].tolist(), directed=True)

    def ours() -> object:
        measured = Measured(graphs)
        return [measured[name] for name in NINE]

    def theirs() -> object:
        """igraph lacks the two ring measures, so it only has to find the rings."""
        links = graph.as_undirected()
        return (
            links.transitivity_avglocal_undirected(mode="zero"),
            graph.average_path_length(),
            graph.assortativity(graph.indegree()),
            graph.assortativity(graph.outdegree()),
            graph.betweenness(),
            links.neighborhood(order=2, mindist=2),
        )

    speedup = seconds(theirs) / seconds(ours)
    return Figure("The nine measures, roget, against igraph", speedup, "×", at_least=2)
