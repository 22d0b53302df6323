"""The [data] table of a study: where the inputs are, and how to read and prepare them."""

import json
import os
import pickle
import re
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from netensemble.ensemble.validation import validated

SOURCES = ("observed", "distance", "coordinates")
READING = ("layout", "numbering", "decimal", "subject_axis")
CUTS = ("threshold", "density", "edge_count")


class Data(BaseModel):
    """Sources and their preparation. docs/inputs.md explains each key."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )

    observed: Any = Field(None, repr=False)
    distance: Any = Field(None, repr=False)
    coordinates: Any = Field(None, repr=False)
    distance_unit: str | None = None

    layout: Literal["matrix", "edges", "coordinates"] | None = None
    numbering: Literal["from_0", "from_1", "names"] | None = None
    decimal: Literal["point", "comma"] | None = None
    subject_axis: Literal["first", "last"] | None = None

    missing: Literal["drop"] | None = None
    negative: Literal["drop", "absolute"] | None = None
    directed: bool | None = None
    symmetrise: Literal["mean", "max", "min"] | None = None
    threshold: float | None = Field(None, ge=0)
    density: float | None = Field(None, gt=0, le=1)
    edge_count: int | None = Field(None, ge=1)
    consensus: int | None = Field(None, ge=1, strict=True)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        cuts = [key for key in CUTS if getattr(self, key) is not None]
        if len(cuts) > 1:
            raise ValueError(f"{' and '.join(cuts)} each say which edges to keep: give one of them")
        if self.directed and self.symmetrise:
            raise ValueError("symmetrise makes a network undirected: leave out `directed`")
        return self

    @classmethod
    def of(cls, **keys: Any) -> Self:
        """As `Data(**keys)`, but a bad key or value is an `InputError`."""
        return validated(cls, keys)

    def preparation(self) -> dict[str, Any]:
        """The reading and preparation keys that are set, as plain JSON."""
        return self.model_dump(exclude={*SOURCES, "distance_unit"}, exclude_none=True)

    def sources(self) -> dict[str, Any]:
        """The sources as plain JSON: paths as written, less credentials; "array" for objects."""
        given = {key: getattr(self, key) for key in SOURCES}
        return {key: describe_source(source) for key, source in given.items() if source is not None}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Data) and _same(vars(self), vars(other))


def _same(one: Any, other: Any) -> bool:
    """Equality that also holds for the arrays and graphs that a source may be."""
    if isinstance(one, dict) and isinstance(other, dict):
        return list(one) == list(other) and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, np.ndarray):
        return np.array_equal(one, other, equal_nan=one.dtype.kind == "f")
    if hasattr(one, "equals"):
        return bool(one.equals(other))
    return pickle.dumps(one) == pickle.dumps(other)


def describe_source(source: Any) -> Any:
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        return re.sub(r"(?<=://)[^/]*@|\?[^#]*", "", path) if "://" in path else path
    if isinstance(source, Mapping):
        return {str(name): describe_source(member) for name, member in source.items()}
    if isinstance(source, list | tuple) and any(isinstance(s, str | os.PathLike) for s in source):
        return [describe_source(member) for member in source]
    return "array"


def setting(key: str, value: str | float | bool) -> str:
    """The line that settles a doubt, as a study file, a Python call and a command spell it."""
    if isinstance(value, bool):
        flag = f"--{key}" if value else f"--un{key}"
        return f"`{key} = {json.dumps(value)}` ([data] table; Python: {key}={value}; or {flag})"
    flag = f"--{key.replace('_', '-')} {value}"
    return f"`{key} = {json.dumps(value)}` ([data] table or Python keyword; or {flag})"
