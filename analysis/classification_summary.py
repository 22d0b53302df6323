"""A classification in words and plain-text tables."""

import numpy as np
import pandas as pd
import xarray as xr

from netensemble.analysis.mahalanobis import LEVEL

_MEASURES_SHOWN = 3


def headline(result: xr.Dataset) -> str:
    verdict = result.verdict.item()
    p = result.p_value.sel(kind=verdict).item()
    if result.outside:
        return (
            "None of these models fits: the network is outside every one "
            f"(all p ≤ {result.p_value.max().item():.2g}). "
            f"Maximum likelihood names {verdict}, but only because it must name one."
        )
    if p <= LEVEL:
        fitting = ", ".join(result.kind.values[result.p_value.values > LEVEL])
        return (
            f"Maximum likelihood names {verdict}, but the network is outside that model "
            f"(p = {p:.2g}). Not rejected: {fitting}."
        )
    posterior = result.posterior.sel(kind=verdict).item()
    return f"Most like {verdict} (posterior {posterior:.2f}), and not rejected by it (p = {p:.2g})."


def summary(result: xr.Dataset) -> str:
    parts = [headline(result), _text(model_table(result))]
    if not result.used.all():
        unused = ", ".join(result.measure.values[~result.used.values])
        parts.append(f"Not used, being undefined for the network or for a realization: {unused}.")
    if result.sizes["reading"] > 1:
        parts.append("The verdict under each reading:\n" + _text(reading_table(result)))
    return "\n\n".join(parts)


def model_table(result: xr.Dataset) -> pd.DataFrame:
    """A row per kind, the likeliest first. Cells are text."""
    rows = [
        {
            "model": own.kind.item(),
            "posterior": f"{own.posterior.item():.2f}",
            "p": f"{own.p_value.item():.2g}",
            "recognised": f"{own.confusion.sel(classified_as=own.kind).item():.0%}",
            "beyond all realizations (standard deviations)": _extremes(own),
        }
        for own in (result.isel(kind=at) for at in np.argsort(-result.log_likelihood.values))
    ]
    return pd.DataFrame(rows)


def reading_table(result: xr.Dataset) -> pd.DataFrame:
    """A row per reading. Cells are text."""
    columns = {
        "reading": result.reading.values,
        "outside": np.where(result.reading_outside, "yes", "no"),
        "verdict": result.reading_verdict.values,
        "posterior": [f"{x:.2f}" for x in result.reading_posterior.max("kind").values],
        "highest p": [f"{x:.2g}" for x in result.reading_p_value.max("kind").values],
    }
    return pd.DataFrame(columns)


def _extremes(own: xr.Dataset) -> str:
    z = own.z.to_series()[own.extreme.values].sort_values(key=abs, ascending=False)
    if z.empty:
        return "no measure alone; their combination is unusual" if own.p_value <= LEVEL else ""
    more = f", and {len(z) - _MEASURES_SHOWN} more" if len(z) > _MEASURES_SHOWN else ""
    return ", ".join(f"{name} {x:+.1f}" for name, x in z.iloc[:_MEASURES_SHOWN].items()) + more


def _text(table: pd.DataFrame) -> str:
    rows = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
