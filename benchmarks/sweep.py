"""The main job: grow and score GNMs, beside the toolbox, in one process and through `run`."""

import multiprocessing
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import toolbox
from harness import Figure, connectome, data_folder, seconds

import netensemble as ne
from netensemble.models.rules import RULES

MAIN = {"rule": "matching_dice", "eta": -2, "gamma": 0.3}
WIDE = {"start": -7, "stop": 7}


def per_network(name, replicates, score=True, **parameters):
    data = connectome(name)
    n_edges = int(data["adjacency"].sum()) // 2

    def job():
        grown = ne.generate(
            distance=data["distance"], n_edges=n_edges, replicates=replicates, **parameters
        )
        if score:
            ne.score(grown, data["adjacency"], distance=data["distance"])
        return grown.state.size

    return seconds(job) / job()


def own_dice(adjacency):
    degree = adjacency.sum(axis=0)
    return 2 * adjacency @ adjacency / np.maximum(degree + degree[:, None], 1)


def main_job() -> Iterator[Figure]:
    peers = {batch: toolbox.run("calm90", batch=batch) for batch in (16, 64)}  # 16 may fit a cache
    peer, ours = min(peers.values()), per_network("calm90", 10_000, **MAIN)
    for batch, each in peers.items():
        yield Figure(
            f"GNM toolbox: grow and score, calm90, in batches of {batch}", each * 1e3, "ms"
        )
    yield Figure("netensemble: the same", ours * 1e6, "µs")
    yield Figure("... of which growth", per_network("calm90", 10_000, False, **MAIN) * 1e6, "µs")
    yield Figure("Times the toolbox at its best", peer / ours, "×", at_least=2000)
    own = per_network("calm90", 3, **MAIN | {"rule": own_dice})
    yield Figure(f"... as a user's own rule ({own * 1e3:.0f} ms)", peer / own, "×", at_least=2)
    if platform.machine() == "x86_64":
        code = "import sweep; print(sweep.per_network('calm90', 10_000, **sweep.MAIN))"
        features = {
            "NUMBA_CPU_NAME": "haswell",
            "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+popcnt",
        }
        where = {"cwd": Path(__file__).parent, "env": os.environ | features}
        narrow = float(subprocess.check_output([sys.executable, "-c", code], **where))
        yield Figure("... with AVX2 alone", peer / narrow, "×", at_least=1000)


def variants() -> Iterator[Figure]:
    main = per_network("calm90", 4000, **MAIN)
    grid = {"eta": WIDE | {"num": 50}, "gamma": WIDE | {"num": 50}}
    rules = [rule for rule in RULES if rule != "spatial"]
    times = {rule: per_network("calm90", 1, rule=rule, **grid) for rule in rules}
    times["spatial"] = per_network("calm90", 50, rule="spatial", eta=grid["eta"])
    slowest = max(times, key=times.get)
    yield Figure(
        f"Slowest rule over [−7, 7]² (`{slowest}`), against the main job",
        times[slowest] / main,
        "×",
        at_most=4,
    )
    both = dict.fromkeys(["distance_transform", "affinity_transform"], "exponential")
    slowest = max(per_network("calm90", 1, rule=rule, **grid, **both) for rule in rules)
    yield Figure("... with exponential transforms", slowest / main, "×", at_most=4)

    each = per_network("calm90", 3, **MAIN | {"rule": "communicability"})
    yield Figure("The rule `communicability`", each * 1e3, "ms")

    growth = per_network("calm90", 4000, False, **MAIN)
    distance = connectome("calm90")["distance"]
    frames = np.exp(-((distance - np.linspace(0, 1, 400)[:, None, None]) ** 2) / 0.08)
    for title, model in {
        "Wave": {"lam": 1, "origin": 0, "sigma": 0.2},
        "Narrow wave, not cumulative, λ = 5": {
            "lam": 5,
            "origin": 0,
            "sigma": 0.05,
            "cumulative": False,
        },
        "Given H": {"lam": 1, "heterochrony": frames},
        "Additive": {"form": "additive", "beta": 1},
        "Additive with similarity": {
            "form": "additive",
            "beta": 1,
            "similarity": 1 - distance,
            "zeta": 2,
            "delta": 1,
        },
    }.items():
        ratio = per_network("calm90", 4000, False, **MAIN, **model) / growth
        yield Figure(f"{title}: growth against the plain model's", ratio, "×", at_most=3)


