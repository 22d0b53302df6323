"""From a matrix as it was saved to a simple network: cleaned, and symmetric if it should be."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from netensemble.ensemble.inputs.items import Matrix
from netensemble.ensemble.inputs.settings import Data, setting
from netensemble.models.arrays import Array, Floats, Ints
from netensemble.models.errors import InputError

ROUNDING = 1e-6  # relative; float32 and text leave differences of this size across the diagonal
FEW_NODES = 10  # with fewer, a full matrix is no sign of a missing threshold


@dataclass(frozen=True)
class Network:
    n_nodes: int
    pairs: Ints  # source * n_nodes + target, ascending; source < target if undirected
    weights: Floats
    directed: bool
    origin: str
    n_loops: int = 0  # entries dropped from the diagonal
    note: str | None = None

    @property
    def n_pairs(self) -> int:
        return self.n_nodes * (self.n_nodes - 1) // (1 if self.directed else 2)

    @property
    def weighted(self) -> bool:
        return bool((self.weights != 1).any())

    def edges(self) -> Ints:
        return np.stack(np.divmod(self.pairs, self.n_nodes), axis=1).astype(np.int32)

    def only(self, kept: Array) -> "Network":
        return replace(self, pairs=self.pairs[kept], weights=self.weights[kept])


def network_of(matrix: Matrix, order: Ints | None, data: Data, undirected: bool) -> Network:
    """`order` is the matrix's index of each node; `undirected` is what the model needs."""
    n_nodes = len(matrix)
    entries = _entries(matrix)
    loops = entries.source == entries.target
    n_loops = int(np.count_nonzero(~np.isnan(entries.weights[loops])))
    entries, half_blank = _cleaned(entries.only(~loops), matrix, data)

    above = entries.source < entries.target
    triangle = len(above) > 0 and bool(above.all() or not above.any())
    agree = np.abs(entries.weights - entries.back) <= ROUNDING * entries.weights
    undirected = undirected or data.directed is False or data.symmetrise is not None
    directed = bool(data.directed) or not (undirected or agree.all())
    note = None
    if directed and triangle and data.directed is None and matrix.directed is None:
        note = _doubt_about_triangle(matrix, entries.weights, half_blank)
    if not directed:
        mirror = triangle and not matrix.directed
        if not (mirror or data.symmetrise or agree.all()):
            raise _asymmetric(matrix, entries.only(~agree))
        entries = _joined(entries.only(above | (entries.back == 0)), None if mirror else data)

    source, target = entries.source, entries.target
    if order is not None:
        place = np.argsort(order)
        source, target = place[source], place[target]
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    pairs = source * n_nodes + target
    network = Network(n_nodes, pairs, entries.weights, directed, matrix.origin, n_loops, note)
    return network.only(np.argsort(pairs, kind="stable"))


class _Entries(NamedTuple):
    source: Ints
    target: Ints
    weights: Floats  # none is zero
    back: Floats  # the value across the diagonal

    def only(self, kept: Array) -> "_Entries":
        if kept.all():
            return self
        return _Entries(self.source[kept], self.target[kept], self.weights[kept], self.back[kept])


def _entries(matrix: Matrix) -> _Entries:
    values = matrix.values
    if isinstance(values, np.ndarray):
        source, target = np.divmod(np.flatnonzero(values != 0), len(values))
        weights, back = values[source, target], values[target, source]
    else:
        entries = values.tocoo()
        kept = entries.data != 0
        source, target = entries.row[kept].astype(np.int64), entries.col[kept].astype(np.int64)
        weights = entries.data[kept]
        back = np.asarray(values[target, source]).ravel() if len(weights) else weights
    return _Entries(source, target, weights.astype(np.float64), back.astype(np.float64))


def _cleaned(entries: _Entries, matrix: Matrix, data: Data) -> tuple[_Entries, bool]:
    """With positive weights only; and whether one whole triangle was left blank."""
    if entries.weights.min(initial=1) > 0 and entries.weights.max(initial=1) < np.inf:
        return entries, False
    blank, above = np.isnan(entries.weights), entries.source < entries.target
    n_pairs = len(matrix) * (len(matrix) - 1) // 2
    sides = [side for side in (above, ~above) if np.count_nonzero(blank & side) == n_pairs]
    if half_blank := len(sides) == 1 and not (blank & ~sides[0]).any():
        entries = entries.only(~sides[0])
    _check_values(entries, matrix, data)

    def clean(weights: Floats) -> Floats:
        weights = np.where(np.isfinite(weights), weights, 0)
        return np.abs(weights) if data.negative == "absolute" else np.maximum(weights, 0)

    entries = entries._replace(weights=clean(entries.weights), back=clean(entries.back))
    return entries.only(entries.weights > 0), half_blank


def _joined(entries: _Entries, data: Data | None) -> _Entries:
    """One weight from the two directions of each pair. A binary network stays binary."""
    _, _, weights, back = entries
    how = data and data.symmetrise
    if how == "min":
        return entries._replace(weights=np.minimum(weights, back)).only(back > 0)
    if how == "mean" and ((weights != 1) | ((back != 1) & (back != 0))).any():
        return entries._replace(weights=(weights + back) / 2)
    return entries._replace(weights=np.maximum(weights, back))


def _check_values(entries: _Entries, matrix: Matrix, data: Data) -> None:
    source, target, weights, _ = entries
    faults = []
    if not data.missing:
        remedy = f"To read them as no edge, add {setting('missing', 'drop')}."
        faults.append((~np.isfinite(weights), "missing (NaN) or infinite", remedy))
    if not data.negative:
        remedy = f'To read them as no edge, add {setting("negative", "drop")}; or use "absolute".'
        faults.append((np.isfinite(weights) & (weights < 0), "negative", remedy))
    causes = [
        f"has {wrong.sum():,} {kind} value{'s' * (int(wrong.sum()) > 1)}, the first at "
        f"{matrix.place(source[wrong.argmax()], target[wrong.argmax()])}. {remedy}"
        for wrong, kind, remedy in faults
        if wrong.any()
    ]
    if causes:
        raise InputError(f"{matrix.origin} {' It also '.join(causes)}")


def _doubt_about_triangle(matrix: Matrix, weights: Floats, half_blank: bool) -> str:
    """A food web can be triangular, but it is not weighted and over half full as well."""
    n_nodes = len(matrix)
    mirror = f"If it is half of an undirected network, add {setting('directed', False)}"
    crowded = n_nodes >= FEW_NODES and 4 * len(weights) > n_nodes * (n_nodes - 1)
    if half_blank or (crowded and (weights != 1).any()):
        raise InputError(
            f"{matrix.origin} has only one triangle filled. {mirror}; if it is directed, "
            f"{setting('directed', True)}."
        )
    return f"All edges lie in one triangle and are read as directed. {mirror}."


def _asymmetric(matrix: Matrix, unequal: _Entries) -> InputError:
    source, target, weight, back = (column[0] for column in unequal)
    return InputError(
        f"{matrix.origin} is not symmetric ({matrix.place(source, target)} is {weight:.7g}, and "
        f"the reverse {back:.7g}), but an undirected network is needed. "
        f'Add {setting("symmetrise", "mean")}; or use "max" or "min".'
    )
