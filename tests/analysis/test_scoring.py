from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import igraph as ig
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError

from netensemble.analysis.criteria import FINGERPRINT
from netensemble.analysis.ks import ks_distances, reference
from netensemble.analysis.measures import Measured
from netensemble.analysis.scoring import BINARY_KS, WEIGHTED_KS, Scorer, Scoring
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs

N = 30
POINTS = np.random.default_rng(0).uniform(0, 100, (N, 3))
DISTANCE = np.linalg.norm(POINTS - POINTS[:, None], axis=-1)
EVERYTHING = {
    "correlation": ["degree", "clustering"],
    "smoothing": 20,
    "fingerprint": True,
    "edge_recovery": True,
}


def random_graphs(*counts, seed=0, weighted=False):
    rng = np.random.default_rng(seed)
    edges = [rng.permutation(np.argwhere(np.tri(N, k=-1)))[:count] for count in counts]
    return Graphs.from_lists(N, edges, False, [rng.random(c) for c in counts] if weighted else None)


OURS = Measured(random_graphs(80, 120, 60, weighted=True), DISTANCE)
THEIRS = Measured(random_graphs(90, 70, seed=1, weighted=True), DISTANCE)


def scores(measured=OURS, unit=None, **table):
    return Scorer(Scoring(**table), THEIRS.graphs, DISTANCE, unit)(measured, [0, 1])


def slow_ks(x, y):
    def share(sample, value):
        return Fraction(int((sample <= value).sum()), len(sample))

    return float(max(abs(share(x, value) - share(y, value)) for value in [*x, *y]))


def ks(x, y):
    return ks_distances(np.array([x], float), np.array([len(x)]), reference(np.array(y, float)))[0]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.normal(size=n),
        lambda rng, n: rng.integers(-3, 4, n).astype(float),
        lambda rng, n: rng.lognormal(0, 60, n),
        lambda rng, n: rng.choice([-np.inf, -1e308, -1, 0, 5e-324, 2, 1e308, np.inf], n),
    ],
    ids=["smooth", "tied", "skewed", "extreme"],
)
def test_ks_is_the_exact_ratio(draw):
    rng = np.random.default_rng(0)
    for _ in range(60):
        x, y = (draw(rng, rng.choice([1, 2, 7, 50])) for _ in range(2))
        assert ks(x, y) == slow_ks(x, y)


def test_ties_are_relative():
    values = np.array([-5, 0, 1e-30, 1, 1e30])
    assert ks(values * (1 + 5e-10), values) == ks(values * (1 - 5e-10), values) == 0
    assert ks(values * (1 + 5e-9), values) == 0.2
    assert ks([0], [1e-300]) == 1


def test_ks_of_an_undefined_sample_is_nan():
    assert np.isnan([ks([], [1]), ks([1, np.nan], [1])]).all()


def test_a_relabelled_copy_scores_zero():
    edges = np.array(ig.Graph.Lattice([9, 11], circular=False).get_edgelist())
    copies = [np.random.default_rng(seed).permutation(99)[edges] for seed in range(5)]
    graphs = Graphs.from_lists(99, copies, False, [np.arange(len(edges)) % 3 + 1] * 5)
    scorer = Scorer(Scoring(ks=[*BINARY_KS[:3], *WEIGHTED_KS]), graphs[:1])
    assert not scorer(Measured(graphs), [0])["ks"].any()


def test_ks_criteria_and_energies():
    result = scores()
    for network, subject, column in np.ndindex(result["ks"].shape):
        x, y = OURS[BINARY_KS[column]][network], THEIRS[BINARY_KS[column]][subject]
        assert result["ks"][network, subject, column] == slow_ks(x[x >= 0], y[y >= 0])
    assert_array_equal(result["energy"], result["ks"].max(axis=2))
    assert_allclose(scores(combine="mean")["energy"], result["ks"].mean(axis=2))
    weighted = scores(combine={"degree": 2, "edge_length": 0.5})["energy"]
    assert_allclose(weighted, result["ks"] @ [2, 0, 0, 0.5])


def test_weighted_energy_ignores_the_scale_of_weights():
    assert Scoring().resolved(weighted=True).ks == WEIGHTED_KS
    graphs = THEIRS.graphs
    scaled = Measured(Graphs(N, graphs.edges, graphs.counts, False, graphs.weights * 1234.5))
    energy = scores(scaled, ks=WEIGHTED_KS)["energy"]
    assert_array_equal(energy > 0, [[False, True], [True, False]])


def test_diverged_networks_have_no_energy():
    graphs = random_graphs(80, 80, 80, weighted=True)
    graphs.weights[0, 3], graphs.weights[1] = np.inf, 0
    for names in WEIGHTED_KS, BINARY_KS:
        energy = scores(Measured(graphs, DISTANCE), ks=names)["energy"]
        assert_array_equal(np.isnan(energy).any(axis=1), [True, True, False])


