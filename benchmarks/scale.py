"""Large studies: a billion networks' start-up, and the scheduler's cost per block.

`python benchmarks/scale.py sweep [NETWORKS]` runs a real sweep instead, by default of 10 million.
"""

import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
from distributed import Client
from harness import Figure, data_folder

import netensemble as ne
from netensemble.ensemble.running import dispatch, tasks
from netensemble.ensemble.store.group import Store
from netensemble.ensemble.store.marks import NEVER

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from reference.processes import COMMAND, Programs, free_ports, n_marks, wait_for

SECONDS, MEGABYTES = 10, 1000  # for each step of a billion networks' study


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, Programs(folder) as programs:
        yield from _billion(programs)
        yield from _scheduler(programs)


def _study(folder: Path, side: int, replicates: int, networks: str) -> Path:
    data = (data_folder() / "connectomes" / "calm90.npz").as_posix()
    path = folder / f"{side}-{replicates}.toml"
    path.write_text(
        f"""replicates = {replicates}
        keep.networks = "{networks}"
        data = {{ observed = "{data}#adjacency", distance = "{data}#distance" }}
        [model]
        rule = "matching_dice"
        eta = {{ start = -7, stop = 7, num = {side} }}
        gamma = {{ start = -7, stop = 7, num = {side} }}"""
    )
    return path


def _watched(name: str, process: subprocess.Popen, is_done) -> Iterator[Figure]:
    """Time and peak memory, from the start of a new process."""
    start, peak, watched = time.perf_counter(), 0, psutil.Process(process.pid)
    while not is_done() and watched.status() != psutil.STATUS_ZOMBIE:
        peak = max(peak, watched.memory_info().rss)
        time.sleep(0.01)
    seconds = time.perf_counter() - start
    if is_done():
        process.terminate()
    assert process.wait() in (0, 3), process.output()
    yield Figure(f"a billion networks: {name}", seconds, "s", at_most=SECONDS)
    yield Figure(f"a billion networks: {name}, memory", peak / 1e6, "MB", at_most=MEGABYTES)


def _billion(programs: Programs) -> Iterator[Figure]:
    """Without edges, which would need a disk of most of a terabyte."""
    programs.run(*COMMAND, "run", _study(programs.folder, 3, 2, "none"))  # compiles
    study = _study(programs.folder, 1000, 1000, "none")
    store = study.with_suffix(".zarr")
    yield from _watched("plan", programs.start(*COMMAND, "plan", study), lambda: False)
    run = programs.start(*COMMAND, "run", study, "--workers", 2)
    yield from _watched("run, until its first block is stored", run, lambda: n_marks(store))

    # What opening costs is the list of finished blocks, so all but the last get a mark.
    manifest = Store(store).current()
    for row, column in list(np.ndindex(manifest.n_blocks))[:-1]:
        (store / "revisions" / "0" / "done" / f"c.{row}.{column}").touch()
    code = f"import netensemble as ne; ne.open({str(store)!r}).energy[0, 0].load()"
    opening = programs.start(sys.executable, "-c", code)
    yield from _watched("ne.open, nearly finished", opening, lambda: False)
    run = programs.start(*COMMAND, "run", study, "--workers", 2)
    yield from _watched("run, resumed for its last block", run, lambda: False)


def _scheduler(programs: Programs) -> Iterator[Figure]:
    """The real dispatcher, scheduler and worker, with blocks that do nothing.

    The driver and the scheduler may share one Python process, so the sum of their processor times
    bounds the rate of tasks. The projection leaves out the heartbeats of more workers, and storage.
    """
    study = programs.folder / "1000-1000.toml"
    block = math.prod(Store(study.with_suffix(".zarr")).current().block)
    block_seconds = block * ne.plan(study, workers=1).seconds / 1e9
    [port] = free_ports(1)
    scheduler = psutil.Process(programs.scheduler(port).pid)
    for _ in range(2):
        programs.worker(port)
    per_task = dispatch.blocks_per_task(1000, 10**9 // block)
    yield Figure("a block of the billion", block_seconds, "s")
    with Client(f"127.0.0.1:{port}", timeout=60) as client:
        client.wait_for_workers(2)
        for size, target in (1, None), (per_task, 1000):  # the second is what 1,000 workers get
            own, schedulers = _cost_per_block(client, scheduler, size)
            name = f"at {size} a task"
            yield Figure(f"the scheduler's cost per block, {name}", 1e3 * schedulers, "ms")
            yield Figure(f"the driver's cost per block, {name}", 1e3 * own, "ms")
            busy = block_seconds / (own + schedulers) / 0.9
            yield Figure(f"workers kept 90% busy {name} (a projection)", busy, "", at_least=target)


def _cost_per_block(client: Client, scheduler: psutil.Process, per_task: int) -> np.ndarray:
    """Processor seconds of the driver and of the scheduler."""
    job = tasks.Job("idle", "", 0, None, tasks.software(), {})
    with (
        patch.multiple(tasks, run_blocks=lambda *_: None, check=lambda *_: None),
        patch.object(dispatch, "blocks_per_task", lambda *_: per_task),
    ):
        for count in 10, 2000 * per_task:  # the first warms up
            before = np.array([time.process_time(), sum(scheduler.cpu_times()[:2])])
            dispatcher = dispatch.Dispatcher(client, job, lambda _: None)
            dispatcher.finish(np.zeros((count, 2), int), np.full(count, NEVER))
    return ([time.process_time(), sum(scheduler.cpu_times()[:2])] - before) / count


def sweep(n_networks: int = 10_000_000) -> Iterator[Figure]:
    """A 100 × 100 grid on calm90 with its edges kept, on a scheduler and two worker processes."""
    with tempfile.TemporaryDirectory() as folder, Programs(folder) as programs:
        programs.run(*COMMAND, "run", _study(programs.folder, 3, 2, "edges"))  # compiles
        study = _study(programs.folder, 100, max(n_networks // 10_000, 1), "edges")
        store, [port] = study.with_suffix(".zarr"), free_ports(1)
        watched = {"scheduler": programs.scheduler(port)}
        watched |= {f"worker {number}": programs.worker(port) for number in (1, 2)}
        driver = programs.start(*COMMAND, "run", study, "--scheduler", f"127.0.0.1:{port}")
        watched["driver"], start = driver, time.perf_counter()
        wait_for(lambda: n_marks(store) or driver.poll() is not None)
        samples = []
        while driver.poll() is None:
            samples.append([psutil.Process(p.pid).memory_info().rss for p in watched.values()])
            time.sleep(0.5)
        seconds, found = time.perf_counter() - start, ne.status(store)
        assert driver.returncode == 0 and found.state == "done", driver.output()

        name = f"{found.done:,} networks"
        yield Figure(f"{name}: time", seconds, "s")
        quarters = [quarter.max(axis=0) for quarter in np.array_split(np.array(samples), 4)]
        for at, role in enumerate(watched):
            peak = max(quarter[at] for quarter in quarters)
            yield Figure(f"{name}: {role}, peak memory", peak / 1e6, "MB")
            growth = peak / quarters[0][at]
            yield Figure(f"{name}: {role}, peak over the first quarter's", growth, "×", at_most=1.2)
        size = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
        yield Figure(f"{name}: on disk", size / 1e9, "GB")
        yield Figure(f"{name}: on disk, each", size / found.done, "bytes")


if __name__ == "__main__":
    for figure in sweep(*map(int, sys.argv[2:])) if sys.argv[1:2] == ["sweep"] else measure():
        print(figure, flush=True)
