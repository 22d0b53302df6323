"""Runs on real Dask workers into real stores."""

import json
import pickle

import numpy as np
import psutil
import pytest
import xarray as xr
from distributed import Client, LocalCluster
from reference import brains
from reference.stores import assert_same, run

import netensemble as ne
from netensemble.ensemble.errors import RunError
from netensemble.ensemble.study import read_study

D = brains.distances(24)
OBSERVED = brains.network(D, 60)
RANDOM = {"kind": "erdos_renyi", "n_nodes": 12, "mean_degree": 3}
COHORT = np.array([brains.network(D, count, seed) for seed, count in enumerate([60, 50, 64, 50])])


def test_a_run_equals_generate_measure_and_score(tmp_path):
    study = brains.study(keep={"measures": ["degree", "edge_length"]})
    result = run(study, tmp_path / "s.zarr")
    assert result.energy.dims == ("rule", "eta", "gamma", "replicate")
    assert result.energy.chunks and result.attrs["done"] == result.attrs["total"] == 18
    grown = ne.generate(distance=D, n_edges=60, replicates=2, **study["model"])
    expected = xr.merge(
        [grown, ne.score(grown, OBSERVED), ne.measure(grown, ["degree", "edge_length"])],
        compat="override",
    )
    for name in "edges", "adjacency", "state", "ks", "energy", "degree", "edge_length":
        np.testing.assert_array_equal(result[name], expected[name])
    assert_same(run(study), result)


def test_workers_and_blocks_change_nothing(tmp_path, small_blocks):
    study = brains.study(replicates=7)
    one = run(study, tmp_path / "one.zarr", workers=1)
    small_blocks(3)
    assert_same(run(study, tmp_path / "three.zarr", workers=3), one)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        assert_same(run(study, tmp_path / "client.zarr", client=client), one)
        assert_same(run(study, tmp_path / "address.zarr", scheduler=cluster.scheduler_address), one)
        assert client.status == "running"


@pytest.mark.filterwarnings("ignore:Failed to open Zarr store with consolidated")
def test_plain_xarray_reads_a_store_that_has_been_moved(tmp_path):
    study = brains.study(keep={"networks": "dense"})
    expected = run(study, tmp_path / "s.zarr").load()
    moved = (tmp_path / "s.zarr").rename(tmp_path / "moved.zarr")
    plain = xr.open_zarr(moved)
    point = plain.isel(point=-1, subject=0).load()
    own = expected.sel(rule=point.rule.item(), eta=point.eta.item(), gamma=point.gamma.item())
    for name in "energy", "ks", "edges", "adjacency":
        np.testing.assert_array_equal(point[name], own[name])
    assert json.loads(plain.attrs["study"])["replicates"] == 2
    assert plain.attrs["netensemble_format"] == 1 and "numba" in plain.attrs["versions"]
    inputs = xr.open_zarr(moved, group="revisions/0/inputs")
    np.testing.assert_array_equal(inputs.distance, D)
    assert_same(ne.open(moved), expected)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["moved.zarr"]


def test_what_is_absent_reads_as_absent(tmp_path, small_blocks):
    small_blocks(4)
    study = brains.study(keep={"measures": ["degree"]})
    part = run(study, tmp_path / "s.zarr", part="1/2").load()
    absent = (part.state == 0).values
    assert absent.any() and not absent.all()
    for name in "energy", "ks", "degree", "adjacency":
        assert np.isnan(part[name].values[absent]).all()
        assert not np.isnan(part[name].values[~absent]).any()
    assert (part.edges.values[absent] == -1).all()
    assert np.isnan(ne.landscape(part).values[absent.any(axis=-1)]).all()
    status = ne.status(tmp_path / "s.zarr")
    assert (status.state, status.done, status.total) == ("unfinished", 10, 18)
    assert "rule = spatial" in status.missing[0] and "eta = -1" in status.missing[0]
    assert_same(run(study, tmp_path / "s.zarr"), run(study))


