"""`fit` and `classify` on one core, beside the same work put together from other libraries."""

import time
from collections.abc import Iterator

import igraph as ig
import numpy as np
from attachment import by_power_iteration
from breadth import POINT, brain, plain_growth
from criteria import Plainly
from harness import Figure, data_folder, seconds
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import netensemble as ne
from netensemble.ensemble.fit import NETWORKS, REPLICATES

ALONE = {"workers": 1, "progress": False}


def fits() -> Iterator[Figure]:
    """No peer gives intervals. The baseline only grows and scores as many networks as we do."""
    count = 2 * NETWORKS + 2 * REPLICATES
    for n_nodes, n_edges in (68, 230), (214, 2300):
        distance = brain(n_nodes)
        model = {"distance": distance, "n_edges": n_edges, "rule": "matching_dice", **POINT}
        planted = ne.generate(tag="planted", **model)
        observed = planted.adjacency.values[0]
        grid = {"eta": np.linspace(-5, 0, 20), "gamma": np.linspace(-0.5, 1, 20)}
        study = {"data": {"observed": observed, "distance": distance}}
        result = ne.run(study | {"model": {"rule": "matching_dice", **grid}}, **ALONE)
        ours = seconds(lambda result=result: ne.fit(result, **ALONE))
        bare = seconds(lambda m=model, a=observed: ne.score(ne.generate(replicates=count, **m), a))
        cost, plainly = (
            (distance + np.eye(n_nodes)) ** POINT["eta"],
            Plainly(planted.edges.values, distance),
        )
        each = seconds(lambda c=cost, m=n_edges: plain_growth(c, POINT["gamma"], m))
        each += seconds(lambda p=plainly: p.ks(p.observed))
        name = f"`fit`, {n_nodes} nodes, {n_edges:,} edges"
        yield Figure(
            f"{name} ({ours:.2g} s), against a compiled rescan and igraph",
            count * each / ours,
            "×",
            2,
        )
        yield Figure("... of which growing and scoring its networks", 100 * bare / ours, "%")


def _nine(graph: ig.Graph) -> list[float]:
    """igraph lacks the two ring measures, so it only has to find the rings."""
    links, betweenness = graph.as_undirected(), np.array(graph.betweenness())
    return [
        graph.ecount(),
        links.transitivity_avglocal_undirected(mode="zero"),
        graph.average_path_length(),
        graph.assortativity(graph.indegree()),
        graph.assortativity(graph.outdegree()),
        betweenness.max(),
        betweenness.mean(),
        sum(map(len, links.neighborhood(order=2, mindist=2))),
    ]


def _classify_plainly(observed: ig.Graph, replicates: int) -> float:
    """Seconds for 100 realizations of six models, from those for fewer."""
    n, m = observed.vcount(), observed.ecount()
    half = round(m / n)

    def directed(graph):
        graph.to_directed("random")
        return graph

    def apa():
        return ig.Graph(n, by_power_iteration(n, max(half // 2, 1)), directed=True)

    models = [
        apa,
        apa,
        lambda: ig.Graph.Erdos_Renyi(n, m=m, directed=True),
        lambda: directed(ig.Graph.Watts_Strogatz(1, n, half, 0.1)),
        lambda: directed(ig.Graph.Barabasi(n, half)),
        lambda: directed(ig.Graph.GRG(n, np.sqrt(2 * m / np.pi) / n)),
    ]
    apa()  # compiles
    start = time.perf_counter()
    cube = np.nan_to_num([[_nine(model()) for _ in range(replicates)] for model in models])
    grown = time.perf_counter()
    analysis = LinearDiscriminantAnalysis(n_components=2)
    analysis.fit(np.concatenate(cube), np.repeat(range(6), replicates))
    point = analysis.transform([_nine(observed)]).T
    for realizations in cube:
        stats.gaussian_kde(analysis.transform(realizations).T).logpdf(point)
    return (grown - start) * 100 / replicates + time.perf_counter() - grown


def classifications() -> Iterator[Figure]:
    for name, replicates in ("macaque47", 100), ("cat95", 100), ("roget", 10):
        matrix = np.loadtxt(data_folder() / "directed" / f"{name}.csv", delimiter=",")
        ours = seconds(lambda m=matrix: ne.classify(m, sensitivity=False, **ALONE))
        graph = ig.Graph(len(matrix), np.argwhere(matrix), directed=True)
        theirs = _classify_plainly(graph, replicates)
        title = f"`classify`, {name} ({ours:.2g} s), against igraph and scikit-learn"
        yield Figure(title, theirs / ours, "×", at_least=2)


def measure() -> Iterator[Figure]:
    yield from fits()
    yield from classifications()
