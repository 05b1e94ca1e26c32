"""Symmetric matrices that are a narrow band with a dense border: finding that form, filling it and factorising it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dtbmv, dtbsv
from scipy.linalg.lapack import dpbtrf, dpotrf, dtbtrs, dtrtri
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from harness.arrays import Array
from harness.bugs.graph.terms import Indices


@dataclass(frozen=True)
class Structure:
    """The coordinates in `order`: first the `banded` ones, each within `width` places of all that it meets."""

    order: Indices
    banded: int
    width: int

    @property
    def border(self) -> int:
        return len(self.order) - self.banded

    @property
    def colours(self) -> int:
        """Columns this far apart share no row of the band, so one product with the matrix gives them all."""
        return min(2 * self.width + 1, self.banded)

    @property
    def entries(self) -> int:
        return len(self.order) * (self.colours + self.border)


def find_structure(pattern: csr_array, among: Indices, group_sizes: Indices) -> Structure:
    """Tries borders of the best-connected coordinates, and of the smallest groups, and keeps the cheapest."""
    degree = np.diff(pattern.indptr)

    def with_border(ranked: Indices, border: int) -> Structure:
        rest = np.sort(ranked[border:])
        inner = pattern[rest][:, rest]
        orders = (np.arange(len(rest)), reverse_cuthill_mckee(inner, symmetric_mode=True))
        rows, columns = inner.nonzero()
        widths = [int(np.abs(place[rows] - place[columns]).max(initial=0)) for place in map(np.argsort, orders)]
        return Structure(np.r_[rest[orders[np.argmin(widths)]], ranked[:border]], len(rest), min(widths))

    best = with_border(among, 0)
    for key in (1 / degree, group_sizes):
        ranked = among[np.argsort(key[among], kind="stable")]
        jumps = key[ranked[1:]] / key[ranked[:-1]]
        for border in np.sort(np.argsort(-jumps, kind="stable")[: min(8, (jumps > 1).sum())]) + 1:
            if border < best.colours + best.border:
                best = min(best, with_border(ranked, border), key=lambda structure: structure.entries)
    return best


@dataclass(frozen=True)
class Factor:
    """The Cholesky factor L of such a matrix. Vectors are in the structure's order."""

    band: Array  # LAPACK's lower band storage
    border: Array  # (border, banded)
    corner: Array
    corner_inverse: Array

    @property
    def log_determinant(self) -> float:
        return float(np.log(self.band[0]).sum() + np.log(self.corner.diagonal()).sum())

    def solve(self, vector: Array) -> Array:
        banded = self.band.shape[1]
        result = dtbsv(len(self.band) - 1, self.band, vector, lower=1)
        result[banded:] = self.corner_inverse @ (vector[banded:] - self.border @ result[:banded])
        return result

    def solve_transposed(self, vector: Array) -> Array:
        banded = self.band.shape[1]
        end = vector[banded:] @ self.corner_inverse
        result = np.concatenate([vector[:banded] - end @ self.border, end])
        return dtbsv(len(self.band) - 1, self.band, result, lower=1, trans=1, overwrite_x=1)

    def times_transposed(self, vector: Array) -> Array:
        start, end = np.split(vector, [self.band.shape[1]])
        return np.r_[
            dtbmv(len(self.band) - 1, self.band, start, lower=1, trans=1) + end @ self.border, end @ self.corner
        ]


@dataclass(frozen=True)
class Matrix:
    band: Array
    border: Array  # (border, all)

    @classmethod
    def from_products(cls, structure: Structure, times: Callable[[Array], Array], steps: Array) -> "Matrix":
        """`times` multiplies the matrix by a vector whose nonzero elements are `steps`."""
        banded, colours = structure.banded, structure.colours
        place = np.arange(len(steps))
        colour = np.where(place < banded, place % colours, place - banded + colours)
        products = np.array([times(np.where(colour == c, steps, 0)) for c in range(colours + structure.border)])
        below = place[:banded] + np.arange(structure.width + 1)[:, None]
        band = np.where(below < banded, products[colour[:banded], np.minimum(below, banded - 1)], 0)
        return cls(band / steps[:banded], products[colours:] / steps[banded:, None])

    @property
    def diagonal(self) -> Array:
        return np.concatenate([self.band[0], self.border[:, self.band.shape[1] :].diagonal()])

    def factor(self, ridge: Array) -> Factor | None:
        """Of the matrix with `ridge` added to its diagonal; None unless that is positive definite."""
        banded = self.band.shape[1]
        band = np.array(self.band, order="F")
        band[0] += ridge[:banded]
        band, failed = dpbtrf(band, lower=1, overwrite_ab=1)
        border, corner, inverse = self.border[:, :banded], np.zeros((0, 0)), np.zeros((0, 0))
        if len(border) and not failed:
            border = dtbtrs(band, border.T, uplo="L")[0].T
            corner, failed = dpotrf(self.border[:, banded:] + np.diag(ridge[banded:]) - border @ border.T, lower=1)
            inverse = dtrtri(corner, lower=1)[0]
        return None if failed or not np.isfinite(band.sum() + inverse.sum()) else Factor(band, border, corner, inverse)
