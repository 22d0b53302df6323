"""Reads from a result what a fit starts from: each model's ranges, and its best stored points."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import xarray as xr

from netensemble.analysis.landscape import landscape
from netensemble.ensemble.axes import label
from netensemble.ensemble.chunks import SUBJECTS_PER_CHUNK
from netensemble.ensemble.experiment import Experiment
from netensemble.models.arrays import Floats
from netensemble.models.errors import InputError
from netensemble.models.model import Values

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Range:
    """The swept values of a float parameter, as the interval from 0 to 1."""

    low: float
    high: float
    logarithmic: bool
    step: float  # between stored points

    def to_unit(self, values: Floats) -> Floats:
        if self.logarithmic:
            return np.asarray(np.log(values / self.low) / np.log(self.high / self.low))
        return (values - self.low) / (self.high - self.low)

    def from_unit(self, unit: Floats) -> Floats:
        if self.logarithmic:
            values = self.low * (self.high / self.low) ** unit
        else:
            values = self.low + (self.high - self.low) * unit
        return np.clip(values, self.low, self.high)


@dataclass(frozen=True)
class Candidate:
    """One model, such as a rule, with the parameters that are to be fitted."""

    fixed: Values
    ranges: dict[str, Range]

    def values(self, points: Floats) -> Values:
        """For `Experiment.grow`, from (network, parameter) in the unit cube."""
        fixed = {
            name: np.repeat(x, len(points)) if isinstance(x, np.ndarray) else x
            for name, x in self.fixed.items()
        }
        spans = zip(self.ranges.items(), points.T, strict=True)
        return fixed | {name: span.from_unit(unit) for (name, span), unit in spans}


@dataclass(frozen=True)
class Start:
    """A subject's best stored points under a candidate, the best first. None may have an energy."""

    points: Floats  # (point, parameter), in the unit cube
    lowest: dict[str, float]  # the best one's parameters and energy


class Sweep:
    """A result, or a selection from one, as candidates and subjects."""

    def __init__(self, result: xr.Dataset, experiment: Experiment) -> None:
        self.experiment, self.energy = experiment, result["energy"]
        axes, cohort = experiment.axes, experiment.inputs.cohort
        for name in (*axes.swept, *["subject"] * cohort):
            if name not in self.energy.coords:
                raise InputError(
                    f"This result has lost its coordinate `{name}`. Select from it with .sel, "
                    "without drop=True, and leave reductions to the fit."
                )
        if not self.energy.size:
            raise InputError("This selection is empty. Select at least one point and subject.")
        floats = [name for name in axes.swept if isinstance(axes.values[name][0], float)]
        self.parameters = [name for name in floats if len(self._swept(name)) > 1]
        self.dims = [name for name in axes.swept if name in result.dims and name not in floats]
        self.shape = [self.energy.sizes[dim] for dim in self.dims]
        numbers = experiment.inputs.subject_numbers
        names = np.atleast_1d(self.energy["subject"]) if cohort else experiment.inputs.subjects
        if renamed := [str(name) for name in names if name not in numbers]:
            raise InputError(f"The study has no subject {renamed[0]}. Rename them after the fit.")
        self.subjects = [numbers[name] for name in names]
        self.candidates = list(self._candidates())

    def _swept(self, name: str) -> Floats:
        searched = self.experiment.study.search is not None
        return np.unique(
            self.experiment.axes.values[name] if searched else self.energy[name].values
        )

    def _candidates(self) -> Iterator[Candidate]:
        axes = self.experiment.axes
        chosen = [name for name in axes.swept if not isinstance(axes.values[name][0], float)]
        by_labels = {
            tuple(label(axes.values[name][place[name]]) for name in chosen): values
            for place, values in self.experiment.combinations(with_subjects=False)
        }
        for labels in product(*(np.atleast_1d(self.energy[name]).tolist() for name in chosen)):
            values = by_labels[labels]
            free = [name for name in self.parameters if name in values]
            fixed = {
                name: self._swept(name) if name in axes.swept and name not in chosen else x
                for name, x in values.items()
                if name not in free
            }
            yield Candidate(fixed, {name: self._range(name, len(free)) for name in sorted(free)})

    def _range(self, name: str, n_free: int) -> Range:
        swept = self._swept(name)
        if self.experiment.study.search:
            step = self.energy.sizes.get("sample", 1) ** (-1 / n_free)
            return Range(swept[0], swept[-1], False, step)
        logarithmic = len(swept) > 2 and swept[0] * swept[-1] > 0
        if logarithmic:  # if the values are spread more evenly on that scale
            linear, logs = np.diff(swept), np.abs(np.diff(np.log(np.abs(swept))))
            logarithmic = logs.std() / logs.mean() < 0.5 * linear.std() / linear.mean()
        return Range(swept[0], swept[-1], bool(logarithmic), 1 / (len(swept) - 1))

    def starts(self) -> list[list[Start]]:
        """By candidate, then subject. The store is read a few subjects at a time."""
        energy = self.energy
        if "subject" not in energy.dims:
            energy = energy.expand_dims("subject")
        cells = energy.size // len(self.subjects) // energy.sizes.get("replicate", 1)
        step = min(max(_CELLS_AT_ONCE // cells, 1), SUBJECTS_PER_CHUNK)
        starts: list[list[Start]] = [[] for _ in self.candidates]
        for first in range(0, len(self.subjects), step):
            part = landscape(energy.isel(subject=slice(first, first + step)))
            for own, candidate, place in zip(
                starts, self.candidates, np.ndindex(*self.shape), strict=True
            ):
                own += _best(part.isel(dict(zip(self.dims, place, strict=True))), candidate)
        return starts


def _best(energy: xr.DataArray, candidate: Candidate) -> Iterator[Start]:
    needed = {"subject", "sample", *candidate.ranges}
    energy = energy.isel({dim: 0 for dim in energy.dims if dim not in needed})
    energy = energy.transpose("subject", *sorted(map(str, set(energy.dims) - {"subject"})))

    def by_subject(values: xr.DataArray) -> Floats:
        spread = values.broadcast_like(energy).transpose(*energy.dims)
        return spread.values.reshape(len(energy), -1)

    columns = {name: by_subject(energy[name]) for name in candidate.ranges}
    for subject, row in enumerate(by_subject(energy)):
        count = min(np.clip(len(row) // 50, 4, 40), np.isfinite(row).sum())
        best = np.argsort(row, kind="stable")[:count]
        values = {name: column[subject, best] for name, column in columns.items()}
        points = [span.to_unit(values[name]) for name, span in candidate.ranges.items()]
        lowest = {
            name: float(x[0]) for name, x in (values | {"energy": row[best]}).items() if count
        }
        yield Start(np.reshape(points, (len(points), count)).T, lowest)
