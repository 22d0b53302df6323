"""What `netensemble fit` leaves in its folder: a study, its store, a table and a report."""

import filecmp
import json
import os
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from netensemble.ensemble.experiment import prepare
from netensemble.ensemble.fit import finished, fit
from netensemble.ensemble.fit.participants import read_participants
from netensemble.ensemble.fit.table import fit_table
from netensemble.ensemble.inputs import datasets
from netensemble.ensemble.inputs.labels import some
from netensemble.ensemble.inputs.settings import SOURCES, describe_source
from netensemble.ensemble.new_file import new_file
from netensemble.ensemble.report import report
from netensemble.ensemble.running.runner import run
from netensemble.ensemble.store.extension import continuing
from netensemble.ensemble.store.group import Store, StoreLike
from netensemble.ensemble.store.result import open_inputs
from netensemble.ensemble.store.revise import revision_for
from netensemble.ensemble.tables import write_csv
from netensemble.models.errors import InputError, InputWarning
from netensemble.models.rules import RULES

STUDY, STORE, TABLE, REPORT = "study.toml", "sweep.zarr", "fits.csv", "report.html"


@dataclass(frozen=True)
class Workflow:
    folder: Path
    participants: Path | None
    overwrite: bool
    where: Mapping[str, Any]  # the keywords of `run` and `fit` that say where the work goes

    def sweep(self, data: dict[str, Any], rules: Sequence[str], grid: int, seed: int) -> Path:
        """Write the default study for these [data] keys, and run it. Returns the store."""
        model = {
            "rule": list(rules or RULES),
            "eta": {"start": -10, "stop": 4, "num": grid},
            "gamma": {"start": -7, "stop": 7, "num": grid},
        }
        # Bad input is refused before anything is written. `run` gives the warnings.
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            experiment = prepare({"seed": seed, "data": data, "model": model})
        data = data | {key: self._from_folder(data[key]) for key in SOURCES if key in data}
        store = Store(self.folder / STORE)
        if old := store.latest():
            revision_for(continuing(experiment, store, old), store, *experiment.expand())
        if self.participants:
            read_participants(self.participants, experiment.inputs.subjects)
        lines = ["# Written by `netensemble fit`.", f"seed = {seed}"]
        for name, table in {"data": data, "model": model}.items():
            lines += ["", f"[{name}]", *(f"{key} = {_toml(x)}" for key, x in table.items())]
        self._write(STUDY, lambda path: path.write_text("\n".join(lines) + "\n", "utf-8"))
        run(self.folder / STUDY, self.folder / STORE, **self.where)
        return self.folder / STORE

    def fit(self, store: StoreLike, **effort: Any) -> xr.Dataset:
        """Fit a store, and write the table and the report."""
        result, participants = finished(store), None
        if self.participants:
            participants = read_participants(self.participants, open_inputs(store).subjects)
            if absent := tuple(participants.index[participants.isna().all(axis=1)]):
                message = f"{self.participants} has no row for {some(absent)}: left empty."
                warnings.warn(message, InputWarning, stacklevel=2)
        fitted = fit(result, **effort, **self.where)
        self._write(TABLE, lambda path: write_csv(fit_table(fitted, participants), path))
        report(result, self.folder / REPORT, fitted=fitted, overwrite=self.overwrite)
        return fitted

    def _from_folder(self, source: str | list[str]) -> str | list[str]:
        """A study's paths are relative to it, so that it can move along with the data."""
        if isinstance(source, list):
            return [str(self._from_folder(each)) for each in source]
        if "://" in source and describe_source(source) != source:
            raise InputError(
                "A URL with credentials or a query would be written into the study. "
                "Download the file, and give its path."
            )
        if "://" in source or source.startswith((datasets.PREFIX, "~")) or os.path.isabs(source):
            return source
        return Path(os.path.relpath(Path.cwd(), self.folder.resolve()), source).as_posix()

    def _write(self, name: str, write: Callable[[Path], object]) -> None:
        """A file that would not change may exist already, so that the command can be repeated."""
        target = self.folder / name
        with tempfile.TemporaryDirectory() as scratch:
            write(draft := Path(scratch, name))
            if not (target.is_file() and filecmp.cmp(draft, target, shallow=False)):
                with new_file(target, self.overwrite) as path:
                    path.write_bytes(draft.read_bytes())


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(x)}" for key, x in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False, indent=4)
