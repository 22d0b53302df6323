"""Figures like those of Antiqueira, Rodrigues and Costa."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from netensemble.analysis.classification import log_densities
from netensemble.models.arrays import Array, Floats

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#d55e00", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#777777")
_MARKERS = "osD^vPX"
_PIXELS = 200


def projection_figure(results: xr.Dataset | Mapping[str, xr.Dataset]) -> Figure:
    """Realizations, decision regions and the network, on the canonical variables.

    Takes one result of `classify`, or several by name for a panel each.
    """
    panels = {"": results} if isinstance(results, xr.Dataset) else results
    n_columns = min(len(panels), 3)
    n_rows = -(-len(panels) // n_columns)
    figure = Figure(figsize=(2 + 4.4 * n_columns, 4.2 * n_rows), layout="constrained")
    kinds = list(dict.fromkeys(kind for result in panels.values() for kind in result.kind.values))
    legend: dict[str, Artist] = {}
    for number, (name, result) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(n_rows, n_columns, number)
        _draw_projection(axes, result, [kinds.index(k) % len(_COLOURS) for k in result.kind.values])
        verdict = result.verdict.item()
        title = f"outside every model (nearest: {verdict})" if result.outside else verdict
        axes.set_title(f"{name}: {title}" if name else title, size="medium", parse_math=False)
        legend |= {str(line.get_label()): line for line in axes.lines}
    figure.legend(handles=list(legend.values()), loc="outside right center", frameon=False)
    return figure


def _draw_projection(axes: Axes, result: xr.Dataset, styles: list[int]) -> None:
    points, observed = result.projection.values, result.observed_projection.values
    everything = np.vstack([*points, observed])
    margin = 0.08 * np.ptp(everything, axis=0)
    spans = np.linspace(everything.min(axis=0) - margin, everything.max(axis=0) + margin, _PIXELS).T
    places = np.stack(np.meshgrid(*spans), axis=-1)
    regions = log_densities(points, places.reshape(-1, len(spans))).argmax(axis=1)
    axes.set_xlabel("first canonical variable")
    if len(spans) == 2:
        axes.set_ylabel("second canonical variable")
        extent = (spans[0, 0], spans[0, -1], spans[1, 0], spans[1, -1])
    else:  # one axis: spread the realizations out, so that they do not hide each other
        heights = np.broadcast_to(np.linspace(0.1, 0.9, points.shape[1])[:, None], points.shape)
        points, observed = np.concatenate([points, heights], axis=2), np.append(observed, 0.5)
        axes.set_yticks([])
        extent = (spans[0, 0], spans[0, -1], 0, 1)
    colours = to_rgba_array([_COLOURS[style] for style in styles], alpha=0.16)
    image = colours[regions.reshape(-1, _PIXELS)]
    axes.imshow(image, extent=extent, origin="lower", aspect="auto")
    for kind, own, style in zip(result.kind.values, points, styles, strict=True):
        axes.plot(*own.T, _MARKERS[style], color=_COLOURS[style], ms=3, mew=0, label=kind)
    axes.plot(*observed, "*", color="black", ms=15, mec="white", label="the network")


def distribution_figure(measures: Mapping[str, xr.Dataset]) -> Figure:
    """Distributions on logarithmic axes: a panel per measure, and a curve per name.

    Each Dataset holds measures with a value per node, as `measure` returns them, and all of its
    networks are pooled. Zeros count towards the total, but cannot be shown.
    """
    names = list(next(iter(measures.values())).data_vars)
    figure = Figure(figsize=(4.2 * len(names), 3.8), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        for number, (label, measured) in enumerate(measures.items()):
            style = number % len(_COLOURS)
            at, density = _log_histogram(measured[name].values)
            axes.loglog(
                at, density, _MARKERS[style] + "-", color=_COLOURS[style], ms=4, lw=0.8, label=label
            )
        axes.set(xlabel=str(name).replace("_", " "), ylabel="probability density")
    figure.axes[0].legend(frameon=False)
    return figure


def _log_histogram(values: Array) -> tuple[Floats, Floats]:
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    if not positive.size:
        return np.zeros(0), np.zeros(0)
    edges = np.geomspace(positive.min(), 1.01 * positive.max(), 25)
    if (positive % 1 == 0).all():  # bins of whole numbers, or some would be empty by chance
        edges = np.unique(np.ceil(edges))
    counts, totals = (np.histogram(positive, edges, weights=w)[0] for w in (None, positive))
    filled = counts > 0
    return totals[filled] / counts[filled], (counts / np.diff(edges))[filled] / values.size
