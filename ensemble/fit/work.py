"""Hands the fits of a sweep to a Dask client, and collects their rows."""

import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import dask
import numpy as np

from netensemble.analysis.fitting.ranking import typical_of_others
from netensemble.ensemble.fit.candidates import Candidate, Start, Sweep
from netensemble.ensemble.fit.regrowth import Row, fit_one, of_subject, validate_one
from netensemble.ensemble.notes import log
from netensemble.ensemble.running.progress import Progress

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Work:
    sweep: Sweep
    client: "Client"
    networks: int
    replicates: int

    def rows(self, starts: list[list[Start]], show_progress: bool) -> list[Row]:
        """By candidate, then subject."""
        candidates, n_subjects = self.sweep.candidates, len(self.sweep.subjects)
        pairs = list(product(range(len(candidates)), range(n_subjects)))
        searched = [self.networks * len(candidate.ranges) for candidate in candidates]
        costs = [searched[number] + 2 * self.replicates for number, _ in pairs]
        total = sum(costs) + len(pairs) * self.replicates * (n_subjects > 1)
        log.info(
            f"Making {len(pairs):,} fit{'s' * (len(pairs) > 1)} from {total:,} fresh networks."
        )
        progress = Progress(0, total, show_progress)
        rows: list[Row] = [{} for _ in pairs]
        try:
            fits = [(candidates[c], s, starts[c][s], searched[c]) for c, s in pairs]
            for at, row in self._done(fit_one, fits):
                rows[at] = row
                progress.advance(costs[at])
            for at, row in self._done(validate_one, self._held_out(rows) * (n_subjects > 1)):
                rows[at] |= row
                progress.advance(self.replicates)
        finally:
            progress.close()
        return rows

    def _held_out(self, rows: list[Row]) -> list[tuple[Candidate, int, Any]]:
        n_subjects, tasks = len(self.sweep.subjects), []
        for number, candidate in enumerate(self.sweep.candidates):
            absent = np.full(len(candidate.ranges), np.nan)
            own = rows[number * n_subjects : (number + 1) * n_subjects]
            typical = typical_of_others(np.array([row.get("point", absent) for row in own]))
            tasks += [(candidate, subject, point) for subject, point in enumerate(typical)]
        return tasks

    def _done(self, task: Callable[..., Row], arguments: list[Any]) -> Iterator[tuple[int, Row]]:
        """Each task's number and row, as it finishes. Few are in flight: each holds inputs."""
        from distributed import as_completed

        running, numbers = as_completed(loop=self.client.loop), {}
        for number, (candidate, subject, *rest) in enumerate(arguments):
            own = of_subject(self.sweep.experiment, self.sweep.subjects[subject])
            call = partial(task, own, candidate, *rest, self.replicates)
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}):
                future = self.client.submit(call, key=f"fit-{uuid.uuid4().hex}")
            numbers[future.key] = number
            running.add(future)
            last = number == len(arguments) - 1
            while numbers and (
                last or len(numbers) >= 8 + 2 * sum(self.client.nthreads().values())
            ):
                finished = next(running)
                yield numbers.pop(finished.key), finished.result()
