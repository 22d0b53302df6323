"""Measures of networks, by name."""

from collections.abc import Iterable, Iterator, Mapping

from netensemble.analysis.measures.batch import Batch
from netensemble.analysis.measures.growing_betweenness import growing_betweenness, is_quicker
from netensemble.analysis.measures.measure import OWN, Measure, custom_measure
from netensemble.analysis.measures.table import MEASURES
from netensemble.models.arrays import Array, Floats, Ints
from netensemble.models.errors import InputError, unknown
from netensemble.models.graphs import Graphs
from netensemble.models.model import Values

__all__ = [
    "MEASURES",
    "Measure",
    "Measured",
    "check_measures",
    "custom_measure",
    "find_measure",
    "measure_seconds",
]

Custom = Mapping[str, Measure] | None


class Measured(Batch):
    """`measured[name]` is that measure of each network, as an array (network, *dims).

    Each is computed when first asked for and then kept, so do not write to it. Values per edge are
    NaN past a network's last edge. Only `loss` needs `values`, the parameters of the model.
    """

    def __init__(
        self,
        graphs: Graphs,
        distance: Array | None = None,
        values: Values | None = None,
        custom: Custom = None,
    ) -> None:
        super().__init__(graphs, distance, values)
        self.custom = custom

    def __getitem__(self, name: str) -> Floats:
        compute, graphs = find_measure(name, self.custom).compute, self.graphs
        if compute not in self.known:
            check_measures(
                [name],
                n_nodes=graphs.n_nodes,
                directed=graphs.directed,
                weighted=graphs.weights is not None,
                has_distance=self.distance is not None,
                custom=self.custom,
            )
            self.known[compute] = compute(self)
        result: Floats = self.known[compute]
        return result

    def first(self, n_edges: int) -> "Measured":
        """The networks as they stood after `n_edges` steps."""
        if n_edges == self.graphs.edges.shape[1]:
            return self
        return Measured(self.graphs.first(n_edges), self.distance, self.values, self.custom)

    def at_counts(self, edge_counts: Ints, *, ks_betweenness: bool) -> Iterator["Measured"]:
        """`first` of each of these rising counts.

        `ks_betweenness` says that betweenness is wanted, and only for KS, which ignores last bits.
        """
        carried = None
        if ks_betweenness and is_quicker(self.graphs, edge_counts):
            carried = growing_betweenness(self.graphs, edge_counts)
        for place, count in enumerate(edge_counts.tolist()):
            measured = self.first(count)
            if carried is not None:
                measured = Measured(measured.graphs, self.distance, self.values, self.custom)
                measured.known[MEASURES["betweenness"].compute] = carried[place]
            yield measured


def find_measure(name: str, custom: Custom = None) -> Measure:
    measure = (custom or {}).get(name) or MEASURES.get(name)
    if measure is None:
        raise unknown("measure", name, [*MEASURES, *(custom or {})])
    return measure


def check_measures(
    names: Iterable[str],
    *,
    n_nodes: int,
    directed: bool,
    weighted: bool,
    has_distance: bool,
    custom: Custom = None,
) -> None:
    """Refuse measures that cannot be computed for such networks."""
    for name in names:
        measure = find_measure(name, custom)
        if name in MEASURES and measure is not MEASURES[name]:
            problem = "is built in. Give your own measure another name"
        elif measure.needs_distance and not has_distance:
            problem = "needs the distances between nodes. Give `distance` or `coordinates`"
        elif measure.undirected_only and directed:
            problem = "is defined for undirected networks only. Leave it out, or symmetrise them"
        elif name == "loss" and not weighted:
            problem = "is that of a weighted model. Leave it out, or give the model a `loss`"
        elif n_nodes > (limit := measure.cost.max_nodes):
            problem = f"is limited to {limit:,} nodes, and there are {n_nodes:,}. Leave it out"
        else:
            continue
        raise InputError(f"The measure `{name}` {problem}.")


def measure_seconds(names: Iterable[str], n_nodes: int, n_edges: int) -> float:
    """Roughly how long these take for one network. Other names count as a user's own measures."""
    costs = (MEASURES[name].cost if name in MEASURES else OWN for name in dict.fromkeys(names))
    return sum(cost.seconds(int(n_nodes), int(n_edges)) for cost in costs)
