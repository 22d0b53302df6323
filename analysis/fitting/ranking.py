"""Compares rules across subjects: ranks with their uncertainty, and leave-one-out choices."""

import numpy as np
from scipy.spatial.distance import cdist

from netensemble.analysis.fitting.posterior import INTERVAL
from netensemble.models.arrays import Array, Floats, Ints

_RESAMPLES = 2000


def ranking(energy: Floats, error: Floats, random: np.random.Generator) -> dict[str, Array]:
    """Per candidate, from each energy (candidate, subject) and its standard error.

    Subjects are resampled, and the energies' own noise is added, which few subjects would hide.
    A candidate that lacks an energy for any subject comes last.
    """
    mean, n_subjects = energy.mean(axis=1), energy.shape[1]
    drawn = random.multinomial(n_subjects, np.full(n_subjects, 1 / n_subjects), _RESAMPLES)
    noise = random.standard_normal((len(energy), _RESAMPLES))
    resampled = (energy @ drawn.T + np.linalg.norm(error, axis=1)[:, None] * noise) / n_subjects
    ranks, tails = _ranks(resampled), [(1 - INTERVAL) / 2, (1 + INTERVAL) / 2]
    low, high = np.quantile(resampled, tails, axis=1)
    rank_low, rank_high = np.quantile(ranks, tails, axis=1, method="nearest")
    firsts = (ranks == 1) & np.isfinite(resampled)
    return {
        "mean_energy": mean,
        "mean_energy_low": low,
        "mean_energy_high": high,
        "rank": _ranks(mean[:, None])[:, 0],
        "rank_low": rank_low,
        "rank_high": rank_high,
        "first_share": (firsts / np.maximum(firsts.sum(axis=0), 1)).mean(axis=1),
    }


def _ranks(energy: Floats) -> Ints:
    """From 1 along the first axis. Ties share the better rank."""
    columns = np.where(np.isnan(energy), np.inf, energy).T
    return np.array([np.searchsorted(np.sort(column), column) + 1 for column in columns]).T


def typical_of_others(points: Floats) -> Floats:
    """For each subject, the medoid of the other subjects' points. NaN where no other has one."""
    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    totals = np.array([cdist(points[[at]], points[known]).sum() for at in known])
    typical = np.full_like(points, np.nan)
    for subject, point in enumerate(points):
        if (others := known != subject).any():
            without = totals - np.nan_to_num(cdist([point], points[known])[0])
            typical[subject] = points[known[others][np.argmin(without[others].round(9))]]
    return typical
