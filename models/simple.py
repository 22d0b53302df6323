"""Makes a `Model` of a function that grows one network of a given size and mean degree."""

import math
from collections.abc import Callable

import numpy as np

from netensemble.models.arrays import Array, Keys
from netensemble.models.errors import InputError
from netensemble.models.graphs import NO_NODE, Graphs
from netensemble.models.model import (
    Matrices,
    Model,
    Parameter,
    Size,
    Values,
    require,
    require_within,
)

# Within these, the kernels' 32-bit indices hold.
MAX_NODES = 10**8
MAX_EDGES = 2 * 10**8
_SHARED = {
    "n_nodes": Parameter(int, within=(3, MAX_NODES)),
    "mean_degree": Parameter(float),
    "directed": Parameter(bool, False),
}


def simple_model(
    grow_one: Callable[..., int],
    settle: Callable[[Values], Values] = dict,
    *,
    seconds_per_edge: float = 5e-8,
    **parameters: Parameter,
) -> Model:
    """The model of `grow_one(edges, key, n_nodes, mean_degree, directed, **parameters)`.

    That function writes one network's (source, target) pairs into `edges` and returns their count.
    It gets the parameters that `settle` kept, as plain scalars. `mean_degree` counts the edges that
    leave a node, where the network is directed.
    """
    parameters = _SHARED | parameters

    def settle_all(values: Values, _: Matrices) -> Values:
        require(values, "n_nodes", "give the number of nodes")
        require(values, "mean_degree", "give the mean number of edges at a node")
        for name, parameter in parameters.items():
            if parameter.within and name in values:
                require_within(values, name, *parameter.within)
        if not values["mean_degree"].min() > 0:
            raise InputError("`mean_degree` must be above 0, or the network has no edges.")
        require_room(values["n_nodes"], values["mean_degree"].max(), "`mean_degree`")
        values = settle(values)
        if (expected := _expected_edges(values)) > MAX_EDGES:
            raise InputError(
                f"A network would have {expected:,.0f} edges, and the limit is {MAX_EDGES:,}: "
                "lower `n_nodes` or `mean_degree`."
            )
        return values

    def size(values: Values, _: Matrices) -> Size:
        n_nodes, max_edges = values["n_nodes"], _max_edges(values)
        seconds = 2e-5 + seconds_per_edge * (n_nodes + _expected_edges(values))
        return Size(n_nodes, max_edges, seconds, 64 * (n_nodes + max_edges), values["directed"])

    def grow(values: Values, _: Matrices, keys: Keys) -> Graphs:
        edges = np.full((len(keys), _max_edges(values), 2), NO_NODE, np.int32)
        counts = np.empty(len(keys), np.int64)
        floats = {name: v.tolist() for name, v in values.items() if isinstance(v, np.ndarray)}
        floats["mean_degree"] = np.minimum(values["mean_degree"], values["n_nodes"] - 1).tolist()
        scalars = dict(values)
        for network, key in enumerate(keys):
            for name, column in floats.items():
                scalars[name] = column[network]
            counts[network] = grow_one(edges[network], key, **scalars)
        used = np.ascontiguousarray(edges[:, : counts.max(initial=0)])
        return Graphs(values["n_nodes"], used, counts, values["directed"])

    return Model(parameters, settle_all, size, grow)


def require_room(n_nodes: int, degree: float, what: str) -> None:
    if degree > (n_nodes - 1) * (1 + 1e-11):  # parameters are rounded to 12 digits
        raise InputError(
            f"{what} is {degree:g}, but among {n_nodes} nodes each has at most {n_nodes - 1} "
            "neighbours: lower `mean_degree`, or allow more nodes."
        )


def _expected_edges(values: Values) -> float:
    degrees: Array = values["mean_degree"]
    return float(values["n_nodes"] * degrees.max(initial=0) / (1 if values["directed"] else 2))


def _max_edges(values: Values) -> int:
    """Ten standard deviations over the expected count, in the model where it varies most.

    Edges may come in opposite pairs, and a node's own luck (its place, say) moves all of its edges.
    """
    n_nodes, expected = values["n_nodes"], _expected_edges(values)
    margin = 10 * math.sqrt(2 * expected) + 6 * expected / math.sqrt(n_nodes) + 50
    all_pairs: int = n_nodes * (n_nodes - 1) // (1 if values["directed"] else 2)
    return min(all_pairs, int(expected + margin))
