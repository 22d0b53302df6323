"""The sections of a fit's report."""

import json
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from netensemble.analysis.fitting import plots
from netensemble.analysis.fitting.plots import Ranked
from netensemble.analysis.fitting.posterior import ROUNDS
from netensemble.analysis.landscape_plot import SYMBOLS, plot_landscape
from netensemble.analysis.mahalanobis import LEVEL
from netensemble.ensemble.fit import table
from netensemble.ensemble.inputs import Inputs
from netensemble.ensemble.report.parts import Picture, Section, Table
from netensemble.models.errors import InputError


def sections(result: xr.Dataset, fitted: xr.Dataset, inputs: Inputs) -> tuple[list[Section], str]:
    """The sections, and the method in words."""
    ranked, parameters = table.ranked(fitted), fitted.attrs["parameters"].split()
    found = [
        _ranking(fitted, ranked),
        _landscapes(result),
        _parameters(ranked, parameters),
        _distributions(ranked),
        *_places(ranked, inputs),
    ]
    return found, _method(json.loads(result.attrs["study"])["score"], fitted)


def _ranking(fitted: xr.Dataset, ranked: Ranked) -> Section:
    cohort = fitted.sizes.get("subject", 1) > 1
    resampled = "subjects" if cohort else "the fresh networks' noise"
    legend = (
        "Energy is that of fresh networks at the fitted parameters, with intervals from resampling "
        f"{resampled}. The lowest stored energy is what papers usually give, and it flatters. "
        + "Held out is the energy at the other subjects' typical parameters. "
        * cohort
        + f"Outside: unlike the fresh networks, at p ≤ {LEVEL}. At edge: an interval runs into an "
        "end of the swept range. Unidentified: an interval spans over a third of that range."
    )
    caption = "Mean energy with its 90% interval, beside the lowest stored energy. Lower is better."
    picture = Picture.of(plots.ranking_figure(ranked), caption)
    return Section(
        "Ranking", [table.headline(fitted), picture, Table(table.ranking_table(fitted)), legend]
    )


def _landscapes(result: xr.Dataset) -> Section:
    energy, caption = result["energy"], "Stored energy, with the lowest point marked"
    if "subject" in energy.dims and "sample" in energy.dims:
        energy = energy.isel(subject=0)
        caption += f". Each subject has its own search: this is that of {energy['subject'].item()}"
    elif "subject" in energy.dims:
        caption += f": the mean of {energy.sizes['subject']:,} subjects"
        energy = energy.mean("subject", skipna=False)
    try:
        return Section("Landscapes", [Picture.of(plot_landscape(energy), f"{caption}.")])
    except InputError as reason:
        return Section("Landscapes", [f"None is drawn. {reason}"])


def _parameters(ranked: Ranked, parameters: list[str]) -> Section:
    legend = "Estimates with their 90% intervals. Where a subject is outside a model, an interval "
    legend += "only shows where the closest networks were grown."
    tables = {name: _subjects(own, parameters) for name, own in ranked.items()}
    if len(next(iter(tables.values()))) == 1:
        joined = pd.concat(tables, names=["model"]).reset_index("model")
        return Section("Parameters", [legend, Table(joined)])
    parts: list[str | Picture | Table] = [legend]
    if parameters:
        caption = "A point per subject, for the best models. Edge count confounds the parameters: "
        caption += "allow for it when comparing groups."
        parts.append(Picture.of(plots.parameter_figure(ranked, parameters), caption))
    return Section("Parameters", parts + [Table(cells, name) for name, cells in tables.items()])


def _subjects(own: xr.Dataset, parameters: list[str]) -> pd.DataFrame:
    columns: dict[str, Any] = {"subject": own["subject"].values, "edges": own["edge_count"].values}
    flags = {"outside": own["outside"].values}
    for name in parameters:
        symbol = SYMBOLS.get(name, name)
        ends = zip(*(own[name + end].values for end in ("", "_low", "_high")), strict=True)
        columns[symbol] = [table.spanned(value, low, high, ".3g") for value, low, high in ends]
        for flag in ("at edge", "unidentified"):
            flags[f"{symbol} {flag}"] = own[f"{name}_{flag.replace(' ', '_')}"].values
    columns["energy"] = list(map(table.number, own["energy"].values))
    columns["p"] = [table.number(p, ".2g") for p in own["p_value"].values]
    names = np.array(list(flags))
    columns["flags"] = [", ".join(names[raised]) for raised in np.transpose(list(flags.values()))]
    return pd.DataFrame(columns)


def _distributions(ranked: Ranked) -> Section:
    caption = "Cumulative distributions: observed, and of the best models' fresh networks"
    if next(iter(ranked.values())).sizes["subject"] > 1:
        caption += ", averaged over subjects"
    parts: list[str | Picture | Table] = [
        Picture.of(plots.distribution_figure(ranked), f"{caption}.")
    ]
    if (distances := _means(ranked, "ks", "{} KS")).size:
        parts.append(Table(distances.reset_index()))
    return Section("Distributions", parts)


def _places(ranked: Ranked, inputs: Inputs) -> list[Section]:
    correlations = _means(ranked, "correlation", "r of {}")
    cells = correlations.join(_means(ranked, "edge_recovery", "{} edges found", ".0%"))
    if not cells.size:
        return []
    observed, counts = inputs.observed, next(iter(ranked.values()))["edge_count"].values
    assert observed is not None
    n_pairs = observed.n_nodes * (observed.n_nodes - 1) / (2 - observed.directed)
    classes = "30 and 90 mm" if inputs.distance_unit == "mm" else "thirds of the observed lengths"
    legend = (
        "A low energy can hide hubs and edges in the wrong places. These are the fresh networks' "
        "correlations with the observed one across nodes, and the share of its edges that they "
        f"have. Lengths are classed by {classes}. As many edges placed at random would find "
        f"{counts.mean() / n_pairs:.0%}."
    )
    return [Section("Correlations and edge recovery", [legend, Table(cells.reset_index())])]


def _means(ranked: Ranked, name: str, heading: str, style: str = ".2f") -> pd.DataFrame:
    """Over subjects: a row per model, and a column per label. No columns if the fit lacks it."""
    rows = {
        model: {
            heading.format(label.replace("_", " ")): table.number(value, style)
            for label, value in own[name].transpose("subject", ...).to_pandas().mean().items()
        }
        for model, own in ranked.items()
        if name in own
    }
    return pd.DataFrame(rows, columns=list(ranked)).T.rename_axis("model")


def _method(score: dict[str, Any], fitted: xr.Dataset) -> str:
    if isinstance(score["combine"], dict):
        terms = " + ".join(f"{weight:g} × {name}" for name, weight in score["combine"].items())
        energy = f"a weighted sum of criteria, {terms}"
    else:
        terms = f"the KS distances of {', '.join(score['ks'])}" if score["ks"] else "the criteria"
        energy = f"the {'largest' if score['combine'] == 'max' else 'mean'} of {terms}"
    networks, replicates = fitted.attrs["networks"], fitted.attrs["replicates"]
    return (
        f"Energy is {energy}. Parameters were estimated for each subject by approximate Bayesian "
        f"computation under a uniform prior over the swept ranges, from {networks:,} networks "
        f"per parameter in {ROUNDS} importance-weighted rounds, with regression on signed "
        "summaries of the distributions. Where the subject lay beyond the simulated networks, no "
        "regression was used, and the estimate is the point of lowest mean energy. The energy "
        f"given is the mean of {replicates:,} further networks at the estimate, and p is the rank "
        "of the subject's Mahalanobis distance among their leave-one-out distances."
    )
