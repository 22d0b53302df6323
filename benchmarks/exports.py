"""`export` in each format, beside the library that a user would call on the same opened store."""

import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import igraph as ig
import numpy as np
import scipy.io
from breadth import brain
from harness import Figure, seconds

import netensemble as ne


def _table(result, path):
    scores = result.ks.to_dataset("criterion").assign(energy=result.energy, state=result.state)
    scores.to_dataframe().to_csv(path)


def _netcdf(result, path):
    result.drop_vars("adjacency").drop_encoding().drop_attrs().to_netcdf(path, engine="h5netcdf")


def _matlab(result, path):
    stack = result.adjacency.values.reshape(-1, *result.adjacency.shape[-2:])
    scipy.io.savemat(path, {"adjacency": stack.T.astype(float)}, do_compression=True)


def _graphml(result, path):
    for at, edges in enumerate(result.edges.values.reshape(-1, result.sizes["step"], 2)):
        ig.Graph(result.sizes["source"], edges).write_graphml(str(path).format(at))


PLAINLY = {
    ".csv": _table,
    ".nc": _netcdf,
    ".npy": lambda result, path: np.save(path, result.adjacency.values),
    ".mat": _matlab,
    "-{}.graphml": _graphml,
}


def measure() -> Iterator[Figure]:
    distance, numbers = brain(68), count()
    model = {"rule": "matching", "eta": np.linspace(-4, -1, 10), "gamma": np.linspace(0, 1, 10)}
    planted = ne.generate(distance=distance, n_edges=230, rule="spatial", eta=-3)
    data = {"observed": planted.adjacency.values[0], "distance": distance}
    with tempfile.TemporaryDirectory() as folder:
        for replicates, endings in (10, PLAINLY), (2000, [".csv", ".nc"]):
            study = {"replicates": replicates, "data": data, "model": model}
            result = ne.run(study, f"{folder}/{replicates}.zarr", progress=False)
            for ending in endings:

                def timed(write, result=result, ending=ending):
                    return seconds(lambda: write(result, Path(folder, f"{next(numbers)}{ending}")))

                ours = timed(ne.export)
                title = f"{100 * replicates:,} networks to {Path(ending).suffix or ending}"
                theirs = timed(PLAINLY[ending])
                yield Figure(f"{title} ({ours:.2g} s)", theirs / ours, "×", at_least=2)
