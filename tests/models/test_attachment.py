import hashlib
from functools import partial

import igraph
import numba
import numpy as np
import pytest
from reference.attachment import after_steps, grow, settled, stationary
from scipy import stats

from netensemble.models import attachment_walk as walks
from netensemble.models.errors import InputError
from netensemble.models.kinds import KINDS
from netensemble.models.streams import seed_stream

APA, APA_PRIME = KINDS["apa"], KINDS["apa_prime"]


def listed(graphs):
    return [edges[:count] for edges, count in zip(graphs.edges, graphs.counts, strict=True)]


def ranks(graphs, first_node, activity, uniform_out=False, order_by=None):
    """Each draw's place in its exact distribution: uniform if the draws are right.

    Nodes are ordered by activity per incoming edge, which shows a drift to degree or to chance.
    """
    rng, found = np.random.default_rng(0), []
    for edges, adjacency in zip(listed(graphs), graphs.matrices(), strict=True):
        for node in range(first_node, graphs.n_nodes):
            so_far = adjacency[:node, :node].astype(float)
            exact = activity(so_far)
            order = np.argsort((order_by or activity)(so_far) / so_far.sum(axis=0), kind="stable")
            own = edges[edges.max(axis=1) == node]
            out = np.ones(node) if uniform_out else exact
            for drawn, chances in (
                (own[own[:, 1] == node, 0], exact),
                (own[own[:, 0] == node, 1], out),
            ):
                chances = chances.copy()
                for other in drawn:
                    before = chances[order[: np.argmax(order == other)]].sum()
                    found.append((before + rng.random() * chances[other]) / chances.sum())
                    chances[other] = 0
    return np.array(found)


