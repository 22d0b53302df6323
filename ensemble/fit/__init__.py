"""Fits a result's parameters to each subject.

candidates ─► regrowth, a Dask task per candidate and subject ─► variables ─► kept beside the store
"""

import os
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from netensemble.analysis.fitting.posterior import ROUNDS
from netensemble.analysis.mahalanobis import MIN_REALIZATIONS
from netensemble.ensemble.errors import RunError, Unfinished
from netensemble.ensemble.fit.candidates import Sweep
from netensemble.ensemble.fit.kept import KeptFit
from netensemble.ensemble.fit.variables import assembled
from netensemble.ensemble.fit.work import Work
from netensemble.ensemble.notes import announcing
from netensemble.ensemble.running.cluster import WAIT_SECONDS, Where
from netensemble.ensemble.store import result as stores
from netensemble.ensemble.store.group import Store, StoreLike
from netensemble.ensemble.user_functions import Functions
from netensemble.models.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

NETWORKS, REPLICATES = 1200, 100


def fit(
    result: xr.Dataset | StoreLike,
    *,
    networks: int = NETWORKS,
    replicates: int = REPLICATES,
    functions: Functions = None,
    workers: int | None = None,
    client: "Client | None" = None,
    scheduler: str | None = None,
    cluster: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Each swept float parameter with its 90% interval, per rule and subject, and the rules' ranks.

    `result` is a finished store, or what `run` or `open` returned, or a `.sel` of that. Read
    `outside` first: where it is true, the model does not make networks like the subject, and the
    estimate is only where it comes closest. Each variable has a `description`.

    Each fit grows `networks` fresh networks per parameter to find the estimate, then `replicates`
    more for its `energy` and `p_value`. Pass the study's own rules and measures as `functions`.
    The work goes where `run`'s would. A store's fit is kept beside it, and not done twice.
    """
    effort = checked_effort(networks, replicates)
    where, result = Where(workers, client, scheduler, cluster), finished(result)
    sweep = Sweep(result, stores.experiment_of(result, functions))
    starts, kept = sweep.starts(), None
    if "store" in result.attrs:
        labels = {name: x.values for name, x in sweep.energy.coords.items() if x.ndim < 2}
        selection = [sweep.energy.dims, sorted(labels.items()), list(map(asdict, sweep.candidates))]
        points = [[vars(start) for start in own] for own in starts]
        settings = [effort, selection, points]
        kept = KeptFit(Store(result.attrs["store"]), result.attrs["revision"], settings)
        if (fitted := kept.read()) is not None:
            return fitted
    with announcing(progress), threadpool_limits(1), where.connected() as connected:
        if scheduler:
            _await_workers(connected)
        rows = Work(sweep, connected, **effort).rows(starts, progress)
        fitted = assembled(sweep, rows, replicates).assign_attrs(effort)
    if kept:
        kept.write(fitted)
    return fitted


def checked_effort(networks: int = NETWORKS, replicates: int = REPLICATES) -> dict[str, int]:
    for name, count, least in (
        ("networks", networks, 50 * ROUNDS),
        ("replicates", replicates, MIN_REALIZATIONS),
    ):
        if not isinstance(count, int | np.integer) or count < least:
            raise InputError(f"`{name}` must be a whole number from {least}, not {count!r}.")
    return {"networks": int(networks), "replicates": int(replicates)}


def finished(result: xr.Dataset | StoreLike) -> xr.Dataset:
    """The opened result, if all of it is there and it has an energy."""
    if isinstance(result, str | os.PathLike):
        result = stores.open(result)
    if not isinstance(result, xr.Dataset) or "study" not in result.attrs:
        raise InputError("This is not the result of a study. Pass a store, or ne.open(store).")
    if "energy" not in result:
        raise InputError("This result has no energy to fit. Its study needs an `observed` network.")
    if store := result.attrs.get("store"):
        done, total = result.attrs["done"], result.attrs["total"]
        if done < total or not Store(store).manifest(result.attrs["revision"]).has_all_stages:
            left = f"{total - done:,} of {total:,} networks" if done < total else "search rounds"
            raise UnfinishedResult(
                f"{store} is unfinished: {left} are still to come. Run its study again first."
            )
    return result


class UnfinishedResult(InputError, RunError):
    """A fit of part of a sweep would depend on which blocks happened to finish."""

    exit_status = Unfinished.exit_status


def _await_workers(client: "Client") -> None:
    try:
        client.wait_for_workers(1, timeout=WAIT_SECONDS)
    except TimeoutError:
        raise RunError("The scheduler has no workers. Start some, then fit again.") from None
