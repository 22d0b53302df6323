"""The work of a block: grow or read its networks, measure them, score them, write it all."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from netensemble.analysis.measures import Measured
from netensemble.ensemble.experiment import Experiment
from netensemble.ensemble.points import Points
from netensemble.ensemble.store.group import Store
from netensemble.ensemble.store.manifest import Block, Manifest, Region
from netensemble.ensemble.store.marks import NEVER, mark_done
from netensemble.models.arrays import Array
from netensemble.models.graphs import DIVERGED, DONE, Graphs, batch_size
from netensemble.models.model import Values, some_networks


@dataclass(frozen=True)
class Request:
    """Values for a rectangle of points and replicates."""

    region: Region
    wanted: dict[str, int]  # variables, and the first subject for which each is wanted
    is_stored: bool = False  # whether the networks can be read instead of grown


def requests(manifest: Manifest, block: Block, earlier: Manifest | None) -> Iterator[Request]:
    """What a block still lacks, if it was last finished under the revision `earlier`."""
    points, replicates = manifest.region(block)
    everything = dict.fromkeys(manifest.variables, 0)
    if earlier is None:
        yield Request((points, replicates), everything)
        return
    old_points, old_replicates = earlier.region(block)
    if additions := manifest.additions(earlier):
        is_stored = "edges" in earlier.variables and not manifest.outgrew(earlier)
        yield Request((old_points, old_replicates), additions, is_stored)
    if old_replicates.stop < replicates.stop:
        yield Request((old_points, slice(old_replicates.stop, replicates.stop)), everything)
    if old_points.stop < points.stop:
        yield Request((slice(old_points.stop, points.stop), replicates), everything)


class Evaluator:
    """Computes a store's variables. Several threads may share one."""

    def __init__(self, experiment: Experiment, manifest: Manifest) -> None:
        self.experiment, self.manifest = experiment, manifest
        self.scorer = lru_cache(64)(experiment.scorer)
        # For each place on disk, the place in the study.
        self._order = {
            dim: np.array(list(map({x: i for i, x in enumerate(manifest.shown[dim])}.get, names)))
            for dim, names in manifest.labels.items()
        }

    def finish_block(
        self, store: Store, block: Block, last_revision: int, checkpoint: Callable[[], None]
    ) -> None:
        """`checkpoint` is called now and then, and may raise to stop the work."""
        manifest = self.manifest
        earlier = None if last_revision == NEVER else store.manifest(last_revision)
        for request in requests(manifest, block, earlier):
            points = store.points(manifest, request.region[0])
            stored: dict[str, Array] = {}
            if earlier and request.is_stored:
                kept = [name for name in ("edges", "edge_weights") if name in earlier.variables]
                stored = {name: _by_network(store.read(name, request.region)) for name in kept}
            results = self.compute(points, request, stored, checkpoint)
            checkpoint()
            for name, values in results.items():
                variable = manifest.variables[name]
                subjects = [slice(request.wanted[name], None)] * ("subject" in variable.dims)
                shaped = values.reshape(len(points), -1, *values.shape[1:])
                store.write(variable.array, (*request.region, *subjects), shaped)
        mark_done(store, manifest, block)

    def compute(
        self,
        points: Points,
        request: Request,
        stored: dict[str, Array],
        checkpoint: Callable[[], None],
    ) -> dict[str, Array]:
        """Each wanted variable as (network, *dims), from its first wanted subject on."""
        replicates = np.arange(request.region[1].start, request.region[1].stop)
        results = {}
        for name, first in request.wanted.items():
            variable = self.manifest.variables[name]
            shape = [self.manifest.sizes[dim] - first * (dim == "subject") for dim in variable.dims]
            results[name] = np.full(
                (len(points) * len(replicates), *shape), variable.fill, variable.dtype
            )
        for rows, values in points.by_setting(len(replicates)):
            checkpoint()
            networks = slice(rows.start * len(replicates), rows.stop * len(replicates))
            if stored:
                graphs = self._stored_graphs(values, {k: x[networks] for k, x in stored.items()})
            else:
                graphs = self.experiment.grow(values, np.tile(replicates, rows.stop - rows.start))
            size = batch_size(graphs.n_nodes, graphs.edges.shape[1])
            for first in range(0, len(graphs), size):
                checkpoint()
                batch = slice(first, first + size)
                into = {name: array[networks][batch] for name, array in results.items()}
                self._fill(into, request.wanted, graphs[batch], some_networks(values, batch))
        return results

    def _stored_graphs(self, values: Values, stored: dict[str, Array]) -> Graphs:
        size = self.experiment.size(values)
        weights = stored["edge_weights"] if size.weighted else None
        graphs = Graphs.from_padded(size.n_nodes, stored["edges"], size.directed, weights)
        return graphs.first(int(graphs.counts.max()))

    def _fill(
        self, into: dict[str, Array], wanted: dict[str, int], graphs: Graphs, values: Values
    ) -> None:
        experiment, variables = self.experiment, self.manifest.variables
        own = {"edges": graphs.edges, "edge_weights": graphs.weights}
        for name, given in (own | {"state": np.where(graphs.diverged, DIVERGED, DONE)}).items():
            if name in into and given is not None:
                _place(into[name], given)

        subject = experiment.subject_of(values)
        whole = Measured(
            graphs, experiment.inputs.distance_of(subject), values, experiment.custom_measures
        )
        derived = [name for name in into if variables[name].role != "network"]
        by_subject = [name for name in derived if "subject" in variables[name].dims]
        for name, result in self._derive(whole, set(derived) - set(by_subject), subject, [0]):
            _place(into[name], result[:, 0])
        if not by_subject:
            return
        places = np.arange(min(wanted[name] for name in by_subject), len(self._order["subject"]))
        subjects, counts = self._order["subject"][places], experiment.edge_counts
        needed = np.full(len(places), graphs.edges.shape[1]) if counts is None else counts[subjects]
        distinct = np.unique(needed)
        prefixes = whole.at_counts(distinct, ks_betweenness=self._ks_betweenness)
        for count, measured in zip(distinct, prefixes, strict=True):
            group = places[needed == count]
            for name, result in self._derive(
                measured, set(by_subject), None, subjects[needed == count]
            ):
                new = group >= wanted[name]
                result = result if result.shape[1] == 1 else result[:, new]
                into[name][:, group[new] - wanted[name], *map(slice, result.shape[2:])] = result

    @cached_property
    def _ks_betweenness(self) -> bool:
        scoring, kept = self.experiment.study.score, self.experiment.study.keep.measures
        others = scoring.model_copy(update={"ks": []}).measures
        exact = {"betweenness", "central_point_dominance"} & {*others, *kept}
        return "betweenness" in (scoring.ks or []) and not exact

    def _derive(
        self,
        measured: Measured,
        names: set[str],
        own_subject: int | None,
        subjects: Array | list[int],
    ) -> Iterator[tuple[str, Array]]:
        """Measures as (network, 1, ...), and scores as (network, subject, ...)."""
        variables = self.manifest.variables
        scores = {name for name in names if variables[name].role == "score"}
        for name in names - scores:
            result = measured.graphs.matrices() if name == "adjacency" else measured[name]
            yield name, result[:, None]
        if scores:
            scored = self.scorer(own_subject)(measured, list(subjects))
            for name in scores:
                own_dim = [dim for dim in variables[name].dims if dim != "subject"]
                yield name, scored[name][..., self._order[own_dim[0]]] if own_dim else scored[name]


def _place(into: Array, values: Array) -> None:
    """Smaller networks of a study leave the far ends of an array unfilled."""
    into[tuple(map(slice, values.shape))] = values


def _by_network(values: Array) -> Array:
    return values.reshape(-1, *values.shape[2:])
