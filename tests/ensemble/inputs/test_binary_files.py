"""MATLAB, NumPy and graph files; Python objects; damaged and oversized files."""

import struct
import zipfile
import zlib

import h5py
import igraph
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import xarray as xr

import netensemble as ne
from netensemble.ensemble.inputs import Data, load

W = np.array([[0, 1.5, 0, 2], [0, 0, 3, 0], [4, 7, 0, 0.5], [1, 0, 0, 0]])
NAMES = ["insula", "Hülle", "V1 & V2", "pons"]
STACK = np.stack([W, 2 * W, W.T])


def cell(*members):
    cells = np.empty(len(members), object)
    cells[:] = [None] * len(members)
    for at, member in enumerate(members):
        cells[at] = member
    return cells


def save_v73(path, fill):
    with h5py.File(path, "w", userblock_size=512) as file:
        fill(file)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"A": W, "n": 4, "xyz": np.ones((4, 3)), "note": "text"}, W),
        ({"A": scipy.sparse.csc_array(W)}, W),
        ({"A": W > 0}, W > 0),
        ({"study": {"sc": {"counts": W}, "age": 3}}, W),
        ({"A": STACK}, STACK),
        ({"A": np.moveaxis(STACK, 0, 2)}, STACK),
        ({"A": cell(*STACK)}, STACK),
        ({"A": cell(*map(scipy.sparse.csc_array, STACK))}, STACK),
        ({"A": cell(*({"sc": matrix, "age": 3} for matrix in STACK))}, STACK),
        ({"A": np.array([(m, 3) for m in STACK], [("sc", object), ("age", object)])}, STACK),
    ],
)
def test_matlab(tmp_path, content, expected):
    scipy.io.savemat(tmp_path / "a.mat", content | {"rois": cell(*NAMES)}, do_compression=True)
    array = ne.read(tmp_path / "a.mat")
    assert np.array_equal(array, expected)
    assert list(array.source) == NAMES


def test_matlab_73(tmp_path):
    def fill(file):
        def put(group, name, values):
            group.create_dataset(name, data=values.T).attrs["MATLAB_class"] = np.bytes_("double")
            return group[name].ref

        put(file.create_group("study"), "sc", W)
        put(file, "stack", np.moveaxis(STACK, 0, 2))
        references = [[put(file.require_group("#refs#"), str(i), m)] for i, m in enumerate(STACK)]
        cells = file.create_dataset("cells", data=references, dtype=h5py.ref_dtype)
        cells.attrs["MATLAB_class"] = np.bytes_("cell")
        file["study"].attrs["MATLAB_class"] = np.bytes_("struct")

    save_v73(path := tmp_path / "a.mat", fill)
    for name, expected in [("study.sc", W), ("study", W), ("stack", STACK), ("cells", STACK)]:
        assert np.array_equal(ne.read(f"{path}#{name}"), expected)
    with pytest.raises(ne.InputError, match=r"no square matrix 'sk'.*#study.sc"):
        ne.read(f"{path}#sk")


def test_as_many_subjects_as_nodes(tmp_path):
    rng = np.random.default_rng(0)
    cube = rng.random((4, 4, 4))
    for stack in (cube + cube.transpose(0, 2, 1), cube * (1 - np.eye(4))):
        for saved in (stack, np.moveaxis(stack, 0, 2)):
            np.save(tmp_path / "a.npy", saved)
            assert np.array_equal(ne.read(tmp_path / "a.npy"), stack)
    np.save(tmp_path / "a.npy", cube)
    with pytest.raises(ne.InputError, match='subject_axis = "first"'):
        ne.read(tmp_path / "a.npy")
    assert np.array_equal(ne.read(tmp_path / "a.npy", subject_axis="last")[1], cube[:, :, 1])


def test_numpy_and_scipy_files(tmp_path):
    np.savez(tmp_path / "a.npz", sc=W, labels=NAMES, pickled=np.array([{}]))
    assert list(ne.read(tmp_path / "a.npz").source) == NAMES
    scipy.sparse.save_npz(tmp_path / "b.npz", scipy.sparse.coo_array(W))
    scipy.io.mmwrite(tmp_path / "c.mtx", scipy.sparse.coo_array(W))
    for name in ("a.npz", "b.npz", "c.mtx"):
        assert np.array_equal(ne.read(tmp_path / name), W)
    np.save(tmp_path / "d.npy", np.array([{}]))
    for name in ("a.npz#pickled", "d.npy"):
        with pytest.raises(ne.InputError, match="pickled"):
            ne.read(f"{tmp_path}/{name}")


def digraph():
    return nx.from_pandas_adjacency(pd.DataFrame(W, NAMES, NAMES), nx.DiGraph)


@pytest.mark.parametrize(
    ("suffix", "write"),
    [("gml", nx.write_gml), ("graphml", nx.write_graphml), ("net", nx.write_pajek)],
)
def test_graph_files(tmp_path, suffix, write):
    write(digraph(), path := tmp_path / f"g.{suffix}")
    array = ne.read(path)
    assert np.array_equal(array, W)
    assert list(array.source) == NAMES


def test_pajek_with_both_arcs_and_edges(tmp_path):
    (path := tmp_path / "g.net").write_text("*Vertices 3\n*Edges\n1 2 5\n*Arcs\n2 3\n")
    assert ne.read(path).values.tolist() == [[0, 5, 0], [5, 0, 1], [0, 0, 0]]
    path.write_text("*Vertices 3\n*Edges\n1 2 5\n*Arcs\n")
    assert ne.read(path).values.tolist() == [[0, 5, 0], [5, 0, 0], [0, 0, 0]]


