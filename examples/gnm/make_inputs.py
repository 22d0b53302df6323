"""Write synthetic.npz beside the studies: a made-up brain, and a network grown by each model."""

from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import netensemble as ne

rng = np.random.default_rng(0)
coordinates = rng.uniform(-1, 1, (60, 3)) * [60, 80, 45]  # mm
similarity = np.corrcoef(rng.normal(size=(60, 8)))  # like a real map, it has negative values
distance = cdist(coordinates, coordinates)


def grow(**parameters):
    # Not the studies' seed, or they would grow this very network again.
    shared = {"distance": distance, "n_edges": 240, "rule": "matching", "seed": 1}
    return ne.generate("gnm", **shared, **parameters).isel(replicate=0)


np.savez(
    Path(__file__).with_name("synthetic.npz"),
    coordinates=coordinates,
    similarity=similarity,
    binary=grow(eta=-2, gamma=0.3).adjacency,
    weighted=grow(eta=-2, gamma=0.3, loss="distance_communicability", alpha=1e-4).weights,
    heterochronous=grow(eta=-2, gamma=0.3, lam=2, origin=0, sigma=20).adjacency,
    additive=grow(
        form="additive",
        eta=-3,
        gamma=2,
        beta=1,
        similarity=similarity,
        similarity_shift=1,
        zeta=8,
        delta=0.25,
    ).adjacency,
)
