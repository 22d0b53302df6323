"""How far the main job is from the processor's limit: its instructions, and its cycles.

Virtual machines seldom have hardware counters, so a child process is stepped one instruction at a
time. That takes about six minutes, and needs Linux.
"""

import ctypes
import os
import signal
from collections.abc import Iterator
from functools import partial

import numba
import numpy as np
from harness import Figure, connectome, seconds
from sweep import MAIN

import netensemble as ne
from netensemble.analysis.measures import Measured
from netensemble.analysis.scoring import Scorer, Scoring
from netensemble.ensemble.generate import from_keywords
from netensemble.models.graphs import Graphs
from netensemble.models.model import some_networks

TRACE_ME, SINGLE_STEP = 0, 9


def instructions(job) -> int:
    ptrace = ctypes.CDLL(None).ptrace
    if not (child := os.fork()):
        ptrace(TRACE_ME, 0, 0, 0)
        signal.raise_signal(signal.SIGSTOP)
        job()
        os._exit(0)
    count = 0
    while os.WIFSTOPPED(os.waitpid(child, 0)[1]):
        ptrace(SINGLE_STEP, child, 0, 0)
        count += 1
    return count


@numba.njit
def two_cycles_each(count, x, mask):
    for _ in range(count):
        x = (x ^ mask) + count
    return x


def measure() -> Iterator[Figure]:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # steps are quicker on one core
    hertz = 2e9 / seconds(partial(two_cycles_each, 10**9, 1, 12345))
    yield Figure("Clock", hertz / 1e9, "GHz")
    calm = connectome("calm90")
    model = {"distance": calm["distance"], "n_edges": 400, **MAIN}
    experiment = from_keywords({}, {"kind": "gnm", **model})
    values = next(experiment.combinations())[1]
    graphs = Graphs.from_padded(90, ne.generate(replicates=256, **model).edges.values)
    scorer = Scorer(Scoring(), Graphs.from_matrices(calm["adjacency"][None]), calm["distance"])
    for name, job in {
        "Growth": lambda n: experiment.grow(some_networks(values, np.zeros(n, int)), np.arange(n)),
        "Scoring": lambda n: scorer(Measured(graphs[:n], calm["distance"]), [0]),
    }.items():
        cycles = hertz * (seconds(partial(job, 256), 25) - seconds(partial(job, 8), 25)) / 248
        count = (instructions(partial(job, 8)) - instructions(partial(job, 4))) / 4
        yield Figure(f"{name}: instructions a network", count, "")
        yield Figure(f"{name}: instructions a cycle", count / cycles, "")
