"""A network's affinities and wiring probabilities, for a look at one step of the GNM."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from netensemble.ensemble.generate import from_keywords
from netensemble.ensemble.inputs import Inputs, load_matrix, read
from netensemble.ensemble.inputs.labels import Nodes, as_labels
from netensemble.ensemble.user_functions import name_of
from netensemble.models.arrays import Floats
from netensemble.models.errors import InputError, unknown
from netensemble.models.factors import stages
from netensemble.models.model import UserFunction, one_point
from netensemble.models.rules import RULE_NAMES, affinity_matrix
from netensemble.models.wiring import Wiring


def _one_network(network: Any, inputs: Inputs) -> Floats:
    adjacency = np.asarray(load_matrix("network", network, Path(), inputs) != 0, np.float64)
    np.fill_diagonal(adjacency, 0)
    return adjacency


def affinity(network: Any, rule: str | Callable[[Floats], Any]) -> Floats:
    """The affinity matrix K of an undirected network under a rule, with a zero diagonal."""
    if callable(rule):
        rule = UserFunction(name_of(rule), rule)
    elif rule not in RULE_NAMES:
        raise unknown("rule", rule, RULE_NAMES)
    return affinity_matrix(_one_network(network, Inputs()), rule)


def wiring_probabilities(network: Any, *, step: int = 0, **parameters: Any) -> Floats:
    """The GNM's wiring probabilities P for the next edge of `network`.

    P is symmetric and sums to 1, so a pair is wired with probability ``P[i, j] + P[j, i]``.
    `parameters` are as in `generate`, with one value each. A heterochronous model also reads
    `step` (from 0) and, for a wave, `n_edges`. Labelled nodes come in the network's order.
    """
    if {"origin", "growing_distance"} & parameters.keys() and "n_edges" not in parameters:
        raise InputError("This model depends on the length of the growth: give `n_edges`.")
    start = parameters.get("start")
    n_start = 0 if start is None else int(_one_network(start, Inputs()).sum()) // 2
    experiment = from_keywords({}, {"n_edges": n_start + step + 1, **parameters})
    if experiment.axes.swept:
        raise InputError(f"Give one value of `{experiment.axes.swept[0]}`, not several.")
    values, matrices = experiment.for_model(next(experiment.combinations())[1])
    n_steps = values["n_edges"] - n_start
    adjacency = _one_network(network, experiment.inputs)
    if not 0 <= step < n_steps:
        raise InputError(f"`step` must be from 0 to {n_steps - 1}, not {step}.")
    if adjacency.sum() == adjacency.size - len(adjacency):
        raise InputError("Every pair of the network is wired already.")
    own = next(own for steps, own in stages(matrices, n_steps) if step in steps)
    pairs, chances = Wiring(one_point(values, 0), own, n_steps).probabilities(adjacency, step)
    half = np.zeros(adjacency.shape)
    half.flat[pairs] = chances / 2
    by_label = replace(experiment.inputs, distance=half + half.T)
    labels = as_labels(read(network)["source"].values)
    return np.asarray(by_label.in_order_of(Nodes(len(half), labels, "`network`")).distance)
