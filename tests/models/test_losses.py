import numba
import numpy as np
import pytest
from reference import weighted as reference
from scipy.linalg import expm

from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs
from netensemble.models.lane_power import power_of_positive
from netensemble.models.losses import LOSSES, communicability, loss_values
from netensemble.models.simd import load, store


def random_weights(n_nodes, density, seed=0):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.lognormal(0, 3, (n_nodes,) * 2) * (rng.random((n_nodes,) * 2) < density), 1)
    return upper + upper.T


@pytest.mark.parametrize(("n_nodes", "density"), [(1, 1), (5, 0), (32, 1), (70, 0.03)])
@pytest.mark.parametrize("weighted", [False, True])
def test_communicability_is_the_matrix_exponential(n_nodes, density, weighted):
    stack = np.array([random_weights(n_nodes, density, seed) for seed in range(3)])
    found = communicability(Graphs.from_matrices(stack, weighted=weighted))
    for weights, matrix in zip(stack if weighted else 1.0 * (stack > 0), found, strict=True):
        roots = np.sqrt(np.maximum(weights.sum(axis=1), 1e-300))
        np.testing.assert_allclose(matrix, expm(weights / np.outer(roots, roots)), atol=1e-14)
        np.testing.assert_allclose(matrix, reference.communicability(weights), rtol=1e-12)
        np.testing.assert_array_equal(matrix, matrix.T)


def test_the_far_ends_of_a_chain_keep_their_precision():
    chain = np.eye(60, k=1) + np.eye(60, k=-1)
    found = communicability(Graphs.from_matrices(chain[None]))[0]
    assert 0 < found[0, -1] < 1e-90
    np.testing.assert_allclose(found, reference.communicability(chain), rtol=1e-12)


def test_the_worked_example():
    x, edges = np.array([0, 1, 3, 6, 10]), np.array([[0, 1], [1, 2], [0, 2], [2, 3]])
    graphs = Graphs.from_lists(5, [edges], weight_lists=[np.array([1, 0.5, 2, 1])])
    values = {"loss": "distance_communicability", "omega": np.array([0.9])}
    assert loss_values(graphs, values, abs(x[:, None] - x))[0] == pytest.approx(13.8523, abs=5e-5)


@pytest.mark.parametrize(
    "loss", [*LOSSES, {"weight": 2, "normalized_communicability": -1}], ids=str
)
def test_loss_values_follow_the_definition(loss):
    stack = np.array([random_weights(12, density) for density in (0.2, 0.5, 0)])
    distance, omegas = random_weights(12, 1, seed=1), np.array([0.9, 1, 2])
    graphs = Graphs.from_matrices(stack, weighted=True)
    expected = [reference.loss(w, distance, loss, o) for w, o in zip(stack, omegas, strict=True)]
    found = loss_values(graphs, {"loss": loss, "omega": omegas}, distance)
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("loss", ["communicability", "normalized_weight"])
def test_diverged_weights_give_nan(loss):
    weights = [np.array([np.nan]), np.ones(1)]
    graphs = Graphs.from_lists(3, [np.array([[0, 1]])] * 2, weight_lists=weights)
    assert np.isnan(loss_values(graphs, {"loss": loss}, None)).tolist() == [True, False]


def test_what_cannot_be_computed_is_refused():
    arc = [np.array([[0, 1]])]
    with pytest.raises(InputError, match="undirected"):
        communicability(Graphs.from_lists(2, arc, directed=True))
    with pytest.raises(InputError, match="needs distances"):
        loss_values(Graphs.from_lists(2, arc), {"loss": "weighted_distance"}, None)
    with pytest.raises(InputError, match="`loss` is missing"):
        loss_values(Graphs.from_lists(2, arc), {}, None)


def test_powers_in_lanes_agree_with_numpy():
    @numba.njit
    def powers(x, p):
        out = np.empty_like(x)
        for at in range(0, len(x), 8):
            store(out, at, power_of_positive(load(x, at, 8), p))
        return out

    x = np.r_[np.geomspace(1e-300, 1e300, 4000), np.linspace(0.5, 2, 4000)]
    for p in (-0.9, -0.1, 0.05, 1.0, 2.5):
        with np.errstate(over="ignore"):
            expected = np.where(x**p < 2**1023.5, x**p, np.inf)
        np.testing.assert_allclose(powers(x, p), expected, rtol=3e-13, atol=1e-307)
        np.testing.assert_allclose(powers(x[4000:], p), x[4000:] ** p, rtol=2e-15)
        assert not powers(np.zeros(8), p).any()
