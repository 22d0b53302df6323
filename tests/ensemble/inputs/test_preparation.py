"""Cleaning, thresholds, cohorts, labels and a model's arrays."""

import itertools
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import netensemble as ne
from netensemble.ensemble.inputs import Data, Inputs, load, load_matrix

NAMES = list("abcdef")


def weighted(seed, n=6, share=0.6):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.random((n, n)) * (rng.random((n, n)) < share), 1)
    return upper + upper.T


def prepared(observed, undirected=False, **keys):
    inputs = load(Data(observed=observed, **keys), undirected=undirected)
    matrices = inputs.observed.matrices(weighted=True)
    return matrices if inputs.cohort else matrices[0]


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("seed", range(8))
def test_cleaning_and_symmetrising_follow_their_formulas(seed, form):
    rng = np.random.default_rng(seed)
    raw = rng.choice([0, 0, 0, np.nan, np.inf, -2, 0.5, 1, 3], (8, 8)) * (1 - np.eye(8) + 1e-300)
    np.fill_diagonal(raw, 0)
    for negative, how in itertools.product(["drop", "absolute"], [None, "mean", "max", "min"]):
        clean = np.where(np.isfinite(raw), raw, 0)
        clean = np.abs(clean) if negative == "absolute" else clean.clip(0)
        expected = getattr(np, how)([clean, clean.T], axis=0) if how else clean
        keys = {"missing": "drop", "negative": negative, "symmetrise": how}
        assert np.array_equal(prepared(form(raw), **keys), expected)


def test_direction():
    one_way = np.array([[0, 1, 1], [1, 0, 0], [0, 1, 0]])
    assert load(Data(observed=one_way)).observed.directed
    with pytest.raises(ne.InputError, match=r'row 1, column 3 is 1.*symmetrise = "mean"'):
        prepared(one_way, undirected=True)
    assert load(Data(observed=one_way, symmetrise="mean")).observed.weights is None
    both = weighted(0)
    assert load(Data(observed=both, directed=True)).observed.counts == np.count_nonzero(both)
    assert not load(Data(observed=both + np.triu(both) * 1e-12)).observed.directed
    for half in (np.triu(both), np.tril(both)):
        assert np.array_equal(prepared(half, undirected=True), both)
        assert np.array_equal(prepared(half, symmetrise="mean"), both)
        assert np.array_equal(prepared(half), half)
        assert "directed = false" in load(Data(observed=half)).describe()
    with pytest.raises(ne.InputError, match=r"\[0\] is symmetric, but .*\[1\] is not"):
        prepared([one_way + one_way.T, one_way])


def test_the_diagonal_is_dropped_with_one_warning_and_inputs_are_untouched():
    stack = np.stack([weighted(0), weighted(1)]) + np.eye(6)
    stack.flags.writeable = False
    with pytest.warns(ne.InputWarning, match="12 non-zero entries on the diagonal") as told:
        assert np.array_equal(prepared(stack), stack - np.eye(6))
    assert len(told) == 1


@pytest.mark.parametrize("directed", [False, True])
def test_thresholds_keep_the_strongest(directed):
    full = np.random.default_rng(0).random((20, 20)) * (1 - np.eye(20))
    full = full if directed else full + full.T
    with pytest.raises(ne.InputError, match=r"100% of all pairs.*density = 0.1"):
        prepared(full)
    cut = np.sort(full.ravel())[-38]
    for keys in [{"density": 0.1}, {"edge_count": 38 if directed else 19}, {"threshold": cut}]:
        assert np.array_equal(prepared(full, **keys), full * (full >= cut))
    assert np.array_equal(prepared(ne.read(full, threshold=0)), full)


def test_ties():
    tied = 1 - np.eye(4)
    with pytest.raises(ne.InputError, match="equally strong"):
        prepared(tied, edge_count=3)
    tied[2, 3] = tied[3, 2] = 2
    inputs = load(Data(observed=tied, edge_count=3))
    assert inputs.observed.edges[0].tolist() == [[0, 1], [0, 2], [2, 3]]
    assert "node order" in inputs.describe()
    with pytest.raises(ne.InputError, match="asks for 7 edges"):
        prepared(tied, edge_count=7)


@pytest.mark.parametrize("seed", range(4))
def test_consensus_and_shared_start(seed):
    stack = np.stack([weighted(10 * seed + at, 9) for at in range(5)])
    holders = (stack > 0).sum(axis=0)
    means = stack.sum(axis=0) / holders.clip(1)
    ranked = sorted(itertools.combinations(range(9), 2), key=lambda p: (-holders[p], -means[p]))
    inputs = load(Data(observed=stack, consensus=20))
    assert (inputs.cohort, inputs.subjects) == (False, ("consensus",))
    assert list(map(tuple, inputs.observed.edges[0])) == sorted(ranked[:20])
    assert inputs.observed.weights[0] == pytest.approx([means[p] for p in sorted(ranked[:20])])
    for each in (inputs, load(Data(observed=stack))):
        assert np.array_equal(load_matrix("start", {"shared_by": 0.8}, Path(), each), holders >= 4)


def test_a_start_edge_need_be_in_one_subject_only():
    first, second = np.zeros((2, 4, 4))
    first[0, 1] = first[1, 0] = second[1, 2] = second[2, 1] = 1
    inputs = load(Data(observed=[first, second]))
    assert np.array_equal(load_matrix("start", first, Path(), inputs), first)
    with pytest.raises(ne.InputError, match="4 of the edges of `start` are not in any subject's"):
        load_matrix("start", 1 - np.eye(4), Path(), inputs)


