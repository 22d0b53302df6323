import numpy as np
import pytest
from sklearn.covariance import LedoitWolf

from netensemble.analysis.mahalanobis import distances, p_value
from netensemble.models.errors import InputError


def slow_distance(sample, point):
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    return LedoitWolf().fit((sample - mean) / spread).mahalanobis([(point - mean) / spread])[0]


def sample_of(rng, count):
    """Skewed, correlated, on very different scales, and with two collinear measures."""
    x = np.exp(0.5 * rng.normal(size=(count, 5)) @ np.tri(5))
    return np.column_stack([x * [1e-6, 1, 10, 1e3, 1e9] + 7, 3 * x[:, 1] - 1])


@pytest.mark.parametrize(("count", "width"), [(5, 6), (19, 6), (100, 6), (30, 2), (30, 1)])
def test_distances_are_those_of_fitting_again(count, width):
    sample, observed = np.split(sample_of(np.random.default_rng(0), count + 3)[:, :width], [count])
    left_out, distance = distances(sample, observed)
    slow = [slow_distance(np.delete(sample, i, axis=0), sample[i]) for i in range(count)]
    assert left_out == pytest.approx(slow, rel=1e-6)
    assert distance == pytest.approx([slow_distance(sample, x) for x in observed], rel=1e-6)


@pytest.mark.parametrize("count", [19, 99])
def test_a_true_model_is_rejected_at_most_at_the_level(count):
    rng = np.random.default_rng(1)
    p = np.array([p_value(sample_of(rng, count), sample_of(rng, 20)) for _ in range(500)])
    for level in (0.05, 0.25, 0.5):
        assert 0.7 * level < (p <= level).mean() < level + 0.012


def test_a_break_of_collinearity_is_seen():
    sample = sample_of(np.random.default_rng(2), 999)[:, [1, 5]]
    assert p_value(sample, sample.mean(axis=0) + [1, 1] * sample.std(axis=0) / 2) > 0.2
    assert p_value(sample, sample.mean(axis=0) + [1, -1] * sample.std(axis=0)) < 0.05


def test_a_constant_measure():
    rng = np.random.default_rng(3)
    sample = np.column_stack([rng.normal(size=19), 0.3 + 1e-16 * rng.normal(size=19)])
    assert p_value(sample, [0.2, 0.3]) == p_value(sample[:, :1], [0.2]) > 0.5
    assert p_value(sample, [0.2, 0.31]) == 1 / 20
    sample[0, 1] = 0.4  # now one realization is infinitely far from the others
    assert p_value(sample, [0.2, 1000]) == 2 / 20
    assert p_value(np.ones((19, 2)), [[1, 1], [1, 2]]).tolist() == [1, 1 / 20]


def test_undefined_values_and_too_few_realizations():
    sample = sample_of(np.random.default_rng(4), 20)
    assert np.isnan(p_value(sample, [sample[0], sample[0] * np.nan])).tolist() == [False, True]
    assert np.isnan(p_value(np.vstack([sample, sample[0] * np.nan]), sample[0]))
    with pytest.raises(InputError, match="at least 3 realizations"):
        p_value(sample[:2], sample[2])