@pytest.mark.parametrize(
    "model",
    [
        {},
        {"lam": 1, "origin": 2, "sigma": 30},
        {"loss": "weighted_distance", "alpha": 1e-4},
        {"n_edges": 55},
        {
            "distance": np.array(
                [D * (1 + np.add.outer(*[np.arange(24)] * 2) * at / 50) for at in range(4)]
            )
        },
    ],
    ids=["shared", "wave", "weighted", "fixed count", "own distances"],
)
def test_a_cohort_equals_separate_runs(model):
    model = {"distance": D} | model
    options = {
        "keep": {"measures": ["clustering"]},
        "score": {"ks": ["degree", "betweenness", "edge_length"]},
    }
    cohort = run(brains.study(COHORT, **model, **options))
    assert cohort.subject.values.tolist() == ["0", "1", "2", "3"]
    for at, observed in enumerate(COHORT):
        own = {"distance": model["distance"][at]} if model["distance"].ndim == 3 else {}
        alone = run(brains.study(observed, **model | own, **options))
        for name in "energy", "ks", "clustering", "adjacency":
            np.testing.assert_array_equal(cohort.isel(subject=at)[name], alone[name])


def test_kinds_and_sizes_share_a_store():
    model = {
        "kind": ["apa", "erdos_renyi", "watts_strogatz"],
        "n_nodes": [30, 40],
        "mean_degree": 4,
    }
    result = run({"replicates": 2, "model": model, "keep": {"measures": ["degree", "mean_degree"]}})
    assert "energy" not in result and result.node_count.dims == ("n_nodes",)
    assert result.degree.sel(n_nodes=30)[..., 30:].isnull().all()
    alone = ne.generate("apa", n_nodes=30, mean_degree=4, replicates=2)
    np.testing.assert_array_equal(
        result.adjacency.sel(kind="apa", n_nodes=30)[:, :30, :30], alone.adjacency
    )
    np.testing.assert_array_equal(
        result.mean_degree.sel(kind="apa", n_nodes=30), alone.adjacency.sum("target").mean("source")
    )


def test_diverged_points_are_named_and_stop_nothing():
    study = brains.study(
        rule="spatial", eta=-2, loss="weight", alpha=[1e-4, 10], score={"ks": ["degree"]}
    )
    with pytest.warns(ne.InputWarning, match="1 of 2 points.*alpha = 10"):
        result = run(study)
    assert (result.state.sel(alpha=10) == 2).all() and result.energy.sel(alpha=10).isnull().all()
    assert (result.state.sel(alpha=1e-4) == 1).all() and result.energy.sel(
        alpha=1e-4
    ).notnull().all()
    assert (result.zero_weights.sel(alpha=10) == 1).all()


def test_a_users_rule_and_measure(tmp_path):
    def paths_of_three(A):
        return A @ A @ A

    def squared_degree(A):
        return A.sum(axis=0) ** 2

    def study(rule):
        scoring = {"ks": ["degree", squared_degree]}
        return brains.study(
            rule=["matching", rule],
            eta=-2,
            gamma=0.3,
            keep={"measures": [squared_degree]},
            score=scoring,
        )

    result = run(study(paths_of_three), tmp_path / "s.zarr").load()
    assert result.rule.values.tolist() == ["matching", "paths_of_three"]
    np.testing.assert_array_equal(result.squared_degree, result.adjacency.sum("source") ** 2)
    np.testing.assert_array_equal(*result.ks.transpose("criterion", ...))

    def paths_of_three(A):
        return A @ A

    with pytest.raises(ne.InputError, match="paths_of_three gives other values"):
        run(study(paths_of_three), tmp_path / "s.zarr")
    with pytest.raises(ne.InputError, match="your function"):
        ne.rescore(tmp_path / "s.zarr", measures=["degree"])


def test_a_block_that_keeps_failing_is_named_and_the_rest_finishes(tmp_path, small_blocks):
    def brittle(A):
        if A.sum() == 6:
            raise ZeroDivisionError("three edges")
        return A

    small_blocks(1)
    study = brains.study(rule=[brittle, "matching"], eta=-2, gamma=0.3, replicates=1)
    with pytest.raises(RunError, match=r"rule = brittle.*eta = -2.*ZeroDivisionError: three edges"):
        run(study, tmp_path / "s.zarr")
    status = ne.status(tmp_path / "s.zarr")
    assert (status.state, status.done, status.exit_status) == ("failed", 1, 1)


