"""What the reader of each format is asked, and what it hands back."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from netensemble.ensemble.inputs.limits import check_dense, check_nodes
from netensemble.ensemble.inputs.settings import Data
from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError

Labels = tuple[str, ...]
UNWEIGHTED = "binary"  # "edges.csv#binary" passes over all values on the edges


@dataclass(frozen=True)
class Request:
    role: str | None  # the key being read, such as "distance"; None takes whatever is there
    data: Data
    origin: str = ""  # how messages name the source
    part: str | None = None  # what followed "#"

    @property
    def layout(self) -> str | None:
        if self.role in ("observed", None):
            return self.data.layout
        return "coordinates" if self.role == "coordinates" else None

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.origin} {cause}")

    def choose(self, what: str, names: list[str]) -> InputError:
        """The error for a file in which several parts, or not the one named, could be meant."""
        path = self.origin.removesuffix(f"#{self.part}")
        cause = f"has no {what} {self.part!r}" if self.part else f"has more than one {what}"
        choices = ", ".join(f'"{path}#{name}"' for name in names[:12])
        more = f" and {len(names) - 12} more" if len(names) > 12 else ""
        return InputError(f"{path} {cause}. Write one of: {choices}{more}.")


@dataclass(frozen=True)
class Matrix:
    values: Any  # square: an array, or a SciPy CSR array with sorted, distinct entries
    origin: str
    labels: Labels | None = None
    directed: bool | None = None  # where the format says
    subject: str | None = None  # None unless it is one of a cohort
    prepared: bool = False  # by an earlier `read`, so that it is as full as the user wants it

    def __post_init__(self) -> None:
        shape = self.values.shape
        if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
            raise InputError(
                f"{self.origin} has the shape {size_text(shape)}, but a square matrix is needed, "
                "with a row and a column for each node."
            )
        check_nodes(shape[0], self.origin)

    def __len__(self) -> int:
        return int(self.values.shape[0])

    def place(self, row: int, column: int) -> str:
        if self.labels:
            return f"row {self.labels[row]!r}, column {self.labels[column]!r}"
        return f"row {row + 1}, column {column + 1}"

    def dense(self) -> Array:
        check_dense(len(self), self.origin)
        values = self.values if isinstance(self.values, np.ndarray) else self.values.toarray()
        return np.asarray(values)

    def mirrored(self) -> "Matrix":
        """With a single filled triangle copied into the other."""
        values = self.dense()
        filled = (values != 0) & (values == values)
        below = np.tri(len(self), k=-1, dtype=bool)
        for empty in (below, below.T):
            if not (filled & empty).any() and (filled & empty.T).any():
                return replace(self, values=np.where(empty, values.T, values))
        return self


@dataclass(frozen=True)
class EdgeList:
    """Edges whose nodes are not settled yet: a list leaves out nodes that have no edge."""

    ends: Array  # (edge, end): whole numbers, or names
    weights: Floats
    origin: str
    directed: bool | None = None
    subject: str | None = None


@dataclass(frozen=True)
class Coordinates:
    values: Floats  # (node, 3)
    origin: str
    labels: Labels | None = None
    subject: str | None = None

    def __len__(self) -> int:
        return len(self.values)


Item = Matrix | EdgeList | Coordinates


def size_text(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape)) or "of a single value"
