"""Measures of weights. A binary network counts as one whose weights are all 1."""

import numpy as np

from netensemble.analysis.measures.batch import Batch, plain, ratio, shared
from netensemble.analysis.measures.clustering import triangle_density
from netensemble.analysis.measures.degrees import sum_at_ends
from netensemble.models import losses
from netensemble.models.arrays import Floats
from netensemble.models.errors import InputError


@shared
def _weights(batch: Batch) -> Floats:
    """(network, step); 0 past a network's last edge, and throughout one that has diverged."""
    graphs = batch.graphs
    present = np.arange(graphs.edges.shape[1]) < graphs.counts[:, None]
    weights = 1.0 if graphs.weights is None else graphs.weights
    return plain(np.where(present & ~graphs.diverged[:, None], weights, 0.0))


@shared
def relative_weights(batch: Batch) -> Floats:
    """W / max W."""
    return ratio(_weights(batch), _weights(batch).max(axis=1, initial=0, keepdims=True), 0)


def unless_diverged(batch: Batch, result: Floats) -> Floats:
    result[batch.graphs.diverged] = np.nan
    return result


def strength(batch: Batch) -> Floats:
    return unless_diverged(batch, sum_at_ends(batch, _weights(batch)))


def relative_strength(batch: Batch) -> Floats:
    return unless_diverged(batch, sum_at_ends(batch, relative_weights(batch)))


@shared
def weighted_clustering(batch: Batch) -> Floats:
    return unless_diverged(batch, triangle_density(batch, np.cbrt(relative_weights(batch))))


def zero_weights(batch: Batch) -> Floats:
    """Unlike the others, this has a value where all weights have reached zero: 1."""
    graphs = batch.graphs
    if graphs.weights is None:
        return ratio(0, graphs.counts)
    share = ratio(graphs.counts - np.count_nonzero(graphs.weights, axis=1), graphs.counts)
    return np.where(np.isfinite(graphs.weights).all(axis=1), share, np.nan)


def communicability(batch: Batch) -> Floats:
    return unless_diverged(batch, losses.communicability(batch.graphs))


def loss(batch: Batch) -> Floats:
    if batch.values is None:
        raise InputError(
            "The measure `loss` needs the model's parameters. Pass `loss` and `omega` to "
            "`measure`, or list it in `measures` under [keep] of a weighted study."
        )
    return unless_diverged(batch, losses.loss_values(batch.graphs, batch.values, batch.distance))
