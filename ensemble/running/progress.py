"""How far a run is."""

import sys
import time

from tqdm import tqdm

from netensemble.ensemble.notes import log

_LINE_SECONDS = 10.0  # between lines of progress in a log


class Progress:
    """A bar in a terminal or a notebook, and plain lines anywhere else."""

    def __init__(self, done: int, total: int, enabled: bool) -> None:
        self.done, self.first, self.total = done, done, total
        self.start = self.last_line = time.monotonic()
        self.last_done = done
        interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
        self.lines = enabled and not interactive
        self.bar = tqdm(
            total=total,
            initial=done,
            unit=" networks",
            unit_scale=total >= 1000,
            smoothing=0.05,
            disable=not (enabled and interactive),
        )

    def advance(self, n_networks: int) -> None:
        self.done += n_networks
        self.bar.update(n_networks)
        if time.monotonic() - self.last_line > _LINE_SECONDS:
            self._line(self.last_line, self.last_done)  # a wait in a queue soon drops out

    def _line(self, since: float, done_then: int) -> None:
        self.last_line, self.last_done = time.monotonic(), self.done
        if self.lines and self.done > done_then:
            rate = (self.done - done_then) / max(self.last_line - since, 1e-3)
            left = tqdm.format_interval((self.total - self.done) / rate)
            speed = f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}"
            log.info(f"{self.done:,} of {self.total:,} networks, {speed} a second, {left} left")

    def close(self) -> None:
        self._line(self.start, self.first)
        self.bar.close()
