"""One Hamiltonian transition, for a target that is about standard normal."""

from math import cos, exp, inf, sin
from typing import NamedTuple, Protocol

import numpy as np

from harness.arrays import Array
from harness.bugs.graph.terms import Indices

MOST_STEPS = 256  # of a path, before it is refined
_REFINEMENTS = (1, 3, 9, 27, 81)
_ROUGH = 2.0  # the range of energy along a path beyond which its steps are refined
_DIVERGENT = 50.0  # the same at the finest steps, beyond which the path is given up
_MOST_BOUNCES = 8  # in a row
_MOST_WALLS = 32  # passed at once


class State(NamedTuple):
    z: Array
    value: float  # the log density
    force: Array  # its gradient, less that of the standard normal
    position: Array  # in the model's coordinates
    passed: Indices  # the walls that it lies beyond


class Space(Protocol):
    def state(self, z: Array) -> State: ...

    def normals(self, state: State) -> Array:
        """One column for each wall that the state has passed."""


class Path(NamedTuple):
    end: State
    momentum: Array
    energy_error: float
    inside: float  # the share of its steps that ended inside all walls


class Outcome(NamedTuple):
    state: State
    acceptance: float  # the probability without refinement, averaged over the path and its reverse
    inside: float
    diverged: bool = False


def _refinements(steps: int) -> list[int]:
    return [refinement for refinement in _REFINEMENTS if steps * refinement <= 3 * MOST_STEPS]


def _path(space: Space, state: State, momentum: Array, time: float, steps: int, refinement: int) -> Path | None:
    """None if the path is too rough, which is as true of its reverse.

    Motion under the standard normal is a rotation, done exactly. Only what is left of the force needs small steps.
    A step that ends beyond walls bounces off them and is not counted, so every path ends inside.
    """
    step, limit = time / (steps * refinement), _DIVERGENT if refinement == _refinements(steps)[-1] else _ROUGH
    c, s = cos(step), sin(step)
    energy = start = lowest = highest = 0.5 * float(momentum @ momentum) - state.value
    taken = 0
    for _ in range(steps * refinement):
        for _ in range(_MOST_BOUNCES):
            momentum, z = momentum + 0.5 * step * state.force, state.z
            state, taken = space.state(c * z + s * momentum), taken + 1
            momentum = c * momentum - s * z + 0.5 * step * state.force
            energy = 0.5 * float(momentum @ momentum) - state.value
            lowest, highest = min(lowest, energy), max(highest, energy)
            if not (energy < inf and highest - lowest <= limit) or len(state.passed) > _MOST_WALLS:
                return None
            if not len(state.passed):
                break
            normals = space.normals(state)
            momentum = momentum - 2 * normals @ np.linalg.lstsq(normals, momentum, rcond=1e-6)[0]
        else:
            return None
    return Path(state, momentum, energy - start, steps * refinement / taken)


def transition(space: Space, state: State, time: float, steps: int, rng: np.random.Generator) -> Outcome:
    """Takes the coarsest steps that give a smooth path, and so can enter regions that one step size would miss."""
    momentum, threshold = rng.standard_normal(len(state.z)), rng.random()
    for level, refinement in enumerate(_refinements(steps)):
        if path := _path(space, state, momentum, time, steps, refinement):
            # Detailed balance needs the way back to choose the same steps.
            accepted = threshold < exp(-path.energy_error) and not any(
                _path(space, path.end, -path.momentum, time, steps, coarser) for coarser in _REFINEMENTS[:level]
            )
            acceptance = 0 if level else 2 / (1 + exp(abs(path.energy_error)))
            return Outcome(path.end if accepted else state, acceptance, path.inside)
    return Outcome(state, 0, 1, diverged=True)
