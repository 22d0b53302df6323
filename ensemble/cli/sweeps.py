"""The commands that plan, run and watch a sweep."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import netensemble as ne
from netensemble.ensemble.cli.common import (
    AsJson,
    Cluster,
    Overwrite,
    Scheduler,
    Seed,
    StorePath,
    StudyFile,
    Workers,
    note,
    print_json,
)
from netensemble.ensemble.cli.sigterm import Terminated
from netensemble.ensemble.errors import Unfinished

STARTED = time.monotonic()  # before the slow imports, which count towards --max-time


def demo(
    folder: Annotated[Path, typer.Option(help="For the store and the plot.")] = Path(
        "netensemble-demo"
    ),
    seed: Seed = 0,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Plant η and γ in a made-up network, sweep, and recover them."""
    from netensemble.ensemble import demo

    outcome = demo.demo(folder, seed=seed, workers=workers)
    if as_json:
        return print_json(asdict(outcome))
    print(f"{'':8}{'planted':12}{'recovered':18}90% interval")
    print(f"{'rule':8}{outcome.planted['rule']:12}{outcome.recovered['rule']}")
    for name, (low, high) in outcome.intervals.items():
        planted, recovered = outcome.planted[name], outcome.recovered[name]
        print(f"{name:8}{planted:<12.2f}{recovered:<18.2f}{low:.2f} to {high:.2f}")
    print(f"Energy of fresh networks at these values: {outcome.recovered['energy']:.3f}")
    print(f"Plot: {outcome.plot}")


def plan(study: StudyFile, workers: Workers = None, as_json: AsJson = False) -> None:
    """Check a study, and estimate its networks, time, memory and disk."""
    estimate = ne.plan(study, workers=workers)
    if as_json:
        return print_json(asdict(estimate))
    note(estimate.inputs)
    print(estimate)


def run(
    study: StudyFile,
    store: Annotated[
        str | None, typer.Option(help="A path or URL. Default: the study's, ending in .zarr.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    cluster: Cluster = None,
    part: Annotated[
        str | None, typer.Option(metavar="I/N", help="Do share I of N, for a job array.")
    ] = None,
    max_time: Annotated[
        str | None, typer.Option(metavar="TIME", help="Stop within this time, such as 2h.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a study into a store. Run it again to resume it, or after adding to it."""
    from netensemble.ensemble.experiment import prepare
    from netensemble.ensemble.running.cluster import Where
    from netensemble.ensemble.running.runner import Options, execute
    from netensemble.ensemble.store.group import Store

    options = Options(Where(workers, None, scheduler, cluster), part, max_time, started=STARTED)
    target = Store(store or study.with_suffix(".zarr"))
    try:
        execute(prepare(study), target, options)
    except (Unfinished, Terminated):
        if target.latest():
            show_status(target.url, as_json)
        raise
    show_status(target.url, as_json)


def show_status(store: str, as_json: bool, verify: bool = False) -> int:
    found = ne.status(store, verify=verify)
    print_json(asdict(found)) if as_json else print(found)
    return int(found.exit_status)


def status(
    store: StorePath,
    verify: Annotated[
        bool, typer.Option("--verify", help="Read every chunk. The next run redoes damaged ones.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say how far a store is. Exits with 0 if done, 3 if unfinished and 1 if failed."""
    raise typer.Exit(show_status(store, as_json, verify))


def plot(
    store: StorePath,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .png, .pdf or .svg file.")
    ] = Path("landscape.png"),
    x: Annotated[str | None, typer.Option(help="The parameter along x.")] = None,
    y: Annotated[str | None, typer.Option(help="The parameter along y.")] = None,
    subject: Annotated[str | None, typer.Option(help="Default: the mean of all.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a store's energy landscape, with a panel per rule."""
    from netensemble.ensemble.new_file import new_file
    from netensemble.models.errors import unknown

    result = ne.open(store)
    if subject is not None:
        subjects = result["subject"].values.tolist() if "subject" in result.dims else []
        if subject not in subjects:
            raise unknown("subject", subject, subjects)
        result = result.sel(subject=subject)
    with new_file(output, overwrite) as scratch:
        ne.plot_landscape(result, scratch, x=x, y=y)
    print(output)
