"""Users' own rules and measures, which a study and a store know by name."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from netensemble.models.errors import InputError

Function = Callable[..., Any]
Functions = Function | Iterable[Function] | Mapping[str, Function] | None


def name_of(function: Function) -> str:
    """A `functools.partial`, or any other object that can be called, goes by its class."""
    return getattr(function, "__name__", type(function).__name__)


def listed(given: Any) -> list[Any]:
    """One name or function, or several, as a list."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def by_name(given: Functions) -> dict[str, Function]:
    if given is None or isinstance(given, Mapping):
        return dict(given or {})
    functions: dict[str, Function] = {}
    for function in listed(given):
        _add(functions, function)
    return functions


def _add(functions: dict[str, Function], function: Function) -> str:
    if not callable(function):
        raise InputError(f"`functions` takes the functions themselves, not {function!r:.80}.")
    if functions.setdefault(name := name_of(function), function) is not function:
        raise InputError(f"Two functions are named {name}. Define each with its own name.")
    return name


def name_functions(study: Mapping[str, Any]) -> dict[str, Any]:
    """Put each function's name in its place, and the function under `functions`."""
    functions = by_name(study.get("functions"))

    def named(value: Any) -> Any:
        if isinstance(value, list | tuple) and any(map(callable, value)):
            return [named(item) for item in value]
        if not callable(value):
            return value
        return _add(functions, value)

    tables = {
        table: {key: named(value) for key, value in study[table].items()}
        for table in ("model", "score", "keep")
        if isinstance(study.get(table), Mapping)
    }
    return {**study, **tables, "functions": functions}
