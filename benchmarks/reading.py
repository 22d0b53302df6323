"""Reading each format, beside the plain library call, which checks and labels nothing."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
from harness import Figure, connectome, seconds

import netensemble as ne
from netensemble.ensemble.inputs import Data, load


def _files(weights: np.ndarray, folder: Path) -> Iterator[tuple[str, Path, str, Callable]]:
    """Each format's name and file, and its peer's name and call."""
    names = [f"region {node}" for node in range(len(weights))]
    frame = pd.DataFrame(weights, names, names)
    graph = igraph.Graph.Weighted_Adjacency(weights, mode="undirected")
    by_label = partial(pd.read_csv, index_col=0)

    np.save(path := folder / "a.npy", weights)
    yield ".npy", path, "numpy.load", np.load
    scipy.io.savemat(path := folder / "a.mat", {"A": weights}, do_compression=True)
    yield ".mat", path, "scipy.io.loadmat", scipy.io.loadmat
    np.savetxt(path := folder / "binary.csv", weights > 0, "%d", ",")
    yield "0/1 CSV", path, "numpy.loadtxt", partial(np.loadtxt, delimiter=",")
    np.savetxt(path := folder / "weights.txt", weights)
    yield "weighted text", path, "numpy.loadtxt", np.loadtxt
    frame.to_csv(path := folder / "labelled.csv")
    yield "labelled CSV", path, "pandas.read_csv", by_label
    frame.to_csv(path := folder / "commas.csv", sep=";", decimal=",")
    yield "decimal commas", path, "pandas.read_csv", partial(by_label, sep=";", decimal=",")
    graph.write_graphml(str(path := folder / "a.graphml"))
    yield "GraphML", path, "igraph", lambda file: igraph.Graph.Read_GraphML(str(file))
    yield "GraphML", path, "networkx", nx.read_graphml
    if len(weights) <= 400:
        frame.to_excel(path := folder / "a.xlsx")
        for engine in ("openpyxl", "calamine"):
            call = partial(pd.read_excel, index_col=0, engine=engine)
            yield ".xlsx", path, f"pandas.read_excel on {engine}", call


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("calm90", "hagmann998"):
            for form, path, peer, call in _files(connectome(name)["weights"].astype(float), folder):
                ours, theirs = seconds(partial(ne.read, path)), seconds(partial(call, path))
                title = f"read {name} as {form} ({1e3 * ours:.3g} ms), against {peer}"
                yield Figure(title, theirs / ours, "×", at_least=2)

        ends = np.random.default_rng(0).integers(100_000, size=(500_000, 2))
        np.savetxt(path := folder / "large.edgelist", ends[ends[:, 0] != ends[:, 1]], "%d")
        ours = seconds(lambda: load(Data(observed=path, symmetrise="max")))
        theirs = seconds(lambda: igraph.Graph.Read_Edgelist(str(path), directed=False).simplify())
        title = f"load 500,000 edges on 100,000 nodes ({ours:.2g} s), against igraph"
        yield Figure(title, theirs / ours, "×", at_least=2)

    calm = connectome("calm90")
    data = Data(observed=calm["adjacency"], distance=calm["distance"])
    yield Figure("load calm90 from memory", 1e3 * seconds(lambda: load(data), 101), "ms", at_most=1)
