"""The fit of one candidate to one subject, from fresh networks. It runs on a worker."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from netensemble.analysis import criteria
from netensemble.analysis.fitting.posterior import estimate
from netensemble.analysis.fitting.proposal import Proposal
from netensemble.analysis.fitting.summaries import slice_means, summaries
from netensemble.analysis.mahalanobis import MIN_REALIZATIONS, p_value
from netensemble.analysis.measures import Measured, find_measure
from netensemble.analysis.measures.measure import NODE
from netensemble.ensemble.experiment import Experiment
from netensemble.ensemble.fit.candidates import Candidate, Start
from netensemble.models.arrays import Floats
from netensemble.models.graphs import batch_size
from netensemble.models.model import some_networks
from netensemble.models.streams import network_keys

N_QUANTILES = 25

Row = dict[str, Any]


def of_subject(experiment: Experiment, subject: int) -> Experiment:
    """The experiment as if it had no other subject, so that none can affect this one's fit."""
    inputs = experiment.inputs
    assert inputs.observed is not None
    observed = inputs.observed[subject : subject + 1]
    own = replace(
        inputs,
        observed=observed.first(int(observed.counts[0])),
        subjects=(inputs.subjects[subject],),
        cohort=False,
        distance=inputs.distance_of(subject),
        members=None,
    )
    return replace(experiment, inputs=own, provenance={})


def compared_measures(experiment: Experiment) -> list[str]:
    """Those whose distributions are summarised."""
    return experiment.study.score.ks or experiment.study.score.measures


def correlated_measures(experiment: Experiment) -> list[str]:
    names = dict.fromkeys([*compared_measures(experiment), *experiment.study.score.correlation])
    return [name for name in names if find_measure(name, experiment.custom_measures).dims == NODE]


