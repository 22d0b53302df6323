import numpy as np
import pytest
import xarray as xr

import netensemble as ne

VALUES = np.random.default_rng(0).uniform(0.2, 1, (3, 4, 5, 6))
VALUES[1, 2, 3] = 0.1
VALUES[0, 0, 0, 0] = np.nan
COORDS = {
    "rule": ["a", "b", "$c^$"],
    "eta": [-1.0, -4, -3, -2],
    "gamma": np.arange(5.0),
    "replicate": range(6),
}
RESULT = xr.DataArray(VALUES, COORDS, name="energy").to_dataset()


@pytest.mark.parametrize("statistic", ["mean", "median", "min", "max", "std", 0.25])
@pytest.mark.parametrize("chunks", [None, 2])
def test_reductions_do_not_skip_what_is_absent(statistic, chunks):
    reduced = ne.landscape(RESULT.chunk(chunks) if chunks else RESULT, statistic)
    expected = (
        np.quantile(VALUES, 0.25, -1) if statistic == 0.25 else getattr(np, statistic)(VALUES, -1)
    )
    np.testing.assert_allclose(reduced, expected)
    assert np.isnan(reduced[0, 0, 0])


@pytest.mark.parametrize(
    ("statistic", "message"), [("maen", "'mean'"), (50, "from 0 to 1"), ([0.1, 0.9], "one number")]
)
def test_an_unknown_statistic_is_refused(statistic, message):
    with pytest.raises(ne.InputError, match=message):
        ne.landscape(RESULT, statistic)


def test_a_panel_per_rule_with_one_scale_and_the_best_point(tmp_path):
    *panels, _colour_bar = ne.plot_landscape(RESULT, tmp_path / "plot.png").axes
    assert [panel.get_title().split("\n")[0] for panel in panels] == COORDS["rule"]
    assert len({panel.collections[0].get_clim() for panel in panels}) == 1
    assert panels[1].lines[0].get_xydata().tolist() == [[-3, 3]]


def test_other_numbers_of_parameters():
    line = ne.plot_landscape(RESULT.sel(rule="b", gamma=3)).axes[0]
    assert line.lines[0].get_xdata().tolist() == [-4, -3, -2, -1]
    three = ne.plot_landscape(
        RESULT.assign_coords(rule=[1.0, 2, 3]).rename(rule="beta"), x="eta", y="gamma"
    )
    assert three.axes[0].get_title().startswith("0.100")
    assert three.axes[1].get_ylabel() == "energy, lowest over β"
    assert ne.plot_landscape(RESULT * np.nan).axes[0].get_title().endswith("no energy yet")


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(ne.InputError, match="both eta"):
        ne.plot_landscape(RESULT, x="eta", y="eta")
    with pytest.raises(ne.InputError, match="several values"):
        ne.plot_landscape(RESULT.isel(rule=[]))
