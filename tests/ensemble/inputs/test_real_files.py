"""Files as their makers saved them."""

import numpy as np
import pytest

import netensemble as ne
from netensemble.ensemble.inputs import Data, load, load_matrix

pytestmark = pytest.mark.filterwarnings("ignore:Dropped .* diagonal")
DSI = "Subject1_Yeo.100.7.100Parcels7Networks.count.end.connectogram.txt"


@pytest.mark.parametrize(
    ("name", "keys", "nodes", "edges", "directed", "weighted"),
    [
        ("example_connectome.mat#adj", {}, 82, 677, False, True),
        ("DTI_CM.mat", {"threshold": 0}, 94, 8368, True, True),
        ("DTI_CM.mat", {"threshold": 0, "symmetrise": "mean"}, 94, 4269, False, True),
        ("connectome_human.mat", {}, 114, 891, False, True),
        ("connectome_macaque.mat", {}, 82, 778, True, True),
        ("100206_new_atlas_Yeo.nii.csv", {"directed": False}, 231, 19311, False, True),
        (DSI, {}, 135, 544, False, True),
        ("hcp-scale1-adjacency-matrix.csv", {}, 83, 1658, False, True),
        ("Cat53_cortex.txt", {}, 53, 826, True, True),
        ("Cat53_cortex.net", {}, 53, 826, True, True),
        ("results_control.xlsx", {"negative": "drop", "missing": "drop"}, 48, 520, False, True),
        ("Schaefer100_consensusSC_wei.npy", {}, 100, 1133, False, True),
        ("Edge_AAL90_Binary.edge", {}, 90, 411, False, False),
        ("mixed.species_brain_1.graphml", {}, 65, 1139, True, False),
        ("dolphins.gml", {}, 62, 159, False, False),
        ("sub-54813_ses-1_dti.edgelist", {"directed": False}, 332, 32287, False, True),
        ("cat.mat#CIJctx", {}, 52, 818, True, True),
        ("cat.mat#CIJall", {}, 95, 2126, True, True),
        ("macaque47.mat", {}, 47, 505, True, False),
        ("Canton.csv", {}, 109, 707, True, False),
        ("Kyeburn.csv", {}, 98, 629, True, False),
        ("Roget.net", {}, 1022, 5074, True, False),
        ("demo_generative_models_data.mat#A", {}, 108, 586, False, False),
        ("Schaefer400_consensusSC.npy", {}, 400, 4954, False, False),
        ("Conectoma.mat", {}, 998, 17865, False, True),
    ],
)
def test_network(data, name, keys, nodes, edges, directed, weighted):
    graphs = load(Data(observed=name, **keys), data / "as-saved").observed
    assert (graphs.n_nodes, graphs.counts.tolist()) == (nodes, [edges])
    assert (graphs.directed, graphs.weights is not None) == (directed, weighted)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("cat.mat", '"cat.mat#CIJctx"'),
        ("example_connectome.mat", '"example_connectome.mat#connectome"'),
        ("DTI_CM.mat", "density = 0.1"),
        ("100206_new_atlas_Yeo.nii.csv", "directed = false"),
        ("sub-54813_ses-1_dti.edgelist", "directed = false"),
        ("results_control.xlsx", 'missing = "drop".*negative = "drop"'),
        ("AAL_DISTANCES.pt", "pickle"),
        ("connectivity_998.zip", "Unpack"),
    ],
)
def test_refusal_gives_the_line_to_write(data, name, line):
    with pytest.raises(ne.InputError, match=line):
        load(Data(observed=name), data / "as-saved")


@pytest.mark.parametrize(
    ("network", "table", "label", "first"),
    [
        ("hcp-scale1-adjacency-matrix.csv", "parc.csv", "lateralorbitofrontal", 25.005746),
        ("Edge_AAL90_Binary.edge", "Node_AAL90.node", "PreCG.L", -38.65),
        (
            "Schaefer100_consensusSC_wei.npy",
            "Schaefer100_coords.txt",
            "L_Schaefer_Area_1",
            -25.811155,
        ),
    ],
)
def test_coordinates_bring_labels(data, network, table, label, first):
    inputs = load(Data(observed=network, coordinates=table), data / "as-saved")
    assert inputs.labels[0] == label
    assert len(set(inputs.labels)) == inputs.n_nodes
    assert inputs.coordinates[0, 0] == pytest.approx(first)
    assert ne.read(data / "as-saved" / table).dims == ("node", "axis")


def test_orientation(data):
    folder = data / "as-saved"
    macaque = ne.read(folder / "connectome_macaque.mat").values != 0
    assert (np.triu(macaque, 1).sum(), np.tril(macaque, -1).sum()) == (390, 388)
    assert np.array_equal(
        ne.read(folder / "Cat53_cortex.net"), ne.read(folder / "Cat53_cortex.txt")
    )
    for saved, plain in [("Roget.net", "roget.csv"), ("Canton.csv", "canton.csv")]:
        loaded = load(Data(observed=saved), folder).observed.matrices()[0]
        assert np.array_equal(loaded, np.loadtxt(data / "directed" / plain, delimiter=","))


def test_cohorts(data):
    keys = {
        "observed": "example_connectome.mat#connectome",
        "coordinates": "example_connectome.mat",
    }
    cells = load(Data(**keys), data / "as-saved")
    assert "82 labelled nodes, 752 to 944 edges" in cells.describe()
    assert len(cells.subjects) == 50
    cube = load(Data(observed="hcp100_cohort.npz#adjacency"), data / "connectomes")
    assert cube.observed.counts.mean() == pytest.approx(694.2, abs=0.05)


def test_start_edges_outside_the_observation(data):
    folder, name = data / "as-saved", "demo_generative_models_data.mat"
    inputs = load(Data(observed=f"{name}#A", distance=f"{name}#D"), folder, undirected=True)
    with pytest.raises(ne.InputError, match=r'^5 of .*#Aseed", absent = "drop" }'):
        load_matrix("start", f"{name}#Aseed", folder, inputs)
    for absent, n_edges in [("drop", 79), ("keep", 84)]:
        start = load_matrix("start", {"source": f"{name}#Aseed", "absent": absent}, folder, inputs)
        assert start.sum() == 2 * n_edges
