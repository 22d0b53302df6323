"""Draws energy landscapes: a panel per rule, one colour scale, the best point marked."""

import math
import os
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from netensemble.analysis.landscape import landscape, lowest
from netensemble.models.errors import InputError, unknown

MAX_PANELS = 64
FIGURE_TYPES = (".png", ".pdf", ".svg", ".eps", ".jpg", ".tif", ".tiff")
SYMBOLS = {
    "eta": "η", "gamma": "γ", "alpha": "α", "omega": "ω", "lam": "λ",
    "sigma": "σ", "beta": "β", "zeta": "ζ", "delta": "δ",
}  # fmt: skip
_COLOURS = "viridis"


def plot_landscape(
    result: xr.Dataset | xr.DataArray,
    path: str | os.PathLike[str] | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
) -> Figure:
    """Draw a result, or a landscape of one, and save it to `path` if that is given.

    `x` and `y` default to the first two numeric parameters. Along any further one, the lowest
    energy is shown. Subjects are averaged: select one to see its own.
    """
    if path is not None and Path(path).suffix.lower() not in FIGURE_TYPES:
        raise InputError(f"A figure's name must end in one of {', '.join(FIGURE_TYPES)}.")
    energy = landscape(result)
    title = str(energy.name or "energy")
    if "subject" in energy.dims and "sample" in energy.dims:
        raise InputError("Each subject has its own search: select one with .sel(subject=...).")
    if "subject" in energy.dims:
        title = f"{title}, mean of {energy.sizes['subject']} subjects"
        energy = energy.mean("subject", skipna=False)
    shown = _axes(energy, x, y)
    hidden = [dim for dim in energy.dims if dim in _numeric(energy) and dim not in shown]
    if hidden:
        title = f"{title}, lowest over {', '.join(SYMBOLS.get(str(d), str(d)) for d in hidden)}"
        energy = energy.reduce(np.fmin.reduce, hidden)
    facets = [dim for dim in energy.dims if dim not in (*shown, "sample")]
    places = list(product(*(range(energy.sizes[dim]) for dim in facets)))
    if len(places) > MAX_PANELS:
        raise InputError(f"This would take {len(places)} panels. Select {MAX_PANELS} or fewer.")

    n_columns = min(len(places), max(5, math.ceil(math.sqrt(len(places)))))
    n_rows = math.ceil(len(places) / n_columns)
    size = 2.9 if len(places) > 2 else 4.4
    figure = Figure((size * n_columns + 1, size * n_rows), layout="constrained")
    panels = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
    known = energy.values[np.isfinite(energy.values)]
    scale = Normalize(*((known.min(), known.max()) if known.size else (0, 1)))
    for panel, place in zip(panels, places, strict=False):
        part = energy.isel(dict(zip(facets, place, strict=True)))
        _draw(panel, part, shown, scale, ", ".join(str(part[dim].item()) for dim in facets))
    for panel in panels[len(places) :]:
        panel.set_axis_off()
    if len(shown) == 2:
        figure.colorbar(
            ScalarMappable(scale, _COLOURS), ax=list(panels), label=title, aspect=15 * n_rows
        )
    else:
        figure.supylabel(title, fontsize="medium")
    if path is not None:
        figure.savefig(Path(path).expanduser(), dpi=130)
    return figure


def _numeric(energy: xr.DataArray) -> list[str]:
    """The parameters that vary: a grid's dimensions, or a search's coordinates."""
    over = [name for name, c in energy.coords.items() if "sample" in c.dims and name != "sample"]
    names = over or [dim for dim in energy.dims if dim in energy.coords and energy.sizes[dim] > 1]
    return [str(name) for name in names if energy[name].dtype.kind in "if"]


def _axes(energy: xr.DataArray, x: str | None, y: str | None) -> list[str]:
    numeric, given = _numeric(energy), [name for name in (x, y) if name]
    for name in given:
        if name not in numeric:
            raise unknown("swept parameter", name, numeric)
    if x and x == y:
        raise InputError(f"`x` and `y` are both {x}. Name two parameters, or one of the axes.")
    if not (numeric and energy.size):
        raise InputError("A landscape needs a numeric parameter with several values.")
    rest = iter(name for name in numeric if name not in given)
    return [name for name in (x or next(rest, None), y or next(rest, None)) if name]


def _draw(panel: Axes, energy: xr.DataArray, shown: list[str], scale: Normalize, name: str) -> None:
    labels = [SYMBOLS.get(axis, axis) for axis in shown]
    best = lowest(energy.rename("value"))
    # A rule that ignores a parameter has no best value of it.
    idle = [
        axis
        for axis in shown
        if energy[axis].isnull().all()
        or (axis in energy.dims and (energy == energy.isel({axis: 0})).all())
    ]
    if len(shown) == 1 or ("sample" in energy.dims and len(idle) == 1):
        axis = next((axis for axis in shown if axis not in idle), shown[0])
        style = "." if "sample" in energy.dims else ".-"
        panel.plot(
            energy[axis].sortby(energy[axis]), energy.sortby(energy[axis]), style, markersize=3
        )
        panel.set(xlabel=SYMBOLS.get(axis, axis), ylim=(0, 1.05 * float(scale.vmax or 1)))
        marked: list[Any] = [best.get(axis), best.get("value")]
    else:
        colours: Any = {"cmap": _COLOURS, "norm": scale, "rasterized": True}
        if "sample" in energy.dims:
            panel.scatter(energy[shown[0]], energy[shown[1]], 4, energy, linewidths=0, **colours)
        else:
            ordered = energy.sortby(shown).transpose(*reversed(shown))
            panel.pcolormesh(ordered[shown[0]], ordered[shown[1]], ordered, **colours)
        panel.set(xlabel=labels[0], ylabel=labels[1], facecolor="0.85")
        marked = [float(energy[axis].mean()) if axis in idle else best.get(axis) for axis in shown]

    caption = "no energy yet"
    if best:
        panel.plot(
            *marked, "*", color="white", markeredgecolor="crimson", markersize=12, clip_on=False
        )
        where = [
            f"{s} = {best[a]:.3g}" for a, s in zip(shown, labels, strict=True) if a not in idle
        ]
        caption = f"{best['value']:.3f}" + f" at {', '.join(where)}" * bool(where)
    panel.set_title(f"{name}\n{caption}".strip(), fontsize="medium", parse_math=False)
