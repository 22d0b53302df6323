"""`score`: any networks against observed ones, with no cluster and no store."""

from typing import Any

import numpy as np
import xarray as xr

from netensemble.analysis.measures import Measure, Measured
from netensemble.analysis.scoring import Scorer, Scoring
from netensemble.ensemble.given_networks import aligned, facts_of, gathered, named_measures
from netensemble.ensemble.inputs import Data, Inputs, load
from netensemble.ensemble.inputs.labels import some
from netensemble.ensemble.map_networks import Output, map_networks
from netensemble.ensemble.measurable import require_measurable
from netensemble.ensemble.validation import validated
from netensemble.models.arrays import Floats
from netensemble.models.errors import InputError, unknown
from netensemble.models.graphs import Graphs


def score(
    networks: Any, observed: Any, *, distance: Any = None, coordinates: Any = None, **options: Any
) -> xr.Dataset:
    """Each network's criteria and `energy` against the observed network, or each of a cohort.

    `networks` is as for `measure`. `options` are the keys of a study's [score] table, and those of
    its [data] table, which prepare `observed`. Networks that were grown for the subjects of a
    cohort are each scored against their own.
    """
    if observed is None:
        raise InputError("`observed` is None. Give the network or the cohort to compare with.")
    for key in options.keys() - {*Scoring.model_fields, *Data.model_fields}:
        raise unknown("option", key, [*Scoring.model_fields, *Data.model_fields])
    table = {key: options.pop(key) for key in Scoring.model_fields if key in options}
    dataset, own = gathered(networks, Data())
    was_grown = "state" in dataset
    directed = dataset["is_directed"].values
    data = Data.of(
        observed=observed,
        distance=distance,
        coordinates=coordinates,
        **({"directed": True} if directed.all() else {}) | options,
    )
    inputs = aligned(load(data, undirected=not directed.any()), own, dataset)
    assert inputs.observed is not None
    theirs = inputs.observed

    custom: dict[str, Measure] = {}
    for key in "ks", "correlation":
        if table.get(key) is not None:
            table[key], own_measures = named_measures(table[key], dataset)
            custom |= own_measures
    facts = facts_of(dataset)
    scoring = validated(Scoring, table).resolved(
        weighted=facts["weighted"] and theirs.weights is not None
    )
    if not scoring.variables():
        raise InputError("No criterion is named: leave out `ks`, or list some in it.")
    require_measurable(scoring.measures, inputs, custom, **facts)

    if inputs.cohort and "subject" in dataset.coords and not was_grown:
        dataset = dataset.rename(subject="network")
    each_own = inputs.has_own_distances
    distances = [inputs.distance_of(at) for at in range(len(theirs) if each_own else 1)]
    scorers = [
        Scorer(
            scoring, theirs[at : at + 1] if each_own else theirs, d, inputs.distance_unit, custom
        )
        for at, d in enumerate(distances)
    ]
    if each_own and "subject" not in dataset.coords:
        dataset = dataset.assign_coords(subject=list(inputs.subjects))
    paired = inputs.cohort and "subject" in dataset.coords
    crossed = inputs.cohort and not paired

    def evaluate(graphs: Graphs, shared: dict[str, Any]) -> dict[str, Floats]:
        subject = shared.get("subject", 0)
        which, subject = (subject, 0) if each_own else (0, subject)
        measured = Measured(graphs, distances[which], custom=custom)
        scores = scorers[which](measured, range(len(theirs)) if crossed else [subject])
        return scores if crossed else {name: values[:, 0] for name, values in scores.items()}

    labels, outputs = {"subject": list(inputs.subjects)} if crossed else {}, {}
    by_subject = {"subject": len(theirs)} if crossed else {}
    for name, own_dim in scoring.variables().items():
        labels |= dict([own_dim] if own_dim else [])
        outputs[name] = Output(by_subject | ({own_dim[0]: len(own_dim[1])} if own_dim else {}))
    settings = {"subject": _subject_numbers(dataset, inputs)} if paired else {}
    return map_networks(dataset, evaluate, outputs, settings, labels)


def _subject_numbers(networks: xr.Dataset, inputs: Inputs) -> xr.DataArray:
    numbers, subjects = inputs.subject_numbers, networks["subject"]
    if missing := [str(name) for name in subjects.values.flat if name not in numbers]:
        raise InputError(
            f"These networks were grown for subjects that `observed` lacks: {some(missing)}. "
            "Give the same cohort, or one network."
        )
    chosen = np.vectorize(numbers.get)(subjects.values)
    assert inputs.observed is not None
    if (
        "edge_count" in networks
        and (networks["edge_count"] != inputs.observed.counts[chosen]).any()
    ):
        raise InputError(
            "These networks were grown for subjects of the same names but other edge counts. "
            "To score a store against new subjects, use ne.rescore."
        )
    return xr.DataArray(chosen, dims=subjects.dims)
