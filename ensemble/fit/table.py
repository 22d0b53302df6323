"""A fit as tables: every number for the user's own statistics, and the ranking for reading."""

import numpy as np
import pandas as pd
import xarray as xr

_LABELLED = {"ks": "criterion", "correlation": "correlated", "edge_recovery": "length"}


def by_subject(fitted: xr.Dataset) -> xr.Dataset:
    """With the dimension `subject`, even for one network."""
    if "subject" in fitted.dims:
        return fitted
    per_subject = [name for name, x in fitted.items() if name not in ranking_names(fitted)]
    own = fitted[per_subject].reset_coords("edge_count").expand_dims("subject")
    return own.set_coords("edge_count").assign(
        fitted[ranking_names(fitted)].reset_coords(drop=True)
    )


def ranking_names(fitted: xr.Dataset) -> list[str]:
    return [str(n) for n in fitted.data_vars if str(n).startswith(("mean_energy", "rank", "first"))]


def candidate_dims(fitted: xr.Dataset) -> list[str]:
    return list(map(str, fitted["rank"].dims))


def ranked(fitted: xr.Dataset) -> dict[str, xr.Dataset]:
    """Each candidate's own fits by its name, the best first."""
    fitted, dims = by_subject(fitted), candidate_dims(fitted)
    parts = [
        fitted.isel(dict(zip(dims, at, strict=True))) for at in np.ndindex(fitted["rank"].shape)
    ]
    named = dims or ["rule" if "rule" in fitted.coords else "kind"]

    def name(part: xr.Dataset) -> str:
        return ", ".join(
            f"{d} = " * (d not in ("rule", "kind")) + f"{part[d].item()}" for d in named
        )

    return {name(part): part for part in sorted(parts, key=lambda part: part["rank"].item())}


def fit_table(fitted: xr.Dataset, participants: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row per subject and candidate. `participants` has a row per subject."""
    fitted, dims = by_subject(fitted), candidate_dims(fitted)
    order = ["subject", *dims]
    columns = {n: x for n, x in fitted.items() if set(x.dims) == set(order)}
    for name in (name for name in _LABELLED if name in fitted):
        dim = _LABELLED[name]
        columns |= {
            f"{name}_{x}": fitted[name].sel({dim: x}, drop=True) for x in fitted[dim].values
        }
    frame = xr.Dataset(columns).to_dataframe(order).reset_index()
    first = [*order, *["rule"] * ("rule" in frame and "rule" not in dims), "edge_count"]
    frame = frame[[*first, *columns]]
    if participants is None:
        return frame
    clashes = {name: f"participant_{name}" for name in participants if name in frame}
    return frame.join(participants.rename(columns=clashes), on="subject")


def ranking_table(fitted: xr.Dataset) -> pd.DataFrame:
    """A row per candidate, the best first. Cells are text."""
    rows = []
    for name, own in ranked(fitted).items():
        row = {
            "model": name,
            "rank (90%)": _interval(own, "rank", "d"),
            "energy (90%)": _interval(own, "mean_energy", ".3f"),
            "ranks first": number(own["first_share"].item(), ".0%"),
            "lowest stored": number(own["energy_lowest"].values.mean()),
        }
        if "validation_energy" in own:
            row["held out"] = number(own["validation_energy"].values.mean())
        for flag in ("outside", "at_edge", "unidentified"):
            count, total = own[flag].sum().item(), own.sizes["subject"]
            row[flag.replace("_", " ")] = (
                f"{count} of {total}" if total > 1 else ("no", "yes")[count]
            )
        rows.append(row)
    return pd.DataFrame(rows)


def headline(fitted: xr.Dataset) -> str:
    name, best = next(iter(ranked(fitted).items()))
    if best["mean_energy"].isnull():
        return "No model has an energy for every subject: their networks diverged."
    text = f"{name} has a mean energy of {best['mean_energy'].item():.3f} on fresh networks"
    if fitted["rank"].size > 1:
        text += f", the lowest of {fitted['rank'].size} models"
        text += f", and ranks first in {best['first_share'].item():.0%} of resamples"
    count, total = best["outside"].sum().item(), best.sizes["subject"]
    if total > 1:
        text += f". {count} of {total} subjects are outside it"
    else:
        text += (
            f". The network is {'not ' * (not count)}outside it (p = {best['p_value'].item():.2g})"
        )
    if count > total / 2:
        text += ": the model does not make such networks, and its parameters only say where it "
        text += "comes closest"
    return f"{text}."


def number(value: float, style: str = ".3f") -> str:
    return "–" if np.isnan(value) else format(value, style)


def _interval(own: xr.Dataset, name: str, style: str) -> str:
    return spanned(own[name].item(), own[f"{name}_low"].item(), own[f"{name}_high"].item(), style)


def spanned(value: float, low: float, high: float, style: str) -> str:
    return "–" if np.isnan(value) else f"{value:{style}} ({low:{style}} to {high:{style}})"
