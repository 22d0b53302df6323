"""The sampler against exact probabilities."""

from itertools import product

import numpy as np
import pytest
from reference import brains, gnm
from scipy import stats

import netensemble as ne
from netensemble.models import batches, proposals, simd, wave, wiring
from netensemble.models.jit import kernel
from netensemble.models.rules import RULES

N = 19  # more than one vector of lanes, and not a whole number of them
D = brains.distances(N)
PAIRS = np.triu_indices(N, 1)
NUMBER = np.zeros((N, N), int)
NUMBER[PAIRS] = np.arange(len(PAIRS[0]))
TRANSFORMS = ["powerlaw", "exponential"]
CORNERS = [(-7, -7), (-7, 7), (7, -7), (7, 7), (-2, 0.3)]
SIMILARITY = np.corrcoef(np.random.default_rng(1).normal(size=(N, 8)))
FRAMES = np.random.default_rng(2).random((60, N, N)) ** 3
FRAMES = FRAMES + FRAMES.transpose(0, 2, 1)
LEVEL = 1e-5  # of each test; seeds are fixed, and there are some hundreds of tests


def assert_follows_the_formula(replicates=100, n_edges=60, frames=None, **parameters):
    """Where each drawn pair ranks among its step's exact probabilities must be uniform."""
    edges = ne.generate(distance=D, n_edges=n_edges, replicates=replicates, **parameters).edges
    A, rows, ranks = np.zeros((replicates, N, N)), np.arange(replicates), []
    jitter = np.random.default_rng(0)
    n_start = int(parameters["start"].sum() // 2) if "start" in parameters else 0
    for step, (i, j) in enumerate(edges.values.transpose(1, 2, 0)):
        if step >= n_start:
            H = None if frames is None else frames[step - n_start]
            stages = parameters.get("growing_distance", [D])
            distance = stages[(step - n_start) * len(stages) // (n_edges - n_start)]
            p = gnm.probabilities(A, H, distance=distance, **parameters)
            own = p[rows, NUMBER[i, j]][:, None]
            assert own.min() > 1e-10
            ranks.append(
                (p * (p < own)).sum(1) + jitter.random(replicates) * (p * (p == own)).sum(1)
            )
        A[rows, i, j] = A[rows, j, i] = 1
    assert stats.kstest(np.ravel(ranks), "uniform").pvalue > LEVEL


def assert_second_edge_is_exact(replicates=150_000, frames=(None, None), **parameters):
    """After an edge has made rows stale, each pair's count must fit its probability."""
    start = brains.network(D, 45)
    grown = ne.generate(distance=D, start=start, n_edges=47, replicates=replicates, **parameters)
    after = np.repeat(start[None], len(PAIRS[0]), axis=0)
    after[NUMBER[PAIRS], *PAIRS] = after[NUMBER[PAIRS], *PAIRS[::-1]] = 1
    first = gnm.probabilities(start[None], frames[0], distance=D, **parameters)[0]
    second = first @ gnm.probabilities(after, frames[1], distance=D, **parameters)
    for step, exact in (45, first), (46, second):
        counts = np.bincount(NUMBER[*grown.edges.values[:, step].T], minlength=len(exact))
        assert counts[exact == 0].sum() == 0
        rare = exact * replicates < 10
        counts, exact = (np.append(x[~rare], x[rare].sum()) for x in (counts, exact * replicates))
        statistic = ((counts - exact) ** 2 / np.maximum(exact, 1)).sum()
        assert stats.chi2.sf(statistic, len(counts) - 1) > LEVEL


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("of_distance", "of_affinity"), list(product(TRANSFORMS, TRANSFORMS)))
def test_every_rule_and_transform_at_the_corners(rule, of_distance, of_affinity):
    transforms = {"distance_transform": of_distance, "affinity_transform": of_affinity}
    for eta, gamma in CORNERS:
        assert_follows_the_formula(40, rule=rule, eta=eta, gamma=gamma, **transforms)


@pytest.mark.parametrize("rule", RULES)
def test_counts_fit_each_pairs_probability(rule):
    assert_second_edge_is_exact(rule=rule, eta=-1.5, gamma=0.4)


@pytest.mark.parametrize("rule", ["matching", "degree_product", "clustering_difference"])
@pytest.mark.parametrize(("eta", "gamma"), [(-1, -80), (-300, 80), (0, 0), (-2, 3000), (-1e7, 1)])
def test_weights_beyond_the_range_of_a_float(rule, eta, gamma):
    assert_follows_the_formula(10, rule=rule, eta=eta, gamma=gamma)


def test_growth_to_the_complete_network_from_a_start():
    start = brains.network(D, 20)
    assert_follows_the_formula(30, len(PAIRS[0]), rule="matching", eta=-7, gamma=7, start=start)


@pytest.mark.parametrize(
    "rule", ["spatial", "matching_dice", "degree_min", "clustering_difference"]
)
@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("form", [{}, {"form": "additive", "beta": 2.5, "delta": 0.4}])
@pytest.mark.parametrize("timing", [None, "given", "wave"])
def test_all_factors_combine(rule, transform, form, timing):
    names = ("distance", "affinity", "similarity", "heterochrony")
    parameters = {f"{name}_transform": transform for name in names} | form
    parameters |= {"rule": rule, "similarity": SIMILARITY, "similarity_shift": 1}
    for sign, size in (1, 1), (-1, 7):
        values = {"eta": -sign * size, "gamma": sign * size * 0.8, "zeta": sign * size}
        frames = None
        if timing == "given":
            values, frames = values | {"lam": sign * size, "heterochrony": FRAMES}, FRAMES
        elif timing == "wave":
            wave = {"origin": 3, "sigma": 15, "cumulative": sign > 0}
            values, frames = values | wave | {"lam": sign * size}, gnm.wave(D[3], 15, 60, sign > 0)
        assert_follows_the_formula(40, frames=frames, **parameters, **values)


@pytest.mark.parametrize("gamma", [0.5, -0.2, 0])
def test_additive_counts_fit(gamma):
    extra = {"similarity": SIMILARITY, "similarity_shift": 1, "zeta": 2, "delta": 0.5}
    assert_second_edge_is_exact(
        rule="matching", eta=-2, gamma=gamma, form="additive", beta=1.5, **extra
    )


@pytest.mark.parametrize("lam", [1.5, -0.7])
def test_heterochronous_counts_fit(lam):
    plain = {"rule": "matching", "eta": -2, "gamma": 0.2, "lam": lam}
    assert_second_edge_is_exact(frames=FRAMES, heterochrony=FRAMES, **plain)
    assert_second_edge_is_exact(frames=gnm.wave(D[0], 40, 2), origin=0, sigma=40, **plain)


@pytest.mark.parametrize("cumulative", [False, True])
@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("sigma", [1e-200, 0.3, 15, 1e200])
def test_a_wave_in_the_kernel_is_the_wave_of_the_formula(cumulative, transform, sigma):
    point = {"origin": 3, "cumulative": cumulative, "heterochrony_transform": transform}
    with np.errstate(over="ignore"):
        frames = gnm.wave(D[3] / np.sqrt(sigma), np.sqrt(sigma), 60, cumulative)
    exact = np.log2(frames + 1e-6) if transform == "powerlaw" else frames / np.log(2)
    ours = wave.wave_of(point | {"offset": 1e-6}, {"distance": D}, 60, 32)
    pairs, extremes = np.empty(N), np.empty((2, 32), np.float32)
    for first, last in (0, 59), (0, 0), (8, 15), (32, 59), (59, 59):
        wave_values(ours, float(sigma), first, last, pairs, extremes)
        np.testing.assert_allclose(pairs, exact[first, 7], atol=1e-11)
        nodes = exact[first : last + 1].diagonal(0, 1, 2)
        np.testing.assert_allclose(extremes[:, :N], [nodes.max(0), nodes.min(0)], 2e-7, 1e-11)


@kernel
def wave_values(ours, sigma, first, last, pairs, extremes):
    for node in range(len(pairs)):
        pairs[node] = wave.pair_log(ours, sigma, first, 7, node)
    wave.fill_extremes(ours, sigma, first, last, False, extremes[0])
    wave.fill_extremes(ours, sigma, first, last, True, extremes[1])


@pytest.mark.parametrize("timing", [{}, {"lam": 2, "heterochrony": FRAMES}])
def test_terms_divided_by_their_sums(timing):
    model = {"rule": "matching", "eta": -3, "gamma": 2, "form": "additive", "normalization": "sum"}
    model |= {"beta": 0.7, "similarity": SIMILARITY, "similarity_shift": 1, "zeta": 5, "delta": 2}
    assert_follows_the_formula(frames=timing.get("heterochrony"), **model, **timing)
    if not timing:
        assert_second_edge_is_exact(**model)


@pytest.mark.parametrize(
    "more", [{}, {"form": "additive", "beta": 1}, {"lam": 2, "heterochrony": FRAMES}]
)
def test_distances_that_grow(more):
    stages = np.array([brains.distances(N, seed) for seed in range(7)])
    model = {"rule": "matching", "eta": -4, "gamma": 0.3, "start": brains.network(D, 10), **more}
    assert_follows_the_formula(frames=more.get("heterochrony"), growing_distance=stages, **model)


def test_the_communicability_rule():
    assert_follows_the_formula(30, rule="communicability", eta=-2, gamma=0.5)


def test_a_users_rule_is_drawn_exactly():
    def own_matching(A):
        return gnm.affinity(A, "matching")

    parameters = {"distance": D, "eta": -2, "gamma": 0.3}
    start = brains.network(D, 30)
    grown = ne.generate(rule=own_matching, start=start, n_edges=31, replicates=1500, **parameters)
    exact = gnm.probabilities(start[None], rule="matching", **parameters)[0]
    drawn = NUMBER[*grown.edges.values[:, -1].T]
    ranks = np.cumsum(exact)[drawn] - exact[drawn] * np.random.default_rng(0).random(len(drawn))
    assert stats.kstest(ranks, "uniform").pvalue > LEVEL


def test_ordinary_parameters_never_need_the_quadratic_path(monkeypatch):
    monkeypatch.delattr(wiring.Wiring, "finish")
    grid = {"eta": [-80, -7, 0, 7], "gamma": [-80, -7, 0, 7, 80], "affinity_transform": TRANSFORMS}
    grown = ne.generate(
        distance=D, n_edges=100, rule=list(RULES), distance_transform=TRANSFORMS, **grid
    )
    assert (grown.adjacency.sum(("source", "target")) == 200).all()


@pytest.mark.parametrize(
    "more", [{}, {"form": "additive", "beta": 1}, {"lam": 2, "heterochrony": FRAMES}]
)
def test_stamps_start_again_before_they_overflow(monkeypatch, more):
    monkeypatch.setattr(batches, "_LAST_STAMP", N + 6)
    monkeypatch.delattr(wiring.Wiring, "finish")
    model = {"rule": "clustering_mean", "eta": -2, "gamma": 1, "start": brains.network(D, 10)}
    assert_follows_the_formula(frames=more.get("heterochrony"), **model, **more)


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"form": "additive", "beta": 1},
        {"lam": [0, 5], "heterochrony": FRAMES},
        {"lam": [-2, 5], "origin": 0, "sigma": [3, 30]},
    ],
)
def test_networks_that_take_turns_are_those_grown_alone(monkeypatch, more):
    # At the outer values of γ, the kernel gives up on a network, or never starts it.
    model = {"rule": ["matching", "clustering_min"], "eta": -2, "gamma": [-1e9, 0, 0.3, 7, 9000]}
    model |= {"distance": D, "n_edges": 60, "replicates": 3, **more}
    in_turns = ne.generate(**model).edges
    monkeypatch.setattr(batches, "_AT_ONCE", 1)
    assert in_turns.equals(ne.generate(**model).edges)


