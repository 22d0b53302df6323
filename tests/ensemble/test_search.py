"""The adaptive search, through the runner."""

import numpy as np
import pytest
from reference import brains
from reference.stores import assert_same, files, run

import netensemble as ne
from netensemble.ensemble.experiment import Experiment

D = brains.distances(24)
COHORT = {"a": brains.network(D, 60), "b": brains.network(D, 50, 1)}
BOX = {"eta": {"start": -7, "stop": 7}, "gamma": {"start": -2, "stop": 2}}


def study(observed=COHORT["a"], rounds=3, points=60, **model):
    search = {"rounds": rounds, "points": points}
    return brains.study(observed, replicates=1, **BOX | model) | {"search": search}


def test_later_rounds_gather_where_the_energy_is_low(tmp_path):
    result = run(study(rounds=5, points=300), tmp_path / "s.zarr").load()
    assert result.energy.dims == ("rule", "sample", "replicate") and result.sizes["sample"] == 1500
    assert result.gamma.sel(rule="spatial").isnull().all()
    matching = result.sel(rule="matching", replicate=0)
    by_round = matching.energy.values.reshape(5, -1).mean(axis=1)
    assert (np.diff(by_round) < 0).all()
    last = matching.isel(sample=-1)
    again = ne.generate(distance=D, n_edges=60, rule="matching", eta=last.eta, gamma=last.gamma)
    np.testing.assert_array_equal(again.edges[0], last.edges)
    assert len(ne.plot_landscape(result).axes) == 3
    assert ne.plan(study(rounds=5, points=300)).networks == result.attrs["total"] == 3000


def test_three_parameters():
    result = run(study(rule="matching", form="additive", beta={"start": 0, "stop": 5}))
    assert result.beta.dims == ("sample",) and 0 <= result.beta.min() < result.beta.max() <= 5


def test_a_search_is_resumed_and_extended_to_the_same_result(tmp_path, monkeypatch):
    store, expected, grow, calls = tmp_path / "s.zarr", run(study(COHORT)), Experiment.grow, []

    def failing_in_round_two(self, values, replicates):
        calls.append(None)
        if len(calls) > 1:
            raise OSError("out of luck")
        return grow(self, values, replicates)

    smaller = study({"b": COHORT["b"]}, rounds=2, rule=["matching"])
    with monkeypatch.context() as patch, pytest.raises(ne.RunError):
        patch.setattr(Experiment, "grow", failing_in_round_two)
        run(smaller, store)
    assert (ne.status(store).done, ne.status(store).total) == (60, 120)
    run(smaller, store)
    assert_same(run(study(COHORT), store), expected)
    before = files(store)
    run(study(COHORT), store)
    assert files(store) == before
    alone = run(study(COHORT["b"]))
    np.testing.assert_array_equal(expected.energy.sel(subject="b"), alone.energy)
    with pytest.raises(ne.InputError, match="`eta`"):
        run(study(COHORT, eta={"start": -9, "stop": 7}), store)
