"""What a study will take, before anything runs."""

import math
import re
import time
from dataclasses import dataclass

import numpy as np
from dask.utils import format_bytes, format_time

from netensemble.ensemble.experiment import Experiment, prepare
from netensemble.ensemble.points import Points
from netensemble.ensemble.running.blocks import Evaluator, Request
from netensemble.ensemble.running.cluster import Where
from netensemble.ensemble.search import first_stage
from netensemble.ensemble.store.costs import disk_bytes, network_seconds, worker_bytes
from netensemble.ensemble.store.layout import lay_out
from netensemble.ensemble.store.manifest import Manifest
from netensemble.ensemble.study import StudyLike

_PROCESS_BYTES = 400 * 2**20  # Python, the libraries and the kernels
_TRIAL_SECONDS = 0.5
_TRIALS = 16


@dataclass(frozen=True)
class Plan:
    networks: int
    points: int
    blocks: int
    workers: int
    seconds: float
    memory: int  # bytes, for all the workers
    disk: int  # bytes
    inputs: str

    def __str__(self) -> str:
        duration = _roughly(format_time(self.seconds))
        return "\n".join(
            [
                f"networks  {self.networks:,} ({self.points:,} points, {self.blocks:,} blocks)",
                f"time      about {duration} with {self.workers} workers here",
                f"memory    about {_roughly(format_bytes(self.memory))}",
                f"disk      about {_roughly(format_bytes(self.disk))}",
            ]
        )


def _roughly(text: str) -> str:
    """With two digits, where Dask writes "449.99 MiB"."""
    return re.sub(r"\d+\.\d+", lambda number: f"{float(f'{float(number[0]):.2g}'):g}", text)


def plan(study: StudyLike, *, workers: int | None = None) -> Plan:
    """Check a study, and estimate its time, memory and disk. A few networks are timed for it."""
    experiment, n_workers = prepare(study), Where(workers).local_workers
    points, grid = first_stage(experiment)
    manifest = lay_out(experiment, points, grid)
    n_rounds = experiment.study.search.rounds if experiment.study.search else 1
    n_networks, n_blocks = manifest.n_networks * n_rounds, math.prod(manifest.n_blocks)
    busy = min(n_workers, n_blocks)
    return Plan(
        networks=n_networks,
        points=len(points) * n_rounds,
        blocks=n_blocks * n_rounds,
        workers=n_workers,
        seconds=n_networks * _timed(experiment, manifest, points) / busy,
        memory=_PROCESS_BYTES + busy * worker_bytes(experiment, manifest),
        disk=round(n_networks * disk_bytes(manifest)),
        inputs=experiment.inputs.describe(),
    )


def _timed(experiment: Experiment, manifest: Manifest, points: Points) -> float:
    """Seconds for one network, from a spread of the study's own points if they are quick."""
    guess = float(np.mean(network_seconds(experiment)))
    if guess > 4 * _TRIAL_SECONDS:
        return guess
    n_networks = int(np.clip(_TRIAL_SECONDS / guess, 1, manifest.n_networks))
    n_trials = min(_TRIALS, n_networks, len(points))
    n_points = min(n_networks, len(points)) // n_trials
    firsts = ((np.arange(n_trials) + 0.5) * len(points) / n_trials - n_points / 2).astype(int)
    rows = (firsts[:, None] + np.arange(n_points)).ravel()
    evaluator, wanted = Evaluator(experiment, manifest), dict.fromkeys(manifest.variables, 0)

    def seconds(chosen: Points, n_replicates: int) -> float:
        start = time.thread_time()
        evaluator.compute(
            chosen, Request((slice(0), slice(0, n_replicates)), wanted), {}, lambda: None
        )
        return (time.thread_time() - start) / (len(chosen) * n_replicates)

    seconds(points[firsts], 1)  # compiles
    return seconds(points[rows], max(n_networks // len(rows), 1))