def test_the_largest_finite_exponents_wire_the_shortest_pairs():
    grown = ne.generate(distance=D, n_edges=10, rule="neighbors", eta=-1e308, gamma=1e30)
    assert NUMBER[*grown.edges.values[0].T].tolist() == np.argsort(D[PAIRS])[:10].tolist()


@kernel
def rough_logs(x, out):
    for at in range(0, len(x), 16):
        simd.store(out, at, proposals.rough_log2(simd.load(x, at, 16)))


def test_the_rough_logarithm_keeps_to_its_stated_error():
    x = np.geomspace(1e-30, 1e30, 2**20).astype(np.float32)
    rough = np.empty_like(x)
    rough_logs(x, rough)
    assert abs(rough - np.log2(x.astype(float))).max() < 0.95 * proposals.LOG2_ERROR


@kernel
def bound_row(table, logs, error, sure):
    proposals.write_row(table, 0, 0, logs, logs.max(), error)
    for column in range(len(sure)):
        sure[column] = proposals.sure_share(table, 0, table.bounds[0, column], error)


@pytest.mark.parametrize("centre", [0, -300, 5e4])
def test_bounds_lie_on_both_sides_of_every_weight(centre):
    rng, table, sure = np.random.default_rng(0), proposals.empty_proposals(1, 512), np.empty(512)
    error = 0.01
    for _ in range(200):
        rough = np.float32(centre + rng.uniform(-25, 0, 512) + rng.random())
        bound_row(table, rough, error, sure)
        logs = rough.astype(float) - table.exponents[0]
        assert (2 ** (logs + 0.98 * error) <= table.bounds[0]).all()
        assert (sure <= 2 ** (logs - 0.98 * error)).all()
        assert table.bounds[0].max() <= 2**proposals.BITS + 1
