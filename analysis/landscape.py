"""Energy landscapes: a result's energy, reduced over replicates."""

from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from netensemble.models.errors import InputError, unknown

_STATISTICS = ("mean", "median", "min", "max", "std")


def landscape(result: xr.Dataset | xr.DataArray, statistic: str | float = "mean") -> xr.DataArray:
    """The mean, median, min, max or std of `energy` over replicates, or a quantile from 0 to 1.

    A point with an absent or diverged replicate is NaN. The store is read chunk by chunk, and the
    landscape is returned in memory. Pass a variable, such as `result.ks`, to reduce that instead.
    """
    if not isinstance(result, xr.Dataset | xr.DataArray):
        raise InputError("A landscape is made from a result: pass ne.open(store).")
    if isinstance(result, xr.Dataset) and "energy" not in result:
        raise InputError("This result has no energy. Its study needs an `observed` network.")
    values = result["energy"] if isinstance(result, xr.Dataset) else result
    if isinstance(statistic, str) and statistic not in _STATISTICS:
        raise unknown("statistic", statistic, _STATISTICS)
    if not isinstance(statistic, str) and not (isinstance(statistic, Real) and 0 <= statistic <= 1):
        raise InputError(f"A quantile must be one number from 0 to 1, not {statistic}.")
    if "replicate" not in values.dims:
        values = values.expand_dims("replicate")
    if values.chunks and statistic not in ("mean", "min", "max", "std"):
        values = values.chunk(replicate=-1)
    if isinstance(statistic, str):
        reduced: xr.DataArray = getattr(values, statistic)("replicate", skipna=False)
    else:
        reduced = values.quantile(statistic, "replicate", skipna=False)
    return reduced.compute()


def lowest(values: xr.DataArray) -> dict[str, Any]:
    """The lowest value that is not NaN, after its coordinates. Empty if there is none."""
    if values.isnull().all():
        return {}
    best = values[np.unravel_index(np.nanargmin(values.values), values.shape)]
    varied = [str(name) for name, coord in values.coords.items() if coord.ndim and name != "sample"]
    return {name: best[name].item() for name in varied} | {str(values.name): best.item()}
