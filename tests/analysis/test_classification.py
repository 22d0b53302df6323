import io

import numpy as np
import pytest
import xarray as xr
from scipy import linalg
from sklearn.neighbors import KernelDensity

from netensemble.analysis.classification import (
    canonical_variables,
    classification,
    confusion,
    decide,
    log_densities,
)
from netensemble.analysis.classification_plots import distribution_figure, projection_figure
from netensemble.analysis.classification_summary import headline, summary
from netensemble.models.errors import InputError

CENTRES = np.array([[0, 0, 0, 0], [2, 0, 0, 0], [0, 9, 0, 0]])
NAMES = ["u", "v", "w", "mean_degree"]


def cube_of(count=100, seed=0):
    return CENTRES[:, None] + np.random.default_rng(seed).normal(size=(3, count, 4))


def reading(values, cube=None):
    cube = cube_of() if cube is None else cube
    coords = {"kind": list("abc")[: len(cube)], "measure": NAMES}
    realizations = xr.DataArray(cube, coords, ("kind", "replicate", "measure"))
    return realizations, xr.DataArray(np.array(values, float), {"measure": NAMES})


def test_canonical_variables_are_the_paper_s_eigenvectors():
    cube = cube_of() @ np.random.default_rng(1).normal(size=(4, 4))
    within, between = np.mean([np.cov(own.T) for own in cube], 0), np.cov(cube.mean(axis=1).T)
    expected = (cube - cube.mean(axis=(0, 1))) @ linalg.eigh(between, within)[1][:, :-3:-1]
    points, _ = canonical_variables(cube, cube[0])
    assert abs(points) == pytest.approx(abs(expected), rel=0.01, abs=1e-6)


def test_constant_and_collinear_measures_change_nothing():
    cube = cube_of()
    noise = 7 + 1e-15 * np.random.default_rng(1).normal(size=(3, 100, 1))
    wider = np.concatenate([cube, 5 * cube[..., :1] - 1, noise], axis=2)
    point = canonical_variables(wider, np.array([1, 2, 3, 4, 4, 8]))[1]
    assert abs(point) == pytest.approx(abs(canonical_variables(cube, np.arange(1.0, 5))[1]))


def test_parzen_windows_near_and_far():
    points = cube_of()[..., :2]
    near = np.array([[0.5, 1.0], [-1.0, 2.0]])
    expected = KernelDensity(bandwidth="scott").fit(points[0]).score_samples(near)
    assert log_densities(points, near)[:, 0] == pytest.approx(expected)
    far = log_densities(points, np.array([[0.0, 1e4]]))[0]
    assert np.isfinite(far).all() and far.argmax() == 2


def test_fresh_points_are_classified_as_the_confusion_matrix_says():
    cube, fresh = cube_of(400), cube_of(2000, seed=1)
    points, fresh_points = canonical_variables(cube, fresh)
    shares = [np.bincount(log_densities(points, x).argmax(1), minlength=3) for x in fresh_points]
    assert confusion(cube) == pytest.approx(np.array(shares) / 2000, abs=0.05)
    assert confusion(cube)[:2, :2] == pytest.approx(
        np.array([[0.84, 0.16], [0.16, 0.84]]), abs=0.05
    )


def test_a_network_that_the_projection_hides_is_still_outside():
    result = classification({"as given": reading([0, 9, 8, 0])})
    assert result.outside and result.verdict == "c"
    assert result.extreme.sel(kind="c").values.tolist() == [False, False, True, False]
    assert summary(result).startswith("None of these models fits")
    assert "w +7." in summary(result) or "w +8." in summary(result)


def test_the_matched_degree_cannot_put_a_network_outside():
    result = decide(*reading([0, 9, 0, 8]))
    assert not result.outside and not result.extreme.sel(kind="c").any()
    assert headline(result).startswith("Most like c (posterior 1.00)")


def test_a_winner_that_is_rejected_is_not_praised():
    cube = cube_of()
    cube[0, :, 2] *= 0.01
    assert "outside that model (p = 0.0099). Not rejected: b." in headline(
        decide(*reading([0, 0, 0.5, 0], cube))
    )


def test_undefined_measures_are_left_out_and_named():
    cube = cube_of()
    cube[1, 5, 0] = np.nan
    result = classification({"as given": reading([0, 9, np.nan, 0], cube)})
    assert result.verdict == "c" and np.isfinite(result.p_value).all()
    assert "for a realization: u, w." in summary(result)
    with pytest.raises(InputError, match="None of the measures"):
        decide(*reading([np.nan, np.nan, np.nan, 0]))


@pytest.mark.parametrize("n_kinds", [2, 3])
def test_the_projection_shows_the_network_in_its_verdict_s_region(n_kinds):
    result = decide(*reading([3, 0, 0, 0], cube_of()[:n_kinds]))
    figure = projection_figure(result)
    figure.savefig(io.BytesIO())
    (axes,) = figure.axes
    *kinds, star = axes.lines
    assert [line.get_label() for line in kinds] == list("abc")[:n_kinds]
    left, right, bottom, top = axes.images[0].get_extent()
    (x, y), image = star.get_xydata()[0], axes.images[0].get_array()
    colour = image[
        int((y - bottom) / (top - bottom) * len(image)),
        int((x - left) / (right - left) * image.shape[1]),
    ]
    assert "#" + bytes(round(255 * c) for c in colour[:3]).hex() == kinds[1].get_color()


def test_distributions_are_densities():
    rng = np.random.default_rng(0)
    values = {"degree": rng.zipf(3, 200_000), "activity": rng.pareto(2, 200_000) + 1}
    figure = distribution_figure({"model": xr.Dataset({k: ("node", x) for k, x in values.items()})})
    for axes, factor in zip(figure.axes, (1 / 1.202, 2), strict=True):
        x, y = axes.lines[0].get_xydata()[:6].T
        assert y == pytest.approx(factor * x**-3, rel=0.1)
