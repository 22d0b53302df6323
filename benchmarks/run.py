"""Run benchmarks and print their figures as Markdown: python benchmarks/run.py [NAME ...]

With no name it runs `sweep`, the main job beside the GNM toolbox. The exit status is 1 if a figure
misses its target.
"""

import os
import sys
from importlib import import_module

# Figures are per core.
os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

if __name__ == "__main__":
    missed = False
    for name in sys.argv[1:] or ["sweep"]:
        module, _, function = name.partition(":")
        print(f"\n| `{name}` | measured | target |\n| --- | --- | --- |", flush=True)
        for figure in getattr(import_module(module), function or "measure")():
            print(figure, flush=True)
            missed |= figure.missed
    sys.exit(missed)
