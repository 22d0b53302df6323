"""The GNM's wiring probabilities, written from the formulas, for a stack of networks."""

from math import factorial

import numpy as np
from scipy.special import logsumexp, softmax


def affinity(A, rule):
    A = A.astype(float)
    k, shared = A.sum(-1), A @ A
    ki, kj = k[..., :, None], k[..., None, :]
    if rule == "spatial":
        return np.zeros_like(A)
    if rule == "communicability":
        return sum(np.linalg.matrix_power(A, k) / float(factorial(k)) for k in range(70))
    if rule == "neighbors":
        return shared
    if rule in ("matching", "matching_dice"):
        above, below = (shared, ki + kj - shared) if rule == "matching" else (2 * shared, ki + kj)
        return np.divide(above, below, out=np.zeros_like(A), where=below > 0)
    source, how = rule.split("_")
    if source == "clustering":
        triangles = np.einsum("...ij,...ji->...i", shared, A) / 2
        k = np.divide(triangles, k * (k - 1) / 2, out=np.zeros_like(k), where=k > 1)
    a, b = np.broadcast_arrays(k[..., :, None], k[..., None, :])
    return {
        "mean": (a + b) / 2,
        "difference": abs(a - b),
        "max": np.maximum(a, b),
        "min": np.minimum(a, b),
        "product": a * b,
    }[how]


def wave(from_origin, sigma, n_steps, cumulative=True):
    frames, highest = [], np.zeros(len(from_origin))
    for t in range(1, n_steps + 1):
        mu = from_origin.max() * (t - 1) / n_steps
        g = np.exp(-((from_origin - mu) ** 2) / (2 * sigma**2))
        highest = np.maximum(highest, g) if cumulative else g
        frames.append(np.maximum.outer(highest, highest))
    return np.array(frames)


def probabilities(A, H=None, *, distance, rule, eta, gamma=0, offset=1e-6, **more):
    """(network, pair) over the upper triangle."""
    i, j = np.triu_indices(A.shape[-1], 1)
    closed = np.where(A[:, i, j] != 0, -np.inf, 0)

    def log_f(x, p, name, offset):
        power = more.get(f"{name}_transform", "powerlaw") == "powerlaw"
        x = x[..., i, j]
        return p * (np.log(x + offset) if power else x) + closed

    terms = [(1, log_f(distance, eta, "distance", 0))]
    if rule != "spatial":
        terms.append((more.get("beta"), log_f(affinity(A, rule), gamma, "affinity", offset)))
    if "similarity" in more:
        shifted = more["similarity"] + more.get("similarity_shift", 0)
        terms.append((more.get("delta"), log_f(shifted, more["zeta"], "similarity", offset)))
    if more.get("form") == "additive":
        size = logsumexp if more.get("normalization") == "sum" else np.max
        scaled = [np.log(c) + x - size(x, axis=-1, keepdims=True) for c, x in terms if c]
        logs = logsumexp(scaled, axis=0)
    else:
        logs = sum(x for _, x in terms)
    if H is not None:
        logs = logs + log_f(H, more["lam"], "heterochrony", offset)
    return softmax(logs, axis=-1)
