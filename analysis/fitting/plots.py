"""Figures of a fit. Each takes the candidates by name, the best first, with their subjects."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
import xarray as xr
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from netensemble.analysis.landscape_plot import SYMBOLS

Ranked = Mapping[str, xr.Dataset]

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")  # Okabe and Ito's
_MAX_ROWS, _MAX_PANELS, _COLUMNS = 40, 8, 4


def ranking_figure(ranked: Ranked) -> Figure:
    shown = dict(islice(ranked.items(), _MAX_ROWS))
    figure = Figure(
        (7.5 + 0.05 * max(map(len, shown)), 1.2 + 0.27 * len(shown)), layout="constrained"
    )
    axes, rows = figure.subplots(), np.arange(len(shown))
    mean, low, high, lowest = (
        [own[name].values.mean() for own in shown.values()]
        for name in ("mean_energy", "mean_energy_low", "mean_energy_high", "energy_lowest")
    )
    axes.hlines(rows, low, high, color=_COLOURS[0])
    axes.plot(mean, rows, "o", color=_COLOURS[0], markersize=5, label="fresh networks")
    axes.plot(lowest, rows, "x", color="0.45", label="lowest stored")
    axes.set_yticks(rows, list(shown), parse_math=False)
    axes.set(xlabel="energy", xlim=(0, None), ylim=(len(shown) - 0.4, -0.6))
    axes.grid(axis="y", color="0.93")
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def parameter_figure(ranked: Ranked, parameters: Sequence[str]) -> Figure:
    """The first two parameters that each candidate has, or its only one against the edge count."""
    shown = dict(islice(ranked.items(), _MAX_PANELS))
    n_columns, n_rows = min(len(shown), _COLUMNS), -(-len(shown) // _COLUMNS)
    figure = Figure((1 + 3 * n_columns, 3 * n_rows), layout="constrained")
    counts = next(iter(shown.values()))["edge_count"].values
    scale = Normalize(counts.min() - 0.5, counts.max() + 0.5)
    for number, (name, own) in enumerate(shown.items(), 1):
        axes = figure.add_subplot(n_rows, n_columns, number)
        axes.set_title(name, fontsize="medium", parse_math=False)
        used = [parameter for parameter in parameters if own[parameter].notnull().any()]
        x, y = [*used, "edge_count", "energy"][:2]
        if len(counts) <= 100:  # more would hide each other
            for lines, along, across in ((axes.hlines, x, y), (axes.vlines, y, x)):
                if along in used:
                    ends = own[f"{along}_low"], own[f"{along}_high"]
                    lines(own[across], *ends, color="0.85", linewidth=0.7, zorder=0)
        axes.locator_params(nbins=5)
        axes.scatter(own[x], own[y], 14, counts, norm=scale, linewidths=0)
        axes.set_xlabel(SYMBOLS.get(x, x.replace("_", " ")))
        axes.set_ylabel(SYMBOLS.get(y, y.replace("_", " ")))
    ticks = MaxNLocator(integer=True, min_n_ticks=1)
    figure.colorbar(
        ScalarMappable(scale), ax=figure.axes, label="edges", ticks=ticks, aspect=15 * n_rows
    )
    return figure


def distribution_figure(ranked: Ranked) -> Figure:
    best = next(iter(ranked.values()))
    names, levels = best["criterion"].values, best["level"].values
    curves = {"observed": (best["observed_quantiles"], "black", 2.5)}
    for (name, own), colour in zip(ranked.items(), _COLOURS, strict=False):
        if "quantiles" in own:
            curves[f"{name} "] = own["quantiles"], colour, 1.2
    n_columns, n_rows = min(len(names), _COLUMNS), -(-len(names) // _COLUMNS)
    figure = Figure((max(3 * n_columns, 7), 0.5 + 2.8 * n_rows), layout="constrained")
    for number, name in enumerate(names, 1):
        axes = figure.add_subplot(n_rows, n_columns, number)
        for quantiles, colour, width in curves.values():
            mean = quantiles.sel(criterion=name).transpose("subject", "level").to_pandas().mean()
            axes.plot(mean.to_numpy(), levels, color=colour, linewidth=width)
        axes.set_xlabel(name.replace("_", " "), parse_math=False)
        axes.set_ylim(0, 1)
    figure.axes[0].set_ylabel("share at or below")
    legend = figure.legend(
        figure.axes[0].lines,
        list(curves),
        loc="outside upper center",
        ncols=n_columns + 1,
        frameon=False,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure
