import numpy as np
import pytest
from scipy import stats
from scipy.spatial import KDTree

from netensemble.analysis import voronoi


@pytest.mark.parametrize("n_dims", [1, 2, 4])
def test_draws_are_uniform_in_their_cell(n_dims):
    rng = np.random.default_rng(n_dims)
    points = np.vstack([rng.random((20, n_dims)), rng.normal(0.5, 0.01, (300, n_dims))])
    uniform = rng.random((200_000, n_dims))
    cell_of = KDTree(points).query(uniform)[1]
    on_the_clusters_rim = 20 + np.bincount(cell_of, minlength=320)[20:].argmax()
    for cell in 0, on_the_clusters_rim:
        drawn = voronoi.draw_in_cells(points, np.full(3000, cell), np.uint64(1))
        for axis in range(n_dims):
            assert stats.ks_2samp(drawn[:, axis], uniform[cell_of == cell, axis]).pvalue > 1e-4


@pytest.mark.parametrize(("round_number", "power"), [(1, 0.5), (2, 1), (3, 1.5), (4, 2), (9, 2)])
def test_cells_are_picked_by_a_power_of_their_energy(round_number, power):
    points = np.random.default_rng(0).random((6, 2))
    energy = np.array([0.1, 0.2, 0.4, 0.5, 0.9, np.nan])
    drawn = voronoi.propose(points, energy, round_number, 20_000, 2, np.uint64(round_number))
    counts = np.bincount(KDTree(points).query(drawn)[1], minlength=6)
    chances = energy[:5] ** -power / (energy[:5] ** -power).sum()
    assert counts[5] == 0
    assert stats.chisquare(counts[:5], 20_000 * chances).pvalue > 1e-4
