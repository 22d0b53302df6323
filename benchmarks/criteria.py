"""`ne.score` by each criterion, beside the same score from igraph, NumPy and a compiled KS."""

from collections.abc import Iterator

import igraph as ig
import numba
import numpy as np
from breadth import POINT, brain
from harness import Figure, seconds

import netensemble as ne
from netensemble.analysis.scoring import BINARY_KS


@numba.njit
def merged_ks(ours, subjects):
    """A sorted sample against each row of sorted samples, by merging."""
    gaps = np.zeros(len(subjects))
    for subject, theirs in enumerate(subjects):
        i = j = gap = 0
        while i < len(ours) and j < len(theirs):
            value = min(ours[i], theirs[j])
            while i < len(ours) and ours[i] == value:
                i += 1
            while j < len(theirs) and theirs[j] == value:
                j += 1
            gap = max(gap, abs(i * len(theirs) - j * len(ours)))
        gaps[subject] = gap / (len(ours) * len(theirs))
    return gaps


class Plainly:
    """Each criterion for one edge list, with the observed side prepared beforehand."""

    def __init__(self, subjects: np.ndarray, distance: np.ndarray) -> None:
        self.distance, self.n_nodes = distance, len(distance)
        self.smoother = np.exp(-0.5 * (distance / 20) ** 2)
        self.smoother /= self.smoother.sum(axis=1)
        self.samples = [np.array(x) for x in zip(*map(self._samples, subjects), strict=True)]
        self.observed = subjects[0]
        self.maps, self.print = self._maps(self.observed), self._print(self.observed)
        lengths = distance[*self.observed.T]
        self.thirds = np.digitize(lengths, np.quantile(lengths, [1 / 3, 2 / 3]))

    def _nodal(self, edges):
        graph = ig.Graph(self.n_nodes, edges)
        clustering = graph.transitivity_local_undirected(mode="zero")
        return graph, [graph.degree(), clustering, graph.betweenness()]

    def _samples(self, edges):
        return [np.sort(x) for x in (*self._nodal(edges)[1], self.distance[*edges.T])]

    def _maps(self, edges):
        return self._nodal(edges)[1] @ self.smoother

    def _print(self, edges):
        graph, nodal = self._nodal(edges)
        sums = np.bincount(edges.ravel(), np.repeat(self.distance[*edges.T], 2), self.n_nodes)
        lengths, matching = sums / np.maximum(nodal[0], 1), np.mean(graph.similarity_jaccard(), 1)
        return np.corrcoef([*nodal, lengths, graph.harmonic_centrality(), matching])

    def ks(self, edges):
        return np.max(list(map(merged_ks, self._samples(edges), self.samples)), axis=0)

    def correlations(self, edges):
        return np.corrcoef(self._maps(edges), self.maps).diagonal(3)

    def fingerprint(self, edges):
        return np.linalg.norm(self._print(edges) - self.print, 2)

    def edge_recovery(self, edges):
        wired = np.zeros((self.n_nodes, self.n_nodes), bool)
        wired[*edges.T] = True
        return np.bincount(self.thirds, wired[*self.observed.T]) / np.bincount(self.thirds)


CRITERIA = {
    "four KS": ({}, Plainly.ks),
    "three smoothed correlations": (
        {"ks": [], "correlation": BINARY_KS[:3], "smoothing": 20},
        Plainly.correlations,
    ),
    "fingerprint": ({"ks": [], "fingerprint": True}, Plainly.fingerprint),
    "edge recovery": ({"ks": [], "edge_recovery": True}, Plainly.edge_recovery),
}


def compared(n_nodes, density, replicates, n_subjects, titles) -> Iterator[Figure]:
    distance, n_edges = brain(n_nodes), round(density * n_nodes * (n_nodes - 1) / 2)
    model = {"distance": distance, "n_edges": n_edges, "rule": "matching", **POINT}
    grown = ne.generate(replicates=replicates, **model)
    cohort = ne.generate(replicates=n_subjects, tag="observed", **model)
    observed, some = cohort.adjacency.values.squeeze(), grown.edges.values[: replicates // 10]
    plainly = Plainly(cohort.edges.values, distance)
    for title in titles:
        options, plain = CRITERIA[title]
        ours = seconds(lambda o=options: ne.score(grown, observed, **o)) / replicates
        theirs = seconds(lambda p=plain: [p(plainly, edges) for edges in some]) / len(some)
        name = f"{title}, {n_nodes:,} nodes, {density:.0%}, {n_subjects:,} subjects"
        yield Figure(f"{name} ({ours * 1e6:,.0f} µs a network)", theirs / ours, "×", at_least=2)


def measure() -> Iterator[Figure]:
    yield from compared(68, 0.3, 4000, 1, CRITERIA)
    yield from compared(1000, 0.02, 200, 1, CRITERIA)
    for n_subjects in 10, 100, 1000:
        yield from compared(100, 0.1, 2000, n_subjects, ["four KS"])
