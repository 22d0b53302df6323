"""Table I of the activity paper, and whether classification is as sure as it says."""

import math
import runpy
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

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
    # The limits allow for chance: three standard errors.
    margin = 300 * math.sqrt(sum(p * (1 - p) for p in promised)) / len(right)
    level = round(5 + 300 * math.sqrt(0.05 * 0.95 / len(right)), 1)
    expected = 100 * fmean(promised)
    low, high = round(expected - margin, 1), round(expected + margin, 1)
    yield Figure(f"{what}: confusion matrices promise", expected, "%")
    yield Figure(f"{what}: classified rightly", 100 * fmean(right), "%", low, high)
    yield Figure(f"{what}: called outside", 100 * fmean(outside), "%", at_most=level)
    yield Figure(f"{what}: rejected by their own model", 100 * fmean(rejected), "%")


def measure() -> Iterator[Figure]:
    yield from table_one()
    yield from calibration(directed=True)
    yield from calibration(directed=False)
    for name in "macaque47", "roget":
        path = data_folder() / "directed" / f"{name}.csv"
        taken = seconds(lambda: ne.classify(path, progress=False), repeats=1)  # noqa: B023
        yield Figure(f"Classify {name}, with all readings", taken, "s")
