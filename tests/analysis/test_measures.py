import igraph as ig
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import slow_measures as slow

from netensemble.analysis.measures import (
    MEASURES,
    Measured,
    check_measures,
    custom_measure,
    measure_seconds,
)
from netensemble.analysis.measures.small_world import control_networks
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs

KITE = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4)]
SPLIT = [(0, 1), (1, 2), (3, 4)]
LOSS = {"loss": "distance_communicability", "omega": 0.9}


def one(n_nodes, edges, directed=False, weights=None, **more):
    edges, weights = np.reshape(edges, (-1, 2)), None if weights is None else [weights]
    return Measured(Graphs.from_lists(n_nodes, [edges], directed, weights), **more)


def from_igraph(graph, weights=None):
    return one(graph.vcount(), graph.get_edgelist(), graph.is_directed(), weights)


def random_edges(n_nodes, n_edges, directed, rng):
    pairs = np.argwhere(~np.eye(n_nodes, dtype=bool) if directed else np.tri(n_nodes, k=-1))
    edges = rng.permutation(pairs)[:n_edges]
    return edges if directed else rng.permuted(edges, axis=1)


def random_graph(n_nodes, n_edges, directed):
    edges = random_edges(n_nodes, n_edges, directed, np.random.default_rng(n_edges))
    return ig.Graph(n_nodes, edges.tolist(), directed=directed)


GRAPHS = {
    "empty": ig.Graph(5),
    "star": ig.Graph.Star(70),
    "full": ig.Graph.Full(33),
    "path": ig.Graph.Ring(150, circular=False),
    "cycle": ig.Graph.Ring(65, directed=True),
    "tree": ig.Graph.Tree(40, 3, mode="out"),
    "split": ig.Graph(6, SPLIT),
    "grid": ig.Graph.Lattice([9, 15], circular=False),
    **{
        f"{n}-{m}-{'directed' if directed else 'undirected'}": random_graph(n, m, directed)
        for n, m in [(3, 2), (32, 40), (64, 50), (97, 400), (129, 140), (140, 3000)]
        for directed in (False, True)
    },
}
each_graph = pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)


def assert_agrees_with_igraph(graph):
    measured, links = from_igraph(graph), graph.as_undirected()
    expected = {
        "degree": graph.degree(),
        "in_degree": graph.indegree(),
        "out_degree": graph.outdegree(),
        "density": graph.density(),
        "mean_degree": np.mean(graph.outdegree()),
        "clustering": links.transitivity_local_undirected(mode="zero"),
        "mean_clustering": links.transitivity_avglocal_undirected(mode="zero"),
        "betweenness": (betweenness := graph.betweenness()),
        "mean_betweenness": np.mean(betweenness),
        "closeness": graph.harmonic_centrality(mode="out"),
        "path_length": graph.average_path_length(),
        "shortest_paths": (hops := np.array(graph.distances())),
        "reachable": np.isfinite(hops[hops > 0]).mean(),
        "global_efficiency": (1 / hops[hops > 0]).mean(),
    }
    for name in "in", "out":
        degrees = graph.degree(mode=name)
        expected[f"{name}_assortativity"] = graph.assortativity(degrees) if any(degrees) else np.nan
    if graph.is_directed():
        share, density = graph.reciprocity(), graph.density()
        expected["reciprocity"] = (share - density) / (1 - density)
        expected["min_reciprocity"] = -density / (1 - density)
    for name, value in expected.items():
        assert_allclose(measured[name][0], value, rtol=1e-10, atol=1e-12, err_msg=name)
    assert_array_equal(measured["betweenness"][0] == 0, np.equal(betweenness, 0))


@each_graph
def test_binary_measures_agree_with_igraph(graph):
    assert_agrees_with_igraph(graph)


@pytest.mark.parametrize("name", ["cat52", "macaque47", "canton", "kyeburn", "roget"])
def test_real_directed_networks_agree_with_igraph(data, name):
    matrix = np.loadtxt(data / "directed" / f"{name}.csv", delimiter=",")
    graph = ig.Graph(len(matrix), np.argwhere(matrix).tolist(), directed=True)
    assert_agrees_with_igraph(graph)
    assert_allclose(from_igraph(graph)["activity"][0], slow.activity(matrix), atol=1e-12)


