import pickle
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from reference import brains, gnm

import netensemble as ne
from netensemble.models.rules import RULES
from netensemble.models.streams import STREAM_VERSION

LINE = abs(np.subtract.outer([0.0, 1, 3], [0.0, 1, 3]))
D = brains.distances(20)
PLAIN = {"distance": D, "n_edges": 40, "rule": "matching", "eta": -2, "gamma": 0.3}


def edges(**changes):
    return ne.generate(**PLAIN | changes).edges


@pytest.mark.parametrize("rule", [{"rule": "spatial"}, {"rule": "matching", "gamma": -80}])
def test_the_first_edge_on_a_line(rule):
    grown = ne.generate(distance=LINE, n_edges=3, eta=-1, replicates=40_000, **rule)
    shares = np.bincount(grown.edges.values[:, 0].sum(axis=1))[1:] / 40_000
    np.testing.assert_allclose(shares, [6 / 11, 2 / 11, 3 / 11], atol=0.008)
    assert (grown.adjacency.values == 1 - np.eye(3)).all()
    exact = ne.wiring_probabilities(np.zeros((3, 3)), distance=LINE, eta=-1, **rule)
    np.testing.assert_allclose(2 * exact[np.triu_indices(3, 1)], [6 / 11, 2 / 11, 3 / 11])


def test_a_start_network_is_kept_and_not_altered():
    start, distance = brains.from_edges(3, [(0, 1)]), LINE.copy()
    grown = ne.generate(
        distance=distance, start=start, n_edges=2, rule="spatial", eta=-1, replicates=40_000
    )
    assert (grown.edges.values[:, 0] == [0, 1]).all()
    assert (grown.edges.values[:, 1] == [1, 2]).all(axis=1).mean() == pytest.approx(
        3 / 5, abs=0.008
    )
    assert start.sum() == 2 and (distance == LINE).all()


@pytest.mark.parametrize("rule", RULES)
def test_affinity_and_probabilities_follow_the_formulas(rule):
    A = brains.network(D, 50)
    np.testing.assert_allclose(ne.affinity(A, rule), gnm.affinity(A, rule) * (1 - np.eye(20)))
    values = {"distance": D, "rule": rule, "eta": -7, "gamma": 7}
    P = ne.wiring_probabilities(A, **values)
    np.testing.assert_allclose(
        2 * P[np.triu_indices(20, 1)], gnm.probabilities(A[None], **values)[0]
    )
    assert P.sum() == pytest.approx(1)


@pytest.mark.parametrize("form", [{}, {"form": "additive", "beta": 2, "delta": 3}])
def test_probabilities_with_every_factor(form):
    A, S, xyz = brains.network(D, 50), np.corrcoef(D), brains.coordinates(20)
    values = {"distance": D, "rule": "matching", "eta": -2, "gamma": 1, "lam": 2, **form}
    values |= {"similarity": S, "similarity_shift": 1, "zeta": 1.5}
    wave = {"origin": [5, 6, 7.5], "sigma": 30, "n_edges": 80, "coordinates": xyz}
    P = ne.wiring_probabilities(A, step=50, **values, **wave)
    H = gnm.wave(np.linalg.norm(xyz - [5, 6, 7.5], axis=1), 30, 80)[50]
    np.testing.assert_allclose(
        2 * P[np.triu_indices(20, 1)], gnm.probabilities(A[None], H, **values)[0]
    )


def test_a_network_depends_on_its_own_values_alone():
    swept = edges(
        rule=["spatial", "matching"],
        eta=[-3, -2],
        gamma=[0.3, 1],
        offset=[1e-5, 1e-6],
        replicates=3,
    )
    assert swept.dims == ("rule", "eta", "gamma", "offset", "replicate", "step", "end")
    own = swept.sel(rule="matching", eta=-2, gamma=0.3, offset=1e-6)
    assert (own[:2].values == edges(replicates=2).values).all()
    assert (own[0].values != own[1].values).any()
    assert (edges(seed=1).values != edges().values).any()
    assert (edges(tag="other").values != edges().values).any()
    spatial = swept.sel(rule="spatial", eta=-2, replicate=0)
    assert (spatial.values == edges(rule="spatial", gamma=None).values).all()


def test_a_longer_growth_continues_a_shorter_one():
    assert (edges(n_edges=90).values[:, :40] == edges().values).all()
    frames = np.random.default_rng(0).random((90, 1, 1)) * D
    timed = {"heterochrony": frames, "lam": 1}
    assert (edges(n_edges=90, **timed).values[:, :40] == edges(**timed).values).all()


def test_the_unit_of_distance_has_no_effect_under_the_power_law():
    assert (edges(distance=D / 1000, replicates=50).values == edges(replicates=50).values).all()


def test_types_of_parameters_do_not_matter():
    for eta in -2.0, np.float32(-2), np.int64(-2), np.array(-2), "-2":
        assert (edges(eta=eta).values == edges().values).all()
    assert (edges(gamma=-0.0).values == edges(gamma=0).values).all()
    assert (edges(gamma=np.float32(0.3), n_edges=np.int16(40)).values == edges().values).all()
    assert (edges(offset=1e-6, distance_transform="powerlaw").values == edges().values).all()


