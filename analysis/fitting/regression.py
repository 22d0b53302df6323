"""From simulated networks and their summaries to a sample of the subject's parameters."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from netensemble.analysis.fitting.proposal import covariance_root, whitened
from netensemble.analysis.mahalanobis import MIN_REALIZATIONS, distances
from netensemble.models.arrays import Floats


def is_beyond(summaries: Floats, observed: Floats) -> bool:
    """Whether the subject is further out than all these networks: regression would extrapolate."""
    if len(summaries) < MIN_REALIZATIONS:
        return True
    left_out, distance = distances(summaries, observed)
    return bool(distance > left_out[np.isfinite(left_out)].max(initial=0))


def adjusted(
    points: Floats,
    summaries: Floats,
    observed: Floats,
    n_accepted: int,
    importance: Callable[[Floats], Floats],
) -> tuple[Floats, Floats]:
    """A sample of the posterior, with its weights.

    Regression turns the summaries into one prediction per parameter (Fearnhead and Prangle 2012).
    The networks predicted most like the subject are accepted, and moved by what they still differ
    (Beaumont, Zhang and Balding 2002). Both steps work on the parameters' normal scores, so a long
    plateau does not swamp them, and no value leaves the range that was simulated.
    """
    levels = ndtri((np.arange(len(points)) + 0.5) / len(points))
    scores = levels[points.argsort(axis=0).argsort(axis=0)]
    predicted, target = predictions(scores, summaries, observed)
    gaps = whitened(predicted - target, covariance_root(scores - predicted))
    accepted = np.argsort((gaps**2).sum(axis=1), kind="stable")[:n_accepted]

    scores, gaps, weights = scores[accepted], gaps[accepted], importance(points[accepted])
    design, root = np.column_stack([np.ones(len(gaps)), gaps]), np.sqrt(weights)[:, None]
    moved = scores - gaps @ np.linalg.lstsq(design * root, scores * root)[0][1:]
    columns = zip(moved.T, np.sort(points, axis=0).T, strict=True)
    return np.column_stack([np.interp(z, levels, values) for z, values in columns]), weights


def predictions(targets: Floats, summaries: Floats, observed: Floats) -> tuple[Floats, Floats]:
    """By ridge regression: for each network from the others, and for the subject from them all."""
    centre, spread = summaries.mean(axis=0), summaries.std(axis=0)
    spread = np.where(spread > 1e-9 * np.abs(centre), spread, np.inf)
    x, offsets = (summaries - centre) / spread, targets - targets.mean(axis=0)
    solved = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T)
    slopes, leverage = solved @ offsets, np.einsum("ns,sn->n", x, solved) + 1 / len(x)
    residuals = (offsets - x @ slopes) / (1 - leverage[:, None])
    return targets - residuals, targets.mean(axis=0) + (observed - centre) / spread @ slopes
