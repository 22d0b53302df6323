"""Slow, obvious pieces of activity-based attachment, and a way to grow a model directly."""

import numpy as np

from netensemble.models.streams import network_keys


def settled(model, count=1, **given):
    defaults = {name: p.default for name, p in model.parameters.items() if p.default is not None}
    values = {
        name: np.full(count, float(value)) if model.parameters[name].type is float else value
        for name, value in (defaults | given).items()
    }
    return model.settle(values, {})


def grow(model, count=1, seed=0, **given):
    keys = network_keys(seed, "", {}, np.arange(count))
    return model.grow(settled(model, count, **given), {}, keys)


def transitions(adjacency):
    adjacency = adjacency + np.diag(adjacency.sum(axis=1) == 0)  # a lone node keeps its walker
    return adjacency / adjacency.sum(axis=1, keepdims=True)


def stationary(adjacency):
    n = len(adjacency)
    return np.linalg.solve((np.eye(n) - transitions(adjacency) + 1).T, np.ones(n))


def after_steps(adjacency, steps):
    place, moves = np.full(len(adjacency), 1 / len(adjacency)), transitions(adjacency)
    for _ in range(steps):
        place = place @ moves
    return place
