"""A fit or a classification as one HTML page, which needs no other file and no network."""

import os
from importlib.resources import files
from pathlib import Path, PurePath
from typing import Any

import jinja2
import xarray as xr

from netensemble.ensemble.classify import is_classification, open_classification
from netensemble.ensemble.fit import finished, fit
from netensemble.ensemble.new_file import new_file
from netensemble.ensemble.report import classification_page, fit_page
from netensemble.ensemble.report.methods import methods
from netensemble.ensemble.store import result as stores
from netensemble.ensemble.store.group import StoreLike
from netensemble.ensemble.user_functions import Functions, by_name
from netensemble.models.errors import InputError

_MARK = '<meta name="generator" content="netensemble">'


def report(
    result: xr.Dataset | StoreLike,
    path: str | os.PathLike[str] | None = None,
    *,
    fitted: xr.Dataset | None = None,
    functions: Functions = None,
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Write the page, by default as the store's name with .html, and return its path.

    `fitted` is `fit(result)`; without it, that is called with `functions` and `options`. An earlier
    report at `path` is replaced, and any other file only with `overwrite`.
    """
    if isinstance(result, str | os.PathLike):
        result = stores.open(result)
    store = getattr(result, "attrs", {}).get("store")
    name = PurePath(store).stem if store else "report"
    target = Path(path or f"{name}.html").expanduser()
    with new_file(target, overwrite or _is_report(target)) as scratch:
        if store and is_classification(result):
            classified = open_classification(store)
            title, inputs = "Classification", stores.open_inputs(store)
            sections, method = classification_page.sections(classified)
        elif "verdict" in getattr(result, "data_vars", ()):
            raise InputError("A classification is reported from its store: classify with `store`.")
        else:
            result, functions = finished(result), by_name(functions)
            title = "Fit of generative models"
            inputs = stores.experiment_of(result, functions).inputs
            fitted = fit(result, functions=functions, **options) if fitted is None else fitted
            sections, method = fit_page.sections(result, fitted, inputs)
        environment = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        page = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
        about = inputs.describe().removeprefix("Loaded ").splitlines()
        sections.append(methods(result, method))
        scratch.write_text(page.render(title=title, about=about, sections=sections), "utf-8")
    return target


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK.encode() in file.read(500)