def test_inputs_are_matched_by_label():
    def frame(values, order):
        return pd.DataFrame(values, NAMES, NAMES).loc[order, order]

    network, other, xyz = weighted(0), weighted(1), np.random.default_rng(0).random((6, 3))
    distance, turned = weighted(2, share=1), list("cafebd")
    places = pd.DataFrame(xyz, NAMES, list("xyz")).loc[NAMES[::-1]]
    observed = [frame(network, NAMES), frame(other, turned)]
    inputs = load(Data(observed=observed, distance=frame(distance, turned), coordinates=places))
    assert inputs.labels == tuple(NAMES)
    assert np.array_equal(inputs.observed.matrices(weighted=True), [network, other])
    assert np.array_equal(inputs.distance, distance)
    assert np.array_equal(inputs.coordinates, xyz)
    similarity = load_matrix("similarity", frame(distance - 0.5, turned), Path(), inputs)
    assert np.array_equal(similarity, distance - 0.5)
    renamed = frame(distance, NAMES).rename(index={"b": "x"}, columns={"b": "x"})
    with pytest.raises(ne.InputError, match="only in `observed`: 'b'; only in `distance`: 'x'"):
        load(Data(observed=observed[0], distance=renamed))
    assert load(Data(observed=network, distance=renamed)).labels[1] == "x"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"distance": 1 - np.eye(5)}, "`distance` has 5 nodes, but `observed` has 6"),
        ({"distance": np.eye(6) - 1}, "cannot be negative"),
        ({"distance": np.where(np.eye(6), 0, np.nan)}, "nan at row 1, column 2"),
        ({"distance": np.arange(36.0).reshape(6, 6) * (1 - np.eye(6))}, "Make it symmetric"),
        ({"distance": np.ones((6, 3))}, "6 × 3, but a square matrix"),
        ({"distance": [1 - np.eye(6)] * 2}, "2 matrices for 1 observed"),
        ({"coordinates": np.ones((6, 6))}, "x, y, z"),
        ({"consensus": 3}, "needs a cohort"),
        ({"threshold": 9}, "leaves no edge"),
        ({"densty": 0.1}, "Did you mean 'density'"),
        ({"density": 10}, "`density` is 10.*less than or equal to 1"),
        ({"density": 0.1, "threshold": 1}, "give one of them"),
        ({"distance": "nowhere.csv"}, "nowhere.csv was not found"),
    ],
)
def test_bad_input(keys, message):
    with pytest.raises(ne.InputError, match=message):
        load(Data.of(observed=weighted(0), **keys))


def test_a_model_s_arrays():
    inputs = load(Data(distance=np.triu(weighted(0, share=1))))
    assert np.array_equal(inputs.distance, weighted(0, share=1))
    steps = np.stack([weighted(seed) for seed in range(3)])
    assert np.array_equal(load_matrix("heterochrony", steps, Path(), inputs), steps)
    with pytest.raises(ne.InputError, match="must be one matrix"):
        load_matrix("similarity", steps, Path(), inputs)
    with pytest.raises(ne.InputError, match="has 4 nodes, but `distance` has 6"):
        load_matrix("start", weighted(0, 4), Path(), inputs)


def save_cohort(folder, pattern, numbers):
    for number in numbers:
        path = folder / pattern.format(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, weighted(number, share=1))


@pytest.mark.parametrize(
    ("saved", "source", "name"),
    [
        ("a/sub-{}.txt", "a", "sub-{}"),
        ("a/sub-{}.txt", "a\\*.txt", "sub-{}"),
        ("sub-{}/dwi/sc.txt", "sub-*/dwi/sc.txt", "sub-{}"),
        ("sub-{0}/dwi/sub-{0}_sc.txt", "sub-*/dwi/*_sc.txt", "sub-{}_sc"),
    ],
)
def test_subjects_keep_their_names_as_a_cohort_grows(tmp_path, saved, source, name):
    tmp_path /= "odd [name] #1"
    for numbers in ([10], [2, 10]):
        save_cohort(tmp_path, saved, numbers)
        inputs = load(Data(observed=source), tmp_path)
        assert inputs.cohort
        assert inputs.subjects == tuple(map(name.format, numbers))
        assert np.array_equal(inputs.observed.matrices(True)[-1], weighted(10, share=1))


def test_each_subject_gets_its_own_distances(tmp_path):
    save_cohort(tmp_path, "s{}_counts.txt", [1, 2])
    save_cohort(tmp_path, "s{}_lengths.txt", [1, 2])
    save_cohort(tmp_path, "s{}_other.txt", [1, 3])
    inputs = load(
        Data(observed=["s2_counts.txt", "s1_counts.txt"], distance="*_lengths.txt"), tmp_path
    )
    assert np.array_equal(inputs.distance, inputs.observed.matrices(weighted=True))
    with pytest.raises(ne.InputError, match="cannot be paired"):
        load(Data(observed="*_counts.txt", distance="*_other.txt"), tmp_path)


def test_data_and_inputs_travel():
    data = Data(observed=weighted(0), distance="https://me:secret@host/d.csv?key=1", density=0.2)
    assert pickle.loads(pickle.dumps(data)) == data != data.model_copy(update={"density": 0.3})
    assert data.sources() == {"observed": "array", "distance": "https://host/d.csv"}
    assert data.preparation() == {"density": 0.2}
    inputs = load(Data(observed=weighted(0)))
    assert pickle.loads(pickle.dumps(inputs)).describe() == inputs.describe() != Inputs().describe()
