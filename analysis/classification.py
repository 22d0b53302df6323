"""Which model is a network most like, and is it like any of them?

The first question is answered as Antiqueira, Rodrigues and Costa do: canonical variables, Parzen
windows, maximum likelihood. That always names a winner, so a rank test answers the second.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from netensemble.analysis.mahalanobis import LEVEL, p_value, standardised
from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError

MEASURES = (
    "mean_degree",
    "mean_clustering",
    "path_length",
    "in_assortativity",
    "out_assortativity",
    "central_point_dominance",
    "mean_betweenness",
    "hierarchical_clustering",
    "convergence_ratio",
)
# The models are made to agree with the observation in these, so they are no test of a model.
MATCHED = ("mean_degree", "density", "min_reciprocity")

_FOLDS = 10

# Realizations (kind, replicate, measure) and the observed values (measure), with coordinates.
Reading = tuple[xr.DataArray, xr.DataArray]


def classification(readings: Mapping[str, Reading]) -> xr.Dataset:
    """The full result under the first reading, and the verdict under each."""
    decisions = [decide(*reading) for reading in readings.values()]
    result = decisions[0]
    cube = result.realizations.values[:, :, result.used.values]
    return result.assign(
        confusion=(("kind", "classified_as"), confusion(cube)),
        reading_outside=("reading", [d.outside.item() for d in decisions]),
        reading_verdict=("reading", [d.verdict.item() for d in decisions]),
        reading_posterior=(("reading", "kind"), [d.posterior.values for d in decisions]),
        reading_p_value=(("reading", "kind"), [d.p_value.values for d in decisions]),
    ).assign_coords(classified_as=result.kind.values, reading=list(readings))


def decide(realizations: xr.DataArray, observed: xr.DataArray) -> xr.Dataset:
    """Classify one network. A measure that is undefined anywhere is not used."""
    kinds, measures = realizations.kind.values, realizations.measure.values
    cube = realizations.transpose("kind", "replicate", "measure").values
    values = observed.sel(measure=measures).values
    used = np.isfinite(cube).all(axis=(0, 1)) & np.isfinite(values)
    tested = used & ~np.isin(measures, MATCHED)
    if not tested.any():
        raise InputError(
            f"None of the measures ({', '.join(measures)}) can tell the models apart: each is "
            "matched to the network, or undefined for it or for a model. Choose others."
        )
    points, point = canonical_variables(cube[:, :, used], values[used])
    log_likelihood = log_densities(points, point[None])[0]
    p_values = np.array([p_value(own[:, tested], values[tested]) for own in cube])
    z = np.full((len(kinds), len(measures)), np.nan)
    z[:, used] = [standardised(own[:, used], values[used]) for own in cube]
    beyond = (values < cube.min(axis=1)) | (values > cube.max(axis=1))
    variables: dict[str, Any] = {
        "outside": bool((p_values <= LEVEL).all()),
        "verdict": kinds[log_likelihood.argmax()],
        "posterior": ("kind", softmax(log_likelihood)),
        "p_value": ("kind", p_values),
        "log_likelihood": ("kind", log_likelihood),
        "z": (("kind", "measure"), z),
        "extreme": (("kind", "measure"), beyond & tested & (z != 0)),
        "used": ("measure", used),
        "observed": ("measure", values),
        "realizations": (("kind", "replicate", "measure"), cube),
        "observed_projection": ("canonical", point),
        "projection": (("kind", "replicate", "canonical"), points),
    }
    coords = {"kind": kinds, "measure": measures, "replicate": np.arange(cube.shape[1])}
    return xr.Dataset(variables, coords | {"canonical": np.arange(1, len(point) + 1)})


def canonical_variables(cube: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Project (kind, replicate, measure), and `others` (..., measure), on the two best axes.

    Their unit is the standard deviation within kinds. Two kinds have one axis only.
    """
    n_kinds, n_replicates, n_measures = cube.shape
    rows = cube.reshape(-1, n_measures)
    # Scaled to unit variance, a constant measure's rounding errors would pass for a signal.
    varies = np.any([standardised(own, own).any(axis=0) for own in cube], axis=0)
    if not varies.any():
        raise InputError(
            "Each model gives the same measures in all of its realizations, so there is no spread "
            "to judge by. The network is too small or too dense for these measures."
        )
    analysis = LinearDiscriminantAnalysis(solver="svd")  # which copes with collinear measures
    analysis.fit(rows[:, varies], np.repeat(np.arange(n_kinds), n_replicates))
    axes = analysis.scalings_[:, : min(2, n_kinds - 1)]
    return (cube[..., varies] - analysis.xbar_) @ axes, (
        others[..., varies] - analysis.xbar_
    ) @ axes


def log_densities(points: Array, at: Array) -> Floats:
    """(place, kind): Gaussian Parzen windows on `points` (kind, replicate, canonical).

    Summed directly: a tree of kernels loses its accuracy far from the points, where real networks
    often lie.
    """
    _, n_replicates, n_axes = points.shape
    variance = n_replicates ** (-2 / (n_axes + 4))  # Scott's rule, for points of unit variance
    scale = np.log(n_replicates) + n_axes / 2 * np.log(2 * np.pi * variance)
    parts = np.array_split(at, 1 + len(at) * n_replicates // 2**20)
    sums = [
        np.concatenate(
            [logsumexp(cdist(part, own, "sqeuclidean") / (-2 * variance), axis=1) for part in parts]
        )
        for own in points
    ]
    return np.asarray(np.column_stack(sums) - scale)


def confusion(cube: Floats) -> Floats:
    """(kind, classified as): shares of each kind's realizations, by ten-fold cross-validation."""
    n_kinds, n_replicates, _ = cube.shape
    counts = np.zeros((n_kinds, n_kinds))
    for fold in range(min(_FOLDS, n_replicates)):
        held = np.arange(n_replicates) % _FOLDS == fold
        points, held_points = canonical_variables(cube[:, ~held], cube[:, held])
        verdicts = log_densities(points, np.concatenate(held_points)).argmax(axis=1)
        np.add.at(counts, (np.repeat(np.arange(n_kinds), held.sum()), verdicts), 1)
    return np.asarray(counts / n_replicates)