def test_more_nodes_than_one_search_holds():
    assert_agrees_with_igraph(random_graph(1100, 1500, True))
    thin = ig.Graph.Ring(700, directed=True)
    thin.add_edges([(600, 3), (5, 9)])
    assert_agrees_with_igraph(thin)
    wheel = ig.Graph.Ring(600) + 1 + [(600, node) for node in range(600)]
    expected = slow.efficiency(np.array(ig.Graph.Ring(600).get_adjacency().data))
    assert from_igraph(wheel)["local_efficiency"][0, 600] == pytest.approx(expected)


def test_clustering_of_a_large_network_with_hubs():
    graph = ig.Graph.Star(5000) + [(node, node + 1) for node in range(1, 4000)] + [(7, 9), (9, 11)]
    expected = graph.transitivity_local_undirected(mode="zero")
    assert_allclose(from_igraph(graph)["clustering"][0], expected)


@each_graph
def test_other_binary_measures_agree_with_their_definitions(graph):
    measured = from_igraph(graph)
    a = measured.graphs.matrices(weighted=True)[0]
    assert_allclose(measured["local_efficiency"][0], slow.local_efficiency(a))
    assert_allclose(measured["mean_matching"][0], slow.mean_matching(a))
    rings = [measured[name][0] for name in ("hierarchical_clustering", "convergence_ratio")]
    assert_allclose(rings, slow.ring_measures(a))
    assert_allclose(measured["activity"][0], slow.activity(a) if a.any() else np.nan, atol=1e-12)


@each_graph
@pytest.mark.parametrize("spread", ["wide", "tied"])
def test_weighted_measures(graph, spread):
    rng, count = np.random.default_rng(0), graph.ecount()
    weights = rng.lognormal(3, 2, count) if spread == "wide" else 10 / rng.integers(1, 4, count)
    measured = from_igraph(graph, weights)
    lengths = (1 / weights).tolist() or None
    assert_allclose(measured["weighted_betweenness"][0], graph.betweenness(weights=lengths))
    assert_allclose(measured["strength"][0], graph.strength(weights=weights.tolist() or None))
    if not graph.is_directed():
        w = measured.graphs.matrices(weighted=True)[0]
        assert_allclose(measured["weighted_clustering"][0], slow.weighted_clustering(w))
        assert_allclose(measured["communicability"][0], slow.communicability(w), atol=1e-12)


def test_kite_and_split():
    kite, split = one(5, KITE), one(6, SPLIT)
    assert_array_equal(kite["betweenness"], [[0, 0, 4, 3, 0]])
    assert_array_equal(kite["clustering"], [[1, 1, 1 / 3, 0, 0]])
    names = ["path_length", "global_efficiency", "central_point_dominance"]
    assert_allclose([kite[name][0] for name in names], [1.7, 43 / 60, 13 / 24])
    assert_allclose([split[name][0] for name in names[:2]], [1.25, 7 / 30])


@pytest.mark.parametrize("mode", ["undirected", "mutual"])
def test_a_star_is_wholly_dominated(mode):
    assert from_igraph(ig.Graph.Star(9, mode))["central_point_dominance"] == pytest.approx(1)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_weighted_clustering_at_any_scale(scale):
    measured = one(4, KITE[:4], weights=scale * np.array([1000, 125, 8, 500]))
    assert_allclose(measured["weighted_clustering"], [[0.1, 0.1, 1 / 30, 0]])


def test_path_counts_beyond_float32():
    """Layers of seven nodes, each joined to all of the next but one: 6^k paths across k layers."""
    pairs = [(i, j) for i in range(7) for j in range(7) if i != j]
    edges = [(7 * layer + i, 7 * layer + 7 + j) for layer in range(14) for i, j in pairs]
    assert_agrees_with_igraph(ig.Graph(105, edges[1:]))


def test_path_counts_beyond_64_bits():
    grid = from_igraph(ig.Graph.Lattice([50, 50], circular=False))
    for name in "betweenness", "weighted_betweenness":
        assert grid[name].max() == pytest.approx(90107.698637, abs=1e-6)


def test_an_edge_of_weight_zero_is_wired_but_carries_no_path():
    measured = one(5, KITE, weights=[1, 0, 1, 1, 0])
    assert_array_equal(measured["weighted_betweenness"], [[0, 2, 2, 0, 0]])
    assert_array_equal(measured["degree"], [[2, 2, 3, 2, 1]])
    assert measured["zero_weights"] == 0.4


