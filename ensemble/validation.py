"""Checks a table of settings, and says what is wrong with it in one sentence."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from netensemble.models.errors import InputError, unknown

Table = TypeVar("Table", bound=BaseModel)


def validated(table: type[Table], content: Mapping[str, Any]) -> Table:
    """`content` as a pydantic table, or an error about the first thing wrong with it."""
    try:
        return table.model_validate(content)
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    problem, path = problems[0], []
    for part in problem["loc"]:
        path.append(str(part))
        if problem["type"] == "extra_forbidden" and part not in table.model_fields:
            known = [name for name in table.model_fields if name not in ("functions", "folder")]
            raise unknown(f"key under [{path[0]}]:" if path[1:] else "key", part, known)
        field = table.model_fields.get(str(part))
        kinds = (field.annotation, *getattr(field.annotation, "__args__", ())) if field else ()
        inner = [k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)]
        if not inner:
            break
        table = inner[0]  # type: ignore[assignment]
    if problem["type"] == "missing":
        raise InputError(f"`{'.'.join(path)}` is missing. Add it.")
    if isinstance(cause := problem.get("ctx", {}).get("error"), InputError):
        raise cause
    if cause:  # keys that contradict each other
        raise InputError(f"{cause}.")
    choices = [other["msg"] for other in problems if other["loc"][: len(path)] == tuple(path)]
    should = "; or ".join(dict.fromkeys(text.removeprefix("Input should be ") for text in choices))
    prefix = "It should be " if problem["msg"].startswith("Input should be") else ""
    raise InputError(f"`{'.'.join(path)}` is {problem['input']!r:.80}. {prefix}{should}.")
