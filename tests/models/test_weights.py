import json

import numpy as np
import pytest
from reference import weighted as reference

from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs
from netensemble.models.losses import LOSSES
from netensemble.models.weights import add_weights, settle_weights, weight_memory, weight_seconds

MIXED = {"weight": 0.3, "normalized_weighted_distance": -1, "distance_communicability": 2}


def distances(n_nodes):
    points = np.random.default_rng(n_nodes).random((n_nodes, 3))
    return np.linalg.norm(points[:, None] - points, axis=2)


def random_edges(n_nodes, n_edges, seed=0):
    rng = np.random.default_rng(seed)
    pairs = rng.permutation(np.argwhere(np.tri(n_nodes, k=-1)))[:n_edges]
    return rng.permuted(pairs, axis=1)


def settle(matrices=(), **values):
    floats = {"omega": 1.0} | {k: v for k, v in values.items() if k in ("alpha", "omega")}
    arrays = {name: np.array(value, float, ndmin=1) for name, value in floats.items()}
    return settle_weights(values | arrays, dict(matrices))


def grow(edge_lists, distance, start_weights=(), **values):
    n_nodes, n_start, matrices = len(distance), len(start_weights), {"distance": distance}
    if n_start:
        start = Graphs.from_lists(n_nodes, [edge_lists[0][:n_start]], False, [start_weights])
        matrices |= {"start": start.matrices()[0], "start_weights": start.matrices(True)[0]}
    graphs = Graphs.from_lists(n_nodes, edge_lists)
    return add_weights(graphs, n_start, settle(matrices, **values), matrices)


def gradient(edges, weights, distance, **values):
    """G, from the one update after the last edge. Of a step each way, one is never clipped."""
    assert weights[-1] == 1
    down, up = (
        grow([edges], distance, weights[:-1], alpha=1, maximize=maximize, **values).weights[0]
        for maximize in (False, True)
    )
    return np.where(up > down, up - weights, weights - down)


def check_gradient(edges, weights, distance, loss, omega):
    dense = Graphs.from_lists(len(distance), [edges], False, [weights]).matrices(True)[0]
    expected = reference.gradient(dense, edges, distance, loss, omega)
    found = gradient(edges, weights, distance, loss=loss, omega=omega)
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-10)


def test_the_worked_example():
    x = np.array([0.0, 1, 3, 6, 10])
    edges, weights = np.array([[0, 1], [1, 2], [0, 2], [2, 3]]), np.array([1, 0.5, 2, 1])
    found = gradient(
        edges, weights, abs(x[:, None] - x), loss="distance_communicability", omega=0.9
    )
    np.testing.assert_allclose(found[[0, 3]], [-0.3305, 0.4983], atol=5e-5)


@pytest.mark.parametrize("omega", [0.3, 0.9, 1, 1.1, 2])
@pytest.mark.parametrize("loss", [*LOSSES, MIXED], ids=str)
def test_gradient_with_isolated_nodes_and_zero_weights(loss, omega):
    # 37 nodes span two blocks of columns. Node 35 has strength 0, and node 36 no edge.
    edges = np.vstack([[[35, 3]], random_edges(35, 40)])
    weights = np.random.default_rng(1).uniform(0.1, 3, len(edges))
    weights[[0, 5, 11, 17]], weights[-1] = 0, 1
    check_gradient(edges, weights, distances(37), loss, omega)


@pytest.mark.parametrize("omega", [0.1, 0.9, 1.05])
@pytest.mark.parametrize("closing", [0, 1e-30, 1])
def test_gradient_where_tiny_communicabilities_matter(closing, omega):
    # The ends of this chain are 39 hops apart, but for the edge that closes it.
    edges = np.array([[39, 0], *zip(range(39), range(1, 40), strict=True)])
    weights = np.r_[closing, np.ones(39)]
    check_gradient(edges, weights, distances(40), "distance_communicability", omega)


@pytest.mark.parametrize("loss", [name for name in LOSSES if name.startswith("normalized")])
def test_tied_maxima_share_the_gradient(loss):
    edges = np.array([[0, 1], [1, 2], [2, 3], [6, 4], [5, 7], [7, 4]])  # two equal chains
    check_gradient(edges, np.ones(6), 1 - np.eye(8), loss, 0.9)


@pytest.mark.parametrize("loss", [*LOSSES, MIXED], ids=str)
def test_growth_follows_the_definition(loss):
    edges, distance, start = random_edges(9, 12), distances(9), [0.2, 0, 3]
    options = {"loss": loss, "alpha": 0.05, "omega": 0.9}
    found = grow([edges], distance, start, weight_bounds=[0.1, 1.2], weight_updates=2, **options)
    expected = reference.replay(edges, start, distance, loss, 0.05, 0.9, (0.1, 1.2), updates=2)
    np.testing.assert_allclose(found.weights[0], expected, atol=1e-10)


