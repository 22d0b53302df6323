"""Table I of the activity paper, and whether classification is as sure as it says."""

import runpy
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import Figure, data_folder, seconds

import netensemble as ne
from netensemble.ensemble.classify import DEFAULT_KINDS

FRESH = 30  # of each kind


def table_one() -> Iterator[Figure]:
    paper = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "activity_paper.py"))
    grown = paper["characterise"]()
    for kind in paper["KINDS"]:
        gaps = [
            # The paper prints four decimals, which are fewer than the spread of ρ_min needs.
            abs(round(grown[name].sel(kind=kind).mean().item(), 4) - row[kind][0]) / row[kind][1]
            for name, row in paper["TABLE_I"].items()
        ]
        yield Figure(f"Table I, {kind}: the largest gap", max(gaps), "paper's SD", at_most=1)


def calibration(directed: bool) -> Iterator[Figure]:
    """Each fresh network gets a whole classification of its own, as a user's would."""
    right, promised, outside, rejected = [], [], [], []
    for kind in DEFAULT_KINDS if directed else DEFAULT_KINDS[1:]:
        model = {"kind": kind, "n_nodes": 47, "mean_degree": 10.7, "directed": directed}
        if directed and kind in DEFAULT_KINDS[3:]:
            model["reciprocated"] = 0.3
        with TemporaryDirectory() as folder:
            study = {"replicates": FRESH, "model": model}
            fresh = ne.run(study, f"{folder}/fresh.zarr", progress=False).adjacency.values
        for seed, network in enumerate(fresh):
            result = ne.classify(network, seed=seed, sensitivity=False, progress=False)
            right.append(result.verdict.item() == kind)
            promised.append(result.confusion.sel(kind=kind, classified_as=kind).item())
            outside.append(result.outside.item())
            rejected.append(result.p_value.sel(kind=kind).item() <= 0.05)
    what = f"{len(right)} fresh {'directed' if directed else 'undirected'} networks"
    chances = np.array(promised)
    error = np.sqrt((chances * (1 - chances)).sum())
    # The limits allow for chance: three standard errors.
    low, high = (100 * (chances.sum() + sign * 3 * error) / len(right) for sign in (-1, 1))
    level = 5 + 300 * np.sqrt(0.05 * 0.95 / len(right))
    yield Figure(f"{what}: confusion matrices promise", 100 * chances.mean(), "%")
    yield Figure(
        f"{what}: classified rightly", 100 * np.mean(right), "%", round(low, 1), round(high, 1)
    )
    yield Figure(f"{what}: called outside", 100 * np.mean(outside), "%", at_most=round(level, 1))
    yield Figure(f"{what}: rejected by their own model", 100 * np.mean(rejected), "%")


def measure() -> Iterator[Figure]:
    yield from table_one()
    yield from calibration(directed=True)
    yield from calibration(directed=False)
    for name in "macaque47", "roget":
        path = data_folder() / "directed" / f"{name}.csv"
        taken = seconds(lambda: ne.classify(path, progress=False), repeats=1)  # noqa: B023
        yield Figure(f"Classify {name}, with all readings", taken, "s")
