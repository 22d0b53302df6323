import io
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import typer
import xarray as xr
from typer.testing import CliRunner

import netensemble as ne
from netensemble.ensemble.cli.export import export as export_command
from netensemble.ensemble.cli.input_options import with_input_options
from netensemble.ensemble.export import choice
from netensemble.ensemble.inputs import Data
from netensemble.ensemble.new_file import new_file
from netensemble.ensemble.tables import write_csv

AWKWARD = ["=1+1", "-left", "@a", "+b", 'say "x", y', "Précunéus", "a<b>&c", "17", "海馬", "a;b"]
GRID = ("rule", "eta", "replicate")


def places(seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random((10, 3)), AWKWARD, list("xyz"))


def cohort(counts):
    grown = ne.generate(coordinates=places(), rule="spatial", eta=-1, n_edges=counts)
    return grown.adjacency.values[:, 0]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "sweep.zarr"
    study = {
        "replicates": 3,
        "data": {"observed": cohort([15, 12])[0], "coordinates": places()},
        "model": {"kind": "gnm", "rule": ["spatial", "matching"], "eta": [-2, 1 / 3], "gamma": 0.3},
        "keep": {"measures": ["degree", "density", "edge_length"]},
    }
    ne.run(study, store=path, workers=1)
    return path


@pytest.fixture(params=[2**26, 700])
def slab_bytes(request, monkeypatch):
    monkeypatch.setattr(choice, "SLAB_BYTES", request.param)


@pytest.mark.parametrize("suffix", ["csv", "npy", "mat", "graphml", "nc"])
@pytest.mark.parametrize("seed", range(12))
def test_any_network_is_read_back(tmp_path, seed, suffix):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 11)
    values = (rng.random((n, n)) < rng.random()) * (1 - np.eye(n))
    values = values * np.exp(rng.normal(0, 30, (n, n))) if seed % 2 else values
    values = np.maximum(values, values.T) if seed % 3 else values
    labels = rng.permutation(AWKWARD)[:n].tolist()
    coords = {"source": labels, "target": labels} if seed % 4 else None
    network, path = xr.DataArray(values, coords, ("source", "target")), tmp_path / f"a.{suffix}"
    ne.export(network, path)
    back = xr.load_dataarray(path) if suffix == "nc" else ne.read(path)
    assert np.array_equal(back, values)
    if coords and suffix != "npy":
        assert list(back.source) == labels


