"""The options that read and prepare a network, for every command that takes a file."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

_PANEL = "Reading and preparing the network"
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "threshold": (float, "WEIGHT", "Keep the edges with at least this weight."),
    "density": (float, "SHARE", "Keep the strongest edges, up to this share of all pairs."),
    "edge_count": (int, "N", "Keep exactly this many of the strongest edges."),
    "consensus": (int, "N", "Reduce a cohort to the N edges that most subjects have."),
    "symmetrise": (str, "mean|max|min", "Join the two directions of each pair."),
    "directed": (bool, None, "How to read a single triangle or an edge list."),
    "negative": (str, "drop|absolute", "What to do with negative weights."),
    "missing": (str, "drop", "Read NaN, infinite and empty cells as no edge."),
    "layout": (str, "matrix|edges", "What a table holds, where both are possible."),
    "numbering": (str, "from_0|from_1|names", "What the numbers in an edge list mean."),
    "decimal": (str, "point|comma", "The decimal mark, where 1,234 is in doubt."),
    "subject_axis": (str, "first|last", "Where subjects lie in a stack as deep as it is wide."),
}


def with_input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options in place of its keyword parameter `preparation`.

    The command gets those that were set as a dict of [data] keys.
    """

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {key: arguments.pop(key, None) for key in _OPTIONS}
        command(**arguments, preparation={k: v for k, v in given.items() if v is not None})

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [parameter for name, parameter in own.items() if name != "preparation"]
    for key, (kind, metavar, text) in _OPTIONS.items():
        flag = f"--{key}/--un{key}" if kind is bool else f"--{key.replace('_', '-')}"
        option = typer.Option(flag, metavar=metavar, help=text, rich_help_panel=_PANEL)
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(key, keyword, default=None, annotation=annotation))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
