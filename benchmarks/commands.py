"""Each command from start to exit, on a small and a large made-up brain."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Figure

import netensemble as ne
from netensemble.ensemble.demo import brain_shaped

STUDY = """
data = { observed = "sub-0.csv", coordinates = "atlas.csv" }
[model]
rule = "matching"
eta = { start = -4, stop = -1, num = 10 }
gamma = { start = 0, stop = 0.5, num = 10 }
"""
COMMANDS = [
    "measure sub-0.csv",
    "classify sub-0.csv",
    "plan study.toml",
    "run study.toml",
    "status study.zarr --verify",
    "score study.zarr sub-1.csv",
    "fit study.zarr --networks 300",
    "report study.zarr --networks 300",
    "plot study.zarr",
    "export study.zarr scores.csv",
]


def timed(n_nodes: int, n_edges: int) -> Iterator[Figure]:
    places = brain_shaped(n_nodes)
    model = {"rule": "matching", "eta": -2.5, "gamma": 0.3, "n_edges": n_edges, "tag": "planted"}
    with tempfile.TemporaryDirectory() as folder:
        for at, matrix in enumerate(
            ne.generate(coordinates=places, replicates=2, **model).adjacency
        ):
            np.savetxt(f"{folder}/sub-{at}.csv", matrix, "%d", ",")
        np.savetxt(f"{folder}/atlas.csv", places, "%.2f", ",", header="x,y,z", comments="")
        Path(folder, "study.toml").write_text(STUDY)
        for command in COMMANDS:
            start = time.perf_counter()
            arguments = [sys.executable, "-m", "netensemble", *command.split()]
            subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
            yield Figure(f"{n_nodes:,} nodes: `{command}`", time.perf_counter() - start, "s")


def measure() -> Iterator[Figure]:
    list(timed(30, 90))  # compiles
    yield from timed(68, 230)
    yield from timed(1000, 10_000)
