"""The Voronoi method of Betzel et al. (2016): sample most near the points of lowest energy."""

import numpy as np

from netensemble.models.arrays import Floats, Ints
from netensemble.models.jit import kernel
from netensemble.models.streams import uniforms

_MAX_POWER = 2.0
_NEIGHBOURS = 24  # whose bisectors bound a cell's box


def propose(
    points: Floats | None,
    energy: Floats | None,
    round_number: int,
    count: int,
    n_dims: int,
    key: np.uint64,
) -> Floats:
    """`count` new points in the unit cube. Round 0 has none to go by, and is uniform.

    Round r picks cells with probability proportional to energy ** -(r / 2), up to the power 2,
    and draws uniformly inside each.
    """
    if points is None or energy is None or not n_dims or np.isnan(energy).all():
        return uniforms(key, count * n_dims).reshape(count, n_dims)
    power = min(round_number / 2, _MAX_POWER)
    below = np.cumsum(np.where(np.isnan(energy), 0, np.maximum(energy, 1e-12) ** -power))
    cells = np.searchsorted(below, uniforms(key, count) * below[-1], side="right")
    return draw_in_cells(points, cells, ~key)


def draw_in_cells(points: Floats, cells: Ints, key: np.uint64) -> Floats:
    """A uniform point of the unit cube in the Voronoi cell of each of `points[cells]`."""
    from scipy.spatial import KDTree

    tree, n_dims = KDTree(points), points.shape[1]
    drawn, waiting = np.empty((len(cells), n_dims)), np.arange(len(cells))
    chosen, cell_of = np.unique(cells, return_inverse=True)
    boxes = np.empty((len(chosen), 2, n_dims))
    boxes[:, 0], boxes[:, 1] = 0, 1
    n_neighbours, n_tries = _NEIGHBOURS * max(n_dims - 1, 1), 4
    while len(waiting):
        # A box that proved too loose is tightened with more neighbours, and tried more often.
        loose = np.unique(cell_of[waiting])
        ranks = np.arange(1, min(n_neighbours, len(points)) + 1)
        _tighten(points, chosen[loose], tree.query(points[chosen[loose]], ranks)[1], loose, boxes)
        unit = uniforms(key, len(waiting) * n_tries * n_dims).reshape(-1, n_tries, n_dims)
        low, high = boxes[cell_of[waiting], :, None].swapaxes(0, 1)
        tried = low + (high - low) * unit
        nearest = points[tree.query(tried)[1]]
        inside = (nearest == points[cells[waiting], None]).all(axis=-1)
        found = inside.any(axis=1)
        drawn[waiting[found]] = tried[found, inside[found].argmax(axis=1)]
        waiting, key = waiting[~found], np.uint64((int(key) + 1) % 2**64)
        n_neighbours = min(2 * n_neighbours, 1024)
        n_tries = min(4 * n_tries, max(2**21 // max(len(waiting), 1), 4))
    return drawn


@kernel
def _tighten(points: Floats, centres: Ints, neighbours: Ints, rows: Ints, boxes: Floats) -> None:
    """Shrink boxes that hold cells. A cell lies on its centre's side of each bisector."""
    n_dims = points.shape[1]
    for place in range(len(rows)):
        centre, box = points[centres[place]], boxes[rows[place]]
        for _ in range(12):
            for other in neighbours[place]:
                room = 0.0  # how far the box's best corner is inside the bisector
                for dim in range(n_dims):
                    normal = points[other, dim] - centre[dim]
                    corner = box[0, dim] if normal > 0 else box[1, dim]
                    room += normal * ((points[other, dim] + centre[dim]) / 2 - corner)
                for dim in range(n_dims):
                    normal = points[other, dim] - centre[dim]
                    if normal > 0:
                        box[1, dim] = min(box[1, dim], box[0, dim] + room / normal)
                    elif normal < 0:
                        box[0, dim] = max(box[0, dim], box[1, dim] + room / normal)
