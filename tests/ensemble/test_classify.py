import json
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import igraph
import numpy as np
import pytest
import xarray as xr

import netensemble as ne
from netensemble.ensemble.classify import DEFAULT_KINDS, open_classification

classify = partial(ne.classify, replicates=20, workers=1, progress=False)
LATTICE = np.array(igraph.Graph.Lattice([8, 8], circular=False).get_adjacency().data)
EXAMPLE = Path(__file__).parents[2] / "examples" / "activity_paper.py"


def grown(kind, **parameters):
    return ne.generate(kind, **{"n_nodes": 80, "mean_degree": 8} | parameters).adjacency.values[0]


def at_random(n_nodes, density):
    return (np.random.default_rng(0).random((n_nodes, n_nodes)) < density) & ~np.eye(
        n_nodes, dtype=bool
    )


def test_a_directed_network_gets_matched_models_and_every_reading():
    network = grown("watts_strogatz", reciprocated=0.5)
    result = classify(network)
    assert result.verdict == "watts_strogatz" and not result.outside
    assert list(result.kind) == list(DEFAULT_KINDS)
    assert result.attrs["reciprocated"] == pytest.approx(
        (network * network.T).sum() / network.sum()
    )
    degrees = result.realizations.sel(measure="mean_degree").mean("replicate")
    assert degrees.values == pytest.approx(
        result.observed.sel(measure="mean_degree").item(), rel=0.05
    )
    assert result.reading.values.tolist() == [
        "as given",
        "reciprocated 0",
        "reciprocated 1",
        "rewiring 0.3",
        "edges reversed",
        "mean degree left out",
    ]
    assert result.reading_outside.sel(reading="rewiring 0.3")

    # Each reading is what asking for it gives.
    for name, again in {
        "reciprocated 0": classify(network, reciprocated=0, sensitivity=False),
        "edges reversed": classify(network.T, sensitivity=False),
    }.items():
        assert (result.reading_p_value.sel(reading=name) == again.p_value).all()
        expected = pytest.approx(again.posterior.values, rel=1e-6, abs=0)
        assert result.reading_posterior.sel(reading=name).values == expected


def test_a_square_lattice_is_outside():
    result = classify(LATTICE)
    assert result.outside and result.reading_outside.all()
    assert result.extreme.any("measure").all()
    assert "apa" not in result.kind
    assert result.reading.values.tolist() == ["as given", "rewiring 0.3", "mean degree left out"]


def test_a_network_never_meets_itself():
    network = grown("barabasi_albert", mean_degree=14, n_nodes=40)
    result = classify(network, kinds=["barabasi_albert", "erdos_renyi"])
    assert result.sizes["canonical"] == 1
    assert not (result.realizations == result.observed).all("measure").any()


def test_a_gnm_as_a_candidate():
    model = {
        "coordinates": np.random.default_rng(0).random((60, 3)),
        "rule": "matching",
        "eta": -2,
        "gamma": 0.4,
    }
    network = ne.generate("gnm", n_edges=240, **model).adjacency.values[0]
    result = classify(network, **model)
    assert result.verdict == "gnm" and not result.outside


def test_a_store_keeps_the_classification_and_can_grow(tmp_path):
    store, network = tmp_path / "c.zarr", grown("apa")
    first = classify(network, store=store, sensitivity=False)
    xr.testing.assert_identical(first, open_classification(store))
    more = classify(network, store=store, replicates=25)
    xr.testing.assert_identical(more, classify(network, replicates=25))
    xr.testing.assert_identical(more, open_classification(store))
    with pytest.raises(ne.InputError, match="holds another study"):
        classify(network.T, store=store, replicates=25)


def test_only_a_finished_classification_opens(tmp_path):
    classify(LATTICE, store=tmp_path / "a.zarr")
    study = json.loads(ne.open(tmp_path / "a.zarr").attrs["study"])
    study = {key: study[key] for key in ("model", "keep", "notes")} | {"replicates": 2000}
    study |= {"data": {"observed": LATTICE}, "score": {"ks": []}}
    ne.run(study, tmp_path / "b.zarr", part="1/2", workers=1, progress=False)
    with pytest.raises(RuntimeError, match="unfinished"):
        open_classification(tmp_path / "b.zarr")
    ne.run(study | {"notes": {}, "replicates": 1}, tmp_path / "c.zarr", workers=1, progress=False)
    with pytest.raises(ne.InputError, match="not written by `classify`"):
        open_classification(tmp_path / "c.zarr")


