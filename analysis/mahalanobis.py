"""Could this model have made that network? A rank test on the Mahalanobis distance."""

import numpy as np

from netensemble.analysis.measures.batch import TIE
from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError

LEVEL = 0.05
MIN_REALIZATIONS = 19  # the fewest with which a p-value can reach LEVEL


def p_value(realizations: Array, observed: Array) -> Floats:
    """For each observed vector (..., measure): the share of realizations at least as far out.

    `realizations` is (realization, measure). Each is measured from the others, as the observed
    vector is from them all, and the observed one counts as one of them. NaN in gives NaN out.
    """
    left_out, distance = distances(realizations, observed)
    nearer = np.searchsorted(np.sort(left_out), distance * (1 - TIE))
    p = (1 + len(left_out) - nearer) / (1 + len(left_out))
    return np.where(np.isnan(distance), np.nan, p)


def distances(realizations: Array, observed: Array) -> tuple[Floats, Floats]:
    """Each realization's squared distance from the others, and each observed vector's from all.

    Measures are standardised and their correlations shrunk (Ledoit and Wolf 2004). Any departure
    from a measure that never varies is infinitely far. Time is linear in the realizations: each
    one's share is taken out of the sums, where a direct method would fit them all again.
    """
    realizations, observed = np.asarray(realizations, float), np.asarray(observed, float)
    n = len(realizations)
    if n < 3:
        raise InputError(f"A covariance takes at least 3 realizations, not {n}. Grow more.")
    if not np.isfinite(realizations).all():
        return np.full(n, np.nan), np.full(observed.shape[:-1], np.nan)
    x, y = standardised(realizations, realizations), standardised(realizations, observed)

    # Fit i leaves out realization i, and the last fit leaves out nothing.
    removed = np.vstack([x, np.zeros_like(x[0])])
    counts = np.append(np.full(n, n - 1.0), n)
    means = -removed / (n - 1)
    outer = removed[:, :, None] * removed[:, None, :]
    covariances = (x.T @ x - outer * (n / (n - 1))) / counts[:, None, None]
    variances = np.einsum("fii->fi", covariances)
    varies = variances > 1e-12
    weights = varies / np.where(varies, variances, 1)
    scales = np.sqrt(weights)
    correlations = covariances * scales[:, :, None] * scales[:, None, :]

    # In a fit's own units, a realization's squared length is a dot product of these two.
    powers = np.hstack([x * x, x, np.ones((n, 1))])
    factors = np.hstack([weights, -2 * weights * means, (weights * means**2).sum(1, keepdims=True)])
    offsets = (removed - means) * scales
    fourth_powers = (factors @ (powers.T @ powers) * factors).sum(1) - (offsets**2).sum(1) ** 2
    squares = (correlations**2).sum((1, 2))
    noise, signal = (fourth_powers / counts - squares) / counts, squares - varies.sum(1)
    shrinkage = np.clip(noise / np.maximum(signal, 1e-12), 1e-6, 1)[:, None, None]
    shrunk = (1 - shrinkage) * correlations + shrinkage * np.eye(x.shape[1])

    left_out = (offsets * np.linalg.solve(shrunk, offsets[:, :, None])[:, :, 0]).sum(1)[:n]
    left_out[(varies[n] & ~varies[:n]).any(1)] = np.inf
    finite = np.where(np.isinf(y), 0, y)
    distance = (finite @ np.linalg.inv(shrunk[n]) * finite).sum(-1)
    return left_out, distance + np.where(np.isinf(y).any(-1), np.inf, 0)


def standardised(realizations: Array, values: Array) -> Floats:
    """`values` (..., measure), in standard deviations from the mean of the realizations.

    Where those differ by rounding alone, a value is 0 if it agrees with them, and else ±∞.
    """
    offsets = values - realizations.mean(axis=0)
    rounding = TIE * np.abs(realizations).max(axis=0)
    varies = np.ptp(realizations, axis=0) > rounding
    off_constant = np.where(np.abs(offsets) > rounding, np.copysign(np.inf, offsets), 0)
    scores = np.where(varies, offsets / np.where(varies, realizations.std(axis=0), 1), off_constant)
    return np.where(np.isnan(offsets), np.nan, scores)
