"""Choosing a part of a result, and walking through it a slab at a time."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import xarray as xr

from netensemble.ensemble.chunks import chunk_shape
from netensemble.models.arrays import Array
from netensemble.models.errors import InputError, unknown

SLAB_BYTES = 2**26


def selected(dataset: xr.Dataset, select: Mapping[str, Any]) -> xr.Dataset:
    for name, wanted in select.items():
        if name not in dataset.dims and (name not in dataset.coords or dataset[name].ndim):
            raise unknown("dimension", name, map(str, dataset.dims))
        labels = np.atleast_1d(dataset[name].values)
        places = [_place(name, labels, value) for value in np.ravel(np.array(wanted, object))]
        if not places:
            raise InputError(f"The choice of {name} is empty. Name at least one value.")
        if name in dataset.dims:
            dataset = dataset.isel({name: places if np.ndim(wanted) else places[0]})
    return dataset


def _place(name: str, labels: Array, value: Any) -> int:
    """A value may come as text from the command line, and a number cut to six digits."""
    if labels.dtype.kind not in "iuf":
        texts = [str(label) for label in labels]
        wanted = str(value).capitalize() if labels.dtype.kind == "b" else str(value)
        if wanted not in texts:
            raise unknown(name, value, texts)
        return texts.index(wanted)
    try:
        gaps = np.abs(labels - float(value))
    except (TypeError, ValueError):
        raise InputError(f"{name} is a number, but {value!r} is not.") from None
    nearest = int(gaps.argmin())
    if not gaps[nearest] <= (1e-5 * abs(labels[nearest]) if labels.dtype.kind == "f" else 0):
        raise InputError(f"There is no {name} = {value}. The nearest is {labels[nearest]:.12g}.")
    return nearest


def lowest_energy(dataset: xr.Dataset, count: int) -> xr.Dataset:
    """The `count` best networks, along the new dimension `rank`."""
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"`best` is a number of networks, 1 or more, not {count!r}.")
    if "energy" not in dataset:
        raise InputError("`best` ranks by energy, and this result has none. Use `select`.")
    if dataset.sizes.get("subject", 1) > 1:
        raise InputError(
            "Each subject has its own best networks. Choose one, as in "
            f"--select subject={dataset['subject'].values[0]} (Python: select={{'subject': ...}})."
        )
    dims = dataset["energy"].dims
    if not dims:
        return dataset.expand_dims(rank=[1])
    energies, places, seen = np.empty(0), np.empty(0, np.int64), 0
    scores = dataset[[name for name in ("energy", "state") if name in dataset]]
    for slab in slabs(scores, dims, 32):
        require_present(slab)
        energies = np.concatenate([energies, slab["energy"].values.ravel()])
        places = np.concatenate([places, np.arange(seen, seen := seen + slab["energy"].size)])
        order = np.argsort(energies, kind="stable")[:count]  # NaN sorts last
        energies, places = energies[order], places[order]
    places = places[~np.isnan(energies)]
    if not len(places):
        raise InputError("No network of this choice has an energy. Choose others.")
    indices = np.unravel_index(places, dataset["energy"].shape)
    ranked = dataset.isel(
        {dim: xr.Variable("rank", at) for dim, at in zip(dims, indices, strict=True)}
    )
    return ranked.assign_coords(rank=np.arange(1, len(places) + 1))


def require_present(dataset: xr.Dataset) -> None:
    if "state" in dataset and not dataset["state"].values.all():
        raise InputError(
            "Some of the chosen networks are not grown yet. Finish the run, or choose others."
        )


def slabs(dataset: xr.Dataset, dims: Sequence[Hashable], cell_bytes: int) -> Iterator[xr.Dataset]:
    """Loaded parts of about SLAB_BYTES, which run through `dims` in order, the last fastest."""
    sizes = [dataset.sizes[dim] for dim in dims]
    steps = chunk_shape(sizes, SLAB_BYTES // cell_bytes)
    counts = [max(math.ceil(size / step), 1) for size, step in zip(sizes, steps, strict=True)]
    for corner in np.ndindex(*counts):
        spans = (slice(at * step, (at + 1) * step) for at, step in zip(corner, steps, strict=True))
        yield dataset.isel(dict(zip(dims, spans, strict=True))).compute(scheduler="threads")
