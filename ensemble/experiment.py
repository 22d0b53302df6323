"""A study with its inputs read and checked: all that is needed to grow any of its networks."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from netensemble.analysis.measures import MEASURES, Measure, custom_measure
from netensemble.analysis.scoring import Scorer
from netensemble.ensemble.axes import Axes, label, read_axes
from netensemble.ensemble.digests import function_digest, input_digests, json_digest
from netensemble.ensemble.inputs import Data, Inputs, load, load_matrix
from netensemble.ensemble.inputs.settings import describe_source
from netensemble.ensemble.points import Grid, Points, Setting, setting_of
from netensemble.ensemble.study import Study, StudyLike, read_study
from netensemble.models.arrays import Array, Ints
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs
from netensemble.models.kinds import KINDS
from netensemble.models.model import Matrices, Size, UserFunction, Values
from netensemble.models.rules import RULE_NAMES, affinity_matrix
from netensemble.models.streams import network_keys


@dataclass(frozen=True)
class Experiment:
    study: Study  # without its data, which is in `inputs` and `matrices`
    axes: Axes
    inputs: Inputs
    matrices: dict[str, Array]  # the model's parameters that are arrays
    provenance: dict[str, Any] = field(default_factory=dict)  # where the inputs came from

    @cached_property
    def separate(self) -> bool:
        """Whether each subject gets networks of its own, because one growth cannot serve all."""
        if self.inputs.observed is None:
            return False
        if self.study.search or self.inputs.has_own_distances:
            return True
        return self.counts_observed and not all(
            "n_edges" in KINDS[values["kind"]].parameters and self.size(values).nested
            for _, values in self.combinations(with_subjects=False)
        )

    @cached_property
    def counts_observed(self) -> bool:
        """Whether `n_edges` is left to the observed networks."""
        takes_count = any("n_edges" in KINDS[kind].parameters for kind in self.axes.values["kind"])
        given = "n_edges" in self.axes.values
        return takes_count and not given and self.inputs.observed is not None

    @property
    def edge_counts(self) -> Ints | None:
        """Per subject, where each one's network is the first edges of a shared growth."""
        shared = self.counts_observed and not self.separate
        return self.inputs.observed.counts if shared and self.inputs.observed else None

    @cached_property
    def custom_measures(self) -> dict[str, Measure]:
        named = [*self.study.keep.measures, *self.study.score.measures]
        functions = self.study.functions
        return {
            name: custom_measure(functions[name], self._first_node_count)
            for name in named
            if name in functions
        }

    @cached_property
    def _first_node_count(self) -> int:
        return self.size(next(self.combinations())[1]).n_nodes

    def subject_of(self, setting: Setting) -> int | None:
        return self.inputs.subject_numbers[setting["subject"]] if "subject" in setting else None

    def scorer(self, subject: int | None = None) -> Scorer:
        """Against all the subjects, or against one alone."""
        inputs, observed = self.inputs, self.inputs.observed
        assert observed is not None
        return Scorer(
            self.study.score,
            observed if subject is None else observed[subject : subject + 1],
            inputs.distance_of(subject),
            inputs.distance_unit,
            self.custom_measures,
        )

    def for_model(self, values: Values) -> tuple[Values, Matrices]:
        """Values and matrices as the model gets them."""
        subject, inputs, observed = self.subject_of(values), self.inputs, self.inputs.observed
        geometry = {"distance": inputs.distance_of(subject), "coordinates": inputs.coordinates}
        matrices = self.matrices | {name: x for name, x in geometry.items() if x is not None}
        parameters = KINDS[values["kind"]].parameters
        values = {name: self._resolved(x) for name, x in values.items() if name in parameters}
        if self.counts_observed and observed is not None and "n_edges" in parameters:
            counts = observed.counts
            values["n_edges"] = int(counts.max() if subject is None else counts[subject])
        return values, matrices

    def _resolved(self, value: Any) -> Any:
        is_function = isinstance(value, str) and value in self.study.functions
        return UserFunction(value, self.study.functions[value]) if is_function else value

    def size(self, values: Values) -> Size:
        return KINDS[values["kind"]].size(*self.for_model(values))

    def grow(self, values: Values, replicates: Ints) -> Graphs:
        """A network for each of `replicates`, whose floats stand at the same place in `values`."""
        model = KINDS[values["kind"]]
        own, matrices = self.for_model(values)
        keyed = {name: value for name, value in own.items() if model.parameters[name].keyed}
        keyed["kind"] = values["kind"]
        keys = network_keys(self.study.seed, self.study.tag, keyed, replicates)
        return model.grow(own, matrices, keys)

    def combinations(
        self, *, with_subjects: bool = True
    ) -> Iterator[tuple[dict[str, int], Values]]:
        """Each choice of the dimensions that are not floats: its place, and the values in effect.

        A float has all the values that the study gives it.
        """
        axes = dict(self.axes.values)
        if with_subjects and self.separate:
            axes["subject"] = list(self.inputs.subjects)
        floats = {name: np.array(x) for name, x in axes.items() if isinstance(x[0], float)}
        others = [name for name in axes if name not in floats]
        for place in product(*(range(len(axes[name])) for name in others)):
            chosen = {name: axes[name][at] for name, at in zip(others, place, strict=True)}
            yield dict(zip(others, place, strict=True)), self._settled(chosen | floats)

    def _settled(self, given: Values) -> Values:
        model = KINDS[given["kind"]]
        defaults = {
            name: np.array([parameter.default]) if parameter.type is float else parameter.default
            for name, parameter in model.parameters.items()
            if parameter.default is not None
        }
        values = model.settle(*self.for_model(defaults | given))
        if self.counts_observed:
            values.pop("n_edges", None)  # so that a point outlasts the arrival of a larger subject
        plain = {name: str(x) if isinstance(x, str) else x for name, x in values.items()}
        return {name: given[name] for name in ("kind", "subject") if name in given} | plain

    @cached_property
    def sizes(self) -> list[Size]:
        """Of each of `combinations`."""
        return [self.size(values) for _, values in self.combinations()]

    @property
    def coords(self) -> dict[str, list[Any]]:
        """The labels along each dimension of the grid."""
        coords = {name: list(map(label, self.axes.values[name])) for name in self.axes.swept}
        if self.separate and self.inputs.cohort:
            coords["subject"] = list(self.inputs.subjects)
        return coords

    @property
    def scalars(self) -> dict[str, Any]:
        """The parameters that were given one value."""
        axes, observed = self.axes, self.inputs.observed
        given = {name: label(x[0]) for name, x in axes.values.items() if name not in axes.swept}
        if self.counts_observed and observed is not None and not self.inputs.cohort:
            given["n_edges"] = int(observed.counts[0])
        return given

    def expand(self) -> tuple[Points, Grid]:
        """The grid's distinct points."""
        coords = self.coords
        index = np.empty([len(labels) for labels in coords.values()], np.int32)
        tables, n_rows = [], 0
        for place, values in self.combinations():
            floats = {name: x for name, x in values.items() if isinstance(x, np.ndarray)}
            free = [name for name in coords if name not in place]
            shape = [len(floats[name]) if name in floats else 1 for name in free]
            rows = np.arange(np.prod(shape, dtype=int)).reshape(shape)
            index[tuple(place.get(name, slice(None)) for name in coords)] = n_rows + rows
            columns = {
                name: np.broadcast_to(x.reshape([-1 if name == dim else 1 for dim in free]), shape)
                for name, x in floats.items()
            }
            flat = {name: column.ravel() for name, column in columns.items()}
            tables.append(Points([setting_of(values)], np.zeros(rows.size, np.int32), flat))
            n_rows += rows.size
        points, moved = Points.joined(tables).distinct()
        return points, Grid(coords, np.asarray(moved[index], np.int32))

    def record(self) -> dict[str, Any]:
        """The study as plain JSON."""
        recorded = self.study.model_dump(mode="json", exclude={"data", "functions", "folder"})
        recorded |= {"model": self.axes.record(), "functions": self.function_digests}
        return recorded | self.provenance

    def require_functions(self, digests: Mapping[str, str]) -> None:
        """Refuse unless these users' functions are at hand, and unchanged."""
        for name in digests:
            if name not in self.study.functions:
                raise InputError(f"This study used your function {name}. Pass it again, in Python.")
        for name, digest in digests.items():
            if self.function_digests[name] != digest:
                raise InputError(
                    f"Your function {name} gives other values than it did in this study."
                )

    @cached_property
    def function_digests(self) -> dict[str, str]:
        if not (functions := self.study.functions):
            return {}
        n_nodes = self._first_node_count
        for rule in functions.keys() & set(self.axes.values.get("rule", ())):
            # A store that had recorded a faulty rule would refuse the mended one.
            affinity_matrix(Graphs.probe(n_nodes).matrices()[0], self._resolved(rule))
        return {name: function_digest(function, n_nodes) for name, function in functions.items()}

    @cached_property
    def input_digests(self) -> dict[str, str]:
        return input_digests(self.inputs, self.matrices)

    @cached_property
    def fingerprint(self) -> str:
        """The same for two studies that differ only in where they and their inputs came from."""
        origins = "data", "matrices", "rescored_from"
        record = {key: x for key, x in self.record().items() if key not in origins}
        inputs, digests = self.inputs, list(self.input_digests.items())
        return json_digest([record, self.axes.swept, digests, inputs.cohort, inputs.labels])


