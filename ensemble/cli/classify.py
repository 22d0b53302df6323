"""`netensemble classify`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from netensemble.ensemble.cli.common import (
    AsJson,
    Coordinates,
    Distance,
    Overwrite,
    Scheduler,
    Seed,
    Workers,
    names_option,
    print_json,
    split_names,
)
from netensemble.ensemble.cli.input_options import with_input_options
from netensemble.models.errors import InputError, unknown


@with_input_options
def classify(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="The network; FILE#NAME picks a variable.")
    ],
    kinds: Annotated[
        list[str] | None, names_option("The candidate models. Default: all that apply.")
    ] = None,
    measures: Annotated[
        list[str] | None, names_option("The measures. Default: the paper's nine.")
    ] = None,
    parameters: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="A model parameter; may be repeated. `rule`, `eta` and `gamma` add a GNM.",
        ),
    ] = None,
    distance: Distance = None,
    coordinates: Coordinates = None,
    replicates: Annotated[int, typer.Option(help="Realizations of each model.")] = 100,
    seed: Seed = 0,
    sensitivity: Annotated[
        bool, typer.Option(help="Repeat under the method's other readings.")
    ] = True,
    store: Annotated[
        str | None, typer.Option(metavar="PATH", help="Keep the measures in this Zarr store.")
    ] = None,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the projection: PNG, PDF or SVG.")
    ] = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    *,
    preparation: dict[str, Any],
) -> None:
    """Say which model a network is most like, and whether it is like any of them."""
    from netensemble.analysis.classification_summary import summary
    from netensemble.analysis.landscape_plot import FIGURE_TYPES
    from netensemble.ensemble import classify as library
    from netensemble.ensemble.new_file import new_file

    if figure and figure.suffix.lower() not in FIGURE_TYPES:
        raise InputError(f"--figure {figure} must end in one of {', '.join(FIGURE_TYPES)}.")
    chosen = {"kinds": kinds, "measures": measures}
    lists = {key: split_names(x) for key, x in chosen.items() if x}
    with new_file(figure, overwrite) if figure else nullcontext() as scratch:
        result = library.classify(
            file,
            replicates=replicates,
            seed=seed,
            sensitivity=sensitivity,
            store=store,
            workers=workers,
            scheduler=scheduler,
            distance=distance,
            coordinates=coordinates,
            **lists,
            **preparation,
            **dict(map(_parameter, parameters or [])),
        )
        if scratch:
            from netensemble.analysis.classification_plots import projection_figure

            projection_figure(result).savefig(scratch, dpi=150)
    if as_json:
        print_json(_as_plain(result))
    else:
        print(summary(result))


def _parameter(text: str) -> tuple[str, Any]:
    import tomllib

    from netensemble.models.kinds import KINDS

    name, equals, value = map(str.strip, text.partition("="))
    if not equals:
        raise InputError(f"--set {text} has no value. Write NAME=VALUE, such as rewiring=0.2.")
    known = sorted({name for model in KINDS.values() for name in model.parameters} - {"directed"})
    if name not in known:
        raise unknown("model parameter", name, known)
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:  # a bare word, such as a rule or a path
        return name, value


def _as_plain(result: Any) -> dict[str, Any]:
    """All but the realizations, as tables within tables, by label."""

    def nested(array: Any) -> Any:
        if not array.dims or array.dims == ("canonical",):
            return array.values
        return {part[array.dims[0]].item(): nested(part) for part in array}

    variables = {name: nested(x) for name, x in result.items() if "replicate" not in x.dims}
    return {**variables, **result.attrs}
