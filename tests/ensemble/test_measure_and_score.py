import io
import json

import dask.array
import igraph as ig
import numpy as np
import pandas as pd
import pytest
import typer
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from typer.testing import CliRunner

import netensemble as ne
from netensemble.ensemble.cli.measure import measure as command

KITE = np.array(ig.Graph([(0, 1), (0, 2), (1, 2), (2, 3), (3, 4)]).get_adjacency().data)
POINTS = np.random.default_rng(0).random((20, 3))
DISTANCE = np.linalg.norm(POINTS - POINTS[:, None], axis=-1)
COHORT = np.array([(cut > DISTANCE) & (DISTANCE > 0) for cut in (0.4, 0.5, 0.45)])
MODEL = {"distance": DISTANCE, "rule": "matching", "eta": [-2, -1], "gamma": 0.3, "replicates": 3}
NAMES = ["degree", "path_length", "shortest_paths", "edge_length"]


@pytest.fixture(scope="module")
def grown():
    return ne.generate("gnm", n_edges=40, **MODEL)


def frame(matrix, labels, order=slice(None)):
    return pd.DataFrame(matrix, labels, labels).iloc[order, order]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, xr.DataArray])
def test_the_type_of_array_does_not_matter(form, dtype):
    result = ne.measure(form(KITE.astype(dtype)), ["betweenness", "path_length"])
    assert result.betweenness.dims == ("node",)
    assert_array_equal(result.betweenness, [0, 0, 4, 3, 0])
    assert result.path_length == 1.7


def test_the_diagonal_is_dropped_aloud():
    with pytest.warns(ne.InputWarning, match="diagonal"):
        assert ne.measure(KITE + np.eye(5)).identical(ne.measure(KITE))


def test_grown_networks_keep_their_dimensions(grown):
    result = ne.measure(grown, NAMES)
    assert result.degree.dims == ("eta", "replicate", "node")
    assert result.shortest_paths.dims == ("eta", "replicate", "source", "target")
    assert_array_equal(result.eta, [-2, -1])
    assert_array_equal(result.degree, grown.adjacency.sum("target"))
    assert_array_equal(result.edge_length, DISTANCE[result.edge_source, result.edge_target])
    one = ne.measure(grown.isel(eta=1, replicate=2), NAMES)
    assert one.identical(result.isel(eta=1, replicate=2))


def test_matrices_give_what_their_dataset_gives(grown):
    expected = ne.score(grown, COHORT[0])
    assert expected.ks.dims == ("eta", "replicate", "criterion")
    plain = xr.DataArray(grown.adjacency.values, dims=grown.adjacency.dims)
    for matrices in grown.adjacency, plain:
        result = ne.score(matrices, COHORT[0], coordinates=POINTS)
        assert result.ks.dims == expected.ks.dims
        assert_array_equal(result.ks, expected.ks)


def test_a_lazy_dataset_stays_lazy_and_absent_networks_are_nan(grown):
    partial = grown.copy(deep=True)
    partial.edges[1, 0], partial.state[1, 0] = -1, 0
    lazy = partial.chunk(eta=1, replicate=2)
    for call in lambda x: ne.measure(x, NAMES), lambda x: ne.score(x, COHORT, fingerprint=True):
        result, whole = call(lazy), call(grown)
        for name, values in result.items():
            assert isinstance(values.data, dask.array.Array)
            assert_array_equal(values, whole[name].where(partial.state == 1))


def test_a_cohort_that_shares_one_growth():
    networks = ne.generate("gnm", observed=COHORT, **MODEL)
    for form in networks, networks.chunk(replicate=1), networks.adjacency:
        assert_array_equal(
            ne.measure(form, "degree").degree.sum("node")[1, 2], COHORT.sum(axis=(1, 2))
        )
        energy = ne.score(form, COHORT, distance=DISTANCE).energy
        assert energy.dims == ("eta", "replicate", "subject")
        alone = ne.generate("gnm", observed=COHORT[2], **MODEL)
        assert_array_equal(energy.isel(subject=2), ne.score(alone, COHORT[2]).energy)
    with pytest.raises(ne.InputError, match="`observed` lacks"):
        ne.score(networks, COHORT[:2])


def test_a_stack_is_scored_against_every_subject():
    distances = np.array([DISTANCE, DISTANCE**2, DISTANCE**3])
    for distance in DISTANCE, distances:
        energy = ne.score(COHORT, COHORT, distance=distance).energy
        assert energy.dims == ("network", "subject")
        assert_array_equal(energy == 0, np.eye(3))
    lengths = ne.measure(COHORT, "edge_length", distance=distances).edge_length.max("step")
    assert_allclose(lengths, (COHORT * distances).max(axis=(1, 2)))


def test_kinds_of_different_size_and_direction():
    networks = ne.generate(["apa", "barabasi_albert"], n_nodes=[30, 40], mean_degree=[4, 6])
    for form in networks, networks.adjacency:
        result = ne.measure(form, ["in_degree", "mean_degree", "reciprocity"])
        assert_array_equal(result.in_degree.count("node").sel(n_nodes=30), 30)
        assert_allclose(result.measured_mean_degree.sel(mean_degree=6), 6, atol=0.5)
        assert (result.reciprocity.sel(kind="barabasi_albert") == 1).all()
        assert (result.reciprocity.sel(kind="apa") < 1).all()


