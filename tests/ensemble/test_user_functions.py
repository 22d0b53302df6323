"""Users' functions go by one name, wherever they are passed."""

from functools import partial

import numpy as np
import pytest
from reference import brains
from reference.stores import run

import netensemble as ne

QUICK = {"networks": 300, "replicates": 20, "progress": False}


def walks(adjacency, length):
    return np.linalg.matrix_power(adjacency, length)


def test_a_function_without_a_name_can_be_passed_again(tmp_path):
    store, rule = tmp_path / "s.zarr", partial(walks, length=2)
    result = run(brains.study(rule=rule, gamma=0.3), store)
    assert list(ne.measure(result, rule)) == [result.rule.item()] == ["partial"]
    assert "degree" in ne.rescore(store, measures="degree", functions=[rule], progress=False)
    assert ne.fit(store, functions=rule, **QUICK).eta.notnull()
    assert ne.report(store, tmp_path / "r.html", functions=iter([rule]), **QUICK).exists()
    with pytest.raises(ne.InputError, match="the functions themselves"):
        ne.fit(store, functions=["partial"])


def test_no_stored_measure_takes_a_name_that_a_result_needs(tmp_path):
    score = {"correlation": ["degree"], "edge_recovery": True, "fingerprint": True}
    study = brains.study([brains.network(brains.distances(24), n) for n in (50, 60)], score=score)
    result = run(study)
    for name in {*result.variables, *result.dims} - {"kind", *study["model"]}:
        own = {"keep": {"measures": [name]}, "functions": {name: np.sum}}
        with pytest.raises(ne.InputError, match=f"cannot be named {name}"):
            run(study | own, tmp_path / "s.zarr")