def prepare(source: StudyLike) -> Experiment:
    """Read a study and its inputs, and refuse whatever could not be grown."""
    study = read_study(source)
    for name in study.functions:
        if name in RULE_NAMES or name in MEASURES:
            raise InputError(f"{name} is a built-in name. Give your function another.")
    axes = read_axes(study.model, searched=study.search is not None)
    undirected = not any("directed" in KINDS[kind].parameters for kind in axes.values["kind"])
    inputs = load(study.data, study.folder, undirected=undirected)
    matrices = {
        name: load_matrix(name, matrix, study.folder, inputs)
        for name, matrix in axes.sources.items()
    }
    provenance = {
        "data": study.data.sources(),
        "preparation": study.data.preparation(),
        "distance_unit": inputs.distance_unit,
        "matrices": {name: _described(matrix) for name, matrix in axes.sources.items()},
    }
    return assemble(study, axes, inputs, matrices, provenance)


def from_record(
    record: Mapping[str, Any],
    inputs: Inputs,
    matrices: dict[str, Array],
    functions: Mapping[str, Callable[..., Any]] | None = None,
) -> Experiment:
    """The experiment behind a record. Users' own functions are code, which no record holds."""
    fields = {
        name: x for name, x in record.items() if name in Study.model_fields and name != "data"
    }
    provenance = {name: x for name, x in record.items() if name not in fields}
    study = Study.model_validate(fields | {"functions": functions or {}})
    return Experiment(study, read_axes(study.model), inputs, matrices, provenance)


def assemble(
    study: Study,
    axes: Axes,
    inputs: Inputs,
    matrices: dict[str, Array],
    provenance: dict[str, Any],
) -> Experiment:
    """An experiment whose study has its defaults filled in, and holds nothing large."""
    study = study.model_copy(update={"data": Data(), "model": axes.record()})
    draft = Experiment(study, replace(axes, sources={}), inputs, matrices, provenance)
    weighted = any(size.weighted for size in draft.sizes)
    if inputs.observed is not None:
        scoring = study.score.resolved(weighted=weighted)
    elif study.score.terms or study.search:
        raise InputError("[score] and [search] need a network to compare with: give `observed`.")
    else:
        scoring = study.score.model_copy(update={"ks": []})
    measures = list(dict.fromkeys([*study.keep.measures, *["zero_weights"] * weighted]))
    keep = study.keep.model_copy(update={"measures": measures})
    return replace(draft, study=study.model_copy(update={"score": scoring, "keep": keep}))


def _described(source: Any) -> Any:
    if not isinstance(source, dict):
        return describe_source(source)
    return {key: describe_source(x) if key == "source" else x for key, x in source.items()}
