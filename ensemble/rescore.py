"""Scores a store's networks against more subjects or criteria, or adds measures to it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from netensemble.analysis.scoring import Scoring
from netensemble.ensemble.experiment import Experiment, assemble
from netensemble.ensemble.inputs import Data, Inputs, load
from netensemble.ensemble.inputs.settings import CUTS, SOURCES
from netensemble.ensemble.notes import announcing
from netensemble.ensemble.running.cluster import Where
from netensemble.ensemble.running.runner import Options, execute
from netensemble.ensemble.store.group import Store, StoreLike
from netensemble.ensemble.store.inputs import load_experiment
from netensemble.ensemble.store.result import read_result
from netensemble.ensemble.user_functions import Function, Functions, listed, name_functions
from netensemble.ensemble.validation import validated
from netensemble.models.arrays import Floats
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs

if TYPE_CHECKING:
    from distributed import Client

Names = str | Function | Sequence[str | Function]


def rescore(
    store: StoreLike,
    observed: Any = None,
    *,
    ks: Names = (),
    correlation: Names = (),
    measures: Names = (),
    functions: Functions = None,
    workers: int | None = None,
    client: "Client | None" = None,
    scheduler: str | None = None,
    progress: bool = True,
    **options: Any,
) -> xr.Dataset:
    """Add subjects, criteria or measurement cubes to a store, and return it opened.

    All that it holds is kept. `options` are other keys of `[score]`, or keys of `[data]` for the
    new subjects, which by default are prepared as the store's were. `functions` are the users' own
    that the store was run with.
    """
    target = Store(store)
    manifest = target.current()
    scoring = {key: options.pop(key) for key in list(options) if key in Scoring.model_fields}
    added = name_functions(
        {
            "score": {"ks": listed(ks), "correlation": listed(correlation)},
            "keep": {"measures": listed(measures)},
            "functions": functions,
        }
    )
    old = load_experiment(target, manifest, added["functions"])
    old.require_functions(manifest.study["functions"])

    was = old.study.score.model_dump()
    scoring |= {key: [*was[key], *names] for key, names in added["score"].items()}
    if old.inputs.observed is None and not scoring["ks"]:
        scoring["ks"] = None  # the defaults, now that there may be something to compare with
    keep = old.study.keep.model_copy(
        update={"measures": [*old.study.keep.measures, *added["keep"]["measures"]]}
    )
    study = old.study.model_copy(update={"score": validated(Scoring, was | scoring), "keep": keep})
    if observed is None and options:
        raise InputError(
            f"`{min(options)}` is not a key of [score], and there are no new subjects."
        )
    # By these fingerprints, the study that made the store can still be run into it.
    earlier = [*old.provenance.get("rescored_from", ()), manifest.fingerprint]
    inputs, provenance = old.inputs, old.provenance | {"rescored_from": earlier}
    if observed is not None:
        data = _prepared_like(old, observed, options)
        inputs = _with_subjects(old, data)
        if old.inputs.observed is None:  # later subjects are prepared as these first ones
            sources = old.provenance["data"] | data.sources()
            provenance |= {"data": sources, "preparation": data.preparation()}
    with announcing(progress):
        experiment = assemble(study, old.axes, inputs, old.matrices, provenance)
        execute(experiment, target, Options(Where(workers, client, scheduler), progress=progress))
    return read_result(Store(store), lazy=True)


def _prepared_like(old: Experiment, observed: Any, options: Mapping[str, Any]) -> Data:
    for key in options.keys() & {*SOURCES, "distance_unit"}:
        raise InputError(f"New subjects are scored on the store's distances: leave out `{key}`.")
    preparation = dict(old.provenance["preparation"])
    preparation.pop("consensus", None)
    if options.keys() & set(CUTS):
        preparation |= dict.fromkeys(CUTS)
    return Data.of(observed=observed, **preparation | dict(options))


def _with_subjects(old: Experiment, data: Data) -> Inputs:
    inputs, undirected = old.inputs, not any(size.directed for size in old.sizes)
    nodes = inputs.nodes and replace(inputs.nodes, origin="the store")
    new = load(data, undirected=undirected, nodes=nodes)
    if inputs.has_own_distances:
        raise InputError("Each subject here has its own distances. Add both in the study file.")
    if nodes:
        new = new.in_order_of(nodes)
    graphs = new.observed
    assert graphs is not None
    if inputs.observed is None:
        return replace(inputs, observed=graphs, subjects=new.subjects, cohort=new.cohort)
    if graphs.directed != inputs.observed.directed:
        raise InputError("Of the store's subjects and the new ones, only some are directed.")

    members = {name: inputs.observed[at : at + 1] for at, name in enumerate(inputs.subjects)}
    held = {_identity(member) for member in members.values()}
    # An array and a stack have no names of their own, so their numbering goes on.
    is_stack = new.subjects == tuple(map(str, range(len(graphs))))
    is_array = data.sources()["observed"] == "array" and not new.cohort
    unnamed = (is_stack or is_array) and not isinstance(data.observed, Mapping)
    for at, name in enumerate(new.subjects):
        member = graphs[at : at + 1]
        if unnamed and _identity(member) not in held:
            name = next(str(n) for n in count(len(members)) if str(n) not in members)
        elif unnamed:
            continue
        if _identity(members.setdefault(name, member)) != _identity(member):
            raise InputError(f"The store has another network named {name}. Rename this one.")
    cohort = inputs.cohort or len(members) > 1
    return replace(
        inputs, observed=_joined(members.values()), subjects=tuple(members), cohort=cohort
    )


def _weights(member: Graphs) -> Floats:
    n_edges = member.counts[0]
    return np.ones(n_edges) if member.weights is None else member.weights[0, :n_edges]


def _identity(member: Graphs) -> frozenset[tuple[Any, ...]]:
    edges = member.edges[0, : member.counts[0]]
    ends = (edges if member.directed else np.sort(edges)).T.tolist()
    return frozenset(zip(*ends, _weights(member).tolist(), strict=True))


def _joined(members: Collection[Graphs]) -> Graphs:
    first = next(iter(members))
    weighted = any(member.weights is not None for member in members)
    weights = list(map(_weights, members)) if weighted else None
    edges = [member.edges[0, : member.counts[0]] for member in members]
    return Graphs.from_lists(first.n_nodes, edges, first.directed, weights)
