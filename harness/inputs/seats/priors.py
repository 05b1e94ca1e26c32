"""Means and standard deviations for the normal priors on alpha and beta."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial

from harness.arrays import Array


@dataclass(frozen=True)
class Prior:
    """By (group, party): the first row is for alpha and the others for beta. The first party is the reference."""

    mean: Array
    sd: Array


def vague(groups: int, parties: int, sd: float) -> Prior:
    return Prior(np.zeros((groups, parties)), np.full((groups, parties), sd))


def informative(shares: Array, weights: Array, variance: float) -> Prior:
    """Give each party's mixture of relative risks over groups the mean `shares / shares[0]` and the given variance.

    That is two equations in four unknowns. We keep the vague prior's two symmetries: beta is centred on 0, since
    national totals say nothing of how groups differ, and alpha and beta have one sd. The solution is then unique.
    """
    risks = shares / shares[0]
    # With t = exp(sd² / 2), the mixture is exp(alpha) times a sum whose moments are polynomials in t.
    t = Polynomial([0, 1])
    mean = weights[0] + weights[1:].sum() * t
    square = mean**2 + (weights[1:] ** 2).sum() * (t**4 - t**2)
    solved = np.array([_largest_real_root(t**2 * square - (1 + variance / risk**2) * mean**2) for risk in risks])

    means = np.zeros((len(weights), len(shares)))
    means[0, 1:] = np.log(risks / (solved * mean(solved)))[1:]
    return Prior(means, np.tile(np.sqrt(2 * np.log(solved)), (len(weights), 1)))


def _largest_real_root(polynomial: Polynomial) -> float:
    roots = polynomial.roots()
    return float(roots[np.isreal(roots)].real.max())
