"""The inputs of a study, once they are read and prepared."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from netensemble.ensemble.inputs.items import Matrix
from netensemble.ensemble.inputs.labels import Nodes
from netensemble.models.arrays import Floats
from netensemble.models.graphs import NO_NODE, Graphs


@dataclass(frozen=True)
class Inputs:
    observed: Graphs | None = None  # one network per subject
    subjects: tuple[str, ...] = ()
    cohort: bool = False  # whether results have the dimension `subject`
    labels: tuple[str, ...] | None = None
    distance: Floats | None = None  # (node, node) or (subject, node, node)
    coordinates: Floats | None = None  # (node, 3)
    distance_unit: str | None = None
    members: Graphs | None = None  # the cohort behind a consensus
    notes: tuple[str, ...] = ()  # credits, and what the preparation did
    reading: dict[str, Any] = field(default_factory=dict)  # keys that hold for a model's files too

    @property
    def n_nodes(self) -> int | None:
        if self.observed is not None:
            return self.observed.n_nodes
        return None if self.distance is None else self.distance.shape[-1]

    @property
    def nodes(self) -> Nodes | None:
        origin = "`distance`" if self.observed is None else "`observed`"
        return None if self.n_nodes is None else Nodes(self.n_nodes, self.labels, origin)

    @property
    def has_own_distances(self) -> bool:
        """Whether each subject has a matrix of distances."""
        return self.distance is not None and self.distance.ndim == 3

    def distance_of(self, subject: int | None) -> Floats | None:
        if self.distance is None or not self.has_own_distances:
            return self.distance
        return np.asarray(self.distance[subject or 0])

    @cached_property
    def subject_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.subjects)}

    def in_order_of(self, nodes: Nodes) -> "Inputs":
        """The observed networks and the distances, rearranged to match other labelled nodes."""
        distance, observed = self.distance, self.observed
        own = self.nodes
        assert own is not None
        order = nodes.order(Matrix(np.broadcast_to(0, (own.count,) * 2), own.origin, own.labels))
        if order is not None and distance is not None:
            distance = distance[..., order, :][..., order]
        if order is not None and observed is not None:
            renamed = np.append(np.argsort(order), NO_NODE).astype(np.int32)
            observed = replace(observed, edges=renamed[observed.edges])
        return replace(self, observed=observed, distance=distance)

    def describe(self) -> str:
        """What was loaded, in a line or a few."""
        if self.n_nodes is None:
            return "No input data."
        facts = [f"{self.n_nodes:,} {'labelled ' * (self.labels is not None)}nodes"]
        if (graphs := self.observed) is not None:
            low, high = graphs.counts.min(), graphs.counts.max()
            n_pairs = graphs.n_nodes * (graphs.n_nodes - 1) / (1 if graphs.directed else 2)
            facts += [
                f"{low:,} edges" if low == high else f"{low:,} to {high:,} edges",
                f"{'mean ' * bool(low < high)}density {graphs.counts.mean() / max(n_pairs, 1):.3g}",
                "directed" if graphs.directed else "undirected",
                "binary" if graphs.weights is None else "weighted",
                f"{len(graphs):,} subject{'s' * (len(graphs) != 1)}"
                if self.members is None
                else f"consensus of {len(self.members):,} subjects",
            ]
        if self.distance is not None:
            unit = f" {self.distance_unit}" if self.distance_unit else ""
            each = " per subject" * self.has_own_distances
            facts.append(f"distances{each} up to {self.distance.max():.4g}{unit}")
        return "\n".join([f"Loaded {', '.join(facts)}.", *self.notes])