def sizes() -> Iterator[Figure]:
    before = None
    for name, replicates in ("calm90", 4000), ("schaefer400", 200), ("hagmann998", 30):
        adjacency = connectome(name)["adjacency"]
        per_edge = per_network(name, replicates, False, **MAIN) / (adjacency.sum() / 2) * 1e9
        limit = before and round(before[0] * len(adjacency) / before[1])
        yield Figure(
            f"Growth per edge, {name} (target: no faster than n)", per_edge, "ns", at_most=limit
        )
        before = per_edge, len(adjacency)


def study_text(replicates):
    path = (data_folder() / "connectomes" / "calm90.npz").as_posix()
    return f"""replicates = {replicates}
[data]
observed = "{path}#adjacency"
distance = "{path}#distance"
[model]
rule = {list(RULES)}
eta = {{ start = -7, stop = 7, num = 100 }}
gamma = {{ start = -7, stop = 7, num = 100 }}
"""


def command(replicates, workers=2):
    """Wall seconds, peak bytes and bytes on disk of `netensemble run`, from start to exit."""
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder) / "study.toml"
        study.write_text(study_text(replicates))
        arguments = [sys.executable, "-m", "netensemble", "run", study, f"--workers={workers}"]
        start = time.perf_counter()
        process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        # Polled, because the system's own record of a child's peak includes its parent's size.
        watched, peak = psutil.Process(process.pid), 0
        while process.poll() is None:
            peak = max(peak, watched.memory_info().rss)
            time.sleep(0.02)
        wall = time.perf_counter() - start
        assert process.returncode == 0
        on_disk = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
    return wall, peak, on_disk


def bare_share(share, n_shares, replicates):
    """The seconds that a warm process takes for its rows of the grid, with no Dask and no store."""
    data, values = connectome("calm90"), np.linspace(-7, 7, 100)

    def job(rule, eta, replicates):
        gamma = None if rule == "spatial" else values
        grown = ne.generate(
            distance=data["distance"],
            n_edges=400,
            rule=rule,
            eta=eta,
            gamma=gamma,
            replicates=replicates,
        )
        ne.score(grown, data["adjacency"], distance=data["distance"])

    job("matching", 0, 1)
    start = time.perf_counter()
    for rule in RULES:
        job(rule, values[share::n_shares], replicates)
    return time.perf_counter() - start


def efficiency(workers=2, replicates=7) -> Iterator[Figure]:
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        shares = [pool.submit(bare_share, share, workers, replicates) for share in range(workers)]
        bare = max(share.result() for share in shares)
    wall = command(replicates, workers)[0]
    yield Figure(f"`run` on {workers} workers, {130_100 * replicates:,} networks", wall, "s")
    yield Figure(f"... against {workers} bare, warm processes", 100 * bare / wall, "%", at_least=85)


def whole_sweep() -> Iterator[Figure]:
    wall, peak, on_disk = command(1)
    yield Figure("`run`: 14 rules × 100 × 100 on two workers", wall, "s")
    yield Figure("... on disk, per network", on_disk / 130_100, "bytes")
    yield Figure("... peak memory", peak / 2**20, "MiB")
    yield Figure(
        "... and for ten times the networks, against that", command(10)[1] / peak, "×", at_most=1.2
    )


def measure() -> Iterator[Figure]:
    for part in main_job, variants, sizes, efficiency, whole_sweep:
        yield from part()


def scaling() -> Iterator[Figure]:
    """For a machine with many cores: `python benchmarks/run.py sweep:scaling`."""
    command(1, os.cpu_count())  # compiles
    for workers in (2**power for power in range(os.cpu_count().bit_length())):
        rate = 130_100 * 2 * workers / command(2 * workers, workers)[0]
        yield Figure(f"`run` on {workers} workers, start to exit", rate, "networks/s")
