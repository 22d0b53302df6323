"""The last section of a report: what was done, with every setting and version."""

import json
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import netensemble
from netensemble.ensemble.report.parts import Section, Table
from netensemble.models.kinds import KINDS

_LISTED = 20  # items of a list that is not a range


def methods(result: xr.Dataset, method: str) -> Section:
    """`method` says what was made of the networks."""
    study, versions = json.loads(result.attrs["study"]), json.loads(result.attrs["versions"])
    model = "; ".join(f"{name}: {_text(value)}" for name, value in study["model"].items())
    grown = (
        f"Networks were grown with netensemble {versions.get('netensemble', '')} from seed "
        f"{study['seed']}, {study['replicates']:,} at each point ({model})."
    )
    if search := study["search"]:
        grown += (
            f" Points were chosen within these ranges by a Voronoi search (Betzel et al. 2016) of "
            f"{search['rounds']} rounds of {search['points']:,}."
        )
    if study["preparation"]:
        grown += f" The observed data were prepared with {_text(study['preparation'])}."
    kinds = study["model"]["kind"]
    defaults = {
        f"model.{name}": f"{_text(parameter.default)} (the default, where it applies)"
        for kind in (kinds["values"] if isinstance(kinds, dict) else [kinds])
        for name, parameter in KINDS[kind].parameters.items()
        if parameter.default is not None and name not in study["model"]
    }
    now = {name: version(name) for name in ("numpy", "scipy", "xarray", "matplotlib")}
    now = {"netensemble": netensemble.__version__} | now
    versions |= {name: result.attrs[f"{name}_version"] for name in ("format", "stream")}
    settings = sorted((dict(_settings(study)) | defaults).items())
    return Section(
        "Methods",
        [
            f"{grown} {method}",
            f"Networks were grown with {_text(versions)}. This page was made with {_text(now)}.",
            Table(pd.DataFrame(settings, columns=["setting", "value"])),
        ],
    )


def _settings(study: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in study.items():
        entries = value.items() if isinstance(value, dict) else [("", value)]
        for key, entry in entries:
            if entry not in (None, "", [], {}):
                yield f"{name}.{key}".rstrip("."), _text(entry)


def _text(value: Any) -> str:
    if isinstance(value, dict):
        if value.keys() == {"values"}:
            return _text(value["values"])
        return ", ".join(f"{key} {_text(entry)}" for key, entry in value.items())
    if not isinstance(value, list):
        return value if isinstance(value, str) else json.dumps(value)
    if len(value) > 4 and all(isinstance(x, int | float) for x in value):
        for scale, spacing in (("evenly", np.linspace), ("logarithmically", np.geomspace)):
            possible = spacing is np.linspace or value[0] * value[-1] > 0
            if possible and np.allclose(
                value, spacing(value[0], value[-1], len(value)), atol=1e-12
            ):
                return f"{len(value):,} {scale} spaced values from {value[0]:g} to {value[-1]:g}"
    elif len(value) > _LISTED:
        return f"{_text(value[:_LISTED])} and {len(value) - _LISTED:,} more"
    return ", ".join(map(_text, value))
