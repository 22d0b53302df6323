"""Refuses measures that the networks, or the distances given with them, do not allow."""

from collections.abc import Collection, Mapping, Sequence

from netensemble.analysis.measures import Measure, check_measures, find_measure
from netensemble.ensemble.inputs import Inputs
from netensemble.models.errors import InputError


def require_measurable(
    names: Sequence[str],
    inputs: Inputs,
    custom: Mapping[str, Measure],
    *,
    node_counts: Collection[int],
    directed: bool,
    weighted: bool,
) -> None:
    check_measures(
        names,
        n_nodes=max(node_counts),
        directed=directed,
        weighted=weighted,
        has_distance=inputs.distance is not None,
        custom=custom,
    )
    others = set(node_counts) - {inputs.n_nodes}
    for name in names:
        if others and find_measure(name, custom).needs_distance:
            raise InputError(
                f"The measure `{name}` needs the distances between a network's nodes, but those "
                f"given are for {inputs.n_nodes} nodes, and a network has {max(others)}. "
                "Leave it out (of `ks` too), or use networks of that size."
            )