def test_lengths_that_vanish_in_a_sum_still_count():
    path = [(0, 1), (1, 2), (2, 3), (3, 4)]
    measured = one(5, path, weights=[1, 1e-30, 1, 1])
    assert_allclose(measured["weighted_betweenness"], [[0, 3, 4, 3, 0]])


def test_edge_lengths_and_loss():
    x = np.array([0, 1, 3, 6, 10.0])
    edges, weights = [(0, 1), (1, 2), (0, 2), (2, 3)], [1, 0.5, 2, 1]
    measured = one(5, edges, weights=weights, distance=abs(x - x[:, None]), values=LOSS)
    assert_array_equal(measured["edge_length"], [[1, 2, 3, 3]])
    assert_allclose(measured["mean_edge_length"], [[2, 1.5, 8 / 3, 3, 0]])
    assert measured["loss"] == pytest.approx(13.8523, abs=1e-4)


@pytest.mark.parametrize("chords", [3, 3000], ids=["slow mixing", "fast mixing"])
def test_activity_is_stationary_on_large_networks(chords):
    ring = [(node, (node + 1) % 1500) for node in range(1500)]
    edges = np.unique([*ring, *random_edges(1500, chords, True, np.random.default_rng(1))], axis=0)
    measured = one(1500, edges, directed=True)
    activity, out = measured["activity"][0], measured["out_degree"][0]
    assert activity.sum() == pytest.approx(1)
    assert_allclose(np.bincount(edges[:, 1], (activity / out)[edges[:, 0]]), activity, rtol=1e-9)
    for name in "degree", "in_degree", "out_degree":
        expected = np.corrcoef(activity, measured[name][0])[0, 1]
        assert measured[f"activity_{name}_correlation"] == pytest.approx(expected)


@pytest.mark.parametrize("n_nodes", [12, 160, 161])
def test_activity_with_dead_ends_and_closed_parts(n_nodes):
    rng = np.random.default_rng(n_nodes)
    edges = [random_edges(n_nodes, round(k * n_nodes), True, rng) for k in np.linspace(0.5, 3, 12)]
    for at in range(0, len(edges), 2):  # close two pairs of nodes, anywhere in the order
        a, b, c, d = closed = rng.permutation(n_nodes)[:4]
        kept = edges[at][~np.isin(edges[at][:, 0], closed)]
        edges[at] = np.concatenate([kept, [(a, b), (b, a), (c, d), (d, c)]])
    graphs = Graphs.from_lists(n_nodes, edges, True)
    expected = [slow.activity(matrix) for matrix in graphs.matrices()]
    assert_allclose(Measured(graphs)["activity"], expected, atol=1e-11)


@pytest.mark.parametrize("order", [1, -1])
def test_activity_of_the_least_visited_node_that_a_small_network_can_have(order):
    """Each node leads to the next, and back to all before it."""
    nodes = np.arange(160)[::order]
    edges = nodes[np.argwhere(np.tri(160, k=1) - np.eye(160))]
    measured = one(160, edges, directed=True)
    activity, out = measured["activity"][0], measured["out_degree"][0]
    assert 0 < activity[nodes[-1]] < 1e-280 and activity.sum() == pytest.approx(1)
    assert_allclose(np.bincount(edges[:, 1], (activity / out)[edges[:, 0]]), activity, rtol=1e-12)


def test_small_worldness():
    graph = ig.Graph.Lattice([30], nei=3)
    graph.add_edges([(0, 15), (5, 20)])
    weights = np.random.default_rng(0).uniform(1, 9, graph.ecount())
    measured = from_igraph(graph, weights)
    (controls,) = control_networks(30, len(weights), False, np.sort(weights))
    matrices = np.concatenate([measured.graphs.matrices(True), controls.matrices(True)])
    assert_array_equal(np.count_nonzero(matrices, axis=(1, 2)), [2 * len(weights)] * 101)
    for name, ws in ("small_worldness", np.sign(matrices)), ("weighted_small_worldness", matrices):
        c = np.array([np.mean(slow.weighted_clustering(w)) for w in ws])
        length = np.array([slow.weighted_path_length(w) for w in ws])
        expected = (c[0] / c[1:].mean()) / (length[0] / length[1:].mean())
        assert measured[name] == pytest.approx(expected)