class Regrowth:
    """Grows a candidate's networks, and compares them with the one subject of `experiment`."""

    def __init__(self, experiment: Experiment, candidate: Candidate) -> None:
        inputs, custom = experiment.inputs, experiment.custom_measures
        assert inputs.observed is not None
        self.experiment, self.candidate = experiment, candidate
        self.observed = Measured(inputs.observed, inputs.distance, custom=custom)
        self.scorer = experiment.scorer()

    def fit(self, start: Start, n_networks: int, replicates: int) -> Row:
        """Variables by name. Those that cannot be had are left out."""
        row: Row = {"observed_quantiles": self._quantiles(self.observed)[0]}
        if not start.lowest:
            return row
        ranges, point = self.candidate.ranges, start.points[0]
        row |= {f"{name}_lowest": value for name, value in start.lowest.items()}
        row["energy_lowest_regrown"] = self.energy_at(point, replicates, "lowest")
        if ranges:
            first = Proposal(start.points, np.diag([0.6 * span.step for span in ranges.values()]))
            observed = self._summaries(self.observed)[0]
            found = estimate(self._simulate, observed, first, n_networks, self._random())
            if found is None:
                return row
            row["point"], row["regressed"] = (point := found.point), found.regressed
            for at, (name, span) in enumerate(ranges.items()):
                ends = span.from_unit(np.array([point[at], found.low[at], found.high[at]]))
                row |= dict(zip((name, f"{name}_low", f"{name}_high"), ends, strict=True))
                row[f"{name}_at_edge"] = found.at_edge[at]
                row[f"{name}_unidentified"] = found.unidentified[at]
            row["at_edge"], row["unidentified"] = found.at_edge.any(), found.unidentified.any()
        return row | self._checked(point, replicates)

    def energy_at(self, point: Floats, replicates: int, purpose: str) -> float:
        """The mean over fresh networks, less any that diverged."""
        if np.isnan(point).any():
            return np.nan
        batches = self._grown(np.tile(point, (replicates, 1)), purpose)
        energy = np.concatenate([self.scorer(measured, [0])["energy"] for measured in batches])
        return float(_mean(energy)[0])

    def _random(self) -> np.random.Generator:
        study, fixed = self.experiment.study, self.candidate.fixed
        key = network_keys(study.seed, f"fit proposals {study.tag}", fixed, np.zeros(1, np.int64))
        return np.random.default_rng(key)

    def _grown(self, points: Floats, purpose: str) -> Iterator[Measured]:
        """Each purpose has its own tag, so that no network both chooses a point and judges it."""
        study, values = self.experiment.study, self.candidate.values(points)
        tagged = study.model_copy(update={"tag": f"fit {purpose} {study.tag}"})
        experiment = replace(self.experiment, study=tagged)
        size = experiment.size(values)
        step = batch_size(size.n_nodes, size.max_edges)
        for first in range(0, len(points), step):
            networks = np.arange(first, min(first + step, len(points)))
            own = some_networks(values, networks)
            graphs = experiment.grow(own, networks)
            yield Measured(graphs, self.observed.distance, own, self.observed.custom)

    def _simulate(self, points: Floats) -> tuple[Floats, Floats]:
        batches = [
            (self.scorer(measured, [0])["energy"][:, 0], self._summaries(measured))
            for measured in self._grown(points, "search")
        ]
        energy, summarised = map(np.concatenate, zip(*batches, strict=True))
        return energy, summarised

    def _summaries(self, measured: Measured) -> Floats:
        names = compared_measures(self.experiment)
        return np.hstack([summaries(*criteria.samples(measured, name)) for name in names])

    def _quantiles(self, measured: Measured) -> Floats:
        samples = (criteria.samples(measured, name) for name in compared_measures(self.experiment))
        return np.stack([slice_means(*sample, N_QUANTILES) for sample in samples], axis=1)

    def _node_by_node(self, point: Floats) -> dict[str, criteria.Criterion]:
        """What the energy may not see: whether hubs and edges are in the right places."""
        observed, experiment = self.observed, self.experiment
        if experiment.size(self.candidate.values(point[None])).n_nodes != observed.graphs.n_nodes:
            return {}
        found = {}
        if names := correlated_measures(experiment):
            found["correlation"] = criteria.correlation(
                observed, names, experiment.study.score.smoothing
            )
        if observed.distance is not None:
            unit = experiment.inputs.distance_unit
            found["edge_recovery"] = criteria.edge_recovery(observed, unit)
        return found

    def _checked(self, point: Floats, replicates: int) -> Row:
        node_by_node, batches = self._node_by_node(point), []
        for measured in self._grown(np.tile(point, (replicates, 1)), "check"):
            scores = {k: x for k, x in self.scorer(measured, [0]).items() if k in ("energy", "ks")}
            scores |= {name: criterion(measured, [0]) for name, criterion in node_by_node.items()}
            batches.append(
                {name: x[:, 0] for name, x in scores.items()}
                | {"quantiles": self._quantiles(measured), "summaries": self._summaries(measured)}
            )
        grown = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
        usable = np.isfinite(grown["energy"])
        if usable.sum() < MIN_REALIZATIONS:
            return {"diverged": 1 - usable.mean()}
        grown = {name: x[usable] for name, x in grown.items()}
        p = p_value(grown.pop("summaries"), self._summaries(self.observed)[0])
        return {name: _mean(x) for name, x in grown.items()} | {
            "energy_sd": grown["energy"].std(ddof=1),
            "diverged": 1 - usable.mean(),
            "p_value": p,
        }


def _mean(values: Floats) -> Floats:
    """Over the networks for which it is defined."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0))


def fit_one(
    experiment: Experiment, candidate: Candidate, start: Start, n_networks: int, replicates: int
) -> Row:
    return Regrowth(experiment, candidate).fit(start, n_networks, replicates)


def validate_one(
    experiment: Experiment, candidate: Candidate, point: Floats, replicates: int
) -> Row:
    energy = Regrowth(experiment, candidate).energy_at(point, replicates, "validation")
    return {"validation_energy": energy}
