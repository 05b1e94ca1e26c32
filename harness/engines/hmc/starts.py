"""Where chains begin: near the modes that Newton's method reaches from dispersed points."""

from math import inf

import numpy as np
from numpy.random import Generator

from harness.arrays import Array, Data
from harness.bugs.compiler.program import Program
from harness.bugs.compiler.values import Monitor
from harness.bugs.graph.expressions import cell_name
from harness.engines.hmc.crew import Crew
from harness.engines.hmc.laplace import Frame, Laplace, Mode, Target

_LONG = 100  # nodes; a longer variable is shifted as a whole, since a rough series is far from any mode
_REACHES = (2, 1 / 2, 1 / 8, 1 / 32, 1 / 128, 1 / 4096, *[1, 2, 4, 8, 1 / 4] * 60)
CLOSE = 1e-3  # as a reach: just enough to leave a kink or a saddle
_SEARCHES = 8
_CHEAP = 2000  # entries of the Hessian; with more, a search runs only if a valley lies on the way to the first mode
_NEGLIGIBLE = 10  # in log mass


def centre(program: Program, inits: Data) -> Array:
    """The usual start, moved by bisection to any given values of nodes that have one coordinate for each cell."""
    position, monitor = program.start.copy(), Monitor(program, {})
    for chart in 2 * program.charts:  # twice, since one's bounds may depend on another
        target, cells = chart.step.target, chart.coordinates.cells
        if target.name in inits and cells.shape == target.cells.shape:
            wanted, spot = inits[target.name].ravel()[target.cells], np.zeros(cells.shape)
            for stride in 16 * 0.5 ** np.arange(40):
                position[cells] = np.where(np.isnan(wanted), program.start[cells], np.sinh(spot))
                spot += stride * np.sign(wanted - monitor.store(position[None])[target.name][target.cells, 0])
    return position


def dispersed(program: Program, target: Target, around: Array, rng: Generator, first_reach: float = 2) -> Array:
    """A random point that has a density, as far out as is easily found."""
    for attempt, reach in enumerate((first_reach, *_REACHES)):
        start = around.copy()
        for cells in (chart.coordinates.cells for chart in program.charts):
            together = cells.shape[-1] > _LONG or (reach >= 1 and attempt % 2)
            start[cells] += reach * rng.uniform(-1, 1, (*cells.shape[:-1], 1) if together else cells.shape)
        if target(start).height > -inf:
            return start
    store = Monitor(program, {}, informed=True).store(start[None])
    for factor in program.likelihoods + program.priors:
        if not (finite := np.isfinite(store.log_density(factor)[:, 0])).all():
            name = factor.target.name
            node = cell_name(name, program.shapes[name], int(factor.target.cells[..., finite.argmin()].min()))
            raise program.declined(
                factor.line, f"{node} has no density at any start that hmc tried; check its data, or give inits"
            )
    raise program.declined(program.priors[0].line, "the density has no gradient at any start that hmc tried")


def rival_modes(
    program: Program, laplace: Laplace, first: Mode, centres: list[Array], crew: Crew, rngs: list[Generator]
) -> list[Mode]:
    """A mode for each chain: the best, then the farthest that may hold real mass, so that R-hat can tell."""
    cheap = laplace.structure.entries <= _CHEAP
    searchers = rngs[0].spawn(_SEARCHES + len(centres))

    def search(i: int) -> Mode | None:
        given = i < len(centres)
        start = dispersed(program, laplace.target, centres[i % len(centres)], searchers[i], CLOSE if given else 2)
        if cheap or given:
            return laplace.search(start)
        start[laplace.hyper] = first.frame.centre[laplace.hyper]
        heights = [laplace.target(point).height for point in np.linspace(start, first.frame.centre, 16)]
        return None if heights == sorted(heights) else laplace.mode(start, first.scales, iterations=30)

    found = [mode for mode in crew.map(search, range(1, len(searchers))) if mode and mode.settled]
    best = max([first, *found], key=lambda mode: (mode.settled, mode.evidence))
    rivals = [mode for mode in (first, *found) if mode.settled and mode.evidence > best.evidence - _NEGLIGIBLE]
    rivals.sort(key=lambda mode: -np.linalg.norm(mode.frame.centre - best.frame.centre))
    return [best, *rivals, *[best] * len(rngs)][: len(rngs)]


def near(frame: Frame, target: Target, rng: Generator) -> Array:
    """A draw of the normal approximation, drawn in until its density is about what that predicts."""
    white, peak = rng.standard_normal(len(frame.order)), target(frame.centre).value
    for shrink in 0.7 ** np.arange(20):
        position = frame.position(shrink * white)
        if target(position).height > peak - white @ white - 3:
            return position
    return frame.centre
