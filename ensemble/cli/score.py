"""The `score` command."""

from typing import Annotated, Any

import typer

import netensemble as ne
from netensemble.ensemble.cli.common import (
    AsJson,
    Scheduler,
    StorePath,
    Workers,
    names_option,
    split_names,
)
from netensemble.ensemble.cli.input_options import with_input_options
from netensemble.ensemble.cli.sweeps import show_status


@with_input_options
def score(
    store: StorePath,
    observed: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="New subjects' networks.")
    ] = None,
    ks: Annotated[list[str] | None, names_option("Add KS criteria.")] = None,
    correlation: Annotated[list[str] | None, names_option("Add nodal correlations.")] = None,
    measure: Annotated[list[str] | None, names_option("Add measurement cubes.")] = None,
    fingerprint: Annotated[
        bool, typer.Option("--fingerprint", help="Add the fingerprint dissimilarity.")
    ] = False,
    edge_recovery: Annotated[
        bool, typer.Option("--edge-recovery", help="Add the edge recovery.")
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    *,
    preparation: dict[str, Any],
) -> None:
    """Score a store's networks against new subjects or criteria, or add measures to it."""
    flags: dict[str, Any] = {"fingerprint": fingerprint, "edge_recovery": edge_recovery}
    ne.rescore(
        store,
        observed[0] if observed and len(observed) == 1 else observed,
        ks=split_names(ks),
        correlation=split_names(correlation),
        measures=split_names(measure),
        workers=workers,
        scheduler=scheduler,
        **{name: wanted for name, wanted in flags.items() if wanted},
        **preparation,
    )
    show_status(store, as_json)
