"""What warm-up learns of the scales that the Hessian misjudged."""

from dataclasses import dataclass

import numpy as np

from harness.arrays import Array

_MOST_DIRECTIONS = 64
_DRAWS_PER_DIRECTION = 8
_LONGEST_REACH = 10.0


@dataclass(frozen=True)
class Metric:
    """A shift, a scale for each coordinate, and a further stretch along a few orthonormal directions."""

    centre: Array
    scales: Array
    directions: Array  # one in each row
    stretches: Array
    reach: float = 1  # the largest standard deviation that is left, which sets the length of a path

    @classmethod
    def unit(cls, size: int) -> "Metric":
        return cls(np.zeros(size), np.ones(size), np.zeros((0, size)), np.zeros(0))

    def white(self, z: Array) -> Array:
        return self.centre + self.scales * self._stretched(z, self.stretches)

    def z(self, white: Array) -> Array:
        return self._stretched((white - self.centre) / self.scales, 1 / self.stretches)

    def pull(self, gradient: Array) -> Array:
        return self._stretched(self.scales * gradient, self.stretches)

    def unpull(self, pulled: Array) -> Array:
        return self._stretched(pulled, 1 / self.stretches) / self.scales

    def _stretched(self, x: Array, stretches: Array) -> Array:
        return x + (x @ self.directions.T * (stretches - 1)) @ self.directions if len(stretches) else x


def scale_between(draws: Array, gradients: Array) -> Array:
    """Halfway between what the draws and their gradients suggest. For a normal it has no sampling noise at all."""
    return ((draws.var(0) + 1e-12) / (gradients.var(0) + 1e-12)) ** 0.25


def learn(draws: Array, gradients: Array) -> Metric:
    """From the draws of all chains in turn, as (draw, coordinate), and the gradients at them."""
    scales = scale_between(draws, gradients)
    x, g = (draws - draws.mean(0)) / scales, (gradients - gradients.mean(0)) * scales
    count, size = x.shape
    rank = min(count // _DRAWS_PER_DIRECTION, _MOST_DIRECTIONS)
    basis, judges = np.eye(min(size, rank)), slice(None)
    if size > rank:
        # Where a standard normal explains the gradients worst. Other draws judge these, lest noise be taken for shape.
        misfit, judges = (x + g)[: count // 2], slice(count // 2, None)
        basis = np.linalg.qr(misfit.T @ np.linalg.eigh(misfit @ misfit.T)[1][:, -max(rank // 2, 1) :])[0].T
    of_x, of_g = (_covariance(values[judges] @ basis.T) for values in (x, g))
    root = _power(of_g, 0.5)
    inverse_root = np.linalg.inv(root)
    variances, axes = np.linalg.eigh(inverse_root @ _power(root @ of_x @ root, 0.5) @ inverse_root)
    matter = np.abs(np.log(variances)) > 0.2
    shape = Metric(draws.mean(0), scales, (axes.T @ basis)[matter], np.sqrt(variances[matter]))
    z, pulls = shape.z(draws), shape.pull(gradients - gradients.mean(0))
    widest = np.linalg.eigh(_covariance(z @ basis.T))[1].T @ basis
    reach = max(_reach(z, pulls), _reach(z @ widest.T, pulls @ widest.T))
    # The mean gradient is 0 in truth, so it cancels most of the noise in the mean draw.
    centre = shape.white(np.clip(shape.pull(gradients.mean(0)), -1, 1))
    return Metric(centre, scales, shape.directions, shape.stretches, reach)


def _covariance(values: Array) -> Array:
    return values.T @ values / len(values) + 1e-8 * np.eye(values.shape[1])


def _power(matrix: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.maximum(values, 1e-16) ** exponent @ vectors.T


def _reach(z: Array, pulls: Array) -> float:
    """A coordinate and its gradient always have covariance -1, so a weaker correlation means wider tails."""
    correlation = -(z * pulls).mean(0) / (z.std(0) * pulls.std(0) + 1e-300)
    return float(max(correlation.min(), _LONGEST_REACH**-2) ** -0.5)
