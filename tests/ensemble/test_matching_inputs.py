"""Networks, labels and subjects that are given apart must be matched rightly, or refused."""

import numpy as np
import pandas as pd
import pytest
from reference import brains
from reference.stores import run

import netensemble as ne

D = brains.distances(24)
A = brains.network(D, 60)
NAMES = [f"area {letter}" for letter in "qwertyuiopasdfghjklzxcvb"]
SHUFFLE = np.random.default_rng(0).permutation(24)


def labelled(matrix):
    return pd.DataFrame(matrix, NAMES, NAMES)


def test_wiring_probabilities_match_nodes_by_label():
    model = {"rule": "matching", "eta": -2, "gamma": 0.3}
    shuffled = labelled(D).iloc[SHUFFLE, SHUFFLE]
    np.testing.assert_allclose(
        ne.wiring_probabilities(labelled(A), distance=shuffled, **model),
        ne.wiring_probabilities(A, distance=D, **model),
    )


@pytest.mark.parametrize("nodes", [SHUFFLE, slice(12)])
@pytest.mark.parametrize("label", [labelled, np.asarray])
def test_a_result_with_other_nodes_than_its_edges_is_refused(tmp_path, nodes, label):
    changed = run(brains.study(label(A), label(D))).isel(source=nodes, target=nodes)
    for use in ne.measure, lambda x: ne.score(x, A), lambda x: ne.export(x, tmp_path / "x.npy"):
        with pytest.raises(ne.InputError, match="cut from this result or reordered"):
            use(changed)


def test_a_cohorts_networks_are_not_scored_against_other_subjects(tmp_path):
    cohort = np.array([brains.network(D, count) for count in (50, 60, 70)])
    result = run(brains.study(cohort[:2]), tmp_path / "s.zarr")
    np.testing.assert_array_equal(ne.score(tmp_path / "s.zarr", cohort[:2]).energy, result.energy)
    with pytest.raises(ne.InputError, match=r"ne\.rescore"):
        ne.score(result, cohort[1:])
    with pytest.raises(ne.InputError, match="no subject a"):
        ne.fit(result.assign_coords(subject=["a", "b"]))


def test_a_result_in_place_of_a_matrix_says_what_to_give():
    grown = ne.generate(distance=D, n_edges=60, rule="spatial", eta=-2)
    with pytest.raises(ne.InputError, match=r"\.adjacency"):
        ne.classify(grown.isel(replicate=0))
    with pytest.raises(ne.InputError, match="whole result"):
        ne.measure(grown.edges, "degree")
