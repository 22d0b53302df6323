import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

from netensemble.analysis.fitting.posterior import estimate, medoid
from netensemble.analysis.fitting.proposal import Proposal
from netensemble.analysis.fitting.ranking import ranking, typical_of_others
from netensemble.analysis.fitting.regression import predictions
from netensemble.analysis.fitting.summaries import slice_means

NOISE = 0.04


def toy_fit(observed, seed, start=None, model=lambda points: points):
    """Summaries are `model` plus noise, and four more of noise alone: the posterior is Gaussian."""
    random, observed = np.random.default_rng(seed), np.asarray(observed, float)

    def simulate(points):
        assert ((points >= 0) & (points <= 1)).all()
        summaries = NOISE * random.standard_normal((len(points), 6))
        summaries[:, :2] += model(points)
        return np.abs(summaries - observed).max(axis=1), summaries

    centre = np.clip(observed[:2], 0, 1) if start is None else start
    return estimate(simulate, observed, Proposal(np.array([centre]), 0.1 * np.eye(2)), 2400, random)


def test_intervals_match_the_exact_posterior_even_from_a_start_that_is_off():
    random = np.random.default_rng(0)
    fits = [
        toy_fit([0.4, 0.6, *NOISE * random.standard_normal(4)], seed, start=[0.55, 0.5])
        for seed in range(30)
    ]
    half = stats.norm.ppf(0.95) * NOISE
    for name, offset in {"point": 0, "low": -half, "high": half}.items():
        found = np.mean([getattr(fit, name) for fit in fits], axis=0)
        # Without importance weights, the ends are 0.01 to 0.02 too near the middle.
        np.testing.assert_allclose(found, np.array([0.4, 0.6]) + offset, atol=0.15 * NOISE)
    assert not any(fit.at_edge.any() or fit.unidentified.any() for fit in fits)


def test_a_parameter_without_effect_is_unidentified():
    fit = toy_fit([0.5, 0, 0, 0, 0, 0], 0, start=[0.5, 0.5], model=lambda points: points * [1, 0])
    assert fit.unidentified.tolist() == [False, True]
    assert fit.low[1] < 0.15 < 0.85 < fit.high[1]


def test_an_optimum_past_the_range_is_flagged_and_not_extrapolated():
    fit = toy_fit([1.5, 0.5, 0, 0, 0, 0], 0)
    assert fit.at_edge[0]
    assert not fit.regressed
    assert 0.9 < fit.point[0] <= fit.high[0] <= 1


def test_no_regression_for_a_subject_that_no_parameters_can_make():
    assert not toy_fit([0.4, 0.6, 0.3, 0, 0, 0], 0).regressed


def test_networks_without_an_energy_give_no_estimate():
    def diverging(points):
        return np.full(len(points), np.nan), np.zeros((len(points), 2))

    first = Proposal(np.array([[0.5]]), np.array([[0.1]]))
    assert estimate(diverging, np.zeros(2), first, 600, np.random.default_rng(0)) is None


def test_a_proposal_draws_from_its_own_density():
    root = np.array([[0.2, 0], [0.1, 0.1]])
    proposal = Proposal(np.array([[0.1, 0.5], [0.7, 0.9]]), root)
    points, n_draws = proposal.draw(40_000, np.random.default_rng(0))
    exact = [stats.multivariate_normal(c, root @ root.T).pdf(points) for c in proposal.centres]
    np.testing.assert_allclose(proposal.density(points), np.mean(exact, axis=0))
    box = (np.abs(points - [0.15, 0.5]) < 0.15).all(axis=1)
    assert (1 / proposal.density(points[box])).sum() / n_draws == pytest.approx(0.09, rel=0.03)


def test_predictions_leave_each_network_out():
    random = np.random.default_rng(0)
    x, y, observed = random.normal(size=(25, 4)), random.normal(size=(25, 2)), random.normal(size=4)
    own, subject = predictions(y, x, observed)
    scaled = (np.vstack([x, observed]) - x.mean(axis=0)) / x.std(axis=0)
    for out in range(25):
        others = np.delete(np.arange(25), out)
        np.testing.assert_allclose(
            own[out], Ridge().fit(scaled[others], y[others]).predict(scaled)[out]
        )
    np.testing.assert_allclose(subject, Ridge().fit(scaled[:25], y).predict(scaled)[25])


def test_slice_means_agree_with_repeating_each_value():
    values, counts = np.random.default_rng(0).normal(size=(5, 12)), np.array([12, 7, 3, 1, 0])
    found = slice_means(values, counts)
    for row, count, means in zip(values[:4], counts, found, strict=False):
        np.testing.assert_allclose(
            means, np.sort(row[:count]).repeat(5).reshape(5, -1).mean(axis=1)
        )
    assert np.isnan(found[4]).all()


def test_the_medoid_is_in_the_heavier_mode():
    assert medoid(np.array([[0.0], [0.1], [0.9], [1.0]]), np.array([1, 1, 1, 4.0])) == 3


def test_ranks_are_sure_only_where_subjects_agree():
    random = np.random.default_rng(0)
    differences = np.resize([0.01, -0.01], 40)
    base = random.uniform(0.2, 0.6, 40)
    energy = np.array([base + 0.02, base + differences, base + 1e-4, np.full(40, np.nan)])
    found = ranking(energy, np.zeros_like(energy), random)
    assert found["rank"].tolist() == [3, 1, 2, 4]
    assert found["rank_low"].tolist() == [3, 1, 1, 4]
    assert found["rank_high"].tolist() == [3, 2, 2, 4]
    np.testing.assert_allclose(found["first_share"], [0, 0.5, 0.5, 0], atol=0.1)


def test_one_network_is_ranked_within_the_noise_of_its_energies():
    found = ranking(np.array([[0.2], [0.21]]), np.full((2, 1), 0.01), np.random.default_rng(0))
    assert found["first_share"][0] == pytest.approx(stats.norm.cdf(2**-0.5), abs=0.03)


def test_a_held_out_subject_has_no_say_in_its_parameters():
    points = np.random.default_rng(0).uniform(size=(9, 2))
    points[4] = np.nan
    for subject, typical in enumerate(typical_of_others(points)):
        others = np.delete(points, list({subject, 4}), axis=0)
        totals = np.linalg.norm(others[:, None] - others, axis=2).sum(axis=1)
        np.testing.assert_array_equal(typical, others[totals.argmin()])
