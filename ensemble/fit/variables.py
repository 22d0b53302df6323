"""The variables of a fit, and how the rows from the workers become a Dataset."""

from typing import Any

import numpy as np
import xarray as xr

from netensemble.analysis.criteria import LENGTHS
from netensemble.analysis.fitting.ranking import ranking
from netensemble.analysis.mahalanobis import LEVEL
from netensemble.ensemble.fit.candidates import Sweep
from netensemble.ensemble.fit.regrowth import (
    N_QUANTILES,
    Row,
    compared_measures,
    correlated_measures,
)

# Name: what stands where there is no value, further dimensions, and the description.
Table = dict[str, tuple[Any, tuple[str, ...], str]]

_PER_PARAMETER: Table = {
    "": (np.nan, (), "The estimate"),
    "_low": (np.nan, (), "The lower end of the 90% interval"),
    "_high": (np.nan, (), "The upper end of the 90% interval"),
    "_lowest": (np.nan, (), "The stored point of lowest energy"),
    "_at_edge": (False, (), "The interval runs into an end of the swept range"),
    "_unidentified": (False, (), "The interval spans over a third of the swept range"),
}
_PER_FIT: Table = {
    "energy": (np.nan, (), "Mean energy of fresh networks grown at the estimate"),
    "energy_sd": (np.nan, (), "Its standard deviation from network to network"),
    "energy_lowest": (np.nan, (), "The lowest stored energy, which flatters"),
    "energy_lowest_regrown": (np.nan, (), "Mean energy of fresh networks grown at that point"),
    "validation_energy": (np.nan, (), "Mean energy at the other subjects' typical estimate"),
    "p_value": (np.nan, (), "Share of the fresh networks as far out as the subject"),
    "regressed": (False, (), "The estimate uses signed summaries, and not the energy alone"),
    "at_edge": (False, (), "Some interval runs into an end of its range"),
    "unidentified": (False, (), "Some interval spans over a third of its range"),
    "diverged": (np.nan, (), "Share of the fresh networks that have no energy"),
    "ks": (np.nan, ("criterion",), "Mean KS distance of the fresh networks"),
    "correlation": (np.nan, ("correlated",), "Their mean correlation with the subject, over nodes"),
    "edge_recovery": (np.nan, ("length",), "Mean share of the subject's edges that they have"),
    "quantiles": (np.nan, ("criterion", "level"), "Their mean distribution"),
    "observed_quantiles": (np.nan, ("criterion", "level"), "The subject's distribution"),
}
_PER_CANDIDATE = {
    "mean_energy": "The mean of `energy` over subjects",
    "mean_energy_low": "The lower end of its 90% interval",
    "mean_energy_high": "The upper end of its 90% interval",
    "rank": "By mean energy; 1 is the best",
    "rank_low": "The better end of the rank's 90% interval",
    "rank_high": "The worse end of the rank's 90% interval",
    "first_share": "Share of the resamples in which it ranks first",
}


def assembled(sweep: Sweep, rows: list[Row], replicates: int) -> xr.Dataset:
    """`rows` are by candidate, then subject."""
    experiment, n_subjects = sweep.experiment, len(sweep.subjects)
    assert experiment.inputs.observed is not None
    labels: dict[str, Any] = {
        "criterion": compared_measures(experiment),
        "correlated": correlated_measures(experiment),
        "length": list(LENGTHS),
        "level": (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES,
    }
    table = {name + end: x for name in sweep.parameters for end, x in _PER_PARAMETER.items()}
    table |= {
        name: (fill, dims, text)
        for name, (fill, dims, text) in _PER_FIT.items()
        if not (dims or name == "validation_energy") or any(name in row for row in rows)
    }
    fitted = xr.Dataset()
    for name, (fill, dims, text) in table.items():
        absent = np.full([len(labels[dim]) for dim in dims], fill)
        values = np.array([row.get(name, absent) for row in rows], absent.dtype)
        values = values.reshape(*sweep.shape, n_subjects, *absent.shape)
        fitted[name] = (*sweep.dims, "subject", *dims), values, {"description": text}
    fitted["observed_quantiles"] = fitted["observed_quantiles"].isel(dict.fromkeys(sweep.dims, 0))
    fitted["outside"] = (fitted["p_value"] <= LEVEL).assign_attrs(
        description=f"The subject is unlike the fresh networks: p_value ≤ {LEVEL}"
    )

    error = fitted["energy_sd"] / np.sqrt(replicates * (1 - fitted["diverged"]))
    ranks = ranking(
        fitted["energy"].values.reshape(-1, n_subjects),
        error.values.reshape(-1, n_subjects),
        np.random.default_rng(experiment.study.seed),
    )
    for name, text in _PER_CANDIDATE.items():
        fitted[name] = sweep.dims, ranks[name].reshape(sweep.shape), {"description": text}

    coords = {dim: x for dim, x in labels.items() if dim in fitted.dims}
    coords |= {dim: sweep.energy[dim].values for dim in sweep.dims}
    coords |= {
        name: sweep.energy[name].values.item()
        for name in experiment.axes.values
        if name in sweep.energy.coords and sweep.energy[name].size == 1 and name not in fitted.dims
    }
    coords["subject"] = [experiment.inputs.subjects[subject] for subject in sweep.subjects]
    coords["edge_count"] = "subject", experiment.inputs.observed.counts[sweep.subjects]
    fitted = fitted.assign_coords(coords).assign_attrs(parameters=" ".join(sweep.parameters))
    if "subject" in sweep.energy.dims:
        return fitted
    return fitted.isel(subject=0, drop=False)
