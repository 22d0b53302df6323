"""A study's inputs inside its store, so that workers and later readers need nothing else."""

from collections.abc import Callable, Mapping
from typing import Any

from netensemble.ensemble.errors import DamagedStore
from netensemble.ensemble.experiment import Experiment, from_record
from netensemble.ensemble.inputs import Inputs
from netensemble.ensemble.store.group import Store
from netensemble.ensemble.store.manifest import Manifest
from netensemble.models.arrays import Array
from netensemble.models.graphs import Graphs

_PAIR = ("source", "target")


def _arrays(experiment: Experiment) -> dict[str, tuple[tuple[str, ...], Array]]:
    inputs, observed = experiment.inputs, experiment.inputs.observed
    arrays = {name: (("frame", *_PAIR)[-x.ndim :], x) for name, x in experiment.matrices.items()}
    if inputs.distance is not None:
        arrays["distance"] = ("subject", *_PAIR)[-inputs.distance.ndim :], inputs.distance
    if inputs.coordinates is not None:
        arrays["coordinates"] = ("node", "axis"), inputs.coordinates
    if observed is not None:
        arrays["observed_edges"] = ("subject", "step", "end"), observed.edges
        if observed.weights is not None:
            arrays["observed_weights"] = ("subject", "step"), observed.weights
    return arrays


def save_inputs(store: Store, revision: int, experiment: Experiment) -> None:
    inputs, observed = experiment.inputs, experiment.inputs.observed
    path, arrays = f"revisions/{revision}/inputs", _arrays(experiment)
    with store.guard("write to"):
        store.group(path, "w").attrs.update(
            arrays=list(arrays),
            subjects=inputs.subjects,
            labels=inputs.labels,
            distance_unit=inputs.distance_unit,
            n_nodes=None if observed is None else int(observed.n_nodes),
            directed=observed is not None and bool(observed.directed),
        )
    for name, (dims, values) in arrays.items():
        store.put(f"{path}/{name}", dims, values)


def _recorded(store: Store, manifest: Manifest) -> tuple[str, dict[str, Any]]:
    """Where the inputs are, and what `save_inputs` noted of them."""
    path = f"revisions/{manifest.inputs_revision}/inputs"
    with store.guard("read"):
        return path, store.group(path).attrs.asdict()


def has_inputs(store: Store, manifest: Manifest, experiment: Experiment) -> bool:
    """Whether this revision's inputs are the experiment's, in the same order and terms."""
    facts, inputs = _recorded(store, manifest)[1], experiment.inputs
    return (
        list(manifest.digests.items()) == list(experiment.input_digests.items())
        and facts["labels"] == (inputs.labels and list(inputs.labels))
        and facts["distance_unit"] == inputs.distance_unit
    )


def load_inputs(store: Store, manifest: Manifest) -> tuple[Inputs, dict[str, Array]]:
    """The data, and the model's matrices."""
    path, facts = _recorded(store, manifest)
    arrays = {name: store.read(f"{path}/{name}") for name in facts["arrays"]}
    observed = None
    if "observed_edges" in arrays:
        edges, weights = arrays.pop("observed_edges"), arrays.pop("observed_weights", None)
        observed = Graphs.from_padded(facts["n_nodes"], edges, facts["directed"], weights)
    inputs = Inputs(
        observed=observed,
        subjects=tuple(facts["subjects"]),
        cohort=manifest.cohort,
        labels=None if facts["labels"] is None else tuple(facts["labels"]),
        distance=arrays.pop("distance", None),
        coordinates=arrays.pop("coordinates", None),
        distance_unit=facts["distance_unit"],
    )
    return inputs, arrays


def load_experiment(
    store: Store, manifest: Manifest, functions: Mapping[str, Callable[..., Any]] | None = None
) -> Experiment:
    experiment = from_record(manifest.study, *load_inputs(store, manifest), functions)
    if experiment.input_digests != manifest.digests:
        raise DamagedStore(f"The inputs in {store.url} are damaged. Run its study again.")
    return experiment
