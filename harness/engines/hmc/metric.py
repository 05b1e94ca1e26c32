"""What warm-up learns of the scales that the Hessian misjudged."""

from dataclasses import dataclass, replace

import numpy as np

from harness.arrays import Array

_MOST_DIRECTIONS = 64
_DRAWS_PER_DIRECTION = 8
_WEAKEST = 0.01
_MOST_GROWTH = 1.4  # beyond the spread of the draws


@dataclass(frozen=True)
class Metric:
    """A shift, a scale for each coordinate, and a further stretch along a few orthonormal directions."""

    centre: Array
    scales: Array
    directions: Array  # one in each row
    stretches: Array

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


def scales_of(draws: Array, gradients: Array) -> Array:
    """Each coordinate's standard deviation, estimated so that a normal's has no sampling noise at all.

    A coordinate and its gradient always have covariance -1, so a weak correlation means wide tails. Those get a
    generous scale, so that one length of path suits all directions.
    """
    x, g = draws - draws.mean(0), gradients - gradients.mean(0)
    of_x, of_g = x.var(0) + 1e-12, g.var(0) + 1e-12
    correlation = np.maximum(-(x * g).mean(0) / np.sqrt(of_x * of_g), _WEAKEST)
    return np.minimum((of_x / of_g) ** 0.25 / correlation, _MOST_GROWTH * np.sqrt(of_x))


def learn(draws: Array, gradients: Array) -> Metric:
    """From the draws of all chains in turn, as (draw, coordinate), and the gradients at them."""
    scales = scales_of(draws, gradients)
    x, g = (draws - draws.mean(0)) / scales, (gradients - gradients.mean(0)) * scales
    count, size = x.shape
    rank = min(count // _DRAWS_PER_DIRECTION, _MOST_DIRECTIONS)
    basis = np.eye(min(size, rank))
    if size > rank:
        # Where a standard normal explains the gradients worst. Other draws judge these, lest noise be taken for shape.
        misfit, x, g = (x + g)[::2], x[1::2], g[1::2]
        basis = np.linalg.qr(misfit.T @ np.linalg.eigh(misfit @ misfit.T)[1][:, -max(rank // 2, 1) :])[0].T
    x, g = x @ basis.T, g @ basis.T
    # Axes along which neither the draws nor the gradients are correlated.
    root = np.linalg.cholesky(_covariance(x))
    axes = root @ np.linalg.eigh(root.T @ _covariance(g) @ root)[1]
    directions, stretches, _ = np.linalg.svd(axes * scales_of(np.linalg.solve(axes, x.T).T, g @ axes))
    matter = np.abs(np.log(stretches)) > 0.1
    shape = Metric(draws.mean(0), scales, (directions.T @ basis)[matter], stretches[matter])
    # The mean gradient is 0 in truth, so it cancels most of the noise in the mean draw.
    return replace(shape, centre=shape.white(np.clip(shape.pull(gradients.mean(0)), -1, 1)))


def _covariance(values: Array) -> Array:
    return values.T @ values / len(values) + 1e-8 * (1 + values.var()) * np.eye(values.shape[1])