def test_nodes_are_matched_by_label():
    labels, order = [f"area {i}" for i in range(20)], np.random.default_rng(1).permutation(20)
    result = ne.score(
        frame(COHORT[0] * 1, labels),
        frame(COHORT[0] * 1, labels, order),
        distance=frame(DISTANCE, labels, order[::-1]),
        correlation="degree",
        edge_recovery=True,
    )
    assert result.energy == 0 and (result.edge_recovery == 1).all()
    assert result.correlation.item() == pytest.approx(1)
    assert list(ne.measure(frame(COHORT[0] * 1, labels), "degree").node) == labels


def test_a_weighted_model():
    model = MODEL | {"loss": {"weighted_distance": 2}, "alpha": 0.001, "omega": [1, 2]}
    networks = ne.generate("gnm", n_edges=40, **model)
    expected = 2 * ((networks.weights * DISTANCE) ** networks.omega).sum(["source", "target"])
    assert_allclose(ne.measure(networks, "loss").loss, expected)
    plain = ne.measure(networks, "loss", loss="weight", omega=1).loss
    assert_allclose(plain, 2 * networks.edge_weights.sum("step"))
    for form in networks, networks.weights:
        assert ne.score(form, COHORT[0] * DISTANCE).criterion[0] == "strength"
    assert ne.score(networks, COHORT[0]).criterion[0] == "degree"


def test_a_users_own_measure(grown):
    def height(adjacency):
        return adjacency @ POINTS[:, 2]

    assert_allclose(ne.measure(grown, height).height, grown.adjacency.values @ POINTS[:, 2])
    result = ne.score(grown, COHORT[0], ks={"own": lambda a: a.sum(axis=0)})
    assert_array_equal(result.energy, ne.score(grown, COHORT[0], ks="degree").energy)


def test_a_large_network_stays_sparse():
    n = 200_000
    band = sparse.diags_array([np.ones(n - abs(k)) for k in (-2, -1, 1, 2)], offsets=(-2, -1, 1, 2))
    assert (ne.measure(band, "clustering").clustering[2:-2] == 0.5).all()
    with pytest.raises(ne.InputError, match="limited to"):
        ne.measure(band, "betweenness")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ne.measure(KITE, "edge_length"), "Give `distance`"),
        (lambda x: ne.measure(KITE, []), "No measure"),
        (lambda x: ne.measure(KITE * 2, "loss"), "needs to know which"),
        (lambda x: ne.measure(x, "degree", distance=DISTANCE[:5, :5]), "has 5 nodes"),
        (lambda x: ne.measure(x, "degree", density=0.1), "were grown"),
        (lambda x: ne.measure(x.drop_vars("edges"), "degree"), "no networks"),
        (lambda x: ne.measure(x.assign(edges=x.edges + 1), "degree"), "from 0 to 19"),
        (lambda x: ne.measure(x.assign(edges=x.edges.where(x.step != 3)), "degree"), "from 0"),
        (lambda x: ne.measure(x, [lambda a: 1, lambda a: 2]), "Two functions"),
        (lambda x: ne.score(x, KITE, ks=[], correlation="degree"), "node by node"),
        (lambda x: ne.score(x, COHORT[0], combin="max"), "Did you mean 'combine'"),
        (lambda x: ne.score(x, COHORT[0], combine="sum"), "'max' or 'mean'"),
        (lambda x: ne.score(x, COHORT[0], ks=[]), "No criterion"),
    ],
)
def test_bad_input(grown, call, message):
    with pytest.raises(ne.InputError, match=message):
        call(grown)


def invoke(*arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)


def test_the_command(tmp_path):
    kite, cohort, distance = (tmp_path / name for name in ("kite.csv", "all.npy", "d.npy"))
    frame(KITE, ["=a", "b", "c", "d", "e"]).to_csv(kite)
    np.save(cohort, COHORT)
    np.save(distance, DISTANCE)

    summary = invoke(kite)
    assert "5 edges" in summary.stderr and "\npath_length,1.7\n" in summary.stdout
    lines = invoke(kite, "-m", "degree,betweenness").stdout.splitlines()
    assert lines[:2] == ["node,degree,betweenness", "'=a,2.0,0.0"]
    result = json.loads(invoke(kite, "-m", "degree", "-m", "density", "--json").stdout)
    assert result == {"degree": [2, 2, 3, 2, 1], "density": 0.5, "node": ["=a", *"bcde"]}
    text = invoke(cohort, "-m", "edge_length", "--distance", distance).stdout
    assert_array_equal(
        pd.read_csv(io.StringIO(text)).groupby("subject").size(), COHORT.sum((1, 2)) / 2
    )
    with pytest.raises(ne.InputError, match="one kind at a time"):
        invoke(kite, "-m", "degree,shortest_paths")


def test_a_store_is_found_wherever_open_finds_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    study = {"model": {"kind": "erdos_renyi", "n_nodes": 10, "mean_degree": 3}}
    expected = ne.measure(ne.run(study, "~/s.zarr", progress=False), "degree")
    for store in "~/s.zarr", f"file://{tmp_path}/s.zarr":
        xr.testing.assert_equal(ne.measure(store, "degree"), expected)


def test_a_score_needs_something_to_compare_with(grown):
    with pytest.raises(ne.InputError, match="`observed` is None"):
        ne.score(grown, None)


def test_distances_must_be_those_of_every_network():
    networks = ne.generate("erdos_renyi", n_nodes=[12, 24], mean_degree=3)
    with pytest.raises(ne.InputError, match="for 24 nodes, and a network has 12"):
        ne.measure(networks, "edge_length", distance=1 - np.eye(24))
