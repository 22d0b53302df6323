import hashlib

import igraph
import numba
import numpy as np
import pytest
from reference.attachment import grow, settled
from scipy import stats
from scipy.spatial.distance import pdist

from netensemble.models import pairs
from netensemble.models.errors import InputError
from netensemble.models.geographical import decay_for
from netensemble.models.kinds import KINDS
from netensemble.models.streams import network_keys, seed_stream, uniform

ERDOS_RENYI, WATTS_STROGATZ = KINDS["erdos_renyi"], KINDS["watts_strogatz"]
BARABASI_ALBERT, GEOGRAPHICAL = KINDS["barabasi_albert"], KINDS["geographical"]
# Taken from the table, so that a new kind is tested too.
ALL = [pytest.param(x, id=kind) for kind, x in KINDS.items() if "mean_degree" in x.parameters]
BUILT_UNDIRECTED = [
    pytest.param(x, id=kind) for kind, x in KINDS.items() if "reciprocated" in x.parameters
]


@pytest.mark.parametrize("model", ALL)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("n_nodes", "degree"),
    [(3, 2), (10, 4.5), (20, 18.5), (20, 19), (21, 20), (60, 2.2), (90, 31.3)],
)
def test_networks_are_simple_and_have_the_mean_degree(model, directed, n_nodes, degree):
    given = {"n_nodes": n_nodes, "mean_degree": degree, "directed": directed}
    graphs = grow(model, 300, **given)
    size = model.size(settled(model, **given), {})
    assert graphs.directed == size.directed == directed
    assert graphs.edges.shape[1] <= size.max_edges
    adjacency = graphs.matrices()
    assert not adjacency.diagonal(axis1=1, axis2=2).any()
    assert (adjacency.sum(axis=(1, 2)) == graphs.counts * (1 if directed else 2)).all()
    degrees = adjacency.sum(axis=(1, 2)) / n_nodes
    assert degrees.mean() == pytest.approx(degree, abs=4 * stats.sem(degrees) + 1e-9)


@pytest.mark.parametrize("model", ALL)
def test_undirected_networks_may_be_very_sparse(model):
    graphs = grow(model, 300, n_nodes=200, mean_degree=0.7, directed=False)
    assert graphs.counts.mean() == pytest.approx(70, rel=0.03)


@pytest.mark.parametrize("model", ALL)
def test_each_network_of_a_batch_has_its_own_degree(model):
    values = settled(model, 2, n_nodes=80, mean_degree=4) | {"mean_degree": np.array([20.0, 4.0])}
    both = model.grow(values, {}, network_keys(0, "", {}, np.arange(2)))
    alone = grow(model, 2, n_nodes=80, mean_degree=4)
    assert both.counts[0] > 3 * both.counts[1]
    assert (both.matrices()[1] == alone.matrices()[1]).all()


@pytest.mark.parametrize("model", BUILT_UNDIRECTED)
@pytest.mark.parametrize("share", [0, 0.6, 1])
def test_the_share_of_reciprocated_edges(model, share):
    adjacency = grow(model, 100, n_nodes=100, mean_degree=8, reciprocated=share).matrices()
    assert adjacency.sum() / 100**2 == pytest.approx(8, rel=0.02)
    reversed_too = (adjacency * adjacency.transpose(0, 2, 1)).sum()
    assert reversed_too / adjacency.sum() == pytest.approx(share, abs=0.01)
    assert np.triu(adjacency).sum() / adjacency.sum() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("model", BUILT_UNDIRECTED)
def test_directed_alone_leaves_the_wiring(model):
    size = {"n_nodes": 40, "mean_degree": 5}
    both_ways = grow(model, 3, directed=True, **size)
    assert (both_ways.matrices() == grow(model, 3, **size).matrices()).all()
    assert "reciprocated" not in settled(model, directed=False, reciprocated=0.5, **size)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("p", [0.1, 0.6])
def test_erdos_renyi_has_each_network_with_its_probability(directed, p):
    n = 3 if directed else 4
    graphs = grow(ERDOS_RENYI, 20_000, n_nodes=n, mean_degree=p * (n - 1), directed=directed)
    present = graphs.matrices()[:, ~np.eye(n, dtype=bool) if directed else ~np.tri(n, dtype=bool)]
    counts = np.bincount(present @ 2 ** np.arange(6), minlength=64)
    sizes = np.bitwise_count(np.arange(64))
    assert stats.chisquare(counts, 20_000 * p**sizes * (1 - p) ** (6 - sizes)).pvalue > 1e-3


