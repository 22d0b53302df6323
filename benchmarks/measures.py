"""Measures on one core, each beside the fastest of `peers`. Our times start from edge lists."""

from collections.abc import Iterator

import igraph as ig
import numpy as np
from harness import Figure, connectome, data_folder, seconds
from peers import jobs_by_peer

import netensemble as ne
from netensemble.analysis.measures import Measured, small_world
from netensemble.models.graphs import BATCH_EDGES, Graphs

Case = tuple[str, Graphs, np.ndarray | None]


def _relabelled(n_nodes: int, edges, directed: bool, weights=None) -> Graphs:
    """A batch as large as a run's, of copies in other orders, so that no branch can be learnt."""
    rng, copies = np.random.default_rng(0), max(min(BATCH_EDGES // len(edges), 256), 1)
    lists = [rng.permutation(n_nodes)[edges] for _ in range(copies)]
    weight_lists = None if weights is None else [weights] * copies
    return Graphs.from_lists(n_nodes, lists, directed, weight_lists)


def _connectomes() -> Iterator[Case]:
    for name in "calm90", "schaefer400", "hagmann998":
        data = connectome(name)
        one = Graphs.from_matrices(data["weights"][None].astype(np.float64), False, True)
        yield name, _relabelled(one.n_nodes, one.edges[0], False, one.weights[0]), data["distance"]


def _shapes() -> Iterator[Case]:
    """One network each, with its nodes in their natural order."""
    rng = np.random.default_rng(0)
    random = np.unique(np.sort(rng.integers(5000, size=(15000, 2))), axis=0)
    for label, n_nodes, edges in (
        ("random, 5,000 nodes", 5000, random[random[:, 0] != random[:, 1]]),
        ("50 × 50 grid", 2500, ig.Graph.Lattice([50, 50], circular=False).get_edgelist()),
        ("ring of 2,000", 2000, ig.Graph.Ring(2000).get_edgelist()),
    ):
        weights = rng.lognormal(size=len(edges))
        yield label, Graphs.from_lists(n_nodes, [np.array(edges)], False, [weights]), None


def _directed() -> Iterator[Case]:
    for name in "macaque47", "kyeburn", "roget":
        matrix = np.loadtxt(data_folder() / "directed" / f"{name}.csv", delimiter=",")
        yield name, _relabelled(len(matrix), np.argwhere(matrix), True), None
    grown = ne.generate("apa", n_nodes=2500, mean_degree=6, replicates=8)
    yield "APA, 2,500 nodes", Graphs.from_padded(2500, grown.edges.values, True), None


def _beside_peers(cases: Iterator[Case]) -> Iterator[Figure]:
    for label, graphs, distance in cases:
        peers = jobs_by_peer(graphs, distance)
        for name in dict.fromkeys(name for jobs in peers.values() for name in jobs):
            # Controls are kept for each size, so they are timed afresh and on one network.
            some = graphs[:1] if "small_worldness" in name else graphs

            def job(some=some, distance=distance, name=name):
                small_world._binary_control.cache_clear()
                return Measured(some, distance)[name]

            ours = seconds(job) / len(some)
            times = {
                peer: seconds(jobs[name], 1 if ours > 0.002 else 9)
                for peer, jobs in peers.items()
                if name in jobs
            }
            best = min(times, key=times.get)
            title = f"`{name}`, {label} ({ours * 1e3:.3g} ms), against {best}"
            yield Figure(title, times[best] / ours, "×", at_least=2)


def connectomes() -> Iterator[Figure]:
    return _beside_peers(_connectomes())


def shapes() -> Iterator[Figure]:
    return _beside_peers(_shapes())


def directed() -> Iterator[Figure]:
    return _beside_peers(_directed())


def measure() -> Iterator[Figure]:
    for part in connectomes, shapes, directed:
        yield from part()
