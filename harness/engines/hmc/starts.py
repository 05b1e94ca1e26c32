"""Where chains begin: near the modes that Newton's method reaches from dispersed points."""

from math import inf

import numpy as np
from numpy.random import Generator

from harness.arrays import Array
from harness.bugs.compiler.program import Program
from harness.bugs.compiler.values import Monitor
from harness.bugs.graph.expressions import cell_name
from harness.engines.hmc.crew import Crew
from harness.engines.hmc.laplace import Frame, Laplace, Mode, Target

_LONG = 100  # nodes; a longer variable is shifted as a whole, since a rough series is far from any mode
_REACHES = (2, 1 / 2, 1 / 8, 1 / 32, 1 / 128, 1 / 4096, *[1, 2, 4, 8, 1 / 4] * 60)
_NEGLIGIBLE = 10  # in log mass


def _is_valid(target: Target, position: Array) -> bool:
    point = target(position)
    return point.value > -inf and point.inside


def dispersed(program: Program, target: Target, rng: Generator, first_reach: float = 2) -> Array:
    """A random point that has a density, as far out as is easily found."""
    for reach in (first_reach, *_REACHES):
        start = program.start.copy()
        for cells in (chart.coordinates.cells for chart in program.charts):
            start[cells] += reach * rng.uniform(
                -1, 1, (*cells.shape[:-1], 1) if cells.shape[-1] > _LONG else cells.shape
            )
        if _is_valid(target, start):
            return start
    store = Monitor(program, {}, informed=True).store(start[None])
    for factor in program.likelihoods + program.priors:
        if not (finite := np.isfinite(store.log_density(factor)[:, 0])).all():
            name = factor.target.name
            node = cell_name(name, program.shapes[name], factor.target.cells[..., finite.argmin()].flat[0])
            raise program.declined(factor.line, f"{node} has no density at any start that hmc tried")
    raise program.declined(program.priors[0].line, "the density has no gradient at any start that hmc tried")


def rival_modes(program: Program, laplace: Laplace, first: Mode, crew: Crew, rngs: list[Generator]) -> list[Mode]:
    """A mode for each chain, the best first. Chains start at any that may hold real mass, so that R-hat can tell."""

    def search(rng: Generator) -> Mode:
        start = dispersed(program, laplace.target, rng)
        start[laplace.hyper] = first.frame.centre[laplace.hyper]
        mode = laplace.mode(start, first.scales, iterations=30)
        return mode if mode and mode.settled else first

    modes = sorted([first, *crew.map(search, rngs[1:])], key=lambda mode: (not mode.settled, -mode.evidence))
    return [mode if mode.settled and mode.evidence > modes[0].evidence - _NEGLIGIBLE else modes[0] for mode in modes]


def near(frame: Frame, target: Target, rng: Generator) -> Array:
    """A draw of the normal approximation, drawn in until its density is about what that predicts."""
    white, peak = rng.standard_normal(len(frame.order)), target(frame.centre).value
    for shrink in 0.7 ** np.arange(20):
        position = frame.position(shrink * white)
        if target(position).value > peak - white @ white - 3:
            return position
    return frame.centre
