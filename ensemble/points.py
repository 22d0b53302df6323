"""Parameter points as a table, and the grid that indexes it."""

import json
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from netensemble.models.arrays import Array, Floats, Ints
from netensemble.models.errors import InputWarning
from netensemble.models.model import Values, runs

# The values in effect that are not floats, `kind` among them. With a `subject`, its networks are
# grown for that subject alone.
Setting = dict[str, Any]


def setting_of(values: Values) -> Setting:
    return {name: x for name, x in values.items() if not isinstance(x, np.ndarray)}


@dataclass(frozen=True)
class Points:
    settings: list[Setting]
    setting: Ints  # (point,): an index into `settings`
    floats: dict[str, Floats]  # (point,); NaN where the parameter has no effect

    def __len__(self) -> int:
        return len(self.setting)

    def __getitem__(self, rows: slice | Array) -> Self:
        floats = {name: column[rows] for name, column in self.floats.items()}
        return type(self)(self.settings, self.setting[rows], floats)

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        """One table after another. The first keeps its settings' numbers."""
        numbers: dict[str, int] = {}
        setting = []
        for table in tables:
            texts = [json.dumps(values, sort_keys=True) for values in table.settings]
            renumbered = np.array([numbers.setdefault(text, len(numbers)) for text in texts])
            setting.append(renumbered[table.setting])
        floats = {
            name: np.concatenate([t.floats.get(name, np.full(len(t), np.nan)) for t in tables])
            for name in dict.fromkeys(name for table in tables for name in table.floats)
        }
        settings = [json.loads(text) for text in numbers]
        return cls(settings, np.concatenate(setting).astype(np.int32), floats)

    def distinct(self) -> tuple[Self, Ints]:
        """The table without repeats, in order of first appearance, and where each row went."""
        frame = pd.DataFrame({"setting": self.setting, **self.floats})
        rows = frame.groupby(list(frame), sort=False, dropna=False).ngroup().to_numpy()
        _, first, rows = np.unique(rows, return_index=True, return_inverse=True)
        order = np.argsort(first)
        return self[first[order]], np.argsort(order)[rows]

    def by_setting(self, n_replicates: int = 1) -> Iterator[tuple[slice, Values]]:
        """Each run of points with one setting, and its values with a float for each network."""
        for rows in runs(self.setting):
            floats = {
                name: np.repeat(column[rows], n_replicates)
                for name, column in self.floats.items()
                if not np.isnan(column[rows.start])
            }
            yield rows, self.settings[self.setting[rows.start]] | floats

    def describe(self) -> str:
        """The values in this table, in a line."""
        parts = []
        for _, values in self.by_setting():
            spans = {
                name: " to ".join(dict.fromkeys(f"{end:g}" for end in (x.min(), x.max())))
                if isinstance(x, np.ndarray)
                else x
                for name, x in values.items()
            }
            parts.append(", ".join(f"{name} = {span}" for name, span in spans.items()))
        return "; ".join(parts)


@dataclass(frozen=True)
class Grid:
    """The dimensions of a result, and the point in each cell. Cells may share a point."""

    coords: dict[str, list[Any]]
    index: Ints


def warn_of_divergence(points: Points, diverged: Array) -> None:
    """`diverged` says of each point whether any of its networks did."""
    if diverged.any():
        warnings.warn(
            f"Weights diverged or all reached zero at {diverged.sum():,} of {len(points):,} points "
            f"({points[diverged].describe():.400}). These networks have state 2 and no energy. "
            "A smaller `alpha` or an upper weight bound avoids this.",
            InputWarning,
            stacklevel=3,
        )