def test_an_edge_at_weight_zero_stays_wired_and_can_return():
    edges, distance = random_edges(6, 5), distances(6)
    shrunk = grow([edges], distance, loss="weight", alpha=0.3)
    np.testing.assert_allclose(shrunk.weights[0], [0, 0, 0.1, 0.4, 0.7])
    assert shrunk.matrices().sum() == 10
    grown = grow([edges], distance, [0], loss="weight", alpha=0.5, maximize=True)
    np.testing.assert_allclose(grown.weights[0], [2, 3, 2.5, 2, 1.5])


def test_a_network_does_not_depend_on_its_batch():
    lists = [random_edges(40, count, seed) for seed, count in enumerate([70, 3, 0, 45])]
    alphas, omegas = [0.01, 0.3, 0.1, 0.02], [0.9, 1, 1, 1.5]
    options = {"loss": MIXED, "weight_bounds": [0.01, None]}
    together = grow(lists, distances(40), alpha=alphas, omega=omegas, **options).weights
    for edges, alpha, omega, found in zip(lists, alphas, omegas, together, strict=True):
        alone = grow([edges], distances(40), alpha=alpha, omega=omega, **options).weights[0]
        np.testing.assert_array_equal(found, np.pad(alone, (0, 70 - len(edges))))


def test_divergence_is_marked_and_spares_the_other_networks():
    lists, distance = [random_edges(12, 40)] * 2, distances(12)
    loss = {"weight": 1, "communicability": 1e-3}
    climbed = grow(lists, distance, loss=loss, alpha=[1, 1e-4], omega=3, maximize=True)
    assert climbed.diverged.tolist() == [True, False]
    assert np.isnan(climbed.weights[0]).all()
    assert grow(lists, distance, loss="weight", alpha=[1, 0.1]).diverged.tolist() == [True, False]


@pytest.mark.parametrize("omega", [0.5, 0.9])
@pytest.mark.parametrize("loss", LOSSES)
def test_large_steps_give_no_nan(loss, omega):
    found = grow([random_edges(30, 90)], 150 * distances(30), loss=loss, alpha=0.1, omega=omega)
    assert np.isfinite(found.weights).all()


def test_the_order_of_a_table_has_no_effect():
    options = {"edge_lists": [random_edges(9, 20)], "distance": distances(9), "alpha": 0.01}
    table = dict.fromkeys(LOSSES, 0.7)
    forward, backward = (grow(loss=t, **options) for t in (table, dict(reversed(table.items()))))
    np.testing.assert_array_equal(forward.weights, backward.weights)


def test_settled_values_are_strict_json():
    assert settle() == {}
    settled = settle(loss="weight", alpha=0.1, weight_bounds=[0, np.inf])
    plain = {name: value for name, value in settled.items() if name not in ("alpha", "omega")}
    assert json.loads(json.dumps(plain, allow_nan=False)) == {
        "loss": "weight",
        "maximize": False,
        "weight_bounds": [0, None],
        "weight_updates": 1,
    }


def test_communicability_is_planned_as_the_costly_loss():
    cheap, costly = (settle(loss=loss, alpha=0.1) for loss in ("weight", MIXED))
    assert weight_seconds(costly, 90, 400) > 50 * weight_seconds(cheap, 90, 400) > 0
    assert weight_memory(costly, 90) > weight_memory(cheap, 90) > 0


START = 1 - np.eye(2)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"loss": None}, "`alpha` belongs to the weighted model"),
        ({"loss": None, "alpha": None, "omega": 0.9}, "`omega` belongs"),
        ({"loss": None, "alpha": None, "matrices": {"start_weights": START}}, "`start_weights` b"),
        ({"loss": "normalised_weight"}, "Did you mean 'normalized_weight'"),
        ({"loss": {}}, "`loss` is empty"),
        ({"loss": {"weight": np.nan}}, "must be finite"),
        ({"alpha": None}, "`alpha` is missing"),
        ({"alpha": [0.1, -0.1]}, "set `maximize`"),
        ({"omega": [0, 1]}, "`omega` must be above 0"),
        ({"weight_updates": 0}, "`weight_updates` must be at least 1"),
        ({"weight_bounds": [-1, 1]}, "0 ≤ low < high"),
        ({"weight_bounds": [2, 1]}, "0 ≤ low < high"),
        ({"weight_bounds": [1]}, "0 ≤ low < high"),
        ({"matrices": {"start_weights": START}}, "give `start` too"),
        ({"matrices": {"start": START, "start_weights": np.ones((3, 3))}}, "has shape"),
        ({"matrices": {"start": START, "start_weights": -START}}, "at least 0"),
        ({"matrices": {"start": START, "start_weights": np.triu(START)}}, "not symmetric"),
    ],
)
def test_bad_parameters_are_refused(values, message):
    values = {"loss": "weight", "alpha": 0.1} | values
    with pytest.raises(InputError, match=message):
        settle(**{name: value for name, value in values.items() if value is not None})
