"""The generative network model: its parameters, their checks, and its size."""

from typing import Literal

import numpy as np

from netensemble.models import weights
from netensemble.models.arrays import Array, Ints, Keys
from netensemble.models.batches import grow_edges
from netensemble.models.errors import InputError, unknown
from netensemble.models.graphs import Graphs
from netensemble.models.model import (
    Matrices,
    Matrix,
    Model,
    Parameter,
    Size,
    UserFunction,
    Values,
    require,
    require_within,
)
from netensemble.models.proposals import MAX_NODES
from netensemble.models.rules import RULE_NAMES, RULES

Transform = Literal["powerlaw", "exponential"]
Origin = int | tuple[float, float, float]  # a node or a position

PARAMETERS = {
    "rule": Parameter(str),
    "eta": Parameter(float),
    "gamma": Parameter(float),
    "n_edges": Parameter(int, keyed=False),
    "distance_transform": Parameter(Transform, "powerlaw"),
    "affinity_transform": Parameter(Transform, "powerlaw"),
    "offset": Parameter(float, 1e-6),
    "start": Parameter(Matrix),
    "growing_distance": Parameter(Matrix),
    "lam": Parameter(float),
    "heterochrony": Parameter(Matrix),
    "heterochrony_transform": Parameter(Transform, "powerlaw"),
    "origin": Parameter(Origin),
    "sigma": Parameter(float),
    "cumulative": Parameter(bool, True),
    "form": Parameter(Literal["multiplicative", "additive"], "multiplicative"),
    "normalization": Parameter(Literal["max", "sum"], "max", only_with=("form", "additive")),
    "beta": Parameter(float, only_with=("form", "additive")),
    "similarity": Parameter(Matrix),
    "similarity_transform": Parameter(Transform, "powerlaw"),
    "similarity_shift": Parameter(float, 0.0),
    "zeta": Parameter(float),
    "delta": Parameter(float, only_with=("form", "additive")),
    **weights.WEIGHT_PARAMETERS,
}


def _settle(values: Values, matrices: Matrices) -> Values:
    used = [*_distance(values, matrices), *_affinity(values)]
    used += [*_similarity(values, matrices), *_heterochrony(values, matrices)]
    offset_transforms = ("affinity_transform", "similarity_transform", "heterochrony_transform")
    if any(values[name] == "powerlaw" for name in offset_transforms if name in used):
        require_within(values, "offset", 1e-30, 1e30)
        used.append("offset")
    return {name: values[name] for name in used} | weights.settle_weights(values, matrices)


def _distance(values: Values, matrices: Matrices) -> list[str]:
    distance = require(matrices, "distance", "give `distance` or `coordinates` (under [data])")
    n_nodes = len(distance)
    if not 2 <= n_nodes <= MAX_NODES:
        raise InputError(f"The GNM takes 2 to {MAX_NODES:,} nodes; `distance` has {n_nodes:,}.")
    require(values, "eta", "give the exponent of distance, such as eta = -2")
    if values["distance_transform"] == "powerlaw":
        name = "growing_distance" if "growing_distance" in matrices else "distance"
        _refuse_zeros(name, matrices[name])

    n_edges = require(values, "n_edges", "give the total number of edges, or an observed network")
    n_pairs, n_start = n_nodes * (n_nodes - 1) // 2, len(_start_edges(matrices))
    if n_edges > n_pairs:
        raise InputError(
            f"`n_edges` is {n_edges:,}, but {n_nodes} nodes have only {n_pairs:,} pairs. Lower it."
        )
    if n_edges < n_start:
        raise InputError(
            f"`n_edges` is {n_edges}, but `start` already has {n_start} edges. "
            "It is the total, start edges included: raise it, or use a smaller start network."
        )
    require_within(values, "n_edges", 1)
    return ["eta", "distance_transform", "n_edges", "form"] + ["normalization"] * (
        values["form"] == "additive"
    )


def _refuse_zeros(name: str, distance: Array) -> None:
    on_diagonal = distance.diagonal(0, -2, -1)
    if distance.size - np.count_nonzero(distance) > (on_diagonal == 0).sum():
        i, j = np.argwhere(np.triu(distance == 0, 1))[0, -2:]
        raise InputError(
            f"`{name}` is 0 between nodes {i} and {j} (counted from 0), and 0 has no power. "
            'Give the distance of every pair, or set distance_transform = "exponential".'
        )


def _affinity(values: Values) -> list[str]:
    rule = require(values, "rule", f"choose from {', '.join(RULE_NAMES)}")
    if rule not in RULE_NAMES and not isinstance(rule, UserFunction):
        raise unknown("rule", rule, RULE_NAMES)
    if rule == "spatial":
        return ["rule"]
    require(values, "gamma", f"the rule {rule} needs the exponent of affinity, such as gamma = 0.3")
    return ["rule", "gamma", "affinity_transform", *_share(values, "beta", "affinity")]


