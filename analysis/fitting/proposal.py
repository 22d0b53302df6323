"""Where the next round's networks are grown: a mixture of equal Gaussians, cut to the unit cube."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from netensemble.models.arrays import Floats

_CENTRES = 64
_FINEST = 1e-5  # of a range: keeps the covariance invertible


@dataclass(frozen=True)
class Proposal:
    centres: Floats  # (centre, parameter)
    root: Floats  # the lower Cholesky factor of each Gaussian's covariance

    def draw(self, count: int, random: np.random.Generator) -> tuple[Floats, int]:
        """Points inside the cube, and how many draws it took to get them."""
        points = np.empty((0, len(self.root)))
        while len(inside := np.flatnonzero(((points >= 0) & (points <= 1)).all(axis=1))) < count:
            steps = random.standard_normal((2 * count, len(self.root))) @ self.root.T
            points = np.vstack([points, random.choice(self.centres, 2 * count) + steps])
        return points[inside[:count]], int(inside[count - 1]) + 1

    def density(self, points: Floats) -> Floats:
        """Before the cut."""
        whiten = np.linalg.inv(self.root).T
        squares = cdist(points @ whiten, self.centres @ whiten, "sqeuclidean")
        volume = np.prod(np.sqrt(2 * np.pi) * self.root.diagonal())
        return np.asarray(np.exp(-0.5 * np.minimum(squares, 1000)).mean(axis=1) / volume)


def around(points: Floats, weights: Floats, random: np.random.Generator) -> Proposal:
    """A proposal like these weighted points, but with twice their variance."""
    return Proposal(random.choice(points, _CENTRES, p=weights), covariance_root(points, weights))


def covariance_root(points: Floats, weights: Floats | None = None) -> Floats:
    covariance = np.atleast_2d(np.cov(points.T, aweights=weights, ddof=0))
    return np.asarray(np.linalg.cholesky(covariance + _FINEST**2 * np.eye(len(covariance))), float)


def whitened(points: Floats, root: Floats) -> Floats:
    return np.asarray(points @ np.linalg.inv(root).T)
