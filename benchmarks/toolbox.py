"""The GNM toolbox as a peer. It pins old libraries, so it runs in an environment of its own.

That is `.toolbox` beside this file, made on first use, unless NETENSEMBLE_TOOLBOX_PYTHON names the
interpreter of another.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from harness import data_folder

_HERE = Path(__file__).resolve().parent
# One after the other: the two ask for different versions of setuptools.
_PACKAGES = ("torch==2.13.0", "GenerativeNetworkModels==1.0")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def python() -> Path:
    if given := os.environ.get("NETENSEMBLE_TOOLBOX_PYTHON"):
        return Path(given)
    folder = _HERE / ".toolbox"
    interpreter, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        print(f"Installing the GNM toolbox into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for package in _PACKAGES:
            install = [interpreter, "-m", "pip", "install", "--quiet", package]
            subprocess.run(install, check=True, stdout=sys.stderr)
        ready.touch()
    return interpreter


def run(connectome: str, **options: object) -> float:
    """Seconds per network on one CPU thread, with any options of `toolbox_script.py`."""
    data = data_folder() / "connectomes" / f"{connectome}.npz"
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [python(), "-I", _HERE / "toolbox_script.py", data, *flags]
    environment = os.environ | _ONE_THREAD | {"CUDA_VISIBLE_DEVICES": ""}
    printed = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    return float(json.loads(printed)["seconds"])
