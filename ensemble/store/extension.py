"""Checks that a study only adds to the one that a store holds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from netensemble.ensemble.axes import label, read_axes
from netensemble.ensemble.experiment import Experiment
from netensemble.ensemble.notes import log
from netensemble.ensemble.points import Grid, Points
from netensemble.ensemble.store.group import Store
from netensemble.ensemble.store.inputs import load_experiment, load_inputs
from netensemble.ensemble.store.manifest import Manifest
from netensemble.models.errors import InputError

_KEPT = ["none", "edges", "dense"]


def continuing(experiment: Experiment, store: Store, old: Manifest) -> Experiment:
    """What running `experiment` means for a store that exists.

    If `rescore` has added to this very study, that is the study with the additions.
    """
    experiment = _with_stored_inputs(experiment, store, old)
    if experiment.fingerprint not in set(old.study.get("rescored_from", ())) - {old.fingerprint}:
        return experiment
    log.info("The store also holds what `netensemble score` has added to this study.")
    rescored = load_experiment(store, old, experiment.study.functions)
    rescored.require_functions(old.study["functions"])
    return rescored


def _with_stored_inputs(experiment: Experiment, store: Store, old: Manifest) -> Experiment:
    """Inputs derived from a cohort stay as first computed, and a lone network keeps its name."""
    new, inputs, matrices = experiment.provenance, experiment.inputs, dict(experiment.matrices)
    # A cohort that is named as before, whose files may have become more.
    same_cohort = all(new[key] == old.study[key] for key in ("data", "preparation"))
    is_consensus = same_cohort and "consensus" in new["preparation"] and not inputs.cohort
    is_consensus = is_consensus and new["data"]["observed"] != "array"
    derived = [
        name
        for name, source in new["matrices"].items()
        if isinstance(source, dict) and "shared_by" in source
        if source == old.study["matrices"].get(name)
    ]
    if derived or is_consensus:
        stored, stored_matrices = load_inputs(store, old)
        matrices |= {name: stored_matrices[name] for name in derived}
        if is_consensus:
            inputs = replace(inputs, observed=stored.observed)
    names = [key.removeprefix("subject ") for key in old.digests if key.startswith("subject ")]
    if inputs.observed is not None and len(names) == 1 and not (inputs.cohort or old.cohort):
        inputs = replace(inputs, subjects=tuple(names))
    return replace(experiment, inputs=inputs, matrices=matrices)


def check_extension(experiment: Experiment, store: Store, old: Manifest) -> None:
    if differences := list(_differences(experiment, old)):
        _refuse(store, differences)


def appended(
    experiment: Experiment, store: Store, old: Manifest, points: Points, grid: Grid
) -> tuple[Points, Grid]:
    """The store's points followed by the new ones, and the grid that indexes them."""
    stored = store.points(old)
    joined, moved = Points.joined([stored, points]).distinct()
    left_out = np.setdiff1d(np.arange(len(stored)), moved[len(stored) :])
    if len(left_out) and not experiment.study.search:  # whose earlier rounds are a part of it
        differences = list(_model_differences(experiment, old))
        if experiment.separate and "subject" not in stored.settings[0]:
            differences = ["its networks serve all subjects, and this study needs some for each"]
        _refuse(store, differences or [f"the study lacks {stored[left_out[:1]].describe()}"])
    return joined, Grid(grid.coords, np.asarray(moved[len(stored) :][grid.index], np.int32))


def _refuse(store: Store, differences: list[str]) -> None:
    listed = "; ".join(differences[:5]) + "; and more" * (len(differences) > 5)
    raise InputError(
        f"{store.url} holds another study: {listed}. A study may only add replicates, values, "
        "subjects, criteria or measures to a store. Name a new store for this one."
    )


def _changed(name: str, old: Any, new: Any) -> Iterator[str]:
    if old != new:
        yield f"`{name}` is {new!r} here and {old!r} there"


def _dropped(name: str, old: list[Any], new: list[Any]) -> Iterator[str]:
    kept = set(map(label, new))
    if lost := [str(label(value)) for value in old if label(value) not in kept]:
        yield f"`{name}` lacks {', '.join(lost[:4])}{' and more' * (len(lost) > 4)}"


def _differences(experiment: Experiment, old: Manifest) -> Iterator[str]:
    was, now = old.study, experiment.record()
    for key in "seed", "tag":
        yield from _changed(key, was[key], now[key])
    if now["replicates"] < was["replicates"]:
        yield from _changed("replicates", was["replicates"], now["replicates"])
    if _KEPT.index(now["keep"]["networks"]) < _KEPT.index(was["keep"]["networks"]):
        yield from _changed("networks", was["keep"]["networks"], now["keep"]["networks"])
    yield from _dropped("measures", was["keep"]["measures"], now["keep"]["measures"])
    if "energy" in old.variables:
        yield from _score_differences(was["score"], now["score"])
    for name, digest in was["functions"].items():
        if name not in now["functions"]:
            yield f"it needs your function {name} again"
        elif now["functions"][name] != digest:
            yield f"your function {name} gives other values than it did"

    digests = experiment.input_digests
    for name, digest in old.digests.items():
        if digests.get(name) != digest:
            yield f"{name} {'has other values' if name in digests else 'is missing'}"
    for name in experiment.matrices:
        if f"`{name}`" not in old.digests:
            yield f"`{name}` is new"
    if "edge_recovery" in old.variables:
        yield from _changed("distance_unit", was["distance_unit"], now["distance_unit"])

    if was["search"] or now["search"]:
        yield from _search_differences(experiment, old)


def _score_differences(was: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for key in "ks", "correlation":
        yield from _dropped(key, was[key], now[key])
    for key in "fingerprint", "edge_recovery":
        if was[key]:
            yield from _changed(key, was[key], now[key])
    if was["correlation"]:
        yield from _changed("smoothing", was["smoothing"], now["smoothing"])
    old, new = was["combine"], now["combine"]
    if not (isinstance(old, dict) and isinstance(new, dict) and old.items() <= new.items()):
        yield from _changed("combine", old, new)


def _model_differences(experiment: Experiment, old: Manifest) -> Iterator[str]:
    was, now = read_axes(old.study["model"]).values, experiment.axes.values
    for name in dict.fromkeys([*was, *now]):
        if name in was and name in now:
            yield from _dropped(name, was[name], now[name])
        else:
            yield f"`{name}` is {'new' if name in now else 'missing'}"


def _search_differences(experiment: Experiment, old: Manifest) -> Iterator[str]:
    """A search's points follow from its energies, so whatever changes those makes another one."""
    was, now = old.study, experiment.record()
    if not (was["search"] and now["search"]) or now["search"]["rounds"] < was["search"]["rounds"]:
        yield from _changed("search", was["search"], now["search"])
        return
    yield from _changed("points", was["search"]["points"], now["search"]["points"])
    yield from _changed("replicates", was["replicates"], now["replicates"])
    if experiment.study.score.energy_definition != old.variables["energy"].description:
        yield "the search chose its points by its energy, so that can take no new criteria"
    yield from _model_differences(experiment, old)
    for name, values in read_axes(was["model"]).values.items():
        if isinstance(values[0], float):
            yield from _changed(name, values, experiment.axes.values.get(name, values))
