"""A batch of networks as edge lists: the one form in which networks cross the three packages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from netensemble.models.arrays import Array, Floats, Ints

NO_NODE = -1
ABSENT, DONE, DIVERGED = 0, 1, 2  # the states of a network
BATCH_EDGES = 2**17  # measured at once: enough to hide Python, few enough to stay in cache


def batch_size(n_nodes: int, n_edges: int) -> int:
    """How many such networks to measure at once."""
    return max(BATCH_EDGES // (n_nodes + n_edges), 1)


@dataclass(frozen=True)
class Graphs:
    """Simple networks on the same nodes. An undirected edge is listed once, in either order."""

    n_nodes: int
    edges: NDArray[np.int32]  # (network, step, end), contiguous; NO_NODE past a network's last edge
    counts: NDArray[np.int64]  # (network,)
    directed: bool = False
    weights: Floats | None = None  # (network, step); 0 past a network's last edge

    @classmethod
    def from_padded(
        cls, n_nodes: int, edges: Ints, directed: bool = False, weights: Array | None = None
    ) -> Self:
        padded = np.require(edges, np.int32, ["C", "W"])
        present = edges[:, :, 0] != NO_NODE
        if weights is not None:
            weights = np.where(present, weights, 0).astype(np.float64)
        return cls(n_nodes, padded, present.sum(axis=1, dtype=np.int64), directed, weights)

    @classmethod
    def from_lists(
        cls,
        n_nodes: int,
        edge_lists: Sequence[Ints],
        directed: bool = False,
        weight_lists: Sequence[Array] | None = None,
    ) -> Self:
        counts = np.array([len(edges) for edges in edge_lists], np.int64)
        edges = np.full((len(counts), counts.max(initial=0), 2), NO_NODE, np.int32)
        weights = None if weight_lists is None else np.zeros(edges.shape[:2])
        for network, count in enumerate(counts):
            edges[network, :count] = edge_lists[network]
            if weights is not None and weight_lists is not None:
                weights[network, :count] = weight_lists[network]
        return cls(n_nodes, edges, counts, directed, weights)

    @classmethod
    def from_matrices(cls, matrices: Array, directed: bool = False, weighted: bool = False) -> Self:
        """From (network, source, target). Ignores the diagonal and, if undirected, all below."""
        n_nodes = matrices.shape[-1]
        counted = ~np.eye(n_nodes, dtype=bool) if directed else ~np.tri(n_nodes, dtype=bool)
        present = [(matrix != 0) & counted for matrix in matrices]
        weights = [m[at] for m, at in zip(matrices, present, strict=True)] if weighted else None
        return cls.from_lists(n_nodes, [np.argwhere(at) for at in present], directed, weights)

    @classmethod
    def probe(cls, n_nodes: int) -> Self:
        """A fixed, irregular network, on which users' functions are tried and recognised."""
        nodes = np.arange(n_nodes)
        ends = [(nodes + 1) % n_nodes, (nodes * nodes + 2) % n_nodes, nodes // 3]
        edges = np.sort(np.concatenate([np.column_stack([nodes, end]) for end in ends]))
        return cls.from_lists(n_nodes, [np.unique(edges[edges[:, 0] != edges[:, 1]], axis=0)])

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, networks: slice | Array) -> Self:
        weights = None if self.weights is None else self.weights[networks]
        return replace(
            self, edges=self.edges[networks], counts=self.counts[networks], weights=weights
        )

    def first(self, n_edges: int) -> Self:
        """The networks as they stood after `n_edges` steps."""
        edges = np.ascontiguousarray(self.edges[:, :n_edges])
        weights = None if self.weights is None else np.ascontiguousarray(self.weights[:, :n_edges])
        return replace(self, edges=edges, counts=np.minimum(self.counts, n_edges), weights=weights)

    def matrices(self, weighted: bool = False, dtype: Any = np.uint8) -> Array:
        """Dense (network, source, target) adjacency, or weights where there are any."""
        network, step = np.nonzero(self.edges[:, :, 0] != NO_NODE)
        source, target = self.edges[network, step].T
        values = self.weights[network, step] if weighted and self.weights is not None else 1
        dense = np.zeros((len(self), self.n_nodes, self.n_nodes), np.float64 if weighted else dtype)
        dense[network, source, target] = values
        if not self.directed:
            dense[network, target, source] = values
        return dense

    @property
    def diverged(self) -> NDArray[np.bool_]:
        """Per network: its weights are not finite, or have all reached zero."""
        if self.weights is None:
            return np.zeros(len(self), bool)
        usable = np.isfinite(self.weights).all(axis=1) & self.weights.any(axis=1)
        return np.asarray(~usable & (self.counts > 0))
