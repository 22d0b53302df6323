import numpy as np
import pytest
from reference import brains
from reference.stores import run

import netensemble as ne
from netensemble.analysis.measures import Measured
from netensemble.analysis.measures.growing_betweenness import growing_betweenness, is_quicker
from netensemble.models.graphs import Graphs


@pytest.mark.parametrize(("n_nodes", "step"), [(5, 1), (33, 1), (200, 60)])
@pytest.mark.parametrize(("eta", "gamma"), [(-2, 0.3), (-7, -7), (0, 7)])
def test_it_agrees_with_brandes_at_every_count(n_nodes, step, eta, gamma):
    model = {
        "rule": "matching",
        "eta": eta,
        "gamma": gamma,
        "n_edges": min(4 * n_nodes, n_nodes * (n_nodes - 1) // 2),
    }
    edges = ne.generate(distance=brains.distances(n_nodes), replicates=3, **model).edges.values
    graphs, counts = (
        Graphs.from_padded(n_nodes, edges),
        np.arange(n_nodes // 2, edges.shape[1] + 1, step),
    )
    for count, carried in zip(counts, growing_betweenness(graphs, counts), strict=True):
        np.testing.assert_allclose(
            carried, Measured(graphs.first(count))["betweenness"], rtol=1e-11
        )


@pytest.mark.parametrize("measures", [[], ["betweenness"]])
def test_a_cohort_of_many_counts_equals_separate_scoring(measures):
    distance, counts = brains.distances(30), np.arange(80, 120)
    cohort = np.array([brains.network(distance, count, count) for count in counts])
    result = run(brains.study(cohort, distance, replicates=10, keep={"measures": measures}))
    assert is_quicker(Graphs.from_padded(30, result.edges.values[0, 0, 0]), counts)
    np.testing.assert_array_equal(result.ks, ne.score(result, cohort).ks)
    for name in measures:
        np.testing.assert_array_equal(result[name], ne.measure(result, name)[name])
