"""Adding to a store."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from reference import brains
from reference.stores import assert_same, files, run

import netensemble as ne
from netensemble.ensemble.experiment import Experiment
from netensemble.ensemble.store import revise
from netensemble.ensemble.store.group import Store
from netensemble.ensemble.store.marks import unmark

D = brains.distances(24)
COHORT = {
    name: brains.network(D, count, count)
    for name, count in zip("bdac", [60, 50, 55, 70], strict=True)
}
KS = ["degree", "clustering", "betweenness", "edge_length"]


def cohort(names):
    return {name: COHORT[name] for name in names}


@pytest.fixture
def grown(monkeypatch):
    """How many networks each growth made, from now on."""
    counts, grow = [], Experiment.grow

    def counting(self, values, replicates):
        counts.append(len(replicates))
        return grow(self, values, replicates)

    monkeypatch.setattr(Experiment, "grow", counting)
    return counts


WAVE = {"lam": 1, "origin": 2, "sigma": 30}
ADDITIONS = {
    "replicates": ({}, {"replicates": 5}, 27),
    "values": ({}, {"eta": [-4, -3, -2.5, -2, -1], "gamma": [0.3, 0.2, 0.1]}, 22),
    "rules": (
        {"rule": "spatial", "gamma": None},
        {"rule": ["matching", "spatial"], "gamma": [0.1]},
        6,
    ),
    "values and replicates": ({}, {"eta": [-3, -2, -1, 0], "replicates": 3}, 18),
    "edge counts": ({"n_edges": 40}, {"n_edges": [40, 70]}, 18),
    "criteria": ({"score": {"ks": KS[2:]}}, {"score": {"ks": KS, "correlation": ["degree"]}}, 0),
    "measures": ({}, {"keep": {"measures": ["degree"], "networks": "dense"}}, 0),
    "networks": ({"keep": {"networks": "none"}}, {"keep": {}}, 18),
    "a smaller subject": ({"observed": cohort("bd")}, {"observed": cohort("abd")}, 0),
    "a larger subject": (
        {"observed": cohort("bd"), "keep": {"measures": ["edge_length", "degree"]}},
        {"observed": cohort("bcd")},
        18,
    ),
    "a subject of its own growth": (
        {"observed": cohort("bd"), **WAVE},
        {"observed": cohort("abd")},
        18,
    ),
}


@pytest.mark.parametrize(("first", "added", "n_grown"), ADDITIONS.values(), ids=ADDITIONS)
def test_only_new_work_runs_and_the_result_equals_a_fresh_run(
    tmp_path, small_blocks, grown, first, added, n_grown
):
    small_blocks(4)
    store, larger = tmp_path / "s.zarr", brains.study(**first | added)
    run(brains.study(**first), store)
    grown.clear()
    extended = run(larger, store)
    assert sum(grown) == n_grown
    assert_same(extended, run(larger))
    assert ne.status(store, verify=True).state == "done"
    before = files(store)
    run(larger, store)
    assert files(store) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "`seed` is 1 here and 0 there"),
        ({"replicates": 1}, "`replicates` is 1 here and 2 there"),
        (brains.study(eta=[-3, -2, 0]), "`eta` lacks -1.0"),
        (brains.study(offset=1e-5), "`offset` is new"),
        (brains.study(COHORT["a"]), "subject observed has other values"),
        (brains.study(distance=D * 2), "`distance` has other values"),
        (brains.study(start=np.zeros_like(D)), "`start` is new"),
        ({"score": {"ks": ["degree"]}}, "`ks` lacks clustering"),
        ({"score": {"combine": "mean"}}, "`combine`"),
        ({"keep": {"networks": "none"}}, "`networks`"),
        ({"search": {}}, "`search`"),
    ],
)
def test_anything_else_is_refused_with_what_differs(tmp_path, changes, message):
    store = tmp_path / "s.zarr"
    run(brains.study(), store)
    before = files(store)
    with pytest.raises(ne.InputError, match=f"another study: .*{message}"):
        run(brains.study() | changes, store)
    assert files(store) == before


def test_an_extension_cut_off_at_any_write_loses_nothing(tmp_path, monkeypatch, small_blocks):
    class Killed(BaseException):
        pass

    small_blocks(4)
    small = brains.study(cohort("bd"))
    large = brains.study(
        cohort("abcd"), eta=[-3, -2, -1, 0], replicates=3, keep={"measures": ["degree"]}
    )
    expected = {"small": run(small), "large": run(large)}
    require = Store.require
    for n_writes in range(1, 100, 2):
        store, calls = tmp_path / f"{n_writes}.zarr", []
        run(small, store)

        def dying(*arguments, calls=calls, n_writes=n_writes):
            calls.append(require(*arguments))
            if len(calls) == n_writes:
                raise Killed

        with monkeypatch.context() as patch:
            patch.setattr(Store, "require", dying)
            try:
                run(large, store)
                break
            except Killed:
                pass
        assert_same(ne.open(store), expected["small"])
        name, study = ("small", small) if n_writes % 4 == 1 else ("large", large)
        assert_same(run(study, store), expected[name])
        assert xr.open_zarr(store, consolidated=False).sizes["replicate"] == study["replicates"]
    assert n_writes > 10


def test_a_subject_that_is_not_yet_grown_for_reads_as_absent(tmp_path, small_blocks):
    small_blocks(4)
    store = tmp_path / "s.zarr"
    before = run(brains.study(cohort("bd")), store).load()
    half = run(brains.study(cohort("bcd")), store, part="1/2").load()
    np.testing.assert_array_equal(half.energy.sel(subject=["b", "d"]), before.energy)
    waiting = half.energy.sel(subject="c").isnull().values
    assert waiting.any() and not waiting.all() and half.attrs["done"] < half.attrs["total"]
    assert np.isnan(half.adjacency.sel(subject="c").values[waiting]).all()
    degrees = ne.measure(half, ["degree"]).degree.sel(subject="c")
    assert np.isnan(degrees.values[waiting]).all()


def test_scoring_later_equals_scoring_at_once(tmp_path, grown):
    store = tmp_path / "s.zarr"
    unscored = brains.study(n_edges=55) | {"data": {"distance": D}}
    larger = brains.study(
        cohort("bda"), n_edges=55, score={"ks": [*KS, "closeness"]}, keep={"measures": ["degree"]}
    )
    run(unscored, store)
    grown.clear()
    first = ne.rescore(store, cohort("bd"), progress=False).energy.load()
    result = ne.rescore(store, cohort("da"), ks=["closeness"], measures=["degree"], progress=False)
    assert not grown
    assert_same(result, run(larger))
    kept = xr.open_zarr(store, consolidated=False).energy
    assert float(kept.sel(subject="b").max()) == float(first.sel(subject="b").max())
    with pytest.raises(ne.InputError, match="another network named b"):
        ne.rescore(store, {"b": COHORT["c"]})


def test_a_lone_network_becomes_a_cohort(tmp_path):
    store = tmp_path / "s.zarr"
    alone = run(brains.study(COHORT["b"]), store).load()
    both = ne.rescore(store, COHORT["c"], progress=False)
    np.testing.assert_array_equal(both.energy.isel(subject=0), alone.energy)
    np.testing.assert_array_equal(
        both.energy.isel(subject=1), run(brains.study(COHORT["c"])).energy
    )


def test_inputs_derived_from_a_cohort_stay_as_first_computed(tmp_path):
    def study(**preparation):
        made = brains.study(str(tmp_path / "sub-*.npy"), start={"shared_by": 1.0})
        return made | {"data": made["data"] | preparation}

    for name in "bd":
        np.save(tmp_path / f"sub-{name}.npy", COHORT[name])
    each, consensus = (
        run(study(), tmp_path / "e.zarr").load(),
        run(study(consensus=40), tmp_path / "c.zarr").load(),
    )
    np.save(tmp_path / "sub-a.npy", COHORT["a"])
    extended = run(study(), tmp_path / "e.zarr")
    assert extended.subject.values.tolist() == ["sub-a", "sub-b", "sub-d"]
    assert_same(extended.isel(subject=[1, 2]), each)
    assert_same(run(study(consensus=40), tmp_path / "c.zarr"), consensus)


def test_other_streams_can_be_scored_but_not_grown(tmp_path, monkeypatch):
    store = tmp_path / "s.zarr"
    run(brains.study(), store)
    monkeypatch.setattr(revise, "STREAM_VERSION", 2)
    with pytest.raises(ne.InputError, match="streams of version 1"):
        run(brains.study(replicates=3), store)
    assert ne.rescore(store, measures=["degree"], progress=False).degree.notnull().all()


def test_new_subjects_are_told_apart_by_their_weights_and_keep_their_names(tmp_path):
    store = tmp_path / "s.zarr"
    weighted = np.array([COHORT["b"] * (D + shift) for shift in range(4)])
    run(brains.study(weighted[:2]), store)
    assert ne.rescore(store, weighted[1:], progress=False).subject.values.tolist() == list("0123")
    with pytest.raises(ne.InputError, match="another network named 0"):
        ne.rescore(store, {"0": weighted[3]})
    (tmp_path / "sub-04").mkdir()
    np.save(tmp_path / "sub-04" / "sc.npy", COHORT["a"])
    assert ne.rescore(store, tmp_path / "sub-04" / "sc.npy", progress=False).subject[-1] == "sub-04"


def test_new_subjects_take_the_stores_nodes_and_distances(tmp_path):
    store, lone = tmp_path / "s.zarr", COHORT["b"].copy()
    lone[-1] = lone[:, -1] = 0  # so that an edge list does not mention the last node
    np.savetxt(tmp_path / "lone.edges", np.argwhere(np.triu(lone)), "%d")
    run(brains.study(cohort("b")), store)
    with pytest.raises(ne.InputError, match="leave out `distance`"):
        ne.rescore(store, COHORT["a"], distance=2 * D)
    result = ne.rescore(store, tmp_path / "lone.edges", ks="closeness", progress=False)
    both = {"b": COHORT["b"], "lone": lone}
    assert_same(result, run(brains.study(both, score={"ks": [*KS, "closeness"]})))
    with pytest.raises(ne.InputError, match="path or URL, not a Dataset"):
        ne.rescore(result, measures="degree")


def test_a_consensus_takes_new_subjects(tmp_path):
    for name in "bd":
        np.save(tmp_path / f"sub-{name}.npy", COHORT[name])
    store, study = tmp_path / "s.zarr", brains.study(str(tmp_path / "sub-*.npy"))
    study["data"]["consensus"] = 40
    alone = run(study, store).energy.load()
    more = ne.rescore(store, cohort("a"), progress=False)
    np.testing.assert_array_equal(more.energy.sel(subject="consensus"), alone)
    own = run(brains.study(COHORT["a"])).energy
    np.testing.assert_array_equal(more.energy.sel(subject="a"), own)
    assert_same(run(study, store), more)


def test_a_study_still_finishes_its_store_after_a_rescore(tmp_path, small_blocks, grown):
    small_blocks(4)
    store, study = tmp_path / "s.zarr", brains.study(cohort("bd"))
    run(study, store)
    ne.rescore(store, cohort("c"), progress=False)
    expected = ne.rescore(store, ks=["closeness"], measures=["degree"], progress=False).load()
    before = files(store)
    for same in study, brains.study(cohort("bdc")):
        assert_same(run(same, store), expected)
    assert files(store) == before

    unmark(Store(store), Store(store).current(), (0, 0))
    grown.clear()
    assert_same(run(study, store), expected)
    assert sum(grown) == 4 and ne.status(store).state == "done"
    with pytest.raises(ne.InputError, match=r"`ks` lacks closeness.*subject c is missing"):
        run(study | {"replicates": 3}, store)


def test_what_a_study_file_added_cannot_be_taken_back_out(tmp_path):
    store = tmp_path / "s.zarr"
    run(brains.study(cohort("bd")), store)
    ne.rescore(store, measures=["degree"], progress=False)
    run(brains.study(cohort("abd"), keep={"measures": ["degree"]}), store)
    with pytest.raises(ne.InputError, match="subject a is missing"):
        run(brains.study(cohort("bd")), store)


def test_a_unit_and_labels_that_come_later_are_used(tmp_path):
    store, study = tmp_path / "s.zarr", brains.study()
    run(study, store)
    names = [f"area {number}" for number in range(len(D))]
    for more in {"distance_unit": "mm"}, {"distance": pd.DataFrame(D, names, names)}:
        study = study | {"data": study["data"] | more, "score": {"edge_recovery": True}}
        assert_same(run(study, store), run(study))


def test_subjects_are_prepared_as_the_first_that_were_scored(tmp_path):
    store = tmp_path / "s.zarr"
    run(brains.study(n_edges=40) | {"data": {"distance": D}}, store)
    ne.rescore(store, {"b": COHORT["b"] * D}, edge_count=40, progress=False)
    result = ne.rescore(store, {"c": COHORT["c"] * D}, progress=False)
    study = brains.study({name: COHORT[name] * D for name in "bc"}, n_edges=40)
    study["data"]["edge_count"] = 40
    assert_same(result, run(study))


def test_a_weighted_subject_joins_binary_ones(tmp_path):
    store, weighted = tmp_path / "s.zarr", {"a": COHORT["a"] * D}
    run(brains.study(cohort("bd")), store)
    result = ne.rescore(store, weighted, progress=False)
    assert_same(result, run(brains.study(cohort("bd") | weighted)))


def test_a_faulty_rule_leaves_no_store_to_refuse_the_mended_one(tmp_path):
    def own(adjacency):
        return adjacency[:3]

    with pytest.raises(ne.InputError, match="own must return shape"):
        run(brains.study(rule=own), tmp_path / "a.zarr")
    assert not (tmp_path / "a.zarr").exists()


def test_a_model_that_cannot_share_networks_is_refused_as_such(tmp_path):
    run(brains.study(), tmp_path / "a.zarr")
    more = {"kind": ["gnm", "erdos_renyi"], "n_nodes": 24, "mean_degree": 4}
    with pytest.raises(ne.InputError, match="its networks serve all subjects"):
        run(brains.study(**more), tmp_path / "a.zarr")
