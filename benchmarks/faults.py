"""Kills and other faults, after each of which a store must equal an undisturbed one, byte for byte.

The outage needs SeaweedFS (see .ci/services), and the full disk needs root.
"""

import os
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Figure

import netensemble as ne

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from reference import processes
from reference.processes import COMMAND, Programs, contents, kill, n_marks, wait_for
from reference.services import SeaweedFS

KILLS = {"driver with its own workers": 25, "driver": 25, "worker": 25, "scheduler": 25}
REPLICATES = 20_000
OUTAGE_SECONDS = 20, 150  # one that a run waits out, and one that ends it


class Trial:
    def __init__(self, programs: Programs) -> None:
        self.programs, self.store = programs, programs.folder / "s.zarr"
        self.study = processes.write_study(programs.folder, REPLICATES)
        ne.run(self.study, self.store, progress=False)
        self.expected, self.n_blocks = contents(self.store), n_marks(self.store)
        shutil.rmtree(self.store)

    def start(self, *options, store=None, env=None):
        command = [*COMMAND, "run", self.study, "--store", store or self.store, *options]
        return self.programs.start(*command, env=env)

    def is_wrong(self, driver) -> bool:
        """Once the driver has ended. The store is then removed."""
        wrong = driver.wait(300) != 0 or contents(self.store) != self.expected
        if wrong:
            print(driver.output(), file=sys.stderr)
        shutil.rmtree(self.store)
        return wrong


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, Programs(folder) as programs:
        trial = Trial(programs)
        for victim, count in KILLS.items():
            wrong = list(_kills(trial, victim, count))
            name = f"wrong stores among {len(wrong)}, after {count} kills of the {victim}"
            yield Figure(name, sum(wrong), "", at_most=0)
        yield Figure("wrong stores after a truncated chunk", _truncated(trial), "", at_most=0)
        yield Figure("wrong stores after a full disk", _full_disk(trial), "", at_most=0)
        yield from _outages(trial)


def _kills(trial: Trial, victim: str, count: int) -> Iterator[bool]:
    """Only kills that land while the store is unfinished count."""
    programs, moments, [port] = trial.programs, random.Random(victim), processes.free_ports(1)
    is_remote = victim != "driver with its own workers"
    options = ["--scheduler", f"tcp://127.0.0.1:{port}"] if is_remote else ["--workers", 2]
    starters = {
        "scheduler": lambda: programs.scheduler(port),
        "worker": lambda: programs.worker(port),
        "other worker": lambda: programs.worker(port),
    }
    starters = (starters if is_remote else {}) | {"driver": lambda: trial.start(*options)}
    running = {name: start() for name, start in starters.items()}

    def is_over() -> bool:
        return running["driver"].poll() is not None

    while count:
        # A few blocks on, or for a new store sometimes while it is being laid out.
        target = n_marks(trial.store) + moments.randint(trial.store.exists(), 4)
        wait_for(lambda: is_over() or (trial.store.exists() and n_marks(trial.store) >= target))  # noqa: B023
        time.sleep(moments.uniform(0, 0.3))
        if is_over() or n_marks(trial.store) == trial.n_blocks:
            yield trial.is_wrong(running["driver"])
            running["driver"] = starters["driver"]()
            continue
        name = victim if is_remote else "driver"
        name = moments.choice(["worker", "other worker"]) if name == "worker" else name
        kill(running[name])
        count -= 1
        if name == "scheduler":  # the rest end by themselves
            assert running["driver"].wait(120) in (0, 1), running["driver"].output()
            assert "Traceback" not in running["driver"].output(), running["driver"].output()
        for again in starters if name == "scheduler" else [name]:
            kill(running[again])
            running[again] = starters[again]()
    yield trial.is_wrong(running["driver"])
    for process in running.values():
        kill(process)


def _truncated(trial: Trial) -> bool:
    trial.start().wait()
    os.truncate(trial.store / "edges" / "c.3.0.0.0", 1000)
    trial.programs.run(*COMMAND, "status", trial.store, "--verify", status=3)
    return trial.is_wrong(trial.start())


def _full_disk(trial: Trial) -> bool:
    with processes.small_disk(trial.programs.folder / "disk", "100m") as disk:
        store = disk / "s.zarr"
        driver = trial.start(store=store)
        wait_for(lambda: n_marks(store))
        ballast = processes.fill(disk)
        assert driver.wait(120) == 1 and "The disk is full" in driver.output(), driver.output()
        ballast.unlink()
        return trial.start(store=store).wait() != 0 or contents(store) != trial.expected


def _outages(trial: Trial) -> Iterator[Figure]:
    s3 = SeaweedFS(trial.programs)
    for seconds in OUTAGE_SECONDS:
        url = f"s3://sweeps/{seconds}.zarr"
        driver = trial.start(store=url, env=s3.environment)
        wait_for(lambda: len(s3.files().find(f"{url}/revisions/0/done")) > 2)  # noqa: B023
        s3.stop()
        time.sleep(seconds)
        s3.start()
        if needs_rerun := driver.wait(300) != 0:
            assert "Traceback" not in driver.output(), driver.output()
            driver = trial.start(store=url, env=s3.environment)
        wrong = driver.wait(300) != 0 or contents(url, **s3.options) != trial.expected
        name = f"wrong stores after S3 was down for {seconds} s"
        yield Figure(f"{name}, with {'a' if needs_rerun else 'no'} rerun", wrong, "", at_most=0)


if __name__ == "__main__":
    for figure in measure():
        print(figure, flush=True)