def test_a_network_too_sparse_for_activity():
    network = at_random(80, 0.02)
    with pytest.warns(ne.InputWarning, match="`apa` and `apa_prime` are left out"):
        assert list(classify(network).kind) == list(DEFAULT_KINDS[2:])
    with pytest.raises(ne.InputError, match="needs at least 2"):
        classify(network, kinds=DEFAULT_KINDS)


def test_a_reading_that_cannot_be_built_is_left_out():
    result = classify(at_random(30, 0.6))
    assert "reciprocated 1" in result.reading and "reciprocated 0" not in result.reading


@pytest.mark.parametrize(
    ("network", "options", "message"),
    [
        (np.zeros((9, 9)), {}, "no edges"),
        (1 - np.eye(9), {}, "Every pair"),
        (np.stack([LATTICE, LATTICE]), {}, "takes one network"),
        (LATTICE, {"replicates": 18}, "at least 19"),
        (LATTICE, {"kinds": ["apa", "barabasi_albert"]}, "Choose one of the two"),
        (LATTICE, {"kinds": "apa"}, "at least two kinds"),
        (LATTICE, {"kinds": ["apa", "erdos"]}, "Unknown kind"),
        (LATTICE, {"measures": ["degree"]}, "a value per node"),
        (LATTICE, {"measures": ["mean_degree"]}, "not matched in"),
        (LATTICE, {"rewiring": [0.1, 0.2]}, "several values"),
        (LATTICE, {"rewirng": 0.2}, "Did you mean 'rewiring'"),
        (LATTICE, {"mean_degree": 4}, "taken from the network"),
        (LATTICE, {"reciprocated": 0.5}, "for directed networks"),
        (LATTICE, {"rule": "spatial", "eta": -1}, "`distance` is missing"),
        (grown("apa"), {"rule": "spatial", "eta": -1}, "`gnm` is undirected"),
    ],
)
def test_impossible_requests(network, options, message):
    with pytest.raises(ne.InputError, match=message):
        classify(network, **options)


def command(*arguments):
    program = [sys.executable, "-c", "from netensemble.ensemble.cli.app import main; main()"]
    return subprocess.run(
        [*program, "classify", *map(str, arguments)], capture_output=True, encoding="utf-8"
    )


def test_the_command(tmp_path):
    file, figure = tmp_path / "lattice.csv", tmp_path / "projection.png"
    np.savetxt(file, LATTICE, "%d", ",")
    done = command(file, "--replicates", 20, "--figure", figure)
    assert done.stdout.startswith("None of these models fits"), done.stderr
    assert "rewiring 0.3" in done.stdout
    drawn = figure.read_bytes()
    assert drawn.startswith(b"\x89PNG")
    assert command(file, "--figure", figure).returncode == 2
    assert figure.read_bytes() == drawn

    chosen = ["--kinds", "watts_strogatz,geographical", "--set", "rewiring=0.5"]
    printed = json.loads(command(file, "--replicates", 20, "--json", *chosen).stdout)
    expected = classify(LATTICE, kinds=["watts_strogatz", "geographical"], rewiring=0.5)
    assert printed["outside"] is True
    assert printed["z"]["geographical"]["path_length"] == expected.z.sel(
        kind="geographical", measure="path_length"
    )
    assert printed["log_likelihood"] == pytest.approx(expected.log_likelihood.to_series().to_dict())


def test_table_one_of_the_paper():
    paper = runpy.run_path(str(EXAMPLE))
    means = paper["characterise"](replicates=20).mean("replicate")
    for name, row in paper["TABLE_I"].items():
        for kind, (mean, sd) in row.items():
            assert round(means[name].sel(kind=kind).item(), 4) == pytest.approx(mean, abs=sd)


def test_the_example_redoes_the_paper(data, tmp_path, capsys):
    arguments = ["--data", str(data / "directed"), "--out", str(tmp_path), "--replicates", "19"]
    runpy.run_path(str(EXAMPLE))["main"](arguments)
    assert capsys.readouterr().out.count("None of these models fits") == 6
    assert sorted(path.name for path in tmp_path.iterdir()) == ["figure-2.png", "figure-3.png"]
