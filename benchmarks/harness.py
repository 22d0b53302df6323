"""What every benchmark shares: the data folder, a timer, and a figure with its target."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return bool(too_low or (self.at_most is not None and self.value > self.at_most))

    def __str__(self) -> str:
        bounds = {"≥": self.at_least, "≤": self.at_most}
        target = ", ".join(f"{sign} {at:,g}" for sign, at in bounds.items() if at is not None)
        value = f"{self.value:,.0f}" if self.value >= 1000 else f"{self.value:.3g}"
        return f"| {self.name} | {value} {self.unit} | {target}{' MISSED' * self.missed} |"


def data_folder() -> Path:
    if "NETENSEMBLE_DATA" not in os.environ:
        raise SystemExit("Set NETENSEMBLE_DATA to the folder of real networks.")
    return Path(os.environ["NETENSEMBLE_DATA"]).resolve()


def connectome(name: str) -> dict[str, np.ndarray]:
    return dict(np.load(data_folder() / "connectomes" / f"{name}.npz"))


def seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time of `job`, after one call that compiles and warms it."""
    job()
    return float(np.median([once(job) for _ in range(repeats)]))


def once(job: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    """The seconds of one call, for a job that is long or cannot be repeated."""
    start = clock()
    job()
    return clock() - start
