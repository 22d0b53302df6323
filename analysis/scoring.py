"""How far networks are from observed ones: the criteria, and the energy that combines them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from netensemble.analysis import criteria
from netensemble.analysis.measures import Measure, Measured, find_measure
from netensemble.analysis.measures.measure import EDGE, NODE
from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError, unknown
from netensemble.models.graphs import Graphs

BINARY_KS = ["degree", "clustering", "betweenness", "edge_length"]
WEIGHTED_KS = ["strength", "weighted_clustering", "weighted_betweenness"]

Coefficient = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Scoring(BaseModel):
    """The `[score]` table of a study."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    ks: list[str] | None = None
    combine: Literal["max", "mean"] | dict[str, Coefficient] = "max"
    correlation: list[str] = []
    smoothing: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    fingerprint: bool = False
    edge_recovery: bool = False

    @field_validator("ks", "correlation")
    @classmethod
    def _without_repeats(cls, names: list[str] | None) -> list[str] | None:
        return names and list(dict.fromkeys(names))

    def resolved(self, *, weighted: bool) -> Self:
        """With the default KS criteria filled in. Refuses settings that contradict each other."""
        default = WEIGHTED_KS if weighted else BINARY_KS
        scoring = self.model_copy(update={"ks": list(default)}) if self.ks is None else self
        if self.smoothing and not self.correlation:
            raise InputError(
                "`smoothing` applies to correlations only: list some in `correlation`."
            )
        if isinstance(self.combine, dict):
            if not any(self.combine.values()):
                raise InputError("`combine` must give at least one criterion a weight above 0.")
            for name in self.combine:
                if name not in scoring.terms:
                    raise unknown("criterion in `combine`:", name, scoring.terms)
        return scoring

    @property
    def terms(self) -> list[str]:
        """The names that a table of weights in `combine` may use."""
        correlations = [f"{name}_correlation" for name in self.correlation]
        others = ["fingerprint"] * self.fingerprint + ["edge_recovery"] * self.edge_recovery
        return [*(self.ks or []), *correlations, *others]

    @property
    def energy_terms(self) -> list[str]:
        """Those of `terms` that the energy combines. Without weights, KS criteria stand alone."""
        if isinstance(self.combine, dict):
            return [name for name in self.terms if self.combine.get(name)]
        return self.ks or self.terms

    @property
    def energy_definition(self) -> str:
        """Stores hold this text, and tell by it whether their energy is still the same."""
        names = sorted(self.energy_terms)
        if isinstance(self.combine, dict):
            return " + ".join(f"{self.combine[name]!r} {name}" for name in names)
        return f"{self.combine} of {', '.join(names)}"

    @property
    def measures(self) -> list[str]:
        """The measures that the criteria need."""
        names = [*(self.ks or []), *self.correlation]
        names += criteria.FINGERPRINT * self.fingerprint + ["edge_length"] * self.edge_recovery
        return list(dict.fromkeys(names))

    def variables(self) -> dict[str, tuple[str, list[str]] | None]:
        """Each variable of the result, with the name and labels of its own dimension, if any."""
        possible = {
            "ks": (self.ks, ("criterion", list(self.ks or []))),
            "correlation": (self.correlation, ("correlated", list(self.correlation))),
            "fingerprint": (self.fingerprint, None),
            "edge_recovery": (self.edge_recovery, ("length", list(criteria.LENGTHS))),
            "energy": (self.terms, None),
        }
        return {name: labels for name, (wanted, labels) in possible.items() if wanted}


class Scorer:
    """Scores batches against the observed networks. It may be called from several threads."""

    def __init__(
        self,
        scoring: Scoring,
        observed: Graphs,
        distance: Array | None = None,
        distance_unit: str | None = None,
        custom: Mapping[str, Measure] | None = None,
    ) -> None:
        self.scoring = scoring = scoring.resolved(weighted=False)
        self._n_nodes = observed.n_nodes
        _check(scoring, observed, custom)
        measured = Measured(observed, distance, custom=custom)
        self._criteria: dict[str, criteria.Criterion] = {}
        if scoring.ks:
            self._criteria["ks"] = criteria.ks(measured, scoring.ks)
        if scoring.correlation:
            correlation = criteria.correlation(measured, scoring.correlation, scoring.smoothing)
            self._criteria["correlation"] = correlation
        if scoring.fingerprint:
            self._criteria["fingerprint"] = criteria.fingerprint(measured)
        if scoring.edge_recovery:
            self._criteria["edge_recovery"] = criteria.edge_recovery(measured, distance_unit)

    def __call__(self, measured: Measured, subjects: Sequence[int]) -> dict[str, Floats]:
        """Each of `scoring.variables()`, as (network, subject) or (network, subject, label)."""
        if not self._criteria:
            return {}
        self.require_comparable(measured.graphs.n_nodes)
        scores = {name: score(measured, subjects) for name, score in self._criteria.items()}
        scores["energy"] = self._energy(scores)
        scores["energy"][measured.graphs.diverged] = np.nan
        return scores

    def require_comparable(self, n_nodes: int) -> None:
        if n_nodes != self._n_nodes and set(self._criteria) - {"ks", "fingerprint"}:
            raise InputError(
                f"Correlations and edge recovery compare node by node, but the networks have "
                f"{n_nodes} nodes and the observed one {self._n_nodes}. Use `ks`."
            )

    def _energy(self, scores: Mapping[str, Floats]) -> Floats:
        parts = [scores["ks"]] if "ks" in scores else []
        if "correlation" in scores:
            parts.append((1 - scores["correlation"]) / 2)
        if "fingerprint" in scores:
            parts.append(scores["fingerprint"][..., None])
        if "edge_recovery" in scores:
            parts.append(1 - scores["edge_recovery"][..., :1])
        columns = (column for part in parts for column in np.moveaxis(part, -1, 0))
        by_name, combine = dict(zip(self.scoring.terms, columns, strict=True)), self.scoring.combine
        terms = {name: by_name[name] for name in self.scoring.energy_terms}
        if isinstance(combine, dict):
            return np.asarray(sum(combine[name] * x for name, x in terms.items()))
        values = list(terms.values())
        return np.asarray(np.max(values, axis=0) if combine == "max" else sum(values) / len(values))


def _check(scoring: Scoring, observed: Graphs, custom: Mapping[str, Measure] | None) -> None:
    for key, names, dims in (
        ("ks", scoring.ks or [], {NODE: "node", EDGE: "edge"}),
        ("correlation", scoring.correlation, {NODE: "node"}),
    ):
        for name in names:
            measure = find_measure(name, custom)
            if measure.dims not in dims:
                raise InputError(
                    f"`{key}` takes measures with a value per {' or '.join(dims.values())}, and "
                    f"`{name}` is not one. To store it, list it in `measures` under [keep]."
                )
            if measure.uses_weights and observed.weights is None:
                raise InputError(
                    f"`{name}` compares weights, but the observed network has none. Give its "
                    f"weights as `observed`, or score the wiring alone with ks = {BINARY_KS}."
                )
