"""The studies in examples/gnm, on their synthetic inputs and on real connectomes."""

import runpy
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import netensemble as ne

EXAMPLES = Path(__file__).parents[1] / "examples" / "gnm"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copy = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("examples") / "gnm")
    runpy.run_path(str(copy / "make_inputs.py"))
    return copy


@pytest.mark.parametrize(
    ("name", "planted", "rival"),
    [
        ("binary", {"rule": "matching", "eta": -2, "gamma": 0.3}, {"rule": "spatial"}),
        ("weighted", {"alpha": 1e-4, "omega": 1}, {"alpha": 1e-5}),
        ("heterochronous", {"lam": 2, "sigma": 20, "origin": 0}, {"origin": 30}),
        ("additive", {"beta": 1, "zeta": 8, "delta": 0.25}, {"delta": 4}),
    ],
)
def test_a_study_prefers_the_parameters_that_grew_its_network(folder, name, planted, rival):
    result = ne.run(folder / f"{name}.toml", store=folder / f"{name}.zarr", workers=1)
    energy = ne.landscape(result)
    assert energy.sel(planted) < energy.sel(planted | rival)


@pytest.mark.parametrize(
    ("name", "connectome", "changes"),
    [
        ("binary", "calm90", {"eta": [-3, -2], "gamma": [0, 0.3]}),
        ("weighted", "calm90", {"alpha": [0.001, 0.01], "omega": [0.9, 1]}),
        ("heterochronous", "calm90", {"origin": [[0, 0, 0], [0, -60, 10]]}),
        ("additive", "calm90", {"similarity": None, "zeta": None, "delta": None}),
        ("additive", "hansen200", {}),
    ],
)
def test_each_model_sweeps_a_real_connectome(data, tmp_path, name, connectome, changes):
    file = data / "connectomes" / f"{connectome}.npz"
    study = tomllib.loads((EXAMPLES / f"{name}.toml").read_text()) | {"replicates": 2}
    place = "coordinates" if name == "heterochronous" else "distance"
    observed = "weights" if name == "weighted" else "adjacency"
    study["data"] = {"observed": f"{file}#{observed}", place: f"{file}#{place}"}
    if connectome == "hansen200":
        study["model"]["similarity"] = f"{file}#gene_coexpression"
    study["model"] |= changes

    result = ne.run(study, store=tmp_path / "sweep.zarr", workers=1)

    energy = result.energy.values
    assert ((energy > 0) & (energy <= 1)).all()
    assert len(np.unique(energy)) > 2
    assert (result.adjacency.sum(["source", "target"]) == np.load(file)["adjacency"].sum()).all()
    if name == "weighted":
        assert "strength" in result.criterion
        weights = result.weights.where(result.adjacency > 0)
        assert weights.sel(alpha=0.01).std() > weights.sel(alpha=0.001).std() > 0


def test_weights_leave_the_wiring_of_every_model_alone(folder):
    inputs = np.load(folder / "synthetic.npz")
    start = inputs["weighted"] * (np.add.outer(*[np.arange(60)] * 2) < 30)
    wiring = {"coordinates": inputs["coordinates"], "n_edges": 100, "start": start > 0}
    wiring |= {"rule": ["matching", "clustering_max"], "eta": -2, "gamma": 0.3, "replicates": 2}
    wiring |= {"form": "additive", "beta": 1, "lam": 1, "origin": 0, "sigma": 30}
    weighted = ne.generate(
        "gnm",
        **wiring,
        loss=["weight", {"communicability": 1, "normalized_weight": 0.5}],
        alpha=[0, 0.001],
        weight_bounds=[[0, np.inf], [0.5, 2]],
        start_weights=inputs["weighted"],
    )
    assert (weighted.edges == ne.generate("gnm", **wiring).edges).all()
    unmoved = weighted.weights.sel(alpha=0).isel(weight_bounds=0)
    np.testing.assert_allclose(unmoved.values[..., start > 0] / start[start > 0], 1, rtol=1e-6)
