from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from distributed import LocalCluster

import netensemble as ne
from netensemble.ensemble.demo import brain_shaped
from netensemble.ensemble.fit import candidates, regrowth
from netensemble.ensemble.fit.table import fit_table
from netensemble.ensemble.store.result import experiment_of

PLACES = brain_shaped(40)
QUICK = {"networks": 300, "replicates": 40, "progress": False}
ETA, GAMMA = {"start": -6, "stop": 0, "num": 13}, {"start": -0.5, "stop": 1, "num": 7}


def planted(n_edges=160, **model):
    model = {"rule": "matching", "eta": -2.5, "gamma": 0.3} | model
    return ne.generate(
        coordinates=PLACES, n_edges=n_edges, tag="planted", **model
    ).adjacency.values[0]


def swept(observed, store=None, model=None, **study):
    data = {"observed": observed, "coordinates": PLACES}
    model = {"rule": "matching", "eta": ETA, "gamma": GAMMA} | (model or {})
    return ne.run({"data": data, "model": model} | study, store, progress=False)


@pytest.fixture(scope="module")
def cohort():
    return {"a": planted(150), "b": planted(160, eta=-1.5), "c": planted(170, eta=-3.5)}


@pytest.fixture(scope="module")
def result(cohort, tmp_path_factory):
    store = tmp_path_factory.mktemp("fit") / "cohort.zarr"
    return swept(cohort, store, {"rule": ["spatial", "matching"]}, replicates=2)


@pytest.fixture(scope="module")
def fitted(result):
    return ne.fit(result, **QUICK)


def test_the_planted_rule_and_parameters_are_found(fitted):
    own = fitted.sel(rule="matching")
    assert (abs(own.eta - [-2.5, -1.5, -3.5]) < own.eta_high - own.eta_low).all()
    assert (own.eta_high - own.eta_low < 2).all()
    np.testing.assert_allclose(own.gamma, 0.3, atol=0.15)
    assert ((own.eta_low < own.eta) & (own.eta < own.eta_high)).all()
    assert not own.outside.any()
    assert fitted["rank"].values.tolist() == [2, 1]
    assert fitted.edge_count.values.tolist() == [150, 160, 170]
    assert fitted.gamma.sel(rule="spatial").isnull().all()
    assert all("description" in variable.attrs for variable in fitted.values())


def test_the_energy_is_that_of_fresh_networks_and_the_lowest_is_the_stored_one(
    fitted, result, cohort
):
    own = fitted.sel(rule="matching", subject="a")
    point = {"rule": "matching", "eta": own.eta.item(), "gamma": own.gamma.item()}
    again = ne.run(
        {
            "data": {"observed": cohort["a"], "coordinates": PLACES},
            "model": point,
            "replicates": 300,
        },
        progress=False,
    )
    assert own.energy == pytest.approx(
        again.energy.mean().item(), abs=3.5 * own.energy_sd.item() / 40**0.5
    )
    stored = ne.landscape(result).sel(rule="matching", subject="a")
    assert (
        own.energy_lowest == stored.min() == stored.sel(eta=own.eta_lowest, gamma=own.gamma_lowest)
    )


def test_a_fit_depends_on_no_other_subject_rule_or_worker(fitted, cohort):
    alone = ne.fit(swept(cohort["b"], replicates=2), workers=1, **QUICK)
    own = fitted.sel(rule="matching", subject="b")
    for name in ("eta", "gamma_low", "energy", "p_value", "edge_recovery", "quantiles"):
        np.testing.assert_array_equal(alone[name], own[name])
    assert "validation_energy" not in alone


def test_a_scheduler_gives_the_same_fit(result, fitted):
    closed = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with LocalCluster(n_workers=1, processes=False, **closed) as cluster:
        part = result.sel(rule="spatial", subject="b")
        remote = ne.fit(part, scheduler=cluster.scheduler_address, **QUICK)
    assert remote.eta == fitted.eta.sel(rule="spatial", subject="b")