def test_edge_attributes_are_not_guessed(tmp_path):
    graph = nx.Graph([("a", "b", {"fibres": 9, "length": 2.5})])
    nx.write_graphml(graph, path := tmp_path / "g.graphml")
    with pytest.raises(ne.InputError, match="#fibres"):
        ne.read(path)
    assert [ne.read(f"{path}#{name}")[0, 1] for name in ("fibres", "binary")] == [9, 1]


def test_objects():
    frame = pd.DataFrame(W, NAMES, NAMES)
    labelled = xr.DataArray(W, {"source": NAMES, "target": NAMES})
    graph = igraph.Graph.Weighted_Adjacency(W)
    graph.vs["name"] = NAMES
    for source in (frame, frame[NAMES[::-1]], labelled, labelled.T, digraph(), graph):
        assert ne.read(source).equals(labelled)
    edges = nx.to_pandas_edgelist(digraph(), source="source")
    assert ne.read(edges, directed=True).loc[NAMES, NAMES].equals(labelled)
    sparse = scipy.sparse.lil_matrix(W)
    for source in (W.tolist(), list(W), np.asfortranarray(W), sparse, pd.DataFrame(W)):
        assert ne.read(source).equals(xr.DataArray(W, dims=("source", "target")))
    for source in (STACK.tolist(), list(STACK), [scipy.sparse.csr_array(m) for m in STACK]):
        assert np.array_equal(ne.read(source), STACK)


def test_numbered_nodes_of_a_graph_keep_their_numbers():
    assert np.argwhere(ne.read(nx.DiGraph([(2, 0), (0, 1)])).values).tolist() == [[0, 1], [2, 0]]


def test_coordinates_as_objects():
    xyz = np.arange(12.0).reshape(4, 3) ** 2
    frame = pd.DataFrame(xyz, NAMES, ["x", "y", "z"])
    for source in (xyz, xyz.T, frame, frame.reset_index(), ne.read(frame), pd.DataFrame(xyz)):
        assert np.array_equal(load(Data(coordinates=source)).coordinates, xyz)
    assert load(Data(coordinates=ne.read(frame))).labels == tuple(NAMES)


@pytest.mark.parametrize(
    "source", [np.ones((2, 5)), np.ones(4), 3, None, [], [[0, 1], [1]], [["a"]], W * 1j, object()]
)
def test_objects_that_are_no_network(source):
    with pytest.raises(ne.InputError):
        ne.read(source)


WRITERS = {
    "npy": lambda path: np.save(path, W),
    "npz": lambda path: np.savez_compressed(path, a=W),
    "mat": lambda path: scipy.io.savemat(path, {"a": W}, do_compression=True),
    "v73.mat": lambda path: save_v73(path, lambda file: file.create_dataset("a", data=W)),
    "xlsx": lambda path: pd.DataFrame(W).to_excel(path),
    "graphml": lambda path: nx.write_graphml(digraph(), path),
    "gml": lambda path: nx.write_gml(digraph(), path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"a.{suffix}")
    whole = path.read_bytes()
    for length in np.linspace(0, len(whole) - 4, 12).astype(int):
        path.write_bytes(whole[:length])
        with pytest.raises(ne.InputError, match=f"a.{suffix}"):
            ne.read(path)


@pytest.mark.parametrize("suffix", [*WRITERS, "csv", "net", "edgelist", "node", "mtx", "png"])
def test_a_file_of_another_type_is_refused(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    for content in (np.random.default_rng(0).bytes(3000), b"<html>\n<p>404 Not Found</p>\n</html>"):
        path.write_bytes(content)
        with pytest.raises(ne.InputError, match=f"a.{suffix}"):
            ne.read(path)


def test_files_that_would_fill_the_memory_are_refused(tmp_path):
    shape = (20_000, 20_000)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("a.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    packed = zlib.compress(struct.pack("<II", 14, 3 * 2**30) + bytes(1000))
    start = b"MATLAB 5.0".ljust(124) + b"\x00\x01IM" + struct.pack("<II", 15, len(packed))
    (tmp_path / "a.mat").write_bytes(start + packed)
    save_v73(tmp_path / "b.mat", lambda file: file.create_dataset("a", shape, "f8", chunks=True))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "a.edgelist").write_text(f"0 1\n1 {10**12}\n")
    (tmp_path / "a.net").write_text(f"*Vertices {10**12}\n*Arcs\n1 2\n")
    (tmp_path / "a.mtx").write_text(
        f"%%MatrixMarket matrix coordinate real general\n{10**12} {10**12} 0\n"
    )
    scipy.sparse.save_npz(tmp_path / "b.npz", scipy.sparse.coo_array((10**12, 10**12)))
    for path in tmp_path.iterdir():
        with pytest.raises(ne.InputError, match="limit"):
            load(Data(observed=path))


def test_a_large_edge_list_stays_sparse(tmp_path):
    ring = np.arange(100_000)
    np.savetxt(path := tmp_path / "ring.txt", np.c_[ring, np.roll(ring, 1)], fmt="%d")
    graphs = load(Data(observed=path, directed=False)).observed
    assert (graphs.n_nodes, graphs.counts[0], graphs.directed) == (100_000, 100_000, False)
    with pytest.raises(ne.InputError, match="limit for a full matrix"):
        ne.read(path, directed=False)