def test_the_embedded_cluster_listens_on_loopback_only():
    seen = set()

    def spy(A):
        sockets = psutil.Process().net_connections()
        seen.update(s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN)
        return 0

    run(brains.study(rule="spatial", eta=-2, keep={"measures": [spy]}))
    assert seen <= {"127.0.0.1"}


def test_a_study_and_a_result_can_be_pickled(tmp_path):
    study = read_study(brains.study())
    assert pickle.loads(pickle.dumps(study)) == study
    result = run(study, tmp_path / "s.zarr")
    xr.testing.assert_identical(pickle.loads(pickle.dumps(result)), result)


def test_a_folder_of_something_else_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    for place in tmp_path, tmp_path / "thesis.tex":
        with pytest.raises(ne.InputError, match="not a netensemble store"):
            run(brains.study(), place)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]
    with pytest.raises(ne.InputError, match="no store"):
        ne.open(tmp_path / "nothing.zarr")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"replicats": 3}, "Did you mean 'replicates'"),
        ({"keep": {"network": "none"}}, r"\[keep\].*Did you mean 'networks'"),
        ({"keep": {"measures": ["degre"]}}, "Did you mean 'degree'"),
        ({"score": {"ks": ["density"]}}, "per node"),
        ({"score": {"combine": {"degre": 1}}}, "Did you mean 'degree'"),
        ({"score": {"ks": ["strength"]}}, "weights"),
        ({"data": {"observed": OBSERVED[:9, :9], "distance": D}}, "24 nodes.*has 9"),
        ({"data": {"observed": OBSERVED, "distnce": D}}, "Did you mean 'distance'"),
        ({"seed": -1}, "`seed` is -1"),
        ({"model": RANDOM | {"n_nodes": [24, 30]}}, "for 24 nodes, and a network has 30"),
        ({"model": RANDOM}, "for 24 nodes, and a network has 12"),
        ({"model": RANDOM, "score": {"ks": [], "correlation": ["degree"]}}, "node by node"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_written(tmp_path, changes, message):
    with pytest.raises(ne.InputError, match=message):
        run(brains.study() | changes, tmp_path / "s.zarr")
    assert not list(tmp_path.iterdir())


def test_a_job_too_large_for_the_disk_is_refused(tmp_path):
    study = brains.study(eta={"start": -3, "stop": 0, "num": 50_000}, replicates=10**7)
    with pytest.raises(RunError, match=r"disk has .* free"):
        run(study, tmp_path / "s.zarr")
    assert not list(tmp_path.iterdir())


def test_the_energy_of_a_real_connectome(calm90):
    study = brains.study(
        calm90["adjacency"],
        calm90["distance"],
        rule="matching_dice",
        eta=-2.4,
        gamma=0.25,
        replicates=400,
    )
    assert ne.landscape(run(study)).item() == pytest.approx(0.165, abs=0.01)


def test_lost_edges_and_a_moved_store_never_read_as_something_else(tmp_path):
    store = tmp_path / "s.zarr"
    result = run(brains.study(), store)
    next((store / "edges").glob("c.*")).unlink()
    with pytest.raises(RunError, match="missing chunk"):
        result.adjacency.load()
    store.rename(tmp_path / "moved.zarr")
    with pytest.raises(RunError, match="moved or deleted"):
        result.energy.load()


def test_a_run_whose_store_is_moved_leaves_nothing_in_its_place(tmp_path):
    store = tmp_path / "s.zarr"

    def moves_the_store(A):
        if A.sum() == 120 and store.exists():
            store.rename(tmp_path / "moved.zarr")
        return 0

    with pytest.raises(RunError):
        run(brains.study(keep={"measures": [moves_the_store]}), store)
    assert not store.exists()
