"""One Hamiltonian transition, for a target that is about standard normal."""

from collections.abc import Callable
from math import cos, exp, inf, sin
from typing import NamedTuple

import numpy as np

from harness.arrays import Array

_REFINEMENTS = (1, 3, 9, 27)
_ROUGH = 3.0  # the range of energy along a path beyond which its steps are refined
_DIVERGENT = 50.0  # the same at the finest steps, beyond which the path is given up


class State(NamedTuple):
    z: Array
    value: float  # the log density
    force: Array  # its gradient, less that of the standard normal
    position: Array  # in the model's coordinates
    inside: bool


class Outcome(NamedTuple):
    state: State
    acceptance: float  # the probability, had the steps not been refined
    diverged: bool


type Evaluate = Callable[[Array], State]


def _path(
    evaluate: Evaluate, state: State, momentum: Array, time: float, steps: int, refinement: int
) -> tuple[State, Array, float] | None:
    """The end of a path and its change of energy, or None if it is too rough, which is as true of its reverse.

    Motion under the standard normal is a rotation, done exactly. Only what is left of the force needs small steps.
    """
    step, limit = time / (steps * refinement), _DIVERGENT if refinement == _REFINEMENTS[-1] else _ROUGH
    c, s = cos(step), sin(step)
    energy = start = lowest = highest = 0.5 * float(momentum @ momentum) - state.value
    for _ in range(steps * refinement):
        momentum, z = momentum + 0.5 * step * state.force, state.z
        state = evaluate(c * z + s * momentum)
        momentum = c * momentum - s * z + 0.5 * step * state.force
        energy = 0.5 * float(momentum @ momentum) - state.value
        lowest, highest = min(lowest, energy), max(highest, energy)
        if not (energy < inf and highest - lowest <= limit):
            return None
    return state, momentum, energy - start


def transition(evaluate: Evaluate, state: State, time: float, steps: int, rng: np.random.Generator) -> Outcome:
    """Takes the coarsest steps that give a smooth path, and so can enter regions that one step size would miss."""
    momentum, threshold = rng.standard_normal(len(state.z)), rng.random()
    for level, refinement in enumerate(_REFINEMENTS):
        if path := _path(evaluate, state, momentum, time, steps, refinement):
            end, momentum, error = path
            acceptance = exp(min(0, -error))
            # Detailed balance needs the way back to choose the same steps.
            accepted = threshold < acceptance and not any(
                _path(evaluate, end, -momentum, time, steps, coarser) for coarser in _REFINEMENTS[:level]
            )
            return Outcome(end if accepted else state, 0 if level else acceptance, False)
    return Outcome(state, 0, True)
