"""Plants η and γ in a made-up brain, sweeps, and recovers them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from netensemble.ensemble.fit import fit
from netensemble.ensemble.generate import generate
from netensemble.ensemble.notes import log
from netensemble.ensemble.running.runner import run
from netensemble.models.arrays import Floats

PLANTED = {"eta": -2.5, "gamma": 0.35}
RULES = ["matching", "spatial", "degree_product", "clustering_mean"]


@dataclass(frozen=True)
class Demo:
    planted: dict[str, Any]
    recovered: dict[str, Any]
    intervals: dict[str, list[float]]  # 90%
    networks: int
    store: str
    plot: str


def brain_shaped(n_nodes: int) -> Floats:
    """Points spread over an ellipsoid the size of a human cortex, in mm."""
    height = 1 - 2 * (np.arange(n_nodes) + 0.5) / n_nodes
    angle, radius = np.pi * (3 - np.sqrt(5)) * np.arange(n_nodes), np.sqrt(1 - height**2)
    sphere = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
    return np.asarray(np.round(sphere * [65, 85, 55], 2))


def demo(folder: Path, *, seed: int = 0, workers: int | None = None) -> Demo:
    from netensemble.analysis.landscape_plot import plot_landscape

    coordinates, planted = brain_shaped(90), {"rule": RULES[0], **PLANTED}
    log.info("Growing a network with planted parameters, then sweeping four rules to find them.")
    grown = generate(coordinates=coordinates, n_edges=400, seed=seed, tag="planted", **planted)  # type: ignore[arg-type]
    study = {
        "seed": seed,
        "replicates": 6,
        "data": {"observed": grown.adjacency.values[0], "coordinates": coordinates},
        "model": {
            "rule": RULES,
            "eta": {"start": -6, "stop": 0, "num": 25},
            "gamma": {"start": -0.4, "stop": 1.2, "num": 33},
        },
        "keep": {"networks": "none"},
    }
    store, plot = folder / f"seed-{seed}.zarr", folder / "landscape.png"
    result = run(study, store, workers=workers)
    plot_landscape(result, plot)
    fitted = fit(result, workers=workers)
    best = fitted.sel(rule=fitted["energy"].idxmin("rule"))
    recovered = {name: best[name].item() for name in (*planted, "energy")}
    intervals = {
        name: [best[f"{name}_{end}"].item() for end in ("low", "high")] for name in PLANTED
    }
    return Demo(planted, recovered, intervals, result.attrs["total"], str(store), str(plot))