def test_table(store, tmp_path, slab_bytes):
    result = ne.open(store)
    ne.export(store, tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv")
    assert list(table.columns[:3]) == list(GRID)
    assert np.allclose(table["energy"], result.energy.values.ravel(), rtol=1e-12)
    assert np.allclose(table["ks_degree"], result.ks.sel(criterion="degree").values.ravel())
    assert table["eta"].tolist() == np.tile(np.repeat(result.eta, 3), 2).tolist()

    ne.export(result, tmp_path / "b.csv", variables=["degree", "energy"])
    table = pd.read_csv(tmp_path / "b.csv")
    assert np.array_equal(table["degree"], result.degree.values.ravel())
    assert table["node"][:5].tolist() == ["'=1+1", "'-left", "'@a", "'+b", 'say "x", y']
    with pytest.raises(ne.InputError, match="do not fit in one table"):
        ne.export(result, tmp_path / "c.csv", variables=["degree", "edge_length"])


def test_edges_as_a_table(store, tmp_path):
    one = {"rule": "matching", "eta": 0.333333, "replicate": 1}
    ne.export(store, tmp_path / "a.csv", variables="edges", select=one)
    back = ne.read(f"{tmp_path}/a.csv#binary", directed=False)
    adjacency = ne.open(store).adjacency[1, 1, 1]
    assert np.array_equal(back, adjacency.sel(source=back.source, target=back.target))
    assert back.sum() == 30


def test_netcdf(store, tmp_path):
    ne.export(store, tmp_path / "a.nc")
    back, result = xr.load_dataset(tmp_path / "a.nc"), ne.open(store)
    xr.testing.assert_equal(back, result.drop_vars("adjacency"))
    assert back.attrs["study"] == result.attrs["study"]


def test_networks_come_in_the_order_of_the_table(store, tmp_path, slab_bytes):
    result = ne.open(store)
    expected = result.adjacency.values.reshape(-1, 10, 10)
    for name in ("a.npy", "a.mat", "a-{}.graphml"):
        ne.export(store, tmp_path / name)
        assert np.array_equal(ne.read(tmp_path / name.replace("{}", "*")), expected)
    saved = scipy.io.loadmat(tmp_path / "a.mat", simplify_cells=True)
    assert saved["adjacency"].shape == (10, 10, 12)
    assert np.array_equal(saved["parameters"]["energy"], result.energy.values.ravel())
    graph = nx.read_graphml(tmp_path / "a-11.graphml")
    assert (graph.graph["rule"], graph.graph["is_directed"]) == ("matching", False)


def test_best(store, tmp_path, slab_bytes):
    result = ne.open(store).sel(rule="matching")
    order = np.argsort(result.energy.values.ravel(), kind="stable")[:4]
    for name in ("a.npy", "a.csv"):
        ne.export(store, tmp_path / name, select={"rule": "matching"}, best=4)
    assert np.array_equal(
        np.load(tmp_path / "a.npy"), result.adjacency.values.reshape(-1, 10, 10)[order]
    )
    assert np.allclose(
        pd.read_csv(tmp_path / "a.csv")["energy"], result.energy.values.ravel()[order]
    )


def test_weighted_directed_and_shared_networks(tmp_path):
    model = {"coordinates": places(), "rule": "matching", "eta": -1, "gamma": 0.2, "replicates": 2}
    weighted = ne.generate(**model, n_edges=[8, 12], loss="weighted_distance", alpha=0.01)
    directed = ne.generate("apa", n_nodes=30, mean_degree=4, replicates=2)
    shared = ne.generate(**model, observed=cohort([15, 12]))
    for at, (result, name) in enumerate(
        [(weighted, "weights"), (directed, "adjacency"), (shared, "adjacency")]
    ):
        expected = result[name].values.reshape(-1, *result[name].shape[-2:])
        for written, read in [
            ("a.npy", "a.npy"),
            ("a.mat", f"a.mat#{name}"),
            ("{}.graphml", "*.graphml"),
        ]:
            ne.export(result, tmp_path / str(at) / written)
            assert np.array_equal(ne.read(f"{tmp_path}/{at}/{read}"), expected)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.xls", {}, "Unknown file ending"),
        ("a.csv", {"variables": "enrgy"}, "Did you mean 'energy'"),
        ("a.csv", {"select": {"eta": 0.3}}, "The nearest is 0.3333"),
        ("a.csv", {"select": {"gamma": 1}}, "The nearest is 0.3"),
        ("a.csv", {"select": {"rule": "matchin"}}, "Did you mean 'matching'"),
        ("a.csv", {"select": {"etta": 1}}, "Did you mean 'eta'"),
        ("a.csv", {"best": 0}, "1 or more"),
        ("a.npy", {"variables": "degree"}, "holds no networks"),
        ("a.graphml", {}, "a-{}.graphml"),
    ],
)
def test_refusals(store, tmp_path, name, options, message):
    with pytest.raises(ne.InputError, match=message):
        ne.export(store, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.npy", "a.mat", "a{}.graphml"])
def test_an_absent_network_is_not_written_as_an_empty_one(store, tmp_path, name, slab_bytes):
    result = ne.open(store).load()
    result["state"][1, 1, 2] = 0
    with pytest.raises(ne.InputError, match="not grown yet"):
        ne.export(result, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten_unasked_or_by_half_a_file(store, tmp_path):
    (path := tmp_path / "a.csv").write_text("mine")
    with pytest.raises(ne.InputError, match="exists already"):
        ne.export(store, path)
    with pytest.raises(KeyboardInterrupt), new_file(path, overwrite=True) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    with pytest.raises(ne.InputError, match="are free"), new_file(path, True, n_bytes=2**60):
        pass
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]
    ne.export(store, path, overwrite=True)
    assert len(pd.read_csv(path)) == 12


def test_memory_does_not_follow_the_size_of_the_file(tmp_path):
    distance = 1 - np.eye(300)
    result = ne.generate(distance=distance, rule="spatial", eta=0, n_edges=20, replicates=400)
    tracemalloc.start()
    ne.export(result, path := tmp_path / "a.npy")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < path.stat().st_size / 10


def test_formulas_stay_text_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=a": [-1.5, 2], "b": [" =c", "x\r=d"]}, pd.Index(["@e", "f"], name="n"))
    write_csv(frame, text := io.StringIO())
    assert text.getvalue() == "n,'=a,b\n'@e,-1.5,' =c\nf,2.0,\"x\n=d\"\n"
    assert frame["b"].iloc[0] == " =c"


def invoke(command, *arguments):
    (app := typer.Typer()).command()(command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_command(store, tmp_path):
    options = ["--select", "eta=-2", "--select", "replicate=0,2", "--variables", "energy,density"]
    assert invoke(export_command, store, tmp_path / "a.csv", *options).exit_code == 0
    table = pd.read_csv(tmp_path / "a.csv")
    assert table["replicate"].tolist() == [0, 2, 0, 2]
    assert list(table.columns[-2:]) == ["energy", "density"]


def test_the_shared_options_are_the_keys_of_the_data_table():
    @with_input_options
    def command(file: str, *, preparation: dict) -> None:
        print(file, Data.of(**preparation).preparation())

    output = invoke(command, "f", "--undirected", "--edge-count", 5).output
    assert output == "f {'directed': False, 'edge_count': 5}\n"
    keys = Data.model_fields.keys() - {"observed", "distance", "coordinates", "distance_unit"}
    assert keys == command.__signature__.parameters.keys() - {"file"}


def test_a_fit_is_a_row_per_rule(tmp_path):
    fit = xr.Dataset(
        {
            "energy": ("rule", [0.1, 0.2]),
            "edge_recovery": (("rule", "length"), [[1, 2], [3, 4]]),
            "curve": (("rule", "quantile"), np.zeros((2, 5))),
        },
        {"rule": ["spatial", "matching"], "length": ["short", "long"]},
    )
    ne.export(fit, tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv")["edge_recovery_long"].tolist() == [2, 4]


def test_measures_of_one_network_all_go_in_the_table(tmp_path):
    ne.export(ne.measure(1 - np.eye(3), ["degree", "density"]), tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv")[["degree", "density"]].values.tolist() == [[2, 1]] * 3