def _share(values: Values, name: str, term: str) -> list[str]:
    if values["form"] != "additive":
        return []
    require(values, name, f"the additive form needs the share of the {term} term")
    require_within(values, name, 0)
    return [name]


def _similarity(values: Values, matrices: Matrices) -> list[str]:
    if not ({"zeta", "delta"} & values.keys() or "similarity" in matrices):
        return []
    similarity = require(matrices, "similarity", "`zeta` and `delta` act on this pair matrix")
    require(values, "zeta", "give the exponent of `similarity`")
    used = ["zeta", "similarity_transform", *_share(values, "delta", "similarity")]
    if values["similarity_transform"] != "powerlaw":
        return used  # a shift would multiply all pairs alike
    lowest = similarity[~np.eye(len(similarity), dtype=bool)].min()
    if lowest + values["similarity_shift"].min() < 0:
        raise InputError(
            f"`similarity` goes down to {lowest:.3g}, and negative values have no power. Set "
            f'similarity_shift = {np.ceil(-lowest):g}, or similarity_transform = "exponential".'
        )
    return [*used, "similarity_shift"]


def _heterochrony(values: Values, matrices: Matrices) -> list[str]:
    is_wave = bool({"origin", "sigma"} & values.keys())
    if not (is_wave or "lam" in values or "heterochrony" in matrices):
        return []
    require(values, "lam", "give the exponent of the heterochronous factor")
    if is_wave == ("heterochrony" in matrices):
        raise InputError("`lam` needs either `heterochrony`, or a wave's `origin` and `sigma`.")
    if is_wave:
        _check_wave(values, matrices)
        return ["lam", "heterochrony_transform", "origin", "sigma", "cumulative"]

    frames, n_steps = matrices["heterochrony"], values["n_edges"] - len(_start_edges(matrices))
    if len(frames) < n_steps:
        raise InputError(
            f"`heterochrony` has {len(frames)} steps, but {n_steps} edges are to be added. "
            "Give a matrix for each."
        )
    if values["heterochrony_transform"] == "powerlaw" and frames.min() < 0:
        raise InputError(
            "`heterochrony` has negative values, which have no power. "
            'Shift them, or set heterochrony_transform = "exponential".'
        )
    return ["lam", "heterochrony_transform"]


def _check_wave(values: Values, matrices: Matrices) -> None:
    origin = require(values, "origin", "give the node or the [x, y, z] at which the wave starts")
    require(values, "sigma", "give the wave's width, in the unit of the distances")
    if values["sigma"].min() <= 0:
        raise InputError(f"`sigma` must be above 0, not {values['sigma'].min():g}.")
    if isinstance(origin, int):
        require_within(values, "origin", 0, len(matrices["distance"]) - 1)
    else:
        remedy = "an `origin` of three numbers is a position. For nodes, write { values = [...] }"
        require(matrices, "coordinates", remedy)


def _start_edges(matrices: Matrices) -> Ints:
    if "start" not in matrices:
        return np.zeros((0, 2), np.int64)
    return np.argwhere(np.triu(matrices["start"] != 0, 1))


def _size(values: Values, matrices: Matrices) -> Size:
    n_nodes, n_edges = len(matrices["distance"]), values["n_edges"]
    seconds = n_edges * (100 + 1.2 * n_nodes) * 1e-9 + n_nodes**2 * 1e-9
    memory = 80 * n_nodes**2
    if values["rule"] not in RULES or (values.get("normalization") == "sum" and "lam" in values):
        seconds = n_edges * (1e-4 + n_nodes**2 * 2e-8)
    if "lam" in values and "origin" not in values:
        memory += 48 * matrices["heterochrony"].size
    weighted = "loss" in values
    if weighted:
        seconds += weights.weight_seconds(values, n_nodes, n_edges)
        memory += weights.weight_memory(values, n_nodes)
    nested = not weighted and "origin" not in values and "growing_distance" not in matrices
    return Size(n_nodes, n_edges, seconds, memory, weighted=weighted, nested=nested)


def _grow(values: Values, matrices: Matrices, keys: Keys) -> Graphs:
    start = _start_edges(matrices)
    edges = grow_edges(values, matrices, keys, start)
    graphs = Graphs(len(matrices["distance"]), edges, np.full(len(keys), values["n_edges"]))
    return weights.add_weights(graphs, len(start), values, matrices) if "loss" in values else graphs


GNM = Model(PARAMETERS, _settle, _size, _grow)