def test_ranges_agree_on_the_points_they_share():
    coarse = edges(eta={"start": -0.7, "stop": 0.7, "num": 15})
    fine = edges(eta={"start": -2.1, "stop": 0.7, "num": 57})
    xr.testing.assert_equal(fine.sel(eta=coarse.eta), coarse)
    assert coarse.eta.values.tolist() == [step / 10 for step in range(-7, 8)]


def test_edge_lists_are_pinned_to_the_stream_version():
    grid = abs(np.subtract.outer(np.arange(20) ** 2, np.arange(20) ** 2))
    pinned = [
        ({}, [[4, 8], [0, 7], [2, 14]]),
        ({"rule": "clustering_mean", "seed": 7}, [[2, 5], [4, 7], [6, 14]]),
        ({"form": "additive", "beta": 2}, [[5, 10], [5, 16], [6, 19]]),
        ({"lam": 1, "origin": 0, "sigma": 50}, [[0, 10], [4, 7], [12, 13]]),
    ]
    assert STREAM_VERSION == 1
    for changes, expected in pinned:
        assert edges(distance=grid, **changes).values[0, -3:].tolist() == expected


def test_other_processes_and_global_random_state_change_nothing():
    script = (
        "import numpy as np, netensemble as ne; np.random.seed(5); np.random.random(9);"
        "d = abs(np.subtract.outer(*[np.arange(9.)] * 2));"
        "print(ne.generate(distance=d, n_edges=9, rule='spatial', eta=-1).edges.values.tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    distance = abs(np.subtract.outer(*[np.arange(9.0)] * 2))
    assert printed.strip() == str(
        edges(distance=distance, n_edges=9, rule="spatial", eta=-1).values.tolist()
    )


def test_networks_of_different_sizes_are_padded():
    grown = ne.generate(**PLAIN | {"n_edges": [10, 30]})
    assert (grown.edges.sel(n_edges=10)[0, 10:] == grown.edges.attrs["_FillValue"]).all()
    assert grown.adjacency.sum(("source", "target")).values.ravel().tolist() == [20, 60]
    assert grown.adjacency.chunks and grown.eta.item() == -2
    xr.testing.assert_identical(pickle.loads(pickle.dumps(grown)), grown)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rule": "matchng"}, "Did you mean 'matching'"),
        ({"gama": 1}, "Did you mean 'gamma'"),
        ({"kind": "gmn"}, "Unknown kind"),
        ({"eta": None}, "`eta` is missing"),
        ({"gamma": None}, "`gamma` is missing"),
        ({"distance": None}, "`distance` is missing"),
        ({"n_edges": None}, "`n_edges` is missing"),
        ({"eta": float("nan")}, "`eta` must be a finite"),
        ({"eta": "steep"}, "`eta` is 'steep'"),
        ({"eta": True}, "`eta` cannot be true"),
        ({"eta": []}, "empty list"),
        ({"eta": [1, 1.0]}, "twice"),
        ({"eta": {"start": 0, "stop": 1}}, "needs `num`"),
        ({"eta": {"start": 0, "stop": 1, "nmu": 3}}, "Did you mean 'num'"),
        ({"n_edges": 191}, "only 190 pairs"),
        ({"n_edges": 2.5}, "`n_edges` is 2.5"),
        ({"start": brains.from_edges(20, [(0, 1), (1, 2)]), "n_edges": 1}, "already has 2"),
        ({"start": np.zeros((5, 5))}, "5 nodes"),
        ({"distance": np.where(D[2, 7] == D, 0, D)}, "nodes 2 and 7.*exponential"),
        ({"distance": np.where(D[2, 7] == D, np.nan, D)}, "nan at row 3, column 8"),
        ({"distance": D[:5]}, "square"),
        ({"offset": 0}, "`offset` must be"),
        ({"distance_transform": "exp"}, "'powerlaw' or 'exponential'"),
        ({"replicates": 0}, "`replicates`"),
        ({"beta": 1}, 'without form = "additive"'),
        ({"form": "additive"}, "`beta` is missing"),
        ({"form": "additive", "beta": -1}, "at least 0"),
        ({"similarity": np.corrcoef(D), "zeta": 1}, "similarity_shift = 1"),
        ({"zeta": 1}, "`similarity` is missing"),
        ({"lam": 1}, "either `heterochrony`"),
        ({"origin": 0, "sigma": 1}, "`lam` is missing"),
        ({"lam": 1, "origin": 20, "sigma": 1}, "from 0 to 19"),
        ({"lam": 1, "origin": [0, 1, 2], "sigma": 1}, "values ="),
        ({"lam": 1, "heterochrony": np.ones((3, 20, 20))}, "has 3 steps"),
        ({"rule": lambda A: A[0]}, "must return shape"),
        ({"rule": lambda A: -A @ A - 1}, "negative"),
        ({"replicates": 10_000_000, "eta": list(range(1000))}, "memory"),
        ({"eta": list(range(5000)), "gamma": list(range(5000))}, "25,000,000 points"),
    ],
)
def test_bad_input_names_its_cause(changes, message):
    with pytest.raises(ne.InputError, match=message):
        edges(**changes)
