"""A cohort study: the sweep, the cost of sharing networks, fits and reports, and memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from harness import Figure, connectome, once

import netensemble as ne
from netensemble.ensemble.demo import brain_shaped
from netensemble.models.rules import RULES

WIDE = {"start": -7, "stop": 7, "num": 100}
MEMORY_LIMIT = 1000  # MB


def hcp_study(subjects: slice | int, **model) -> dict:
    cohort = connectome("hcp100_cohort")
    data = {"observed": cohort["adjacency"][subjects], "distance": cohort["distance"]}
    return {"data": data, "model": {"rule": list(RULES), "eta": WIDE, "gamma": WIDE} | model}


def whole_study(folder: Path) -> Iterator[Figure]:
    store, name = folder / "hcp.zarr", f"hcp100_cohort, {len(RULES)} rules × 10,000 points:"
    yield Figure(f"{name} sweep", once(partial(ne.run, hcp_study(slice(None)), store)), "s")
    yield Figure(f"{name} fit", once(partial(ne.fit, store)), "s")
    yield Figure(f"{name} report", once(partial(ne.report, store, folder / "hcp.html")), "s")


def network_cost() -> Iterator[Figure]:
    """Processor time per network, from the difference between a small run and a larger one."""

    def cost(study: dict, replicates: int) -> float:
        def run(count: int) -> float:
            whole = study | {"replicates": count, "keep": {"networks": "none"}}
            return once(partial(ne.run, whole, workers=1, progress=False), time.process_time)

        run(1)
        small, large = (min(run(count) for _ in range(3)) for count in (10, replicates + 10))
        return (large - small) / replicates

    point = {"rule": "matching", "eta": -3.0, "gamma": 0.3}
    counts = connectome("hcp100_cohort")["adjacency"].sum(axis=(1, 2))
    typical, largest = np.argsort(counts)[[len(counts) // 2, -1]]
    unscored = {"score": {"ks": []}}
    growth = cost(hcp_study(largest, **point) | unscored, 10_000)
    one = hcp_study(typical, **point)
    scoring = cost(one, 50_000) - cost(one | unscored, 50_000)
    shared = cost(hcp_study(slice(None), **point), 10_000)
    separate = growth + len(np.unique(counts)) * scoring
    yield Figure("a network scored on 100 subjects", 1e3 * shared, "ms")
    yield Figure("one growth and 79 single scorings", 1e3 * separate, "ms")
    yield Figure("the first over the second", shared / separate, "×", at_most=0.5)


def small_study(n_subjects: int, n_nodes: int, **study) -> dict:
    places = brain_shaped(n_nodes)
    model = {"rule": "spatial", "n_edges": 3 * n_nodes}
    planted = ne.generate(coordinates=places, eta=-2, replicates=n_subjects, tag="planted", **model)
    data = {"observed": planted.adjacency.values, "coordinates": places}
    return {"data": data, "model": model | {"eta": {"start": -7, "stop": 0, "num": 20}}} | study


def scaling(folder: Path) -> Iterator[Figure]:
    for n_subjects in (1, 10, 100, 1000):
        store, name = folder / f"{n_subjects}.zarr", f"40 nodes, one rule, {n_subjects:,} subjects:"
        ne.run(small_study(n_subjects, 40), store, progress=False)
        yield Figure(f"{name} fit", once(partial(ne.fit, store, progress=False)), "s")
        yield Figure(f"{name} report", once(partial(ne.report, store, folder / "r.html")), "s")


def peak_megabytes(code: str) -> float:
    process, peak = psutil.Popen([sys.executable, "-c", f"import netensemble as ne; {code}"]), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, code)
    return peak / 1e6


def out_of_core(folder: Path) -> Iterator[Figure]:
    store = str(folder / "large.zarr")
    study = small_study(200, 12, replicates=50_000, score={"ks": ["degree"]})
    size = ne.run(study | {"keep": {"networks": "none"}}, store).energy.nbytes / 1e6
    yield Figure("large store: `energy`, unpacked", size, "MB", at_least=1.5 * MEMORY_LIMIT)
    for name, code in {
        "landscape": f"ne.landscape(ne.open({store!r}))",
        "fit": f"ne.fit({store!r}, networks=300, progress=False)",
    }.items():
        peak = peak_megabytes(code)
        yield Figure(f"large store: peak memory of {name}", peak, "MB", at_most=MEMORY_LIMIT)


def measure() -> Iterator[Figure]:
    yield from network_cost()
    with tempfile.TemporaryDirectory() as folder:
        for part in (scaling, out_of_core, whole_study):
            yield from part(Path(folder))
