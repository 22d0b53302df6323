"""The weighted model in dense NumPy, straight from its definition."""

import math

import numpy as np


def communicability(weights):
    """By the defining series, which keeps tiny entries precise and takes complex weights."""
    strength = weights.sum(axis=1)
    scale = np.zeros_like(strength)
    scale[strength.real > 0] = strength[strength.real > 0] ** -0.5
    normalized = weights * np.outer(scale, scale)
    term = total = np.eye(len(weights))
    for k in range(1, len(weights) + 30):
        term = term @ normalized / k
        total = total + term
    return total


def loss(weights, distance, table, omega):
    total = 0
    for name, coefficient in ({table: 1} if isinstance(table, str) else table).items():
        x = communicability(weights) if "communicability" in name else weights
        x = x * distance if "distance" in name else x
        powers = x if omega == 1 else x[x.real > 0] ** omega
        if not name.startswith("normalized"):
            total += coefficient * powers.sum()
        elif x.real.any():
            top = np.isclose(x.real, x.real.max(), rtol=1e-12, atol=0)
            total += coefficient * powers.sum() / (x[top] ** omega).mean()
    return total


def gradient(weights, edges, distance, table, omega):
    """G of each edge, by a finite difference along the imaginary axis, where nothing cancels."""
    step, slopes = math.ldexp(1, -400), []
    for i, j in edges:
        moved = weights.astype(complex)
        moved[i, j] = moved[j, i] = weights[i, j] + step * 1j
        slopes.append(np.imag(loss(moved, distance, table, omega)) / step / 2)
    return np.array(slopes)


def replay(edges, start_weights, distance, table, alpha, omega, bounds=(0, np.inf), updates=1):
    """The final weight of each edge. The first edges have `start_weights`, a value for each."""
    weights = np.zeros(distance.shape)
    for step, (i, j) in enumerate(edges):
        is_start = step < len(start_weights)
        weights[i, j] = weights[j, i] = start_weights[step] if is_start else 1
        rows, columns = edges[: step + 1].T
        for _ in range(0 if is_start else updates):
            slopes = gradient(weights, edges[: step + 1], distance, table, omega)
            moved = np.clip(weights[rows, columns] - alpha * slopes, *bounds)
            weights[rows, columns] = weights[columns, rows] = moved
    return weights[tuple(edges.T)]
