"""The kernel cache, in real processes."""

import os
import subprocess
import sys

SCRIPT = """
import logging, numpy as np
from netensemble.models.streams import uniforms
logging.basicConfig(level=logging.INFO)
print(uniforms(np.uint64(1), 3).tolist())
"""


def start(cache, script=SCRIPT, **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), **environment}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", script], env=environment, text=True, **pipes)


def finish(process):
    printed, notes = process.communicate()
    assert process.returncode == 0, notes
    return printed, notes


def test_eight_processes_on_an_empty_cache_compile_once(tmp_path):
    results = [finish(process) for process in [start(tmp_path) for _ in range(8)]]
    assert len({printed for printed, _ in results}) == 1
    assert sum("Compiling" in notes for _, notes in results) == 1
    # Below a file nothing can be written, even by root.
    (tmp_path / "file").touch()
    assert finish(start(tmp_path / "file" / "cache"))[0] == results[0][0]


def test_a_kernel_is_rebuilt_when_a_file_that_it_calls_changes(tmp_path):
    (tmp_path / "caller.py").write_text(
        "from netensemble.models.jit import kernel\n"
        "from netensemble.callee import number\n"
        "@kernel\ndef call():\n    return number()\n"
    )
    script = (
        f"import netensemble; netensemble.__path__.append({str(tmp_path)!r})\n"
        "from netensemble.caller import call; print(call())"
    )
    for number in "1", "22":
        (tmp_path / "callee.py").write_text(
            "from netensemble.models.jit import inlined\n"
            f"@inlined\ndef number():\n    return {number}\n"
        )
        assert finish(start(tmp_path / "cache", script))[0].strip() == number


def test_a_processor_without_wide_vectors_grows_the_same_networks(tmp_path):
    script = (
        "import hashlib, numpy as np, netensemble as ne\n"
        "xyz = np.random.default_rng(0).random((40, 3))\n"
        "grid = dict(rule=['matching', 'clustering_mean'], eta=[-7, -2], gamma=[-3, 0.3])\n"
        "grown = ne.generate(coordinates=xyz, n_edges=200, replicates=50, **grid)\n"
        "print(hashlib.sha256(grown.edges.values.tobytes()).hexdigest())"
    )
    native = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert finish(start(tmp_path, script, NUMBA_CPU_NAME="generic"))[0] == native
