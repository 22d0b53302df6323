"""The weighted model beside the GNM toolbox: the same weights, and the time for each loss."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import toolbox
from harness import Figure, connectome, seconds

import netensemble as ne
from netensemble.models.graphs import Graphs
from netensemble.models.losses import LOSSES
from netensemble.models.weights import add_weights, settle_weights

ALPHA = 0.001
HEADLINE = "distance_communicability"


def measure() -> Iterator[Figure]:
    # The toolbox is timed at both batch sizes for the headline loss, and credited with the better.
    for loss in LOSSES:
        yield from _compare("calm90", loss, batches=[8, 64] if loss == HEADLINE else [8])
    yield from _compare("hansen200", "weighted_distance", batches=[1])
    yield Figure(f"{HEADLINE}, hansen200", 1e3 * _ours("hansen200", HEADLINE, 1.0), "ms")
    yield from _compare_last_steps("hansen200", 100)
    yield from _compare_last_steps("hagmann998", 10)
    # The toolbox's weights are NaN at this ω.
    yield Figure(f"{HEADLINE}, calm90, ω = 0.9", 1e3 * _ours("calm90", HEADLINE, 0.9), "ms")


def _compare(name: str, loss: str, batches: list[int]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "networks.npz"
        options = {"loss": loss, "alpha": ALPHA, "save": saved}
        theirs = min(toolbox.run(name, batch=batch, **options) for batch in batches)
        networks = dict(np.load(saved))
    ours, label = _ours(name, loss, 1.0), f"{loss}, {name}"
    is_headline = (name, loss) == ("calm90", HEADLINE)
    yield Figure(label, 1e3 * ours, "ms")
    yield Figure(f"{label}: speed over the toolbox", theirs / ours, "×", 20 if is_headline else 2)
    if is_headline:
        gap = _replay_gap(name, loss, **networks)
        yield Figure(f"{label}: largest gap to the toolbox's weights", gap, "", at_most=1e-5)


def _compare_last_steps(name: str, n_steps: int) -> Iterator[Figure]:
    """The toolbox takes a minute or more for a whole network. The last steps are our slowest."""
    upper = np.triu(connectome(name)["adjacency"])
    upper[tuple(np.random.default_rng(0).permutation(np.argwhere(upper))[:n_steps].T)] = 0
    start = upper + upper.T
    with tempfile.TemporaryDirectory() as folder:
        np.save(saved := Path(folder) / "start.npy", start)
        theirs = toolbox.run(name, batch=2, loss=HEADLINE, alpha=ALPHA, start=saved)
    ours, label = _ours(name, HEADLINE, 1.0, start=start), f"{HEADLINE}, {name}"
    yield Figure(f"{label}, last {n_steps} edges: speed over the toolbox", theirs / ours, "×", 2)


def _distance(name: str) -> np.ndarray:
    distance = connectome(name)["distance"]
    return distance / distance.max()


def _ours(name: str, loss: str, omega: float, start: np.ndarray | None = None) -> float:
    """Seconds to grow one network with its weights, as the toolbox's script does."""
    n_edges, distance = int(connectome(name)["adjacency"].sum()) // 2, _distance(name)
    count = max((8000 if LOSSES[loss].of_communicability else 200_000) // n_edges, 1)
    wiring = {"rule": "matching_dice", "eta": -2, "gamma": 0.3, "n_edges": n_edges}
    options = {"loss": loss, "alpha": ALPHA, "omega": omega, "replicates": count, **wiring}
    return seconds(lambda: ne.generate("gnm", distance=distance, start=start, **options)) / count


def _replay_gap(name: str, loss: str, edges: np.ndarray, weights: np.ndarray) -> float:
    """Run our updates along the toolbox's order of edges."""
    matrices = {"distance": _distance(name)}
    values = settle_weights({"loss": loss, "alpha": np.array([ALPHA]), "omega": np.ones(1)}, {})
    replayed = add_weights(Graphs.from_padded(weights.shape[-1], edges), 0, values, matrices)
    return float(abs(replayed.matrices(weighted=True) - weights).max())
