"""How long a user waits: for help, for a first result, and for a first-ever demo."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from harness import Figure, seconds

FIRST_RESULT = """
import numpy as np, netensemble as ne
xyz = np.random.default_rng(0).random((90, 3))
ne.generate(coordinates=xyz, n_edges=400, rule="matching", eta=-2, gamma=0.3).adjacency.values
"""


def python(*arguments, **options):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, **options)


def measure() -> Iterator[Figure]:
    yield Figure(
        "`--help`", seconds(lambda: python("-m", "netensemble", "--help"), 5), "s", at_most=0.3
    )
    first = seconds(lambda: python("-c", FIRST_RESULT), 5)
    yield Figure("A new process to its first `generate`, warm cache", first, "s", at_most=2)
    with tempfile.TemporaryDirectory() as folder:
        for title, limit in (
            ("A first-ever `demo`, compilation included", 30),
            ("A later one", None),
        ):
            start = time.perf_counter()
            environment = os.environ | {"NUMBA_CACHE_DIR": folder, "MPLCONFIGDIR": folder}
            python("-m", "netensemble", "demo", f"--folder={folder}/{limit}", env=environment)
            yield Figure(title, time.perf_counter() - start, "s", at_most=limit)