@pytest.mark.parametrize(
    ("model", "degree", "n_nodes"),
    [(APA, 2, 50), (APA, 6, 80), (APA_PRIME, 2, 50), (APA_PRIME, 7, 80)],
)
def test_draws_follow_the_exact_activity(model, degree, n_nodes):
    graphs = grow(model, 150 // degree, n_nodes=n_nodes, mean_degree=degree)
    drawn = ranks(graphs, 15, stationary, model is APA_PRIME)
    assert stats.kstest(drawn, "uniform").pvalue > 1e-3


def test_the_check_of_draws_tells_activity_from_its_likenesses():
    graphs = grow(APA, 75, n_nodes=50, mean_degree=2)
    for wrong in (lambda a: a.sum(axis=0), partial(after_steps, steps=1)):
        assert stats.kstest(ranks(graphs, 15, wrong, order_by=stationary), "uniform").pvalue < 1e-6


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("steps", [0, 1, 3])
def test_the_transient_rule(steps, directed):
    graphs = grow(APA, 40, n_nodes=50, mean_degree=4, walk_steps=steps, directed=directed)
    drawn = ranks(graphs, 15, partial(after_steps, steps=steps))
    assert stats.kstest(drawn, "uniform").pvalue > 1e-3


@numba.njit
def survey(edges, n_nodes):
    work = np.empty((3, n_nodes))
    return (*walks.survey(edges, n_nodes, work), work[0])


@pytest.mark.parametrize(
    ("model", "degree", "n_nodes", "count", "every"),
    [(APA, 2, 600, 2, 17), (APA_PRIME, 2, 600, 2, 17), (APA, 6, 100, 5, 1), (APA, 40, 90, 1, 1)],
)
def test_every_draw_is_within_the_tolerance_of_the_activity(model, degree, n_nodes, count, every):
    graphs = grow(model, count, n_nodes=n_nodes, mean_degree=degree)
    walked = 0
    for edges, adjacency in zip(listed(graphs), graphs.matrices(), strict=True):
        next_survey = max(15, degree + 1)
        for n in range(next_survey, n_nodes):
            if n == next_survey:
                steps, next_survey, solved = survey(edges[edges.max(axis=1) < n], n)
            if n % every == 0:
                so_far = adjacency[:n, :n].astype(float)
                drawn = solved if steps == walks.SOLVED else after_steps(so_far, steps)
                assert abs(drawn - stationary(so_far)).sum() / 2 < walks.TOLERANCE
                walked += steps != walks.SOLVED
    assert walked >= 10


def test_a_periodic_network_is_solved():
    star = np.array([[0, 1], [1, 0], [0, 2], [2, 0], [0, 3], [3, 0]], np.int32)
    steps, next_survey, activity = survey(star, 4)
    assert (steps, next_survey) == (walks.SOLVED, 5)
    assert activity == pytest.approx([1 / 2, 1 / 6, 1 / 6, 1 / 6])


@numba.njit
def ends_after_a_change(walkers, edges, n_before, steps, key):
    """Walk ahead on the first `n_before` nodes, add the others, and then use the paths."""
    stream = np.empty(4, np.uint64)
    seed_stream(stream, key)
    n_nodes, ends = len(walkers.heads), np.empty(200, np.int64)
    for late in (False, True):
        for node in range(n_before * late, n_nodes if late else n_before):
            walks.add_node(walkers, node)
        for source, target in edges:
            if (max(source, target) >= n_before) == late:
                walks.add_arc(walkers, source, target)
        for draw in range(200 if late else 1):
            ends[draw] = walks.walk(walkers, stream, n_nodes if late else n_before, steps, 201)
    return ends


@pytest.mark.parametrize("steps", [1, 4])
def test_paths_walked_ahead_are_exact_after_growth(steps):
    graphs = grow(APA, n_nodes=22, mean_degree=3)
    (edges,) = listed(graphs)
    ends = [
        ends_after_a_change(walks.new_walkers(22, len(edges)), edges, 15, steps, np.uint64(key))
        for key in range(1000)
    ]
    counts = np.bincount(np.concatenate(ends), minlength=22)
    exact = after_steps(graphs.matrices()[0].astype(float), steps)
    assert stats.chisquare(counts, exact * counts.sum()).pvalue > 1e-3


@pytest.mark.parametrize("model", [APA, APA_PRIME])
@pytest.mark.parametrize(("degree", "start"), [(2, 3), (2, 4), (2, 15), (5, 15), (30, 31)])
def test_growth_keeps_its_shape(model, degree, start):
    graphs = grow(model, 30, n_nodes=60, mean_degree=degree, start_nodes=start)
    for adjacency in graphs.matrices():
        for n in (start, 60):
            assert igraph.Graph.Adjacency(adjacency[:n, :n]).is_connected("strong")
        sent, received = np.tril(adjacency).sum(axis=1), np.triu(adjacency).sum(axis=0)
        assert (sent == received)[start:].all()
        assert set(sent[start:]) == {degree // 2, (degree + 1) // 2}


def test_undirected_apa_is_barabasi_albert():
    size = {"n_nodes": 300, "mean_degree": 6}
    graphs = grow(APA, 20, directed=False, **size)
    assert (graphs.edges == grow(KINDS["barabasi_albert"], 20, **size).edges).all()
    assert stats.kstest(ranks(graphs[:8], 15, lambda a: a.sum(axis=0)), "uniform").pvalue > 1e-3


def test_undirected_apa_has_the_degrees_of_barabasi_albert():
    (edges,) = listed(grow(APA, n_nodes=100_000, mean_degree=6, directed=False))
    k = np.arange(3, 20)
    shares = np.bincount(np.bincount(edges.ravel()))[k] / 100_000
    assert shares == pytest.approx(2 * 3 * 4 / (k * (k + 1) * (k + 2)), abs=0.004)


@pytest.mark.parametrize("m", [1, 4])
def test_undirected_apa_prime_draws_half_uniformly(m):
    graphs = grow(APA_PRIME, 4000 // m, n_nodes=200, mean_degree=2 * m, directed=False)
    drawn, by_degree, by_chance = [], [], []
    for edges in listed(graphs):
        degree = np.bincount(edges[:-m].ravel())
        drawn.append(degree[edges[-m:, 0]].mean())
        by_degree.append(degree @ degree / degree.sum())
        by_chance.append(degree.mean())
    share = (np.mean(drawn) - np.mean(by_chance)) / (np.mean(by_degree) - np.mean(by_chance))
    assert share == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mean_degree": 1.9}, "at least 2"),
        ({"start_nodes": 51}, "`start_nodes` must be from 3 to 50"),
        ({"start_nodes": 6}, "among 6 nodes each has at most 5"),
        ({"walk_steps": -1}, "`walk_steps` must be from 0"),
    ],
)
def test_impossible_requests(given, message):
    with pytest.raises(InputError, match=message):
        settled(APA, **{"n_nodes": 50, "mean_degree": 6} | given)


@pytest.mark.parametrize(("model", "digest"), [(APA, "c259a88e6a3e"), (APA_PRIME, "158ccaf63ab4")])
def test_edges_are_pinned_to_the_stream_version(model, digest):
    (edges,) = listed(grow(model, n_nodes=3000, mean_degree=5))
    assert hashlib.sha256(edges.astype("<i4").tobytes()).hexdigest()[:12] == digest
