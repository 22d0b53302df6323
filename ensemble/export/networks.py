"""The chosen networks of a result, one after another."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from netensemble.ensemble.export.choice import require_present, slabs
from netensemble.ensemble.given_networks import require_nodes_as_grown
from netensemble.models.arrays import Array
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs

PAIR = ("source", "target")
CHOOSE_FEWER = "Choose fewer with --select or --best (Python: select=, best=)"


class Networks:
    """The networks of a result in a row, in the order of the rows of its CSV table."""

    def __init__(self, dataset: xr.Dataset, names: list[str]) -> None:
        self.dataset = dataset
        self.from_edges = "edges" in dataset and set(names) <= {"adjacency", "weights"}
        matrices = [str(name) for name, x in dataset.items() if set(PAIR) <= set(x.dims)]
        if self.from_edges:
            require_nodes_as_grown(dataset)
            self.names = names or ["adjacency", *["weights"] * ("edge_weights" in dataset)]
            shaped = dataset["adjacency" if "adjacency" in dataset else "edges"]
        else:
            self.names = names or [name for name in matrices if name != "distance"] or matrices
            if "state" in dataset and not names:
                self.names = [name for name in self.names if name in ("adjacency", "weights")]
            if not self.names or not set(self.names) <= set(matrices):
                raise InputError(
                    f"{', '.join(names) or 'This result'} holds no networks (a study keeps none "
                    'with `networks = "none"`). Write a .csv or .nc file.'
                )
            shaped = dataset[self.names[-1]]
        self.sizes = {
            dim: n for dim, n in shaped.sizes.items() if dim not in (*PAIR, "step", "end")
        }
        self.count = math.prod(self.sizes.values())
        self.labels = dataset["source"].values.astype(str) if "source" in dataset.coords else None
        self.n_nodes = (
            int(dataset["node_count"].max()) if self.from_edges else shaped.sizes["source"]
        )

    def flat(self, array: xr.DataArray, sizes: dict[Any, int]) -> Array:
        """With one leading axis for the networks."""
        rest = {dim: n for dim, n in array.sizes.items() if dim not in sizes}
        values: Array = array.variable.set_dims(sizes | rest).values  # type: ignore[no-untyped-call]
        return values.reshape(math.prod(sizes.values()), *rest.values())

    def facts(self) -> dict[str, Array]:
        """The parameters and the energy of each network."""
        coords = [str(name) for name in self.dataset.coords]
        arrays = {name: self.dataset[name] for name in (*coords, "energy") if name in self.dataset}
        fitting = {name: x for name, x in arrays.items() if set(x.dims) <= set(self.sizes)}
        return {name: self.flat(x, self.sizes) for name, x in fitting.items()}

    def _slabs(self, names: list[str], cell_bytes: int) -> Iterator[Any]:
        needed = self.dataset[[name for name in (*names, "state") if name in self.dataset]]
        for slab in slabs(needed, [dim for dim in self.sizes if dim in needed.dims], cell_bytes):
            require_present(slab)
            yield slab, {dim: slab.sizes[dim] for dim in self.sizes}

    def graphs(self) -> Iterator[Graphs]:
        """Network by network, with edges in order of growth where that is known."""
        if not self.from_edges:
            for matrix in self.matrices(self.names[-1]):
                stated = self.dataset.coords.get("is_directed", self.dataset.attrs.get("directed"))
                directed = bool(np.any(stated)) or not np.array_equal(matrix, matrix.T)
                yield Graphs.from_matrices(
                    matrix[None], directed, not np.isin(matrix, (0, 1)).all()
                )
            return
        names = ["edges", "edge_count", *["edge_weights"] * ("weights" in self.names)]
        for slab, sizes in self._slabs(names, 16 * max(self.dataset.sizes["step"], 1)):
            at = {
                str(name): self.flat(slab[name], sizes)
                for name in slab.variables
                if name in (*names, "node_count", "is_directed")
            }
            for index in range(len(at["edges"])):
                weights = at["edge_weights"][index, None] if "edge_weights" in at else None
                n_nodes, directed = int(at["node_count"][index]), bool(at["is_directed"][index])
                graph = Graphs.from_padded(n_nodes, at["edges"][index, None], directed, weights)
                n_edges = at["edge_count"][index] if "edge_count" in at else graph.counts[0]
                if graph.counts[0] < n_edges:
                    raise InputError("Some networks are not fully grown yet. Finish the run.")
                yield graph.first(int(n_edges))

    def matrices(self, name: str) -> Iterator[Array]:
        if self.from_edges:
            for graph in self.graphs():
                if graph.n_nodes != self.n_nodes:
                    raise InputError(f"These networks differ in size. {CHOOSE_FEWER}.")
                yield graph.matrices(weighted=name == "weights")[0]
            return
        for slab, sizes in self._slabs([name], 8 * self.n_nodes**2):
            yield from self.flat(slab[name].transpose(..., *PAIR), sizes)