def test_a_wave_is_fitted_for_each_subject_apart(cohort):
    model = {
        "rule": "spatial",
        "eta": -3,
        "gamma": None,
        "origin": 0,
        "sigma": 30,
        "lam": [0, 1, 2],
    }
    together = ne.fit(swept({name: cohort[name] for name in "ab"}, None, model), **QUICK)
    alone = ne.fit(swept(cohort["a"], None, model), **QUICK)
    assert together.lam.sel(subject="a").item() == alone.lam.item()


def test_a_held_out_subject_is_scored_at_the_others_parameters():
    pair = [planted(rule="spatial", eta=eta) for eta in (-5, -1)]
    fitted = ne.fit(swept(pair, None, {"rule": "spatial"}), **QUICK)
    at_the_others = {"rule": "spatial", "eta": fitted.eta[1].item(), "gamma": None}
    expected = swept(pair[0], None, at_the_others, replicates=200).energy.mean().item()
    assert fitted.validation_energy[0].item() == pytest.approx(expected, abs=0.04)
    assert (fitted.validation_energy > fitted.energy + 0.1).all()


def test_a_store_is_read_in_parts_without_changing_the_fit(result, fitted, monkeypatch):
    monkeypatch.setattr(candidates, "_CELLS_AT_ONCE", 1)
    assert ne.fit(result, **QUICK).identical(fitted)


def test_a_fit_is_kept_and_a_damaged_one_is_redone(result, capsys):
    part, loud = result.sel(rule="spatial", subject="c"), QUICK | {"progress": True}
    first = ne.fit(part, **loud)
    assert "Making 1 fit " in capsys.readouterr().err
    assert ne.fit(part, **loud).identical(first)
    assert not capsys.readouterr().err
    assert ne.fit(part, **QUICK | {"replicates": 41}).energy != first.energy
    newest = sorted(
        Path(result.attrs["store"] + ".fits").iterdir(), key=lambda p: p.stat().st_mtime
    )
    newest[-2].write_bytes(newest[-2].read_bytes()[:900])
    assert ne.fit(part, **loud).identical(first)
    assert "Making" in capsys.readouterr().err


def test_a_selection_narrows_or_fixes_a_parameter(result):
    part = ne.fit(result.sel(rule="matching", subject="c", gamma=0.25, eta=slice(-2, 0)), **QUICK)
    assert part.attrs["parameters"] == "eta"
    assert part.gamma == 0.25
    assert -2 <= part.eta_low <= part.eta <= part.eta_high < -1
    assert part.eta_at_edge
    point = ne.fit(result.sel(subject="a", eta=-2.5, gamma=0.25), **QUICK)
    assert point["rank"].values.tolist() == [2, 1]
    assert len(fit_table(point)) == 2


def test_another_rule_is_outside_and_is_not_regressed():
    fitted = ne.fit(
        swept(planted(rule="degree_product", eta=-1, gamma=1), None, {"rule": "spatial"}), **QUICK
    )
    assert fitted.outside
    assert not fitted.regressed


def test_a_cohorts_search_is_fitted(cohort):
    model = {"rule": ["matching", "spatial"]}
    result = swept(cohort, None, model, search={"rounds": 2, "points": 60})
    fitted = ne.fit(result.sel(subject=["c", "b"]), **QUICK)
    np.testing.assert_allclose(fitted.eta.sel(rule="matching"), [-3.5, -1.5], atol=0.9)
    assert fitted.gamma.sel(rule="spatial").isnull().all()


def test_distances_per_subject_give_each_its_own_fit(cohort):
    distance = np.linalg.norm(PLACES[:, None] - PLACES, axis=2)
    model = {"rule": "spatial", "eta": ETA}
    both = {"observed": [cohort["a"], cohort["b"]], "distance": [distance, distance**2]}
    one = {"observed": cohort["b"], "distance": distance**2}
    together, alone = (
        ne.fit(ne.run({"data": data, "model": model}, progress=False), **QUICK)
        for data in (both, one)
    )
    assert together.eta[1].item() == alone.eta.item()


