"""Which edges to keep: by weight, by count, or by how many subjects have them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from netensemble.ensemble.inputs.prepare import FEW_NODES, Network
from netensemble.ensemble.inputs.settings import Data, setting
from netensemble.models.arrays import Array
from netensemble.models.errors import InputError

NEARLY_FULL = 0.8


def thresholded(network: Network, data: Data, prepared: bool = False) -> Network:
    if data.threshold is not None:
        kept = network.only(network.weights >= data.threshold)
        if len(network.pairs) and not len(kept.pairs):
            raise InputError(
                f"threshold = {data.threshold:g} leaves no edge in {network.origin}, whose "
                f"largest weight is {network.weights.max():g}. Lower it."
            )
        return kept
    if data.edge_count is not None:
        return _strongest(network, data.edge_count, [network.weights], "edge_count")
    if data.density is not None:
        count = int(round(data.density * network.n_pairs, 6) + 0.5)
        return _strongest(network, count, [network.weights], "density")
    full = network.n_nodes >= FEW_NODES and len(network.pairs) > NEARLY_FULL * network.n_pairs
    if full and network.weighted and data.consensus is None and not prepared:
        raise InputError(
            f"{network.origin} is weighted and links {len(network.pairs) / network.n_pairs:.0%} "
            "of all pairs, so its wiring says little. To keep the strongest tenth, add "
            f"{setting('density', 0.1)}; to keep every edge, {setting('threshold', 0)}."
        )
    return network


def _strongest(network: Network, count: int, merits: Sequence[Array], key: str) -> Network:
    """Exactly `count` edges: the best by each merit in turn, and then the first in node order."""
    available = len(network.pairs)
    if not 0 < count <= available:
        raise InputError(
            f"`{key}` asks for {count:,} edges, but {network.origin} has {available:,}. "
            f"{'Lower' if count else 'Raise'} it."
        )
    kept, tied = np.zeros(available, bool), np.arange(available)
    for merit in merits:
        values = merit[tied]
        cut = np.partition(values, len(values) - count)[len(values) - count]
        kept[tied[values > cut]] = True
        count -= int(np.count_nonzero(values > cut))
        tied = tied[values == cut]
    if count < len(tied) == available:
        raise InputError(
            f"All {available:,} edges of {network.origin} are equally strong, so `{key}` has "
            "nothing to choose by. Give the weighted network, or leave it out."
        )
    kept[tied[:count]] = True
    if count < len(tied):
        network = replace(network, note="Edges that tie at the cut were kept in node order.")
    return network.only(kept)


def consensus(networks: Sequence[Network], count: int) -> Network:
    """The edges that most subjects have, each with its mean weight among those subjects."""
    pairs, which = np.unique(np.concatenate([each.pairs for each in networks]), return_inverse=True)
    holders = np.bincount(which)
    weights = np.bincount(which, np.concatenate([each.weights for each in networks])) / holders
    pooled = Network(networks[0].n_nodes, pairs, weights, networks[0].directed, "the cohort")
    return _strongest(pooled, count, [holders, weights], "consensus")
