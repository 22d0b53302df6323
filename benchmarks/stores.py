"""Reading, scoring and exporting stores of growing size. Ten times more must cost no more."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import xarray as xr
from harness import Figure, once, seconds

import netensemble as ne
from netensemble.ensemble.demo import brain_shaped


def one_store(folder: Path, n_networks: int) -> Iterator[Figure]:
    """The networks are tiny, so that the store is what is timed."""
    data, store = {"coordinates": brain_shaped(12)}, folder / f"{n_networks}.zarr"
    model = {"rule": "matching", "n_edges": 20}
    first, second = ne.generate(**data, **model, eta=-2, gamma=0.3, replicates=2).adjacency.values
    side = {"start": -3, "stop": 1, "num": round((n_networks / 10) ** 0.5)}
    study = {
        "replicates": 10,
        "data": data | {"observed": first},
        "model": model | {"eta": side, "gamma": side},
    }

    def plainly():
        return xr.open_zarr(store, consolidated=False).energy.mean("replicate").values

    name = f"{n_networks:,} networks:"
    yield Figure(f"{name} `run`", once(lambda: ne.run(study, store, progress=False)), "s")
    yield Figure(f"{name} `open`", seconds(lambda: ne.open(store)), "s")
    ours = seconds(lambda: ne.landscape(ne.open(store)))
    yield Figure(f"{name} `open` and `landscape`", ours, "s")
    yield Figure("... against plain xarray, with no grid", seconds(plainly) / ours, "×", at_least=2)
    target = folder / f"{n_networks}.nc"
    yield Figure(
        f"{name} `export` to NetCDF",
        once(lambda: ne.export(store, target, variables=["energy", "ks"])),
        "s",
    )
    yield Figure(
        f"{name} `score` a new subject",
        once(lambda: ne.rescore(store, second, progress=False)),
        "s",
    )


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        list(one_store(Path(folder), 40))  # compiles
        for n_networks in 10**3, 10**5, 10**7:
            yield from one_store(Path(folder), n_networks)