def test_the_logarithm_is_as_good_as_the_library_s():
    spacing = numba.njit(lambda p: pairs.spacing(p))
    for p in [*np.geomspace(1e-18, 0.999, 300), 1 - 2**-53]:
        assert spacing(p) == pytest.approx(-1 / np.log1p(-p), rel=2e-15)
    assert spacing(1.0) == 0


def test_watts_strogatz_without_rewiring_is_a_ring():
    adjacency = grow(WATTS_STROGATZ, 200, n_nodes=30, mean_degree=4.5, rewiring=0).matrices()
    shares = [adjacency[:, range(30), np.roll(range(30), hops)].mean() for hops in (1, 2, 3, 4)]
    assert shares == pytest.approx([1, 1, 0.25, 0], abs=0.02)


@pytest.mark.parametrize("rewiring", [0.1, 0.5, 1])
def test_watts_strogatz_agrees_with_networkx(rewiring):
    networkx = pytest.importorskip("networkx")
    ours = grow(WATTS_STROGATZ, 300, n_nodes=30, mean_degree=8, rewiring=rewiring).edges
    theirs = [
        list(networkx.watts_strogatz_graph(30, 8, rewiring, seed).edges) for seed in range(300)
    ]

    def summary(edges):
        graph = igraph.Graph(30, np.array(edges))
        return graph.transitivity_undirected(), np.var(graph.degree())

    test = stats.ttest_ind([summary(e) for e in ours], [summary(e) for e in theirs])
    assert (test.pvalue > 1e-3).all()


@pytest.mark.parametrize("density", [0.999, 0.6, 0.05, 1e-3])
def test_the_decay_gives_the_density(density):
    x, y = np.meshgrid(*[(np.arange(1500) + 0.5) / 1500] * 2)
    linked = 4 * (1 - x) * (1 - y) * np.exp(-decay_for(density) * np.hypot(x, y))
    assert linked.mean() == pytest.approx(density, rel=1e-4)


@numba.njit
def places_of(key, n_nodes):
    stream = np.empty(4, np.uint64)
    seed_stream(stream, key)
    return np.array([uniform(stream) for _ in range(2 * n_nodes)]).reshape(-1, 2)


@pytest.mark.parametrize(("n_nodes", "degree", "count"), [(30, 8, 500), (500, 6, 60)])
def test_geographical_links_fall_off_with_distance(n_nodes, degree, count):
    graphs = grow(GEOGRAPHICAL, count, n_nodes=n_nodes, mean_degree=degree)
    keys, upper = network_keys(0, "", {}, np.arange(count)), ~np.tri(n_nodes, dtype=bool)
    costs = decay_for(degree / (n_nodes - 1)) * np.array(
        [pdist(places_of(k, n_nodes)) for k in keys]
    )
    bins = np.minimum(2 * costs, 22).astype(int).ravel()
    found = np.bincount(bins, graphs.matrices()[:, upper].ravel())
    expected = np.bincount(bins, np.exp(-costs).ravel())
    assert (abs(found - expected) < 4 * np.sqrt(expected) + 1).all()


@pytest.mark.parametrize("model", ALL)
def test_large_networks_stay_sparse(model):
    graphs = grow(model, n_nodes=100_000, mean_degree=6, directed=True)
    edges = graphs.edges[0].astype(np.int64)
    assert len(np.unique(edges @ [100_000, 1])) == len(edges) == pytest.approx(600_000, rel=0.01)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mean_degree": 50}, "among 50 nodes each has at most 49"),
        ({"mean_degree": 0}, "no edges"),
        ({"n_nodes": 2}, "`n_nodes` must be from 3"),
        ({"n_nodes": 10**8}, "the limit is 200,000,000"),
        ({"rewiring": 1.5}, "`rewiring` must be from 0 to 1"),
        ({"reciprocated": -0.1}, "`reciprocated` must be from 0 to 1"),
        ({"mean_degree": 30, "reciprocated": 0}, "With directions dropped, the mean degree is 60"),
    ],
)
def test_impossible_requests(given, message):
    with pytest.raises(InputError, match=message):
        settled(WATTS_STROGATZ, **{"n_nodes": 50, "mean_degree": 6} | given)


@pytest.mark.parametrize(
    ("model", "digest"),
    [
        (ERDOS_RENYI, "ab23eadbe767"),
        (WATTS_STROGATZ, "aeffdba62c48"),
        (BARABASI_ALBERT, "604eb2d96a2b"),
        (GEOGRAPHICAL, "5231828ff1ca"),
    ],
)
def test_edges_are_pinned_to_the_stream_version(model, digest):
    edges = grow(model, n_nodes=3000, mean_degree=5, directed=True).edges
    assert hashlib.sha256(edges.astype("<i4").tobytes()).hexdigest()[:12] == digest
