"""Reads a study's `[model]` table: which values each parameter takes, and which are dimensions."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import xarray as xr
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from netensemble.ensemble.validation import validated
from netensemble.models.errors import InputError, unknown
from netensemble.models.kinds import KINDS
from netensemble.models.model import Matrix, Parameter

MAX_POINTS = 20_000_000


@dataclass(frozen=True)
class Axes:
    values: dict[str, list[Any]]  # of each parameter that was given, as plain JSON
    swept: tuple[str, ...]  # those given as a list or a range, in the order written
    sources: dict[str, Any]  # of the parameters that are matrices

    def record(self) -> dict[str, Any]:
        """A `[model]` table that gives these values again, without the matrices."""
        return {
            name: {"values": values} if name in self.swept else values[0]
            for name, values in self.values.items()
        }


class _Range(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    start: float
    stop: float
    num: int | None = Field(None, ge=1, le=MAX_POINTS)
    log: bool = False


def read_axes(table: Mapping[str, Any], *, searched: bool = False) -> Axes:
    """`searched` says that ranges are bounds for a search, and need no `num`."""
    table = {name: value for name, value in table.items() if value is not None}
    table.setdefault("kind", "gnm")
    parameters = {"kind": Parameter(str)}
    for kind in _values("kind", parameters["kind"], table["kind"], False)[0]:
        if kind not in KINDS:
            raise unknown("kind", kind, KINDS)
        parameters |= KINDS[kind].parameters

    values, swept, sources = {}, [], {}
    for name, given in table.items():
        if name not in parameters:
            raise unknown("model parameter", name, parameters)
        if parameters[name].type is Matrix:
            sources[name] = given
            continue
        values[name], is_dimension = _values(name, parameters[name], given, searched)
        if is_dimension:
            swept.append(name)

    for name in values:
        other, needed = parameters[name].only_with or (name, values[name][0])
        if needed not in values.get(other, []):
            raise InputError(f"`{name}` has no effect without {other} = {json.dumps(needed)}.")
    if (n_points := math.prod(len(values[name]) for name in swept)) > MAX_POINTS:
        raise InputError(
            f"The grid over {', '.join(swept)} has {n_points:,} points, and the limit is "
            f"{MAX_POINTS:,}. Use fewer values, or an adaptive [search]."
        )
    return Axes(values, tuple(swept), sources)


def _values(name: str, parameter: Parameter, given: Any, searched: bool) -> tuple[list[Any], bool]:
    given = _plain(given)
    if isinstance(given, Mapping) and {"start", "stop", "num"} & given.keys():
        several = _spaced(name, given, searched)
    elif isinstance(given, Mapping) and given.keys() == {"values"}:
        several = given["values"] if isinstance(given["values"], list) else [given["values"]]
    else:
        try:
            return [_one(name, parameter, given)], False
        except InputError:
            if not isinstance(given, list):
                raise
            several = given
    values = [_one(name, parameter, value) for value in several]
    if not values:
        raise InputError(f"`{name}` is an empty list. Give it at least one value.")
    seen = set()
    for value in values:
        if (key := label(value)) in seen:
            raise InputError(f"`{name}` has the value {key} twice. For more, raise `replicates`.")
        seen.add(key)
    return values, True


def label(value: Any) -> Any:
    """A value as it stands in a coordinate: a list or a table becomes its JSON text."""
    return json.dumps(value, sort_keys=True) if isinstance(value, list | dict) else value


def _plain(given: Any) -> Any:
    if isinstance(given, np.float32):
        return float(str(given))  # the number that was meant: 0.3, not 0.300000012
    if isinstance(given, xr.DataArray):
        return _plain(given.values)
    if isinstance(given, np.ndarray) and given.ndim == 0:
        return _plain(given[()])
    if isinstance(given, np.ndarray | list | tuple | range):
        return [_plain(item) for item in given]
    if isinstance(given, Mapping):
        return {key: _plain(item) for key, item in given.items()}
    return given.item() if isinstance(given, np.generic) else given


def _spaced(name: str, given: Mapping[str, Any], searched: bool) -> list[Any]:
    if "step" in given:
        raise InputError(f"The range of `{name}` takes `num`, the number of values, not `step`.")
    try:
        span = validated(_Range, given)
    except InputError as error:
        raise InputError(f"In the range of `{name}`: {error}") from None
    if span.num is None and not searched:
        raise InputError(f"The range of `{name}` needs `num`, the number of values.")
    if span.log and (searched or not span.start * span.stop > 0):
        raise InputError(f"A `log` range of `{name}` must be a grid's, and must not reach 0.")
    spacing = np.geomspace if span.log else np.linspace
    values = spacing(span.start, span.stop, span.num or 2)
    if not span.log:  # 12 digits of a rounding error are still not 0
        values[abs(values) < 1e-14 * abs(values).max()] = 0
    return [rounded(value) for value in values.tolist()]


def rounded(value: float) -> float:
    """To 12 significant digits, so that two ranges agree on the points they share."""
    return float(f"{value:.12g}") + 0.0


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _one(name: str, parameter: Parameter, given: Any) -> Any:
    if isinstance(given, bool) and parameter.type is not bool:
        raise InputError(f"`{name}` cannot be {json.dumps(given)}.")
    try:
        value = _adapter(parameter.type).validate_python(given)
    except ValidationError as error:
        raise InputError(f"`{name}` is {given!r:.80}. {error.errors()[0]['msg']}.") from None
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"`{name}` must be a finite number, not {value}.")
    return _canonical(name, value)


def _canonical(name: str, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_canonical(name, item) for item in value]
    if isinstance(value, dict):
        return {key: _canonical(name, item) for key, item in sorted(value.items())}
    if isinstance(value, float):
        if math.isnan(value) or value == -math.inf:
            raise InputError(f"`{name}` cannot hold {value}.")
        return None if value == math.inf else rounded(value)  # JSON has no infinity
    return value