@pytest.mark.parametrize("sigma", [None, 25])
def test_correlation(sigma):
    kernel = np.exp(-(DISTANCE**2) / (2 * sigma**2)) if sigma else np.eye(N)
    kernel /= kernel.sum(axis=1, keepdims=True)
    expected = np.corrcoef(kernel @ OURS["betweenness"][2], kernel @ THEIRS["betweenness"][1])[0, 1]
    table = {"correlation": ["degree", "betweenness"], "smoothing": sigma}
    result = scores(**table, combine={"betweenness_correlation": 3})
    assert result["correlation"][2, 1, 1] == pytest.approx(expected)
    assert result["energy"][2, 1] == pytest.approx(3 * (1 - expected) / 2)
    ring = Measured(Graphs.from_lists(N, [np.array(ig.Graph.Ring(N).get_edgelist())]), DISTANCE)
    constant = scores(ring, **table, fingerprint=True)
    assert np.isnan(constant["correlation"]).all() and np.isnan(constant["fingerprint"]).all()
    assert np.isfinite(constant["energy"]).all()


def test_fingerprint():
    ours, theirs = (np.corrcoef([m[name][1] for name in FINGERPRINT]) for m in (OURS, THEIRS))
    result = scores(ks=[], fingerprint=True)
    assert result["fingerprint"][1, 1] == pytest.approx(np.linalg.norm(ours - theirs, 2))
    assert_array_equal(result["energy"], result["fingerprint"])


@pytest.mark.parametrize("unit", ["mm", None])
def test_edge_recovery(unit):
    observed = np.triu(THEIRS.graphs.matrices()[1]) > 0
    lengths, found = DISTANCE[observed], OURS.graphs.matrices()[1][observed]
    low, high = (30, 90) if unit else np.quantile(lengths, [1 / 3, 2 / 3])
    classes = lengths > 0, lengths < low, (lengths >= low) & (lengths <= high), lengths > high
    result = scores(unit=unit, ks=[], edge_recovery=True)
    assert_allclose(result["edge_recovery"][1, 1], [found[chosen].mean() for chosen in classes])
    assert result["energy"][1, 1] == pytest.approx(1 - found.mean())


@pytest.mark.parametrize("directed", [(False, False), (False, True), (True, True)])
def test_edge_recovery_of_many_networks(directed):
    sparse = np.random.default_rng(0).random((601, *DISTANCE.shape)) < 0.02
    theirs, ours = map(Graphs.from_matrices, (sparse[:1], sparse[1:]), directed)
    scorer = Scorer(Scoring(ks=[], edge_recovery=True), theirs, DISTANCE)
    wired = ours.matrices() if all(directed) else ours.matrices() | ours.matrices().mT
    found = wired[:, *theirs.edges[0].T].mean(axis=1)
    assert_allclose(scorer(Measured(ours, DISTANCE), [0])["edge_recovery"][:, 0, 0], found)


def test_scores_match_their_description_in_any_batch_and_thread():
    scoring = Scoring(**EVERYTHING).resolved(weighted=False)
    scorer = Scorer(scoring, THEIRS.graphs, DISTANCE)
    whole = scorer(OURS, [0, 1])
    with ThreadPoolExecutor(3) as pool:
        singles = [Measured(OURS.graphs[at : at + 1], DISTANCE) for at in range(3)]
        alone = list(pool.map(scorer, singles, [[1]] * 3))
    assert whole.keys() == scoring.variables().keys()
    for name, labels in scoring.variables().items():
        assert whole[name].shape == (3, 2, *([len(labels[1])] if labels else []))
        assert_array_equal(whole[name][:, 1:], np.concatenate([each[name] for each in alone]))


def test_no_criteria_means_no_scores():
    assert Scoring(ks=[]).variables() == scores(ks=[]) == {}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"ks": ["degre"]}, "Did you mean 'degree'"),
        ({"ks": ["path_length"]}, "value per node or edge"),
        ({"correlation": ["edge_length"]}, "value per node,"),
        ({"combine": {"closeness": 1}}, "Unknown criterion"),
        ({"combine": {"degree": 0}}, "weight above 0"),
        ({"smoothing": 3}, "correlations only"),
        ({"ks": ["strength"]}, "observed network has none"),
        ({"ks": ["edge_length"]}, "no values on observed network 1"),
    ],
)
def test_impossible_scoring_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        Scorer(Scoring(**table), random_graphs(50, 0), DISTANCE)


@pytest.mark.parametrize("table", [{"kss": []}, {"combine": "sum"}, {"combine": {"degree": -1}}])
def test_a_malformed_table_is_refused(table):
    with pytest.raises(ValidationError):
        Scoring(**table)
