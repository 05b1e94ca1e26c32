"""Proposals for hyperparameters, which move with the whitened field held still and so see no funnel."""

from dataclasses import dataclass

import numpy as np

from harness.arrays import Array
from harness.bugs.graph.terms import Indices

MOST = 10
_GOVERNS = 2.5  # coordinates' widths; a step of a walk sets about one
_FREEDOM = 5


def choose(governed: Array) -> Indices:
    """The coordinates that set the prior width of most others."""
    ranked = np.argsort(-governed, kind="stable")[:MOST]
    return np.sort(ranked[governed[ranked] >= _GOVERNS])


@dataclass(frozen=True)
class Proposal:
    """Crank-Nicolson moves that leave a Student t in place. At a `stride` of 1 they are independent draws of it."""

    mean: Array
    root: Array

    @classmethod
    def fitted(cls, draws: Array, before: "Proposal") -> "Proposal":
        covariance = np.atleast_2d(np.cov(draws.T)) + 5 / len(draws) * before.root @ before.root.T
        return cls(draws.mean(0), np.linalg.cholesky(covariance))

    def __call__(self, current: Array, stride: float, rng: np.random.Generator) -> tuple[Array, float]:
        """The proposed values, and the logarithm of the Hastings ratio."""
        old, freedom = np.linalg.solve(self.root, current - self.mean), _FREEDOM + len(current)
        scale = np.sqrt((_FREEDOM + old @ old) / rng.chisquare(freedom))
        new = np.sqrt(1 - stride**2) * old + stride * scale * rng.standard_normal(len(old))
        return self.mean + self.root @ new, freedom / 2 * np.log((_FREEDOM + new @ new) / (_FREEDOM + old @ old))
