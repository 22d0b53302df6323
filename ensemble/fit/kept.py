"""Keeps finished fits beside their store, so that a report does not repeat one."""

import hashlib
import io
import json
import uuid
from contextlib import suppress
from typing import Any

import xarray as xr

import netensemble
from netensemble.ensemble.store.group import Store

FOLDER = ".fits"  # after the store's name
METHOD_VERSION = 1  # raise this with any change that gives other fits


class KeptFit:
    """The file for one fit. `settings` must hold all that it depends on, beside the study."""

    def __init__(self, store: Store, revision: int, settings: Any) -> None:
        known = [netensemble.__version__, METHOD_VERSION, store.manifest(revision).fingerprint]
        text = json.dumps([known, settings], default=lambda array: array.tolist())
        self.files, self.folder = store.files, store.url + FOLDER
        self.path = f"{self.folder}/{hashlib.sha256(text.encode()).hexdigest()[:24]}.nc"

    def read(self) -> xr.Dataset | None:
        try:
            return xr.load_dataset(io.BytesIO(self.files.cat_file(self.path)), engine="h5netcdf")
        except (OSError, ValueError):  # absent or damaged: fit again
            return None

    def write(self, fitted: xr.Dataset) -> None:
        scratch = f"{self.path}.{uuid.uuid4().hex}.partial"
        with suppress(OSError):  # a read-only store can still be fitted
            self.files.makedirs(self.folder, exist_ok=True)
            self.files.pipe_file(scratch, bytes(fitted.to_netcdf(engine="h5netcdf")))
            self.files.mv(scratch, self.path)
