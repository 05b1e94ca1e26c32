"""Normal approximations to the posterior of the field, which is every coordinate but the hyperparameters."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import numpy as np

from harness.arrays import Array
from harness.bugs.compiler.density import Point
from harness.bugs.graph.terms import Indices
from harness.engines.hmc.banded import Factor, Matrix, Structure

type Target = Callable[[Array], Point]

_DIFFERENCE = 1e-5  # of a conditional standard deviation
_RIDGES = (0, *np.logspace(-8, 4, 13))
_MOST_HESSIANS = 6
_NEARLY_NORMAL = 0.02  # the squared distance from the mode that one Newton step may leave
_SETTLED = 1e-3  # the gain in log density that Newton's method may leave


@dataclass(frozen=True)
class Frame:
    """Coordinates in which the field is about standard normal, given the hyperparameters that `centre` holds."""

    centre: Array
    order: Indices
    factor: Factor

    def position(self, white: Array) -> Array:
        position = self.centre.copy()
        position[self.order] += self.factor.solve_transposed(white)
        return position

    def white(self, position: Array) -> Array:
        return self.factor.times_transposed((position - self.centre)[self.order])

    def pull(self, gradient: Array) -> Array:
        """A gradient in the white coordinates."""
        return self.factor.solve(gradient[self.order])

    def moved(self, centre: Array) -> "Frame":
        return Frame(centre, self.order, self.factor)


@dataclass(frozen=True)
class Mode:
    frame: Frame
    scales: Array  # the field's conditional standard deviations
    point: Point
    settled: bool

    @property
    def evidence(self) -> float:
        """Laplace's estimate of the log density of the hyperparameters, up to a constant."""
        return self.point.value - self.frame.factor.log_determinant


@dataclass(frozen=True)
class Laplace:
    target: Target
    structure: Structure
    hyper: Indices

    def mode(self, start: Array, scales: Array | None = None, iterations: int = 100) -> Mode | None:
        """Damped Newton steps in the field. None if the density has no usable curvature at the start."""
        position, point, mode = start, self.target(start), None
        scales = 0.01 * (1 + np.abs(start[self.structure.order])) if scales is None else scales
        for _ in range(iterations):
            if not (found := self._curvature(position, point, scales)):
                break
            frame, scales = found
            pull = frame.pull(point.gradient)
            mode = Mode(frame, scales, point, pull @ pull < 2 * _SETTLED)
            if mode.settled or not (better := self._ascend(frame, point)):
                break
            position, point = better
        return mode

    def frame_at(self, reference: Mode, hyper: Array) -> Frame | None:
        """The frame for other hyperparameters. It depends on nothing else, and a normal field takes one Hessian."""
        position = reference.frame.centre.copy()
        position[self.hyper] = hyper
        point, frame = self.target(position), None
        for _ in range(_MOST_HESSIANS):
            if not (found := self._curvature(position, point, reference.scales)):
                break
            frame = found[0]
            if not (better := self._ascend(frame, point)):
                break
            position, point = better
            pull = frame.pull(point.gradient)
            if pull @ pull < _NEARLY_NORMAL:
                return frame.moved(frame.moved(position).position(pull))
        return frame

    def search(self, start: Array) -> Mode | None:
        """The mode at likely hyperparameters. Long strides come first, to leave any region of poor fit."""
        mode = self.mode(start, iterations=20 if len(self.hyper) else 100)
        if mode is None:
            return None
        for stride in (8, 4, 2, 1, 0.5):
            for index in self.hyper:
                for direction in (stride, -stride):
                    moves = 0
                    while moves < 4 and (better := self._stride(mode, index, direction)):
                        mode, moves = better, moves + 1
                    if moves:
                        break
        return mode

    def is_blocked(self, mode: Mode) -> bool:
        """Whether a wall stopped the search."""
        step = mode.frame.pull(mode.point.gradient)
        return not mode.settled and any(len(self.target(mode.frame.position(f * step)).passed) for f in (1, 0.01))

    def _stride(self, mode: Mode, index: int, stride: float) -> Mode | None:
        start = mode.frame.centre.copy()
        start[index] += stride
        other = self.mode(start, mode.scales, iterations=10)
        return other if other and (other.settled, other.evidence) > (mode.settled, mode.evidence) else None

    def _curvature(self, position: Array, point: Point, scales: Array) -> tuple[Frame, Array] | None:
        """The Hessian comes from differences of the gradient, so nothing more is compiled."""
        order = self.structure.order

        def times(step: Array) -> Array:
            moved = position.copy()
            moved[order] += step
            return (point.gradient - self.target(moved).gradient)[order]

        if point.height == -inf:
            return None
        steps = np.maximum(_DIFFERENCE * scales, 1e-10 * np.abs(position[order]))
        hessian = Matrix.from_products(self.structure, times, steps)
        size = np.maximum(np.abs(hessian.diagonal), 1e-4 / scales**2)
        factor = next(filter(None, (hessian.factor(ridge * size) for ridge in _RIDGES)), None)
        return (Frame(position, order, factor), size**-0.5) if factor else None

    def _ascend(self, frame: Frame, point: Point) -> tuple[Array, Point] | None:
        """The Newton step, shortened until it gains."""
        pull = frame.pull(point.gradient)
        if pull @ pull < 2 * _SETTLED:
            return None
        for fraction in 0.4 ** np.arange(25):
            position = frame.position(fraction * pull)
            if (there := self.target(position)).height > point.value + 0.1 * fraction * (pull @ pull):
                return position, there
        return None


def plain_frame(centre: Array) -> Frame:
    """The model's own coordinates, all of them."""
    size, none = len(centre), np.zeros((0, 0))
    return Frame(centre, np.arange(size), Factor(np.ones((1, size)), np.zeros((0, size)), none, none))
