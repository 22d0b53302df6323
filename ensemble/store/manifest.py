"""What one revision of a store holds. A revision is never changed: a larger study adds the next."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel

from netensemble.models.graphs import ABSENT, NO_NODE
from netensemble.models.model import Size

FORMAT_VERSION = 1

Block = tuple[int, int]  # its place along points and along replicates
Region = tuple[slice, slice]  # of points and replicates

_FILLS = {"uint8": ABSENT, "int8": -1, "int32": NO_NODE, "float64": np.nan}


class Variable(BaseModel, frozen=True):
    """An array over (point, replicate, *dims)."""

    array: str
    role: Literal["network", "score", "measure"]
    dims: tuple[str, ...] = ()
    dtype: Literal["uint8", "int8", "int32", "float64"] = "float64"
    description: str = ""

    @property
    def fill(self) -> Any:
        return _FILLS[self.dtype]


class Shape(BaseModel, frozen=True):
    """Of the networks of one setting."""

    n_nodes: int
    max_edges: int
    directed: bool

    @classmethod
    def of(cls, size: Size) -> Self:
        return cls(n_nodes=size.n_nodes, max_edges=size.max_edges, directed=size.directed)


class Manifest(BaseModel, frozen=True):
    revision: int
    fingerprint: str  # of the study and its inputs
    study: dict[str, Any]
    versions: dict[str, str]
    stream_version: int
    digests: dict[str, str]  # of each input array
    inputs_revision: int  # the revision that holds them

    block: tuple[int, int]  # points and replicates in a block
    sizes: dict[str, int]
    labels: dict[str, list[str]]  # in the order on disk, to which later revisions only append
    shown: dict[str, list[str]]  # the same in the study's order
    variables: dict[str, Variable]
    retired: list[Variable]  # energies under earlier criteria

    settings: list[dict[str, Any]]
    shapes: list[Shape]
    floats: list[str]  # the columns of the table of points
    coords: dict[str, list[Any]]  # of the grid
    scalars: dict[str, Any]
    cohort: bool
    edge_counts: list[int] | None  # per subject, where each is a first part of a shared growth

    @property
    def n_networks(self) -> int:
        return self.sizes["point"] * self.sizes["replicate"]

    @property
    def n_blocks(self) -> tuple[int, int]:
        points, replicates = self.block
        return -(-self.sizes["point"] // points), -(-self.sizes["replicate"] // replicates)

    @property
    def has_all_stages(self) -> bool:
        """False while an adaptive search has rounds to come."""
        search = self.study["search"]
        return not search or len(self.coords["sample"]) == search["rounds"] * search["points"]

    def shape(self, variable: Variable) -> tuple[int, ...]:
        return tuple(self.sizes[dim] for dim in ("point", "replicate", *variable.dims))

    def region(self, block: Block) -> Region:
        points, replicates = (
            slice(at * size, min((at + 1) * size, self.sizes[dim]))
            for at, size, dim in zip(block, self.block, ("point", "replicate"), strict=True)
        )
        return points, replicates

    def outgrew(self, earlier: "Manifest") -> bool:
        """Whether the networks that `earlier` stored need more edges now."""
        return max(self.edge_counts or [0]) > max(earlier.edge_counts or [0])

    def additions(self, earlier: "Manifest") -> dict[str, int]:
        """The variables that networks finished under `earlier` lack, and from which subject on."""
        missing = {}
        for name, variable in self.variables.items():
            grown = {d for d in variable.dims if self.labels.get(d) != earlier.labels.get(d)}
            longer = "step" in variable.dims and self.outgrew(earlier)
            if earlier.variables.get(name) != variable or grown - {"subject"} or longer:
                missing[name] = 0
            elif grown:
                missing[name] = earlier.sizes["subject"]
        return missing