@pytest.mark.parametrize("directed", [False, True])
def test_controls_favour_no_pair(directed):
    (controls,) = control_networks(6, 10, directed)
    counts = controls.matrices().sum(axis=0)[~np.eye(6, dtype=bool)]
    assert abs(counts - 100 * 10 / (30 if directed else 15)).max() < 4 * np.sqrt(100 * 2 / 9)


def names_for(directed):
    return [name for name, m in MEASURES.items() if not (directed and m.undirected_only)]


@pytest.mark.parametrize("directed", [False, True])
def test_no_measure_depends_on_its_batch(directed):
    rng = np.random.default_rng(2)
    edges = [random_edges(37, count, directed, rng) for count in (90, 0, 200, 1, 90)]
    graphs = Graphs.from_lists(37, edges, directed, [rng.random(len(e)) for e in edges])
    given = rng.random((37, 37)), LOSS
    whole = Measured(graphs, *given)
    for name in names_for(directed):
        sizes = {"node": 37, "source": 37, "target": 37, "step": 200}
        assert whole[name].shape == (5, *(sizes[dim] for dim in MEASURES[name].dims))
        assert whole[name].dtype == np.float64
        for network, count in enumerate(graphs.counts):
            alone = Measured(graphs[network : network + 1].first(count), *given)[name][0]
            together = whole[name][network]
            assert_array_equal(together[:count] if name == "edge_length" else together, alone, name)
        assert_array_equal(whole.first(50)[name], Measured(graphs.first(50), *given)[name], name)
    assert np.isnan(whole["edge_length"][3, 1:]).all()


@pytest.mark.parametrize("n_nodes", [1, 2])
@pytest.mark.parametrize("directed", [False, True])
def test_the_smallest_networks_raise_nothing(n_nodes, directed):
    edges = [(0, 1)][: n_nodes - 1]
    measured = one(n_nodes, edges, directed, [2.0] * len(edges), distance=np.ones((n_nodes,) * 2))
    for name in set(names_for(directed)) - {"loss"}:
        assert len(measured[name]) == 1


def test_diverged_weights_give_nan():
    weights = [[1, 2, 3, 4, 5], [1, np.nan, 1, 1, 1], [np.inf, 1, 1, 1, 1], [0, 0, 0, 0, 0]]
    graphs = Graphs.from_lists(5, [np.array(KITE)] * 4, False, np.array(weights))
    measured = Measured(graphs, np.ones((5, 5)), LOSS)
    for name, measure in MEASURES.items():
        if measure.uses_weights and name != "zero_weights":
            assert np.isnan(measured[name][1:]).all(), name
            assert np.isfinite(measured[name][0]).all(), name
    assert_array_equal(measured["zero_weights"], [0, np.nan, np.nan, 1])


def test_a_users_own_measures():
    functions = {"edges": lambda a: a.sum() / 2, "k": lambda a: a.sum(1), "two": lambda a: a @ a}
    custom = {name: custom_measure(function) for name, function in functions.items()}
    assert [m.dims for m in custom.values()] == [(), ("node",), ("source", "target")]
    measured = one(5, KITE, custom=custom)
    assert measured["edges"] == 5
    assert_array_equal(measured["k"], measured["degree"])
    assert_array_equal(measured["two"][0].diagonal(), measured["degree"][0])


@pytest.mark.parametrize("function", [lambda a: None, lambda a: a[:3], lambda a: "three"])
def test_an_own_measure_must_return_numbers(function):
    with pytest.raises(InputError, match="must always return one number"):
        custom_measure(function)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("betweeness", {}, "Did you mean 'betweenness'"),
        ("edge_length", {"has_distance": False}, "Give `distance`"),
        ("communicability", {"directed": True}, "undirected networks only"),
        ("loss", {"weighted": False}, "weighted model"),
        ("shortest_paths", {"n_nodes": 10**6}, "limited to 5,000 nodes"),
        ("degree", {"custom": {"degree": custom_measure(np.sum)}}, "another name"),
    ],
)
def test_impossible_measures_are_refused(name, change, message):
    facts = {"n_nodes": 90, "directed": False, "weighted": True, "has_distance": True}
    check_measures(MEASURES, **facts)
    with pytest.raises(InputError, match=message):
        check_measures([name], **facts | change)


def test_the_time_estimate_grows_with_the_work():
    assert 0 < measure_seconds(["degree"], 90, 400) < measure_seconds(["betweenness"], 90, 400)
    assert measure_seconds(["own"], 90, 400) < measure_seconds(["own"], 900, 4000)
