"""What every entry of `KINDS` must do. A new kind is tested from the day that it is listed."""

import numpy as np
import pytest
from reference import brains
from reference.stores import run

import netensemble as ne
from netensemble.ensemble.experiment import prepare
from netensemble.ensemble.inputs import Data
from netensemble.ensemble.store import layout
from netensemble.models.kinds import KINDS

D = brains.distances(30)
# Any other parameter needs a default, or a value here.
NEEDED = {"n_nodes": 30, "mean_degree": 6, "n_edges": 90, "rule": "matching", "eta": -2, "gamma": 1}

pytestmark = pytest.mark.parametrize("kind", KINDS)


def model(kind):
    return {"kind": kind} | {k: x for k, x in NEEDED.items() if k in KINDS[kind].parameters}


def test_networks_are_simple_and_of_the_declared_size(kind):
    experiment = prepare({"data": {"distance": D}, "model": model(kind)})
    _, values = next(experiment.expand()[0].by_setting(20))
    size, graphs = experiment.size(values), experiment.grow(values, np.arange(20))
    assert (len(graphs), graphs.n_nodes, graphs.directed) == (20, size.n_nodes, size.directed)
    assert (graphs.weights is not None) == size.weighted
    assert graphs.counts.min() > 0 and graphs.edges.shape[1] <= size.max_edges
    adjacency = graphs.matrices()
    assert not adjacency.diagonal(axis1=1, axis2=2).any()
    assert (adjacency.sum(axis=(1, 2)) == graphs.counts * (2 - size.directed)).all()


def test_a_network_depends_on_its_seed_and_replicate_alone(kind, small_blocks):
    def generated(**options):
        return ne.generate(distance=D, **model(kind), **options).adjacency.values

    small_blocks(2)
    five = generated(replicates=5)
    assert len(np.unique(five, axis=0)) == 5
    assert (generated(replicates=2) == five[:2]).all() and (generated(seed=1) != five[0]).any()
    stored = run({"replicates": 5, "data": {"distance": D}, "model": model(kind)})
    np.testing.assert_array_equal(stored.adjacency, five)


def test_its_parameters_can_stand_beside_the_others(kind):
    """Keywords serve both [data] and [model], and several kinds may share one [model] table."""
    own = KINDS[kind].parameters
    assert own.keys() & {*Data.model_fields, "kind", "seed", "replicates", "tag"} <= {"directed"}
    assert not own.keys() & layout._RESERVED
    for other in KINDS.values():
        for name in own.keys() & other.parameters.keys():
            assert own[name].type == other.parameters[name].type, name
