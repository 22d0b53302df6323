"""The stages of a study: one for a grid, or a round each for the adaptive Voronoi search."""

from collections.abc import Iterator

import numpy as np

from netensemble.analysis import voronoi
from netensemble.ensemble.axes import rounded
from netensemble.ensemble.experiment import Experiment
from netensemble.ensemble.points import Grid, Points, setting_of
from netensemble.ensemble.store.group import Store
from netensemble.models.arrays import Floats
from netensemble.models.errors import InputError
from netensemble.models.model import Values
from netensemble.models.streams import network_keys


def first_stage(experiment: Experiment) -> tuple[Points, Grid]:
    if experiment.study.search is None:
        return experiment.expand()
    return _Search(experiment).next_round(None)


def later_stages(experiment: Experiment, store: Store) -> Iterator[tuple[Points, Grid]]:
    """Each has all the points so far. The one before it must be finished in `store` first."""
    if experiment.study.search is None:
        return
    search = _Search(experiment)
    points, grid = search.next_round(None)
    for _ in range(1, experiment.study.search.rounds):
        manifest = store.current()
        stored = store.points(manifest)
        rows = Points.joined([stored, points]).distinct()[1][len(stored) :]
        energy = store.variable(manifest, "energy").mean(axis=1)
        points, grid = search.next_round(energy[rows][grid.index])
        yield points, grid


class _Search:
    """One search for each combination of the dimensions that are not floats, subjects included."""

    def __init__(self, experiment: Experiment) -> None:
        assert experiment.study.search is not None
        self.experiment, self.n_points = experiment, experiment.study.search.points
        values = experiment.axes.values
        self.bounds = {
            name: (min(values[name]), max(values[name]))
            for name in experiment.axes.swept
            if isinstance(values[name][0], float)
        }
        if not self.bounds or any(low == high for low, high in self.bounds.values()):
            raise InputError(
                "A [search] needs a range for each parameter that it varies, such as "
                "eta = { start = -7, stop = 7 }. Give any other number as a single value."
            )
        self.coords = {k: x for k, x in experiment.coords.items() if k not in self.bounds}
        self.combinations = list(experiment.combinations())
        self.samples: list[Floats | None] = [None] * len(self.combinations)  # in the unit cube
        self.round = 0

    def next_round(self, energy: Floats | None) -> tuple[Points, Grid]:
        """`energy` is over the last round's grid."""
        n_samples = (self.round + 1) * self.n_points
        index = np.empty([*map(len, self.coords.values()), n_samples], np.int32)
        tables = []
        for number, (place, values) in enumerate(self.combinations):
            cell = tuple(place[name] for name in self.coords)
            tables.append(self._table(number, values, None if energy is None else energy[cell]))
            index[cell] = number * n_samples + np.arange(n_samples)
        self.round += 1
        points, moved = Points.joined(tables).distinct()
        coords = self.coords | {"sample": list(range(n_samples))}
        return points, Grid(coords, np.asarray(moved[index], np.int32))

    def _table(self, number: int, values: Values, energy: Floats | None) -> Points:
        study, earlier = self.experiment.study, self.samples[number]
        searched = sorted(self.bounds.keys() & values)
        setting = setting_of(values)
        # Like a network's key, it leaves out the subject: a search equals that subject's own.
        named = {name: x for name, x in setting.items() if name != "subject"}
        key = network_keys(study.seed, f"search {study.tag}", named, np.array([self.round]))[0]
        samples = voronoi.propose(earlier, energy, self.round, self.n_points, len(searched), key)
        self.samples[number] = samples = (
            samples if earlier is None else np.vstack([earlier, samples])
        )

        floats = {k: np.full(len(samples), x[0]) for k, x in values.items() if k not in setting}
        for name, unit in zip(searched, samples.T, strict=True):
            low, high = self.bounds[name]
            floats[name] = np.array(list(map(rounded, (low + (high - low) * unit).tolist())))
        return Points([setting], np.zeros(len(samples), np.int32), floats)
