"""A store of each released format must open, whole, for ever. Never remake these files."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import netensemble as ne
from netensemble.ensemble.store.manifest import FORMAT_VERSION

STORES = Path(__file__).parents[1] / "stores"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", ["extended-cohort", "weighted-search", "kinds"])
def test_a_released_store_opens_as_it_did_and_takes_more_measures(tmp_path, version, name):
    zipfile.ZipFile(STORES / f"format-{version}.zip").extractall(tmp_path)
    store = tmp_path / f"{name}.zarr"
    opened = ne.open(store).load()
    for variable, expected in np.load(tmp_path / f"{name}.npz").items():
        np.testing.assert_array_equal(opened[variable], expected)
    assert ne.status(store, verify=True).state == "done"
    more = ne.rescore(store, measures=["clustering"], progress=False)
    xr.testing.assert_equal(more[list(opened)].load(), opened)
    np.testing.assert_array_equal(more.clustering, ne.measure(opened, "clustering").clustering)