def test_three_parameters_a_log_range_and_a_second_dimension():
    model = {
        "form": "additive",
        "affinity_transform": ["powerlaw", "exponential"],
        "eta": [-4, -2, 0],
        "gamma": [0.5, 1.5],
        "beta": {"start": 0.01, "stop": 10, "num": 4, "log": True},
    }
    result = swept(planted(), None, model, keep={"networks": "none"})
    sweep = candidates.Sweep(result, experiment_of(result))
    assert [span.logarithmic for span in sweep.candidates[0].ranges.values()] == [
        True,
        False,
        False,
    ]
    fitted = ne.fit(result, **QUICK)
    assert fitted.beta.dims == ("affinity_transform",)
    assert ((fitted.beta_low >= 0.01) & (fitted.beta_high <= 10)).all()


def test_diverged_points_never_win():
    model = {"rule": "spatial", "eta": -2, "loss": "weight", "omega": 1.0}
    weights = ne.generate(
        coordinates=PLACES, n_edges=60, alpha=0.01, tag="planted", **model
    ).weights
    with pytest.warns(ne.InputWarning, match="diverged"):
        result = swept(
            weights.values[0], None, model | {"gamma": None, "alpha": [0.001, 0.01, 0.1, 1, 10]}
        )
    fitted = ne.fit(result, **QUICK)
    assert 0.003 < fitted.alpha < 0.03
    assert fitted.diverged == 0
    hopeless = ne.fit(result.sel(alpha=[1, 10]), **QUICK)
    assert hopeless.alpha.isnull() & hopeless.energy.isnull() & ~hopeless.outside


def test_a_users_measure_must_be_passed_again():
    def two_steps(adjacency):
        return adjacency @ adjacency.sum(axis=1)

    result = swept(planted(), None, {"rule": "spatial"}, score={"ks": [two_steps, "edge_length"]})
    with pytest.raises(ne.InputError, match="two_steps"):
        ne.fit(result)
    fitted = ne.fit(result, functions=[two_steps], **QUICK)
    assert fitted.ks.criterion.values.tolist() == ["two_steps", "edge_length"]


def test_a_model_without_distances_is_fitted():
    model = {"kind": "watts_strogatz", "n_nodes": 80, "mean_degree": 6}
    observed = ne.generate(**model, rewiring=0.2, tag="planted").adjacency.values[0]
    study = {
        "data": {"observed": observed},
        "model": model | {"rewiring": {"start": 0, "stop": 1, "num": 11}},
        "score": {"ks": ["degree", "clustering"]},
    }
    fitted = ne.fit(ne.run(study, progress=False), **QUICK)
    assert fitted.rewiring == pytest.approx(0.2, abs=0.08)
    assert "edge_recovery" not in fitted


def test_each_purpose_grows_its_own_networks(result):
    sweep = candidates.Sweep(result, experiment_of(result))
    own = regrowth.Regrowth(regrowth.of_subject(sweep.experiment, 0), sweep.candidates[0])
    point = sweep.starts()[0][0].points[:1]
    grown = [next(own._grown(point, purpose)).graphs for purpose in ("search", "check")]
    grown.append(own.experiment.grow(own.candidate.values(point), np.arange(1)))
    assert len({graphs.edges.tobytes() for graphs in grown}) == 3


def test_an_unfinished_store_is_refused(tmp_path):
    study = {
        "data": {"observed": planted(), "coordinates": PLACES},
        "model": {"rule": "spatial", "eta": ETA},
    }
    ne.run(study, tmp_path / "half.zarr", part="2/2", progress=False)
    with pytest.raises(ne.InputError, match="unfinished") as refusal:
        ne.fit(tmp_path / "half.zarr")
    assert refusal.value.exit_status == 3


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda result: result.energy, {}, "not the result"),
        (lambda result: xr.Dataset(), {}, "not the result"),
        (lambda result: result.drop_vars("energy"), {}, "no energy"),
        (lambda result: result.sel(rule="spatial", drop=True), {}, "`rule`"),
        (lambda result: result.sel(eta=slice(5, 6)), {}, "empty"),
        (lambda result: result, {"replicates": 5}, "`replicates`"),
        (lambda result: result, {"networks": 1e3}, "`networks`"),
    ],
)
def test_bad_input_is_refused(result, change, options, message):
    with pytest.raises(ne.InputError, match=message):
        ne.fit(change(result), **options)
