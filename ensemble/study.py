"""The study: what to grow, score and keep, as written in a TOML file or a dict."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from netensemble.analysis.scoring import Scoring
from netensemble.ensemble.inputs import Data
from netensemble.ensemble.toml_file import toml_file
from netensemble.ensemble.user_functions import name_functions
from netensemble.ensemble.validation import validated


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Keep(_Table):
    """The `[keep]` table: what the store holds beside the scores."""

    networks: Literal["edges", "dense", "none"] = "edges"
    measures: list[str] = []


class Search(_Table):
    """The `[search]` table: sample the ranges adaptively instead of on a grid."""

    method: Literal["voronoi"] = "voronoi"
    rounds: Annotated[int, Field(ge=1, le=100)] = 5
    points: Annotated[int, Field(ge=1, le=1_000_000)] = 2000


class Study(_Table):
    seed: Annotated[int, Field(ge=0)] = 0
    replicates: Annotated[int, Field(ge=1, le=10_000_000)] = 1
    tag: str = ""
    notes: dict[str, JsonValue] = {}
    data: Data = Data()
    model: dict[str, Any]
    score: Scoring = Scoring()
    keep: Keep = Keep()
    search: Search | None = None
    functions: dict[str, Callable[..., Any]] = {}  # users' own, by the names that stand above
    folder: Path = Path()  # that relative paths start from


StudyLike = str | os.PathLike[str] | Mapping[str, Any] | Study


def read_study(source: StudyLike) -> Study:
    if isinstance(source, Study):
        return source
    if isinstance(source, Mapping):
        return validated(Study, name_functions(source))
    path = Path(source).expanduser()
    with toml_file(path, "study file") as content:
        return validated(Study, content | {"folder": path.resolve().parent})
